"""Whatever is accepted in a random program must leave its output as it was."""

import ast
import contextlib
import io
import os
import random

import pytest

from lsp_server.edits.refactoring.change import Refusal
from tests.benchmarks.edit_cases import ranges
from tests.edits.refactoring.bench import planned
from tests.edits.refactoring.programs import Writer

SEEDS = range(*map(int, os.environ.get("CLAIMANT_EDIT_SEEDS", "60").split("-")))


def output_of(code):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, {})
    return output.getvalue()


def inlining(code, seed):
    return planned(code, "inline_function", "main.f")


def extraction(code, seed):
    host = next(node for node in ast.parse(code).body if getattr(node, "name", "") == "host")
    first, last = random.Random(seed).choice(list(ranges(host)))
    return planned(code, "extract_function", "main.host", name="part", start_line=first, end_line=last)


@pytest.mark.parametrize("edit", [inlining, extraction])
def test_the_output_stays_the_same(edit):
    accepted = 0
    for seed in SEEDS:
        code = Writer(seed).program()
        with contextlib.suppress(Refusal):
            after = edit(code, seed).texts["main.py"]
            assert output_of(after) == output_of(code), f"seed {seed}:\n{after}"
            accepted += 1
    assert accepted > len(SEEDS) / 3
