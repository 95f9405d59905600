"""Comparing a run that was made again with its record."""

import hmac
import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field

from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.contracts.base import Result
from lsp_server.history.differences import Difference, differences
from lsp_server.history.inputs import as_bytes
from lsp_server.history.recording import as_json
from lsp_server.history.versions import engine_versions
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.user import personal_key

_MOST_DIFFERENCES = 100
# These only restate the claims, and an envelope that was stored without groups words them otherwise.
_FROM_GROUPS = ("groups", "summary", "conclusion.recommendation")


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


def compare_with_record(log: RequestAuditLog, again: BaseModel | Mapping[str, Any], masker: Masker) -> Replay:
    found = list(differences(log.outputs, json.loads(as_bytes(as_json(again)))))
    if "groups" not in log.outputs and "evidences" in log.outputs:
        found = [each for each in found if each.path not in _FROM_GROUPS]
    places = "1 place" if len(found) == 1 else f"{len(found)} places"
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
