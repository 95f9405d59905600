"""Reading and writing the fields, keys and positions of objects."""

from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from lsp_server.engine.frameworks import orm
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Instance, Lib, Namespace
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import (
    DICT,
    LIST,
    MAX_FIELDS,
    PARTIAL,
    SEQUENCES,
    TUPLE,
    External,
    HeapObject,
)
from lsp_server.engine.taint.domain.slots import (
    ANY_KEY,
    KEYS,
    WILDCARDS,
    Parameter,
    Slot,
    Storage,
    inside,
)
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    ELEMENT,
    READ,
    Part,
    Source,
    Taint,
    Taints,
    Via,
    distinct,
    from_sources,
    identified,
    is_alias,
    is_under_same_key,
    lacking,
    part_of,
    projected,
    renamed,
    restated,
    split_copied,
    stepped,
    under_key,
    with_contents,
)
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NOTHING,
    NULL,
    UNKNOWN,
    Ref,
    Text,
    Unknown,
    Value,
    constant,
    constants,
    join,
    join_all,
    only_constant,
    or_unknown,
    with_taints,
)
from lsp_server.engine.taint.python import records

MAX_TARGETS = 3
"""Of one store. Where it may change more objects, it is mere chance that it changes any one."""
_AS_KEY = object()
_ANY_FIELD = Assumption.WHOLE_OBJECT.that("it was stored under this key, and not under another")


def sequence(frame: Frame, elements: Iterable[Value], kind: Atom = TUPLE) -> Value:
    fields: dict[Hashable, Value] = dict(enumerate(elements))
    return frame.new(HeapObject(kind, fields, length=len(fields)))


def collection(frame: Frame, element: Value, kind: Atom = LIST) -> Value:
    """Of unknown length."""
    return frame.new(HeapObject(kind, {}, rest=element))


def is_function(frame: Frame, value: Value) -> bool:
    kinds = [*value.atoms, *[obj.kind for obj in frame.pointees(value)]]
    return any(isinstance(kind, Func) or kind == PARTIAL for kind in kinds)


def keys_for(key: Value) -> list[Hashable]:
    known: list[Hashable] | None = constants(key)  # type: ignore[assignment]
    if known is None and key.atoms and not key.taints:
        names: list[Hashable] = [a.name for a in key.atoms if isinstance(a, Lib) and not a.instance]
        # A library's constant, such as a parser's feature. An object's attribute may be anything.
        if len(names) == len(key.atoms) and all("()" not in str(name) for name in names):
            return names
    return known or [ANY_KEY]


def read(frame: Frame, obj: HeapObject, key: Hashable, *, may_be_absent: bool = False) -> Value:
    """`NOTHING` where there is no such field. A callee's slot `may_be_absent`: it may only be copied."""
    if type(key) is int and key < 0 and obj.kind in SEQUENCES and not obj.is_open:
        key = ANY_KEY if obj.length is None else key + obj.length
    is_any = key == ANY_KEY or (type(key) is int and key < 0 and obj.kind in SEQUENCES)
    value = obj.fields.get(key)
    if is_any:
        value = join(one_of(frame, join_all(obj.fields.values())), part(frame, obj.rest, ANY_KEY))
    elif value is None:
        is_guess = obj.has_lost_keys and (may_be_absent or _has_more(obj))
        value = part(frame, _guessed(frame, obj.rest) if is_guess else obj.rest, key)
    elif obj.many:
        value = one_of(frame, value)
    elif value.taints:
        value = with_taints(value, identified(value.taints, ("field", key)))
    is_assigned = key in obj.assigned
    if obj.is_open and (value.atoms or is_any) and not (is_assigned and type(obj.slot) is Parameter):
        value = or_unknown(value)
    if obj.slot and obj.has_slots and not is_assigned:
        is_scalar = type(obj.slot) is Storage and _holds_only_literals(obj)
        value = with_slot(frame, value, inside(obj.slot, ANY_KEY if is_any else key))
        value = with_taints(value, with_contents(value.taints)) if is_scalar else value
    if blind := frame.library.field_blind:
        others = frame.all_taints((*obj.fields.values(), obj.rest))
        others += (frame.slot(obj.slot),) if obj.slot else ()
        whole = frame.derived(others, "read from the same object", "the template does not tell fields apart")
        value = join(value, Value((), restated(whole, safe=frame.library.everything & ~blind)))
    return frame.current(value)


def _has_more(obj: HeapObject) -> bool:
    """Than what was stored under unknown keys. Otherwise a key that is read must be one of those."""
    return obj.kind != DICT or obj.is_open or any(map(is_under_same_key, obj.rest.taints))


