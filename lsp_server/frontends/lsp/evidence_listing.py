"""`claimant/evidence`: every pin and flow, at the editor's positions, for a side bar."""

from pathlib import Path
from typing import Any

from lsp_server.contracts.spans import Span
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.listings import asked_for, line_of
from lsp_server.frontends.lsp.places import Places

_Json = dict[str, Any]


async def list_evidence(folders: Folders, params: object) -> _Json:
    return {"workspaces": [await _evidence(folder) for folder in await asked_for(folders, params)]}


async def _evidence(folder: Folder) -> _Json:
    project = folder.project
    places = Places(project, project.documents, {})

    def gather() -> _Json:
        from lsp_server.evidence.vocabulary import State

        everything = {"all_flows": True, "state": list(State)}
        listing = project.run("evidence.list", everything)
        for item in listing["evidence"]:
            item["file_uri"], anchor = project.uri_of(Path(item["path"])), item["anchor"]
            if anchor.get("file_path"):
                span = Span(anchor["file_path"], anchor["start_line"], 0, anchor["end_line"], 0)
                item |= project.client.protocol.as_json(places.locate(span))
        return {
            **project.label(),
            "incidental": project.is_incidental,
            "flow": listing["flow"],
            "budget": project.workspace.settings.token_budget,
            "evidence": listing["evidence"],
            "problems": [
                one | line_of(project, project.store / one["path"], one["line"])
                for one in listing["problems"]
            ],
        }

    return await folder.listing.in_thread(gather)
