"""What a function is given when anyone may call it: a request, routed input, or something unknown."""

import re
from collections.abc import Hashable

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.models.alphabets import alphabet_of
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.rows import Entry
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.code import users_behaviour
from lsp_server.engine.resolve.program import fact, function, signature
from lsp_server.engine.resolve.symbols import Class, Func, Instance, Lib, Unit, Variable
from lsp_server.engine.taint.flow import (
    attributes,
    construction,
    containers,
    entries,
    exchange,
    expressions,
    guards,
    objects,
    regexes,
    solver,
    validators,
)
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import DICT, GENERATOR, Thing
from lsp_server.engine.taint.flow.results import Route
from lsp_server.engine.taint.flow.taint import Step, Taints, projected, qualified, restated, stepped
from lsp_server.engine.taint.flow.values import ANY_TEXT, UNKNOWN, Value, join_all, with_taints

_MAX_RECORD_DEPTH = 3
_TEXT_CONVERTERS = ("str", "string", "default", "path", "slug")
_UNROUTED = "this function is a view, though no route to it was found"


def parameter(frame: Frame, position: int) -> Value:
    declared = frame.body.parameters[position]
    if frame.context.arguments is not None:
        value = frame.inputs[position]
        if value.taints:
            value = with_taints(value, stepped(value.taints, frame.step(f"received as `{declared.name}`")))
        return _hinted(frame, declared, value)
    owner = classes.class_of_method(frame.program, frame.unit, frame.body)
    kind = classes.method_kind(frame.body) if owner else "static"
    if owner and position == 0 and kind != "static" and declared.kind not in ("*", "**"):
        is_class = kind == "class" or frame.unit.short_name == "__new__"
        return Value((Class(owner),)) if is_class else frame.new(Thing(Class(owner), {}, is_open=True))
    place = position - (kind != "static")
    value = _from_framework(frame, declared, place) or _hinted(frame, declared, UNKNOWN)
    return with_taints(value, value.taints + _from_rows(frame, declared.name))


def _hinted(frame: Frame, declared: ir.Parameter, value: Value) -> Value:
    if declared.kind in ("*", "**"):
        return value
    value = expressions.with_hint(
        frame.program, names.enclosing(frame.unit, frame.body), declared.annotation, value
    )
    entry = _entry_for_name(frame, declared.name) if value == UNKNOWN else None
    return Value((Lib(entry.request, instance=True),)) if entry else value


def _entry_for_name(frame: Frame, name: str) -> Entry | None:
    rows = frame.library.request_parameters.get(name, ())
    return next((entry for entry in rows if entries.imports_fit(frame.program, frame.unit, entry)), None)


def _from_rows(frame: Frame, name: str) -> Taints:
    if not frame.library.has_users_rows:
        return ()
    rows = [frame.library.behaviour(name), users_behaviour(frame.program, frame.unit, name)]
    found = [pair for behaviour in rows if behaviour for pair in behaviour.parameter_sources]
    return tuple([taint for row, mask in found for taint in frame.source(name, row.trust, mask)])


def _from_framework(frame: Frame, declared: ir.Parameter, place: int) -> Value | None:
    handlers = [
        h
        for h in entries.handlers_of(frame.program, frame.unit)
        if h.entry.request or h.entry.inputs != "none"
    ]
    if not handlers and (guess := _unrouted_view(frame, declared)):
        handlers = [guess]
    values = []
    for handler in handlers:
        entry = handler.entry
        if entry.request and place == 0 and declared.kind not in ("*", "**"):
            values.append(_request(frame, entry))
        elif entry.inputs != "none" and (
            place >= entry.skip + bool(entry.request) or declared.kind in ("*", "**", "keyword")
        ):
            values += [
                found
                for route in handler.routes or (None,)
                if (found := _input(frame, handler, route, declared, place))
            ]
    return join_all(values) if values else None


