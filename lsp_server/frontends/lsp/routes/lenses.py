"""The code lenses on handlers."""

from collections import defaultdict
from collections.abc import Sequence

from lsprotocol import types

from lsp_server.contracts.routes import Route, route_label
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.route_feed import FileRoutes
from lsp_server.frontends.lsp.routes.moved_lines import MovedLines
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.text import split_lines
from lsp_server.workspace.wording import counted, one_line

SHOW_ROUTES_COMMAND = "claimant.showRoutes"

_LONGEST_LABEL = 64


async def route_lenses(folder: Folder, document: Document) -> list[types.CodeLens]:
    """Does not wait for an analysis. The routes of the last one are moved with their lines."""
    name = folder.name_of(document.path)
    if kind_of(name) != "python" and not folder.claims.has_read(name):
        return []
    by_line: dict[int, list[Route]] = {}
    for analysed in await folder.routes.for_lenses(name):
        by_line = _by_line(analysed, document) | by_line
    lenses = []
    for line, served in sorted(by_line.items()):
        handlers = sorted({route.handler for route in served})
        subject = {"root": str(folder.project.root), "file_path": name, "handlers": handlers}
        lenses += [
            types.CodeLens(
                document.mapper.lines(line, line),
                types.Command(title, SHOW_ROUTES_COMMAND, arguments=[subject]),
            )
            for title in _titles(served)
        ]
    return lenses


def _by_line(analysed: FileRoutes, document: Document) -> dict[int, list[Route]]:
    if not analysed.routes:
        return {}
    moved, found = MovedLines(analysed.lines, split_lines(document.text)), defaultdict(list)
    for route in analysed.routes:
        if line := moved.now(route.location.start_line):
            found[line].append(route)
    return dict(found)


def _titles(routes: Sequence[Route]) -> list[str]:
    """One for the routes with the widest exposure, which come first, and at most one for all others."""
    widest = [route for route in routes if route.exposure is routes[0].exposure]
    return [_title(some) for some in (widest, routes[len(widest) :]) if some]


def _title(routes: Sequence[Route]) -> str:
    first = routes[0]
    same_path = [route for route in routes if route.path == first.path]
    methods = dict.fromkeys(method for route in same_path for method in route.methods)
    label = _shortened(one_line(route_label(methods, first.path, first.handler.rpartition(".")[2])))
    others, claims = len(routes) - len(same_path), {one for route in routes for one in route.claims}
    parts = [f"{label} and {others} more" if others else label]
    parts.append(", ".join(dict.fromkeys(route.exposure.label for route in routes)))
    parts += ["public on purpose"] * all(route.public is not None for route in routes)
    parts += [counted(len(claims), "claim")] * bool(claims)
    return " · ".join(parts)


def _shortened(label: str) -> str:
    """The end of a path is what tells it from its siblings."""
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"
