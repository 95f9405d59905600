"""Follows the access paths that a summary names, from a caller's values."""

from collections.abc import Hashable

from lsp_server.engine.resolve.symbols import Class, Instance
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import (
    DICT,
)
from lsp_server.engine.taint.domain.slots import (
    ANY_KEY,
    ITERATED,
    KEYS,
    OTHER_KEYS,
    SAME_KEY,
    WILDCARDS,
    Parameter,
    Storage,
    inside,
)
from lsp_server.engine.taint.domain.taint import (
    aliased_parameters,
    from_sources,
    projected,
)
from lsp_server.engine.taint.domain.values import (
    NOTHING,
    UNKNOWN,
    Ref,
    Unknown,
    Value,
    join,
)
from lsp_server.engine.taint.python import records
from lsp_server.engine.taint.python.objects import (
    as_object,
    is_hidden_from_pages,
    keys_of,
    materialised,
    part_taints,
    read,
    with_slot,
    write,
)


def at_path(frame: Frame, value: Value, key: Hashable, *, for_page: bool = False) -> Value:
    """One step along an access path. Unlike the language's own look-ups, it runs no code."""
    found = NOTHING
    if key == OTHER_KEYS:
        for obj in frame.pointees(value):
            held = (
                with_slot(frame, obj.rest, inside(obj.slot, SAME_KEY))
                if obj.slot and obj.has_slots
                else obj.rest
            )
            found = join(found, frame.current(held))
        others = Value(tuple([atom for atom in value.atoms if type(atom) is not Ref]), value.taints)
        return join(found, at_path(frame, others, SAME_KEY))
    if value.taints:
        whole = value.taints
        if key == KEYS or (key == ITERATED and DICT in value.atoms):
            whole = projected(whole, KEYS, None)
        found = Value(UNKNOWN.atoms, part_taints(frame, whole, ANY_KEY if key in WILDCARDS else key, key))
        found = found if from_sources(found.taints) else frame.current(found)
    # A position in a summary is that of a sequence or a cell, which an instance's storage does not have.
    is_shared = type(key) is not int
    for atom in value.atoms:
        if type(atom) is Ref:
            obj = frame.deref(atom)
            if for_page and is_hidden_from_pages(frame, obj, key):
                held = UNKNOWN
            elif for_page and key == "all" and obj.kind == records.QUERY:
                held = Value((atom,))  # Django's pages call a method without brackets.
            elif key == KEYS or (key == ITERATED and obj.kind == DICT):
                held = keys_of(frame, obj)
            else:
                held = read(frame, obj, ANY_KEY if key in WILDCARDS else key, may_be_absent=True)
            is_any_instance = type(obj.kind) is Class and obj.is_open and key not in obj.fields
            if is_any_instance and is_shared and type(obj.slot) is not Parameter:
                held = with_slot(frame, held, Storage(obj.kind.unit, True, (key,)))  # type: ignore[attr-defined]
            if type(obj.kind) is Class:
                held = records.typed(frame, held, records.related(frame, obj.kind.unit, key))
            found = join(found, held)
        elif type(atom) is Instance and is_shared and not aliased_parameters(value.taints):
            held = records.related(frame, atom.unit, key)
            found = join(
                found, held if held.atoms else with_slot(frame, held, Storage(atom.unit, True, (key,)))
            )
        elif type(atom) is Unknown or (type(atom) is Instance and not is_shared):
            found = join(found, UNKNOWN)
    return found


def object_at(frame: Frame, value: Value, path: tuple[Hashable, ...]) -> Value:
    """The objects at an access path, each given a place in the heap."""
    value = as_object(frame, value)
    for key in path:
        held = at_path(frame, value, key)
        placed = materialised(frame, held if held.atoms else Value(UNKNOWN.atoms, held.taints), None)
        if any(obj.slot is None for obj in frame.pointees(placed)) and not frame.pointees(held):
            write(frame, value, [ANY_KEY if key in WILDCARDS else key], placed)
        value = placed
    return value
