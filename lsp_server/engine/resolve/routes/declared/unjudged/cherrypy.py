"""CherryPy finds a handler by following a path's segments through the attributes of a mounted object."""

from collections.abc import Iterator

from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, imports_of, scope, signature
from lsp_server.engine.resolve.routes.conventions import by_marker
from lsp_server.engine.resolve.routes.declared.unjudged.served import (
    Served,
    Site,
    calls_named,
    joined,
    registered_with,
)
from lsp_server.engine.resolve.routes.declared.views import ANY, VERBS
from lsp_server.engine.resolve.routes.values import Object, Place, strings
from lsp_server.engine.resolve.symbols import Unit

GUARDS = "CherryPy's tools"
_DEEPEST = 6
_SEGMENTS = {"index": "", "default": "*"}


def served_in(program: Program, path: str) -> Iterator[Served]:
    if "cherrypy" in imports_of(program, path):
        for site in calls_named(program, path, ("mount", "quickstart")):
            given = site.evaluator.arguments(site.position)
            prefixes = strings(named) if (named := given.pick([1, "script_name"])) else ("",)
            for root in (one for one in given.pick([0, "root"]) if isinstance(one, Object)):
                yield from (one for prefix in prefixes for one in _below(site, root, prefix, ()))
    for unit in _exposed_in(program, path):
        if (head := signature(program, unit)) is None or head.kind == "class":
            found = list(_by_method(program, unit, None, (unit, 0)))
        else:
            found = [Served(ANY, None, unit, classes.class_of_method(program, unit, head), (unit, 0))]
        yield from (one._replace(is_fallback=True) for one in found)


def _below(site: Site, node: Object, path: str | None, above: tuple[Unit, ...]) -> Iterator[Served]:
    program = site.evaluator.program
    if node.unit in above or len(above) == _DEEPEST:
        return
    if by_marker(program, node.unit) or any(
        one in _exposed_in(program, one.path) for one in classes.ancestors(program, node.unit)
    ):
        yield from _by_method(program, node.unit, joined(path, ""), site.place)
    scopes = [scope(program, one) for one in classes.ancestors(program, node.unit)]
    for name in sorted({name for one in scopes for name in (*one.bindings, *one.assigners)}):
        if method := classes.method(program, node.unit, name):
            if method in _exposed_in(program, method.path):
                yield Served(ANY, joined(path, _SEGMENTS.get(name, name)), method, node.unit, site.place)
            continue
        for child in site.evaluator.member((node,), name):
            if isinstance(child, Object):
                yield from _below(site, child, joined(path, name), (*above, node.unit))


def _by_method(program: Program, owner: Unit, path: str | None, place: Place) -> Iterator[Served]:
    """Of an exposed class: as MethodDispatcher serves it, or else as it is called."""
    for name, methods in (*((verb, (verb,)) for verb in VERBS), ("__call__", ANY)):
        if method := classes.method(program, owner, name):
            yield Served(methods, path, method, owner, place)


def _exposed_in(program: Program, path: str) -> list[Unit]:
    entries = program.library.entries
    return [one.unit for one in registered_with(program, path, "cherrypy") if entries[one.handler.row].marker]
