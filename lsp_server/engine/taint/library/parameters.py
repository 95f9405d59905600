"""What a function is given when anyone may call it: a request, routed input, or something unknown."""

from typing import Any

from lsp_server.engine import ir
from lsp_server.engine.frameworks import shapes
from lsp_server.engine.frameworks.inputs import Input, inputs_of
from lsp_server.engine.models.alphabets import alphabet_of
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.code import users_behaviour
from lsp_server.engine.resolve.program import signature
from lsp_server.engine.resolve.routes.conventions import entry_for_parameter
from lsp_server.engine.resolve.routes.handlers import handlers_of
from lsp_server.engine.resolve.symbols import Class, Func, Instance, Lib, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import GENERATOR, HeapObject
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints, is_input, projected, qualified, restated
from lsp_server.engine.taint.domain.values import ANY_TEXT, UNKNOWN, Value, join_all, with_taints
from lsp_server.engine.taint.library import regexes
from lsp_server.engine.taint.python import (
    binding,
    containers,
    declared_types,
    expressions,
    objects,
    protection,
    sources,
)

_TEXT = Lib("str", instance=True)


def parameter(frame: Frame, position: int) -> Value:
    declared, context = frame.body.parameters[position], frame.context
    if frame.is_flow_insensitive:
        value = _receiver(frame) if position == 0 else UNKNOWN
    elif position < len(context.arguments):
        value = context.arguments[position]
    else:
        value = binding.unknown_parameter(position)
    if context.caller != "framework":
        return _hinted(frame, declared, value)
    inputs = inputs_of(frame.program, frame.unit, position) if handlers_of(frame.program, frame.unit) else ()
    values = [_input(frame, one) for one in inputs]
    value = join_all(values) if values else _hinted(frame, declared, value)
    return with_taints(value, value.taints + _from_rows(frame, declared.name))


def _input(frame: Frame, given: Input) -> Value:
    if not isinstance(given.shape, shapes.Described):
        mask = frame.library.web_input & ~_mask_of(frame, given.harmless)
        return shaped(frame, given.shape, frame.source(given.source, "remote", mask, doubt=given.doubt))
    items: dict[Any, Value] = {}
    for key in given.shape.keys:
        name = f"{given.shape.type}.{key}"
        rows = behaviour.attribute_sources if (behaviour := frame.library.behaviour(name)) else []
        each = [sources.of_row(frame, name, row, mask, name, given.doubt) for row, mask in rows]
        items[key] = Value(UNKNOWN.atoms, tuple(taint for taints in each for taint in taints))
    return objects.mapping(frame, items, UNKNOWN, UNKNOWN)


def _mask_of(frame: Frame, claim_types: tuple[str, ...]) -> int:
    return sum(kind.bit for name, kind in frame.library.kinds.items() if name in claim_types)


def _receiver(frame: Frame) -> Value:
    """For working out the initial value of a field."""
    owner = classes.class_of_method(frame.program, frame.unit, frame.body)
    kind = classes.method_kind(frame.body)
    if owner is None or kind == "static":
        return UNKNOWN
    return (
        Value((Class(owner),)) if kind == "class" else frame.new(HeapObject(Class(owner), {}, is_open=True))
    )


def shaped(frame: Frame, shape: shapes.Shape, taints: Taints) -> Value:
    """The value that a framework makes of input with these taints."""

    def parts(named: tuple[tuple[str, shapes.Shape], ...]) -> dict[Any, Value]:
        return {name: shaped(frame, one, projected(taints, name, frame.index)) for name, one in named}

    match shape:
        case shapes.Text():
            return _text(frame, shape, taints)
        case shapes.Closed(types) | shapes.Request(types):
            return Value(types) if types else UNKNOWN
        case shapes.Record(unit, fields):
            return frame.new(HeapObject(Class(unit), parts(fields)))
        case shapes.Constructed(unit, arguments):
            return frame.call(Value((Class(unit),)), Arguments([], parts(arguments))) or UNKNOWN
        case shapes.Items(element):
            return objects.collection(frame, shaped(frame, element, taints))
        case shapes.Keyed(items, rest):
            return objects.mapping(frame, parts(items), shaped(frame, rest, taints), UNKNOWN)
        case shapes.Provided(unit, types):
            value = _provided(frame, unit)
            return Value(types, value.taints) if types and value.atoms == UNKNOWN.atoms else value
    assert isinstance(shape, shapes.Either)
    return join_all([shaped(frame, one, taints) for one in shape.options])


def _text(frame: Frame, text: shapes.Text, taints: Taints) -> Value:
    safe = frame.library.injections if text.is_converted else 0
    content = restated(taints, marks=Mark.IN_FILE) if text.is_path else ()
    taints = restated(taints, safe=safe | _mask_of(frame, text.harmless)) + content
    for pattern, method in text.matches:
        if alphabet := alphabet_of(pattern):
            taints = protection.protected(
                frame, taints, regexes.when_matched(frame.library, alphabet, method)
            )
    atoms = tuple(ANY_TEXT if atom == _TEXT else atom for atom in text.types)
    # A callee's check on the parameter's own instruction would be taken for one on its result.
    value = Value(
        atoms or UNKNOWN.atoms, projected(taints, "input", frame.index) if text.validators else taints
    )
    for validator in text.validators:
        value = _validated(frame, validator, value)
    for doubt in text.doubts:
        step = frame.step(doubt.note, Assumption.VALIDATOR.that(doubt.assumption))
        value = with_taints(value, qualified(value.taints, step))
    return value


def _validated(frame: Frame, validator: shapes.Validator, value: Value) -> Value:
    """What is left of the value after a function that the framework calls with it, perhaps still raw."""
    head = signature(frame.program, validator.unit)
    owner = classes.class_of_method(frame.program, validator.unit, head) if head else None
    receivers = {"cls": Value((Class(owner),)), "self": Value((Instance(owner),))} if owner else {}
    given = {one.name: receivers.get(one.name, UNKNOWN) for one in (head.parameters if head else ())}
    given[validator.parameter] = Value(UNKNOWN.atoms, value.taints)
    result = frame.call(Value((Func(validator.unit),)), Arguments([], given)) or UNKNOWN
    if not validator.converts:
        return frame.current(value)
    return Value(value.atoms if result.taints else UNKNOWN.atoms, frame.deep_taints(result))


def _hinted(frame: Frame, declared: ir.Parameter, value: Value) -> Value:
    if declared.kind in ("*", "**"):
        return value
    value = expressions.with_hint(
        frame.program, names.enclosing(frame.unit, frame.body), declared.annotation, value
    )
    value = declared_types.as_annotated(frame, declared.annotation, value)
    is_unknown = value.atoms == UNKNOWN.atoms and not any(map(is_input, value.taints))
    entry = entry_for_parameter(frame.program, frame.unit.path, declared.name) if is_unknown else None
    return Value((Lib(entry.request, instance=True),), value.taints) if entry else value


def _from_rows(frame: Frame, name: str) -> Taints:
    if not frame.library.has_users_rows:
        return ()
    rows = [frame.library.behaviour(name), users_behaviour(frame.program, frame.unit, name)]
    found = [pair for behaviour in rows if behaviour for pair in behaviour.parameter_sources]
    return tuple([taint for row, mask in found for taint in frame.source(name, row.trust, mask)])


def _provided(frame: Frame, unit: Unit) -> Value:
    value = frame.call_as_framework(unit) or UNKNOWN
    is_generator = any(obj.kind == GENERATOR for obj in frame.pointees(value))
    return containers.element(frame, value) if is_generator else value
