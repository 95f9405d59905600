"""Code, reports and ways to read a result, for the tests of the operations on claims."""

import json
import shutil
import sysconfig
from pathlib import Path

import pytest

SHARED_SARIF = Path(__file__).parents[3] / "shared" / "data" / "sarif"

HEADER = """\
import os
import sqlite3

from flask import Flask, request

app = Flask(__name__)
db = sqlite3.connect("shop.db")
TABLE = "item"
"""
UNSAFE = """

@app.get("/search")
def search():
    name = request.args["name"]
    query = "SELECT * FROM item WHERE name = '" + name + "'"
    db.execute(query)
    return "ok"
"""
SAFE = """

def clear():
    db.execute(f"DELETE FROM {TABLE} WHERE id = 1")
"""
APP = HEADER + UNSAFE + SAFE
# Three claims with one source: the worst is the second in the file.
SHARING = """

@app.get("/export")
def export():
    table = request.args["table"]
    open("/srv/" + table)
    db.execute("SELECT * FROM " + table)
    os.remove("/srv/" + table)
    return "ok"
"""
SINK_LINE, BUILD_LINE, SAFE_LINE = 15, 14, 20


def needs(program):
    found = shutil.which(program) or shutil.which(program, path=sysconfig.get_path("scripts"))
    return pytest.mark.skipif(not found, reason=f"{program} is not installed")


needs_shared_sarif = pytest.mark.skipif(not SHARED_SARIF.is_dir(), reason="../shared/data/sarif is absent")


def result(path, line, rule="sqli", **region):
    place = {"artifactLocation": {"uri": path}, "region": {"startLine": line, **region}}
    return {"ruleId": rule, "message": {"text": "Injection"}, "locations": [{"physicalLocation": place}]}


def sarif(*results, tool="Scan", **run):
    driver = {"name": tool, "rules": [{"id": "sqli", "properties": {"tags": ["external/cwe/cwe-089"]}}]}
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": list(results), **run}]}
    return json.dumps(log).encode()


def fates(envelope, claimant=""):
    """The line and the fate of each claim that a claimant made."""
    return [
        (claim.location.start_line, (claim.suppression_reason or "Stands").replace(":", " ").split()[0])
        for claim in envelope.claims
        if claim.claimants[0].startswith(claimant)
    ]


def standing(envelope):
    return [claim for claim in envelope.claims if not claim.suppressed]


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
