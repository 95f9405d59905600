"""Lowering a scope takes work in proportion to its length."""

import random
import sys

import pytest

from lsp_server.engine.ir import Op, builder
from lsp_server.engine.ir.places import place_of
from lsp_server.engine.languages.python.lowering import lower
from tests.engine.languages.python.test_behaviour import Program
from tests.engine.validity import assert_valid

# Each part is repeated, with `#` as its number.
SHAPES = {
    "branches": ("if g():\n    v# = 1\n", "print(v#)\n"),
    "loops": ("v# = g()\n", "for a in v#:\n    v# = a\n"),
    "one loop": ("while a:\n", "    if v#:\n        v# = 1\n        continue\n"),
    "one try": ("try:\n", "    v# = g()\n", "except E:\n    pass\n", "print(v#)\n"),
    "one chain": ("if a:\n    pass\n", "elif a#:\n    v# = b#\n", "print(v#)\n"),
}


def lines_run(shape, repeats):
    """In the builder, whose work is all that could grow faster."""
    count = 0

    def trace(frame, *_):
        nonlocal count
        count += 1
        return trace if frame.f_code.co_filename == builder.__file__ else None

    parts = (part.replace("#", str(n)) for part in shape for n in range(repeats if "#" in part else 1))
    text, usual = "".join(parts), sys.gettrace()
    sys.settrace(trace)
    try:
        assert not lower(text).errors
    finally:
        sys.settrace(usual)
    return count


@pytest.mark.parametrize("name", SHAPES)
def test_four_times_the_lines_take_about_four_times_the_work(name):
    assert lines_run(SHAPES[name], 800) < 6 * lines_run(SHAPES[name], 200)


def reaching_definitions(module):
    """For each reachable instruction of `f` that the text has, all that each operand may be."""
    body, places = module.functions["f"], module.places["f"]
    code, live = body.instructions, [0]
    for number in live:
        live += set(body.blocks[number].successors).difference(live)
    blocks = [body.blocks[number] for number in live]
    operands = {
        phi: {arg for arg, source in zip(code[phi].args, block.predecessors, strict=True) if source in live}
        for block in blocks
        for phi in block.phis
    }

    def through_phis(index):
        reached = [index]
        for one in reached:
            reached += operands.get(one, set()).difference(reached)
        return {
            code[one].name if code[one].op is Op.UNDEFINED else (code[one].op, *place_of(places, one))
            for one in reached
            if one not in operands
        }

    readers = sorted(index for block in blocks for index in block.body if code[index].args)
    return [[*map(through_phis, code[index].args)] for index in readers]


@pytest.mark.parametrize("first_seed", range(0, 400, 100))
def test_the_ways_for_long_scopes_change_no_definition(first_seed, monkeypatch):
    bodies = [Program(random.Random(seed))["s"] for seed in range(first_seed, first_seed + 100)]
    texts = [f"def f(a, b, c):\n  try:\n{body}\n  finally:\n    see(a, b, c, g)\n" for body in bodies]
    monkeypatch.setattr(builder, "_MOST_PREDECESSORS", 1 << 30)
    monkeypatch.setattr(builder, "_FEW_BLOCKS", 1 << 30)
    expected = [reaching_definitions(lower(text)) for text in texts]
    for name, value in (("_FEW_BLOCKS", 0), ("_MOST_PREDECESSORS", 2), ("_JOINED_AT_ONCE", 2)):
        monkeypatch.setattr(builder, name, value)
    for text, definitions in zip(texts, expected, strict=True):
        assert_valid(module := lower(text))
        assert reaching_definitions(module) == definitions, text
