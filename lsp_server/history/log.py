"""Storing runs, and finding them again."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError

from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.history import inputs
from lsp_server.history.database import Database, Transaction
from lsp_server.history.records import Records
from lsp_server.redaction.reported import Reported
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace

SQLITE_FILE = "audit.sqlite3"

_DAY = 86_400
# Each workspace, the days for which it keeps runs, and the time of its oldest. The first is the asker's.
_RETENTIONS = """
    SELECT CAST(? AS TEXT), CAST(? AS TEXT), min(stored_at) FROM claimant_runs WHERE workspace = ?
    UNION ALL
    SELECT workspace, state,
        coalesce((SELECT min(stored_at) FROM claimant_runs WHERE workspace = noted.workspace), changed_at)
    FROM claimant_records AS noted WHERE kind = 'retention' AND workspace <> ?"""


@dataclass(frozen=True)
class LogEntry:
    """A run, with the inputs that `log.index_digests` names."""

    log: RequestAuditLog
    contents: Iterable[bytes] = ()
    snapshots: Mapping[bytes, Snapshot] = field(default_factory=dict)
    """By manifest."""
    repository: str = ""
    """Whose snapshots they are. A `snap:` id is found again for that repository alone."""
    session_id: str | None = None
    reported: Sequence[Reported] = ()
    """The secrets that its snapshots' ids leave out, beside those that their text gives away."""


