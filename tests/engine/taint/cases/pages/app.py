import sqlite3

from flask import Flask, render_template, request
from jinja2 import Environment, FileSystemLoader

app = Flask(__name__)


@app.get("/")
def index():
    rows = sqlite3.connect("shop.db").execute("SELECT * FROM note").fetchall()
    return render_template("page.html", given=request.args["a"], fixed="<b>", rows=rows)


def bare():
    rows = sqlite3.connect("shop.db").execute("SELECT * FROM note").fetchall()
    pages = Environment(loader=FileSystemLoader("templates"))  # heuristic: insecure_setting
    return pages.get_template("bare.html").render(given=request.args["a"], rows=rows)


def write():
    sqlite3.connect("shop.db").execute("INSERT INTO note (text) VALUES (?)", (request.form["text"],))
