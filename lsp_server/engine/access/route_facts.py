"""Follows a request through one route: its layers in order, and then its handler."""

from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.contracts.grades import Exposure
from lsp_server.engine.access.execution.interpreter import DEPTH, RUNNER
from lsp_server.engine.access.execution.summaries import Goal, Mark, Operation, Summary
from lsp_server.engine.access.execution.values import Function, Tag
from lsp_server.engine.access.execution.worlds import EVERYONE, GET, UNSAFE, USER, Passage, best
from lsp_server.engine.access.execution.wrappers import dotted_name
from lsp_server.engine.access.guards.configuration import Configuration
from lsp_server.engine.access.guards.dependencies import (
    dependencies_of,
    plain_parameter,
    record_parameter,
    takes_json,
)
from lsp_server.engine.access.guards.generic_views import generic_summary
from lsp_server.engine.access.guards.layers import OBJECT_PERMISSION
from lsp_server.engine.access.guards.route_layers import (
    exempts_from_csrf,
    layers_of,
    method_name,
    verdict_for,
)
from lsp_server.engine.access.guards.verdicts import Verdict, exposure_of
from lsp_server.engine.access.guards.view_classes import (
    ClassGuards,
    class_guards,
    definition_of,
    hook_verdict,
    view_instance,
)
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes.endpoints import Endpoint, Layer, Place
from lsp_server.engine.resolve.routes.values import Closure
from lsp_server.engine.resolve.symbols import Unit

_SAFE_METHODS = frozenset(("GET", "HEAD", "OPTIONS", "WEBSOCKET", "QUERY", "RESOURCE"))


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
        view = endpoint.view_class
        self._of_class = class_guards(program, view, method_name(endpoint)) if view else ClassGuards()

    def facts(self) -> RouteFacts:
        program, endpoint = self._program, self._endpoint
        layers = list(layers_of(program, endpoint, self._configuration, self._of_class))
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
            (*self._tied_by_layers(summary), *summary.tied),
            summary.tested,
            summary.calls,
            next((one.place for one in layers if exempts_from_csrf(one)), None),
            tuple(one.unit for layer in layers for one in layer.values if isinstance(one, Closure)),
        )

    def _tied_by_layers(self, handler: Summary) -> Iterator[tuple[str, Place | None]]:
        for name, place in self._so_far.tied:
            if name != OBJECT_PERMISSION or handler.marks & Mark.CHECKS_OBJECT:
                yield "*" if name == OBJECT_PERMISSION else name, place

    def _takes_model(self) -> bool:
        handler = self._endpoint.handler
        return handler is not None and takes_json(self._program, handler)

    def _is_on_method(self, layer: Layer) -> bool:
        """A method's own decorators run after its class's hooks."""
        return bool(self._endpoint.view_class) and layer.kind == "wrapper" and layer in self._endpoint.layers

    def _verdict(self, layer: Layer) -> Verdict:
        return verdict_for(self._program, self._endpoint, layer, self._so_far.known)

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
        elif exposure is Exposure.PRIVILEGED and any(
            has_word("ordinary_role", one) for one in verdict.privileges
        ):
            exposure, note = Exposure.USER, "an ordinary role gets past it"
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
        arguments = [
            (endpoint.framework == "fastapi" and record_parameter(program, handler, *one))
            or plain_parameter(one[1])
            for one in enumerate(head.parameters)
        ]
        for position, name, values in dependencies_of(program, handler):
            verdict = self._verdict(Layer("dependency", name, values, (handler, position)))
            self._pass(name, (handler, position), verdict)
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
        summary = RUNNER.summary(program, Function(handler, is_handler=True), tuple(arguments), known, DEPTH)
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
        if _lets_people_in(handler, summary.marks, exposure) or (exposure is Exposure.UNKNOWN and is_guarded):
            return
        place = summary.check or definition_of(self._program, handler)
        guard = self._guard(f"a check in {handler.short_name}", place, verdict)
        if guard and not any(one.exposure.rank <= guard.exposure.rank for one in self._guards):
            self._guards.append(guard)


def _lets_people_in(handler: Unit, marks: int, exposure: Exposure) -> bool:
    """A page for signing in, or a link from an e-mail, refuses a wrong secret and is open to all."""
    if exposure is Exposure.PRIVILEGED:
        return False
    is_entrance = marks & (Mark.SIGNS_IN | Mark.RENDERS) and has_word("entrance", handler.name)
    is_link = (
        marks & Mark.VERIFIES and not marks & Mark.CHECKS_COOKIE and has_word("link_route", handler.name)
    )
    return bool(is_entrance or is_link or (marks & Mark.SIGNS_IN and exposure is Exposure.UNKNOWN))
