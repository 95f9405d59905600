"""The `check` operation."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Severity
from lsp_server.contracts.progress import Cancellation
from lsp_server.service.claims.engines import analysed
from lsp_server.service.claims.inputs import (
    Inputs,
    gather_inputs,
    readable_by_caller,
    settings_for,
    with_submissions,
)
from lsp_server.service.claims.judgement import Judgement
from lsp_server.service.claims.judging import judge
from lsp_server.service.claims.lookup import remember_check
from lsp_server.service.claims.messages import CheckRequest, CheckResult
from lsp_server.service.claims.replay import recorded_envelope
from lsp_server.service.context import Context
from lsp_server.service.runs.recording import Run
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace


def check(context: Context, request: CheckRequest) -> CheckResult:
    context = context.for_tracked_files() if request.tracked else context
    workspace, use_cache = context.workspace, not request.no_cache
    run = Run(context, "check", request.model_dump(mode="json"))
    repo_suppressions = not request.no_repo_suppressions
    settings = settings_for(workspace, repo_suppressions=repo_suppressions)
    inputs = gather_inputs(
        context, mode=request.mode, templates=request.template, repo_suppressions=repo_suppressions
    )
    chosen = {
        "paths": _reported_paths(workspace, request.paths),
        "min_basis": request.min_basis or inputs.min_basis,
    }
    snapshot = workspace.snapshot(settings=settings)
    change = None
    if request.since is not None:
        from lsp_server.service.claims.since import Change

        change = Change(context, request.since, snapshot, settings)
    inputs = hear_everyone(
        context,
        snapshot,
        inputs.model_copy(update=chosen),
        request.with_,
        request.import_,
        use_cache=use_cache,
    )
    if change:
        inputs = change.compared(inputs, use_cache=use_cache)
    judgement = judge(context, snapshot, inputs, use_cache=use_cache)
    for message in (*judgement.notes, *judgement.failures):
        context.reporter.say(message)

    failing = _failing(judgement, request)
    metrics = {"claims_failing": failing} | (change.metrics(inputs) if change else {})
    envelope = recorded_envelope(context, run, judgement, metrics)
    remember_check(workspace, inputs)
    return CheckResult.of(envelope, 2 if judgement.failures else int(failing > 0))


def hear_everyone(
    context: Context,
    snapshot: Snapshot,
    inputs: Inputs,
    tools: Sequence[str],
    imports: Sequence[str],
    *,
    use_cache: bool = True,
) -> Inputs:
    """The inputs with the tools' findings, which are gathered while the engine works."""
    settings = settings_for(context.workspace, repo_suppressions=inputs.repo_suppressions)
    if not (tools or imports or settings.tools or settings.imports):
        return inputs
    from lsp_server.service.claims.outside import outside_submissions

    files = [readable_by_caller(context, path) for path in imports]
    stopper = Cancellation(context.reporter)
    with ThreadPoolExecutor(1) as background:
        heard = background.submit(
            outside_submissions, replace(context, reporter=stopper), snapshot, tools, files,
            repo_suppressions=inputs.repo_suppressions,
        )  # fmt: skip
        try:
            with analysed(context, snapshot, inputs.options, use_cache=use_cache):
                pass
            return with_submissions(context, inputs, heard.result())
        finally:
            stopper.cancel()


def _reported_paths(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    relative = list(dict.fromkeys(map(workspace.relative, paths)))
    for path in relative:
        if path not in workspace.buffers and not os.path.lexists(workspace.root / path):
            raise ClaimantError(
                f"There is no file or folder {path}.",
                "Check the path.",
                code=ErrorCode.NOT_FOUND,
                field="paths",
            )
    return relative


def _failing(judgement: Judgement, request: CheckRequest) -> int:
    if not isinstance(severity := request.fail_on, Severity):
        return 0
    return sum(
        claim.severity.rank >= severity.rank and claim.confidence_basis.rank >= request.fail_basis.rank
        for claim in judgement.standing
    )
