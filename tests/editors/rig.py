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
