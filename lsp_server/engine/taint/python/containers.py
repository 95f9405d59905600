"""Lists, tuples, sets and dicts: building, indexing, iterating and unpacking."""

from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.symbols import Atom, Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, LIST, SEQUENCES, TUPLE, HeapObject, join_objects
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import ANY_KEY, ITERATED, KEYS, SAME_KEY, Parameter, inside
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    Taints,
    Via,
    from_sources,
    is_under_same_key,
    projected,
    restated,
    under_key,
)
from lsp_server.engine.taint.domain.values import (
    ANY_TEXT,
    ANYTHING,
    NOTHING,
    NULL,
    UNKNOWN,
    Ref,
    Unknown,
    Value,
    constant,
    join,
    join_all,
    only_constant,
    pattern_of,
    with_taints,
)
from lsp_server.engine.taint.python import constant_folding, instances, objects, records


def is_container(kind: Atom) -> bool:
    return kind == DICT or kind in SEQUENCES


def build(frame: Frame, kind: Atom, parts: Sequence[Value], labels: tuple[str, ...]) -> Value:
    if kind != DICT:
        gathered = gather(frame, parts, labels)
        fields: dict[Hashable, Value] = dict(enumerate(gathered.positional))
        return frame.new(
            HeapObject(kind, fields, gathered.more or NOTHING, length=None if gathered.more else len(fields))
        )
    obj, position = HeapObject(DICT, {}), 0
    while position < len(parts):
        if labels and labels[position] == "**":
            obj = _updated(obj, as_mapping(frame, parts[position]))
        else:
            key, position = parts[position], position + 1
            if known := only_constant(key):
                obj.fields[known.value] = parts[position]
            else:
                obj = _updated(obj, HeapObject(DICT, {}, parts[position], key))
        position += 1
    return frame.new(obj)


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
    if known is None:
        frame.need(sequence, Need.SHAPE)
    if known is not None and arguments.more is None:
        arguments.positional += known
    elif arguments.more is None and (started := _with_known_start(frame, sequence)):
        arguments.positional += map(frame.current, started.fields.values())
        arguments.more = objects.part(frame, started.rest, ANY_KEY)
    else:
        arguments.more = join(arguments.more or NOTHING, element(frame, sequence))


def _with_known_start(frame: Frame, sequence: Value) -> HeapObject | None:
    """A list to which more may have been appended, as a command is to its program."""
    pointees = frame.pointees(sequence)
    if len(sequence.atoms) != 1 or not pointees or sequence.taints:
        return None
    obj = pointees[0]
    is_own = obj.kind == LIST and not (obj.is_open or obj.many or obj.slot)
    return obj if is_own and obj.rest.atoms and [*obj.fields] == [*range(len(obj.fields))] else None


def spread_keywords(frame: Frame, arguments: Arguments, mapping: Value) -> None:
    contents = as_mapping(frame, mapping)
    arguments.keywords |= {key: value for key, value in contents.fields.items() if isinstance(key, str)}
    if contents.rest.atoms:
        arguments.more_keywords = join(arguments.more_keywords or NOTHING, contents.rest)


def item(frame: Frame, base: Value, key: Value) -> Value:
    if (folded := constant_folding.fold(frame, Op.ITEM, "", base, key)) is not None:
        return folded
    keys = objects.keys_for(key)
    if key.taints and (base.taints or Ref in map(type, base.atoms)):
        frame.need(key, Need.LITERAL)
    value = join_all(
        [Value((), _without_resolved_mark(objects.part_taints(frame, base.taints, one))) for one in keys]
    )
    for atom in base.atoms:
        if instances.defines(frame, atom, "__getitem__"):
            found = instances.call_special(frame, atom, "__getitem__", key)
        elif isinstance(atom, Ref):
            found = join_all([objects.read(frame, frame.deref(atom), one) for one in keys])
        elif isinstance(atom, Lib) and "." in atom.name and not from_sources(base.taints):
            found = frame.load_from_library(f"{atom.name}.[]", None)
        else:
            found = NOTHING if atom == NULL else records.itself(frame, atom)
        value = join(value, found)
    return frame.current(value if value.atoms else Value(UNKNOWN.atoms, value.taints))


def store_item(frame: Frame, base: Value, key: Value, value: Value) -> None:
    frame.need(key, Need.LITERAL)
    if base.atoms and all(instances.defines(frame, atom, "__setitem__") for atom in base.atoms):
        frame.call_method(base, "__setitem__", Arguments([key, value]))
    else:
        target, is_lost = objects.as_object(frame, base), not is_chosen(frame, key)
        objects.write(
            frame, target, objects.keys_for(key), objects.stored(frame, value), key, is_key_lost=is_lost
        )


