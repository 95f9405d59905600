"""How the values of a call's arguments get to the parameters of its callee."""

from collections.abc import Iterable, Sequence

from lsp_server.engine import ir
from lsp_server.engine.resolve.routes.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    Closure,
    Made,
    Table,
    Values,
    at_position,
    callables,
    elements,
    items_of,
    pair,
    strings,
    union,
)
from lsp_server.engine.resolve.symbols import const


def labelled(labels: Sequence[str], given: Iterable[Values]) -> Arguments:
    """From the labels of a call. A table under `*` or `**` is taken apart."""
    positional: list[Values] = []
    spread: list[Values] = []
    keywords = []
    for label, values in zip(labels, given, strict=True):
        table = values[0] if len(values) == 1 and isinstance(values[0], Table) else None
        if label == "*":
            (positional if table and table.is_exact and not spread else spread).extend(elements(values))
        elif label == "**":
            for item in items_of(values):
                for key in strings(at_position(item, 0)):
                    if key:
                        keywords.append((key, at_position(item, 1)))
                    else:
                        spread.append(at_position(item, 1))
        elif label:
            keywords.append((label, values))
        else:
            (spread if spread else positional).append(values)
    return Arguments(tuple(positional), tuple(keywords), union(spread))


def completed(partial: Made, arguments: Arguments) -> Arguments:
    """All that a call of a `functools.partial` passes to its function."""
    first = partial.arguments
    return Arguments(
        (*first.positional[1:], *arguments.positional),
        tuple(dict((*first.keywords, *arguments.keywords)).items()),
        union([first.spread, arguments.spread]),
    )


def given_to(arguments: Arguments, head: ir.Function, position: int) -> Values:
    """What the parameter at that position receives."""
    parameter = head.parameters[position]
    if parameter.kind == "*":
        more = [arguments.spread] if arguments.spread else []
        return (Table((*arguments.positional[position:], *more), is_exact=not more),)
    if parameter.kind == "**":
        own = {one.name for one in head.parameters}
        items = [pair((const(key),), values) for key, values in arguments.keywords if key not in own]
        return (Table((*items, *([pair(UNKNOWN, arguments.spread)] if arguments.spread else [])), True),)
    return arguments.pick([parameter.name] if parameter.kind == "keyword" else [position, parameter.name])


def wrapped(arguments: Arguments) -> Values:
    """What is given a function is taken to give one that calls it."""
    first = arguments.pick([0])
    functions = tuple(one for one in arguments.all() if isinstance(one, Closure))
    return union([callables(first), functions, UNBOUND if UNBOUND[0] in first else ()])
