"""Lists, tuples, sets and dicts: building, indexing, iterating and their methods."""

from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.symbols import Atom, Lib
from lsp_server.engine.taint.flow import attributes, binding, calls, guards, objects, operators, sinks
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import ANY_KEY, DICT, LIST, SEQUENCES, TUPLE, Thing, join_things
from lsp_server.engine.taint.flow.taint import Mark, Taints, Via, projected, restated
from lsp_server.engine.taint.flow.values import (
    ANY_TEXT,
    ANYTHING,
    NONE,
    NOTHING,
    NULL,
    UNKNOWN,
    Ref,
    Value,
    constant,
    join,
    join_all,
    only_constant,
    pattern_of,
    with_taints,
)

_KEYS = "<keys>"
"""A mapping's keys are a part of their own, so that checking each of them clears none of its values."""
_ADDERS = frozenset(("append", "appendleft", "add", "insert", "extend", "extendleft", "update", "setdefault"))
_LISTERS = frozenset(("getlist", "getall", "get_all"))
_TAKERS = _LISTERS | {"get", "getone", "pop", "popleft", "popitem"}
_VIEWS = frozenset(("keys", "values", "items", "iterkeys", "itervalues", "iteritems", "lists", "multi_items"))
_COPIERS = frozenset(("copy", "to_dict", "dict", "union"))
_SHUFFLERS = frozenset(("remove", "discard", "sort", "reverse", "rotate"))
METHODS = (
    _ADDERS
    | _TAKERS
    | _VIEWS
    | _COPIERS
    | _SHUFFLERS
    | {"clear", "index", "count", "issubset", "issuperset", "difference", "intersection"}
)


def is_container(kind: Atom) -> bool:
    return kind == DICT or kind in SEQUENCES


def has_method(frame: Frame, atom: Atom, name: str) -> bool:
    return name in METHODS and is_container(frame.thing(atom).kind if isinstance(atom, Ref) else atom)


def build(frame: Frame, kind: Atom, parts: Sequence[Value], labels: tuple[str, ...]) -> Value:
    if kind != DICT:
        gathered = binding.gather(frame, parts, labels)
        fields: dict[Hashable, Value] = dict(enumerate(gathered.positional))
        return frame.new(
            Thing(kind, fields, gathered.more or NOTHING, length=None if gathered.more else len(fields))
        )
    thing, position = Thing(DICT, {}), 0
    while position < len(parts):
        if labels and labels[position] == "**":
            thing = _updated(thing, as_mapping(frame, parts[position]))
        else:
            key, position = parts[position], position + 1
            if known := only_constant(key):
                thing.fields[known.value] = parts[position]
            else:
                thing = _updated(thing, Thing(DICT, {}, parts[position], key))
        position += 1
    return frame.new(thing)


def item(frame: Frame, base: Value, key: Value) -> Value:
    if (folded := operators.fold(frame, lambda text, at: text[at], base, key)) is not None:
        return folded
    keys = objects.keys_for(key)
    value = join_all([Value((), _cut(objects.part_taints(frame, base.taints, one))) for one in keys])
    for atom in base.atoms:
        if defines(frame, atom, "__getitem__"):
            found = special(frame, atom, "__getitem__", key)
        elif isinstance(atom, Ref):
            found = join_all([objects.read(frame, frame.thing(atom), one) for one in keys])
        elif isinstance(atom, Lib) and not base.taints and "." in atom.name:
            found = attributes.library_value(frame, f"{atom.name}.[]", None)
        else:
            found = NOTHING if atom == NULL else UNKNOWN
        value = join(value, found)
    return frame.current(value if value.atoms else Value(UNKNOWN.atoms, value.taints))


def store_item(frame: Frame, base: Value, key: Value, value: Value) -> None:
    sinks.check_assignment(frame, base, "[]", key, value)
    if base.atoms and all(defines(frame, atom, "__setitem__") for atom in base.atoms):
        calls.call_method(frame, base, "__setitem__", Arguments([key, value]))
    else:
        objects.write(
            frame, objects.as_object(frame, base), objects.keys_for(key), objects.stored(frame, value), key
        )


