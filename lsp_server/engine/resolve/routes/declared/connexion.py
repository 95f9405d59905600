"""The routes of an OpenAPI description, and the application that serves it."""

from collections.abc import Iterator, Sequence

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.declared.calls import Call, text, texts
from lsp_server.engine.resolve.routes.declared.layers import layer
from lsp_server.engine.resolve.routes.declared.reader import Reader
from lsp_server.engine.resolve.routes.declared.records import Described, Route, Router, Step
from lsp_server.engine.resolve.routes.declared.routers import Found, whole_body
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.declared.views import View, endpoints_of
from lsp_server.engine.resolve.routes.endpoints import Endpoint
from lsp_server.engine.resolve.routes.openapi import Operation, function_named
from lsp_server.engine.resolve.routes.values import UNKNOWN, Closure, union
from lsp_server.engine.resolve.symbols import Unit


def add_api(reader: Reader, application: Found, call: Call) -> None:
    name = text(call.pick([0, "specification"])).rpartition("/")[2]
    reader.found.append(Described(application.router, name or None, texts(call.pick("base_path"))))


def routes_described(
    program: Program, path: str, operations: Sequence[Operation], uses: Sequence[Described]
) -> Iterator[Route]:
    """`uses` are those of all descriptions. One whose file is not known may be of this."""
    own = [one for one in uses if one.file_name == path.rpartition("/")[2]]
    own = own or [one for one in uses if one.file_name is None]
    for use in own or [Described(Router("openapi.description", whole_body(Unit(path, ""))), None, ())]:
        for operation in operations:
            step = Step(use.prefixes or (operation.base_path,), "trimmed", table=whole_body(Unit(path, "")))
            yield from (Route(use.router, (step,), one) for one in _endpoints(program, path, operation))


@remembered(on_cycle=(), persistent=True)
def _endpoints(program: Program, path: str, operation: Operation) -> tuple[Endpoint, ...]:
    handler = function_named(program, path, operation.handler)
    if handler is None:
        return ()
    place = (handler, 0)  # The description has no instructions.
    functions = (function_named(program, path, name) for _, name in operation.schemes)
    checks = union((Closure(one),) if one else UNKNOWN for one in functions)
    name = " or ".join(scheme for scheme, _ in operation.schemes)
    layers = (layer("authenticator", checks, place, name),) if checks else ()
    route = Endpoint((operation.method,), operation.path, "openapi", place, None, layers=layers)
    return tuple(
        endpoints_of(Tracer(program, handler.module), View(Closure(handler)), route, has_own_methods=True)
    )
