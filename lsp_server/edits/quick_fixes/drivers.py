"""Which database driver a query goes to, and how that driver marks a parameter."""

import ast
from typing import NamedTuple

from lsp_server.edits.quick_fixes.definitions import definitions, stored
from lsp_server.edits.quick_fixes.site import SinkCall, Unsupported, library_names
from lsp_server.edits.refactoring.source import Source


class Driver(NamedTuple):
    placeholder: str
    percent: str | None
    """How a query that has parameters spells a literal `%`, if it can."""
    fraction: str | None
    """The type that it passes on as the database would read `2.5`, if there is one."""


_SQLITE = Driver("?", "%", "float")
_PERCENT_STYLE = Driver("%s", "%%", "decimal.Decimal")
_DRIVERS = {
    **dict.fromkeys(("sqlite3", "aiosqlite"), _SQLITE),
    **dict.fromkeys(("psycopg", "psycopg2", "aiopg", "pymysql", "MySQLdb", "aiomysql"), _PERCENT_STYLE),
    # It replaces each `%s` itself, and leaves `%%` as it is.
    "mysql": Driver("%s", None, "decimal.Decimal"),
    # On SQLite it passes a decimal as text.
    "django": Driver("%s", "%%", None),
}


def driver_of(site: SinkCall) -> Driver:
    match site.call.func:
        case ast.Attribute(attr="raw") if site.sink == "django.db.models.QuerySet.raw":
            # It formats its query even without parameters, so `%` may have been doubled already.
            return _DRIVERS["django"]._replace(percent=None)
        case ast.Attribute(attr="execute", value=receiver):
            if (named := _named_by_the_engine(site)) is not None:
                return named
            if len(traced := _traced(site, site.source, receiver, set())) == 1:
                return traced.pop()
    raise Unsupported


def _named_by_the_engine(site: SinkCall) -> Driver | None:
    """The engine names one receiver, which will not do for a program that chooses between drivers."""
    codebase, driver = site.codebase, _DRIVERS.get(site.sink.partition(".")[0])
    imported = {name for path in codebase.paths for name in codebase.resolver.top_level_imports(path)}
    rivals = {_DRIVERS[name] for name in imported & _DRIVERS.keys() if name != "django"} - {driver}
    return driver if not rivals or site.sink.startswith("django.") else None


def _traced(site: SinkCall, source: Source, node: ast.AST, seen: set[ast.AST]) -> set[Driver]:
    """Back from a cursor or a connection to each `connect` that may have made it."""
    if node in seen:
        return set()
    seen.add(node)
    match node:
        case ast.Await(value=inner) | ast.withitem(context_expr=inner):
            return _traced(site, source, inner, seen)
        case ast.Constant(value=None):
            return set()
        case ast.Attribute(value=ast.Name(id="self" | "g"), attr=name):
            return {one for found in stored(site.codebase, name) for one in _traced(site, *found, seen)}
        case ast.Call(func=ast.Attribute(attr="cursor", value=connection)):
            return _traced(site, source, connection, seen)
        case ast.Call(func=function) if names := library_names(site.codebase, source, function):
            if not all(name.endswith(".connect") and name.partition(".")[0] in _DRIVERS for name in names):
                raise Unsupported
            return {_DRIVERS[name.partition(".")[0]] for name in names}
    return {one for found in definitions(site.codebase, source, node) for one in _traced(site, *found, seen)}
