"""Every finding knows the routes that lead to it, and the workspace can declare guards."""

import pytest

from lsp_server.contracts.grades import Exposure
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import DeclaredGuard, Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile
from tests.engine.access.test_cases import CASES, files_in

HEAD = """
import os
import gate
from flask import Flask, abort, request
from flask_login import current_user
from helpers import run, word
app = Flask(__name__)
STATE = {}

def admins(view):
    def inner():
        return view() if current_user.is_admin else abort(403)
    return inner
"""
HELPERS = """
import os
from flask import request
def word():
    return request.args["q"]
def run(line):
    os.system(line)
"""
ADMIN = '@app.get("/admin")\n@admins\ndef admin():\n    run(word())\n'


def analyse(text, **options):
    files = {"app.py": SourceFile.of(HEAD + text), "helpers.py": SourceFile.of(HELPERS)}
    return Engine(Options(**options)).analyse(Snapshot(files))


@pytest.mark.parametrize(
    ("more", "paths", "exposure"),
    [
        ("", ["/admin"], "privileged"),
        ('@app.get("/open")\ndef also():\n    run(word())', ["/open", "/admin"], "anonymous"),
        ('@app.get("/open")\ndef only_reads():\n    return len(word())', ["/admin"], "privileged"),
        ('@app.get("/open")\ndef only_runs():\n    run("true")', ["/admin"], "privileged"),
        ("def called_by_nobody_we_see():\n    run(word())", ["/admin"], "unknown"),
    ],
)
def test_a_path_has_the_routes_that_reach_both_of_its_ends(more, paths, exposure):
    (finding,) = (one for one in analyse(ADMIN + more).findings if one.type == "command_injection")
    assert [key.path for key in finding.access.routes] == paths
    assert finding.access.exposure == exposure


@pytest.mark.parametrize(
    ("writer", "reader", "exposure"), [("", "@admins", "anonymous"), ("@admins", "", "privileged")]
)
def test_stored_input_has_the_exposure_of_the_route_that_stores_it(writer, reader, exposure):
    text = f"""
@app.post("/set")
{writer}
def store():
    STATE["line"] = request.form["line"]
@app.get("/use")
{reader}
def use():
    os.system(STATE["line"])
"""
    (finding,) = (one for one in analyse(text).findings if one.type == "command_injection")
    assert ([key.path for key in finding.access.routes], finding.access.exposure) == (["/set"], exposure)


@pytest.mark.parametrize(
    ("use", "name"),
    [
        ('@app.get("/")\n@gate.admit\ndef home():\n    return "hi"', "gate.admit"),
        ('@app.get("/")\ndef home():\n    gate.admit(request)\n    return "hi"', "gate.*"),
        ('def opaque():\n    pass\n@app.get("/")\ndef home():\n    opaque()\n    return "hi"', "app.opaque"),
        ('def mark(view):\n    return view\n@app.get("/")\n@mark\ndef home():\n    return "hi"', "mark"),
    ],
)
def test_a_declared_guard_counts_wherever_it_stands(use, name):
    (before,) = analyse(use).routes
    (after,) = analyse(use, guards=(DeclaredGuard(name, Exposure.PRIVILEGED),)).routes
    assert before.exposure in ("anonymous", "unknown")
    assert after.exposure == "privileged"


@pytest.mark.parametrize("folder", sorted(CASES.iterdir()), ids=lambda path: path.name)
def test_the_cache_and_earlier_edits_change_no_answer(folder, tmp_path):
    files = files_in(folder)
    engine = Engine(Options(), tmp_path)
    for path, file in files.items():
        for edited in (
            file.text.replace("login_required", "other").replace("abort(", "print("),
            "x = 1\n" + file.text,
        ):
            snapshot = Snapshot(files | {path: SourceFile.of(edited)})
            restored, cold = (
                Engine(Options(), tmp_path).analyse(snapshot),
                Engine(Options()).analyse(snapshot),
            )
            for report in (restored, engine.analyse(snapshot)):
                assert (report.routes, report.findings) == (cold.routes, cold.findings)
            engine.store()


def test_input_from_a_parameter_has_the_route_of_its_own_function():
    routes = '@app.get("/a/<line>")\ndef a(line):\n    run(line)\n@app.get("/b")\ndef b():\n    run("ls")\n'
    (finding,) = [one for one in analyse(routes).findings if one.type == "command_injection"]
    assert [route.path for route in finding.access.routes] == ["/a/<line>"]
