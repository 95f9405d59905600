"""Finds what a call means. A result of None means that it never returns."""

from collections.abc import Callable, Hashable
from functools import partial

from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import fact, function, listed, signature
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Instance, Lib, Namespace, Unit
from lsp_server.engine.taint.flow import (
    attributes,
    construction,
    containers,
    effort,
    generators,
    libraries,
    registries,
    sinks,
    strings,
    summaries,
    variables,
)
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import FUNCTION, GENERATOR, PARTIAL, SUPER, Thing
from lsp_server.engine.taint.flow.taint import is_input
from lsp_server.engine.taint.flow.values import NULL, UNKNOWN, Ref, Value, pattern_of

MAX_NAMESAKES = 3
"""A method on a receiver of unknown type is followed if no more families of classes define it."""
MAX_OVERRIDES = 24
_DECORATED = "decorated_function"
"""In rows, the owner of the methods that a library's decorator adds to a function."""

Outcome = Value | None


def call(frame: Frame, callee: Value, arguments: Arguments, doubt: str = "") -> Outcome:
    atoms = [atom for atom in callee.atoms if not isinstance(atom, Const)]
    if len(atoms) == 1:
        return _call_atom(frame, atoms[0], arguments, doubt)
    return frame.either([partial(_call_atom, frame, atom, arguments, doubt) for atom in atoms])


