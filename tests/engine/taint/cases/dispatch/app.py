import os
import re
import vetting
from collections import namedtuple
from functools import singledispatch, singledispatchmethod
from typing import NamedTuple
from urllib.parse import urlparse

from flask import Flask, redirect, request

from shop.exported import *

app = Flask(__name__)


@singledispatch
def archive(target):
    raise TypeError(target)


@archive.register
def _(target: str):
    os.system("tar c " + target)  # claim: command_injection


@archive.register(int)
def _(target):
    return target + 1


class Printer:
    @singledispatchmethod
    def show(self, thing):
        return "nothing"

    @show.register
    def _(self, thing: str):
        os.system("lp " + thing)  # claim: command_injection


@app.get("/dispatch")
def dispatch():
    archive(request.args["target"])
    Printer().show(request.args["thing"])
    return "ok"


def runner():
    while True:
        command = yield
        os.system(command)  # claim: command_injection


def quiet_runner():
    while True:
        os.system((yield))


@app.get("/send")
def send():
    running, quiet = runner(), quiet_runner()
    next(running)
    running.send(request.args["command"])
    quiet.send("ls")
    return "ok"


class Job(NamedTuple):
    program: str
    note: str


Task = namedtuple("Task", "program note")


@app.get("/replace")
def replace():
    job = Job("ls", "")._replace(note=request.args["note"])
    os.system(job.program)
    os.system(job[0])
    os.system(job.note)  # claim: command_injection
    os.system(job[1])  # claim: command_injection
    task = Task(request.args["program"], "")._replace(program="ls", note=request.args["note"])
    os.system(task.program)
    os.system(task[0])
    os.system(task[1])  # claim: command_injection
    return "ok"


@app.get("/next")
def without_host():
    target = request.args["next"]
    if not urlparse(target).netloc:
        return redirect(target)  # heuristic: open_redirect
    return redirect("/")


@app.get("/back")
def with_empty_host():
    target = request.args["next"]
    if urlparse(target).netloc != "":
        target = "/"
    return redirect(target)  # heuristic: open_redirect


@app.get("/listed")
def with_listed_host():
    target = request.args["next"]
    if urlparse(target).netloc in ("example.org", "example.com"):
        return redirect(target)
    if target in ("", "/home"):
        return redirect(target)
    if urlparse(target).netloc in ("", "example.org"):
        return redirect(target)  # heuristic: open_redirect
    return redirect("/")


@app.get("/matched")
def with_matched_start():
    target = request.args["next"]
    if re.match(r"^/[a-z]+", target):
        return redirect(target)
    if re.match(r"^/[a-z]*", target):
        return redirect(target)  # claim: open_redirect
    if re.match(r"^/[^/]", target):
        return redirect(target)  # claim: open_redirect
    return redirect("/")


@app.get("/vetted")
def with_vetted_target():
    target = request.args["next"]
    if vetting.is_safe_url(target):
        return redirect(target)  # heuristic: open_redirect
    if vetting.is_valid_url(target):
        return redirect(target)  # heuristic: open_redirect
    return redirect("/")


@app.get("/empty")
def empty_or_ours():
    target = request.args["next"]
    if not target or urlparse(target).netloc == "example.org":
        return redirect(target)
    return redirect("/")


@app.get("/star")
def star():
    listed(request.args["name"])
    eval(request.args["code"])  # claim: code_injection
    return "ok"


def templates_of(response, name):
    if not hasattr(response, "templates") or (response is None and name):
        return []
    return response.templates
