"""An engine that has followed a series of edits says exactly what a new one says."""

import os
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import Reporter
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile

MODULES, FUNCTIONS = ("a", "b", "c"), ("f", "g", "h")
BODIES = (
    "return x",
    "return 'fixed'",
    "return request.args['q']",
    "return int(x)",
    "os.system(x)",
    "os.system({call})",
    "return {call}",
    "return {call} + {call}",
    "y = {call}\n    return {call} if y else x",
    "STATE['k'] = {call}",
    "os.system({module}.STATE['k'])",
    "return {module}.STATE['k']",
    "return Holder({call}).value",
    "raise ValueError",
    "return {module}.missing(x)",
)
HEAD = """\
import os, a, b, c
from flask import request
STATE = {'k': 'v'}
class Holder:
    def __init__(self, value): self.value = value
"""


def body(chance):
    text = chance.choice(BODIES).replace("{module}", chance.choice(MODULES))
    while "{call}" in text:
        argument = chance.choice(("x", "'lit'", "request.args['r']"))
        text = text.replace("{call}", f"{chance.choice(MODULES)}.{chance.choice(FUNCTIONS)}({argument})", 1)
    return text


def snapshot(bodies, padding, absent=None):
    texts = {
        f"{module}.py": "\n" * padding[module]
        + HEAD
        + "".join(f"def {name}(x):\n    {bodies[module, name]}\n" for name in FUNCTIONS)
        for module in MODULES
        if module != absent
    }
    return Snapshot({path: SourceFile.of(text) for path, text in texts.items()})


class Interrupting(Reporter):
    def __init__(self, after):
        self.left = after

    def checkpoint(self):
        self.left -= 1
        if self.left < 0:
            raise Cancelled


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLAIMANT_SEEDS", "120")) // 20))
def test_edits_deletions_and_cancelled_runs_leave_no_trace(seed):
    chance = random.Random(seed)
    bodies = {(module, name): body(chance) for module in MODULES for name in FUNCTIONS}
    padding = dict.fromkeys(MODULES, 0)
    engine, claims = Engine(Options()), 0
    for _ in range(25):
        bodies[chance.choice(MODULES), chance.choice(FUNCTIONS)] = body(chance)
        padding[chance.choice(MODULES)] = chance.randint(0, 3)
        files = snapshot(bodies, padding, chance.choice((*MODULES, *[None] * 20)))
        try:
            engine.analyse(files, Interrupting(chance.randint(0, 40)))
        except Cancelled:
            engine.analyse(files)
        cold = Engine(Options()).analyse(files)
        assert replace(engine.analyse(files), solved=0) == replace(cold, solved=0)
        claims += len(cold.findings)
    assert claims


def test_moving_code_solves_nothing_again():
    chance = random.Random(1)
    bodies = {(module, name): body(chance) for module in MODULES for name in FUNCTIONS}
    engine = Engine(Options())
    assert engine.analyse(snapshot(bodies, dict.fromkeys(MODULES, 0))).solved
    assert engine.analyse(snapshot(bodies, dict.fromkeys(MODULES, 2))).solved == 0


def test_the_report_does_not_depend_on_the_hash_seed():
    command = [sys.executable, "-m", "lsp_server", "check", "--no-cache", "--format", "sarif", "--root"]
    folder = str(Path(__file__).with_name("cases"))
    outputs = {
        subprocess.run(
            [*command, folder], env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True, text=True
        ).stdout
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
    assert "codeFlows" in outputs.pop()


def test_an_edit_between_constants_that_python_holds_equal_is_noticed():
    options = Options(only=frozenset({"debug_enabled", "constant_propagation"}))
    engine = Engine(options)
    for value in ("1", "True", "1.0", "1"):
        files = Snapshot(
            {"settings.py": SourceFile.of(f"DEBUG = {value}\nINSTALLED_APPS = []\nz = {value} * 2\n")}
        )
        assert engine.analyse(files).findings == Engine(options).analyse(files).findings
