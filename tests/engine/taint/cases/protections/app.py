# ruff: noqa
"""Ways in which applications make input safe, each beside a way that only looks like it."""

import collections, hashlib, hmac, ipaddress, os, pickle, socket, uuid
from datetime import datetime
from pathlib import Path
from urllib.parse import urlparse

import jwt, requests
from django.shortcuts import get_object_or_404
from flask import Flask, abort, make_response, redirect, request
from markupsafe import Markup
from werkzeug.routing import BaseConverter

app = Flask(__name__)
UNITS = {"disk": "du", "memory": "free"}
SEEN = collections.defaultdict(int)


def errors_tested_later():
    unit, size, problems = request.args["unit"], request.args["size"], []
    if unit not in UNITS:
        problems.append("unit")
    if not size:
        problems.append("size")
    os.system("report " + unit)  # claim: command_injection
    if len(problems) > 0:
        abort(400)
    os.system("report " + unit)
    os.system("report " + size)  # claim: command_injection


def errors_cleared_again():
    unit, problems = request.args["unit"], {}
    if unit not in UNITS:
        problems["unit"] = "unknown"
    if app.debug:
        problems.clear()
    if not problems:
        os.system("report " + unit)  # claim: command_injection


def errors_added_only_sometimes():
    unit, problems = request.args["unit"], []
    if unit not in UNITS and app.testing:
        problems.append("unit")
    if not problems:
        os.system("report " + unit)  # claim: command_injection


def offenders():
    units, others = request.args.getlist("unit"), request.args.getlist("other")
    if [one for one in units if one not in UNITS] or [one for one in others if len(one) > 9]:
        abort(400)
    os.system("report " + " ".join(units))
    os.system("report " + " ".join(others))  # claim: command_injection


def looked_up():
    a, b, c, d = (request.args["a"], request.args["b"], request.args["c"], request.args["d"])
    if UNITS.get(a) and UNITS.get(b, "du"):
        os.system("report " + a)
        os.system("report " + b)  # claim: command_injection
    print(UNITS[c], SEEN[d])
    os.system("report " + c)
    os.system("report " + d)  # claim: command_injection


def found_in_a_store(store):
    name = request.args["name"]
    if store.find_by_name(name):
        os.system("report " + name)  # heuristic: command_injection


def found_or_refused(Shop):
    name = request.args["name"]
    get_object_or_404(Shop, name=name)
    os.system("report " + name)  # heuristic: command_injection


def found_or_raised(store):
    name, other = request.args["name"], request.args["other"]
    try:
        store.get_version(name)
    except KeyError as error:
        return str(error)
    try:
        store.get_version(other)
    except KeyError as error:
        print(error)
    os.system("report " + name)  # heuristic: command_injection
    os.system("report " + other)  # claim: command_injection


def report_known(names, store):
    for name in names:
        if store.get(name):
            os.system("report " + name)  # heuristic: command_injection


def found_by_a_callee(store):
    report_known([name.strip() for name in request.args.getlist("name")], store)


def found_in_the_request():
    name = request.args["name"]
    if request.form.get(name) or request.headers.get_all(name):
        os.system("report " + name)  # claim: command_injection


def numbers_and_dates():
    data = request.get_json()
    size, page, name, day = data["size"], data["page"], data["name"], data["day"]
    if size < 100 and type(page) is int and name < "m":
        os.system(f"report {size} {page}")
        os.system(f"report {name}")  # claim: command_injection
    datetime.strptime(day, "%Y-%m-%d")
    os.system("report " + day)


def unchanged_by_a_sanitizer():
    name = request.args["name"]
    if name == os.path.basename(name):
        open("/srv/" + name)
        os.system("report " + name)  # claim: command_injection


def origin_compared():
    target = request.args["next"]
    parts = urlparse(target)
    if f"{parts.scheme}://{parts.netloc}" == "https://shop.example":
        redirect(target)
    if f"{parts.scheme}:{parts.path}" == "https:/":
        redirect(target)  # claim: open_redirect


def ensure_public(url):
    if ipaddress.ip_address(socket.gethostbyname(urlparse(url).hostname)).is_private:
        abort(400)


def ensure_short(url):
    if len(url) > 99:
        abort(400)


def fetched():
    near, far = request.args["near"], request.args["far"]
    ensure_public(near)
    ensure_short(far)
    requests.get(near)  # heuristic: ssrf
    requests.get(far)  # claim: ssrf


def signed():
    body, other = request.get_data(), request.form["other"]
    digest = "sha256=" + hmac.new(app.secret_key, body, hashlib.sha256).hexdigest()
    pickle.loads(body)  # claim: unsafe_deserialization
    if hmac.compare_digest(request.headers["Signature"], digest):
        pickle.loads(body)
        pickle.loads(other)  # claim: unsafe_deserialization
        os.system(body)  # heuristic: command_injection


def signed_with_the_senders_key():
    body = request.get_data()
    if hmac.compare_digest(hmac.new(request.args["key"], body).digest(), request.args["mac"]):
        pickle.loads(body)  # claim: unsafe_deserialization


def token():
    given = request.args["token"]
    open(jwt.decode(given, app.secret_key)["file"])  # heuristic: path_traversal
    open(jwt.decode(given, options={"verify_signature": False})["file"])  # claim: path_traversal


def read(source):
    return source.read_text() if isinstance(source, Path) else source


def never_a_path():
    read("text: " + request.args["a"])


def not_a_page():
    Markup(request.args["a"]).striptags()
    table = make_response(request.args["a"])
    table.headers.set("Content-Type", "text/csv")
    page = make_response(request.args["a"])  # claim: xss
    page.headers.set("Cache-Control", "text/csv")


def columns_kept_apart():
    flags, values = zip(*[("-n", request.args["a"]), ("-s", request.args["b"])])
    os.system("report " + " ".join(flags))
    os.system("report " + " ".join(values))  # claim: command_injection


class Id(BaseConverter):
    def to_python(self, value):
        return str(uuid.UUID(value))


class Upper(BaseConverter):
    def to_python(self, value):
        return value.upper()


class Code(BaseConverter):
    regex = "[0-9a-f]{8}"


app.url_map.converters["id"] = Id
app.url_map.converters["upper"] = Upper
app.url_map.converters["code"] = Code


@app.get("/<id:a>/<upper:b>/<code:c>")
def converted(a, b, c):
    os.system(f"report {a} {c}")
    os.system(f"report {b}")  # claim: command_injection
