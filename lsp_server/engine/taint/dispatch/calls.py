"""Finds what a call means. A result of None means that it never returns."""

from collections.abc import Callable, Sequence
from functools import partial

from lsp_server.engine.frameworks import orm
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, function, listed, signature
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Instance, Lib, Namespace, Unit
from lsp_server.engine.taint.dispatch import construction, guessed_calls, registries
from lsp_server.engine.taint.dispatch.guessed_calls import MAX_CANDIDATE_CLASSES, MAX_OVERRIDES
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import FUNCTION, GENERATOR, PARTIAL, SUPER, HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import from_sources, is_input
from lsp_server.engine.taint.domain.values import ANYTHING, NULL, UNKNOWN, Ref, Value, pattern_of
from lsp_server.engine.taint.library import callbacks, libraries, sinks
from lsp_server.engine.taint.python import (
    attributes,
    container_methods,
    containers,
    generators,
    instances,
    strings,
)
from lsp_server.engine.taint.python.records import QUERY
from lsp_server.workspace.roles import is_test_file

_DECORATED = "decorated_function"
"""In rows, the owner of the methods that a library's decorator adds to a function."""

Outcome = Value | None


def call(frame: Frame, callee: Value, arguments: Arguments, doubt: str = "") -> Outcome:
    atoms = [atom for atom in callee.atoms if not isinstance(atom, Const)]
    if callee.taints and ANYTHING in atoms:
        frame.need(callee, Need.TYPE)
    if len(atoms) == 1:
        return _call_atom(frame, atoms[0], arguments, doubt)
    return frame.either([partial(_call_atom, frame, atom, arguments, doubt) for atom in atoms])


