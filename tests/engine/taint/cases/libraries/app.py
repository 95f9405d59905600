"""Sinks whose danger depends on how they are called."""

import json
import os
import subprocess

import yaml
from flask import Flask, Response, render_template_string, request
from sqlalchemy import create_engine, select, text

app = Flask(__name__)


def commands():
    value = request.args["a"]
    subprocess.run(["ls", value])  # claim: argument_injection
    subprocess.run([value, "-l"])  # claim: command_injection
    subprocess.run(["sh", "-c", "ls " + value])  # claim: command_injection
    subprocess.run(["sh", "-c", 'ls "$1"', "sh", value])
    subprocess.run(["ls", value], **{"shell": True})  # claim: command_injection


def queries(table):
    value = request.args["a"]
    connection = create_engine("sqlite://").connect()
    connection.execute(select(table).where(table.c.name.like(value)))
    connection.execute(text("SELECT :a"), {"a": value})
    connection.execute(text("SELECT " + value))  # claim: sql_injection


def uploads():
    upload = request.files["a"]
    upload.save("/srv/upload.yaml")
    with open("/srv/upload.yaml") as saved:
        yaml.load(saved.read())  # claim: unsafe_deserialization
    with open("/srv/settings.yaml") as own:
        yaml.load(own.read())
    yaml.load(request.data, Loader=yaml.SafeLoader)


def written_as_code():
    with open(os.path.join("plugins", "extra.py"), "w") as module:
        module.write(request.form["a"])  # claim: code_injection
    with open("notes.txt", "w") as notes:
        notes.write(request.form["a"])


def echoed_error():
    try:
        int(request.args["a"])
    except ValueError as error:
        render_template_string(f"<p>{error}</p>")  # claim: template_injection


def typed_afterwards():
    response = Response(json.dumps({"a": request.args["a"]}))
    response.mimetype = "application/json"
    return response


@app.get("/refused")
def refused():
    try:
        raise ValueError(request.args["a"])
    except ValueError as error:
        if request.method == "HEAD":
            return error
        return str(error)  # claim: xss
