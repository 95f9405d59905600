"""How frameworks call the application: which functions are handlers, and what they return to."""

import re
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import UNRESOLVED, Behaviour
from lsp_server.engine.models.loading import choices, spelled_out
from lsp_server.engine.models.rows import Entry, Rendering
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, fact, imports_of, signature
from lsp_server.engine.resolve.symbols import Class, Func, Lib, Unit
from lsp_server.engine.taint.flow import attributes, binding, expressions, pages, responses, sinks, solver
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import PARTIAL, SEQUENCES
from lsp_server.engine.taint.flow.results import Route
from lsp_server.engine.taint.flow.taint import Mark, restated
from lsp_server.engine.taint.flow.values import UNKNOWN, Ref, Value, only_string

_VARIABLE_PART = re.compile(r"[<{(*]|/:")


class Handler(NamedTuple):
    entry: Entry
    routes: tuple[str | None, ...] = ()
    """None for one that is not known."""
    decorator: ir.Expression | None = None
    doubt: str = ""


@remembered(on_cycle=())
def handlers_of(program: Program, unit: Unit) -> tuple[Handler, ...]:
    """Each way in which a framework calls this function."""
    head = signature(program, unit)
    if head is None or head.kind not in ("function", "lambda"):
        return ()
    found = [
        handler for decorator in head.decorators for handler in _decorated(program, unit, head, decorator)
    ]
    found += _registered(program, unit, None) or _by_module(program, unit, head)
    if owner := classes.class_of_method(program, unit, head):
        registered = _registered(program, owner, unit.short_name)
        routes = routes_of(program, owner)
        for base in classes.library_bases(program, owner):
            behaviour = program.library.behaviour(base)
            for entry, _ in behaviour.derives if behaviour else ():
                if _fits(entry.methods, unit.short_name):
                    found.append(Handler(entry, routes or (None,)))
        found = found or registered
    return tuple(found)


def routes_of(program: Program, unit: Unit) -> tuple[str | None, ...]:
    """Those of a class, or of a function and of its class."""
    head = signature(program, unit)
    if head is None or head.kind == "class":
        routing = [
            one for one in (head.decorators if head else ()) if classes.decorator_name(one).endswith(".route")
        ]
        written = [part.value for one in routing for part in one.parts[1:2] if isinstance(part.value, str)]
        return (
            *written,
            *[route for handler in _registered(program, unit, None) for route in handler.routes],
        )
    owner = classes.class_of_method(program, unit, head)
    own = tuple(route for handler in handlers_of(program, unit) for route in handler.routes)
    return own or (routes_of(program, owner) if owner else ())


@remembered(on_cycle=False)
def has_fixed_routes(program: Program, unit: Unit) -> bool:
    routes = [route for handler in handlers_of(program, unit) for route in handler.routes]
    return bool(routes) and all(route is not None and not _VARIABLE_PART.search(route) for route in routes)


def register(frame: Frame, behaviour: Behaviour, arguments: Arguments) -> None:
    for entry, _ in behaviour.registers:
        if behaviour.guessed and not imports_fit(frame.program, frame.unit, entry):
            continue
        route = Route(frame.library.entries.index(entry), only_string(arguments.get(entry.route)))
        for handler in arguments.pick(entry.handler):
            frame.outputs.routes += _routed(frame, handler, route, depth=3)


def imports_fit(program: Program, unit: Unit, entry: Entry) -> bool:
    return not entry.imports or any(_fits(entry.imports, name) for name in imports_of(program, unit.path))


def on_return(frame: Frame, value: Value) -> Value:
    """Checks what a handler gives its framework. One that another calls has answered for its own result."""
    handlers = handlers_of(frame.program, frame.unit) if frame.body.kind in ("function", "lambda") else ()
    for handler in handlers:
        if handler.entry.returns == "variables" and handler.entry.renders and frame.context.arguments is None:
            _render(frame, handler, handler.entry.renders, value)
            return value
    html = frame.library.placed["html"]
    for handler in [one for one in handlers if _answers_with_html(one)][:1]:
        if frame.context.arguments is not None:
            return Value(value.atoms, restated(value.taints, safe=html), value.if_true, value.if_false)
        taints = tuple(
            taint for taint in responses.body(frame, value) if not taint.status.marks & Mark.OPAQUE
        )
        if taints and not responses.is_declared_as_data(frame):
            sinks.reach(frame, taints, html, f"{handler.entry.name}.response", handler.doubt)
    if any(handler.entry.returns == "common_variables" for handler in handlers):
        frame.share(pages.COMMON, value)
    if any(handler.entry.returns == "location" for handler in handlers):
        sinks.reach(frame, value.taints, frame.library.kinds["open_redirect"].bit, "the view's redirect")
    return value


