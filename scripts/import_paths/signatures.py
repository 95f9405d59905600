"""Holds the arguments that sinks name to the parameters that the libraries declare."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from lsp_server.engine.models.loading import choices, shipped_libraries, shipped_templates, spelled_out
from lsp_server.engine.models.rows import Condition, Sanitizer, Source

SinkArguments = dict[str, set[int | str]]
"""For each claim type."""


class Parameters(NamedTuple):
    either: dict[str, int]
    """Those that can be given by position or by keyword."""
    keywords: list[str]
    positions: int
    takes_more: bool


def parameters_of(function: Any) -> Parameters | None:
    if not (inspect.isclass(function) or inspect.isroutine(function)):
        return None
    try:
        found = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None
    found = found[1:] if found and found[0].name in ("self", "_self") else found
    return Parameters(
        {one.name: position for position, one in enumerate(found) if one.kind is one.POSITIONAL_OR_KEYWORD},
        [one.name for one in found if one.kind is one.KEYWORD_ONLY],
        sum(one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD) for one in found),
        any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in found),
    )


def calls_in_rows() -> dict[str, SinkArguments]:
    """Each function that a row names in full."""
    calls: dict[str, SinkArguments] = defaultdict(dict)
    for file in shipped_libraries():
        rows: list[Source | Sanitizer | Condition] = [*file.source, *file.sanitizer, *file.condition]
        for row in rows:
            calls.update((name, {}) for name in spelled_out(row.call))
    for template in shipped_templates():
        # One for the names in a `**` argument is about no parameter.
        for sink in (sink for sink in template.sink if sink.part != "keywords"):
            for name in spelled_out(sink.call):
                calls[name].setdefault(template.id, set()).update(choices(sink.argument))
    return {name: calls[name] for name in sorted(calls) if "*" not in name and "(" not in name}


def ways_past(sinks: SinkArguments, parameters: Parameters) -> Iterator[str]:
    """Each way to give the function an argument that its sinks would miss."""
    for claim_type, arguments in sinks.items():
        if "*" in arguments:
            continue
        for keyword, position in parameters.either.items():
            if len(ways := {position, keyword} & arguments) == 1:
                yield f"`{keyword}` at {position} is a sink of {claim_type} only as {ways.pop()!r}"
        known = {"self", *parameters.either, *parameters.keywords, *range(parameters.positions)}
        if not parameters.takes_more and known.isdisjoint(arguments):
            yield f"it takes no argument that its sinks of {claim_type} name"
