"""Small random programs whose every step shows in their output."""

import random

PRELUDE = """\
from contextlib import contextmanager
LOG = []
class Box:
    n = 1
box = Box()
def note(value):
    LOG.append(value)
    box.n += 1
    return value
def risky(value):
    if value % 3 == 0:
        raise ValueError(value)
    return value
@contextmanager
def quiet():
    try:
        yield
    except ValueError:
        LOG.append("swallowed")
"""
ENDING = """\
for one in range(4):
    for other in range(3):
        try:
            LOG.append(host(one, other))
        except ValueError as error:
            LOG.append(str(error))
print(LOG)
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.calls = False

    def program(self):
        """`host(a, b)` calls `f(a, b=2)`. Both give all their variables a value first."""
        is_short = self.random.random() < 0.4
        body = [] if is_short else ["x = y = 0", *self.block(2)]
        self.names = ["a", "b"] if is_short else ["a", "b", "x", "y"]
        body += [f"if {self.value(1)}:", f"    return {self.value(1)}"] * (self.random.random() < 0.3)
        body += [f"return {self.value(2)}"]
        self.calls, self.names = True, ["a", "b", "x", "y"]
        host = ["x = y = 1", "later = []", *self.block(2), *self.block(2)]
        host += [f"return {self.value(2)}, x, [one() for one in later]"]
        lines = ["def f(a, b=2):", *indented(body), "def host(a, b):", *indented(host)]
        return PRELUDE + "\n".join(lines) + "\n" + ENDING

    names = ("a", "b", "x", "y")

    def value(self, depth):
        if depth == 0:
            return self.random.choice([*self.names, *self.names, "0", "1", "box.n"])
        forms = ["{}", "{}", "note({})", "risky({})", "({} + {})", "({} and {})", "({} or {})", "({} < {})"]
        forms += ["({} if {} else {})", "max({}, {})", "sum([{} for x in ({}, 2) if {}])", "(lambda: {})()"]
        forms += ["len(f'{{a}}')", "len({{{}: {} for a in (1, 2)}})", "sum(list({} for y in (1, {})))"]
        forms += ["f({})", "f({}, {})", "f(b={}, a={})"] * self.calls
        form = self.random.choice(forms)
        return form.format(*(self.value(depth - 1) for _ in range(3)))

    def block(self, depth, in_loop=False):
        return [line for _ in range(self.random.randint(1, 2)) for line in self.statement(depth, in_loop)]

    def statement(self, depth, in_loop):
        name, value = self.random.choice(self.names), self.value(self.random.randint(0, 2))
        simple = [[f"{name} = {value}"], [f"{name} += {value}"], [f"note({value})"], [value]]
        simple += [[f"x, y = {value}, {name}"], [f"note(({name} := {self.value(0)}) + {name})"]]
        simple += [[f"later.append(lambda: {name})"]] * self.calls
        if depth < 2:
            simple += [[f"if {name} > 1:", f"    return {value}"], [f"if {name}: return {value}"]]
        simple += [[f"if {value}:", "    break"], [f"if {value}:", "    continue"]] * in_loop
        if depth == 0 or self.random.random() < 0.45:
            return self.random.choice(simple)

        def inner(is_loop=in_loop):
            return indented(self.block(depth - 1, is_loop))

        def maybe(*lines):
            return lines if self.random.random() < 0.4 else []

        match self.random.randrange(5):
            case 0:
                branch = maybe(f"elif {self.value(1)}:", *inner())
                return [f"if {value}:", *inner(), *branch, *maybe("else:", *inner())]
            case 1:
                return [f"for {name} in ({value}, 3):", *inner(True), *maybe("else:", *inner())]
            case 2:
                return [f"while note(len(LOG)) % 3 and {value} and len(LOG) < 300:", *inner(True)]
            case 3:
                ending = [*maybe("else:", *inner()), *maybe("finally:", f"    note({name})")]
                return ["try:", *inner(), "except ValueError:", *inner(), *ending]
        return ["with quiet():", *inner()]


def indented(lines):
    return [f"    {line}" for line in lines]
