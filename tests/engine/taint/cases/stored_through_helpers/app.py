import os
import sqlite3

import wtforms
from flask import Flask, request
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import update
from werkzeug.utils import secure_filename
from wtforms_sqlalchemy.fields import QuerySelectField

app = Flask(__name__)
db = SQLAlchemy(app)


class Device(db.Model):
    key = db.Column(db.String, primary_key=True)
    name = db.Column(db.String)
    folder = db.Column(db.String)
    kind = db.Column(db.String)
    script = db.Column(db.String)

    def set_script(self, script):
        self.script = script


class DeviceForm(wtforms.Form):
    kind = QuerySelectField()


def change(key, data):
    db.session.execute(update(Device).where(Device.key == key).values(**data))


@app.post("/devices")
def edit():
    change("a", {"name": request.form["name"], "folder": secure_filename(request.form["folder"])})
    DeviceForm(request.form).populate_obj(Device.query.first())
    Device.query.first().set_script(request.form["script"])
    return "ok"


def scan():
    for device in Device.query.all():
        os.listdir(device.key)
        os.listdir(device.folder)
        os.listdir(device.kind)
        os.listdir(device.name)  # claim: path_traversal
        os.system(device.script)  # claim: command_injection


@app.post("/hooks")
def add_hook():
    sqlite3.connect("a.db").execute("INSERT INTO hooks (line, label) VALUES (?, 'new')", (request.form["line"],))
    return "ok"


def run_hooks():
    cursor = sqlite3.connect("a.db").cursor()
    cursor.execute("SELECT line, label FROM hooks")
    for line, _ in cursor.fetchall():
        os.system(line)  # claim: command_injection
