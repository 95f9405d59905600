"""`claimant/routes`: the routes at the editor's positions, for a side bar or a list."""

import hashlib
import json
from functools import partial
from typing import Any, Self

from pydantic import ValidationError

from lsp_server.claims.routes.listing import describe_routes
from lsp_server.contracts.base import Contract, field_problems
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import Route
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.listings import asked_for
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.route_feed import RouteTable
from lsp_server.frontends.lsp.routes.search import RouteQuery, search

_Json = dict[str, Any]


class Selection(Contract):
    """Which routes a request means."""

    root: str | None = None
    wait: bool = False
    query: str = ""
    exposure: Exposure | None = None
    file_path: str | None = None
    handlers: list[str] | None = None
    known: frozenset[str] = frozenset()
    """The digests of routes that the editor has, and that are not sent again."""

    @classmethod
    def among(cls, params: object) -> Self:
        given = params if isinstance(params, dict) else {}
        try:
            return cls.model_validate({key: given[key] for key in cls.model_fields if key in given})
        except ValidationError as error:
            field, problem = field_problems(error)[0]
            raise ClaimantError(f"`{field}` is not valid.", f"{problem}.", field=field) from error

    def of(self, table: RouteTable) -> list[Route]:
        routes = (
            route
            for route in table.routes
            if self.exposure in (None, route.exposure)
            and self.file_path in (None, route.location.file_path)
            and (self.handlers is None or route.handler in self.handlers)
        )
        return [match.route for match in search(routes, RouteQuery.parse(self.query), _searched_text)]


def _searched_text(route: Route) -> str:
    return " ".join([route.label, route.handler, *(guard.name for guard in route.guards)])


async def list_routes(folders: Folders, params: object) -> _Json:
    selection = Selection.among(params)
    return {"workspaces": [await _workspace(one, selection) for one in await asked_for(folders, params)]}


async def _workspace(folder: Folder, selection: Selection) -> _Json:
    project, table = folder.project, folder.routes.table_for_listing()
    listing = {
        **project.label(),
        "incidental": project.is_incidental,
        "indexing": folder.claims.indexing,
        "exposures": {exposure.value: exposure.label for exposure in Exposure},
    }
    if table is None:
        return listing | {
            "summary": "",
            "total": 0,
            "not_analysed": " ".join(project.failures()),
            "routes": [],
        }
    return listing | await folder.listing.in_thread(partial(_contents, project, table, selection))


def _contents(project: OpenProject, table: RouteTable, selection: Selection) -> _Json:
    routes = selection.of(table)
    described = (_route(project, table, route) for route in routes)
    return {
        "summary": describe_routes(routes),
        "total": len(table.routes),
        "not_analysed": table.judgement.not_analysed,
        "routes": [
            {"digest": one["digest"]} if one["digest"] in selection.known else one for one in described
        ],
    }


def _route(project: OpenProject, table: RouteTable, route: Route) -> _Json:
    as_json, locate = project.client.protocol.as_json, table.places.locate
    guards = [guard.model_dump(mode="json") | as_json(locate(guard.location)) for guard in route.guards]
    described = route.model_dump(mode="json", exclude={"guards"}) | as_json(locate(route.location))
    described |= {"label": route.label, "guards": guards}
    return {**described, "digest": hashlib.sha256(json.dumps(described).encode()).hexdigest()[:16]}
