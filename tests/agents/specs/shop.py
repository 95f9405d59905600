"""A small project with one real injection and one safe query, and specs about it."""

import sys
from types import SimpleNamespace

import pytest

from lsp_server.agents.specs.executors import EXECUTORS
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError
from tests.client import Client

SCOPE = {"repo_id": ".", "snapshot_id": "worktree"}
UNSAFE_CALL = "cursor.execute(f\"SELECT * FROM products WHERE name = '{name}'\")"
SAFE_CALL = 'cursor.execute(f"SELECT * FROM products LIMIT {int(limit)}")'
DATABASE = f"""\
import sqlite3


def find(name):
    cursor = sqlite3.connect("shop.db").cursor()
    {UNSAFE_CALL}


def first(limit):
    cursor = sqlite3.connect("shop.db").cursor()
    {SAFE_CALL}
"""
FIXED_DATABASE = DATABASE.replace(
    UNSAFE_CALL, 'cursor.execute("SELECT * FROM products WHERE name = ?", (name,))'
)
FILES = {
    "shop/__init__.py": "",
    "shop/db.py": DATABASE,
    "shop/views.py": """
        from flask import request

        from shop import db


        def search():
            db.first(request.args["limit"])
            db.find(request.args["name"])
    """,
}
COMMAND_INJECTION = {
    "tools.py": """
        import os

        from flask import request


        def ping():
            os.system("ping " + request.args["host"])
    """
}


@pytest.fixture
def shop(project):
    return project.write(FILES)


def analyze(template_id="sql_injection", scope=None, **fields):
    return {"intent": "analyze", "template_id": template_id, "scope": SCOPE | (scope or {}), **fields}


def rename(**fields):
    operation = {"type": "rename_symbol", "target": "shop.db.find", "params": {"new_name": "fetch"}}
    return {"intent": "edit", "scope": SCOPE, "operations": [operation], **fields}


def restarted(project):
    return Client.at(project.root)


def configure(project, home, text):
    with (home / "claimant.toml").open("a") as settings:
        settings.write(text + "\n")
    project.workspace.reload_settings()


def refusal(client, operation, **arguments):
    with pytest.raises(ClaimantError) as raised:
        client.run(operation, arguments)
    return raised.value


@pytest.fixture
def plug(monkeypatch):
    """Makes a function the executor of edit specs."""

    def plug_in(execute):
        module = SimpleNamespace(validate=lambda repository, spec: None, execute=execute)
        monkeypatch.setitem(sys.modules, "plugged", module)
        monkeypatch.setitem(EXECUTORS, "edit", "plugged")

    return plug_in


def envelope(summary="Done."):
    return ResultEnvelope(request_id="", summary=summary)