def call_method(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Outcome:
    if receiver.taints and ANYTHING in receiver.atoms:
        if name in frame.library.sink_names and frame.all_taints(arguments.values()):
            frame.need(receiver, Need.TYPE | Need.SINK)
        elif _depends_on_type(frame, name):
            frame.need(receiver, Need.TYPE)
    if receiver.atoms == UNKNOWN.atoms:
        return _on_unknown(frame, receiver, name, arguments)
    options: list[Callable[[], Outcome]] = []
    texts, held, has_unknown = [], [], False
    for atom in receiver.atoms:
        kind = frame.deref(atom).kind if isinstance(atom, Ref) else atom
        alone = receiver if len(receiver.atoms) == 1 else Value((atom,), receiver.taints)
        if pattern_of(atom) is not None:
            texts.append(atom)
        elif unit := instances.class_of(frame, atom):
            options.append(partial(_on_instance, frame, unit, alone, name, arguments))
        elif kind == SUPER:
            options.append(partial(_on_super, frame, frame.pointees(alone)[0], name, arguments))
        elif isinstance(atom, Class):
            options.append(partial(_on_class, frame, atom.unit, name, arguments))
        elif isinstance(atom, Namespace) or any(name in obj.fields for obj in _objects(frame, alone)):
            options.append(partial(call, frame, attributes.load_from(frame, atom, name, ()), arguments))
        elif isinstance(kind, Func) and frame.library.behaviour(f"{_DECORATED}.{name}"):
            options.append(partial(libraries.call, frame, f"{_DECORATED}.{name}", arguments.on(alone)))
        elif kind == GENERATOR and name in ("send", "asend"):
            options.append(partial(generators.send, frame, alone, arguments))
        elif container_methods.has_method(frame, atom, name):
            held.append(atom)
        # One option for each container would make new objects in each round of a loop, without end.
        elif isinstance(kind, Lib) and not containers.is_container(kind) and kind != QUERY:
            options.append(partial(_on_library, frame, kind, alone, name, arguments))
        elif atom != NULL:
            has_unknown = True
    if texts:
        options.append(partial(_on_string, frame, Value(tuple(texts), receiver.taints), name, arguments))
    if held:
        container = receiver if len(held) == len(receiver.atoms) else Value(tuple(held), receiver.taints)
        options.append(partial(container_methods.call_method, frame, container, name, arguments))
    if has_unknown or not options:
        options.append(partial(_on_unknown, frame, receiver, name, arguments))
    return frame.either(options)


def _depends_on_type(frame: Frame, name: str) -> bool:
    is_built_in = name in strings.METHODS or name in container_methods.METHODS
    return not is_built_in or bool(listed(frame.program, "method", name))


def _call_atom(frame: Frame, atom: Atom, arguments: Arguments, doubt: str) -> Outcome:
    obj = frame.deref(atom) if isinstance(atom, Ref) else HeapObject(atom, {})
    match atom:
        case Func() if others := registries.overloads(frame.program, atom.unit):
            doubt = doubt or Assumption.GUESSED_CALLEE.that(
                "the argument is of the type that selects this function"
            )
            return frame.either(
                [partial(frame.invoke, one, arguments, None, doubt) for one in (atom.unit, *others)]
            )
        case Func() if callbacks.is_bound_task(frame.program, atom.unit):
            return frame.invoke(atom.unit, arguments.after(UNKNOWN), None, doubt)
        case Func():
            return frame.invoke(atom.unit, arguments, None, doubt)
        case Class():
            return construction.construct(frame, atom.unit, arguments)
        case Lib() if atom.name.startswith("str.") and atom.name[4:] in strings.METHODS:
            return _on_library(frame, Lib("str"), UNKNOWN, atom.name[4:], arguments)
        case Lib():
            return libraries.call(frame, f"{atom.name}.__call__" if atom.instance else atom.name, arguments)
        case Ref() if isinstance(obj.kind, Func):
            return frame.invoke(obj.kind.unit, arguments, obj, doubt)
        case Ref() if obj.kind == PARTIAL and atom not in frame.open_partials:
            return _call_partial(frame, atom, arguments, doubt)
    if (unit := instances.class_of(frame, atom)) and classes.member(frame.program, unit, "__call__", None):
        return _on_instance(frame, unit, Value((atom,)), "__call__", arguments)
    frame.outputs.calls[frame.index] = False
    frame.outputs.passes_input_on |= any(map(is_input, frame.all_taints(arguments.values())))
    if units := registries.callees(frame):
        doubt = Assumption.GUESSED_CALLEE.that("the function that is looked up is this one")
        return frame.either([partial(frame.invoke, one, arguments, None, doubt) for one in units]) or UNKNOWN
    callee = frame.body.instructions[frame.index].args[:1]
    written = frame.body.instructions[callee[0]].name if callee else ""
    return libraries.unmodelled(frame, f"{UNRESOLVED}.{written or 'a function value'}", arguments)


def _call_partial(frame: Frame, ref: Ref, arguments: Arguments, doubt: str) -> Outcome:
    obj = frame.deref(ref)
    given = arguments.after(*[obj.fields[position] for position in range(obj.length or 0)])
    kept = {key: value for key, value in obj.fields.items() if isinstance(key, str) and key != FUNCTION}
    given.keywords = kept | given.keywords
    frame.open_partials.add(ref)
    outcome = call(frame, obj.fields[FUNCTION], given, doubt)
    frame.open_partials.remove(ref)
    return outcome


def _on_instance(frame: Frame, unit: Unit, receiver: Value, name: str, arguments: Arguments) -> Outcome:
    program, pointees = frame.program, frame.pointees(receiver)
    member = classes.member(program, unit, name, None)
    if member and not pointees and _only_acts_on_columns(frame, unit, arguments):
        return UNKNOWN
    if name in instances.redefined(program, unit):
        frame.need_subclass(receiver)
    is_method = (
        member and isinstance(member.meaning[0], Func) and not (pointees and name in pointees[0].fields)
    )
    options: list[Callable[[], Outcome]] = []
    if member and is_method:
        options.append(partial(_member_call, frame, member, unit, receiver, arguments, ""))
    is_exact = bool(pointees) and not pointees[0].is_open
    subclasses = () if is_exact else classes.descendants(program, unit)
    if subclasses and (found := _overrides(program, unit, name)):
        doubt = (
            Assumption.GUESSED_CALLEE.that(f"the receiver is of one of {len(found)} classes")
            if len(found) > MAX_CANDIDATE_CLASSES
            else ""
        )
        if len(found) <= MAX_CANDIDATE_CLASSES or (
            len(found) <= MAX_OVERRIDES and _carries_input(frame, arguments)
        ):
            options += [
                partial(_member_call, frame, one, one.owner, receiver, arguments, doubt) for one in found
            ]
        elif methods := _methods(found):
            options.append(
                partial(guessed_calls.call, frame, methods, arguments.on(receiver), lambda _: doubt)
            )
    if not pointees and not subclasses and "typing.Protocol" in classes.library_bases(program, unit):
        return _on_unknown(frame, Value(UNKNOWN.atoms, receiver.taints), name, arguments)
    if options:
        # An abstract method raises, but the instance may be of a class that implements it.
        return frame.either(options) or (
            UNKNOWN if subclasses or (not is_exact and _is_abstract(frame, member)) else None
        )
    inherited = instances.inherited_name(frame, unit, name)
    held = attributes.load_from(frame, receiver.atoms[0], name, ())
    if held.atoms != UNKNOWN.atoms or not inherited:
        return call(frame, held, arguments)
    return libraries.call(frame, inherited, arguments.on(receiver))


def _only_acts_on_columns(frame: Frame, unit: Unit, arguments: Arguments) -> bool:
    """Of a record as it was loaded. The method is solved by itself once a column holds input."""
    is_statement = frame.body.instructions[frame.index].op is Op.METHOD and frame.index not in frame.users
    return is_statement and orm.is_model(frame.program, unit) and not frame.all_taints(arguments.values())


@remembered(on_cycle=())
def _overrides(program: Program, unit: Unit, name: str) -> tuple[classes.Member, ...]:
    members = (
        (subclass, classes.member(program, subclass, name, None))
        for subclass in classes.descendants(program, unit)
    )
    return tuple(
        member
        for subclass, member in members
        if member
        and member.owner == subclass
        and (is_test_file(unit.path) or not is_test_file(subclass.path))
    )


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
        return call(frame, frame.invoke(first.unit, Arguments([receiver])) or UNKNOWN, arguments)
    method, supplied = attributes.method_of(frame, member, unit, receiver)
    return call(frame, method, arguments.after(supplied) if supplied else arguments, doubt)


def _on_super(frame: Frame, proxy: HeapObject, name: str, arguments: Arguments) -> Outcome:
    receiver, after = proxy.fields[0], proxy.fields[1].atoms[0]
    assert isinstance(after, Class)
    if instances.HAS_MIXIN in instances.redefined(frame.program, after.unit):
        frame.need_subclass(receiver)
    units = [
        atom.unit if isinstance(atom, Class) else instances.class_of(frame, atom) for atom in receiver.atoms
    ]
    unit = next((one for one in units if one and after in classes.lineage(frame.program, one)), after.unit)
    if member := classes.member(frame.program, unit, name, after.unit):
        return _member_call(frame, member, unit, receiver, arguments, "")
    if name == "__init__":
        return construction.initialise(frame, unit, receiver, arguments)
    inherited = instances.inherited_name(frame, unit, name) or f"{UNRESOLVED}.{name}"
    return libraries.call(frame, inherited, arguments.on(receiver))


def _on_class(frame: Frame, unit: Unit, name: str, arguments: Arguments) -> Outcome:
    inherited = instances.inherited_name(frame, unit, name)
    if inherited is None or classes.member(frame.program, unit, name, None):
        return call(frame, attributes.load_from(frame, Class(unit), name, ()), arguments)
    return libraries.call(frame, inherited, arguments.on(Value((Class(unit),))))


def _on_string(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value:
    if behaviour := frame.library.behaviour(f"str.{name}"):
        sinks.check_call(frame, behaviour, arguments.on(receiver))
    return strings.call_method(frame, receiver, name, arguments)


def _on_library(frame: Frame, kind: Lib, receiver: Value, name: str, arguments: Arguments) -> Outcome:
    dotted = frame.library.member(kind.name, name)
    behaviour = frame.library.behaviour(dotted)
    is_built_in = name in strings.METHODS or name in container_methods.METHODS
    may_be_data = receiver.taints and (is_built_in or from_sources(receiver.taints))
    if may_be_data and not (behaviour and not behaviour.guessed):
        return _on_unknown(frame, receiver, name, arguments)
    if (
        not kind.instance
        and kind.name in ("str", "bytes")
        and arguments.positional
        and name in strings.METHODS
    ):
        first, *others = arguments.positional
        return _on_string(frame, first, name, Arguments(others, arguments.keywords))
    return libraries.call(frame, dotted, arguments.on(receiver))


def _on_unknown(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Outcome:
    """Goes by the method's name."""
    if name in container_methods.METHODS and not (name in strings.METHODS and not frame.pointees(receiver)):
        if behaviour := frame.library.behaviour(f"{UNRESOLVED}.{name}"):
            sinks.check_call(frame, behaviour, arguments.on(receiver))
        return container_methods.call_method(frame, receiver, name, arguments)
    if name in strings.METHODS and not _is_no_string_method(frame, name, arguments):
        return _on_string(frame, receiver, name, arguments)
    frame.outputs.calls[frame.index] = False
    options: list[Callable[[], Outcome]] = []
    members = (
        ()
        if from_sources(receiver.taints) or frame.is_flow_insensitive
        else guessed_calls.candidates(frame.program, frame.unit.path, name)
    )
    members = tuple([one for one in members if _accepts(frame, one, arguments)])
    is_followed = bool(members) and _carries_input(frame, arguments)
    for one in members if is_followed else ():
        instance = Value((Instance(one.owner),))
        options.append(
            partial(_member_call, frame, one, one.owner, instance, arguments, _guessed_class(one.owner))
        )
    if members and not is_followed:
        options.append(
            partial(guessed_calls.call, frame, _methods(members), arguments.on(receiver), _guessed_method)
        )
    if not options or frame.library.behaviour(f"{UNRESOLVED}.{name}"):
        options.append(partial(libraries.call, frame, f"{UNRESOLVED}.{name}", arguments.on(receiver)))
    elif receiver.taints and is_followed:
        options.append(partial(libraries.unmodelled, frame, f"{UNRESOLVED}.{name}", Arguments().on(receiver)))
    return frame.either(options) or UNKNOWN


def _is_no_string_method(frame: Frame, name: str, arguments: Arguments) -> bool:
    """Of a string's methods, only those that format take an object, as `store.find(query)` does."""
    given = [atom for value in arguments.values() for atom in value.atoms]
    return (
        name not in ("format", "format_map", "join")
        and any(instances.class_of(frame, atom) for atom in given)
        and bool(listed(frame.program, "method", name))
    )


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


def _carries_input(frame: Frame, arguments: Arguments) -> bool:
    """Whether the arguments are known to hold input, or a request that input can be read from."""
    values = arguments.values()
    return any(map(is_input, frame.all_taints(values))) or any(
        libraries.is_request(frame, one) for one in values
    )


def _methods(members: Sequence[classes.Member]) -> list[Unit]:
    return [first.unit for one in members if isinstance(first := one.meaning[0], Func)]


def _guessed_class(owner: Unit) -> str:
    return Assumption.GUESSED_CALLEE.that(f"the receiver, of unknown type, is a {owner.short_name}")


def _guessed_method(method: Unit) -> str:
    return _guessed_class(Unit(method.path, method.name.rpartition(".")[0]))


def _objects(frame: Frame, value: Value) -> list[HeapObject]:
    return [obj for obj in frame.pointees(value) if not containers.is_container(obj.kind)]
