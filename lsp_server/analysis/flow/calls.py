"""Finds what a call means, and applies the summaries of the workspace's own functions."""

from collections.abc import Callable, Hashable
from functools import partial

from msgspec.structs import replace

from lsp_server.analysis.flow import (
    attributes,
    binding,
    construction,
    containers,
    exchange,
    expressions,
    libraries,
    objects,
    sinks,
    solver,
    strings,
    variables,
)
from lsp_server.analysis.flow.arguments import Arguments
from lsp_server.analysis.flow.frame import Frame
from lsp_server.analysis.flow.heap import FUNCTION, PARTIAL, SUPER, Thing
from lsp_server.analysis.flow.results import WIDENING_DEPTH, Context, Slot, Summary
from lsp_server.analysis.flow.taint import Mark, Step, distinct, stepped
from lsp_server.analysis.flow.values import NULL, UNKNOWN, Instance, Ref, Value, pattern_of, with_taints
from lsp_server.analysis.ir import Function
from lsp_server.analysis.program import classes
from lsp_server.analysis.program.names import enclosing
from lsp_server.analysis.program.program import fact, function, listed, signature
from lsp_server.analysis.program.symbols import Atom, Class, Const, Func, Lib, Namespace, Unit
from lsp_server.analysis.rules.library import UNRESOLVED
from lsp_server.workspace.snapshot import kind_of

MAX_NAMESAKES = 3
"""A method on a receiver of unknown type is followed if no more families of classes define it."""
MAX_OVERRIDES = 24

Outcome = Value | None
"""None where the call never returns."""


def call(frame: Frame, callee: Value, arguments: Arguments, doubt: str = "") -> Outcome:
    atoms = [atom for atom in callee.atoms if not isinstance(atom, Const)]
    return frame.either([partial(_call_atom, frame, atom, arguments, doubt) for atom in atoms])


