"""What each parameter of a handler receives."""

from typing import NamedTuple

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.frameworks import (
    converters,
    fastapi,
    gateways,
    gradio,
    graphene,
    pydantic,
    rest_framework,
)
from lsp_server.engine.frameworks.shapes import Closed, Keyed, Provided, Request, Shape, Text, either
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.alphabets import alphabet_of
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.loading import fits
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import alternatives, annotated_types, last_name
from lsp_server.engine.resolve.program import Program, fact, signature
from lsp_server.engine.resolve.routes import syntax
from lsp_server.engine.resolve.routes.conventions import MAPPING
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.handlers import PROVIDERS, Handler, handlers_of, routes_of
from lsp_server.engine.resolve.symbols import Class, Instance, Lib, Unit

_UNROUTED = "this function is a view, though no route to it was found"


class Input(NamedTuple):
    source: str
    """The name under which a path starts."""
    doubt: str
    shape: Shape
    harmless: tuple[str, ...]


@remembered(on_cycle=())
def inputs_of(program: Program, unit: Unit, position: int) -> tuple[Input, ...]:
    """One for each way in which frameworks fill the parameter. `position` counts self."""
    handlers = handlers_of(program, unit)
    head = signature(program, unit) if handlers else None
    if head is None or position >= len(head.parameters):
        return ()
    has_receiver = classes.class_of_method(program, unit, head) and classes.method_kind(head) != "static"
    found = [
        Input(
            f"{entry.name} parameter",
            _UNROUTED if handler.is_assumed else entry.assumes,
            shape,
            tuple(entry.harmless),
        )
        for handler in handlers
        for entry in [program.library.entries[handler.row]]
        for shape in _shapes(program, unit, head, handler, position, position - bool(has_receiver))
    ]
    return tuple(dict.fromkeys(found))


@remembered(on_cycle=None)
def route_parts(program: Program, unit: Unit) -> Shape | None:
    """What a request's mapping of its route's parts holds in this function, where all routes are known."""
    routes = routes_of(program, unit)
    if not routes or None in routes:
        return None
    entries = [program.library.entries[handler.row] for handler in handlers_of(program, unit)]
    later = not entries or any(entry.decodes_after_routing for entry in entries)
    return either([_by_name(program, route, has_others=True, is_decoded_later=later) for route in routes])


def closed_on_construction(program: Program, record: Unit) -> frozenset[str]:
    """The fields in which a record's generated constructor leaves no free text."""
    return pydantic.closed_fields(program, record)


def _shapes(
    program: Program, unit: Unit, head: ir.Function, handler: Handler, position: int, place: int
) -> list[Shape]:
    """`place` does not count self."""
    entry, parameter = program.library.entries[handler.row], head.parameters[position]
    within = names.enclosing(unit, head)
    if (handler.is_assumed and parameter.default) or not {place, parameter.name}.isdisjoint(handler.bound):
        return []
    if _is_injected(entry, parameter):
        return []
    place -= sum(isinstance(one, int) for one in handler.bound)
    leading = [entry.request, *entry.then] if entry.request else entry.then
    if parameter.name in entry.named:
        return _given(program, unit, head, parameter, entry, entry.named[parameter.name])
    if 0 <= place < len(leading) and parameter.kind not in ("*", "**"):
        return _given(program, unit, head, parameter, entry, leading[place])
    place -= entry.skip + len(leading)
    if entry.components:
        return gradio.argument(program, within, head, handler.components, position, place)
    if entry.inputs == "none" or (place < 0 and parameter.kind not in ("*", "**", "keyword")):
        return []
    routes, later = handler.routes or (None,), entry.decodes_after_routing
    if parameter.kind == "**":
        return [
            _by_name(program, route, has_others=entry.inputs != "routed", is_decoded_later=later)
            for route in routes
        ]
    if entry.inputs == "serializer":
        return [rest_framework.argument(program, within, unit.short_name)]
    if entry.inputs == "resolver":
        return [graphene.argument(program, within, unit.short_name, parameter.name)]
    parts = [syntax.Part() if one is None else syntax.part_of(one, parameter.name, place) for one in routes]
    texts = [
        _text(program, part, is_decoded_later=later)
        for part in parts
        if part is not None or entry.inputs != "routed"
    ]
    if entry.inputs not in ("validated", "annotated"):
        return [*texts]
    if entry.inputs == "annotated" and (given := _from_the_application(program, within, parameter, entry)):
        return given
    if provided := fastapi.dependency(program, entry, within, parameter):
        return [provided]
    checks = fastapi.checking_dependencies(program, entry, within, head, parameter.name)
    return [
        pydantic.validated(program, within, parameter, replace(text, validators=checks)) for text in texts
    ]


def _given(
    program: Program, unit: Unit, head: ir.Function, parameter: ir.Parameter, entry: Entry, kind: str
) -> list[Shape]:
    """What a row's `request`, `then` or `named` means."""
    within = names.enclosing(unit, head)
    if kind == "input":
        closed = tuple((key, Closed()) for key in entry.closed_parts)
        return [Keyed(closed, Text()) if closed else Text()]
    if kind == "validated":
        return [pydantic.validated(program, within, parameter, Text())]
    if kind.endswith(MAPPING):
        return [gateways.mapping(program, unit, kind, is_passed_on=not entry.parameter)]
    return [_request(program, within, entry, kind)] if kind else []


def _request(program: Program, owner: Unit, entry: Entry, kind: str) -> Request:
    named = Evaluator(program, owner).member((Class(owner),), entry.declared_by) if entry.declared_by else ()
    known = tuple(Instance(one.unit) for one in named if isinstance(one, Class))
    return Request(known or (Lib(kind, instance=True),))


def _is_injected(entry: Entry, parameter: ir.Parameter) -> bool:
    parts = [parameter.annotation, *parameter.annotation.parts] if parameter.annotation else []
    return any(fits(entry.injected, last_name(one)) for one in (*parts, parameter.default) if one)


def _from_the_application(
    program: Program, within: Unit, parameter: ir.Parameter, entry: Entry
) -> list[Shape]:
    """A dependency that is provided by name, or an instance of one of the workspace's classes."""
    types = annotated_types(program, within, parameter.annotation)
    providers = fact(program, (PROVIDERS, parameter.name)) if entry.has_named_dependencies else None
    if providers is not None:
        return [Provided(unit, types) for unit in providers] or [Closed(types)]
    choices = alternatives(parameter.annotation) if parameter.annotation else []
    is_own = len(types) == len(choices) and all(isinstance(one, Instance) for one in types)
    return [Closed(types)] if types and is_own else []


def _by_name(program: Program, route: str | None, *, has_others: bool, is_decoded_later: bool) -> Keyed:
    parts = {name: syntax.part_of(route or "", name) for name in syntax.part_names(route or "")}
    items = tuple(
        (name, _text(program, part, is_decoded_later=is_decoded_later)) for name, part in parts.items()
    )
    return Keyed(items, Text() if has_others or not items else Closed())


def _text(program: Program, part: syntax.Part | None, *, is_decoded_later: bool) -> Text:
    if part and part.converter:
        is_closed = part.converter in program.library.closed_types or part.converter == "any"
        return Text(is_converted=True) if is_closed else converters.converted(program, part.converter)
    alphabet = alphabet_of(part.regex) if part and part.regex is not None else None
    if not (part and part.regex and alphabet) or (is_decoded_later and "%" in alphabet.characters):
        return Text()
    return Text(matches=((part.regex, "fullmatch"),))
