# ruff: noqa
"""A test of one piece of a text says nothing of the others, and a guarantee can be lost again."""

import base64, enum, html, os, re, shlex, subprocess
from datetime import datetime
from pathlib import Path

from flask import abort, make_response, request
from markupsafe import Markup

JOBS = {"first": "idle"}


def pieces():
    kind, _, token = request.args["a"].partition(" ")
    first, second = request.args["b"].split(":", 1)
    stem, ending = os.path.splitext(request.args["c"])
    found = re.match(r"(.*)-(.*)", request.args["d"])
    if found and kind == "bearer" and first == "v1" and ending in (".png", ".jpg") and int(found.group(1)):
        os.system(f"report {kind} {first} {ending} {found.group(1)}")
        os.system(f"report {token}")  # claim: command_injection
        os.system(f"report {second}")  # claim: command_injection
        os.system(f"report {stem}")  # claim: command_injection
        os.system(f"report {found.group(2)}")  # claim: command_injection


def put_back():
    a = request.args["a"]
    open("/srv/" + a.split(".")[0])
    open("/srv/" + ".".join(a.split(".")))  # claim: path_traversal
    make_response("<p>" + html.escape(a).replace("\n", ";"))
    make_response("<p>" + Markup(a).striptags())  # claim: xss
    if a.isalnum():
        open("/srv/" + a)
        open("/srv/" + base64.b64decode(a).decode())  # claim: path_traversal


def beside_the_file():
    path = Path("/srv") / os.path.basename(request.args["a"])
    open(path.parent / "index")
    os.listdir(os.path.dirname(path))
    os.listdir(os.path.dirname("/srv/" + request.args["a"]))  # claim: path_traversal


def add_job():
    JOBS[request.args["name"]] = "idle"


def table_that_grows():
    name = request.args["name"]
    print(JOBS[name])
    os.system("report " + name)  # heuristic: command_injection


def format_chosen_too():
    day = request.args["day"]
    datetime.strptime(day, request.args["format"])
    os.system("report " + day)  # claim: command_injection


def listed_fields():
    kept = {key: value for key, value in request.args.items() if key in ("name", "city")}
    os.system("report " + kept["name"])  # claim: command_injection


def on_another_machine():
    subprocess.run(["ssh", "backup", "du", shlex.quote(request.args["a"])])
    subprocess.run(["ssh", "backup", "du", request.args["a"]])  # claim: command_injection


class Order(enum.Enum):
    UP = "up"


def problems_with(unit):
    problems = []
    if unit not in ("disk", "memory"):
        problems.append("unit")
    return problems


def other_spellings():
    data = request.get_json()
    unit, order, size, link = data["unit"], data["order"], data["size"], data["link"]
    Order(order)
    if problems_with(unit) or not isinstance(size, int | float) or not link.startswith("https://"):
        abort(400)
    os.system(f"report {unit} {order} {size}")
    make_response(f'<a href="{html.escape(link)}">')
    make_response(f'<a href="{link}">')  # claim: xss
