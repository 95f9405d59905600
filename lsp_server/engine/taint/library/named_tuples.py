"""Tuples whose fields have names. Each field is held under its name and under its position."""

from collections.abc import Hashable

from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.symbols import Class, Lib, const
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import FUNCTION, PARTIAL, HeapObject
from lsp_server.engine.taint.domain.slots import ANY_KEY
from lsp_server.engine.taint.domain.values import (
    NOTHING,
    UNKNOWN,
    Value,
    constant,
    constants,
    join_all,
    only_string,
)
from lsp_server.engine.taint.python import containers, objects


def kind(frame: Frame, arguments: Arguments) -> Value:
    """`namedtuple(name, fields)` gives a function that makes such tuples."""
    fields = arguments.get([1, "field_names"]) or UNKNOWN
    text = only_string(fields)
    listed = objects.sequence(frame, map(constant, text.replace(",", " ").split())) if text else fields
    return frame.new(
        HeapObject(PARTIAL, {FUNCTION: Value((Lib("collections.namedtuple.make"),)), 0: listed}, length=1)
    )


def make(frame: Frame, arguments: Arguments) -> Value:
    """The first argument lists the names, which the tuple keeps in order as its `keys`."""
    lists = frame.pointees(arguments.get(0) or UNKNOWN)
    known = [only_string(one) for one in lists[0].fields.values()] if lists else []
    values = dict(zip(known, arguments.positional[1:], strict=False)) | arguments.keywords
    fields: dict[Hashable, Value] = {key: value for key, value in values.items() if key}
    fields |= {position: fields[key] for position, key in enumerate(known) if key in fields}
    is_whole = known and all(known) and not (arguments.more or arguments.more_keywords)
    rest = NOTHING if is_whole else join_all(arguments.values()[1:])
    names = Value(tuple(map(const, known))) if is_whole else NOTHING
    return frame.new(HeapObject(Lib("collections.namedtuple.instance", True), fields, rest, names))


def replaced(frame: Frame, arguments: Arguments) -> Value:
    copy = containers.copy(frame, arguments.receiver or UNKNOWN)
    pointees = frame.pointees(copy)
    if not pointees:
        return Value(UNKNOWN.atoms, copy.taints + frame.all_taints(arguments.values()))
    names = _field_names(frame, pointees[0]) if len(pointees) == 1 else []
    for name, value in arguments.keywords.items():
        for key in (name, names.index(name) if name in names else ANY_KEY):
            objects.write(frame, copy, [key], objects.stored(frame, value))
    if arguments.more_keywords:
        objects.write(frame, copy, [ANY_KEY], objects.stored(frame, arguments.more_keywords))
    return copy


def _field_names(frame: Frame, record: HeapObject) -> list[object]:
    if isinstance(record.kind, Class):
        return [field.name for _, field in classes.record_fields(frame.program, record.kind.unit)]
    return [*(constants(record.keys) or ())]
