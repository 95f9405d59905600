"""How a call's arguments are gathered, and how they meet a function's parameters."""

from collections.abc import Hashable, Sequence

from lsp_server.engine import ir
from lsp_server.engine.resolve.names import enclosing
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.flow import containers, expressions, objects
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import TUPLE, Thing
from lsp_server.engine.taint.flow.values import NOTHING, UNKNOWN, Value, join, join_all


def gather(frame: Frame, values: Sequence[Value], labels: tuple[str, ...]) -> Arguments:
    if not any(labels):
        return Arguments(list(values))
    arguments = Arguments()
    for value, label in zip(values, labels, strict=True):
        if label == "**":
            spread_keywords(frame, arguments, value)
        elif label == "*":
            spread(frame, arguments, value)
        elif label:
            arguments.keywords[label] = value
        elif arguments.more is None:
            arguments.positional.append(value)
        else:
            arguments.more = join(arguments.more, value)
    return arguments


def spread(frame: Frame, arguments: Arguments, sequence: Value) -> None:
    known = objects.known_elements(frame, sequence)
    if known is not None and arguments.more is None:
        arguments.positional += known
    else:
        arguments.more = join(arguments.more or NOTHING, containers.element(frame, sequence))


def spread_keywords(frame: Frame, arguments: Arguments, mapping: Value) -> None:
    contents = containers.as_mapping(frame, mapping)
    arguments.keywords |= {key: value for key, value in contents.fields.items() if isinstance(key, str)}
    if contents.rest.atoms:
        arguments.more_keywords = join(arguments.more_keywords or NOTHING, contents.rest)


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
            bound.append(frame.new(Thing(TUPLE, fields, arguments.more or NOTHING, length=length)))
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


def _default(
    frame: Frame, unit: Unit, head: ir.Function, parameter: ir.Parameter, cells: list[Value]
) -> Value:
    if 0 <= parameter.default_cell < len(cells):
        return join_all(
            [objects.read(frame, cell, 0) for cell in frame.things(cells[parameter.default_cell])]
        )
    if parameter.default is None:
        return NOTHING
    return expressions.evaluate(frame, enclosing(unit, head), parameter.default)
