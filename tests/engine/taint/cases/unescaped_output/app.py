import bleach
from flask import Flask, render_template
from markupsafe import Markup

from elsewhere import load

app = Flask(__name__)
RULE = "<hr>"


def cleaned(text):
    return bleach.clean(text)


@app.get("/")
def index():
    body = cleaned(load().body)
    return render_template("index.html", message=load(), fixed=RULE, body=body, mixed="<b>")


@app.get("/other")
def other():
    return render_template("index.html", fixed="", body=bleach.clean(load().body), mixed=load().text)


def marked(record, count):
    Markup(record.text)  # heuristic: xss
    Markup(f"<b>{record.text}</b>")  # heuristic: xss
    Markup(f"<b>{int(count)}</b>" + RULE)
    Markup(cleaned(record.text))
    return Markup(record.text).striptags()
