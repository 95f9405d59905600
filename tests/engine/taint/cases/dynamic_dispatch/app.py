import ast
import os
import subprocess
from collections.abc import Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import places
from flask import Flask, current_app, request

app = Flask(__name__)


class Rule(ast.NodeVisitor):
    def visit_Constant(self, node):
        eval(node.value)  # claim: code_injection

    def describe(self, node):
        eval(node.value)


class Visitor:
    def visit(self, node):
        return getattr(self, "on_" + node["kind"])(node)


class Runner(Visitor):
    def on_shell(self, node):
        os.system(node["line"])  # claim: command_injection


class BaseCommands:
    def inherited(self, line):
        os.system(line)  # claim: command_injection


class Commands(BaseCommands):
    def own(self, line):
        os.system(line)  # claim: command_injection


class Remote:
    def is_allowed(self, name):
        return len(name) > 2

    def download(self, line):
        os.system(line)  # claim: command_injection

    def _private(self, line):
        os.system(line)


app.config["COMMANDS"] = Commands()


@app.post("/visit")
def visit():
    Rule().visit(ast.parse(request.args["rule"]))
    Runner().visit(request.get_json())
    return "ok"


@app.post("/kept/<name>")
def kept(name):
    getattr(current_app.config["COMMANDS"], name)(**request.form.to_dict())
    return "ok"


@app.post("/guessed/<name>")
def guessed(name):
    remote = places.remote()
    if remote.is_allowed("download"):
        getattr(remote, name)(request.form["line"])
    return "ok"


@contextmanager
def scratch() -> Iterator[Path]:
    yield places.temporary()


class Shell:
    def run(self, line):
        os.system(line)  # claim: command_injection


@asynccontextmanager
async def shell():
    yield Shell()


@app.post("/managed")
async def managed():
    with scratch() as folder:
        folder.joinpath(request.form["name"]).unlink()  # claim: path_traversal
    async with shell() as opened:
        opened.run(request.form["line"])
    return "ok"


@app.post("/local")
def local_classes():
    line = request.form["line"]

    class Job:
        default = line

        def run(self):
            os.system(line)  # claim: command_injection

    class Given(Job):
        def __init__(self, given):
            self.given = given

        def run(self):
            os.system(self.given)  # claim: command_injection

    Job().run()
    Given(request.form["other"]).run()
    os.system(Job.default)  # claim: command_injection
    return "ok"

@app.post("/appended")
def appended():
    command = ["ls", "--"]
    if request.form["folder"]:
        command.append(request.form["folder"])
    subprocess.run([*command, "."])
    return "ok"