def is_chosen(frame: Frame, key: Value) -> bool:
    """Whether an attacker or a caller may choose this key freely."""
    return any(frame.library.injections & ~(one.status.safe | one.status.blocked) for one in key.taints)


def delete(frame: Frame, base: Value, key: Value) -> None:
    known = only_constant(key)
    if base.taints and not (known and isinstance(known.value, str)):
        frame.need(base, Need.SHAPE)
        base = objects.as_object(frame, base)
    for ref in [atom for atom in base.atoms if isinstance(atom, Ref)]:
        obj = frame.deref(ref)
        if obj.kind == ANYTHING and obj.slot and known and isinstance(known.value, int):
            frame.put(ref, unordered(frame, obj))
            continue
        is_certain = known is not None and len(base.atoms) == 1 and not obj.many
        if obj.kind in SEQUENCES:
            elements = objects.known_elements(frame, base) if is_certain else None
            if (
                elements
                and known
                and isinstance(known.value, int)
                and -len(elements) <= known.value < len(elements)
            ):
                del elements[known.value]
                frame.put(ref, replace(obj, fields=dict(enumerate(elements)), length=len(elements)))
            else:
                frame.put(ref, unordered(frame, obj))
        elif is_certain and known:
            frame.put(ref, replace(obj, fields={k: v for k, v in obj.fields.items() if k != known.value}))
        else:
            frame.put(ref, replace(obj, is_open=True))


def sliced(frame: Frame, base: Value, bounds: Sequence[Value]) -> Value:
    if (folded := constant_folding.fold(frame, Op.SLICE, "", base, *bounds)) is not None:
        return folded
    ends = [only_constant(bound) for bound in bounds]
    elements = objects.known_elements(frame, base)
    if elements is not None and all(end and isinstance(end.value, int | None) for end in ends):
        start, stop, stride = (end.value if end and isinstance(end.value, int) else None for end in ends)
        return objects.sequence(frame, elements[slice(start, stop, stride or None)], LIST)
    if frame.pointees(base):
        return objects.collection(frame, element(frame, base))
    is_text = any(pattern_of(atom) is not None for atom in base.atoms)
    taints = _without_resolved_mark(objects.part_taints(frame, base.taints, Via("slice", frame.index)))
    return Value((ANY_TEXT if is_text else ANYTHING,), taints)


def element(frame: Frame, iterable: Value) -> Value:
    """Any one of what iterating gives."""
    whole = projected(iterable.taints, KEYS, None) if DICT in iterable.atoms else iterable.taints
    value = Value((), _without_resolved_mark(objects.part_taints(frame, whole, ANY_KEY, ITERATED)))
    for atom in iterable.atoms:
        found = NOTHING if atom == NULL else records.itself(frame, atom)
        if instances.defines(frame, atom, "__next__") or instances.defines(frame, atom, "__anext__"):
            found = instances.call_special(
                frame, atom, "__next__" if instances.defines(frame, atom, "__next__") else "__anext__"
            )
        elif instances.defines(frame, atom, "__iter__") or instances.defines(frame, atom, "__aiter__"):
            iterator = instances.call_special(
                frame, atom, "__iter__" if instances.defines(frame, atom, "__iter__") else "__aiter__"
            )
            others = tuple(one for one in iterator.atoms if not instances.defines(frame, one, "__iter__"))
            found = element(frame, Value(others, iterator.taints))
        elif isinstance(atom, Ref):
            obj = frame.deref(atom)
            found = objects.keys_of(frame, obj) if obj.kind == DICT else objects.read(frame, obj, ANY_KEY)
            if obj.kind == ANYTHING and obj.slot:
                found = join(found, objects.keys_of(frame, obj))
            elif isinstance(obj.kind, Lib) and frame.library.behaviour(name := f"{obj.kind.name}.[]"):
                found = join(found, frame.load_from_library(name, None))
        elif isinstance(atom, Lib) and "." in atom.name and not from_sources(iterable.taints):
            found = frame.load_from_library(f"{atom.name}.[]", None)
        value = join(value, found)
    return frame.current(value if value.atoms else Value(UNKNOWN.atoms, value.taints))


def unpack(frame: Frame, iterable: Value, position: int) -> Value:
    pointees = frame.pointees(iterable)
    if pointees and all(obj.kind in (LIST, TUPLE) or position in obj.fields for obj in pointees):
        return item(frame, iterable, constant(position))
    if not pointees and iterable.taints and all(t.status.marks & Mark.ALIAS for t in iterable.taints):
        return item(frame, iterable, constant(position))
    return element(frame, iterable)


