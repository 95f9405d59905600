import os

from flask import Flask, request

app = Flask(__name__)


class Settings:
    def __init__(self):
        self.converter = "convert"
        self.viewer = "less"

    def change(self, name, value):
        setattr(self, name, value)

    def command(self):
        return self.converter + " input"


SETTINGS = Settings()


@app.route("/configure")
def configure():
    SETTINGS.change("converter", request.form["converter"])
    SETTINGS.viewer = request.form["viewer"]
    return "ok"


@app.route("/convert")
def convert():
    os.system(SETTINGS.command())
    return "ok"


@app.route("/view")
def view():
    show(SETTINGS)
    return "ok"


def show(settings):
    os.system(settings.viewer)
