"""The routes of the commit that a change is compared with. They are kept with a run, so that it replays."""

from collections.abc import Mapping, Sequence

from lsp_server.contracts.base import Contract
from lsp_server.contracts.spans import Span
from lsp_server.engine.api import RouteInfo
from lsp_server.workspace.snapshot import Snapshot

_MOST_LINES = 4


class EarlierRoute(Contract):
    route: RouteInfo
    file_now: str
    """What its handler's file has been renamed to."""
    guard_code: list[str]
    """The lines that applied each of its guards."""


class EarlierRoutes(Contract):
    revision: str
    routes: list[EarlierRoute]


def earlier_routes(
    revision: str, routes: Sequence[RouteInfo], snapshot: Snapshot, renames: Mapping[str, str]
) -> EarlierRoutes:
    """`renames` lead from each new file to the one that it was."""
    renamed = {old: new for new, old in renames.items()}

    def code_at(span: Span) -> str:
        source = snapshot.files.get(span.file_path)
        return "\n".join(source.lines[span.start_line - 1 : span.end_line][:_MOST_LINES]) if source else ""

    return EarlierRoutes(
        revision=revision,
        routes=[
            EarlierRoute(
                route=route,
                file_now=renamed.get(route.span.file_path, route.span.file_path),
                guard_code=[code_at(guard.span) for guard in route.guards],
            )
            for route in routes
        ],
    )
