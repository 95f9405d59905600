"""`claimant/sinks`, and what all the requests for a side bar share."""

from pathlib import Path
from typing import Any

from lsp_server.claims.naming import type_title
from lsp_server.contracts.sinks import SinkCounts
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.project import OpenProject

_Json = dict[str, Any]


async def list_sinks(folders: Folders, params: object) -> _Json:
    return {"workspaces": [await _sinks(folder) for folder in await asked_for(folders, params)]}


async def asked_for(folders: Folders, params: object) -> list[Folder]:
    asked = params if isinstance(params, dict) else {}

    def chosen() -> list[Folder]:
        return [folders.named(asked["root"])] if asked.get("root") else list(folders)

    if asked.get("wait"):
        await folders.server.activity.until(lambda: all(folder.settled for folder in chosen()))
    return chosen()


def line_of(project: OpenProject, path: Path, line: int) -> _Json:
    start = {"line": max(line - 1, 0), "character": 0}
    return {"uri": project.uri_of(path), "range": {"start": start, "end": start}}


async def _sinks(folder: Folder) -> _Json:
    project, found = folder.project, await folder.sinks.listing()
    listing = {**project.label(), "incidental": project.is_incidental, "indexing": folder.claims.indexing}
    if found is None:
        return listing | {"summary": " ".join(project.failures()), "counts": None, "sinks": []}
    view, sinks = found
    as_json, locate = project.client.protocol.as_json, view.places.locate

    def contents() -> _Json:
        owned = [sink for sink in sinks if project.owns(project.root / sink.location.file_path)]
        counts = SinkCounts.of(sink.status for sink in owned)
        return {
            "summary": f"Sinks: {counts.in_words}. {view.judgement.not_analysed}".strip(),
            "counts": counts.model_dump(),
            "sinks": [
                sink.model_dump(mode="json")
                | as_json(locate(sink.location))
                | {"title": type_title(sink.type, view.judgement.inputs.options)}
                | {"trail_end_at": sink.trail_end and as_json(locate(sink.trail_end))}
                for sink in owned
            ],
        }

    return listing | await folder.listing.in_thread(contents)
