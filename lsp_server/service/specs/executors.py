"""Where the executor of each intent plugs in."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol, cast

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.service.context import Context
from lsp_server.service.runs.recording import Tape
from lsp_server.service.specs.guards import Guards
from lsp_server.workspace.snapshot import Snapshot

EXECUTORS = {
    "analyze": "specs.analysis",
    "retrieve": "retrieval.executor",
    "edit": "edits.executor",
}
"""A module under `lsp_server.service` for each intent, with the functions of `Executor`."""


@dataclass(frozen=True)
class Execution:
    """All that an executor may use. A replay calls it again, so it reaches the world through `tape` alone."""

    context: Context
    """In the repository that the scope names. Its reporter enforces the time limit."""
    request_id: str
    snapshot: Snapshot
    parent: Snapshot | None
    tape: Tape
    guards: Guards
    other_texts: dict[str, str] = field(default_factory=dict)
    """Files outside the snapshot that the result quotes, so that secrets are judged within them."""


class Executor(Protocol):
    def validate(self, context: Context, spec: Any) -> None:
        """Raise a `ClaimantError` for what is wrong and can be seen without analysing."""

    def execute(self, execution: Execution, spec: Any) -> ResultEnvelope:
        """The result, unmasked. Masking, timing, escalation and the audit log are done around this."""


def executor_for(intent: str) -> Executor:
    if intent not in EXECUTORS:
        raise ClaimantError(
            f"This Claimant has no executor for {intent} specs.",
            f"Use the intent {' or '.join(EXECUTORS)}.",
            code=ErrorCode.UNAVAILABLE,
            field="intent",
            hint_schema={"allowed_values": list(EXECUTORS)},
        )
    return cast(Executor, import_module(f"lsp_server.service.{EXECUTORS[intent]}"))
