"""The methods of lists, tuples, sets and dicts."""

from msgspec.structs import replace

from lsp_server.engine.resolve.symbols import Atom
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import DICT, LIST, SEQUENCES, HeapObject
from lsp_server.engine.taint.domain.slots import ANY_KEY, KEYS, Parameter
from lsp_server.engine.taint.domain.taint import Source, projected
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NONE,
    NOTHING,
    UNKNOWN,
    Ref,
    Value,
    constant,
    join,
    only_constant,
    with_taints,
)
from lsp_server.engine.taint.python import containers, guards, objects

_ADDERS = frozenset(("append", "appendleft", "add", "insert", "extend", "extendleft", "update", "setdefault"))
_LIST_GETTERS = frozenset(("getlist", "getall", "get_all"))
_GETTERS = _LIST_GETTERS | {"get", "getone", "pop", "popleft", "popitem"}
_VIEWS = frozenset(("keys", "values", "items", "iterkeys", "itervalues", "iteritems", "lists", "multi_items"))
_COPIERS = frozenset(("copy", "to_dict", "dict", "union"))
_REORDERERS = frozenset(("remove", "discard", "sort", "reverse", "rotate"))
METHODS = (
    _ADDERS
    | _GETTERS
    | _VIEWS
    | _COPIERS
    | _REORDERERS
    | {"clear", "index", "count", "issubset", "issuperset", "difference", "intersection"}
)


def has_method(frame: Frame, atom: Atom, name: str) -> bool:
    return name in METHODS and containers.is_container(
        frame.deref(atom).kind if isinstance(atom, Ref) else atom
    )


def call_method(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value:
    given = arguments.positional or [arguments.more or UNKNOWN]
    if name in _ADDERS:
        return _add(frame, receiver, name, given, arguments)
    if name in _GETTERS:
        return _get(frame, receiver, name, arguments)
    if name in _VIEWS:
        contents = containers.as_mapping(frame, receiver)
        if receiver.taints:
            contents = replace(
                contents, keys=with_taints(contents.keys, projected(contents.keys.taints, KEYS, None))
            )
        keys, values = objects.keys_of(frame, contents), objects.read(frame, contents, ANY_KEY)
        if name.endswith(("keys", "values")):
            return objects.collection(frame, keys if name.endswith("keys") else values)
        return objects.collection(frame, objects.sequence(frame, (keys, values)))
    if name in ("issubset", "issuperset"):
        return guards.ordering(frame, "<=" if name == "issubset" else ">=", receiver, given[0])
    if name == "intersection":
        return intersection(frame, receiver, given[0])
    if name == "difference":
        return difference(frame, receiver, given[0])
    if name in _COPIERS:
        return (
            containers.union(frame, receiver, given[0])
            if name == "union" and frame.pointees(receiver)
            else containers.copy(frame, receiver)
        )
    if name in _REORDERERS and receiver.taints:
        receiver = objects.as_object(frame, receiver)
    for ref in [atom for atom in receiver.atoms if isinstance(atom, Ref)]:
        obj = frame.deref(ref)
        if name == "clear" and len(receiver.atoms) == 1 and not (obj.many or obj.has_slots):
            frame.put(
                ref, HeapObject(obj.kind, {}, length=0 if obj.kind in SEQUENCES else None, slot=obj.slot)
            )
        elif name in _REORDERERS or name == "clear":
            frame.put(ref, containers.unordered(frame, obj))
    return UNKNOWN


def intersection(frame: Frame, first: Value, second: Value) -> Value:
    """`first & second` holds nothing that either lacks."""

    def exposure(value: Value) -> int:
        kinds = [type(taint.origin) for taint in frame.deep_taints(value)]
        return 3 if Source in kinds else 2 if Parameter in kinds else bool(kinds)

    return objects.collection(frame, containers.element(frame, min(first, second, key=exposure)))


def difference(frame: Frame, first: Value, second: Value) -> Value:
    """`first - second`. Where that is empty, the one lies within the other."""
    rest = objects.collection(frame, containers.element(frame, first))
    return Value(rest.atoms, (), (), guards.ordering(frame, "<=", first, second).if_true)


def _add(frame: Frame, receiver: Value, name: str, given: list[Value], arguments: Arguments) -> Value:
    target = objects.as_object(frame, receiver)
    if name == "setdefault":
        held = join(
            containers.item(frame, target, given[0]),
            objects.stored(frame, given[-1]) if len(given) > 1 else NONE,
        )
        if frame.pointees(held):
            held = Value(tuple(atom for atom in held.atoms if atom != ANYTHING), held.taints)
        objects.write(frame, target, objects.keys_for(given[0]), held, given[0])
        return held
    if name == "update" and not any(obj.kind in SEQUENCES for obj in frame.pointees(target)):
        contents = containers.as_mapping(frame, given[0]) if arguments.positional else HeapObject(DICT, {})
        if (rest := join(contents.rest, arguments.more_keywords or NOTHING)).atoms:
            objects.write(
                frame,
                target,
                [ANY_KEY],
                objects.stored(frame, rest),
                contents.keys,
                is_key_lost=contents.has_lost_keys,
            )
        for key, value in (*contents.fields.items(), *arguments.keywords.items()):
            objects.write(frame, target, [key], objects.stored(frame, value))
    elif name in ("append", "add"):
        objects.add(frame, target, objects.stored(frame, given[-1]))
    elif name == "extend" and (elements := objects.known_elements(frame, given[0])) is not None:
        for one in elements:
            objects.add(frame, target, objects.stored(frame, one))
    elif name in ("extend", "update"):
        objects.add(frame, target, objects.stored(frame, containers.element(frame, given[0])), once=False)
    else:
        _insert(frame, target, given[0] if name == "insert" else constant(0), given[-1], name)
    return NONE


def _insert(frame: Frame, target: Value, at: Value, value: Value, name: str) -> None:
    elements, position = objects.known_elements(frame, target), only_constant(at)
    ref = target.atoms[0]
    value = objects.stored(frame, containers.element(frame, value) if name == "extendleft" else value)
    if (
        elements is not None
        and isinstance(ref, Ref)
        and position
        and isinstance(position.value, int)
        and name != "extendleft"
        and not frame.deref(ref).many
    ):
        elements.insert(position.value, value)
        frame.put(ref, replace(frame.deref(ref), fields=dict(enumerate(elements)), length=len(elements)))
        return
    for atom in target.atoms:
        if isinstance(atom, Ref):
            frame.put(atom, containers.unordered(frame, frame.deref(atom)))
    objects.add(frame, target, value, once=False)


def _get(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value:
    if name == "popitem":
        return containers.element(frame, call_method(frame, receiver, "items", Arguments()))
    key = arguments.get([0, "key"]) or constant(0 if name == "popleft" else -1)
    value = containers.item(frame, receiver, key)
    pointees, known = frame.pointees(receiver), only_constant(key)
    if name in _LIST_GETTERS and not pointees and "type" not in arguments.keywords:
        return Value((LIST,), value.taints)
    if name.startswith("pop"):
        containers.delete(frame, receiver, key)
    elif (converter := arguments.get([2, "type"])) and value.taints:
        value = frame.call(converter, Arguments([value])) or UNKNOWN
    if pointees and known and all(known.value in obj.fields and not obj.is_open for obj in pointees):
        return value
    default = arguments.get([1, "default"]) or (NONE if name == "get" else NOTHING)
    found = guards.found_in_table(frame, key, receiver)
    return join(Value(value.atoms, value.taints, found) if found else value, default)
