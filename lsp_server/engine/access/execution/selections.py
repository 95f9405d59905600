"""Makes and narrows selections of records."""

from collections.abc import Iterable

from msgspec.structs import replace

from lsp_server.engine.access.execution.frame import FRAMEWORK, Frame
from lsp_server.engine.access.execution.values import Column, Selection, Tag, Value, derived, matching


def selecting(selections: Iterable[Selection], *operands: Value) -> Value:
    found, made = tuple(selections), derived(operands)
    tags = made.tags & ~(Tag.INPUT | Tag.FIELD_NAME | Tag.PRIVILEGE) | Tag.STORED | matching(operands)
    return Value(tags=tags, atoms=found, inputs=made.inputs, records=frozenset(found))


def narrowed(frame: Frame, index: int, query: Selection, conditions: list[tuple[str, Value]]) -> Selection:
    for label, value in conditions:
        columns = [one for one in value.atoms if type(one) is Column]
        if len({one.model for one in columns}) > 1:
            query = replace(query, is_joined=True)
        if not applies(value, query):
            is_meant_to_tie = value.tags & Tag.TIES or (value.records and not value.tags & Tag.INPUT)
            query = replace(query, has_void_tie=query.has_void_tie or bool(is_meant_to_tie))
            continue
        if value.tags & Tag.TIES:
            query = replace(query, is_tied=True)
        if value.inputs:
            query = replace(
                query,
                place=query.place if query.keys or frame.unit == FRAMEWORK else (frame.unit, index),
                keys=query.keys | value.inputs,
                is_direct=query.is_direct or bool(value.tags & Tag.INPUT),
                columns=query.columns.union([label] if label else (one.name for one in columns)),
            )
    if query.is_tied or query.keys:
        frame.operate("reads", index, query)
    return query


def applies(condition: Value, query: Selection) -> bool:
    """A condition on a table that is not joined holds for every record, or for none."""
    models = {one.model for one in condition.atoms if type(one) is Column}
    return not models or query.model in models or query.is_joined