def delete(frame: Frame, base: Value, key: Value) -> None:
    known = only_constant(key)
    for ref in [atom for atom in base.atoms if isinstance(atom, Ref)]:
        thing = frame.thing(ref)
        is_certain = known is not None and len(base.atoms) == 1 and not thing.many
        if thing.kind in SEQUENCES:
            elements = objects.known_elements(frame, base) if is_certain else None
            if (
                elements
                and known
                and isinstance(known.value, int)
                and -len(elements) <= known.value < len(elements)
            ):
                del elements[known.value]
                frame.put(ref, replace(thing, fields=dict(enumerate(elements)), length=len(elements)))
            else:
                frame.put(ref, _shuffled(thing))
        elif is_certain and known:
            frame.put(ref, replace(thing, fields={k: v for k, v in thing.fields.items() if k != known.value}))
        else:
            frame.put(ref, replace(thing, is_open=True))


def cut(frame: Frame, base: Value, bounds: Sequence[Value]) -> Value:
    if (folded := operators.fold(frame, lambda text, *ends: text[slice(*ends)], base, *bounds)) is not None:
        return folded
    ends = [only_constant(bound) for bound in bounds]
    elements = objects.known_elements(frame, base)
    if elements is not None and all(end and isinstance(end.value, int | None) for end in ends):
        start, stop, stride = (end.value if end and isinstance(end.value, int) else None for end in ends)
        return objects.sequence(frame, elements[slice(start, stop, stride or None)], LIST)
    if frame.things(base):
        return objects.collection(frame, element(frame, base))
    is_text = any(pattern_of(atom) is not None for atom in base.atoms)
    taints = _cut(objects.part_taints(frame, base.taints, Via("slice", frame.index)))
    return Value((ANY_TEXT if is_text else ANYTHING,), taints)


def element(frame: Frame, iterable: Value) -> Value:
    """Any one of what iterating gives."""
    whole = projected(iterable.taints, _KEYS, None) if DICT in iterable.atoms else iterable.taints
    value = Value((), _cut(objects.part_taints(frame, whole, ANY_KEY)))
    for atom in iterable.atoms:
        found = NOTHING if atom == NULL else UNKNOWN
        if defines(frame, atom, "__next__") or defines(frame, atom, "__anext__"):
            found = special(frame, atom, "__next__" if defines(frame, atom, "__next__") else "__anext__")
        elif defines(frame, atom, "__iter__") or defines(frame, atom, "__aiter__"):
            iterator = special(frame, atom, "__iter__" if defines(frame, atom, "__iter__") else "__aiter__")
            others = tuple(one for one in iterator.atoms if not defines(frame, one, "__iter__"))
            found = element(frame, Value(others, iterator.taints))
        elif isinstance(atom, Ref):
            thing = frame.thing(atom)
            found = (
                objects.keys_of(frame, thing) if thing.kind == DICT else objects.read(frame, thing, ANY_KEY)
            )
        elif isinstance(atom, Lib) and not iterable.taints and "." in atom.name:
            found = attributes.library_value(frame, f"{atom.name}.[]", None)
        value = join(value, found)
    return frame.current(value if value.atoms else Value(UNKNOWN.atoms, value.taints))


def unpack(frame: Frame, iterable: Value, position: int) -> Value:
    things = frame.things(iterable)
    if things and all(thing.kind in (LIST, TUPLE) or position in thing.fields for thing in things):
        return item(frame, iterable, constant(position))
    return element(frame, iterable)


