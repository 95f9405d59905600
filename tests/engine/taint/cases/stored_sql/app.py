import os
import sqlite3
from typing import NamedTuple

from flask import Flask, request
from markupsafe import Markup
from pymongo import MongoClient

app = Flask(__name__)
db = sqlite3.connect("jobs.db")
db.execute("CREATE TABLE task (id INTEGER, line TEXT, owner TEXT)")
documents = MongoClient().jobs


def query(statement, values=(), one=False):
    rows = db.execute(statement, values).fetchall()
    return rows[0] if one else rows


@app.post("/jobs")
def add():
    given = request.form
    db.execute("INSERT INTO job (fixed, added, line) VALUES (?, date('now'), ?)", ("ls", given["line"]))
    db.execute("UPDATE job SET folder = :folder WHERE fixed = :key", {"folder": given["f"], "key": given["k"]})
    query("INSERT INTO task VALUES (NULL, ?, ?)", [given["line"], "root"])
    db.execute("INSERT INTO digests (line) VALUES (hex(?))", (given["line"],))
    db.executemany("INSERT INTO single VALUES (?)", [(line,) for line in given.getlist("line")])
    documents.scripts.insert_one({"text": given["text"], "fixed": "ls"})
    return "ok"


def by_position():
    for fixed, line in db.execute("SELECT fixed, line FROM job"):
        os.system(fixed)
        os.system(line)  # claim: command_injection


def by_cursor():
    cursor = db.cursor()
    cursor.execute("SELECT j.folder AS place, o.line FROM job j JOIN other o ON o.id = j.id")
    row = cursor.fetchone()
    if row is None:
        return
    os.system(row["place"])  # claim: command_injection
    os.system(row["line"])
    cursor.execute("SELECT line FROM digests")
    os.system(cursor.fetchall()[0][0])


def all_columns():
    for row in query("SELECT * FROM job"):
        os.system(row["line"])  # claim: command_injection
        os.system(row["fixed"])
    task = query("SELECT * FROM task WHERE id = ?", [1], one=True)
    os.system(task[1])  # claim: command_injection
    os.system(task[2])


class Job(NamedTuple):
    fixed: str
    line: str


def into_records():
    for row in db.execute("SELECT fixed, line FROM job").fetchall():
        os.system(Job(*row).fixed)
        os.system(Job(*row).line)  # claim: command_injection
        os.system(dict(row)["fixed"])
        os.system(Job(**row).line)  # claim: command_injection
        Markup(Job(*row).fixed)  # claim: xss
    for row in db.execute("SELECT * FROM job").fetchall():
        os.system(dict(row)["line"])  # claim: command_injection
        os.system(dict(row)["fixed"])


def only_column():
    for (line,) in db.execute("SELECT whatever FROM single").fetchall():
        os.system(line)  # claim: command_injection


def from_documents():
    script = documents.scripts.find_one({"name": "nightly"})
    os.system(script["text"])  # claim: command_injection
    os.system(script["fixed"])
    os.system(documents.others.find_one({})["text"])
    for script in documents["scripts"].find():
        os.system(script.get("text"))  # claim: command_injection
