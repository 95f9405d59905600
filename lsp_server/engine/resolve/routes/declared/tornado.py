"""Tornado's tables are plain lists, which plugins and settings add to in ways that cannot be followed."""

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.routers import short
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, listed
from lsp_server.engine.resolve.routes.declared.records import Route, Router, Step
from lsp_server.engine.resolve.routes.declared.routers import whole_body
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.declared.views import ANY, class_endpoints
from lsp_server.engine.resolve.routes.endpoints import Endpoint
from lsp_server.engine.resolve.symbols import Class, Unit
from lsp_server.workspace.roles import is_production

_BASES = ("RequestHandler", "WebSocketHandler")


@remembered(on_cycle=(), persistent=True)
def handler_classes(program: Program) -> tuple[Unit, ...]:
    """Those that no class derives from, and that are therefore meant to serve."""
    direct = [
        unit
        for base in _BASES
        for unit in listed(program, "subclass", base)
        if is_production(unit.path) and f"tornado.{base}" in map(short, classes.library_bases(program, unit))
    ]
    every = {
        one
        for unit in direct
        for one in (unit, *classes.descendants(program, unit))
        if is_production(one.path)
    }
    parents = {parent for one in every for parent in classes.ancestors(program, one)[1:]}
    return tuple(sorted(every - parents))


@remembered(on_cycle=(), persistent=True)
def without_table(program: Program, handler: Unit) -> tuple[Route, ...]:
    """The routes of a class that is in no table that we see."""
    router = Router("tornado.table", whole_body(handler.module), Step((None,)))
    route = Endpoint(ANY, None, "tornado", (handler, 0), None)
    found = class_endpoints(Tracer(program, handler.module), Class(handler), route, ())
    return tuple(Route(router, (), one) for one in found if one.handler and one.methods != ANY)
