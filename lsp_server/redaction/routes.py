"""Masking routes before they leave the process. A webhook's path often holds its token."""

from collections.abc import Iterable, Sequence

from lsp_server.contracts.claims import Location
from lsp_server.contracts.routes import Guard, Route, RouteChange
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.snapshot import Snapshot


def mask_routes(routes: Sequence[Route], masker: Masker, snapshot: Snapshot) -> list[Route]:
    _learn(masker, (f"{route.path or ''} {route.public or ''}" for route in routes), snapshot)
    text = masker.memoised(masker.text)

    def guard(one: Guard) -> Guard:
        place = _placed(one.location, masker, snapshot)
        return one.model_copy(update={"name": text(one.name), "note": text(one.note), "location": place})

    return [
        route.model_copy(
            update={
                "path": route.path and text(route.path),
                "public": route.public and masker.prose(route.public),
                "location": _placed(route.location, masker, snapshot),
                "guards": list(map(guard, route.guards)),
            }
        )
        for route in routes
    ]


def mask_changes(
    changes: Sequence[RouteChange], masker: Masker, then: Snapshot, now: Snapshot
) -> list[RouteChange]:
    _learn(masker, (change.path or "" for change in changes), then, now)
    return [
        change.model_copy(
            update={
                "path": change.path and masker.text(change.path),
                "location": _placed(change.location, masker, then if change.change == "removed" else now),
            }
        )
        for change in changes
    ]


def _learn(masker: Masker, said: Iterable[str], *snapshots: Snapshot) -> None:
    files = ((path, source.text) for snapshot in snapshots for path, source in snapshot.files.items())
    masker.learn_about("\n".join(said), files)


def _placed(place: Location, masker: Masker, snapshot: Snapshot) -> Location:
    source = snapshot.files.get(place.file_path)
    return masker.place(source.text, place) if source else place
