"""Running a past request again, on nothing but what the audit log kept."""

import copy
import hmac
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pydantic import Field

from lsp_server.audit.inputs import as_bytes
from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.service.claims.export import personal_key
from lsp_server.service.claims.known_secrets import masker_for_showing
from lsp_server.service.context import Context, Residence
from lsp_server.service.messages import Cli, Request, Result
from lsp_server.service.runs.differences import Difference, differences
from lsp_server.service.runs.recording import as_json, find_recording
from lsp_server.service.runs.versions import engine_versions
from lsp_server.service.specs.messages import Identifier

REPLAYERS = {
    **dict.fromkeys(("analyze", "retrieve", "edit"), "specs.running"),
    "assemble": "bundles.replay",
    "check": "claims.replay",
    "plan": "specs.planning",
    "review": "review.replies",
    "submit": "review.submitting",
}
"""For each kind of run, the module under `lsp_server.service` with its `replay(context, recording)`."""

_MOST_DIFFERENCES = 100


class ReplayRequest(Request):
    """The files may have changed since. No model is asked, no tool is run, and no edit is applied."""

    request_id: Annotated[Identifier, Cli.POSITIONAL] = Field(
        description="A result's `request_id` or `replay_ref`."
    )


class Replay(Result):
    request_id: str
    kind: str
    identical: bool
    summary: str
    causes: list[str] = Field(description="Why the results differ, as far as the log shows.")
    differences: list[Difference] = Field(description=f"The first {_MOST_DIFFERENCES}.")
    input_spec: dict[str, Any]
    resolved_spec: dict[str, Any]
    engine_versions: dict[str, str]
    index_digests: dict[str, str]
    llm_decisions: list[dict[str, Any]]
    tool_trace: list[dict[str, Any]]
    timestamp: str
    duration_ms: float

    def exit_status(self) -> int:
        return 0 if self.identical else 1


def replay(context: Context, request: ReplayRequest) -> Replay:
    recording = find_recording(context, request.request_id)
    log = recording.log
    if log.kind not in REPLAYERS:
        raise ClaimantError(
            f"This Claimant cannot replay a run of the kind {log.kind}.",
            f"Use the version that stored it, {log.engine_versions.get('claimant')}.",
            code=ErrorCode.UNAVAILABLE,
        )
    with _starting_cold(context) as cold:
        again = import_module(f"lsp_server.service.{REPLAYERS[log.kind]}").replay(cold, recording)
    found = list(differences(log.outputs, json.loads(as_bytes(as_json(again)))))
    places = "1 place" if len(found) == 1 else f"{len(found)} places"
    masker = masker_for_showing(context)
    return Replay(
        identical=not found,
        summary=f"differs in {places}" if found else "identical",
        causes=_causes(log) if found else [],
        differences=found[:_MOST_DIFFERENCES],
        index_digests={name: _keyed(digest) for name, digest in log.index_digests.items()},
        input_spec=masker.value(log.input_spec),
        resolved_spec=masker.value(log.resolved_spec),
        **log.model_dump(exclude={"outputs", "index_digests", "input_spec", "resolved_spec"}),
    )


def _keyed(digest: str) -> str:
    """The inputs hold the code unmasked, so their own digests would confirm a guess at a secret."""
    return "sha256:" + hmac.new(personal_key(), digest.encode(), "sha256").hexdigest()


@contextmanager
def _starting_cold(context: Context) -> Iterator[Context]:
    """A resident engine or the cache would only repeat the answer that is being checked."""
    with TemporaryDirectory(prefix="claimant-replay-", ignore_cleanup_errors=True) as folder:
        workspace = copy.copy(context.workspace)
        workspace.cache_dir = Path(folder)
        yield replace(context, residence=Residence(workspace))


def _causes(log: RequestAuditLog) -> list[str]:
    causes = [
        f"The version of `{part}` was {log.engine_versions.get(part)}, and is now {version}."
        for part, version in engine_versions().items()
        if log.engine_versions.get(part, version) != version
    ]
    if "timeout_ms" in log.outputs.get("metrics", {}).get("limits_hit", ()):
        causes.insert(0, "The recorded run stopped at its time limit, and the replay ran to the end.")
    return causes or [
        "The inputs and versions are the same. Either the log was altered, an extra such as `audit` was "
        "installed or removed, or Claimant is at fault; please report that."
    ]