def _request(frame: Frame, entry: Entry) -> Value:
    owner = Value((Class(names.enclosing(frame.unit, frame.body)),))
    named = attributes.load(frame, owner, entry.declared_by).atoms if entry.declared_by else ()
    known = tuple(Instance(atom.unit) for atom in named if isinstance(atom, Class))
    return Value(known or (Lib(entry.request, instance=True),))


def _unrouted_view(frame: Frame, declared: ir.Parameter) -> "entries.Handler | None":
    body = frame.body
    entry = _entry_for_name(frame, body.parameters[0].name)
    if (
        entry is None
        or not entry.fallback
        or body.parent
        or declared.default
        or frame.unit.name.startswith("_")
    ):
        return None
    if "views" not in re.split(r"[/._]", frame.unit.path) or not fact(frame.program, ("unused", frame.unit)):
        return None
    return entries.Handler(entry, (None,), doubt=_UNROUTED)


def _input(
    frame: Frame, handler: "entries.Handler", route: str | None, declared: ir.Parameter, place: int
) -> Value | None:
    library, entry = frame.library, handler.entry
    taints = frame.source(f"{entry.name} parameter", "remote", library.web_input, doubt=handler.doubt)
    if declared.kind == "**":
        return routed(frame, route, taints, is_all=entry.inputs == "routed")
    if entry.inputs == "declared":
        return _declared(frame, declared.name, taints)
    safe = (
        _safe_in(frame, route, declared.name, place - entry.skip - bool(entry.request))
        if route is not None
        else 0
    )
    if safe is None and entry.inputs == "routed":
        return None
    value = Value(UNKNOWN.atoms, restated(_converted(frame, route, declared.name, taints), safe=safe or 0))
    if entry.inputs == "validated":
        within = names.enclosing(frame.unit, frame.body)
        return _dependency(frame, entry, within, declared) or _validated(frame, within, declared, value, 0)
    return value


def routed(frame: Frame, route: str | None, taints: Taints, *, is_all: bool) -> Value:
    """The parts of a route by name. With `is_all`, nothing else is input."""
    known = map("".join, re.findall(r"<(?:\w+:)?(\w+)>|\{(\w+)", route or ""))
    fields: dict[Hashable, Value] = {
        name: Value(
            UNKNOWN.atoms,
            restated(
                _converted(frame, route, name, projected(taints, name, frame.index)),
                safe=_safe_in(frame, route or "", name, -1) or 0,
            ),
        )
        for name in known
    }
    return frame.new(
        Thing(DICT, fields, UNKNOWN if is_all and fields else Value(UNKNOWN.atoms, taints), UNKNOWN)
    )


def _declared(frame: Frame, name: str, taints: Taints) -> Value:
    """The class declares the fields of a form's data, and the arguments of a resolver."""
    owner, method = names.enclosing(frame.unit, frame.body), frame.unit.short_name
    if name in ("attrs", "data", "validated_data") and not method.startswith("resolve_"):
        return attributes.declared_fields(frame, Value((Instance(owner),)), taints)
    name = method.removeprefix("validate_") if method.startswith("validate_") else name
    is_closed = []
    for unit in (
        owner,
        owner._replace(name=f"{owner.name}.Arguments"),
        owner._replace(name=f"{owner.name}.Input"),
    ):
        code = body.instructions if (body := function(frame.program, unit)) else []
        for one in code:
            given = [index for label, index in zip(one.labels, one.args[1:], strict=False) if label == name]
            if one.op is Op.BIND and one.name == name and not method.startswith("resolve_"):
                given = [one.args[0]]
            is_closed += [expressions.makes_closed_type(frame.program, code, index) for index in given]
    return UNKNOWN if is_closed and all(is_closed) else Value(UNKNOWN.atoms, taints)


def _converter_of(route: str, name: str) -> str | None:
    """As in `<int:name>`, `<name:int>` or `{name:int}`. None if the route has no such part."""
    word = re.escape(name)
    found = re.search(
        rf"(?<!\?P)<(?:(\w+)(?:\([^)]*\))?:)?{word}(?::(\w+)[^>]*)?>|\{{{word}(?::(\w+))?\}}", route
    )
    return found and (found[1] or found[2] or found[3] or "")