def call_method(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Outcome:
    if receiver.atoms == UNKNOWN.atoms:
        return _on_unknown(frame, receiver, name, arguments)
    options: list[Callable[[], Outcome]] = []
    texts, held, shapeless = [], [], False
    for atom in receiver.atoms:
        kind = frame.thing(atom).kind if isinstance(atom, Ref) else atom
        alone = receiver if len(receiver.atoms) == 1 else Value((atom,), receiver.taints)
        if pattern_of(atom) is not None:
            texts.append(atom)
        elif unit := attributes.class_of(frame, atom):
            options.append(partial(_on_instance, frame, unit, alone, name, arguments))
        elif kind == SUPER:
            options.append(partial(_on_super, frame, frame.things(alone)[0], name, arguments))
        elif isinstance(atom, Class):
            options.append(partial(_on_class, frame, atom.unit, name, arguments))
        elif isinstance(atom, Namespace) or any(name in thing.fields for thing in _objects(frame, alone)):
            options.append(partial(call, frame, attributes.load_from(frame, atom, name, ()), arguments))
        elif isinstance(kind, Func) and frame.library.behaviour(f"{_DECORATED}.{name}"):
            options.append(partial(libraries.call, frame, f"{_DECORATED}.{name}", arguments.on(alone)))
        elif kind == GENERATOR and name in ("send", "asend"):
            options.append(partial(generators.send, frame, alone, arguments))
        elif containers.has_method(frame, atom, name):
            held.append(atom)
        # One option for each container would make new objects in each round of a loop, without end.
        elif isinstance(kind, Lib) and not containers.is_container(kind):
            options.append(partial(_on_library, frame, kind, alone, name, arguments))
        elif atom != NULL:
            shapeless = True
    if texts:
        options.append(
            partial(strings.call_method, frame, Value(tuple(texts), receiver.taints), name, arguments)
        )
    if held:
        container = receiver if len(held) == len(receiver.atoms) else Value(tuple(held), receiver.taints)
        options.append(partial(containers.call_method, frame, container, name, arguments))
    if shapeless or not options:
        options.append(partial(_on_unknown, frame, receiver, name, arguments))
    return frame.either(options)


def method_of(
    frame: Frame, member: classes.Member, unit: Unit, receiver: Value
) -> tuple[Value, Value | None]:
    """The function, and the first argument that looking it up on `receiver` supplies."""
    method, first = variables.value_of(frame, member.meaning), member.meaning[0]
    head = signature(frame.program, first.unit) if isinstance(first, Func) else None
    match classes.method_kind(head) if head else "static":
        case "static":
            return method, None
        case "class":
            return method, Value((Class(unit),))
    return method, receiver


def _call_atom(frame: Frame, atom: Atom, arguments: Arguments, doubt: str) -> Outcome:
    thing = frame.thing(atom) if isinstance(atom, Ref) else Thing(atom, {})
    match atom:
        case Func() if others := registries.overloads(frame.program, atom.unit):
            doubt = doubt or "the argument is of the type that selects this function"
            return frame.either(
                [
                    partial(summaries.invoke, frame, one, arguments, None, doubt)
                    for one in (atom.unit, *others)
                ]
            )
        case Func():
            return summaries.invoke(frame, atom.unit, arguments, None, doubt)
        case Class():
            return construction.construct(frame, atom.unit, arguments)
        case Lib() if atom.name.startswith("str.") and atom.name[4:] in strings.METHODS:
            return _on_library(frame, Lib("str"), UNKNOWN, atom.name[4:], arguments)
        case Lib():
            return libraries.call(frame, f"{atom.name}.__call__" if atom.instance else atom.name, arguments)
        case Ref() if isinstance(thing.kind, Func):
            return summaries.invoke(frame, thing.kind.unit, arguments, thing, doubt)
        case Ref() if thing.kind == PARTIAL and frame.allocated < frame.budget.objects:
            frame.allocated += 1
            given = arguments.after(*[thing.fields[position] for position in range(thing.length or 0)])
            kept = {
                key: value for key, value in thing.fields.items() if isinstance(key, str) and key != FUNCTION
            }
            given.keywords = kept | given.keywords
            return call(frame, thing.fields[FUNCTION], given, doubt)
    if (unit := attributes.class_of(frame, atom)) and classes.member(frame.program, unit, "__call__", None):
        return _on_instance(frame, unit, Value((atom,)), "__call__", arguments)
    frame.outputs.calls[frame.index] = False
    frame.outputs.passes_input_on |= any(map(is_input, frame.all_taints(arguments.values())))
    if _matters(frame, arguments) and (units := registries.callees(frame)):
        doubt = "the function that is looked up is this one"
        return (
            frame.either([partial(summaries.invoke, frame, one, arguments, None, doubt) for one in units])
            or UNKNOWN
        )
    callee = frame.body.instructions[frame.index].args[:1]
    written = frame.body.instructions[callee[0]].name if callee else ""
    return libraries.unmodelled(frame, f"{UNRESOLVED}.{written or 'a function value'}", arguments)


def _on_instance(frame: Frame, unit: Unit, receiver: Value, name: str, arguments: Arguments) -> Outcome:
    program, things = frame.program, frame.things(receiver)
    member = classes.member(program, unit, name, None)
    is_method = member and isinstance(member.meaning[0], Func) and not (things and name in things[0].fields)
    options: list[Callable[[], Outcome]] = []
    if member and is_method:
        options.append(partial(_member_call, frame, member, unit, receiver, arguments, ""))
    is_exact = bool(things) and not things[0].is_open
    heirs = () if is_exact else classes.descendants(program, unit)
    if heirs and (not member or _matters(frame, arguments) or fact(program, ("loud", name))):
        found = [
            one for heir in heirs if (one := classes.member(program, heir, name, None)) and one.owner == heir
        ]
        doubt = f"the receiver is of one of {len(found)} classes" if len(found) > MAX_NAMESAKES else ""
        for one in effort.likeliest(frame, found):
            options.append(partial(_member_call, frame, one, one.owner, receiver, arguments, doubt))
    if not things and not heirs and "typing.Protocol" in classes.library_bases(program, unit):
        return _on_unknown(frame, Value(UNKNOWN.atoms, receiver.taints), name, arguments)
    if options:
        # An abstract method raises, but the instance may be of a class that implements it.
        return frame.either(options) or (
            UNKNOWN if heirs or (not is_exact and _is_abstract(frame, member)) else None
        )
    inherited = attributes.inherited_name(frame, unit, name)
    held = attributes.load_from(frame, receiver.atoms[0], name, ())
    if held.atoms != UNKNOWN.atoms or not inherited:
        return call(frame, held, arguments)
    return libraries.call(frame, inherited, arguments.on(receiver))


def _is_abstract(frame: Frame, member: classes.Member | None) -> bool:
    first = member.meaning[0] if member else None
    body = function(frame.program, first.unit) if isinstance(first, Func) else None
    return body is None or any(one.name == "NotImplementedError" for one in body.instructions)


def _member_call(
    frame: Frame, member: classes.Member, unit: Unit, receiver: Value, arguments: Arguments, doubt: str
) -> Outcome:
    first = member.meaning[0]
    head = signature(frame.program, first.unit) if isinstance(first, Func) else None
    if head and isinstance(first, Func) and classes.method_kind(head) == "property":
        return call(frame, summaries.invoke(frame, first.unit, Arguments([receiver])) or UNKNOWN, arguments)
    method, supplied = method_of(frame, member, unit, receiver)
    return call(frame, method, arguments.after(supplied) if supplied else arguments, doubt)


def _on_super(frame: Frame, proxy: Thing, name: str, arguments: Arguments) -> Outcome:
    receiver, after = proxy.fields[0], proxy.fields[1].atoms[0]
    assert isinstance(after, Class)
    units = [
        atom.unit if isinstance(atom, Class) else attributes.class_of(frame, atom) for atom in receiver.atoms
    ]
    unit = next((one for one in units if one and after in classes.lineage(frame.program, one)), after.unit)
    if member := classes.member(frame.program, unit, name, after.unit):
        return _member_call(frame, member, unit, receiver, arguments, "")
    if name == "__init__":
        return construction.initialise(frame, unit, receiver, arguments)
    inherited = attributes.inherited_name(frame, unit, name) or f"{UNRESOLVED}.{name}"
    return libraries.call(frame, inherited, arguments.on(receiver))


def _on_class(frame: Frame, unit: Unit, name: str, arguments: Arguments) -> Outcome:
    inherited = attributes.inherited_name(frame, unit, name)
    if inherited is None or classes.member(frame.program, unit, name, None):
        return call(frame, attributes.load_from(frame, Class(unit), name, ()), arguments)
    return libraries.call(frame, inherited, arguments.on(Value((Class(unit),))))


def _on_library(frame: Frame, kind: Lib, receiver: Value, name: str, arguments: Arguments) -> Outcome:
    dotted = frame.library.member(kind.name, name)
    behaviour = frame.library.behaviour(dotted)
    if receiver.taints and not (behaviour and not behaviour.guessed):
        return _on_unknown(frame, receiver, name, arguments)
    if (
        not kind.instance
        and kind.name in ("str", "bytes")
        and arguments.positional
        and name in strings.METHODS
    ):
        first, *others = arguments.positional
        return strings.call_method(frame, first, name, Arguments(others, arguments.keywords))
    return libraries.call(frame, dotted, arguments.on(receiver))


def _on_unknown(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Outcome:
    """Goes by the method's name."""
    if name in containers.METHODS and not (name in strings.METHODS and not frame.things(receiver)):
        if behaviour := frame.library.behaviour(f"{UNRESOLVED}.{name}"):
            sinks.check_call(frame, behaviour, arguments.on(receiver))
        return containers.call_method(frame, receiver, name, arguments)
    if name in strings.METHODS:
        return strings.call_method(frame, receiver, name, arguments)
    frame.outputs.calls[frame.index] = False
    options: list[Callable[[], Outcome]] = []
    if not receiver.taints and (_matters(frame, arguments) or fact(frame.program, ("loud", name))):
        members = [classes.member(frame.program, unit, name, None) for unit in _namesakes(frame, name)]
        for one in effort.likeliest(
            frame, [one for one in members if one and _accepts(frame, one, arguments)]
        ):
            doubt = f"the receiver, of unknown type, is a {one.owner.short_name}"
            instance = Value((Instance(one.owner),))
            options.append(partial(_member_call, frame, one, one.owner, instance, arguments, doubt))
    if not options or frame.library.behaviour(f"{UNRESOLVED}.{name}"):
        options.append(partial(libraries.call, frame, f"{UNRESOLVED}.{name}", arguments.on(receiver)))
    return frame.either(options) or UNKNOWN


def _namesakes(frame: Frame, name: str) -> tuple[Unit, ...]:
    units: tuple[Unit, ...] = listed(frame.program, "method", name)
    if len(units) > MAX_OVERRIDES or name.startswith("__"):
        return ()
    lines = [[a for a in classes.lineage(frame.program, unit) if isinstance(a, Class)] for unit in units]
    families: set[Hashable] = {line[-1] for line in lines if line}
    return units if len(families) <= MAX_NAMESAKES else ()


def _accepts(frame: Frame, member: classes.Member, arguments: Arguments) -> bool:
    first = member.meaning[0]
    head = signature(frame.program, first.unit) if isinstance(first, Func) else None
    if head is None:
        return False
    kinds = [parameter.kind for parameter in head.parameters]
    room = kinds.count("either") + kinds.count("positional") - (classes.method_kind(head) != "static")
    known = {parameter.name for parameter in head.parameters}
    return ("*" in kinds or len(arguments.positional) <= room) and (
        "**" in kinds or arguments.keywords.keys() <= known
    )


def _matters(frame: Frame, arguments: Arguments) -> bool:
    """Whether the arguments hold input, or a request that input can be read from."""
    values = arguments.values()
    return any(is_input(taint) for taint in frame.all_taints(values)) or any(
        libraries.is_carrier(frame.program, frame.thing(atom).kind if isinstance(atom, Ref) else atom)
        for value in values
        for atom in value.atoms
    )


def _objects(frame: Frame, value: Value) -> list[Thing]:
    return [thing for thing in frame.things(value) if not containers.is_container(thing.kind)]
