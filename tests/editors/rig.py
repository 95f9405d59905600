"""Finding the editors, and waiting for them."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
# Only a failing test waits this long, so it is set for the slowest machine.
PATIENCE_SECONDS = int(os.environ.get("CLAIMANT_TEST_PATIENCE", "120"))

VIEWS, CATALOGUE = "shop/views.py", "shop/catalogue.py"
BOUND_QUERY = '    cursor.execute("SELECT id, name, price FROM products WHERE name = ?", (name,))'
BUDGET = 1500
TWINS = 'from flask import request\ndef f():\n    return eval(request.args["a"]), eval(request.args["b"])\n'


def require(is_met, reason):
    if not is_met:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    found = shutil.which(name)
    require(found, f"{name} is not on PATH; tests/editors/install.sh installs it")
    return found


def eventually(probe, describe=lambda: "", pause=time.sleep):
    """The first true value of `probe`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := probe()):
        assert time.monotonic() < deadline, f"It never happened. {describe()}"
        pause(0.1)
    return value


def evidence_files(project):
    return sorted(path.name for path in project.root.glob("ctx/evidence/*.evidence.md*"))


def pins(project):
    """The collection as the command line sees it."""
    return project.run("evidence.list").model_dump(mode="json")["evidence"]


def configure_agent(claimant_home):
    """An agent that says whether the prompt reached it."""
    agent = [sys.executable, "-c", "import sys; print('Received:', 'The source' in sys.stdin.read())"]
    (claimant_home / "claimant.toml").write_text(f"agent_command = {json.dumps(agent)}\n")


def collect_too_much(project):
    """Two pins, of which a budget of `BUDGET` tokens leaves one out."""
    project.write({"table.txt": "The long table of figures\n" * 400})
    project.run("flow.create", title="First")
    project.run("evidence.add", source=f"{VIEWS}::10,11", why="The source", relevance="high")
    project.run("evidence.add", source="table.txt::1,400", why="The detail", relevance="low")


def receive_tampered(project):
    """Beside an intact build/bundle.json, a copy that was changed on its way."""
    project.run("flow.assemble")
    text = (project.root / "build/bundle.json").read_text()
    project.write({"received/acme-bundle.json": text.replace("The source", "The sauce")})


def reject_one_of_two(project):
    """The ids of the rejected claim and of the standing one, both on line 3 of twins.py."""
    project.write({"twins.py": TWINS})
    claims = [one for one in project.run("check", paths=["twins.py"]).claims if not one.suppressed]
    standing, rejected = (claim.id for claim in claims if claim.type == "code_injection")
    project.run("feedback.reject", id=rejected, why="Only staff set b")
    return rejected, standing


def accepted(project):
    events = project.run("feedback.export").events
    return [event.target_id for event in events if event.feedback_type == "accept"]
