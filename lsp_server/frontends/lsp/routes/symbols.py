"""Routes as workspace symbols."""

import asyncio
import contextlib
from functools import partial

from lsprotocol import types

from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.route_feed import RouteTable
from lsp_server.frontends.lsp.routes.search import Match, RouteQuery, search
from lsp_server.workspace.wording import one_line

# VS Code shows no server's symbols until all have answered.
_PATIENCE_SECONDS = 1.0
# VS Code looks for the query in only this much of a name.
_CHARACTERS_COMPARED = 128


async def workspace_symbols(
    folders: Folders, params: types.WorkspaceSymbolParams
) -> list[types.SymbolInformation]:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await folders.server.activity.until(lambda: all(one.claims.judging.idle for one in folders))
    symbols = []
    for folder in folders:
        if table := folder.routes.table():
            symbols += await folder.listing.in_thread(partial(_symbols, table, params.query))
    return symbols


def _symbols(table: RouteTable, typed: str) -> list[types.SymbolInformation]:
    query = RouteQuery.parse(typed)
    return [
        types.SymbolInformation(
            name=one_line(_name(match, query, typed)),
            kind=types.SymbolKind.Function,
            location=table.places.locate(match.route.location),
            container_name=one_line(f"{match.route.exposure.label} · {match.route.handler}"),
        )
        # Handlers' own names are left to the Python server, which would otherwise list each again.
        for match in search(table.routes, query, lambda route: route.label)
    ]


def _name(match: Match, query: RouteQuery, typed: str) -> str:
    """VS Code and fuzzy finders drop a symbol whose name does not contain what was typed."""
    route = match.route
    if match.is_by_url:
        name = f"{route.label} ← {typed}"
        return name if len(name) <= _CHARACTERS_COMPARED else f"{typed} → {route.label}"
    if query.method and query.method not in route.methods:
        return route.label.replace(route.methods[0], f"{route.methods[0]} ({query.method})", 1)
    return route.label
