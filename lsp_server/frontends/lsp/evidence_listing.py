"""`claimant/evidence`: every pin and flow, at the editor's positions, for a side bar."""

from pathlib import Path
from typing import Any

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.spans import Span
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.listings import asked_for, line_of
from lsp_server.frontends.lsp.places import Places

_Json = dict[str, Any]


async def list_evidence(folders: Folders, params: object) -> _Json:
    query = (params.get("query") if isinstance(params, dict) else None) or ""
    if not isinstance(query, str):
        raise ClaimantError("`query` is not valid.", "Give it as text.", field="query")
    return {"workspaces": [await _evidence(folder, query) for folder in await asked_for(folders, params)]}


async def _evidence(folder: Folder, query: str) -> _Json:
    project = folder.project
    places = Places(project, project.documents, {})

    def gather() -> _Json:
        from lsp_server.evidence.editor.rows import choices, rows
        from lsp_server.evidence.results import ProblemView

        view = project.session.collection(all_flows=True)
        items = rows(view, query)
        for item in items:
            item["file_uri"], anchor = project.uri_of(Path(item["path"])), item["anchor"]
            if anchor.get("file_path"):
                span = Span(anchor["file_path"], anchor["start_line"], 0, anchor["end_line"], 0)
                item |= project.client.protocol.as_json(places.locate(span))
        flows = project.run("flow.list", {})["flows"]
        return {
            **project.label(),
            "incidental": project.is_incidental,
            "flow": view.flow_slug,
            "flows": [flow | {"file_uri": project.uri_of(Path(flow["path"]))} for flow in flows],
            "budget": project.workspace.settings.token_budget,
            "choices": choices(),
            "evidence": items,
            "problems": [
                ProblemView.of(one).model_dump() | line_of(project, project.store / one.path, one.line)
                for one in view.problems
            ],
        }

    return await folder.listing.in_thread(gather)
