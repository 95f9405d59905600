"""The two route tables that are compared: ours, and the framework's own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from textwrap import dedent

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.routes.listing import RouteListing
from lsp_server.engine.resolve.routes.mentions import names_in
from lsp_server.workspace.snapshot import Snapshot, SourceFile
from lsp_server.workspace.workspace import Workspace


def endpoints_in(root):
    return endpoints_of(Workspace(root).snapshot())


def endpoints_of(snapshot):
    def listed(program):
        descriptions = {path: snapshot.files[path] for path in snapshot.files.keys() - program.modules.keys()}
        return RouteListing(program, NameIndex(program, names_in)).update(descriptions)

    return Engine(Options()).with_program(snapshot, listed)


def snapshot_of(text):
    """A line `## NAME` starts each file."""
    parts = (part.partition("\n") for part in f"\n{dedent(text)}".split("\n## ")[1:])
    return Snapshot({name: SourceFile.of(f"{body}\n") for name, _, body in parts})


def own_table(root, statements, python=sys.executable, variables=None):
    """In a child process, since frameworks keep global state."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "rows.json"
        command = [python, "-B", Path(__file__).with_name("own_tables.py"), statements, output]
        done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return [tuple(row) for row in json.loads(output.read_text(encoding="utf-8"))]
