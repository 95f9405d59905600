"""Puts together what all files say about these frameworks' routes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.declared.records import Route, Router
from lsp_server.engine.resolve.routes.declared.routers import whole_body
from lsp_server.engine.resolve.routes.declared.tracing import Tracer
from lsp_server.engine.resolve.routes.declared.unjudged import cherrypy, falcon, litestar, pyramid
from lsp_server.engine.resolve.routes.declared.unjudged.served import Pattern, Served
from lsp_server.engine.resolve.routes.declared.views import ANY, View, endpoints_of
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer
from lsp_server.engine.resolve.routes.values import UNKNOWN, Closure

_FRAMEWORKS = {
    "cherrypy": (cherrypy.served_in, cherrypy.GUARDS),
    "falcon": (falcon.served_in, falcon.GUARDS),
    "litestar": (litestar.served_in, litestar.GUARDS),
    "pyramid": (pyramid.served_in, pyramid.GUARDS),
}


def routes_of(program: Program, packages: Sequence[str], paths: Sequence[str]) -> Iterator[Route]:
    """`packages` are the frameworks that these files import."""
    for framework in (one for one in packages if one in _FRAMEWORKS):
        found = [one for path in paths for one in _served_in(program, path, framework)]
        mounted = {one.handler for one in found if not one.is_fallback}
        found = [one for one in found if not (one.is_fallback and one.handler in mounted)]
        if framework == "pyramid":
            found = list(_with_patterns(found, [_patterns_in(program, path) for path in paths]))
        yield from (route for one in dict.fromkeys(found) for route in _routes(program, one, framework))


@remembered(on_cycle=(), persistent=True)
def _served_in(program: Program, path: str, framework: str) -> tuple[Served, ...]:
    return tuple(_FRAMEWORKS[framework][0](program, path))


@remembered(on_cycle=((), False), persistent=True)
def _patterns_in(program: Program, path: str) -> tuple[tuple[Pattern, ...], bool]:
    return tuple(pyramid.patterns_in(program, path)), pyramid.has_prefix(program, path)


def _with_patterns(views: list[Served], files: list[tuple[tuple[Pattern, ...], bool]]) -> Iterator[Served]:
    is_prefixed = any(has_prefix for _, has_prefix in files)
    patterns: dict[str | None, list[Pattern]] = defaultdict(list)
    for pattern in (one for own, _ in files for one in own):
        patterns[pattern.name].append(pattern)
    for view in views:
        for _, path, methods in patterns.get(view.route_name) or [Pattern("", None, ANY)]:
            allowed = (methods or ANY) if view.methods == ANY else view.methods
            yield view._replace(path=None if is_prefixed else path, methods=allowed)


@remembered(on_cycle=(), persistent=True)
def _routes(program: Program, served: Served, framework: str) -> tuple[Route, ...]:
    methods, path, handler, view_class, place, *_ = served
    unread = Layer("middleware", _FRAMEWORKS[framework][1], UNKNOWN, (handler, 0))
    route = Endpoint(methods, path, framework, place, None, view_class, layers=(unread,))
    router = Router(f"{framework}.app", whole_body(place[0].module))
    found = endpoints_of(Tracer(program, handler.module), View(Closure(handler)), route, has_own_methods=True)
    return tuple(Route(router, (), _without_registration(program, one)) for one in found)


def _without_registration(program: Program, endpoint: Endpoint) -> Endpoint:
    """The decorator that publishes a handler checks nothing."""
    publishing = program.library.entry_decorators
    layers = (one for one in endpoint.layers if one.name.rpartition(".")[2] not in publishing)
    return endpoint._replace(layers=tuple(layers))
