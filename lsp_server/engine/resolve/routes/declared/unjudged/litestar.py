"""Litestar's handlers carry their own paths, below those of their controllers and routers."""

from collections.abc import Iterator
from itertools import product

from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, imports_of, scope, signature
from lsp_server.engine.resolve.routes.declared.unjudged.served import (
    Served,
    calls_named,
    joined,
    registered_with,
)
from lsp_server.engine.resolve.routes.declared.views import ANY, VERBS, ordered
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.values import (
    Closure,
    Made,
    Place,
    Table,
    Values,
    elements,
    strings,
    union,
)
from lsp_server.engine.resolve.symbols import Class, Lib, Unit

GUARDS = "Litestar's guards and middleware"
_DEEPEST = 8


def served_in(program: Program, path: str) -> Iterator[Served]:
    if "litestar" not in imports_of(program, path):
        return
    for site in calls_named(program, path, ("Litestar",)):
        given = site.evaluator.arguments(site.position)
        for prefix in _paths(given.pick(["path"])):
            yield from _below(program, given.pick([0, "route_handlers"]), prefix, site.place, _DEEPEST)
    for unit, _, _ in registered_with(program, path, "litestar"):
        head = signature(program, unit)
        owner = classes.class_of_method(program, unit, head) if head else None
        yield from (one._replace(is_fallback=True) for one in _own(program, unit, owner, None, (unit, 0)))


def _below(
    program: Program, values: Values, prefix: str | None, place: Place, depth: int
) -> Iterator[Served]:
    for one in values if depth else ():
        if isinstance(one, Table):
            yield from _below(program, union(elements((one,))), prefix, place, depth - 1)
        elif isinstance(one, Closure):
            yield from _own(program, one.unit, None, prefix, place)
        elif isinstance(one, Class):
            yield from _of_controller(program, one.unit, prefix, place)
        elif isinstance(one, Made) and one.callee == "litestar.Router":
            for own in _paths(one.arguments.pick([0, "path"])):
                handlers = one.arguments.pick(["route_handlers"])
                yield from _below(program, handlers, joined(prefix, own), place, depth - 1)


def _of_controller(program: Program, unit: Unit, prefix: str | None, place: Place) -> Iterator[Served]:
    has_path = classes.member(program, unit, "path", None)
    paths = _paths(Evaluator(program, unit).member((Class(unit),), "path") if has_path else ())
    members = {name for one in classes.ancestors(program, unit) for name in scope(program, one).bindings}
    for path, name in product(paths, sorted(members)):
        if method := classes.method(program, unit, name):
            yield from _own(program, method, unit, joined(prefix, path), place)


def _own(
    program: Program, unit: Unit, owner: Unit | None, prefix: str | None, place: Place
) -> Iterator[Served]:
    """What the function's decorator says."""
    head = signature(program, unit)
    evaluator = Evaluator(program, names.enclosing(unit, head) if head else unit)
    for decorator in head.decorators if head else ():
        for made in evaluator.expression(decorator):
            if isinstance(made, Made) and made.callee.startswith("litestar."):
                methods = _methods(made.callee.rpartition(".")[2], made.arguments.pick(["http_method"]))
                for path in _paths(made.arguments.pick([0, "path"])):
                    yield Served(methods, joined(prefix, path), unit, owner, place)


def _methods(decorator: str, listed: Values) -> tuple[str, ...]:
    if decorator.startswith("websocket"):
        return ("WEBSOCKET",)
    spelled = [decorator] + [
        one.name.rpartition(".")[2] if isinstance(one, Lib) else strings((one,))[0] or ""
        for one in _flat(listed)
    ]
    return ordered(one.upper() for one in spelled if one.upper() in VERBS) or ANY


def _paths(given: Values) -> tuple[str | None, ...]:
    return strings(_flat(given)) if given else ("",)


def _flat(values: Values) -> Values:
    return union(union(elements((one,))) if isinstance(one, Table) else (one,) for one in values)
