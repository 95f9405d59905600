"""Running a spec: the guardrails, the executor, masking and the audit log, in that order."""

from collections.abc import Sequence

from lsp_server.agents.specs.executors import Execution, executor_for
from lsp_server.agents.specs.guards import Escalated, Guard, Guards
from lsp_server.agents.specs.parsing import parse_spec
from lsp_server.agents.specs.repositories import Repositories, Repository
from lsp_server.agents.specs.routing import TimedReporter, route_of
from lsp_server.agents.specs.tokens import issue_token
from lsp_server.agents.specs.validation import Prepared
from lsp_server.claims.failing import is_failing
from lsp_server.contracts.envelope import EnvelopeResult, ResultEnvelope
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import AnalyzeSpec, EditSpec, Spec
from lsp_server.history.recording import Recording, Run
from lsp_server.redaction.snapshots import public_id


class Executed(EnvelopeResult):
    """The result of a spec."""


def run_prepared(
    repositories: Repositories,
    prepared: Prepared,
    reporter: Reporter,
    approved: Sequence[Guard] = (),
    *,
    started: float | None = None,
) -> Executed:
    spec, repository = prepared.spec, prepared.repository
    run = Run(repositories.history, spec.intent, prepared.input_spec, reporter, started=started)
    run.repository, run.session_id = repository.workspace, prepared.session_id
    guards = Guards.of(repositories.home, repository, approved)
    run.reported = guards.masking.reported
    run.keep("spec", spec.model_dump(mode="json"))
    run.keep("guards", guards.model_dump(mode="json"))
    run.keep_snapshot(prepared.snapshot)
    if prepared.parent:
        run.keep_snapshot(prepared.parent, "parent")
    if isinstance(spec, AnalyzeSpec):
        reporter = TimedReporter(reporter, spec.limits.timeout_ms - run.elapsed_ms)
    execution = Execution(
        repository, reporter, run.request_id, prepared.snapshot, prepared.parent, run, guards
    )
    envelope, held_by = _perform(execution, spec)
    if held_by and envelope.escalation:
        token = issue_token(
            repositories.history, prepared, run.request_id, envelope.escalation, [*approved, held_by]
        )
        escalation = envelope.escalation.model_copy(update={"resume_token": token})
        envelope = envelope.model_copy(update={"escalation": escalation})
    envelope = run.logged(envelope, prepared.resolved_spec)
    return Executed.of(envelope, _exit_status(spec, envelope))


def replay_spec(repository: Repository, recording: Recording, reporter: Reporter) -> ResultEnvelope:
    parent = recording.snapshot("parent") if recording.has("parent") else None
    guards = Guards.model_validate(recording.input("guards"))
    execution = Execution(
        repository, reporter, recording.log.request_id, recording.snapshot(), parent, recording, guards
    )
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
        "snapshot_id": public_id(execution.snapshot, execution.repository.workspace.cache_dir),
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