def _converted(frame: Frame, route: str | None, name: str, taints: Taints) -> Taints:
    converter = _converter_of(route or "", name)
    if not converter or converter in _TEXT_CONVERTERS:
        return taints
    return qualified(taints, frame.step("converted here", f"the route's `{converter}` admits free text"))


def _safe_in(frame: Frame, route: str, name: str, place: int) -> int | None:
    """The templates for which the route's pattern makes this part safe. None if it has no such part."""
    library, word = frame.library, re.escape(name)
    if (converter := _converter_of(route, name)) is not None:
        if converter in library.closed_types or converter == "any":
            return library.injections
        return guards.safe_with(library, "-_") if converter == "slug" else 0
    groups = re.findall(r"\((?!\?[:=!])(?:\?P<(\w+)>)?((?:\[[^\]]*\]|\\.|[^()])*)\)", route)
    pattern = next((text for called, text in groups if called == name), None)
    if pattern is None and 0 <= place < len(groups) and not groups[place][0]:
        pattern = groups[place][1]
    if pattern is None and (braced := re.search(rf"\{{{word}:(.+?)\}}(?:/|$)", route)):
        pattern = braced[1]
    if pattern is None:
        return 0 if f"<{name}>" in route else None
    alphabet = alphabet_of(pattern)
    return regexes.safe_when_matched(library, alphabet, "fullmatch") if alphabet else 0


def _markers(declared: ir.Parameter) -> list[ir.Expression]:
    """Calls such as `Query(...)` and `Depends(...)`, as the default or inside `Annotated`."""
    annotation = declared.annotation
    inner = annotation.parts[2:] if annotation and expressions.last_name(annotation) == "Annotated" else ()
    return [one for one in (declared.default, *inner, annotation) if one and one.kind == "call"]


def _provider(frame: Frame, entry: Entry, within: Unit, declared: ir.Parameter) -> Value | None:
    wanted = spelled_out(entry.dependency)
    provider = None
    for marker in _markers(declared):
        if expressions.last_name(marker) in wanted:
            named = marker.parts[1] if len(marker.parts) > 1 else declared.annotation
            provider = expressions.evaluate(frame, within, named) if named else UNKNOWN
    if provider is None and declared.annotation and declared.annotation.kind == "name":
        alias = frame.things(expressions.evaluate(frame, within, declared.annotation))
        for thing in [inner for one in alias for inner in frame.things(one.contents())]:
            if isinstance(thing.kind, Lib) and thing.kind.name.rpartition(".")[2] in wanted:
                provider = thing.fields.get(0, UNKNOWN)
    return provider


def _dependency(frame: Frame, entry: Entry, within: Unit, declared: ir.Parameter) -> Value | None:
    if (provider := _provider(frame, entry, within, declared)) is None:
        return None
    value = UNKNOWN
    for atom in provider.atoms:
        if isinstance(atom, Func):
            frame.outputs.routes.append((atom.unit, Route(frame.library.entries.index(entry), None)))
            value = _provided(frame, atom.unit)
        elif isinstance(atom, Class) and (made := _constructed(frame, entry, atom.unit)):
            value = made
        elif isinstance(atom, Class):
            value = _validated(
                frame,
                within,
                ir.Parameter(declared.name, annotation=declared.annotation),
                Value(
                    UNKNOWN.atoms, frame.source(f"{entry.name} parameter", "remote", frame.library.web_input)
                ),
                0,
            )
    return expressions.with_hint(frame.program, within, declared.annotation, value)