def as_mapping(frame: Frame, value: Value) -> Thing:
    """What `dict(value)` would hold."""
    things = frame.things(value)
    data = Value(UNKNOWN.atoms, value.taints) if value.taints or not things else NOTHING
    result = Thing(DICT, {}, data, data)
    for thing in things:
        if thing.kind in SEQUENCES:
            for pair in objects.known_elements(frame, value) or [element(frame, value)]:
                key, held = unpack(frame, pair, 0), unpack(frame, pair, 1)
                known = only_constant(key)
                result = _updated(
                    result, Thing(DICT, {known.value: held}) if known else Thing(DICT, {}, held, key)
                )
            continue
        fields = {
            key: join(result.fields.get(key, NOTHING), objects.read(frame, thing, key))
            for key in thing.fields
        }
        hidden = Value((), frame.shared_taints(thing.home, below=True)) if thing.home else NOTHING
        rest = join_all((result.rest, thing.rest, hidden, UNKNOWN if thing.is_open else NOTHING))
        result = Thing(DICT, result.fields | fields, rest, join(result.keys, thing.keys))
    return result


def united(frame: Frame, first: Value, second: Value) -> Value:
    """`first + second`, or `first | second`."""
    if any(thing.kind == DICT for thing in frame.things(first) + frame.things(second)):
        return frame.new(_updated(as_mapping(frame, first), as_mapping(frame, second)))
    kind = next(thing.kind for thing in frame.things(first) + frame.things(second))
    return build(frame, kind, [first, second], ("*", "*"))


def common(frame: Frame, first: Value, second: Value) -> Value:
    """`first & second` holds nothing that either lacks."""
    return objects.collection(frame, element(frame, second if frame.deep_taints(first) else first))


def without(frame: Frame, first: Value, second: Value) -> Value:
    """`first - second`. Where that is empty, the one lies within the other."""
    rest = objects.collection(frame, element(frame, first))
    return Value(rest.atoms, (), (), guards.ordering(frame, "<=", first, second).if_true)


