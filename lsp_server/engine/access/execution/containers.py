"""Literals, and the operators that join texts, sets and queries."""

from itertools import pairwise

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.access.execution import responses
from lsp_server.engine.access.execution.frame import Frame
from lsp_server.engine.access.execution.statements import is_sql
from lsp_server.engine.access.execution.values import (
    Items,
    Tag,
    Value,
    derived,
    matching,
    named_by,
)
from lsp_server.engine.access.execution.worlds import (
    EVERYONE,
    SIGNED_IN,
)
from lsp_server.engine.resolve.routes.values import Table
from lsp_server.engine.resolve.symbols import const

_MOST_ITEMS = 12


def built(one: ir.Instruction, parts: list[Value]) -> Value:
    if refusal := responses.of_literal(one.name, parts):
        return refusal
    made = derived(parts)
    if one.labels or one.name == "dict":
        is_fields = any(
            label == "**" and part.tags & Tag.FIELDS for label, part in zip(one.labels, parts, strict=False)
        )
        is_fields |= any("$set" in key.texts and part.tags & Tag.FIELDS for key, part in pairwise(parts))
        return made.tagged(Tag.FIELDS) if is_fields else made
    if not parts:
        return made
    if all(part.constants for part in parts):
        return replace(made, falsy=0, none=0, atoms=(Table(tuple([part.atoms for part in parts])),))
    return replace(made, falsy=0, none=0, atoms=(Items(tuple(parts)),) if len(parts) <= _MOST_ITEMS else ())


def combined(frame: Frame, one: ir.Instruction, parts: list[Value]) -> Value:
    made = derived(parts).tagged(matching(parts) if one.name in ("&", "-") else 0)
    if parts and any(map(is_sql, parts[0].texts)):
        text = "".join(part.texts[0] if part.texts else "" for part in parts)
        return replace(made, atoms=(const(text),))
    if one.name == "&" and (caller := next((part for part in parts if part.tags & Tag.PRIVILEGE), None)):
        frame.privileges.update(text for part in parts for text in named_by(part))
        return caller if not made.inputs else made
    if one.name in ("&", "-") and any(part.tags & (Tag.FIELDS | Tag.FIELD_NAME) for part in parts):
        frame.tests_fields = True
        return replace(made, tags=made.tags & ~Tag.FIELD_NAME) if one.name == "&" else made
    if one.name in ("|", "&") and (found := [each for part in parts for each in part.selections]):
        return replace(made, atoms=tuple(found[:_MOST_ITEMS]))
    return made


def has_next(container: Value) -> Value:
    is_filled = bool(container.atoms) and all(
        isinstance(one, Items) or (isinstance(one, Table) and one.items) for one in container.atoms
    )
    made = derived([container])
    truthy = SIGNED_IN if container.tags & Tag.IDENTITY else EVERYONE
    return Value(truthy, 0 if is_filled else EVERYONE, 0, 0, made.tags)
