"""How a call's arguments meet a function's parameters."""

from collections.abc import Hashable
from functools import cache

from lsp_server.engine import ir
from lsp_server.engine.resolve.names import enclosing
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import TUPLE, HeapObject
from lsp_server.engine.taint.domain.slots import Parameter
from lsp_server.engine.taint.domain.taint import alias_of
from lsp_server.engine.taint.domain.values import NOTHING, UNKNOWN, Value, join, join_all
from lsp_server.engine.taint.python import expressions, objects


def bind(
    frame: Frame, unit: Unit, head: ir.Function, arguments: Arguments, cells: list[Value]
) -> list[Value]:
    """A value for each parameter."""
    positional, keywords = arguments.positional[::-1], dict(arguments.keywords)
    bound: list[Value] = []
    for parameter in head.parameters:
        kind = parameter.kind
        if kind == "*":
            fields: dict[Hashable, Value] = dict(enumerate(reversed(positional)))
            length = len(fields) if arguments.more is None else None
            bound.append(frame.new(HeapObject(TUPLE, fields, arguments.more or NOTHING, length=length)))
            positional = []
        elif kind == "**":
            more = arguments.more_keywords or NOTHING
            bound.append(objects.mapping(frame, dict(keywords.items()), more, more))
        elif kind != "keyword" and positional:
            bound.append(positional.pop())
        elif kind != "positional" and parameter.name in keywords:
            bound.append(keywords.pop(parameter.name))
        else:
            value = _default(frame, unit, head, parameter, cells)
            if kind != "keyword" and arguments.more:
                value = join(value, objects.one_of(frame, arguments.more))
            if kind != "positional" and arguments.more_keywords:
                value = join(value, objects.part(frame, arguments.more_keywords, parameter.name))
            bound.append(value if value.atoms else UNKNOWN)
    return bound


@cache
def unknown_parameter(position: int) -> Value:
    return Value(UNKNOWN.atoms, (alias_of(Parameter(position)),))


def _default(
    frame: Frame, unit: Unit, head: ir.Function, parameter: ir.Parameter, cells: list[Value]
) -> Value:
    if 0 <= parameter.default_cell < len(cells):
        return join_all(
            [objects.read(frame, cell, 0) for cell in frame.pointees(cells[parameter.default_cell])]
        )
    if parameter.default is None:
        return NOTHING
    return expressions.evaluate(frame, enclosing(unit, head), parameter.default)
