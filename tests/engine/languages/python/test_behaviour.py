"""Random programs do the same when Python runs them and when their IR is run."""

import random
import warnings
from contextlib import nullcontext, suppress

import pytest

from lsp_server.engine.languages.python.lowering import lower
from tests.engine.languages.python.interpreter import Interpreter
from tests.engine.validity import assert_valid

VARIABLES = "abcg"
EXPRESSIONS = [
    "see({e})",
    "({e} + {e}) % 3",
    "({e} and {e})",
    "({e} or {e})",
    "({e} and {e} or {e})",
    "(not {e})",
    "({e} if {e} else {e})",
    "({e} < {e} <= {e})",
    "({e} ^ {e} & {e} | {e})",
    "sum([{e} + a for a in (1, 2) if {e} for d in (a, 0)]) % 3",
    "(lambda a, k=b: a + k + {e})({e})",
    "len({{b: {e} for b in (c, 1)}})",
    "[*(a, b)[1:], {e}][-1]",
]
SIMPLE = [
    "{v} = {e}",
    "{v} += {e}",
    "see({e})",
    "a, b = b, {e}",
    "a, *_, c = {e}, 5, {e}",
    "see(({v} := {e}))",
]
LEAVING = ["return {e}", "raise ValueError"]
COMPOUND = [
    "if {e}:\n{s}",
    "if {e}:\n{s}\nelif {e}:\n{s}\nelse:\n{s}",
    "for {v} in range({e} % 3):\n{loop}\nelse:\n{s}",
    "while fuel() and {e}:\n{loop}",
    "try:\n{s}\nexcept ValueError:\n{s}\nelse:\n{s}",
    "try:\n{s}\nfinally:\n{s}",
    "try:\n{s}\nexcept ValueError:\n{s}\nfinally:\n{s}",
    "with suppress(ValueError), nullcontext({e}) as {v}:\n{s}",
    "match {e}:\n  case 0 | 1 if {e}:\n{case}\n  case 2 as {v}:\n{case}",
    "def inner():\n    nonlocal c\n    c = {plain}\ninner()",
]


class Program:
    """Fills in a shape's fields, each time with something new."""

    def __init__(self, chance, depth=3, in_loop=False):
        self.chance, self.depth, self.in_loop = chance, depth, in_loop

    def __getitem__(self, field):
        choice = self.chance.choice
        if field == "v":
            return choice(VARIABLES)
        if field == "plain" or (field == "e" and (self.depth <= 0 or self.chance.random() < 0.6)):
            return choice(VARIABLES + "012")
        inner = Program(self.chance, self.depth - 1, self.in_loop or field == "loop")
        if field == "e":
            return choice(EXPRESSIONS).format_map(inner)
        jumps = ["break", "continue"] if inner.in_loop else []
        shapes = SIMPLE * 2 + LEAVING + jumps + (COMPOUND * 2 if self.depth > 0 else [])
        lines = "\n".join(choice(shapes).format_map(inner) for _ in range(self.chance.randint(1, 3)))
        return "\n".join("    " + line for line in lines.split("\n"))


def trace(run):
    seen = []
    rounds = iter(range(8))
    names = {
        "see": lambda value: seen.append(value) or value,
        "fuel": lambda: next(rounds, None) is not None,
        "suppress": suppress,
        "nullcontext": nullcontext,
    }
    try:
        run(names)
    except ValueError:
        seen.append("raised")
    return seen


@pytest.mark.parametrize("first_seed", range(0, 400, 100))
def test_ir_behaves_as_python_does(first_seed):
    for seed in range(first_seed, first_seed + 100):
        body = Program(random.Random(seed))["s"]
        text = f"def f(a, b, c):\n    global g\n{body}\n    return a, b, c\n"
        text += "g = 1\nsee(f(0, 1, 2))\nsee(f(2, 0, g))\n"
        module = lower(text)
        assert not module.errors, text
        assert_valid(module)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", SyntaxWarning)
            expected = trace(lambda names, text=text: exec(text, names))
        assert trace(lambda names, module=module: Interpreter(module, names).run()) == expected, text
