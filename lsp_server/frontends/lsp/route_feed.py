"""A workspace's routes as of its last analysis, and telling the editor when to ask for them again."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from lsprotocol import types

from lsp_server.contracts.routes import Route
from lsp_server.frontends.lsp.background import Worker
from lsp_server.frontends.lsp.claim_feed import ClaimFeed
from lsp_server.frontends.lsp.claim_view import ClaimView
from lsp_server.frontends.lsp.project import OpenProject


class RouteTable:
    """The routes of one analysis. Its properties take a while, so first use them on a thread."""

    def __init__(self, project: OpenProject, view: ClaimView) -> None:
        self.judgement, self.places = view.judgement, view.places
        self._project = project

    @cached_property
    def by_file(self) -> dict[str, list[Route]]:
        found = defaultdict(list)
        for route in self.judgement.routes:
            found[route.location.file_path].append(route)
        return dict(found)

    @cached_property
    def routes(self) -> list[Route]:
        """Without those of a nested workspace, which lists its own."""
        owned = {name for name in self.by_file if self._project.owns(self._project.root / name)}
        return [route for route in self.judgement.routes if route.location.file_path in owned]


class FileRoutes(NamedTuple):
    routes: Sequence[Route]
    lines: Sequence[str]
    """The text that their locations are in."""


class RouteFeed:
    def __init__(self, project: OpenProject, claims: ClaimFeed, worker: Worker) -> None:
        self._project = project
        self._claims = claims
        self._worker = worker
        self._table: RouteTable | None = None
        self._last_parsed: dict[str, FileRoutes] = {}
        self._lenses_were_asked = self._listing_was_asked = False

    def table(self) -> RouteTable | None:
        """None during the first index: a preview sees too little code to know a path or a guard."""
        view = self._claims.view
        if view is None or self._claims.indexing:
            return None
        if self._table is None or self._table.judgement is not view.judgement:
            self._table = RouteTable(self._project, view)
        return self._table

    def table_for_listing(self) -> RouteTable | None:
        self._listing_was_asked = True
        return self.table()

    async def for_lenses(self, name: str) -> list[FileRoutes]:
        """A file's routes, and during a syntax error also its earlier ones, or its lines would jump."""
        self._lenses_were_asked = True
        table = self.table()
        source = table and table.judgement.snapshot.files.get(name)
        if not (table and source):
            return []
        now = FileRoutes(await self._worker.in_thread(lambda: table.by_file.get(name, [])), source.lines)
        if not any(gap.file_path == name and gap.kind == "syntax" for gap in table.judgement.report.gaps):
            self._last_parsed[name] = now
            return [now]
        earlier, found = self._last_parsed.get(name, now), {route.handler for route in now.routes}
        return [now, earlier._replace(routes=[one for one in earlier.routes if one.handler not in found])]

    def outdate(self) -> None:
        """After an analysis. An editor that has not asked since the last one is told nothing."""
        project, self._table = self._project, None
        self._last_parsed = {
            name: seen for name, seen in self._last_parsed.items() if name in project.documents
        }
        if self._lenses_were_asked:
            project.client.refresh(types.WORKSPACE_CODE_LENS_REFRESH, "codeLens")
        if self._listing_was_asked:
            project.client.announce("routesChanged", project.label())
        self._lenses_were_asked = self._listing_was_asked = False
