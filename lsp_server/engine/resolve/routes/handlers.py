"""How frameworks call each function: as registered, by its class's base, or by convention."""

import re
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.loading import fits
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, fact, functions_of, imports_of, signature
from lsp_server.engine.resolve.routes import syntax
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.values import strings
from lsp_server.engine.resolve.symbols import Class, Unit

HANDLERS, REGISTERED, CONVERTERS, UNESCAPED = "handlers", "registered", "converters", "unescaped"
"""The first parts of the keys of the inputs that `RouteTable` sets: of a unit, a file, a name and None."""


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


@remembered(on_cycle=())
def handlers_of(program: Program, unit: Unit) -> tuple[Handler, ...]:
    """Each way in which a framework calls this function."""
    head = signature(program, unit)
    if head is None or head.kind not in ("function", "lambda"):
        return ()
    found = _registered(program, unit) or _by_module(program, unit, head)
    if owner := classes.class_of_method(program, unit, head):
        entries, name = program.library.entries, unit.short_name
        found += tuple(
            Handler(row, routes_of(program, owner) or (None,), pages=_pages(program, owner, entries[row]))
            for row in rows_of_class(program, owner)
            if fits(entries[row].methods, name)
        )
        found = found or tuple(
            one for one in _registered(program, owner) if fits(entries[one.row].methods, name)
        )
    return found


@remembered(on_cycle=(), persistent=True)
def handlers_in(program: Program, path: str) -> tuple[Unit, ...]:
    """The functions of a file that have any `handlers_of`."""
    bodies = functions_of(program, path)
    owners = {unit.name for unit in fact(program, (REGISTERED, path)) or ()}
    owners.update(
        key for key, body in bodies.items() if body.bases and rows_of_class(program, Unit(path, key))
    )
    if _rows_of_module(program, path):
        owners.add("")
    units = [Unit(path, key) for key, body in bodies.items() if key in owners or body.parent in owners]
    return tuple(unit for unit in units if handlers_of(program, unit))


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
    """The entries that name one of its bases."""
    library = program.library
    found = filter(None, map(library.behaviour, classes.library_bases(program, unit)))
    return tuple(library.row_of(entry) for rows in found for entry, _ in rows.derives)


def imports_fit(program: Program, path: str, entry: Entry) -> bool:
    return not entry.imports or any(fits(entry.imports, name) for name in imports_of(program, path))


def entry_for_parameter(program: Program, path: str, name: str) -> Entry | None:
    """The framework whose request a parameter of this name is, in this file."""
    rows = program.library.request_parameters.get(name, ())
    return next((entry for entry in rows if imports_fit(program, path, entry)), None)


def unrouted_row(program: Program, unit: Unit, head: ir.Function) -> int | None:
    """The entry under which a top-level function is a view if nothing uses it."""
    entry = entry_for_parameter(program, unit.path, head.parameters[0].name) if head.parameters else None
    if entry is None or not entry.unrouted_in or unit.name.startswith("_"):
        return None
    return program.library.row_of(entry) if entry.unrouted_in in re.split(r"[/._]", unit.path) else None


def _registered(program: Program, unit: Unit) -> tuple[Handler, ...]:
    return fact(program, (HANDLERS, unit)) or ()


def _by_module(program: Program, unit: Unit, head: ir.Function) -> tuple[Handler, ...]:
    if head.parent or unit.name.startswith("_") or [one.name for one in head.parameters] != ["request"]:
        return ()
    return tuple(map(Handler, _rows_of_module(program, unit.path)))


def _rows_of_module(program: Program, path: str) -> list[int]:
    last = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
    return [
        row for row, entry in enumerate(program.library.entries) if entry.module and fits(entry.module, last)
    ]


def _pages(program: Program, owner: Unit, entry: Entry) -> tuple[str, ...]:
    if entry.renders is None:
        return ()
    named = Evaluator(program, owner).member((Class(owner),), str(entry.renders.template))
    return tuple(filter(None, strings(named)))
