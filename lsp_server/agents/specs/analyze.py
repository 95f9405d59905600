"""The executor of analyze specs."""

import difflib
from dataclasses import replace

from lsp_server.agents.specs.executors import Execution
from lsp_server.agents.specs.repositories import Repository
from lsp_server.agents.specs.routing import OutOfTime, mode_of
from lsp_server.agents.specs.trimming import trimmed
from lsp_server.claims.arbitration.decisions import known_already
from lsp_server.claims.arbitration.following import Files
from lsp_server.claims.checker import Checker
from lsp_server.claims.inputs import Inputs, Query
from lsp_server.claims.judgement import Judgement
from lsp_server.contracts.envelope import Conclusion, ResultEnvelope
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import UNLIMITED_DEPTH, WORKTREE, AnalyzeSpec
from lsp_server.engine.api import AUDITED_NULL_DEREF, TemplateInfo, templates
from lsp_server.redaction.masking import Masking
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace

_ALL = ("", "*")


def templates_of(checker: Checker) -> list[TemplateInfo]:
    return templates(checker.inputs(Query()).options)


def validate(repository: Repository, spec: AnalyzeSpec) -> None:
    paths = _paths(repository.workspace, spec)
    if paths and spec.scope.snapshot_id == WORKTREE:
        _refuse_empty_places(paths, repository.workspace.snapshot())
    # Only an id passes: what gathers the inputs would also take the path of a file.
    known = sorted({*(template.id for template in templates_of(repository.checker)), AUDITED_NULL_DEREF})
    if spec.template_id not in (*_ALL, *known):
        near = difflib.get_close_matches(spec.template_id, known, n=1)
        raise ClaimantError(
            f"There is no template {spec.template_id!r}.",
            f'Use "{near[0]}".' if near else 'Use one of the allowed values, or "" for all.',
            field="template_id",
            hint_schema={"allowed_values": known},
        )


def execute(execution: Execution, spec: AnalyzeSpec) -> ResultEnvelope:
    checker, reporter = execution.repository.checker, execution.reporter
    inputs = Inputs.model_validate(execution.recorder.recorded("inputs", lambda: _inputs(checker, spec)))
    _refuse_empty_places(inputs.paths, execution.snapshot)
    execution.other_texts.update(inputs.other_files)
    try:
        # The parent goes first, so that the engine solves only what has changed since.
        before = checker.judge(execution.parent, inputs, reporter) if execution.parent else None
        judgement = checker.judge(execution.snapshot, inputs, reporter)
    except OutOfTime:
        return _out_of_time(_nothing(execution.request_id), spec)
    envelope = trimmed(judgement, spec, execution.request_id)
    if _is_cut_short(judgement) or (before and _is_cut_short(before)):
        return _out_of_time(envelope, spec)
    return _compared(envelope, before, judgement, execution.guards.masking) if before else envelope


def _inputs(checker: Checker, spec: AnalyzeSpec) -> object:
    chosen = () if spec.template_id in _ALL else (spec.template_id,)
    inputs = checker.inputs(Query(mode_of(spec), chosen))
    depth = spec.limits.max_depth if spec.limits.max_depth < UNLIMITED_DEPTH else None
    options = replace(inputs.options, mode=mode_of(spec), max_depth=depth)
    return inputs.model_copy(
        update={"options": options, "paths": _paths(checker.workspace, spec)}
    ).model_dump(mode="json")


def _paths(workspace: Workspace, spec: AnalyzeSpec) -> list[str]:
    try:
        return [workspace.relative(path) for path in spec.params.paths]
    except ClaimantError as error:
        fix = "Name files and folders relative to the repository."
        raise ClaimantError(error.message, fix, code=error.code, field="params.paths") from error


def _refuse_empty_places(paths: list[str], snapshot: Snapshot) -> None:
    """A misspelt path would otherwise read as clean code."""
    files = [*snapshot.files, *snapshot.passed_over]
    for path in paths:
        if path != "." and not any(file == path or file.startswith(f"{path}/") for file in files):
            raise ClaimantError(
                f"The snapshot has nothing to analyse at {path}.",
                "Name a Python file or a folder with some, relative to the repository.",
                code=ErrorCode.NOT_FOUND,
                field="params.paths",
            )


def _is_cut_short(judgement: Judgement) -> bool:
    return any(gap.kind == "deadline" for gap in judgement.report.gaps)


def _compared(
    envelope: ResultEnvelope, before: Judgement, now: Judgement, masking: Masking
) -> ResultEnvelope:
    """As `check --since` compares: a claim is followed through renames, and a new path makes it new."""
    files = Files(now.sources, is_gone=lambda path: path not in now.snapshot.files)
    known = known_already(
        now.ruling.entrants, before.as_earlier(before.snapshot_id).entries, now.ruling.schemes, files
    )
    claims = [
        claim.model_copy(update={"new": now.entrant(claim.id) not in known}) for claim in envelope.claims
    ]
    new = [claim.id for claim in claims if claim.new and not claim.suppressed]
    metrics = envelope.metrics | {
        "parent_snapshot_id": masking.snapshot_id(before.snapshot),
        "new_claims": new,
    }
    summary = f"{envelope.summary} New since the parent snapshot: {len(new):,}."
    return envelope.model_copy(update={"claims": claims, "summary": summary, "metrics": metrics})


def _nothing(request_id: str) -> ResultEnvelope:
    conclusion = Conclusion(reasoning_summary="No function was analysed in time.", coverage=0)
    return ResultEnvelope(request_id=request_id, summary="", conclusion=conclusion)


def _out_of_time(envelope: ResultEnvelope, spec: AnalyzeSpec) -> ResultEnvelope:
    assert envelope.conclusion
    cause = f"The run stopped at limits.timeout_ms ({spec.limits.timeout_ms} ms), so claims may be missing."
    advice = "Raise limits.timeout_ms, or choose a lighter params.mode."
    conclusion = envelope.conclusion.model_copy(
        update={"unknowns": [cause, *envelope.conclusion.unknowns], "recommendation": advice}
    )
    metrics = envelope.metrics | {"limits_hit": ["timeout_ms", *envelope.metrics.get("limits_hit", ())]}
    summary = f"Incomplete. {cause} {envelope.summary}".strip()
    return envelope.model_copy(update={"summary": summary, "conclusion": conclusion, "metrics": metrics})
