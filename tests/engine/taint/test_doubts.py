"""Input that meets something which may stop it keeps its claim, but the claim is not `proven`."""

import re
from pathlib import Path

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile

CASES = Path(__file__).with_name("doubts")
MARK = re.compile(r"# (proven|inferred|heuristic): (\w+) ?(.*)")


def findings_in(engine, **texts):
    report = engine.analyse(Snapshot({f"{name}.py": SourceFile.of(text) for name, text in texts.items()}))
    assert not report.gaps
    return report.findings


@pytest.mark.parametrize("case", sorted(CASES.glob("*.py")), ids=lambda path: path.stem)
def test_the_basis_and_the_doubt_are_as_marked(case):
    text = case.read_text(encoding="utf-8")
    marks = {n: mark.groups() for n, line in enumerate(text.split("\n"), 1) if (mark := MARK.search(line))}
    findings = findings_in(Engine(Options()), app=text)
    assert [(f.span.start_line, f.basis.value, f.type) for f in findings] == [
        (line, basis, kind) for line, (basis, kind, _) in marks.items()
    ]
    assert all(marks[f.span.start_line][2] in " ".join(f.unknowns) for f in findings)


def test_the_path_shows_the_test_and_follows_an_edit_of_another_file():
    app = (
        "import flask, requests\nfrom site_settings import BASE\n\n"
        "def fetch():\n    url = flask.request.args['url']\n"
        "    if url.startswith(BASE):\n        return requests.get(url)\n"
    )
    engine = Engine(Options())
    (finding,) = findings_in(engine, app=app, site_settings="BASE = load()\n")
    assert finding.basis == "inferred"
    assert [(step.span.start_line, step.note) for step in finding.paths[0]][1] == (6, "passes this test")
    (finding,) = findings_in(engine, app=app, site_settings="BASE = 'http'\n")
    assert finding.basis == "proven"


def test_a_variable_keeps_inputs_that_are_harmful_in_different_ways():
    app = """
import html, os, shlex
from flask import make_response, request
STATE = {}
def escaped(): STATE["text"] = html.escape(request.args["a"])
def quoted(): STATE["text"] = shlex.quote(request.args["b"])
def blocklisted(): STATE["text"] = html.escape(request.args["c"]).replace(";", "")
def use():
    os.system("ls " + STATE["text"])
    return make_response(STATE["text"])
"""
    found = {
        finding.type: (finding.basis, [path[0].span.start_line for path in finding.paths])
        for finding in findings_in(Engine(Options()), app=app)
    }
    assert found == {
        "command_injection": ("inferred", [5]),
        "argument_injection": ("inferred", [6]),
        "xss": ("inferred", [6]),
    }
