"""Recording a judgement, and making it again from the record."""

from collections.abc import Mapping
from typing import Any

from lsp_server.claims.checker import Checker
from lsp_server.claims.inputs import Inputs
from lsp_server.claims.judgement import Judgement
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.progress import Reporter
from lsp_server.history.recording import Recording, Run
from lsp_server.redaction.masking import Masking


def record_check(
    run: Run, judgement: Judgement, masking: Masking, metrics: Mapping[str, Any]
) -> ResultEnvelope:
    """The envelope as it may leave the process, once the run is in the audit log."""
    snapshot, inputs = judgement.snapshot, judgement.inputs
    envelope = masking.apply(judgement.envelope(run.request_id), snapshot, inputs.other_files.get)
    run.reported = masking.reported
    run.keep_snapshot(snapshot)
    run.keep("inputs", inputs.model_dump(mode="json"))
    run.keep("masking", masking.model_dump(mode="json"))
    for each in inputs.submissions:
        run.trace_tool({"tool": each.name, "findings": len(each.claims), "failed": bool(each.failure)})
    return run.logged(envelope.model_copy(update={"metrics": {**envelope.metrics, **metrics}}))


def replay_check(checker: Checker, recording: Recording, reporter: Reporter) -> ResultEnvelope:
    snapshot, inputs = recording.snapshot(), Inputs.model_validate(recording.input("inputs"))
    envelope = checker.judge(snapshot, inputs, reporter).envelope(recording.log.request_id)
    return Masking.model_validate(recording.input("masking")).apply(
        envelope, snapshot, inputs.other_files.get
    )
