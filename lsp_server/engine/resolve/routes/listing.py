"""Every entry point, with its methods, its whole path, its handler and the layers before it."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.assembly import assembled
from lsp_server.engine.resolve.routes.declared import tornado
from lsp_server.engine.resolve.routes.declared.connexion import routes_described
from lsp_server.engine.resolve.routes.declared.files import (
    Packages,
    Rounds,
    declared_in,
    declared_through,
    frameworks_in,
    open_places,
)
from lsp_server.engine.resolve.routes.declared.records import Declaration, Described, Route, Site
from lsp_server.engine.resolve.routes.declared.unjudged import table as unjudged
from lsp_server.engine.resolve.routes.endpoints import Endpoint
from lsp_server.engine.resolve.routes.openapi import operations_in
from lsp_server.engine.resolve.routes.sites import names_of_helper
from lsp_server.engine.resolve.routes.values import Place
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.workspace.roles import is_production
from lsp_server.workspace.snapshot import SourceFile

_LONGEST_CHAIN_OF_HELPERS = 5


class _Round(NamedTuple):
    after: tuple[Packages, Rounds, list[tuple[Site, ...]]]
    """What it was worked out from."""
    places: frozenset[Place]
    names: Rounds
    is_needed: bool
    declared_through: Answers[tuple[Site, ...]]


class RouteListing:
    def __init__(self, program: Program, names: NameIndex) -> None:
        """Whoever owns `names` keeps it current."""
        self._program, self._names = program, names
        self._frameworks_in = Answers(program, frameworks_in)
        self._packages: Packages = ()
        self._rounds: list[_Round] = []
        self._declared_in = Answers(program, declared_in, self._packages)
        self._files: tuple[str, ...] = ()
        self._production: list[str] = []
        self._parts: list[tuple[Site, ...]] = []
        self._declarations: list[Declaration] = []
        self._uses: list[Described] = []
        self._view_classes: set[Unit | None] = set()
        self._others: list[Route] = []
        self._endpoints: tuple[Endpoint, ...] = ()

    def update(self, descriptions: Mapping[str, SourceFile]) -> tuple[Endpoint, ...]:
        """It gives the same tuple again while nothing in it has changed."""
        if self._files is not self._program.python_files:
            self._files = self._program.python_files
            self._production = list(filter(is_production, self._files))
        packages = tuple(sorted(frozenset().union(*set(map(self._frameworks_in, self._production)))))
        if packages != self._packages:
            self._packages, self._declared_in = packages, Answers(self._program, declared_in, packages)
        parts = list(filter(None, map(self._declared_in, self._production))) if packages else []
        parts = [*parts, *self._through_helpers(parts)]
        is_changed = parts != self._parts
        if is_changed:
            self._declarations = list(_best_known([site for part in parts for site in part]))
            self._uses = [one for one in self._declarations if isinstance(one, Described)]
            routes = (one for one in self._declarations if isinstance(one, Route))
            self._view_classes = {one.endpoint.view_class for one in routes}
        others = [
            route
            for path in sorted(filter(is_production, descriptions))
            for route in routes_described(
                self._program, path, operations_in(descriptions[path].text), self._uses
            )
        ]
        others += self._outside_tables()
        others += unjudged.routes_of(self._program, packages, self._production)
        if is_changed or others != self._others:
            found = assembled((*self._declarations, *others))
            self._endpoints = self._endpoints if found == self._endpoints else found
        self._parts, self._others = parts, others
        return self._endpoints

    def _outside_tables(self) -> list[Route]:
        classes = (one for one in tornado.handler_classes(self._program) if one not in self._view_classes)
        return [route for one in classes for route in tornado.without_table(self._program, one)]

    def _through_helpers(self, direct: list[tuple[Site, ...]]) -> list[tuple[Site, ...]]:
        """Each round may find that the callers of a helper are helpers too."""
        earlier, self._rounds = self._rounds, []
        names: Rounds = ()
        known: frozenset[Place] = frozenset()
        parts: list[tuple[Site, ...]] = []
        latest = direct
        for number in range(_LONGEST_CHAIN_OF_HELPERS):
            one = earlier[number] if number < len(earlier) else None
            if one is None or one.after != (self._packages, names, latest):
                earlier, one = [], self._round(known, names, latest)
            self._rounds.append(one)
            if not one.is_needed:
                break
            known, names = one.places, one.names
            paths = filter(is_production, self._names.having(names[-1]))
            latest = parts = list(filter(None, map(one.declared_through, paths)))
        return parts

    def _round(self, known: frozenset[Place], names: Rounds, latest: list[tuple[Site, ...]]) -> _Round:
        places = known | open_places(site for part in latest for site in part)
        own = (*names, tuple(sorted({name for unit, _ in places for name in names_of_helper(unit)})))
        ask = Answers(self._program, declared_through, self._packages, own)
        return _Round((self._packages, names, latest), places, own, places != known, ask)


def _best_known(sites: list[Site]) -> Iterator[Declaration]:
    """What is read through a call replaces what the helper, or the call, says by itself."""
    followed = [site for site in sites if len(site.chain) > 1]
    replaced = {site.chain[start:] for site in followed for start in range(1, len(site.chain))}
    replaced.update(
        site.chain[:1] for site in followed if any(isinstance(one, Route) for one in site.declarations)
    )
    return (one for site in sites if site.chain not in replaced for one in site.declarations)