def as_mapping(frame: Frame, value: Value) -> HeapObject:
    """What `dict(value)` would hold."""
    pointees = frame.pointees(value)
    result = HeapObject(DICT, {})
    if value.taints or not pointees:
        rest, keys = (
            Value(UNKNOWN.atoms, projected(value.taints, None, None, key)) for key in (SAME_KEY, KEYS)
        )
        result = HeapObject(DICT, {}, rest, keys)
    for obj in pointees:
        if obj.kind in SEQUENCES and not _is_row(obj):
            for pair in objects.known_elements(frame, value) or [element(frame, value)]:
                key, held = unpack(frame, pair, 0), unpack(frame, pair, 1)
                known = only_constant(key)
                result = _updated(
                    result,
                    HeapObject(DICT, {known.value: held}) if known else HeapObject(DICT, {}, held, key),
                )
            continue
        fields = {
            key: join(result.fields.get(key, NOTHING), objects.read(frame, obj, key)) for key in obj.fields
        }
        obj = _without_slot(frame, obj)
        rest = join_all((result.rest, obj.rest, UNKNOWN if obj.is_open else NOTHING))
        is_lost = obj.has_lost_keys and not result.has_chosen_keys
        result = HeapObject(
            DICT, result.fields | fields, rest, join(result.keys, obj.keys), has_lost_keys=is_lost
        )
    return result


def _is_row(obj: HeapObject) -> bool:
    """A database's row is a mapping as well as a tuple."""
    return obj.kind == TUPLE and (
        str in map(type, obj.fields) or any(map(is_under_same_key, obj.rest.taints))
    )


def union(frame: Frame, first: Value, second: Value) -> Value:
    """`first + second`, or `first | second`."""
    if any(obj.kind == DICT for obj in frame.pointees(first) + frame.pointees(second)):
        return frame.new(_updated(as_mapping(frame, first), as_mapping(frame, second)))
    kind = next(obj.kind for obj in frame.pointees(first) + frame.pointees(second))
    return build(frame, kind, [first, second], ("*", "*"))


def copy(frame: Frame, value: Value) -> Value:
    by_kind: dict[Atom, HeapObject] = {}
    for obj in frame.pointees(value):
        fields = {key: objects.read(frame, obj, key) for key in obj.fields} if obj.has_slots else None
        obj = replace(_without_slot(frame, obj), fields=fields or obj.fields, many=False)
        by_kind[obj.kind] = join_objects(by_kind.get(obj.kind, obj), obj)
    if any(taint.status.marks & Mark.ALIAS for taint in value.taints) and not by_kind:
        # It is another object, so a store to it must not reach the slot.
        by_kind[ANYTHING] = replace(as_mapping(frame, value), kind=ANYTHING, is_open=True)
        value = Value(tuple(a for a in value.atoms if type(a) is not Unknown))
    copies = [frame.new(obj) for obj in by_kind.values()]
    return join_all([Value(tuple(a for a in value.atoms if not isinstance(a, Ref)), value.taints), *copies])


def _without_slot(frame: Frame, obj: HeapObject) -> HeapObject:
    """For a copy: with the data of its slots among its own."""
    if obj.slot and obj.has_slots:
        rest, keys = (frame.slot(inside(obj.slot, key)) for key in (SAME_KEY, KEYS))
        obj = replace(obj, rest=join(obj.rest, Value(UNKNOWN.atoms, (rest,))))
        obj = replace(obj, keys=join(obj.keys, Value(UNKNOWN.atoms, (keys,)))) if obj.kind == DICT else obj
    return replace(obj, slot=None, assigned=frozenset())


def _updated(obj: HeapObject, other: HeapObject) -> HeapObject:
    fields = dict(obj.fields)
    if (rest := other.rest).atoms:
        for key, value in obj.fields.items():
            fields[key] = join(value, with_taints(rest, under_key(rest.taints, key)))
    fields |= other.fields
    is_lost = other.has_lost_keys and not obj.has_chosen_keys
    return HeapObject(
        DICT, fields, join(obj.rest, other.rest), join(obj.keys, other.keys), has_lost_keys=is_lost
    )


def unordered(frame: Frame, obj: HeapObject) -> HeapObject:
    """With its elements at unknown positions."""
    if type(obj.slot) is Parameter and obj.has_slots and obj.kind != DICT:
        # To the caller, this is a store of any element at an unknown position.
        rest = objects.with_slot(frame, obj.contents(), inside(obj.slot, ANY_KEY))
        return replace(obj, fields={}, rest=rest, keys=UNKNOWN, length=None, assigned=frozenset())
    if obj.kind not in SEQUENCES:
        return replace(obj, is_open=True)
    return replace(obj, fields={}, rest=obj.contents(), length=None, assigned=frozenset())


def _without_resolved_mark(taints: Taints) -> Taints:
    """A part of a resolved path is not one."""
    is_marked = any(taint.status.marks & Mark.RESOLVED_PATH for taint in taints)
    return restated(taints, unmarks=Mark.RESOLVED_PATH) if is_marked else taints
