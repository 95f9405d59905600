"""`claimant/claims` and `claimant/sinks`: all there is, at the editor's positions, for a side bar."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsp_server.claims.triage import worst_first
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.sinks import SinkCounts
from lsp_server.contracts.spans import PathStep
from lsp_server.engine.api import Gap
from lsp_server.frontends.lsp.claim_view import ClaimView
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.project import OpenProject

_Json = dict[str, Any]


async def list_claims(folders: Folders, params: object) -> _Json:
    return {"workspaces": [await _claims(folder) for folder in await asked_for(folders, params)]}


async def list_sinks(folders: Folders, params: object) -> _Json:
    return {"workspaces": [await _sinks(folder) for folder in await asked_for(folders, params)]}


async def asked_for(folders: Folders, params: object) -> list[Folder]:
    asked = params if isinstance(params, dict) else {}

    def chosen() -> list[Folder]:
        return [folders.named(asked["root"])] if asked.get("root") else list(folders)

    if asked.get("wait"):
        await folders.server.activity.until(lambda: all(folder.settled for folder in chosen()))
    return chosen()


async def _claims(folder: Folder) -> _Json:
    project, view = folder.project, folder.claims.view
    listing = {
        **project.label(),
        "incidental": project.is_incidental,
        "indexing": folder.claims.indexing,
        "summary": "",
        "unknowns": [],
        "gaps": [],
        "problems": [],
        "claims": [],
        "order": [],
        "groups": [],
    }
    if view is None or folder.claims.indexing:
        return listing | {"unknowns": project.failures()}
    return listing | await folder.listing.in_thread(
        lambda: {
            "summary": view.judgement.summary,
            "unknowns": view.judgement.conclusion.unknowns,
            "gaps": [_gap(project, gap) for gap in view.judgement.gaps],
            "problems": view.problems,
            **_claims_and_groups(project, view),
        }
    )


def _claims_and_groups(project: OpenProject, view: ClaimView) -> _Json:
    groups = view.judgement.groups.all()
    return {
        "claims": [_claim(project, view, claim) for claim in view.judgement.claims],
        "order": [claim.id for claim in worst_first(view.judgement.claims, groups)],
        "groups": [
            group.model_dump(mode="json")
            | project.client.protocol.as_json(view.places.locate(group.location))
            for group in groups
        ],
    }


def _gap(project: OpenProject, gap: Gap) -> _Json:
    return {
        **line_of(project, project.root / gap.file_path, gap.line),
        "file_path": gap.file_path,
        "line": gap.line,
        "reason": gap.reason,
    }


def line_of(project: OpenProject, path: Path, line: int) -> _Json:
    start = {"line": max(line - 1, 0), "character": 0}
    return {"uri": project.uri_of(path), "range": {"start": start, "end": start}}


def _claim(project: OpenProject, view: ClaimView, claim: Claim) -> _Json:
    as_json, locate = project.client.protocol.as_json, view.places.locate

    def placed(steps: Sequence[PathStep]) -> list[_Json]:
        return [
            as_json(locate(step.span))
            | {"note": step.note, "file_path": step.span.file_path, "line": step.span.start_line}
            for step in steps
        ]

    return {
        **claim.model_dump(mode="json"),
        **as_json(locate(claim.location)),
        "paths": [placed(path) for path in view.judgement.paths(claim.id)],
        "grounds": placed(view.judgement.grounds(claim.id)),
    }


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
                | {"trail_end_at": sink.trail_end and as_json(locate(sink.trail_end))}
                for sink in owned
            ],
        }

    return listing | await folder.listing.in_thread(contents)