class AuditLog:
    """One workspace's part of a database."""

    def __init__(self, database: Database, workspace: str, retention_days: int = 0) -> None:
        self.database = database
        self._workspace = workspace
        self._retention_days = retention_days

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        settings = workspace.settings
        if settings.audit_url:
            from lsp_server.history.postgres import PostgresDatabase

            database: Database = PostgresDatabase(settings.audit_url)
        else:
            from lsp_server.history.sqlite import SqliteDatabase

            database = SqliteDatabase(workspace.state_dir / SQLITE_FILE)
        return cls(database, workspace.state_dir.name, settings.audit_retention_days)

    def records(self, kind: str) -> Records:
        return Records(self.database, self._workspace, kind)

    def append(self, entry: LogEntry) -> None:
        """The run and its inputs are stored together, or not at all."""
        log = entry.log
        digests = {name: digest.removeprefix("sha256:") for name, digest in log.index_digests.items()}
        packed = inputs.pack(_as_json(log))
        self._prune_when_due()
        with self.database.transaction("write") as transaction:
            inputs.store_inputs(transaction, entry.contents, entry.snapshots)
            moment = time.time()  # One moment for both, so that a run never outlives its snapshot.
            self._mark_used(transaction, entry.repository, entry.snapshots, entry.reported, moment)
            self._note_retention(transaction, moment)
            transaction.change(
                "INSERT INTO claimant_runs VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                *(log.request_id, self._workspace, log.kind, entry.session_id, moment),
                *(json.dumps(digests), packed),
            )

    def keep_snapshot(self, repository: str, snapshot: Snapshot, reported: Sequence[Reported] = ()) -> None:
        """Make a snapshot findable by its id, with no run."""
        snapshots = {inputs.manifest_of(snapshot): snapshot}
        with self.database.transaction("write") as transaction:
            inputs.store_inputs(transaction, (), snapshots)
            moment = time.time()
            self._mark_used(transaction, repository, snapshots, reported, moment)
            self._note_retention(transaction, moment)

    def find(self, request_id: str) -> RequestAuditLog | None:
        found = self._logs("workspace = ? AND request_id = ?", self._workspace, request_id)
        return next(iter(found), None)

    def find_in_any_workspace(self, request_id: str) -> RequestAuditLog | None:
        return next(iter(self._logs("request_id = ?", request_id)), None)

    def latest(self, count: int) -> list[RequestAuditLog]:
        return self._logs("workspace = ? ORDER BY stored_at DESC LIMIT ?", self._workspace, count)

    def of_session(self, session_id: str) -> list[RequestAuditLog]:
        return self._logs("session_id = ? AND workspace = ? ORDER BY stored_at", session_id, self._workspace)

    def input(self, digest: str) -> Any:
        with self.database.transaction("read") as transaction:
            return inputs.load_input(transaction, digest.removeprefix("sha256:"))

    def snapshot(self, digest: str) -> Snapshot:
        with self.database.transaction("read") as transaction:
            return inputs.load_snapshot(transaction, digest.removeprefix("sha256:"))

    def snapshot_named(self, repository: str, snapshot_id: str) -> Snapshot | None:
        with self.database.transaction("read") as transaction:
            rows = transaction.rows(
                "SELECT digest FROM claimant_snapshots WHERE workspace = ? AND repository = ?"
                " AND snapshot_id = ? ORDER BY used_at DESC LIMIT 1",
                *(self._workspace, repository, snapshot_id),
            )
            return inputs.load_snapshot(transaction, rows[0][0]) if rows else None

    def prune(self, before: float) -> bool:
        """Forget what was last used before that moment, with its inputs. Says whether there was any."""
        with self.database.transaction("alone") as transaction:
            deleted = 0
            for table, column in (("runs", "stored_at"), ("snapshots", "used_at"), ("records", "changed_at")):
                statement = f"DELETE FROM claimant_{table} WHERE workspace = ? AND {column} < ?"
                deleted += transaction.change(statement, self._workspace, before)
            if deleted:
                inputs.sweep_inputs(transaction)
        if deleted:
            self.database.erase_deleted()
        return bool(deleted)

    def _prune_when_due(self) -> None:
        """Also for the other workspaces of a shared database, whose machines may never come back."""
        with self.database.transaction("read") as transaction:
            own = self._workspace
            rows = transaction.rows(_RETENTIONS, own, str(self._retention_days), own, own)
        for workspace, days, oldest in rows:
            before = time.time() - int(days) * _DAY
            # A day's grace makes this a daily sweep, not one for every run that ages out.
            if int(days) and oldest is not None and oldest < before - _DAY:
                AuditLog(self.database, workspace).prune(before)

    def _note_retention(self, transaction: Transaction, moment: float) -> None:
        """As young as the workspace's last run or snapshot, so that it is pruned with that."""
        transaction.change(
            "INSERT INTO claimant_records VALUES (?, 'retention', 'days', ?, ?, ?)"
            " ON CONFLICT (workspace, kind, id)"
            " DO UPDATE SET state = excluded.state, changed_at = excluded.changed_at",
            *(self._workspace, str(self._retention_days), moment, inputs.pack(b"{}")),
        )

    def _mark_used(
        self,
        transaction: Transaction,
        repository: str,
        snapshots: Mapping[bytes, Snapshot],
        reported: Sequence[Reported],
        moment: float,
    ) -> None:
        for manifest in sorted(snapshots):
            transaction.change(
                "INSERT INTO claimant_snapshots VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (workspace, repository, snapshot_id, digest)"
                " DO UPDATE SET used_at = excluded.used_at"
                " WHERE claimant_snapshots.used_at < excluded.used_at",
                *(
                    self._workspace,
                    repository,
                    public_id(snapshots[manifest], reported=reported),
                    inputs.digest_of(manifest),
                    moment,
                ),
            )

    def _logs(self, condition: str, *values: object) -> list[RequestAuditLog]:
        with self.database.transaction("read") as transaction:
            rows = transaction.rows(f"SELECT log FROM claimant_runs WHERE {condition}", *values)
        return [RequestAuditLog.model_validate(json.loads(inputs.unpack(packed))) for (packed,) in rows]


def _as_json(log: RequestAuditLog) -> bytes:
    """Its `outputs` may still be a model, which is written many times faster than it is made a dict."""
    fields = dict(log)
    if isinstance(outputs := fields["outputs"], BaseModel):
        # UTF-8 has no place for half a character.
        with suppress(PydanticSerializationError):
            written = outputs.model_dump_json().encode()
            del fields["outputs"]
            return b'%s,"outputs":%s}' % (inputs.as_bytes(fields)[:-1], written)
        fields["outputs"] = outputs.model_dump(mode="json")
    return inputs.as_bytes(fields)
