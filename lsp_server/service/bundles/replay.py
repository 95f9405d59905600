"""Recording an assembly in the audit log, and making it again from that record alone."""

from typing import Any

from lsp_server.bundle.assembly import Composition, assemble
from lsp_server.bundle.material import Material
from lsp_server.service.bundles.composing import Gathered, findings_of
from lsp_server.service.claims.inputs import Inputs
from lsp_server.service.context import Context
from lsp_server.service.runs.recording import Recording, Run


def record(run: Run, gathered: Gathered, composition: Composition) -> str | None:
    """The request id, if the log could be written."""
    run.reported = gathered.material.reported
    run.keep_snapshot(gathered.snapshot)
    run.keep("material", gathered.material.model_dump(mode="json"))
    run.keep("inputs", gathered.inputs.model_dump(mode="json"))
    run.keep("texts", dict(gathered.other_texts))
    return run.request_id if run.finish(_outputs(composition)) else None


def replay(context: Context, recording: Recording) -> dict[str, Any]:
    gathered = Gathered(
        Material.model_validate(recording.input("material")),
        recording.snapshot(),
        Inputs.model_validate(recording.input("inputs")),
        recording.input("texts"),
    )
    return _outputs(assemble(gathered.material, findings_of(context, gathered), gathered.texts))


def _outputs(composition: Composition) -> dict[str, Any]:
    return {
        "digest": composition.digest,
        "tokens": composition.tokens,
        "masked": composition.masked,
        "included": [item.evidence_id for item in composition.included],
        "claim_ids": [claim.id for claim in composition.claims],
    }
