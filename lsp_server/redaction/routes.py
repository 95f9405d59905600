"""Masking routes before they leave the process. A webhook's path often holds its token."""

from collections.abc import Sequence
from functools import partial

from lsp_server.contracts.claims import Location
from lsp_server.contracts.routes import Route
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.snapshot import Snapshot


def mask_routes(routes: Sequence[Route], masker: Masker, snapshot: Snapshot) -> list[Route]:
    said = "\n".join(f"{route.path or ''} {route.public or ''}" for route in routes)
    masker.learn_about(said, ((path, source.text) for path, source in snapshot.files.items()))
    text, placed = masker.memoised(masker.text), partial(_placed, masker, snapshot)
    return [
        route.model_copy(
            update={
                "path": route.path and text(route.path),
                "public": route.public and masker.prose(route.public),
                "location": placed(route.location),
                "guards": [
                    one.model_copy(
                        update={
                            "name": text(one.name),
                            "note": text(one.note),
                            "location": placed(one.location),
                        }
                    )
                    for one in route.guards
                ],
            }
        )
        for route in routes
    ]


def _placed(masker: Masker, snapshot: Snapshot, place: Location) -> Location:
    source = snapshot.files.get(place.file_path)
    return masker.place(source.text, place) if source else place
