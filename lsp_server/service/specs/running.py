"""Running a spec: the guardrails, the executor, masking and the audit log, in that order."""

import time
from collections.abc import Sequence
from dataclasses import replace

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.specs import AnalyzeSpec, EditSpec, Spec
from lsp_server.redaction.snapshots import public_id
from lsp_server.service.context import Context
from lsp_server.service.runs.failing import is_failing
from lsp_server.service.runs.recording import Recording, Run
from lsp_server.service.specs.executors import Execution, executor_for
from lsp_server.service.specs.guards import Escalated, Guard, Guards
from lsp_server.service.specs.messages import Executed, ExecuteRequest
from lsp_server.service.specs.parsing import parse_spec
from lsp_server.service.specs.routing import TimedReporter, route_of
from lsp_server.service.specs.tokens import issue_token
from lsp_server.service.specs.validation import Prepared, prepare


def execute(context: Context, request: ExecuteRequest) -> Executed:
    started = time.perf_counter()
    return run_prepared(context, prepare(context, request.spec, request.session_id), started=started)


def run_prepared(
    context: Context, prepared: Prepared, approved: Sequence[Guard] = (), *, started: float | None = None
) -> Executed:
    spec, repository = prepared.spec, prepared.repository
    run = Run(context, spec.intent, prepared.input_spec, started=started)
    run.repository, run.session_id = repository.workspace, prepared.session_id
    guards = Guards.of(context, repository, approved)
    run.reported = guards.masking.reported
    run.keep("spec", spec.model_dump(mode="json"))
    run.keep("guards", guards.model_dump(mode="json"))
    run.keep_snapshot(prepared.snapshot)
    if prepared.parent:
        run.keep_snapshot(prepared.parent, "parent")
    if isinstance(spec, AnalyzeSpec):
        repository = replace(
            repository, reporter=TimedReporter(context.reporter, spec.limits.timeout_ms - run.elapsed_ms)
        )
    execution = Execution(repository, run.request_id, prepared.snapshot, prepared.parent, run, guards)
    envelope, held_by = _perform(execution, spec)
    if held_by and envelope.escalation:
        token = issue_token(context, prepared, run.request_id, envelope.escalation, [*approved, held_by])
        escalation = envelope.escalation.model_copy(update={"resume_token": token})
        envelope = envelope.model_copy(update={"escalation": escalation})
    envelope = run.logged(envelope, prepared.resolved_spec)
    return Executed.of(envelope, _exit_status(spec, envelope))


def replay(context: Context, recording: Recording) -> ResultEnvelope:
    parent = recording.snapshot("parent") if recording.has("parent") else None
    guards = Guards.model_validate(recording.input("guards"))
    execution = Execution(context, recording.log.request_id, recording.snapshot(), parent, recording, guards)
    return _perform(execution, parse_spec(recording.input("spec")))[0]


def _perform(execution: Execution, spec: Spec) -> tuple[ResultEnvelope, Guard | None]:
    held_by = None
    try:
        execution.guards.check_cost(spec)
        envelope = executor_for(spec.intent).execute(execution, spec)
    except Escalated as held:
        shown = held.preview or ResultEnvelope(request_id=execution.request_id, summary="")
        summary = f"Held for a person's decision. {held}"
        envelope = shown.model_copy(update={"summary": summary, "escalation": held.escalation})
        held_by = held.guard
    metrics = envelope.metrics | {
        "snapshot_id": public_id(execution.snapshot, execution.context.workspace.cache_dir),
        "route": route_of(spec),
    }
    envelope = envelope.model_copy(update={"request_id": execution.request_id, "metrics": metrics})
    masked = execution.guards.masking.apply(
        envelope, execution.snapshot, execution.other_texts.get, spec.output.evidence_mode
    )
    return masked, held_by


def _exit_status(spec: Spec, envelope: ResultEnvelope) -> int:
    """An analysis fails as `check` does by default. One that ran out of time never passes."""
    if "timeout_ms" in envelope.metrics.get("limits_hit", ()):
        return 2
    has_faults = isinstance(spec, AnalyzeSpec) and any(map(is_failing, envelope.claims))
    is_unmade = isinstance(spec, EditSpec) and not (envelope.legacy_result or {}).get("passed", True)
    return int(has_faults or is_unmade or envelope.escalation is not None)
