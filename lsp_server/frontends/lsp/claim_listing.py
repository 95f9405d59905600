"""`claimant/claims` and `claimant/nextClaim`: the claims, as an editor's view wants them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from lsp_server.claims import outline
from lsp_server.claims.failing import DEFAULT_GATE, is_failing
from lsp_server.claims.hover import claims_at
from lsp_server.claims.naming import cwe_uri, page_uri, place_of, why_suppressed
from lsp_server.claims.outline import Progress, Row, View
from lsp_server.claims.summary import fate
from lsp_server.claims.triage import worst_first
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.spans import PathStep
from lsp_server.frontends.lsp.claim_view import ClaimView, level_of
from lsp_server.frontends.lsp.editor_arguments import Position, validated
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.folders import Folders
from lsp_server.frontends.lsp.listings import asked_for, line_of
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.frontends.lsp.uris import real_path

_Json = dict[str, Any]


class _Contents(NamedTuple):
    project: OpenProject
    analysis: ClaimView
    rows: list[Row]
    view: View
    """Without `new`, if that could not be worked out."""
    filter_problem: str = ""


async def list_claims(folders: Folders, params: object) -> _Json:
    view = _view_in(params)
    return {"workspaces": [await _listing(folder, view) for folder in await asked_for(folders, params)]}


async def next_claim(folders: Folders, params: object) -> _Json:
    asked, view = params if isinstance(params, dict) else {}, _view_in(params)
    # The verdict that was just given must count.
    await folders.server.activity.until(
        lambda: all(f.claims.indexing or f.claims.judging.idle for f in folders)
    )
    visits: list[tuple[_Contents, Row]] = []
    start = None
    for folder in await asked_for(folders, params):
        if contents := await _contents(folder, view):
            own_start = None if start else _start(folder, contents, asked)
            start = start or own_start
            visits += [
                (contents, row) for row in outline.visiting_order(contents.rows, contents.view, own_start)
            ]
    if asked.get("backwards"):
        visits.reverse()
    after = next((number for number, (_, row) in enumerate(visits, 1) if row is start), 0)
    left = [(c, row) for c, row in visits[after:] + visits[:after] if row.is_unjudged and c.view.shows(row)]
    found = next(
        (_claim(contents, row) | {"root": str(contents.project.root)} for contents, row in left), None
    )
    return {"claim": found, "left": len(left)}


def _start(folder: Folder, contents: _Contents, asked: _Json) -> Row | None:
    by_id = {row.claim.id: row for row in contents.rows}
    path = real_path(asked["uri"]) if isinstance(asked.get("uri"), str) else None
    if path and not folder.project.owns(path):
        return None
    if isinstance(after := asked.get("after"), str) and after in by_id:
        return by_id[after]
    if not (path and asked.get("position")):
        return None
    line = validated(Position, asked["position"]).line + 1
    here = claims_at(contents.analysis.judgement, folder.name_of(path), line)
    return by_id[here[0].id] if here else None


def _view_in(params: object) -> View:
    given = params.get("view") if isinstance(params, dict) else None
    # Lua cannot tell an empty object from an empty list.
    return validated(
        View, {key: v for key, v in given.items() if v} if isinstance(given, dict) else given or {}
    )


async def _contents(folder: Folder, view: View) -> _Contents | None:
    analysis = folder.claims.view
    if analysis is None or folder.claims.indexing:
        return None
    contents = _Contents(folder.project, analysis, Row.all_of(analysis.judgement), view)
    if not view.new:
        return contents
    try:
        compared = await folder.branch.compared(analysis, view.since)
    except ClaimantError as error:
        return contents._replace(view=view.model_copy(update={"new": False}), filter_problem=error.for_editor)
    # The comparison sets the old claims aside, but they stand all the same.
    new = {row.claim.id: row for row in Row.all_of(compared) if row.claim.new}
    return contents._replace(rows=list(({row.claim.id: row for row in contents.rows} | new).values()))


async def _listing(folder: Folder, view: View) -> _Json:
    project, contents = folder.project, await _contents(folder, view)
    stopped = folder.claims.stopped
    listing = {
        **project.label(),
        "incidental": project.is_incidental,
        "indexing": folder.claims.indexing,
        "stopped": stopped,
        "settings_uri": project.settings_uri(stopped),
        "choices": outline.CHOICES,
    }
    if contents is None:
        return listing | {
            "unknowns": project.failures(),
            "counts": dict.fromkeys(("standing", "judged", "shown", "failing", "baseline"), 0),
            **dict.fromkeys(("summary", "progress", "filter", "filter_problem"), ""),
            **{name: [] for name in ("gaps", "problems", "claims", "order", "groups", "sections", "apart")},
        }
    return listing | await folder.listing.in_thread(lambda: _everything(contents) | _outline(contents))


def _everything(contents: _Contents) -> _Json:
    project, analysis = contents.project, contents.analysis
    judgement, as_json = analysis.judgement, project.client.protocol.as_json
    own_groups = judgement.groups.all()
    # A comparison with the merge base groups the new claims among themselves.
    groups = {group.id: group for group in own_groups}
    for group in filter(None, (row.judgement.groups.of(row.claim.id) for row in contents.rows)):
        groups.setdefault(group.id, group)
    return {
        "summary": judgement.summary,
        "unknowns": judgement.conclusion.unknowns,
        "gaps": [
            line_of(project, project.root / gap.file_path, gap.line)
            | {"file_path": gap.file_path, "line": gap.line, "reason": gap.reason}
            for gap in judgement.gaps
        ],
        "problems": analysis.problems,
        "claims": [_claim(contents, row) for row in contents.rows],
        "order": [claim.id for claim in worst_first([row.claim for row in contents.rows], own_groups)],
        "groups": [
            group.model_dump(mode="json") | as_json(analysis.places.locate(group.location))
            for group in groups.values()
        ],
    }


def _outline(contents: _Contents) -> _Json:
    view, progress = contents.view, Progress.of(contents.rows)
    shown = [row for row in contents.rows if view.shows(row)]
    standing = [row for row in shown if not row.claim.suppressed]
    return {
        "counts": {
            "standing": progress.standing,
            "judged": progress.judged,
            "shown": len(standing),
            "failing": sum(is_failing(row.claim, DEFAULT_GATE) for row in contents.rows),
            "baseline": len(contents.analysis.judgement.inputs.baseline),
        },
        "progress": progress.in_words,
        "filter": view.filter_in_words,
        "filter_problem": contents.filter_problem,
        "sections": [
            {
                "key": heading.key,
                "title": heading.title,
                "description": heading.description,
                "level": min(level_of(row.claim) for row in rows).value,
                "claim_ids": _ids(rows),
                "group_id": heading.group and heading.group.id,
            }
            for heading, rows in outline.sections(standing, view).values()
        ],
        "apart": [
            {"fate": word, "title": title, "claim_ids": _ids(rows)}
            for word, title, rows in outline.apart(shown)
        ],
    }


def _ids(rows: Sequence[Row]) -> list[str]:
    return [row.claim.id for row in rows]


def _claim(contents: _Contents, row: Row) -> _Json:
    as_json, locate = contents.project.client.protocol.as_json, contents.analysis.places.locate
    claim, judgement, verdict = row.claim, row.judgement, row.verdict

    def placed(steps: Sequence[PathStep]) -> list[_Json]:
        return [
            as_json(locate(step.span))
            | {"note": step.note, "file_path": step.span.file_path, "line": step.span.start_line}
            for step in steps
        ]

    return {
        **claim.model_dump(mode="json"),
        **as_json(locate(claim.location)),
        "title": row.title,
        "place": place_of(claim),
        "level": level_of(claim).value,
        "fate": fate(claim),
        "why_apart": why_suppressed(judgement, claim),
        "verdict": verdict
        and {
            "type": verdict.feedback_type.value,
            "label": verdict.feedback_type.past_tense,
            **verdict.model_dump(include={"reason", "user_id", "timestamp"}),
        },
        "page_uri": page_uri(claim.type),
        "cwe_uri": cwe_uri(claim.cwe),
        "paths": [placed(path) for path in judgement.paths(claim.id)],
        "grounds": placed(judgement.grounds(claim.id)),
    }