def _guessed(frame: Frame, value: Value) -> Value:
    """What was stored under some key, as it is read under a given one."""
    copied, others = split_copied(value.taints)
    is_plain_data = all(obj.kind in (LIST, DICT) and not obj.slot for obj in frame.pointees(value))
    if is_plain_data and (held := from_sources(frame.deep_taints(Value(value.atoms)))):
        value, others = UNKNOWN, others + held
    if not others:
        return value
    return with_taints(value, copied + stepped(others, frame.step("in this field", _ANY_FIELD)))


def _holds_only_literals(obj: HeapObject) -> bool:
    """Nothing can be stored inside an entry of such a table."""
    return (
        obj.kind == DICT
        and len(obj.fields) > 1
        and all(type(atom) is Const and atom != NULL for value in obj.fields.values() for atom in value.atoms)
    )


def with_slot(frame: Frame, value: Value, slot: Slot) -> Value:
    """Adds what a caller or another function has put there."""
    taint, atoms = frame.slot(slot), value.atoms or UNKNOWN.atoms
    if slot.path[-1:] == (ANY_KEY,):
        whole = taint.identity.whole if isinstance(taint.identity, Part) else None
        taint = replace(taint, identity=part_of(whole, Via(ELEMENT, frame.index), frame.index))
    if placed := frame.placed.get(slot):
        atoms = (placed, *[atom for atom in atoms if type(atom) is not Unknown and atom != placed])
    return Value(atoms, distinct((*value.taints, taint)) if value.taints else (taint,))


def one_of(frame: Frame, value: Value) -> Value:
    """One of several values: a check on it says nothing about the others."""
    value = frame.current(value)
    return with_taints(value, renamed(value.taints, frame.index)) if value.taints else value


def part(frame: Frame, held: Value, key: Hashable) -> Value:
    """Of what an object holds under unknown keys, that under this one."""
    if not held.taints:
        return held
    taints = held.taints if key == ANY_KEY else under_key(held.taints, key)
    return with_taints(held, part_taints(frame, taints, key, None))


def part_taints(frame: Frame, taints: Taints, key: Hashable, path_key: Hashable = _AS_KEY) -> Taints:
    """The data in a part of a value. A path starts at `request.args["q"]`, not at `request.args`."""
    if not taints:
        return taints
    if type(key) is str:
        if key.rpartition("_")[2] in frame.library.kinds["xss"].template.names:
            # For an alias, this is done where a caller's value is taken apart.
            aliases = [taint for taint in taints if taint.status.marks & Mark.ALIAS and path_key is not None]
            taints = (*aliases, *lacking(tuple([t for t in taints if t not in aliases]), Mark.STORED))
        if key.startswith("_") and path_key is not None:
            # A library's metadata, such as `_meta` or `__class__`, is not made from what it was given.
            taints = tuple([t for t in taints if not t.status.marks & Mark.OPAQUE])
        if key in frame.library.closed_parts:
            taints = tuple(taint for taint in taints if not _is_closed(frame, taint, key))
        if key in ("args", "message"):
            taints = tuple(t if t.status.marks & Mark.ALIAS else _out_of_exception(t) for t in taints)
    elif type(key) is Via:
        taints, path_key = with_contents(taints), None
    if any(type(taint.origin) is Source and len(taint.trace) == 1 for taint in taints):
        taints = _starting_here(frame, taints)
    name = Via(ELEMENT, frame.index) if key == ANY_KEY else key
    found = projected(taints, name, frame.index, key if path_key is _AS_KEY else path_key)
    if path_key is None:
        return found
    return tuple(
        [_with_read(frame, new, was_alias=is_alias(old)) for old, new in zip(taints, found, strict=True)]
    )


def _with_read(frame: Frame, taint: Taint, *, was_alias: bool) -> Taint:
    """A path out of storage starts again where the stored part is read."""
    if not was_alias:
        return taint
    if not taint.status.marks & Mark.ALIAS:
        # Its access path has become too long.
        return frame.widened((taint,))[0]
    if len(taint.trace) == 1 and taint.trace[0].note == READ:
        return Taint(taint.origin, taint.status, taint.identity, (frame.step(READ),), taint.doubted)
    return taint


def _out_of_exception(taint: Taint) -> Taint:
    return replace(taint, status=taint.status.changed(unmarks=Mark.IN_EXCEPTION))


