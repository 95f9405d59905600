"""Checks that make a value safe, each beside a near miss."""

import html
import os
import re
import shlex
import string
from urllib.parse import unquote, urlparse

import requests
from flask import Flask, abort, redirect, request

app = Flask(__name__)
NAMES = {"date", "uptime"}
WORD = re.compile(r"^[a-z]+$")
HOSTS = ("a.example",)
BASE = "/srv/files"


def is_known(value):
    return value is not None and value.lower() in NAMES


def require_word(value):
    if WORD.match(value) is None:
        raise ValueError


def always_true(value):
    return value in NAMES or True


def helpers():
    one, two, three, four = (request.args[key] for key in "abcd")
    if is_known(one):
        os.system(one)
        os.system(two)  # claim: command_injection
    else:
        os.system(one)  # claim: command_injection
    require_word(three)
    os.system("ls " + three)
    if always_true(four):
        os.system(four)  # claim: command_injection


def read_twice():
    if request.args["a"] in NAMES:
        os.system(request.args["a"])
        os.system(request.args["b"])  # claim: command_injection


def replaced_when_bad():
    value = request.args["a"]
    if value not in NAMES:
        value = "date"
    os.system(value)


def changed_after_the_check():
    value = request.args["a"]
    if value.isdigit():
        value += request.args["b"]
        os.system(value)  # claim: command_injection


def swallowed():
    value = request.args["a"]
    try:
        int(value)
    except ValueError:
        pass
    os.system(value)  # claim: command_injection


def converted():
    value = request.args["a"]
    try:
        int(value)
    except ValueError:
        abort(400)
    os.system(value)
    os.system(f"sleep {request.args.get('b', 1, type=int)}")


def patterns():
    value = request.args["a"]
    if re.fullmatch(r"[\w ;]+", value):
        os.system(value)  # claim: command_injection
    if re.match(r"^\w+$", value, re.MULTILINE):
        os.system(value)  # claim: command_injection
    if re.match(r"^a|b$", value):
        os.system(value)  # claim: command_injection
    if not re.search(r"[^a-z]", value):
        os.system("ls " + value)
    os.system("ls " + re.sub(r"[^a-z]", "", value))
    if all(letter in string.ascii_letters for letter in value):
        os.system("ls " + value)
    if any(letter.isalpha() for letter in value):
        os.system(value)  # claim: command_injection


def each_in_a_loop():
    values = request.args.getlist("a")
    for value in values:
        if value not in NAMES:
            abort(400)
    os.system(" ".join(values))


def blocklist():
    value = request.args["a"]
    if ";" in value:
        abort(400)
    os.system(value)  # heuristic: command_injection


def paths():
    name = request.args["a"]
    resolved = os.path.realpath(os.path.join(BASE, name))
    if resolved.startswith(BASE + os.sep):
        open(resolved)
    if os.path.commonpath([BASE, resolved]) == BASE:
        open(resolved)
    joined = os.path.join(BASE, name)
    if joined.startswith(BASE + os.sep):
        open(joined)  # claim: path_traversal
    open(os.path.join(BASE, os.path.basename(name)))
    open(unquote(os.path.basename(name)))  # claim: path_traversal
    open(name.replace("../", ""))  # claim: path_traversal


def hosts():
    url = request.args["a"]
    if urlparse(url).hostname in HOSTS:
        requests.get(url)
    if urlparse(url).scheme == "https":
        requests.get(url)  # claim: ssrf
    if url.startswith("https://a.example/"):
        requests.get(url)
    if url.startswith("https://a.example"):
        requests.get(url)  # claim: ssrf
    if url.startswith("/"):
        redirect(url)  # claim: open_redirect
    requests.get(f"https://{url}.example/")  # claim: ssrf


@app.get("/")
def places():
    value = request.args["a"]
    os.system(f'echo "{shlex.quote(value)}"')  # claim: command_injection
    if value == "a":
        return f"<p>{value}</p>"
    if os.getpid() == 1:
        return f'<p title="{html.escape(value)}">'
    if os.getpid() == 2:
        return f'<a href="{html.escape(value)}">'  # claim: xss
    if os.getpid() == 3:
        return value, 200, {"Content-Type": "text/plain"}
    return f"<script>go({html.escape(value)})</script>"  # claim: xss
