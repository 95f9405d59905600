"""Writing a run to the audit log, and reading its inputs back."""

import secrets
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel

from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.history.inputs import as_bytes, digest_of, manifest_of
from lsp_server.history.log import AuditLog, LogEntry
from lsp_server.history.versions import engine_versions
from lsp_server.redaction.reported import Reported
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace

_Envelope = TypeVar("_Envelope", bound=ResultEnvelope)


class History:
    """A workspace's audit log. The connection is kept for as long as the settings name the same log."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._lock = threading.Lock()
        self._open: tuple[object, AuditLog] | None = None

    @property
    def log(self) -> AuditLog:
        settings = self.workspace.settings
        wanted = (settings.audit_url, settings.audit_retention_days)
        with self._lock:
            if self._open is None or self._open[0] != wanted:
                if self._open is not None:
                    self._open[1].database.close()
                self._open = (wanted, AuditLog.of(self.workspace))
            return self._open[1]

    def recording(self, request_id: str, caller: FrontEnd) -> "Recording":
        store, request_id = self.log, request_id.removeprefix("replay:")
        # On a shared server a person may look at a run from another checkout; an agent may not.
        log = store.find_in_any_workspace(request_id) if caller.is_person else store.find(request_id)
        if log is None:
            raise ClaimantError(
                f"The audit log has no run {request_id}.",
                "Use the `request_id` of a result from this workspace. Runs last for `audit_retention_days`.",
                code=ErrorCode.NOT_FOUND,
                field="request_id",
            )
        return Recording(log, store)


class Recorder(Protocol):
    """Work that gets all its inputs through a recorder is replayed by running it again.

    A `Run` produces each value and stores it. A `Recording` gives the stored one, and produces nothing.
    """

    def recorded(self, name: str, produce: Callable[[], Any]) -> Any: ...
    def recorded_snapshot(self, name: str, produce: Callable[[], Snapshot]) -> Snapshot: ...
    def trace_tool(self, facts: Mapping[str, Any]) -> None: ...
    def trace_model(self, facts: Mapping[str, Any]) -> None: ...


class Run:
    """A run's inputs, gathered as it goes. Nothing is written before `finish`."""

    def __init__(
        self,
        history: History,
        kind: str,
        input_spec: Mapping[str, Any],
        reporter: Reporter = SILENT,
        *,
        started: float | None = None,
    ) -> None:
        """`started` is a `time.perf_counter()` reading, for a run that began before this was made."""
        self.request_id = f"req_{secrets.token_hex(8)}"
        self.replay_ref = f"replay:{self.request_id}"
        self.repository = history.workspace
        """Whose snapshots are kept, which need not be the workspace whose log this is."""
        self.session_id: str | None = None
        self.reported: Sequence[Reported] = ()
        """What its masking knew, so that its snapshots are found by the ids that it showed."""
        self._history, self._reporter = history, reporter
        self._kind = kind
        self.input_spec = dict(input_spec)
        self._started = started or time.perf_counter()
        self._values: dict[str, object] = {}
        self._snapshots: dict[str, Snapshot] = {}
        self._tool_trace: list[dict[str, Any]] = []
        self._llm_decisions: list[dict[str, Any]] = []

    @property
    def elapsed_ms(self) -> float:
        return round((time.perf_counter() - self._started) * 1000, 3)

    def keep(self, name: str, value: object) -> None:
        """A JSON value that a replay needs. It is never served or exported."""
        self._values[name] = value

    def keep_snapshot(self, snapshot: Snapshot, name: str = "snapshot") -> None:
        self._snapshots[name] = snapshot

    def recorded(self, name: str, produce: Callable[[], Any]) -> Any:
        value = self._values[name] = produce()
        return value

    def recorded_snapshot(self, name: str, produce: Callable[[], Snapshot]) -> Snapshot:
        snapshot = self._snapshots[name] = produce()
        return snapshot

    def trace_tool(self, facts: Mapping[str, Any]) -> None:
        self._tool_trace.append(dict(facts))

    def trace_model(self, facts: Mapping[str, Any]) -> None:
        self._llm_decisions.append(dict(facts))

    def logged(self, envelope: _Envelope, resolved: Mapping[str, Any] | None = None) -> _Envelope:
        """Finishes the run, and gives the envelope its time and, if it was stored, its `replay_ref`."""
        metrics = envelope.metrics | {"execution_time_ms": self.elapsed_ms}
        envelope = envelope.model_copy(update={"metrics": metrics, "replay_ref": self.replay_ref})
        return (
            envelope if self.finish(envelope, resolved) else envelope.model_copy(update={"replay_ref": None})
        )

    def finish(
        self, outputs: BaseModel | Mapping[str, Any], resolved: Mapping[str, Any] | None = None
    ) -> bool:
        """Whether the run was stored. A log that cannot be written is reported, and costs no result."""
        contents = {name: as_bytes(value) for name, value in self._values.items()}
        manifests = {name: manifest_of(snapshot) for name, snapshot in self._snapshots.items()}
        log = RequestAuditLog.model_construct(
            request_id=self.request_id,
            kind=self._kind,
            input_spec=self.input_spec,
            resolved_spec=self.input_spec if resolved is None else dict(resolved),
            engine_versions=engine_versions(),
            index_digests={
                name: f"sha256:{digest_of(data)}" for name, data in (contents | manifests).items()
            },
            llm_decisions=self._llm_decisions,
            tool_trace=self._tool_trace,
            outputs=outputs if isinstance(outputs, BaseModel) else dict(outputs),
            timestamp=timestamp(),
            duration_ms=self.elapsed_ms,
        )
        snapshots = {manifest: self._snapshots[name] for name, manifest in manifests.items()}
        entry = LogEntry(
            log, contents.values(), snapshots, repository_key(self.repository), self.session_id, self.reported
        )
        try:
            self._history.log.append(entry)
        except ClaimantError as error:
            self._reporter.say(f"This run cannot be replayed. {error}")
            return False
        return True


@dataclass(frozen=True)
class Recording:
    """A stored run, as a replay sees it."""

    log: RequestAuditLog
    store: AuditLog

    def has(self, name: str) -> bool:
        return name in self.log.index_digests

    def input(self, name: str) -> Any:
        return self.store.input(self._digest(name))

    def snapshot(self, name: str = "snapshot") -> Snapshot:
        return self.store.snapshot(self._digest(name))

    def recorded(self, name: str, produce: Callable[[], Any]) -> Any:
        return self.input(name)

    def recorded_snapshot(self, name: str, produce: Callable[[], Snapshot]) -> Snapshot:
        return self.snapshot(name)

    def trace_tool(self, facts: Mapping[str, Any]) -> None:
        """The log has it already."""

    def trace_model(self, facts: Mapping[str, Any]) -> None:
        """The log has it already."""

    def _digest(self, name: str) -> str:
        if not self.has(name):
            raise ClaimantError(
                f"The replay needs the input `{name}`, which {self.log.request_id} did not store.",
                "Run the request afresh.",
                code=ErrorCode.CONFLICT,
            )
        return self.log.index_digests[name]


def repository_key(workspace: Workspace) -> str:
    return workspace.state_dir.name


def as_json(outputs: BaseModel | Mapping[str, Any]) -> dict[str, Any]:
    return outputs.model_dump(mode="json") if isinstance(outputs, BaseModel) else dict(outputs)
