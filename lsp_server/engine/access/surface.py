"""What the analyser asks: the routes, the claims about them, and the routes of other claims."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.spans import Span
from lsp_server.engine.access.claims.findings import claims_about, finding_of
from lsp_server.engine.access.claims.routes import AccessClaim, Route
from lsp_server.engine.access.execution.models import Model, model_of
from lsp_server.engine.access.guards.configuration import (
    NOTHING_SET,
    Configuration,
    configuration_for,
    configuration_in,
)
from lsp_server.engine.access.reach import Reach, access_by
from lsp_server.engine.access.route_facts import RouteFacts, facts_of, handler_name
from lsp_server.engine.access.transports import with_transports
from lsp_server.engine.facts import NO_ROUTE, Access, Finding, Gap, GuardInfo, RouteInfo
from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.models.catalogue import wanted_types
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.endpoints import Endpoint
from lsp_server.engine.resolve.routes.listing import RouteListing
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.workspace.roles import is_production
from lsp_server.workspace.snapshot import SourceFile

_Result = TypeVar("_Result")
_DJANGO = ("django", "rest_framework", "ninja")


class AttackSurface:
    """It outlives a run, so that an edit costs only the routes that it changes."""

    def __init__(self, program: Program, texts: Texts, names: NameIndex) -> None:
        self._program, self._texts, self._names = program, texts, names
        self._wanted = wanted_types(program.options)
        self._listing = RouteListing(program, names)
        self._configuration_in = Answers(program, configuration_in)
        self._configured: dict[str, Configuration] = {}
        self._nearest: dict[tuple[str, bool], tuple[Configuration, Answers[RouteFacts]]] = {}
        self._own: dict[Endpoint, Route] = {}
        """Before the guards of their transports are added."""
        self._model_units: list[Unit] = []
        self._models: list[Model | None] = []
        self._routes: list[Route] = []
        self._claims: list[list[AccessClaim]] = []
        self._reach = Reach(program, texts, names, [])
        self.gaps: set[Gap] = set()

    def update(self, descriptions: Mapping[str, SourceFile]) -> None:
        """Call it after the program has changed."""
        self.gaps = set()
        self._reach.forget()
        endpoints = self._attempt(lambda: self._listing.update(descriptions), "", "the routes") or ()
        if endpoints:
            self._configure()
        own = [self._route(endpoint) for endpoint in endpoints]
        models = [model_of(self._program, unit) for unit in self._model_units]
        if own != [*self._own.values()] or models != self._models:
            self._own, self._routes = {route.endpoint: route for route in own}, with_transports(own)
            self._reach = Reach(self._program, self._texts, self._names, self._routes)
            self._claims = claims_about(self._program, self._routes)
            self._model_units = list({records.model for route in own for _, records, _ in route.uses})
            self._models = [model_of(self._program, unit) for unit in self._model_units]

    def _configure(self) -> None:
        paths = filter(is_production, self._program.python_files)
        found = {path: part for path in paths if (part := self._configuration_in(path)) != NOTHING_SET}
        if found != self._configured:
            self._configured, self._nearest = found, {}

    def _route(self, endpoint: Endpoint) -> Route:
        where = endpoint.place[0].path, endpoint.framework in _DJANGO
        if where not in self._nearest:
            configuration = configuration_for(*where, self._configured)
            self._nearest[where] = configuration, Answers(self._program, facts_of, configuration)
        configuration, ask = self._nearest[where]
        facts = self._attempt(partial(ask, endpoint), where[0], "a route's guards")
        facts = facts or RouteFacts(handler_name(self._program, endpoint), endpoint.place)
        known = self._own.get(endpoint)
        if known and known.facts == facts and known.configuration is configuration:
            return known
        return Route(endpoint, configuration, facts)

    def routes(self) -> tuple[RouteInfo, ...]:
        span = self._program.span
        return tuple(
            RouteInfo(
                route.key,
                route.endpoint.framework,
                span(*route.facts.place),
                route.exposure,
                tuple(
                    [
                        GuardInfo(one.name, span(*one.place), one.exposure, one.note)
                        for one in route.facts.guards
                    ]
                ),
            )
            for route in self._routes
        )

    def findings(self) -> list[Finding]:
        wanted = (claims for claims in self._claims if claims[0].type in self._wanted)
        return [finding_of(self._program, self._texts, claims, access_by) for claims in wanted]

    def with_routes(self, findings: Iterable[Finding]) -> list[Finding]:
        if not self._routes:
            return list(findings)
        found = ((one, self._reach.of_finding(one)) for one in findings)
        return [replace(one, access=access) if access.routes else one for one, access in found]

    def access_to(self, span: Span) -> Access:
        return self._reach.at(span) if self._routes else NO_ROUTE

    def _attempt(self, work: Callable[[], _Result], path: str, subject: str) -> _Result | None:
        """A fault of ours costs this part, and shows as a gap."""
        try:
            self._program.reporter.checkpoint()
            return work()
        except Cancelled:
            raise
        except Exception as error:
            if self._program.strict:
                raise
            self.gaps.add(Gap("internal", path, 0, f"{subject} could not be read: {error!r}"))
            return None