def _starting_here(frame: Frame, taints: Taints) -> Taints:
    code, here = frame.body.instructions, frame.index
    is_lookup = code[here].op in (Op.ITEM, Op.ATTRIBUTE) or code[here].name.startswith("get")
    start = code[here].args[0] if is_lookup and code[here].args else here
    if start >= here or any(code[between].op is not Op.CONSTANT for between in range(start + 1, here)):
        return taints
    return tuple(
        replace(taint, trace=(replace(first, index=here),))
        if type(taint.origin) is Source
        and len(taint.trace) == 1
        and ((first := taint.trace[0]).unit, first.index, first.context) == (frame.unit, start, None)
        else taint
        for taint in taints
    )


def _is_closed(frame: Frame, taint: Taint, key: Hashable) -> bool:
    rows = frame.library.behaviour(taint.origin.name) if isinstance(taint.origin, Source) else None
    found = rows.attribute_sources + rows.call_sources if rows else []
    return any(key in row.closed_parts for row, _ in found)


def write(
    frame: Frame,
    target: Value,
    keys: list[Hashable],
    value: Value,
    key_value: Value = UNKNOWN,
    *,
    may_replace: bool = True,
    is_key_lost: bool = False,
) -> None:
    refs = [atom for atom in target.atoms if isinstance(atom, Ref)]
    if len(refs) > MAX_TARGETS and value.taints:
        value = with_taints(value, frame.widened(value.taints))
    for ref in refs:
        obj = frame.deref(ref)
        replaces = (
            may_replace and len(refs) == 1 and len(keys) == 1 and not (obj.many or frame.is_flow_insensitive)
        )
        for key in keys:
            if len(obj.fields) >= MAX_FIELDS and key not in obj.fields:
                key, value = (
                    ANY_KEY,
                    with_taints(value, frame.widened(value.taints)),
                )
            if type(obj.kind) is Class:
                value = records.as_assigned(frame, obj.kind.unit, key, value)
            if isinstance(key, int) and key < 0 and obj.kind in SEQUENCES:
                key = ANY_KEY if obj.length is None else key + obj.length
            if key == ANY_KEY:
                fields = obj.fields
                if not isinstance(obj.kind, Class):
                    any_one = _guessed(frame, value) if is_key_lost and fields else value
                    fields = {
                        name: join(old, with_taints(any_one, under_key(any_one.taints, name)))
                        for name, old in fields.items()
                    }
                keys_held = join(obj.keys, key_value)
                obj = replace(
                    obj,
                    fields=fields,
                    rest=frame.bounded(join(obj.rest, value), ref.address, ANY_KEY),
                    keys=keys_held,
                    has_lost_keys=is_key_lost and not obj.has_chosen_keys
                    if value.taints
                    else obj.has_lost_keys,
                )
            else:
                old = NOTHING if replaces else obj.fields.get(key) or part(frame, obj.rest, key)
                new = value if replaces else or_unknown(frame.bounded(join(old, value), ref.address, key))
                obj = replace(obj, fields=obj.fields | {key: new})
                # Any call may change a module's object.
                if replaces and obj.slot and (isinstance(obj.slot, Parameter) or obj.slot.of_instances):
                    obj = replace(obj, assigned=obj.assigned | {key})
            if type(obj.kind) is Class and orm.is_model(frame.program, obj.kind.unit):
                records.write(frame, obj.kind.unit, key, _guessed(frame, value) if is_key_lost else value)
            elif type(obj.slot) is Storage:
                frame.store(inside(obj.slot, key), value, is_initial=_is_initial(frame, obj.slot))
        frame.put(ref, obj)


def _is_initial(frame: Frame, place: Storage) -> bool:
    return place.of_instances and frame.unit.short_name == "__init__"


def stored(frame: Frame, value: Value) -> Value:
    return with_taints(value, stepped(value.taints, frame.step("stored here"))) if value.taints else value


def add(frame: Frame, target: Value, value: Value, *, once: bool = True) -> None:
    """At the end of a sequence. Unless `once`, any number of times."""
    refs = [atom for atom in target.atoms if isinstance(atom, Ref)]
    for ref in refs:
        obj = frame.deref(ref)
        is_exact = once and len(refs) == 1 and not (obj.many or frame.is_flow_insensitive)
        if is_exact and obj.length is not None and obj.length < MAX_FIELDS:
            frame.put(ref, replace(obj, fields=obj.fields | {obj.length: value}, length=obj.length + 1))
        else:
            frame.put(
                ref,
                replace(obj, rest=frame.bounded(join(obj.rest, value), ref.address, ANY_KEY), length=None),
            )
        if type(obj.slot) is Storage:
            frame.store(inside(obj.slot, ANY_KEY), value)


