"""What each parameter of a handler receives."""

from typing import NamedTuple

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.frameworks import converters, fastapi, graphene, pydantic, rest_framework
from lsp_server.engine.frameworks.shapes import Closed, Keyed, Request, Shape, Text, either
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.alphabets import alphabet_of
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes import syntax
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.handlers import Handler, handlers_of, routes_of
from lsp_server.engine.resolve.symbols import Class, Instance, Lib, Unit

_UNROUTED = "this function is a view, though no route to it was found"


class Input(NamedTuple):
    source: str
    """The name under which a path starts."""
    doubt: str
    shape: Shape


@remembered(on_cycle=())
def inputs_of(program: Program, unit: Unit, position: int) -> tuple[Input, ...]:
    """One for each way in which frameworks fill the parameter. `position` counts self."""
    handlers = handlers_of(program, unit)
    head = signature(program, unit) if handlers else None
    if head is None or position >= len(head.parameters):
        return ()
    has_receiver = classes.class_of_method(program, unit, head) and classes.method_kind(head) != "static"
    found = [
        Input(f"{program.library.entries[handler.row].name} parameter", _UNROUTED * handler.is_assumed, shape)
        for handler in handlers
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
    if handler.is_assumed and parameter.default:
        return []
    if entry.request and place == 0 and parameter.kind not in ("*", "**"):
        return [_request(program, within, entry)]
    place -= entry.skip + bool(entry.request)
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
    if entry.inputs != "validated":
        return [*texts]
    if provided := fastapi.dependency(program, entry, within, parameter):
        return [provided]
    checks = fastapi.checking_dependencies(program, entry, within, head, parameter.name)
    return [
        pydantic.validated(program, within, parameter, replace(text, validators=checks)) for text in texts
    ]


def _request(program: Program, owner: Unit, entry: Entry) -> Request:
    named = Evaluator(program, owner).member((Class(owner),), entry.declared_by) if entry.declared_by else ()
    known = tuple(Instance(one.unit) for one in named if isinstance(one, Class))
    return Request(known or (Lib(entry.request, instance=True),))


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
