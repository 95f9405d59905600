"""Recording a judgement, and making it again from the record."""

from collections.abc import Mapping
from typing import Any

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.service.claims.inputs import Inputs
from lsp_server.service.claims.judgement import Judgement
from lsp_server.service.claims.judging import judge
from lsp_server.service.context import Context
from lsp_server.service.runs.masking import Masking
from lsp_server.service.runs.recording import Recording, Run


def recorded_envelope(
    context: Context, run: Run, judgement: Judgement, metrics: Mapping[str, Any]
) -> ResultEnvelope:
    """The envelope as it may leave the process, once the run is in the audit log."""
    masking, snapshot, inputs = Masking.within(context), judgement.snapshot, judgement.inputs
    envelope = masking.apply(judgement.envelope(run.request_id), snapshot, inputs.other_files.get)
    run.reported = masking.reported
    run.keep_snapshot(snapshot)
    run.keep("inputs", inputs.model_dump(mode="json"))
    run.keep("masking", masking.model_dump(mode="json"))
    for each in inputs.submissions:
        run.trace_tool({"tool": each.name, "findings": len(each.claims), "failed": bool(each.failure)})
    return run.logged(envelope.model_copy(update={"metrics": {**envelope.metrics, **metrics}}))


def replay(context: Context, recording: Recording) -> ResultEnvelope:
    snapshot, inputs = recording.snapshot(), Inputs.model_validate(recording.input("inputs"))
    envelope = judge(context, snapshot, inputs).envelope(recording.log.request_id)
    return Masking.model_validate(recording.input("masking")).apply(
        envelope, snapshot, inputs.other_files.get
    )