def _decorated(program: Program, unit: Unit, head: ir.Function, decorator: ir.Expression) -> list[Handler]:
    owner, _, last = classes.decorator_name(decorator).rpartition(".")
    if last not in program.library.entry_decorators:
        return []
    frame = solver.scratch_frame(program, unit)
    within = names.enclosing(unit, head)
    value = expressions.evaluate(frame, within, ir.Expression("name", owner or last))
    spellings = []
    for atom in value.atoms:
        kind = frame.thing(atom).kind if isinstance(atom, Ref) else atom
        if isinstance(kind, Lib):
            spellings.append(program.library.member(kind.name, last) if owner else kind.name)
        elif owner and (own := attributes.class_of(frame, atom)):
            spellings.append(attributes.inherited_name(frame, own, last) or "")
    given = _given(frame, within, decorator)
    for name in (*spellings, *([f"{UNRESOLVED}.{last}"] if owner else [])):
        behaviour = program.library.behaviour(name)
        for entry, _ in behaviour.decorates if behaviour else ():
            assert behaviour is not None
            route = only_string(given.get(entry.route))
            if not behaviour.guessed or (
                imports_fit(program, unit, entry) and (route or "/").startswith("/")
            ):
                return [Handler(entry, (route,) if choices(entry.route) else (), decorator)]
    return []


def _given(frame: Frame, within: Unit, call: ir.Expression) -> Arguments:
    values = [expressions.evaluate(frame, within, part) for part in call.parts[1:]]
    return binding.gather(frame, values, call.labels) if call.kind == "call" else Arguments()


def _by_module(program: Program, unit: Unit, head: ir.Function) -> list[Handler]:
    if head.parent or unit.name.startswith("_") or [one.name for one in head.parameters] != ["request"]:
        return []
    last = unit.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    return [Handler(entry) for entry in program.library.entries if entry.module and _fits(entry.module, last)]


def _registered(program: Program, unit: Unit, method: str | None) -> list[Handler]:
    routes: tuple[Route, ...] = fact(program, ("routes", unit)) or ()
    entries = [(program.library.entries[route.entry], route.pattern) for route in routes]
    return [
        Handler(entry, (pattern,))
        for entry, pattern in entries
        if method is None or _fits(entry.methods, method)
    ]


def _routed(frame: Frame, handler: Value, route: Route, depth: int) -> list[tuple[Unit, Route]]:
    """Looks through decorators, and through tables of `(pattern, handler)`."""
    found = [(atom.unit, route) for atom in handler.atoms if isinstance(atom, Func | Class)]
    for thing in frame.things(handler) if depth else ():
        if isinstance(thing.kind, Func):
            found.append((thing.kind.unit, route))
        elif thing.kind in SEQUENCES and (pattern := only_string(thing.fields.get(0))):
            route = route._replace(pattern=pattern)
        if not isinstance(thing.kind, Class):
            for inner in thing.fields.values():
                found += _routed(
                    frame, inner, route, depth - (thing.kind != PARTIAL and not isinstance(thing.kind, Func))
                )
    return found


def _fits(patterns: str | list[str], name: str) -> bool:
    return any(
        name == one or (one.endswith("*") and name.startswith(one[:-1])) for one in spelled_out(patterns)
    )


def _answers_with_html(handler: Handler) -> bool:
    if handler.entry.returns == "html_on_request" and handler.decorator:
        return any(part.name.endswith("HTMLResponse") for part in handler.decorator.parts)
    return handler.entry.returns == "html"


def _render(frame: Frame, handler: Handler, rendering: Rendering, variables: Value) -> None:
    within = names.enclosing(frame.unit, frame.body)
    if handler.decorator:
        page = _given(frame, within, handler.decorator).get(rendering.template)
    else:
        page = attributes.load(frame, Value((Class(within),)), str(rendering.template))
    row = Rendering(template=0, variables=1, escapes=rendering.escapes, request=rendering.request)
    pages.render(frame, row, Arguments([page or UNKNOWN, variables]))
