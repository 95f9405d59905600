"""One helper for every case: plan an operation on a tiny program, and run the program before and after."""

import contextlib
import io
import runpy
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from lsp_server.contracts.specs import EditOperation
from lsp_server.edits.refactoring.change import Refusal
from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.edits.refactoring.planning import plan
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.snapshot import Snapshot

_ENGINE = Engine(Options())


def tidy(files):
    """A lone text is `main.py`."""
    files = {"main.py": files} if isinstance(files, str) else files
    return {path: textwrap.dedent(text).lstrip("\n") for path, text in files.items()}


def planned(files, kind, target, unread=None, **params):
    snapshot = Snapshot({}).with_texts(tidy(files))
    operation = TypeAdapter(EditOperation).validate_python({"type": kind, "target": target, "params": params})
    return _ENGINE.with_program(
        snapshot, lambda program: plan(Codebase(snapshot, program, unread or {}), operation)
    )


def edited(files, kind, target, **params):
    """The files afterwards. The edit must be accepted, and `main.py` must print what it did before."""
    made = planned(files, kind, target, **params)
    assert not made.change.breaking
    assert made.texts
    after = tidy(files) | made.texts
    printed = output_of(tidy(files))
    assert printed
    assert output_of(after) == printed
    return after["main.py"] if isinstance(files, str) else after


def refusal(files, kind, target, **params):
    with pytest.raises(Refusal) as raised:
        planned(files, kind, target, **params)
    return str(raised.value)


def breaking(files, kind, target, **params):
    return "\n".join(map(str, planned(files, kind, target, **params).change.breaking))


def unknowns(files, kind, target, **params):
    return "\n".join(map(str, planned(files, kind, target, **params).change.unknowns))


def output_of(files):
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as output:
        for path, text in files.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(text, encoding="utf-8")
        sys.path.insert(0, folder)
        try:
            runpy.run_path(str(Path(folder, "main.py")))
        finally:
            sys.path.remove(folder)
            for path in files:
                sys.modules.pop(path.removesuffix(".py").removesuffix("/__init__").replace("/", "."), None)
    return output.getvalue()
