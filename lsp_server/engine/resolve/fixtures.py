"""What pytest passes to a test."""

import re

from lsp_server.engine import ir
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, scope, signature
from lsp_server.engine.resolve.symbols import Func, Unit


def is_fixture(head: ir.Function) -> bool:
    return "fixture" in classes.decorator_names(head)


def fixture_for(program: Program, unit: Unit, head: ir.Function, parameter: str) -> Unit | None:
    """The nearest fixture of that name: in the test's class, in its module, or in a `conftest.py` above."""
    if not (unit.short_name.startswith("test") or is_fixture(head)):
        return None
    if any(_mentions(decorator, parameter) for decorator in head.decorators):
        return None  # As `parametrize` does, which passes its own values.
    folders = unit.path.split("/")[:-1]
    above = ("/".join([*folders[:depth], "conftest.py"]) for depth in range(len(folders), -1, -1))
    for home in (names.enclosing(unit, head), unit.module, *(Unit(path, "") for path in above)):
        if parameter in scope(program, home).bindings:
            match names.defined(program, home, parameter):
                case (Func(unit=found),) if found == unit:
                    continue
                case (Func(unit=found),) if (other := signature(program, found)) and is_fixture(other):
                    return found
            return None
    return None


def _mentions(expression: ir.Expression, word: str) -> bool:
    text = expression.value if isinstance(expression.value, str) else ""
    return word in re.findall(r"\w+", text) or any(_mentions(part, word) for part in expression.parts)