def call_method(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value:
    given = arguments.positional or [arguments.more or UNKNOWN]
    if name in _ADDERS:
        return _add(frame, receiver, name, given, arguments)
    if name in _TAKERS:
        return _take(frame, receiver, name, arguments)
    if name in _VIEWS:
        contents = as_mapping(frame, receiver)
        if receiver.taints:
            contents = replace(
                contents, keys=with_taints(contents.keys, projected(contents.keys.taints, _KEYS, None))
            )
        keys, values = objects.keys_of(frame, contents), objects.read(frame, contents, ANY_KEY)
        if name.endswith(("keys", "values")):
            return objects.collection(frame, keys if name.endswith("keys") else values)
        return objects.collection(frame, objects.sequence(frame, (keys, values)))
    if name in ("issubset", "issuperset"):
        return guards.ordering(frame, "<=" if name == "issubset" else ">=", receiver, given[0])
    if name == "intersection":
        return common(frame, receiver, given[0])
    if name == "difference":
        return without(frame, receiver, given[0])
    if name in _COPIERS:
        return (
            united(frame, receiver, given[0])
            if name == "union" and frame.things(receiver)
            else copy(frame, receiver)
        )
    for ref in [atom for atom in receiver.atoms if isinstance(atom, Ref)]:
        thing = frame.thing(ref)
        if name == "clear" and len(receiver.atoms) == 1 and not thing.many:
            frame.put(
                ref, Thing(thing.kind, {}, length=0 if thing.kind in SEQUENCES else None, home=thing.home)
            )
        elif name in _SHUFFLERS or name == "clear":
            frame.put(ref, _shuffled(thing))
    return UNKNOWN


def copy(frame: Frame, value: Value) -> Value:
    by_kind: dict[Atom, Thing] = {}
    for thing in frame.things(value):
        hidden = Value((), frame.shared_taints(thing.home, below=True)) if thing.home else NOTHING
        thing = replace(thing, rest=join(thing.rest, hidden), many=False, home=None)
        by_kind[thing.kind] = join_things(by_kind.get(thing.kind, thing), thing)
    copies = [frame.new(thing) for thing in by_kind.values()]
    return join_all([Value(tuple(a for a in value.atoms if not isinstance(a, Ref)), value.taints), *copies])


def _add(frame: Frame, receiver: Value, name: str, given: list[Value], arguments: Arguments) -> Value:
    target = objects.as_object(frame, receiver)
    if name == "setdefault":
        held = join(
            item(frame, target, given[0]), objects.stored(frame, given[-1]) if len(given) > 1 else NONE
        )
        if frame.things(held):
            held = Value(tuple(atom for atom in held.atoms if atom != ANYTHING), held.taints)
        objects.write(frame, target, objects.keys_for(given[0]), held, given[0])
        return held
    if name == "update" and not any(thing.kind in SEQUENCES for thing in frame.things(target)):
        contents = as_mapping(frame, given[0]) if arguments.positional else Thing(DICT, {})
        if (rest := join(contents.rest, arguments.more_keywords or NOTHING)).atoms:
            objects.write(frame, target, [ANY_KEY], objects.stored(frame, rest), contents.keys)
        for key, value in (*contents.fields.items(), *arguments.keywords.items()):
            objects.write(frame, target, [key], objects.stored(frame, value))
    elif name in ("append", "add"):
        objects.add(frame, target, objects.stored(frame, given[-1]))
    elif name == "extend" and (elements := objects.known_elements(frame, given[0])) is not None:
        for one in elements:
            objects.add(frame, target, objects.stored(frame, one))
    elif name in ("extend", "update"):
        objects.add(frame, target, objects.stored(frame, element(frame, given[0])), once=False)
    else:
        _insert(frame, target, given[0] if name == "insert" else constant(0), given[-1], name)
    return NONE


def _insert(frame: Frame, target: Value, at: Value, value: Value, name: str) -> None:
    elements, position = objects.known_elements(frame, target), only_constant(at)
    ref = target.atoms[0]
    value = objects.stored(frame, element(frame, value) if name == "extendleft" else value)
    if (
        elements is not None
        and isinstance(ref, Ref)
        and position
        and isinstance(position.value, int)
        and name != "extendleft"
        and not frame.thing(ref).many
    ):
        elements.insert(position.value, value)
        frame.put(ref, replace(frame.thing(ref), fields=dict(enumerate(elements)), length=len(elements)))
        return
    for atom in target.atoms:
        if isinstance(atom, Ref):
            frame.put(atom, _shuffled(frame.thing(atom)))
    objects.add(frame, target, value, once=False)


def _take(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value:
    if name == "popitem":
        return element(frame, call_method(frame, receiver, "items", Arguments()))
    key = arguments.get([0, "key"]) or constant(0 if name == "popleft" else -1)
    value = item(frame, receiver, key)
    things, known = frame.things(receiver), only_constant(key)
    if name in _LISTERS and not things and "type" not in arguments.keywords:
        return Value((LIST,), value.taints)
    if name.startswith("pop"):
        delete(frame, receiver, key)
    elif (converter := arguments.get([2, "type"])) and value.taints:
        value = calls.call(frame, converter, Arguments([value])) or UNKNOWN
    if things and known and all(known.value in thing.fields and not thing.is_open for thing in things):
        return value
    return join(value, arguments.get([1, "default"]) or (NONE if name == "get" else NOTHING))


def _updated(thing: Thing, other: Thing) -> Thing:
    fields = {key: join(value, other.rest) for key, value in thing.fields.items()} | other.fields
    return Thing(DICT, fields, join(thing.rest, other.rest), join(thing.keys, other.keys))


def _shuffled(thing: Thing) -> Thing:
    if thing.kind not in SEQUENCES:
        return replace(thing, is_open=True)
    return replace(thing, fields={}, rest=thing.contents(), length=None)


def _cut(taints: Taints) -> Taints:
    """A part of a resolved path is not one."""
    is_marked = any(taint.status.marks & Mark.RESOLVED_PATH for taint in taints)
    return restated(taints, unmarks=Mark.RESOLVED_PATH) if is_marked else taints


def defines(frame: Frame, atom: Atom, name: str) -> bool:
    unit = attributes.class_of(frame, atom)
    return unit is not None and classes.member(frame.program, unit, name, None) is not None


def special(frame: Frame, atom: Atom, name: str, *given: Value) -> Value:
    return calls.call_method(frame, Value((atom,)), name, Arguments(list(given))) or UNKNOWN