def call_method(frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Outcome:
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
        elif containers.has_method(frame, atom, name):
            held.append(atom)
        elif isinstance(kind, Lib):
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


def invoke(
    frame: Frame, unit: Unit, arguments: Arguments, closure: Thing | None = None, doubt: str = ""
) -> Outcome:
    """Calls a function of the workspace."""
    head = signature(frame.program, unit)
    if head is None:
        return libraries.unmodelled(frame, f"{UNRESOLVED}.{unit.short_name}", arguments)
    frame.outputs.calls.setdefault(frame.index, True)
    frame.invoked.add(unit)
    cells = [closure.fields.get(number, UNKNOWN) for number in range(len(head.free))] if closure else []
    behaviour = sinks.users_behaviour(frame.program, unit, "") if frame.library.has_users_rows else None
    if behaviour is None:
        return _apply(frame, unit, head, arguments, cells, doubt)
    seen = _as_rows_see_it(frame, unit, head, arguments)
    sinks.check_call(frame, behaviour, seen)
    result = _apply(frame, unit, head, arguments, cells, doubt)
    return libraries.after_call(frame, behaviour, seen, result or UNKNOWN)


def _apply(
    frame: Frame, unit: Unit, head: Function, arguments: Arguments, cells: list[Value], doubt: str
) -> Outcome:
    program, own = frame.program, frame.context
    inputs = [*binding.bind(frame, unit, head, arguments, cells), *cells]
    exported = exchange.Exporter(frame, as_arguments=True, widen=own.depth + 1 >= WIDENING_DEPTH)
    picture = exported.picture(inputs)
    has_input = any(not slot[0].status.marks & Mark.STORED for slot in exported.slots)
    always = kind_of(unit.path) == "template" or (unit.short_name == "__init__" and own.arguments is not None)
    if own.fuel == 0 or not (has_input or own.spare_calls or always or fact(program, ("loud", unit))):
        return _unseen(frame, unit, head, arguments, inputs)
    context = Context(
        picture,
        frame.budget.spare_calls if has_input else max(own.spare_calls - 1, 0),
        min(own.depth + 1, WIDENING_DEPTH),
        None if own.fuel is None else own.fuel - 1,
        frame.escapes,
    )
    solution = solver.solve(program, unit, context)
    step = Step(frame.unit, frame.index, f"passed to {_title(unit)}", doubt)
    frame.outputs.callees.append((unit, context))
    for number, slot in enumerate(exported.slots):
        frame.outputs.flows += [(taint, Slot(unit, context, number)) for taint in stepped(slot, step)]
    if solution is None and own.fuel is None:
        solution = solver.solve(program, unit, replace(context, fuel=1 if has_input else 0))
    if solution is None or solution.failure:
        return _unseen(frame, unit, head, arguments, inputs)
    variables.forget_assignments(frame)
    value = _returned(
        frame, exchange.Importer(frame, exported, solution.summary, step), solution.summary, inputs
    )
    return value and expressions.with_hint(program, enclosing(unit, head), head.returns, value)


def _returned(frame: Frame, importer: exchange.Importer, summary: Summary, inputs: list[Value]) -> Outcome:
    frame.raised = (
        distinct((*frame.raised, *importer.taints(summary.raised))) if summary.raised else frame.raised
    )
    if summary.value is None:
        return None
    importer.apply()
    for position, shape in summary.grown:
        for grown in frame.things(importer.value(shape)):
            target = objects.as_object(frame, inputs[position])
            for ref in [atom for atom in target.atoms if isinstance(atom, Ref)]:
                frame.put(ref, exchange.absorbed(frame.thing(ref), grown))
    frame.computed.update(summary.value.atoms)
    return importer.value(summary.value)


def _unseen(frame: Frame, unit: Unit, head: Function, arguments: Arguments, inputs: list[Value]) -> Value:
    """A call whose body is not looked at: its result may hold whatever it was given."""
    for value in inputs:
        objects.unsettle(frame, value)
    variables.forget_assignments(frame)
    doubt = f"{_title(unit)} returns what it is given"
    taints = frame.derived(frame.all_taints(arguments.values()), f"through {_title(unit)}", doubt)
    return expressions.with_hint(
        frame.program, enclosing(unit, head), head.returns, with_taints(UNKNOWN, taints)
    )


def _call_atom(frame: Frame, atom: Atom, arguments: Arguments, doubt: str) -> Outcome:
    match atom:
        case Func():
            return invoke(frame, atom.unit, arguments, None, doubt)
        case Class():
            return construction.construct(frame, atom.unit, arguments)
        case Lib():
            return libraries.call(frame, f"{atom.name}.__call__" if atom.instance else atom.name, arguments)
        case Ref() if isinstance((thing := frame.thing(atom)).kind, Func):
            return invoke(frame, thing.kind.unit, arguments, thing, doubt)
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
    given = frame.all_taints(arguments.values())
    frame.outputs.passes_input_on |= any(not taint.status.marks & Mark.STORED for taint in given)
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
        overrides = [(heir, classes.member(program, heir, name, None)) for heir in heirs]
        for heir, found in [(heir, found) for heir, found in overrides if found and found.owner == heir][
            :MAX_OVERRIDES
        ]:
            options.append(partial(_member_call, frame, found, heir, receiver, arguments, ""))
    if options:
        # An abstract method raises, but the instance may be of a class that implements it.
        return frame.either(options) or (
            UNKNOWN if heirs or not is_exact and _is_abstract(frame, member) else None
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
        return call(frame, invoke(frame, first.unit, Arguments([receiver])) or UNKNOWN, arguments)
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
        for unit in _namesakes(frame, name):
            member = classes.member(frame.program, unit, name, None)
            doubt = f"the receiver, of unknown type, is a {unit.short_name}"
            if member and _accepts(frame, member, arguments):
                instance = Value((Instance(unit),))
                options.append(partial(_member_call, frame, member, unit, instance, arguments, doubt))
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
    return any(not taint.status.marks & Mark.STORED for taint in frame.all_taints(values)) or any(
        libraries.is_carrier(frame.program, frame.thing(atom).kind if isinstance(atom, Ref) else atom)
        for value in values
        for atom in value.atoms
    )


def _objects(frame: Frame, value: Value) -> list[Thing]:
    return [thing for thing in frame.things(value) if not containers.is_container(thing.kind)]


def _as_rows_see_it(frame: Frame, unit: Unit, head: Function, arguments: Arguments) -> Arguments:
    """Without self, and with each argument under both its position and its name."""
    is_method = classes.class_of_method(frame.program, unit, head) and classes.method_kind(head) != "static"
    skipped = 1 if is_method and arguments.positional else 0
    seen = Arguments(
        arguments.positional[skipped:], dict(arguments.keywords), arguments.more, arguments.more_keywords
    )
    seen.receiver = arguments.positional[0] if skipped else None
    for position, parameter in enumerate(head.parameters[skipped:]):
        if parameter.kind in ("either", "positional") and position < len(seen.positional):
            seen.keywords[parameter.name] = seen.positional[position]
        elif parameter.kind == "either":
            seen.positional.append(seen.keywords.get(parameter.name, UNKNOWN))
    return seen


def _title(unit: Unit) -> str:
    if not unit.name:
        return unit.path
    parts = [part.partition("#")[0] for part in unit.name.split(".")]
    return f"{parts[-2] if parts[-1] == '__init__' and len(parts) > 1 else parts[-1]}()"
