"""Gives each parameter of a function its value for one call."""

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.access.execution import request
from lsp_server.engine.access.execution.frame import Call
from lsp_server.engine.access.execution.statements import is_sql
from lsp_server.engine.access.execution.values import (
    UNKNOWN,
    Items,
    Tag,
    Value,
    constant,
    derived,
)
from lsp_server.engine.access.vocabulary import has_word


def bound(head: ir.Function, call: Call, receiver: Value | None) -> tuple[Value, ...]:
    positional = [receiver, *call.positional] if receiver else [*call.positional]
    keywords, found = dict(call.keywords), []
    is_entry = bool(call.spread and call.spread.tags & Tag.ENTRY)
    for one in head.parameters:
        if one.kind in ("*", "**"):
            rest = [*(positional if one.kind == "*" else keywords.values()), *filter(None, [call.spread])]
            value = request.ENTRY if is_entry else _collected(rest, is_keywords=one.kind == "**")
            positional = []
        elif positional and one.kind != "keyword":
            value = positional.pop(0)
        elif one.name in keywords:
            value = keywords.pop(one.name)
        elif call.spread:
            value = request.parameter(one) if is_entry else derived([call.spread])
        else:
            value = constant(one.default.value) if one.default and one.default.kind == "literal" else UNKNOWN
        found.append(value)
    if any(one.tags & (Tag.CALLER | Tag.VIEW | Tag.ROUTE) for one in found):
        return tuple(found)
    return tuple(map(_generalised, found))


def _collected(values: list[Value], *, is_keywords: bool) -> Value:
    made = derived(values).tagged(
        sum({one.tags & (Tag.FIELDS | Tag.FILTERED) for one in values[-1:]}) if is_keywords else 0
    )
    return made if is_keywords or not values else replace(made, atoms=(Items(tuple(values)),))


def _generalised(value: Value) -> Value:
    """Most text decides nothing, and each text would need a run of its own."""
    if value.texts and not any(is_sql(one) or has_word("privilege", one) for one in value.texts):
        return replace(value, atoms=())
    return value
