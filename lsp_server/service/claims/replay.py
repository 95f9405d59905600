"""Judging a recorded `check` again."""

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.service.claims.inputs import Inputs
from lsp_server.service.claims.judging import judge
from lsp_server.service.context import Context
from lsp_server.service.runs.masking import Masking
from lsp_server.service.runs.recording import Recording


def replay(context: Context, recording: Recording) -> ResultEnvelope:
    snapshot, inputs = recording.snapshot(), Inputs.model_validate(recording.input("inputs"))
    envelope = judge(context, snapshot, inputs).envelope(recording.log.request_id)
    return Masking.model_validate(recording.input("masking")).apply(
        envelope, snapshot, inputs.other_files.get
    )
