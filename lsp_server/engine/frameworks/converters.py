"""What the workspace's own route converters let through."""

from msgspec.structs import replace

from lsp_server.engine.frameworks.shapes import Doubt, Text, Validator
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, fact, signature
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.handlers import CONVERTERS
from lsp_server.engine.resolve.routes.values import strings
from lsp_server.engine.resolve.symbols import Class, Func, Unit


@remembered(on_cycle=Text())
def converted(program: Program, name: str) -> Text:
    """What a route's part is once the converter of this name has read it."""
    text = Text(doubts=(Doubt("converted here", f"the route's `{name}` admits free text"),))
    unit: Unit | None = fact(program, (CONVERTERS, name))
    if unit is None:
        return text
    patterns = strings(Evaluator(program, unit).member((Class(unit),), "regex"))
    if len(patterns) == 1 and patterns[0]:
        text = replace(text, matches=((patterns[0], "fullmatch"),))
    member = classes.member(program, unit, "to_python", None)
    method = member.meaning[0] if member else None
    if isinstance(method, Func) and (head := signature(program, method.unit)) and len(head.parameters) > 1:
        text = replace(text, validators=(Validator(method.unit, head.parameters[1].name),))
    return text
