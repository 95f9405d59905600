"""A small project with one real injection and one safe query, and specs about it."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError
from lsp_server.service.context import Context, Residence
from lsp_server.service.operation import FrontEnd
from lsp_server.service.specs.executors import EXECUTORS
from lsp_server.workspace.workspace import Workspace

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


def as_agent(project):
    return replace(project.context, caller=FrontEnd.MCP)


def restarted(project):
    return Context(Residence(Workspace(project.root)), FrontEnd.CLI)


def configure(project, home, text):
    with (home / "claimant.toml").open("a") as settings:
        settings.write(text + "\n")
    project.workspace.reload_settings()


def refusal(context, operation, **arguments):
    with pytest.raises(ClaimantError) as raised:
        context.run(operation, arguments)
    return raised.value


@pytest.fixture
def plug(monkeypatch):
    """Makes a function the executor of edit specs."""

    def plug_in(execute):
        module = SimpleNamespace(validate=lambda context, spec: None, execute=execute)
        monkeypatch.setitem(sys.modules, "lsp_server.service.plugged", module)
        monkeypatch.setitem(EXECUTORS, "edit", "plugged")

    return plug_in


def envelope(summary="Done."):
    return ResultEnvelope(request_id="", summary=summary)
