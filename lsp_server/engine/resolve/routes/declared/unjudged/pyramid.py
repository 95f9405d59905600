"""A Pyramid view names its route, whose pattern the configuration gives elsewhere."""

from collections.abc import Iterator

from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, functions_of, instructions_of, signature
from lsp_server.engine.resolve.routes.declared.unjudged.served import Pattern, Served, calls_named
from lsp_server.engine.resolve.routes.declared.views import ANY, methods_in
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.mentions import names_in
from lsp_server.engine.resolve.routes.values import Arguments, Closure, Made, Place, callables, strings
from lsp_server.engine.resolve.symbols import Class, Unit

GUARDS = "Pyramid's security policy and tweens"


def served_in(program: Program, path: str) -> Iterator[Served]:
    if "view_config" in names_in(program, path):
        for key in functions_of(program, path):
            unit = Unit(path, key)
            for settings in _decorations(program, unit, "pyramid.view.view_config"):
                yield from _served(program, unit, settings, (unit, 0))
    for site in calls_named(program, path, ("add_view",)):
        given = site.evaluator.arguments(site.position)
        for view in callables(given.pick([0, "view"])) if given.pick(["route_name"]) else ():
            assert isinstance(view, Closure | Class)
            yield from _served(program, view.unit, given, site.place)


def patterns_in(program: Program, path: str) -> Iterator[Pattern]:
    for site in calls_named(program, path, ("add_route",)):
        given = site.evaluator.arguments(site.position)
        methods = methods_in(given.pick(["request_method"]))
        for name in filter(None, strings(given.pick([0, "name"]))):
            yield from (Pattern(name, one, methods) for one in strings(given.pick([1, "pattern", "path"])))


def has_prefix(program: Program, path: str) -> bool:
    """Whether it puts routes under a prefix. Which routes those are is not followed."""
    return any(
        "route_prefix" in one.labels
        or one.name == "route_prefix_context"
        or (one.name == "include" and len(one.args) > 2)
        for one in instructions_of(program, path)
    )


def _served(program: Program, unit: Unit, own: Arguments, place: Place) -> Iterator[Served]:
    head = signature(program, unit)
    if head is None:
        return
    owner = unit if head.kind == "class" else classes.class_of_method(program, unit, head)
    ancestors = classes.ancestors(program, owner) if owner else []
    defaults = [
        one for each in ancestors for one in _decorations(program, each, "pyramid.view.view_defaults")
    ]
    settings = {key: values for one in (*defaults[:1], own) for key, values in one.keywords}
    method = strings(settings.get("attr", ()))[0] or "__call__"
    if handler := classes.method(program, unit, method) if unit == owner else unit:
        methods = methods_in(settings.get("request_method", ())) or ANY
        for name in strings(settings.get("route_name", ())):
            yield Served(methods, None, handler, owner, place, name)


def _decorations(program: Program, unit: Unit, name: str) -> list[Arguments]:
    head = signature(program, unit)
    if head is None or not head.decorators:
        return []
    evaluator = Evaluator(program, names.enclosing(unit, head))
    made = (one for decorator in head.decorators for one in evaluator.expression(decorator))
    return [one.arguments for one in made if isinstance(one, Made) and one.callee == name]
