"""Calls to code outside the workspace, which rows describe."""

import re
from collections.abc import Hashable

from lsp_server.engine.ir import Op
from lsp_server.engine.models.call_rows import Model, Slot
from lsp_server.engine.models.library import UNRESOLVED, Behaviour
from lsp_server.engine.models.loading import choices
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Atom, Class, Instance, Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import HeapObject
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.slots import ANY_KEY, inside
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import exposed, restated, stepped
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NONE,
    NOTHING,
    UNKNOWN,
    Ref,
    Value,
    join,
    join_all,
    only_constant,
    or_unknown,
)
from lsp_server.engine.taint.library import (
    callbacks,
    keyed_stores,
    members,
    pages,
    primitives,
    propagation,
    row_tests,
    sanitizers,
    sinks,
)
from lsp_server.engine.taint.python import guards, objects, placement, sources

LOOKUP = re.compile(r"_?a?(get|find|fetch|look_?up|query|select|retrieve)(_|[A-Z]|\Z)")
"""The names of calls that choose something by what they are given."""
_FORGED = Assumption.SIGNATURE.that("the token can be forged, or was signed with the attacker's text in it")


def call(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    frame.outputs.calls.setdefault(frame.index, not name.startswith(UNRESOLVED))
    behaviour = frame.library.behaviour(name)
    sinks.check_incidental(frame, name, arguments)
    if behaviour is None or behaviour.guessed or not behaviour.sinks:
        sinks.check_shape(frame, name, arguments)
    if behaviour is None:
        return unmodelled(frame, name, arguments)
    sinks.check_call(frame, behaviour, arguments)
    if behaviour.call:
        result = _modelled(frame, behaviour, behaviour.call, arguments)
    elif behaviour.sanitizers:
        result = Value(UNKNOWN.atoms, propagation.passed_through(frame, name, _data(arguments)))
    elif (
        behaviour.sinks
        or behaviour.call_sources
        or behaviour.conditions
        or behaviour.flows
        or behaviour.registers
    ):
        result = Value(_result_atoms(name))
    else:
        result = unmodelled(frame, name, arguments)
    return result and after_call(frame, behaviour, arguments, result)


def after_call(frame: Frame, behaviour: Behaviour, arguments: Arguments, result: Value) -> Value:
    """Applies the templates' rows to a result, also that of a function of the workspace."""
    library, callee = frame.library, propagation.display_name(behaviour.name)
    for flow, bit in behaviour.flows:
        taints = frame.derived(frame.all_taints(arguments.pick(flow.origin)), f"through {callee}")
        moved = Value(UNKNOWN.atoms, restated(taints, safe=library.everything & ~bit))
        if flow.target == "return":
            result = join(result, moved)
        for target in arguments.pick(flow.target) if flow.target != "return" else ():
            objects.write(frame, objects.as_object(frame, target), [ANY_KEY], moved)
    for sink, _ in behaviour.sinks:
        if sinks.is_spared(frame, sink):
            kept = frame.derived(frame.all_taints(arguments.pick(sink.argument)), f"through {callee}")
            result = Value(result.atoms, kept)
    if behaviour.sanitizers:
        result = sanitizers.sanitized(frame, behaviour, arguments, result)
    for source, mask in behaviour.call_sources:
        guess = Assumption.GUESSED_CALLEE.that(f"{callee} is what its name suggests")
        taints = sources.of_row(frame, behaviour.name, source, mask, doubt=guess if behaviour.guessed else "")
        if behaviour.call and behaviour.call.primitive == "parsed_arguments":
            result = objects.mapping(
                frame, frame.pointees(result)[0].fields, Value(UNKNOWN.atoms, taints), UNKNOWN
            )
        else:
            result = Value(or_unknown(result).atoms, result.taints + taints)
    rows = [
        (row, mask)
        for row, mask in behaviour.conditions
        if not row_tests.any_may_hold(frame, row.unless, arguments)
    ]
    return guards.conditions(frame, rows, arguments, result)


def unmodelled(frame: Frame, name: str, arguments: Arguments) -> Value:
    """Assumes that the result holds what was given, and that a function that was given is called."""
    given = arguments.values()
    functions = [value for value in given if objects.is_function(frame, value)]
    callee = propagation.display_name(name)
    doubt = Assumption.UNMODELLED_CALL.that(
        f"{callee} has no model, and is taken to pass on what it is given"
    )
    # A key is no part of the row that it selects.
    owner, _, last = name.rpartition(".")
    is_lookup = (
        arguments.receiver and (owner == UNRESOLVED or not owner.isidentifier()) and LOOKUP.match(last)
    )
    data = _data(Arguments(receiver=arguments.receiver) if is_lookup else arguments)
    taints = frame.derived(frame.all_taints(data), f"through {callee}", doubt)
    result = Value(_result_atoms(name), restated(taints, marks=Mark.OPAQUE) if taints else ())
    for function in functions:
        if taints or frame.deep_taints(function, into_functions=True):
            result = join(result, Value((), frame.deep_taints(call_back(frame, function, result))))
    for value in given:
        objects.havoc(frame, value)
    if arguments.receiver and _is_mutator_call_on_new_object(frame) and (kept := frame.all_taints(given)):
        doubt = Assumption.UNMODELLED_CALL.that(
            f"{callee} has no model, and is taken to keep what it is given"
        )
        kept = frame.derived(kept, f"given to {callee}", doubt)
        objects.add(
            frame, objects.as_object(frame, arguments.receiver), Value(UNKNOWN.atoms, kept), once=False
        )
    if functions and functions[0] is given[0] and not taints:
        return functions[0]
    return result


def call_back(frame: Frame, function: Value, data: Value) -> Value:
    given = Value(UNKNOWN.atoms, data.taints)
    return frame.call(function, Arguments(more=given)) or UNKNOWN


def is_carrier(program: Program, kind: Atom) -> bool:
    """Whether input can be read from such an object."""
    if isinstance(kind, Class | Instance):
        return any(base in program.library.carriers for base in classes.library_bases(program, kind.unit))
    return isinstance(kind, Lib) and kind.name in program.library.carriers


def _modelled(frame: Frame, behaviour: Behaviour, model: Model, arguments: Arguments) -> Value | None:
    name = behaviour.name
    if model.never_returns:
        return None
    sinks.quote_in_error(frame, frame.all_taints(arguments.pick(model.quotes_in_errors)))
    if arguments.receiver and (model.primitive or model.keeps or model.renders or model.loads):
        frame.need(arguments.receiver, Need.SHAPE | Need.ALWAYS)
    if model.primitive:
        return primitives.PRIMITIVES[model.primitive](frame, name, arguments)
    if model.renders and (text := pages.render(frame, model.renders, arguments)):
        return text
    if model.sets_page_global:
        for message in arguments.pick(model.sets_page_global[0]):
            frame.store(
                inside(pages.GLOBALS, model.sets_page_global[1]), Value((), frame.deep_taints(message))
            )
    if model.calls:
        return callbacks.call(frame, model.calls, arguments)
    if model.stores and model.stores.place:
        keyed_stores.store(frame, model.stores, arguments)
    elif model.stores and arguments.receiver:
        _store(frame, model.stores, arguments)
    taints = propagation.passed_through(frame, name, arguments.pick(model.flows))
    taints = placement.placed_in(frame.library, taints, model.place)
    if model.verifies and not row_tests.any_may_hold(frame, model.unless, arguments):
        taints = stepped(taints, frame.step(f"through {propagation.display_name(name)}", _FORGED))
    if model.decodes:
        taints = exposed(frame.derived(taints, "decoded here"), frame.library.needs.whole(-1))
        taints = restated(taints, marks=Mark.STRUCTURED) if model.type == "dict" else taints
    is_part_of_path = name.rpartition(".")[2] in _deciding_parts(frame)
    if taints and not is_part_of_path:
        taints = restated(
            taints, marks=Mark.RESOLVED_PATH if model.resolves_path else 0, unmarks=Mark.RESOLVED_PATH
        )
    if model.type == "self" and arguments.receiver:
        return Value(arguments.receiver.atoms, taints)
    if model.type == "instance" and arguments.receiver:
        return Value(tuple(Instance(a.unit) if isinstance(a, Class) else a for a in arguments.receiver.atoms))
    result = Value(_result_atoms(name) if model.type == "result" else members.typed(model.type), taints)
    if model.loads and model.loads.place:
        result = keyed_stores.load(frame, model.loads, arguments, result)
    elif model.loads and arguments.receiver:
        key = _key(model.loads, arguments)
        result = join_all(
            [result, *[objects.read(frame, obj, key) for obj in frame.pointees(arguments.receiver)]]
        )
    if model.keeps:
        for value in arguments.values():
            frame.need(value, Need.LITERAL | Need.TYPE | Need.ALWAYS)
        settings: dict[Hashable, Value] = {}
        for obj in frame.pointees(arguments.receiver or NOTHING):
            settings |= obj.fields
        settings.update([*enumerate(arguments.positional), *arguments.keywords.items()])
        if not choices(model.flows):
            settings = {key: Value(value.atoms) for key, value in settings.items()}
        result = frame.new(HeapObject(result.atoms[0], settings))
    return result


def _store(frame: Frame, slot: Slot, arguments: Arguments) -> None:
    target = objects.as_object(frame, arguments.receiver or UNKNOWN)
    value = objects.stored(frame, arguments.get(slot.value) or NONE)
    if slot.key:
        objects.write(frame, target, [_key(slot, arguments)], value)
    else:
        objects.add(frame, target, value, once=False)


def _key(slot: Slot, arguments: Arguments) -> Hashable:
    given = [arguments.get(position) or UNKNOWN for position in slot.key]
    if len(given) == 1:
        keys = objects.keys_for(given[0])
        return keys[0] if len(keys) == 1 else ANY_KEY
    known = [only_constant(value) for value in given]
    return tuple(one and one.value for one in known) if all(known) else ANY_KEY


def _data(arguments: Arguments) -> list[Value]:
    return (
        [arguments.receiver, *arguments.values()]
        if arguments.receiver
        and (arguments.receiver.taints or not all(isinstance(atom, Lib) for atom in arguments.receiver.atoms))
        else arguments.values()
    )


def _deciding_parts(frame: Frame) -> list[str]:
    return [part for template, _ in frame.library.kinds.values() for part in template.deciding_parts]


def _result_atoms(name: str) -> tuple[Atom, ...]:
    if name.startswith(UNRESOLVED) or name.count(".") >= members.MAX_NAME_PARTS or name.count("()") > 2:
        return (ANYTHING,)
    return (Lib(name if name.rpartition(".")[2][:1].isupper() else f"{name}()", instance=True),)


def _is_mutator_call_on_new_object(frame: Frame) -> bool:
    """As in `query.where(text)`, whose result nothing uses, on an object that this function made."""
    instructions = frame.body.instructions
    current = instructions[frame.index]
    if current.op is not Op.METHOD or instructions[current.args[0]].op not in (Op.CALL, Op.METHOD):
        return False
    return frame.index not in frame.users


def is_request(frame: Frame, value: Value) -> bool:
    return any(
        is_carrier(frame.program, frame.deref(atom).kind if type(atom) is Ref else atom)
        for atom in value.atoms
    )