def _constructed(frame: Frame, entry: Entry, unit: Unit) -> Value | None:
    """A class as a dependency: the framework fills the parameters of its `__init__`."""
    member = classes.member(frame.program, unit, "__init__", None)
    first = member.meaning[0] if member else None
    head = signature(frame.program, first.unit) if isinstance(first, Func) else None
    if head is None or member is None:
        return None
    given = {}
    for one in head.parameters[1:]:
        taints = frame.source(
            f"{entry.name} parameter", "remote", frame.library.web_input, (frame.index, one.name)
        )
        given[one.name] = (
            expressions.with_hint(frame.program, member.owner, one.annotation, UNKNOWN)
            if _provider(frame, entry, member.owner, one)
            else _validated(frame, member.owner, one, Value(UNKNOWN.atoms, taints), 0)
        )
    return construction.construct(frame, unit, Arguments([], given))


def _provided(frame: Frame, unit: Unit) -> Value:
    solution = solver.solve(frame.program, unit, solver.generic(frame.program, frame.context.fuel))
    if solution is None or solution.summary.value is None:
        return UNKNOWN
    importer = exchange.Importer(
        frame, exchange.Exporter(frame), solution.summary, Step(frame.unit, frame.index, "")
    )
    importer.apply()
    value = importer.value(solution.summary.value)
    return (
        containers.element(frame, value)
        if any(thing.kind == GENERATOR for thing in frame.things(value))
        else value
    )


def _field_of(frame: Frame, record: Class, data: Value, field: ir.Parameter) -> Value:
    value = objects.part(frame, data, field.name)
    is_vetted = not validators.vetted_fields(frame.program, record.unit).isdisjoint((field.name, "*"))
    return _after_validator(frame, value, field.name) if is_vetted else value


def _after_validator(frame: Frame, value: Value, name: str) -> Value:
    step = frame.step("validated here", f"the validator of `{name}` admits harmful input")
    return with_taints(value, qualified(value.taints, step))


def _validated(frame: Frame, within: Unit, declared: ir.Parameter, data: Value, depth: int) -> Value:
    """The framework has checked the input against the annotation."""
    program, annotation = frame.program, declared.annotation
    for marker in _markers(declared):
        if expressions.last_name(marker).endswith("Validator"):
            data = _after_validator(frame, data, declared.name)
        for label, part in zip(marker.labels, marker.parts[1:], strict=False):
            if (
                label in ("pattern", "regex")
                and isinstance(part.value, str)
                and (alphabet := alphabet_of(part.value))
            ):
                data = with_taints(
                    data,
                    restated(data.taints, safe=regexes.safe_when_matched(frame.library, alphabet, "search")),
                )
    if annotation is None:
        return data
    if expressions.is_closed_type(program, within, annotation):
        return UNKNOWN
    values = []
    for one in expressions.alternatives(annotation):
        meaning = names.dotted_name(program, within, expressions.head_name(one))
        kind = meaning[0] if meaning else None
        if (
            isinstance(kind, Class)
            and depth < _MAX_RECORD_DEPTH
            and (declared_fields := classes.record_fields(program, kind.unit))
        ):
            fields: dict[Hashable, Value] = {
                field.name: _validated(frame, owner, field, _field_of(frame, kind, data, field), depth + 1)
                for owner, field in declared_fields
            }
            values.append(frame.new(Thing(kind, fields)))
        elif one.kind == "subscript" and len(one.parts) == 2:
            inner = _validated(frame, within, ir.Parameter("", annotation=one.parts[1]), data, depth + 1)
            values.append(objects.collection(frame, inner))
        elif expressions.last_name(one).lower() == "dict":
            values.append(Value((DICT,), data.taints))
        elif not isinstance(kind, Variable) and (hint := expressions.annotated_types(program, within, one)):
            is_text = isinstance(kind, Class) or (
                isinstance(kind, Lib) and kind.name.startswith(("pydantic.", "pathlib."))
            )
            values.append(Value(hint, data.taints if is_text else ()))
        else:
            values.append(Value((ANY_TEXT,), data.taints) if one.name == "str" else data)
    return join_all(values) if values else data
