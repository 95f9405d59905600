"""Small random programs that can be both analysed and run."""

import contextlib
import io
import random
import re
import sys
from types import SimpleNamespace

MARK = "M'RK"

PRELUDE = """\
import os
import shlex
from flask import request
ALLOWED = ("date", "uptime")
FIXED = "fixed"
SHARED = "shared"
TABLE = {"k": "table"}
class Box:
    def __init__(self, value): self.value = value
    def get(self): return self.value
    def put(self, value): self.value = value
class Wrapped(Box):
    def get(self): return "w" + super().get()
def same(value): return value
def constant(value): return "c"
def second(first, other="d"): return other
def push(items, value): items.append(value)
def remember(value):
    global SHARED
    SHARED = value
def recall(): return SHARED
def fail(value): raise ValueError(value)
def twice(value):
    yield value
    yield "t"
"""

EXPRESSIONS = (
    "{v}",
    "{v}",
    "{v}",
    "'lit'",
    "'lit'",
    "FIXED",
    "SHARED",
    "recall()",
    "TABLE['k']",
    "{e} + {e}",
    "f'{{v}}-{{v}}'",
    "'%s %s' % ({e}, {e})",
    "'{} x'.format({e})",
    "' '.join([{e}, {e}])",
    "({e}).strip()",
    "({e})[0:]",
    "same({e})",
    "constant({e})",
    "second({e}, {e})",
    "second({e})",
    "second(other={e}, first={e})",
    "Box({e}).get()",
    "Wrapped({e}).get()",
    "box.value",
    "box.get()",
    "other.value",
    "items[0]",
    "items[-1]",
    "alias[1]",
    "' '.join(items)",
    "table['a']",
    "table.get('b', {e})",
    "({e} if {c} else {e})",
    "({e} or {e})",
    "({e} and {e})",
    "str(len({e}))",
    "[x for x in ({e}, {e})][1]",
    "(lambda p: p)({e})",
    "(lambda: {v})()",
    "next(twice({e}))",
    "'echo ' + shlex.quote({e})",
)
CONDITIONS = (
    "flag",
    "not flag",
    "1 + 1 == 2",
    "2 * 3 > 7",
    "{v} in ALLOWED",
    "{v} not in ALLOWED",
    "{v} == 'lit'",
    "{v}.isdigit()",
    "len(items) > 2",
    "'a' in table",
    "{v}",
    "{c} and {c}",
    "{c} or {c}",
)
SIMPLE = (
    "{v} = {e}",
    "{v} = {e}",
    "{v} = {e}",
    "{v} = request.args['q']",
    "{v} += {e}",
    "{v}, {v} = {e}, {e}",
    "os.system({e})",
    "os.system({v})",
    "os.system({v})",
    "box.value = {e}",
    "box.put({e})",
    "other = box",
    "other = Box({e})",
    "items.append({e})",
    "items.insert(0, {e})",
    "items[0] = {e}",
    "items.pop(0)",
    "items.reverse()",
    "push(items, {e})",
    "alias = items",
    "alias.append({e})",
    "items = [{e}, {e}]",
    "items += [{e}]",
    "table['a'] = {e}",
    "table['b'] = {e}",
    "table.update(a={e})",
    "table = {**table, 'a': {e}}",
    "remember({e})",
    "TABLE['k'] = {e}",
    "same({v} := {e})",
)
COMPOUND = (
    ("if {c}:",),
    ("if {c}:", "else:"),
    ("for _ in range(2):",),
    ("for {v} in list(items):",),
    ("for {v} in twice({e}):",),
    ("try:", "except Exception:"),
    ("try:", "finally:"),
)
EXITS = ("return", "fail({e})", "int({v})")


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def fill(self, form, depth=0):
        pools = {"e": EXPRESSIONS[: 7 if depth > 1 else None], "c": CONDITIONS[: -2 if depth else None]}

        def choose(hole):
            if hole[1] == "v":
                return self.random.choice("abc")
            return f"({self.fill(self.random.choice(pools[hole[1]]), depth + 1)})"

        return re.sub(r"\{([vec])\}", choose, form)

    def block(self, indent, count):
        lines = []
        for _ in range(count):
            if indent < 3 and self.random.random() < 0.25:
                for head in self.random.choice(COMPOUND):
                    lines += [
                        "    " * indent + self.fill(head),
                        *self.block(indent + 1, self.random.randint(1, 3)),
                    ]
            else:
                pool = EXITS if indent > 1 and self.random.random() < 0.15 else SIMPLE
                lines.append("    " * indent + self.fill(self.random.choice(pool)))
        return lines


def program(seed):
    start = [
        "def view(flag):",
        "    a, b, c = request.args['q'], 'b', 'c'",
        "    box, other, items, alias, table = Box('x'), Box('y'), ['p', 'q'], ['r', 's'], {'a': 'u'}",
    ]
    sinks = [f"    os.system({name})" for name in ("b", "c", "items[0]", "box.value", "table['a']")]
    return PRELUDE + "\n".join([*start, *Writer(seed).block(1, 8), *sinks]) + "\n"


def lines_that_the_mark_reaches(text):
    """Runs the program with a stand-in for the shell, twice, since one call can leave data for the next."""
    reached = set()

    def system(command):
        if MARK in command:
            reached.add(sys._getframe(1).f_lineno)

    stand_ins = {
        "os": SimpleNamespace(system=system),
        "flask": SimpleNamespace(request=SimpleNamespace(args={"q": MARK})),
    }
    builtins = {
        **__builtins__,
        "__import__": lambda name, *rest: stand_ins.get(name) or __import__(name, *rest),
    }
    namespace = {"__builtins__": builtins, "__name__": "app"}
    exec(compile(text, "app.py", "exec"), namespace)
    for flag in (True, False, True):
        with contextlib.suppress(Exception), contextlib.redirect_stderr(io.StringIO()):
            namespace["view"](flag)
    return reached
