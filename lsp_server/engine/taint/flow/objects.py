"""Reading and writing the fields, keys and positions of objects."""

from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Instance, Lib, Namespace
from lsp_server.engine.taint.flow.frame import Frame, inside
from lsp_server.engine.taint.flow.heap import ANY_KEY, DICT, LIST, SEQUENCES, TUPLE, Thing
from lsp_server.engine.taint.flow.taint import (
    Home,
    Mark,
    Source,
    Taint,
    Taints,
    Via,
    identified,
    projected,
    renamed,
    restated,
    stepped,
)
from lsp_server.engine.taint.flow.values import (
    ANYTHING,
    NOTHING,
    UNKNOWN,
    Ref,
    Text,
    Value,
    constant,
    constants,
    join,
    join_all,
    loosened,
    only_constant,
    with_taints,
)

ELEMENT = "<element>"


def sequence(frame: Frame, elements: Iterable[Value], kind: Atom = TUPLE) -> Value:
    fields: dict[Hashable, Value] = dict(enumerate(elements))
    return frame.new(Thing(kind, fields, length=len(fields)))


def collection(frame: Frame, element: Value, kind: Atom = LIST) -> Value:
    """Of unknown length."""
    return frame.new(Thing(kind, {}, rest=element))


def keys_for(key: Value) -> list[Hashable]:
    known: list[Hashable] | None = constants(key)  # type: ignore[assignment]
    if known is None and key.atoms and not key.taints:
        names: list[Hashable] = [a.name for a in key.atoms if isinstance(a, Lib) and not a.instance]
        # A library's constant, such as a parser's feature. An object's attribute may be anything.
        if len(names) == len(key.atoms) and all("()" not in str(name) for name in names):
            return names
    return known or [ANY_KEY]


def read(frame: Frame, thing: Thing, key: Hashable) -> Value:
    """`NOTHING` where the object has no such field."""
    if isinstance(key, int) and key < 0 and thing.kind in SEQUENCES:
        key = ANY_KEY if thing.length is None or thing.is_open else key + thing.length
    value = thing.fields.get(key)
    is_own = value is not None and thing.home is not None and thing.home.of_instances
    if key == ANY_KEY:
        value = join(one_of(frame, join_all(thing.fields.values())), part(frame, thing.rest, key))
    elif value is None:
        value = part(frame, thing.rest, key)
    elif thing.many:
        value = one_of(frame, value)
    elif value.taints:
        value = with_taints(value, identified(value.taints, ("field", key)))
    if thing.is_open and (value.atoms or key == ANY_KEY):
        value = loosened(value)
    if thing.home and not is_own:
        value = with_shared(frame, value, inside(thing.home, key))
    if blind := frame.library.field_blind:
        others = frame.all_taints((*thing.fields.values(), thing.rest))
        whole = frame.derived(others, "read from the same object", "the template does not tell fields apart")
        value = join(value, Value((), restated(whole, safe=frame.library.everything & ~blind)))
    return frame.current(value)


def with_shared(frame: Frame, value: Value, home: Home) -> Value:
    """Adds what other functions store at this place."""
    if taints := frame.shared_taints(home):
        value = join(value, Value((ANYTHING,), taints))
    if not frame.things(value) and frame.shared_taints(home, below=True):
        kind = next((_kind_for(atom) for atom in value.atoms if isinstance(atom, Instance)), ANYTHING)
        frame.pristine.setdefault(home, Thing(kind, {}, is_open=True, home=home))
        value = Value((Ref(home),), value.taints)
    return value


def one_of(frame: Frame, value: Value) -> Value:
    """One of several values: a check on it says nothing about the others."""
    value = frame.current(value)
    return with_taints(value, renamed(value.taints, frame.index)) if value.taints else value


def part(frame: Frame, whole: Value, key: Hashable) -> Value:
    return with_taints(whole, part_taints(frame, whole.taints, key)) if whole.taints else whole


def part_taints(frame: Frame, taints: Taints, key: Hashable) -> Taints:
    """The data in a part of a value. A path starts at `request.args["q"]`, not at `request.args`."""
    if not taints:
        return taints
    if isinstance(key, str) and key.rpartition("_")[2] in frame.library.kinds["xss"].template.names:
        taints = tuple(taint for taint in taints if not taint.status.marks & Mark.STORED)
    if key in frame.library.closed_parts:
        taints = tuple(taint for taint in taints if not _is_closed(frame, taint, key))
    if key in ("args", "message"):
        taints = restated(taints, unmarks=Mark.IN_EXCEPTION)
    code, here = frame.body.instructions, frame.index
    is_lookup = code[here].op in (Op.ITEM, Op.ATTRIBUTE) or code[here].name.startswith("get")
    start = code[here].args[0] if is_lookup and code[here].args else here
    is_one_expression = start < here and all(one.op is Op.CONSTANT for one in code[start + 1 : here])
    widened = tuple(
        replace(taint, trace=(replace(taint.trace[0], index=here),))
        if is_one_expression
        and not isinstance(taint.origin, int)
        and len(taint.trace) == 1
        and (taint.trace[0].unit, taint.trace[0].index) == (frame.unit, start)
        else taint
        for taint in taints
    )
    return projected(widened, Via(ELEMENT, frame.index) if key == ANY_KEY else key, frame.index)


