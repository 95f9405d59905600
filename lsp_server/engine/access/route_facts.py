"""Follows a request through one route: its layers in order, and then its handler."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from lsp_server.contracts.grades import Exposure
from lsp_server.engine.access.execution.interpreter import DEPTH, summarise
from lsp_server.engine.access.execution.summaries import Goal, Known, Mark, Operation, Summary
from lsp_server.engine.access.execution.values import Function, Tag, Value, constant
from lsp_server.engine.access.execution.worlds import EVERYONE, GET, UNSAFE, USER, Passage, best
from lsp_server.engine.access.execution.wrappers import dotted_name, library_name, listed_values
from lsp_server.engine.access.guards.configuration import Configuration
from lsp_server.engine.access.guards.dependencies import (
    dependencies_of,
    dependency_verdict,
    plain_parameter,
    takes_json,
)
from lsp_server.engine.access.guards.generic_views import generic_summary
from lsp_server.engine.access.guards.layers import layer_verdict
from lsp_server.engine.access.guards.verdicts import Verdict, exposure_of
from lsp_server.engine.access.guards.view_classes import (
    ClassGuards,
    class_guards,
    definition_of,
    hook_verdict,
    name_of,
    view_instance,
)
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer, Place
from lsp_server.engine.resolve.routes.syntax import part_names
from lsp_server.engine.resolve.routes.values import Closure, Made
from lsp_server.engine.resolve.symbols import Lib, Unit

_SAFE_METHODS = frozenset(("GET", "HEAD", "OPTIONS", "WEBSOCKET", "QUERY", "RESOURCE"))
_OPEN_TO_ALL = ("login_not_required", "LoginView", "PasswordReset")


class Guard(NamedTuple):
    name: str
    place: Place
    exposure: Exposure
    note: str = ""
    is_by_cookie: bool = False


class RouteFacts(NamedTuple):
    handler: str
    place: Place
    """The handler's name, or else the registration."""
    exposure: Exposure = Exposure.UNKNOWN
    guards: tuple[Guard, ...] = ()
    unapplied: tuple[Guard, ...] = ()
    """Those that are written on it, and that no request passes through."""
    marks: int = 0
    """Of the handler."""
    layer_marks: int = 0
    may_be_privileged: bool = False
    operations: tuple[tuple[Operation, int], ...] = ()
    """Each with the worlds that get to it."""
    tied: tuple[tuple[str, Place | None], ...] = ()
    tested: frozenset[str] = frozenset()
    calls: tuple[tuple[Place, int], ...] = ()
    csrf_exemption: Place | None = None
    functions: tuple[Unit, ...] = ()
    """Those of its layers."""


def handler_name(program: Program, endpoint: Endpoint) -> str:
    name = dotted_name(program, endpoint.handler) if endpoint.handler else endpoint.library_view
    view = endpoint.view_class
    return f"{dotted_name(program, view)}.{name.rpartition('.')[2]}" if view else name


def worlds_of(methods: tuple[str, ...]) -> int:
    if "ANY" in methods:
        return EVERYONE
    return sum({GET if one in _SAFE_METHODS else UNSAFE for one in methods}) or EVERYONE


@remembered(persistent=True)
def facts_of(program: Program, endpoint: Endpoint, configuration: Configuration) -> RouteFacts:
    return _Request(program, endpoint, configuration).facts()


