"""The layers that apply to one route, and their verdicts on it."""

from collections.abc import Iterator
from functools import partial

from lsp_server.engine.access.execution.summaries import Known, Mark
from lsp_server.engine.access.execution.values import Tag, Value, constant
from lsp_server.engine.access.execution.worlds import Passage
from lsp_server.engine.access.execution.wrappers import listed_values
from lsp_server.engine.access.guards.configuration import Configuration
from lsp_server.engine.access.guards.dependencies import (
    class_dependencies,
)
from lsp_server.engine.access.guards.layers import layer_verdict
from lsp_server.engine.access.guards.verdicts import Verdict
from lsp_server.engine.access.guards.view_classes import (
    ClassGuards,
    name_of,
)
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer
from lsp_server.engine.resolve.routes.syntax import part_names
from lsp_server.engine.resolve.routes.values import Made, library_name
from lsp_server.engine.resolve.symbols import Lib

_OPEN_TO_ALL = ("login_not_required", "LoginView", "PasswordReset")


def layers_of(
    program: Program, endpoint: Endpoint, configuration: Configuration, of_class: ClassGuards
) -> Iterator[Layer]:
    """Outermost first."""
    bases = classes.library_bases(program, endpoint.view_class) if endpoint.view_class else []
    head = signature(program, endpoint.handler) if endpoint.handler else None
    written = [*(classes.decorator_names(head) if head else ()), endpoint.library_view, *bases]
    written += [one.name for one in (*endpoint.layers, *of_class.layers)]
    is_rest = "api_view" in written or any(one.startswith("rest_framework.") for one in written)
    is_exempt = is_rest or any(word in one for one in written for word in _OPEN_TO_ALL)
    for layer in configuration.middleware:
        if not (is_exempt and layer.name == "LoginRequiredMiddleware"):
            yield layer
    own = [one for layer in endpoint.layers for one in _permissions_in(layer)]
    yield from (one for one in endpoint.layers if one.kind != "permission")
    yield from of_class.layers
    if endpoint.handler and endpoint.framework == "fastapi":
        yield from class_dependencies(program, endpoint.handler)
    if endpoint.library_view and not endpoint.view_class:
        view = endpoint.library_view
        for name in dict.fromkeys((view, view.rpartition(".")[0])):
            yield Layer("middleware", name.rpartition(".")[2], (Lib(name),), endpoint.place)
    if own or any(one.name.endswith("permission_classes") for one in endpoint.layers):
        yield from own
    elif of_class.permissions is not None:
        yield from of_class.permissions
    elif is_rest:
        yield from configuration.permissions


def verdict_for(program: Program, endpoint: Endpoint, layer: Layer, known: Known) -> Verdict:
    """What is particular to this route is given only where it matters, so that routes share the rest."""
    ask = partial(layer_verdict, program, layer.kind, layer.name, layer.values)
    verdict = ask(known)
    if present := verdict.parts.intersection(part_names(endpoint.path or "")):
        known += (("<parts>", Value(inputs=present)),)
        verdict = ask(known)
    may_refuse = any(Passage.DENIED <= one < Passage.PASSED for one in verdict.passages)
    if may_refuse and verdict.marks & Mark.READS_METHOD:
        known += _action(endpoint)
        verdict = ask(known)
    return ask(known + _route(endpoint)) if may_refuse and verdict.marks & Mark.READS_ROUTE else verdict


def method_name(endpoint: Endpoint) -> str:
    return endpoint.handler.short_name if endpoint.handler else endpoint.library_view.rpartition(".")[2]


def _action(endpoint: Endpoint) -> Known:
    """For a layer that tells one unsafe method from another, or goes by a viewset's action."""
    found = {}
    if len(endpoint.methods) == 1 and endpoint.methods[0] in ("POST", "PUT", "PATCH", "DELETE"):
        found["<method>"] = endpoint.methods[0]
    if endpoint.framework == "rest_framework":
        found["<action>"] = method_name(endpoint)
    return tuple((key, constant(one).tagged(Tag.ROUTE)) for key, one in found.items())


def _route(endpoint: Endpoint) -> Known:
    """For a layer that goes by which route was asked for."""
    path, name = endpoint.path, endpoint.name
    parts = {"path": path, "path_info": path, "endpoint": name or None}
    parts["blueprint"] = name.rpartition(".")[0] if name else None
    return tuple(
        (f"<{key}>", constant(one).tagged(Tag.ROUTE)) for key, one in parts.items() if one is not None
    )


def _permissions_in(layer: Layer) -> list[Layer]:
    """Also those of REST framework's decorator `permission_classes`."""
    if layer.kind == "permission":
        return [layer]
    made = (
        one for one in layer.values if isinstance(one, Made) and one.callee.endswith(".permission_classes")
    )
    listed = [one for decorator in made for one in listed_values(decorator.arguments.pick([0]))]
    return [Layer("permission", name_of(one), one, layer.place) for one in listed]


def exempts_from_csrf(layer: Layer) -> bool:
    parts = [layer.values, *(one.arguments.all() for one in layer.values if isinstance(one, Made))]
    spellings = [layer.name, *(library_name(one) for part in parts for one in part if isinstance(one, Lib))]
    return any(
        "srf" in one and ("exempt" in one or "bypass" in one or "skip" in one)
        for one in map(str.lower, spellings)
    )
