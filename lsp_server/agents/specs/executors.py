"""Where the executor of each intent plugs in."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol, cast

from lsp_server.agents.specs.guards import Guards
from lsp_server.agents.specs.repositories import Repository
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.progress import Reporter
from lsp_server.history.recording import Recorder
from lsp_server.workspace.snapshot import Snapshot

EXECUTORS = {intent: f"{__package__}.{intent}" for intent in ("analyze", "retrieve", "edit")}
"""For each intent, a module with the functions of `Executor`. It is imported when it is first needed."""


@dataclass(frozen=True)
class Execution:
    """All that an executor may use. A replay calls it again, so it reads only through `recorder`."""

    repository: Repository
    reporter: Reporter
    """It enforces the time limit."""
    request_id: str
    snapshot: Snapshot
    parent: Snapshot | None
    recorder: Recorder
    guards: Guards
    other_texts: dict[str, str] = field(default_factory=dict)
    """Files outside the snapshot that the result quotes, so that secrets are judged within them."""


class Executor(Protocol):
    def validate(self, repository: Repository, spec: Any) -> None:
        """Raise a `ClaimantError` for what is wrong and can be seen without analysing."""

    def execute(self, execution: Execution, spec: Any) -> ResultEnvelope:
        """The result, unmasked. Masking, timing, escalation and the audit log are done around this."""


def executor_for(intent: str) -> Executor:
    return cast(Executor, import_module(EXECUTORS[intent]))