def _is_closed(frame: Frame, taint: Taint, key: Hashable) -> bool:
    rows = frame.library.behaviour(taint.origin.name) if isinstance(taint.origin, Source) else None
    return rows is not None and any(key in row.closed_parts for row, _ in rows.attribute_sources)


def write(
    frame: Frame, target: Value, keys: list[Hashable], value: Value, key_value: Value = UNKNOWN
) -> None:
    refs = [atom for atom in target.atoms if isinstance(atom, Ref)]
    for ref in refs:
        thing = frame.thing(ref)
        replaces = len(refs) == 1 and len(keys) == 1 and not thing.many
        for key in keys:
            if isinstance(key, int) and key < 0 and thing.kind in SEQUENCES:
                key = ANY_KEY if thing.length is None else key + thing.length
            if key == ANY_KEY:
                fields = thing.fields
                if not isinstance(thing.kind, Class):
                    fields = {name: join(old, value) for name, old in fields.items()}
                thing = replace(
                    thing, fields=fields, rest=join(thing.rest, value), keys=join(thing.keys, key_value)
                )
            else:
                new = value if replaces else loosened(join(thing.fields.get(key, thing.rest), value))
                thing = replace(thing, fields=thing.fields | {key: new})
            if thing.home:
                frame.share(inside(thing.home, key), value)
        frame.put(ref, thing)


def stored(frame: Frame, value: Value) -> Value:
    return with_taints(value, stepped(value.taints, frame.step("stored here"))) if value.taints else value


def add(frame: Frame, target: Value, value: Value, *, once: bool = True) -> None:
    """At the end of a sequence. Unless `once`, any number of times."""
    refs = [atom for atom in target.atoms if isinstance(atom, Ref)]
    for ref in refs:
        thing = frame.thing(ref)
        if once and thing.length is not None and len(refs) == 1 and not thing.many:
            frame.put(
                ref, replace(thing, fields=thing.fields | {thing.length: value}, length=thing.length + 1)
            )
        else:
            frame.put(ref, replace(thing, rest=join(thing.rest, value), length=None))
        if thing.home:
            frame.share(inside(thing.home, ANY_KEY), value)


def known_elements(frame: Frame, value: Value) -> list[Value] | None:
    """In order, where the value is one sequence whose length is known."""
    things = frame.things(value)
    if len(value.atoms) != 1 or not things or things[0].length is None or things[0].is_open:
        return None
    return [frame.current(things[0].fields.get(position, UNKNOWN)) for position in range(things[0].length)]


def keys_of(frame: Frame, thing: Thing) -> Value:
    names = join_all(constant(key) for key in thing.fields if isinstance(key, str | int))
    keys = join(names, part(frame, thing.keys, ANY_KEY))
    return loosened(keys) if thing.is_open else keys


def unsettle(frame: Frame, value: Value, depth: int = 2) -> None:
    """Code out of sight was given this value, and may have changed what it holds."""
    for atom in value.atoms:
        if isinstance(atom, Ref) and depth:
            thing = frame.thing(atom)
            if not (thing.is_open or thing.kind == TUPLE or isinstance(thing.kind, Func)):
                frame.put(atom, replace(thing, is_open=True))
            for inner in thing.fields.values():
                unsettle(frame, inner, depth - 1)


def as_object(frame: Frame, value: Value) -> Value:
    """Gives an operand of no known shape a place in the heap, so that what is stored in it can be read."""
    arguments = frame.body.instructions[frame.index].args
    index = next((index for index, one in zip(arguments, frame.operands, strict=False) if one is value), None)
    return _placed(frame, value, index)


def _placed(frame: Frame, value: Value, index: int | None) -> Value:
    shapeless = [
        atom for atom in value.atoms if not isinstance(atom, Ref | Const | Text | Func | Class | Namespace)
    ]
    if not shapeless or frame.things(value):
        return value
    data = Value((ANYTHING,), value.taints) if value.taints else NOTHING
    thing = Thing(_kind_for(shapeless[0]), {}, rest=data, keys=data, is_open=True)
    if index is None:
        return frame.new(thing)
    ref = Ref(("placed", index))
    placed = Value((ref, *[atom for atom in value.atoms if isinstance(atom, Class | Namespace)]))
    frame.pristine[ref.address] = thing
    frame.values[index] = placed
    frame.state.narrowed = {key: known for key, known in frame.state.narrowed.items() if key != index}
    origin = frame.body.instructions[index]
    if origin.op is Op.PARAMETER:
        frame.grown[index] = placed
    elif origin.op in (Op.ATTRIBUTE, Op.ITEM, Op.LOAD_CELL):
        known = only_constant(frame.values[origin.args[-1]]) if origin.op is Op.ITEM else None
        key = origin.name or (0 if origin.op is Op.LOAD_CELL else known.value if known else ANY_KEY)
        write(frame, _placed(frame, frame.read(origin.args[0]), origin.args[0]), [key], placed)
    return placed


def _kind_for(atom: Atom) -> Atom:
    return Class(atom.unit) if isinstance(atom, Instance) else atom if isinstance(atom, Lib) else ANYTHING


def mapping(
    frame: Frame, fields: dict[Hashable, Value], rest: Value = NOTHING, keys: Value = NOTHING
) -> Value:
    return frame.new(Thing(DICT, fields, rest, keys))
