"""How frameworks call each function: as registered, by its class's base, or by convention."""

from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.entry_index import entry_index, has_signature, includes
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, fact, functions_of, signature
from lsp_server.engine.resolve.routes import conventions, syntax
from lsp_server.engine.resolve.routes.components import Components
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.own_names import described_names
from lsp_server.engine.resolve.routes.public_api import is_public
from lsp_server.engine.resolve.routes.values import strings
from lsp_server.engine.resolve.symbols import Class, Unit

HANDLERS, REGISTERED, CONVERTERS, PROVIDERS = "handlers", "registered", "converters", "providers"
UNESCAPED = "unescaped"
"""The first parts of the keys of the inputs that `RouteTable` sets: of a unit, a file, two names and None."""
_PUBLIC_API = "public API"


class Handler(NamedTuple):
    row: int
    """An index into `Library.entries`."""
    routes: tuple[str | None, ...] = ()
    """None for one that is not known."""
    chooses_html: bool = False
    """Its registration passes the row's `html_with`."""
    pages: tuple[str, ...] = ()
    """The templates that its result is rendered with."""
    is_assumed: bool = False
    """It looks like a view, and no route to it was found."""
    components: Components = Components()
    bound: tuple[int | str, ...] = ()
    """The positions and keywords that a `functools.partial` has filled."""


@remembered(on_cycle=())
def handlers_of(program: Program, unit: Unit) -> tuple[Handler, ...]:
    """Each way in which a framework calls this function."""
    head = signature(program, unit)
    if head is None or head.kind not in ("function", "lambda"):
        return ()
    library, owner = program.library, classes.class_of_method(program, unit, head)
    found = _registered(program, unit) + (_by_class(program, owner, unit, head) if owner else ())
    if found:
        return found
    entries = conventions.by_module(program, unit, head) or conventions.by_signature(program, unit, head)
    if all(entry.parameter for entry in entries) and is_public(program, unit, head):
        entries += [entry for entry in library.entries if entry.name == _PUBLIC_API]
    return tuple(Handler(library.row_of(entry)) for entry in entries)


@remembered(on_cycle=(), persistent=True)
def handlers_in(program: Program, path: str) -> tuple[Unit, ...]:
    """The functions of a file that have any `handlers_of`, or that may read input from a client."""
    bodies, library = functions_of(program, path), program.library
    owners = {unit.name for unit in fact(program, (REGISTERED, path)) or ()}
    owners.update(
        key
        for key, body in bodies.items()
        if body.kind == "class" and rows_of_class(program, Unit(path, key))
    )
    if conventions.entries_of_module(program, path):
        owners.add("")

    def is_candidate(key: str, body: ir.Function) -> bool:
        is_owned = key in owners or body.parent in owners or bool(program.options.untrusted_public_api)
        return is_owned or conventions.may_follow_convention(library, body)

    return tuple(
        Unit(path, key)
        for key, body in bodies.items()
        if (is_candidate(key, body) and handlers_of(program, Unit(path, key)))
        or conventions.reads_from_client(program, Unit(path, key), body)
    )


def routes_of(program: Program, unit: Unit) -> tuple[str | None, ...]:
    """Those of a class, or of a function or else of its class."""
    head = signature(program, unit)
    if head is None or head.kind == "class":
        return tuple(route for handler in _registered(program, unit) for route in handler.routes)
    owner = classes.class_of_method(program, unit, head)
    own = tuple(route for handler in handlers_of(program, unit) for route in handler.routes)
    return own or (routes_of(program, owner) if owner else ())


@remembered(on_cycle=False)
def has_fixed_routes(program: Program, unit: Unit) -> bool:
    routes = [route for handler in handlers_of(program, unit) for route in handler.routes]
    return bool(routes) and all(route is not None and syntax.is_fixed(route) for route in routes)


def escapes_pages(program: Program) -> bool:
    """Whether those that are rendered "by_setting" are escaped: nothing switches that off."""
    return not fact(program, (UNESCAPED, None))


@remembered(on_cycle=())
def rows_of_class(program: Program, unit: Unit) -> tuple[int, ...]:
    """The entries that name one of its bases, or its mark."""
    library = program.library
    bases = classes.library_bases(program, unit) + [
        name
        for ancestor in classes.ancestors(program, unit)[1:]
        if entry_index(library).may_be_base(ancestor.short_name)
        for name in described_names(program, ancestor)
    ]
    derived = [entry for rows in filter(None, map(library.behaviour, bases)) for entry, _ in rows.derives]
    return tuple(dict.fromkeys(map(library.row_of, derived + conventions.by_marker(program, unit))))


def _registered(program: Program, unit: Unit) -> tuple[Handler, ...]:
    return fact(program, (HANDLERS, unit)) or ()


def _by_class(program: Program, owner: Unit, unit: Unit, head: ir.Function) -> tuple[Handler, ...]:
    entries, given = program.library.entries, conventions.parameter_names(head)

    def serves(row: int) -> bool:
        return includes(entries[row].methods, unit.short_name)

    derived = tuple(
        Handler(row, routes_of(program, owner) or (None,), pages=_pages(program, owner, entries[row]))
        for row in rows_of_class(program, owner)
        if serves(row) and has_signature(entries[row], given)
    )
    if derived or _registered(program, unit):
        return derived
    return tuple(one for one in _registered(program, owner) if serves(one.row))


def _pages(program: Program, owner: Unit, entry: Entry) -> tuple[str, ...]:
    if entry.renders is None:
        return ()
    named = Evaluator(program, owner).member((Class(owner),), str(entry.renders.template))
    return tuple(filter(None, strings(named)))