class _Request:
    def __init__(self, program: Program, endpoint: Endpoint, configuration: Configuration) -> None:
        self._program, self._endpoint, self._configuration = program, endpoint, configuration
        self._methods = worlds_of(endpoint.methods)
        self._so_far = Verdict()
        self._guards: list[Guard] = []
        self._may_be_privileged = False
        method = endpoint.handler.short_name if endpoint.handler else endpoint.library_view.rpartition(".")[2]
        view = endpoint.view_class
        self._of_class = class_guards(program, view, method) if view else ClassGuards()

    def facts(self) -> RouteFacts:
        program, endpoint = self._program, self._endpoint
        layers = list(self._layers())
        for layer in (one for one in layers if not self._is_on_method(one)):
            self._pass(layer.name, layer.place, self._verdict(layer))
        for name, unit in self._of_class.hooks:
            assert endpoint.view_class
            verdict = hook_verdict(program, endpoint.view_class, name, self._so_far.known)
            self._pass(unit.name, definition_of(program, unit), verdict)
        for layer in filter(self._is_on_method, layers):
            self._pass(layer.name, layer.place, self._verdict(layer))
        summary = self._handle()
        exposures = [one.exposure for one in self._guards]
        subject = endpoint.handler or endpoint.view_class
        return RouteFacts(
            handler_name(program, endpoint),
            definition_of(program, subject) if subject else endpoint.place,
            min(exposures, key=lambda one: one.rank, default=Exposure.ANONYMOUS),
            tuple(self._guards),
            tuple(self._unapplied()),
            summary.marks | Mark.READS_JSON * self._takes_model(),
            self._so_far.marks,
            self._may_be_privileged,
            tuple(
                (one, worlds & self._methods) for one, worlds in summary.operations if worlds & self._methods
            ),
            (*self._so_far.tied, *summary.tied),
            summary.tested,
            summary.calls,
            next((one.place for one in layers if _exempts(one)), None),
            tuple(one.unit for layer in layers for one in layer.values if isinstance(one, Closure)),
        )

    def _takes_model(self) -> bool:
        handler = self._endpoint.handler
        return handler is not None and takes_json(self._program, handler)

    def _is_on_method(self, layer: Layer) -> bool:
        """A method's own decorators run after its class's hooks."""
        return bool(self._endpoint.view_class) and layer.kind == "wrapper" and layer in self._endpoint.layers

    def _layers(self) -> Iterator[Layer]:
        program, endpoint, of_class = self._program, self._endpoint, self._of_class
        bases = classes.library_bases(program, endpoint.view_class) if endpoint.view_class else []
        head = signature(program, endpoint.handler) if endpoint.handler else None
        written = [*(classes.decorator_names(head) if head else ()), endpoint.library_view, *bases]
        written += [one.name for one in (*endpoint.layers, *of_class.layers)]
        is_rest = "api_view" in written or any(one.startswith("rest_framework.") for one in written)
        is_exempt = is_rest or any(word in one for one in written for word in _OPEN_TO_ALL)
        for layer in self._configuration.middleware:
            if not (is_exempt and layer.name == "LoginRequiredMiddleware"):
                yield layer
        own = [one for layer in endpoint.layers for one in _permissions_in(layer)]
        yield from (one for one in endpoint.layers if one.kind != "permission")
        yield from of_class.layers
        if endpoint.library_view and not endpoint.view_class:
            view = endpoint.library_view
            for name in dict.fromkeys((view, view.rpartition(".")[0])):
                yield Layer("middleware", name.rpartition(".")[2], (Lib(name),), endpoint.place)
        if own or any(one.name.endswith("permission_classes") for one in endpoint.layers):
            yield from own
        elif of_class.permissions is not None:
            yield from of_class.permissions
        elif is_rest:
            yield from self._configuration.permissions

    def _verdict(self, layer: Layer) -> Verdict:
        """What is particular to this route is given only where it matters, so that routes share the rest."""
        ask = partial(layer_verdict, self._program, layer.kind, layer.name, layer.values)
        known = self._so_far.known
        verdict = ask(known)
        if present := verdict.parts.intersection(part_names(self._endpoint.path or "")):
            known += (("<parts>", Value(inputs=present)),)
            verdict = ask(known)
        may_refuse = any(Passage.DENIED <= one < Passage.PASSED for one in verdict.passages)
        return ask(known + self._route()) if may_refuse and verdict.marks & Mark.READS_ROUTE else verdict

    def _route(self) -> Known:
        """For a layer that goes by which route was asked for."""
        path, name = self._endpoint.path, self._endpoint.name
        parts = {"path": path, "path_info": path, "endpoint": name or None}
        parts["blueprint"] = name.rpartition(".")[0] if name else None
        return tuple(
            (f"<{key}>", constant(one).tagged(Tag.ROUTE)) for key, one in parts.items() if one is not None
        )

    def _pass(self, name: str, place: Place, verdict: Verdict) -> None:
        self._so_far = self._so_far.followed_by(verdict)
        if guard := self._guard(name, place, verdict):
            self._guards += [guard] * (guard not in self._guards)
        self._may_be_privileged |= best(verdict.passages, USER & self._methods) is Passage.UNSURE

    def _guard(self, name: str, place: Place, verdict: Verdict) -> Guard | None:
        exposure, note = exposure_of(verdict.passages, self._methods)
        granted = self._configuration.default_grants
        if exposure is Exposure.PRIVILEGED and verdict.privileges and verdict.privileges <= granted:
            exposure, note = Exposure.USER, "every user has this permission by default"
        if exposure is Exposure.ANONYMOUS:
            return None
        return Guard(name, place, exposure, note, bool(verdict.marks & Mark.CHECKS_COOKIE))

    def _unapplied(self) -> Iterator[Guard]:
        for layer in (*self._endpoint.unapplied, *self._of_class.unapplied):
            guard = self._guard(layer.name, layer.place, self._verdict(layer))
            if guard and guard.exposure is not Exposure.UNKNOWN:
                yield guard

    def _handle(self) -> Summary:
        program, endpoint, handler = self._program, self._endpoint, self._endpoint.handler
        head = signature(program, handler) if handler else None
        if handler is None or head is None:
            return generic_summary(program, endpoint, self._so_far.known)
        arguments = [plain_parameter(one) for one in head.parameters]
        for position, name, values in dependencies_of(program, handler):
            verdict = dependency_verdict(program, name, values, self._so_far.known)
            declared = layer_verdict(program, "dependency", name, values, self._so_far.known)
            self._pass(name, (handler, position), declared)
            arguments[position] = verdict.value
        known = dict(self._so_far.known)
        for position, declared_as in enumerate(head.parameters):
            if given := known.get(f"={declared_as.name}"):
                arguments[position] = given
        if first := known.get("="):
            filled = next((n for n, one in enumerate(arguments) if one.tags & Tag.INPUT), None)
            arguments = [first if n == filled else one for n, one in enumerate(arguments)]
        if endpoint.view_class and arguments:
            arguments[0] = view_instance(endpoint.view_class)
        context = tuple(one for one in known.items() if not one[0].startswith("="))
        summary = summarise(program, Function(handler), tuple(arguments), context, DEPTH)
        self._check_in(handler, summary)
        return summary

    def _check_in(self, handler: Unit, summary: Summary) -> None:
        """The handler's own test of the caller."""
        verdict = Verdict(summary.passages[Goal.ANSWER], summary.marks, privileges=summary.privileges)
        exposure, _ = exposure_of(verdict.passages, self._methods)
        is_guarded = any(one.exposure is not Exposure.UNKNOWN for one in self._guards)
        self._may_be_privileged |= best(verdict.passages, USER & self._methods) in (
            Passage.UNSURE,
            Passage.BY_SETTING,
        )
        # A page that signs people in refuses a wrong password, and is open to all.
        signs_in = summary.marks & Mark.SIGNS_IN
        if signs_in and (exposure is Exposure.UNKNOWN or has_word("sign_in_page", handler.name)):
            return
        if exposure is Exposure.UNKNOWN and is_guarded:
            return
        place = summary.check or definition_of(self._program, handler)
        guard = self._guard(f"a check in {handler.short_name}", place, verdict)
        if guard and not any(one.exposure.rank <= guard.exposure.rank for one in self._guards):
            self._guards.append(guard)


def _permissions_in(layer: Layer) -> list[Layer]:
    """Also those of REST framework's decorator `permission_classes`."""
    if layer.kind == "permission":
        return [layer]
    made = (
        one for one in layer.values if isinstance(one, Made) and one.callee.endswith(".permission_classes")
    )
    listed = [one for decorator in made for one in listed_values(decorator.arguments.pick([0]))]
    return [Layer("permission", name_of(one), one, layer.place) for one in listed]


def _exempts(layer: Layer) -> bool:
    parts = [layer.values, *(one.arguments.all() for one in layer.values if isinstance(one, Made))]
    spellings = [layer.name, *(library_name(one) for part in parts for one in part if isinstance(one, Lib))]
    return any(
        "srf" in one and ("exempt" in one or "bypass" in one or "skip" in one)
        for one in map(str.lower, spellings)
    )