def known_elements(frame: Frame, value: Value) -> list[Value] | None:
    """In order, where the value is one sequence whose length is known."""
    pointees = frame.pointees(value)
    if len(value.atoms) != 1 or not pointees or pointees[0].length is None or pointees[0].is_open:
        return None
    held = [pointees[0].fields.get(position, UNKNOWN) for position in range(pointees[0].length)]
    if whole := tuple([taint for taint in value.taints if type(taint.origin) is Source]):
        held = [with_taints(one, one.taints + part_taints(frame, whole, n)) for n, one in enumerate(held)]
    return list(map(frame.current, held))


def keys_of(frame: Frame, obj: HeapObject) -> Value:
    names = join_all(constant(key) for key in obj.fields if isinstance(key, str | int))
    keys = join(names, part(frame, obj.keys, ANY_KEY))
    keys = or_unknown(keys) if obj.is_open else keys
    return with_slot(frame, keys, inside(obj.slot, KEYS)) if obj.slot and obj.has_slots else keys


def havoc(frame: Frame, value: Value, depth: int = 2) -> None:
    """Unknown code was given this value, and may have changed what it holds."""
    for atom in value.atoms:
        if isinstance(atom, Ref) and depth:
            obj = frame.deref(atom)
            if not (obj.is_open or obj.kind == TUPLE or isinstance(obj.kind, Func)):
                assigned = frozenset(obj.fields) if obj.slot and not obj.has_slots else obj.assigned
                frame.put(atom, replace(obj, is_open=True, assigned=assigned))
            elif type(atom.address) is External:
                continue
            for inner in obj.fields.values():
                havoc(frame, inner, depth - 1)


def as_object(frame: Frame, value: Value) -> Value:
    """Gives an operand of no known shape a place in the heap, so that what is stored in it can be read."""
    arguments = frame.body.instructions[frame.index].args
    index = next((index for index, one in zip(arguments, frame.operands, strict=False) if one is value), None)
    return materialised(frame, value, index)


def materialised(frame: Frame, value: Value, index: int | None) -> Value:
    unallocated = [
        atom for atom in value.atoms if not isinstance(atom, Ref | Const | Text | Func | Class | Namespace)
    ]
    if not unallocated:
        return value
    kind, pointees = _kind_for(unallocated[0]), frame.pointees(value)
    aliases = [taint for taint in value.taints if taint.status.marks & Mark.ALIAS]
    if pointees and not aliases:
        return value
    refs = [atom for atom in value.atoms if isinstance(atom, Ref | Class | Namespace)]
    own_slots = {obj.slot for obj in pointees}
    for slot in [taint.origin for taint in aliases if taint.origin not in own_slots]:
        assert not isinstance(slot, Source)
        refs.append(frame.placed.setdefault(slot, Ref(External(slot, kind))))
    others = tuple([taint for taint in value.taints if not taint.status.marks & Mark.ALIAS])
    if not aliases:
        data = Value((ANYTHING,), others) if others else NOTHING
        obj, others = HeapObject(kind, {}, rest=data, keys=data, is_open=True), ()
        if index is None:
            return frame.new(obj)
        refs.insert(0, Ref(("placed", index)))
        frame.initial["placed", index] = obj
    placed = Value(tuple(dict.fromkeys(refs)), others)
    if index is None:
        return placed
    frame.values[index] = placed
    frame.state.narrowed = {key: known for key, known in frame.state.narrowed.items() if key != index}
    origin = frame.body.instructions[index]
    if origin.op in (Op.ATTRIBUTE, Op.ITEM, Op.LOAD_CELL):
        known = only_constant(frame.values[origin.args[-1]]) if origin.op is Op.ITEM else None
        key = origin.name or (0 if origin.op is Op.LOAD_CELL else known.value if known else ANY_KEY)
        parent = materialised(frame, frame.read(origin.args[0]), origin.args[0])
        if not aliases or not all(obj.has_slots for obj in frame.pointees(parent)):
            write(frame, parent, [key], placed)
    return placed


def is_hidden_from_pages(frame: Frame, obj: HeapObject, key: Hashable) -> bool:
    """What a library's base class was given, such as a form's data, a page shows only through that class."""
    if not isinstance(obj.kind, Class) or obj.slot or key in obj.fields or key in WILDCARDS:
        return False
    return bool(classes.library_bases(frame.program, obj.kind.unit))


def _kind_for(atom: Atom) -> Atom:
    return Class(atom.unit) if isinstance(atom, Instance) else atom if isinstance(atom, Lib) else ANYTHING


def mapping(
    frame: Frame, fields: dict[Hashable, Value], rest: Value = NOTHING, keys: Value = NOTHING
) -> Value:
    return frame.new(HeapObject(DICT, fields, rest, keys))
