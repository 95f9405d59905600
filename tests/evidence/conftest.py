import os

import pytest

CODE = """\
def find(name):
    query = "select * from users where name = " + name
    return database.run(query)


def remove(name):
    audit.record("removing", name)
    return database.delete(name)


class Cart:
    def total(self):
        return sum(line.price for line in self.lines)
"""


class EvidenceProject:
    """A project with some code, and short ways to ask about its evidence."""

    def __init__(self, project):
        self.project = project.write({"app/db.py": CODE})
        self.folder = project.root / "ctx/evidence"

    def __call__(self, verb, /, **arguments):
        return self.project.run(f"evidence.{verb}", **arguments)

    def add(self, source="app/db.py::find", why="It matters", **arguments):
        return self("add", source=source, why=why, **arguments).evidence[0]

    def ids(self, **filters):
        return [item.evidence_id for item in self("list", **filters).evidence]

    def item(self, name):
        return self("context", id=name)

    def states(self):
        return {item.evidence_id: item.state for item in self("list").evidence}

    def files(self):
        return {file.name: file.read_bytes() for file in self.folder.glob("[!.]*")}

    def edit(self, old, new, path="app/db.py"):
        file = self.project.root / path
        assert old in file.read_text("utf-8")
        file.write_bytes(file.read_text("utf-8").replace(old, new).encode())


@pytest.fixture
def evidence(project, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    return EvidenceProject(project)


@pytest.fixture
def terminal(monkeypatch):
    """Makes the command line believe that a person is typing its standard input."""
    monkeypatch.setattr("lsp_server.frontends.cli.terminal.is_terminal", lambda _: True)
