"""Lowering with the help of an earlier version gives exactly what lowering alone gives."""

import argparse
import ast
import contextlib
import inspect
import os
import random
import shlex

import pytest

from lsp_server.engine.languages.python.lowering import lower

SAMPLE = """\
import os
COUNT = 0
def counts(key=lambda item: item):
    global COUNT
    import json.decoder
    COUNT += 1
    os.flag = [lambda: key for _ in range(COUNT)]
class Box:
    @property
    def size(self):
        return 1
    @size.setter
    def size(self, value):
        class Inner:
            def get(self): return value
        Inner.kept = value
class Crate:
    @property
    def size(self):
        return 1
"""
INSERTS = (
    "",
    "# note",
    "def size(self): return 2",
    "class Box: pass",
    "@staticmethod",
    "x = (",
    "global COUNT",
    "from m import *",
    "other.name = lambda: 0",
    '"""',
)


def edited(chance, text):
    lines = text.split("\n")
    at = chance.randrange(len(lines))
    indent = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
    match chance.randrange(5):
        case 0:
            del lines[at : at + chance.randint(1, 6)]
        case 1:
            lines[at:at] = lines[(start := chance.randrange(len(lines))) : start + chance.randint(1, 9)]
        case 2:
            lines[at:] = ["if COUNT:", *(f" {line}" for line in lines[at:])]
        case _:
            lines.insert(at, indent + chance.choice(INSERTS))
    return "\n".join(lines)


@pytest.mark.parametrize("source", [None, shlex, contextlib], ids=["sample", "shlex", "contextlib"])
def test_seeded_edits_lower_as_from_scratch(source):
    original = inspect.getsource(source) if source else SAMPLE
    chance, text, earlier, reused = random.Random(1), original, lower(original), 0
    for _ in range(int(os.environ.get("CLAIMANT_SEEDS", "120")) // (4 if source else 1)):
        text = edited(chance, text if chance.random() < 0.6 else original)
        module, alone = lower(text, earlier), lower(text)
        assert module == alone
        assert list(module.functions) == list(alone.functions)
        reused += sum(body is earlier.functions.get(key) for key, body in module.functions.items())
        earlier = module
    assert reused


def test_only_the_changed_function_and_the_bodies_of_classes_are_lowered_again():
    text = inspect.getsource(argparse)
    last = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)][-1]
    lines = text.split("\n")
    lines.insert(last.lineno, "    pass")
    earlier = lower(text)
    module = lower("\n\n" + "\n".join(lines), earlier)
    again = [key for key, body in module.functions.items() if body is not earlier.functions[key]]
    assert [key for key in again if module.functions[key].kind == "function"] == [last.name]


def test_a_new_namesake_ahead_changes_the_keys():
    text = "def f():\n    return lambda: 1\n"
    module = lower("def f(): pass\n" + text, lower(text))
    assert list(module.functions) == ["", "f", "f#2", "f#2.<lambda>"]
