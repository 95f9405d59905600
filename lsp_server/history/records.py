"""Small records that outlive a process and move through states: resume tokens, jobs and sessions."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from lsp_server.history.database import Database
from lsp_server.history.inputs import as_bytes, pack, unpack

_SELECT = "SELECT id, state, body FROM claimant_records WHERE workspace = ? AND kind = ?"


@dataclass(frozen=True)
class Record:
    id: str
    state: str
    body: dict[str, Any]


class Records:
    """The records of one kind in one workspace."""

    def __init__(self, database: Database, workspace: str, kind: str) -> None:
        self._database = database
        self._key = (workspace, kind)

    def add(self, record: Record) -> None:
        values = (*self._key, record.id, record.state, time.time(), pack(as_bytes(record.body)))
        with self._database.transaction("write") as transaction:
            transaction.change("INSERT INTO claimant_records VALUES (?, ?, ?, ?, ?, ?)", *values)

    def find(self, record_id: str) -> Record | None:
        return next(iter(self._select("AND id = ?", record_id)), None)

    def latest(self, count: int) -> list[Record]:
        return self._select("ORDER BY changed_at DESC LIMIT ?", count)

    def move(self, record_id: str, old: str, new: str, body: Mapping[str, Any] | None = None) -> bool:
        """Change the state if it is still `old`. Of several processes that try, one alone gets True."""
        with self._database.transaction("write") as transaction:
            changed = transaction.change(
                "UPDATE claimant_records SET state = ?, changed_at = ?, body = coalesce(?, body)"
                " WHERE workspace = ? AND kind = ? AND id = ? AND state = ?",
                *(new, time.time(), None if body is None else pack(as_bytes(body))),
                *(*self._key, record_id, old),
            )
        return changed == 1

    def _select(self, rest: str, value: object) -> list[Record]:
        with self._database.transaction("read") as transaction:
            rows = transaction.rows(f"{_SELECT} {rest}", *self._key, value)
        return [Record(record_id, state, json.loads(unpack(body))) for record_id, state, body in rows]
