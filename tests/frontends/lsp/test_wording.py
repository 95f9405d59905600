"""An editor has no command line, so no error that can reach one tells people to pass a flag."""

import ast
import re
from pathlib import Path

import pytest

import lsp_server

PACKAGE = Path(lsp_server.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z]")
OTHER_PROGRAMS = re.compile(r"`(git|ssh-keygen|pip) [^`]*`?")


def texts(nodes, function):
    """Also of the variables that the nodes name."""
    parts = [part for node in nodes for part in ast.walk(node)]
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    assigned = [
        part
        for statement in ast.walk(function)
        if isinstance(statement, ast.Assign)
        and any(getattr(one, "id", "") in names for one in statement.targets)
        for part in ast.walk(statement.value)
    ]
    return "".join(
        one.value for one in parts + assigned if isinstance(one, ast.Constant) and isinstance(one.value, str)
    )


def flags_in(source):
    """What an editor would show, of each error with a flag in it."""
    for function in ast.walk(ast.parse(source)):
        for call in ast.walk(function) if isinstance(function, ast.FunctionDef) else ():
            name = isinstance(call, ast.Call) and getattr(call.func, "id", "")
            if name in ("ClaimantError", "InputNeeded", "Refusal"):
                own = [one.value for one in call.keywords if one.arg == "editor_fix"]
                shown = [*call.args[:1], *own] if own or name == "InputNeeded" else call.args
                if FLAG.search(OTHER_PROGRAMS.sub("", text := texts(shown, function))):
                    yield text


@pytest.mark.parametrize(
    ("raised", "is_found"),
    [
        ('ClaimantError("No key.", "Pass --key.")', True),
        ('ClaimantError("No key.", fix)', True),
        ('ClaimantError("No key.", fix, editor_fix="Choose one.")', False),
        ('ClaimantError("Shallow.", "Run `git fetch --unshallow`.")', False),
    ],
)
def test_the_search_finds_flags(raised, is_found):
    assert bool(list(flags_in(f'def f():\n    fix = "Pass --key."\n    raise {raised}'))) is is_found


def test_no_error_names_a_flag_in_an_editor():
    others = [PACKAGE / "frontends" / name for name in ("cli", "http", "mcp")]
    files = [file for file in PACKAGE.rglob("*.py") if not any(map(file.is_relative_to, others))]
    assert [(file.name, text) for file in files for text in flags_in(file.read_text("utf-8"))] == []
