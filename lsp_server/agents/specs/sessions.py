"""Sessions: a pinned snapshot, and the history of what was run on it."""

import secrets
from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from lsp_server.agents.specs.repositories import Repositories
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import WORKTREE
from lsp_server.history.recording import History, repository_key
from lsp_server.history.records import Record, Records
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.clock import timestamp

_MOST_LISTED = 100


class PastRun(Contract):
    request_id: str
    kind: str
    timestamp: str
    summary: str


class Session(Contract):
    session_id: str
    state: Literal["open", "closed"]
    repo_id: str
    snapshot_id: str
    opened_at: str
    history: list[PastRun] = Field(default=[], description="Oldest first. `list` leaves it out.")


class Sessions(Result):
    session: Session | None = None
    sessions: list[Session] | None = Field(default=None, description="For `list`: the latest first.")


def latest_sessions(history: History) -> list[Session]:
    return [_session(record) for record in _records(history).latest(_MOST_LISTED)]


def session_with_runs(history: History, session_id: str) -> Session:
    runs = [
        PastRun(
            request_id=log.request_id, kind=log.kind, timestamp=log.timestamp, summary=log.outputs["summary"]
        )
        for log in history.log.of_session(session_id)
    ]
    return _find(history, session_id).model_copy(update={"history": runs})


def close_session(history: History, session_id: str) -> None:
    _records(history).move(session_id, "open", "closed")


def scoped_to_session(history: History, raw: Mapping[str, Any], session_id: str) -> dict[str, Any]:
    """The spec with the session's snapshot in place of a scope that is missing, or that says "worktree"."""
    session = _find(history, session_id)
    # Moving it to the state that it is in also counts as a use, which keeps it from ageing out.
    if not _records(history).move(session_id, "open", "open"):
        raise ClaimantError(
            f"The session {session_id} is closed.",
            "Open a new one.",
            code=ErrorCode.CONFLICT,
            field="session_id",
        )
    pinned = {"repo_id": session.repo_id, "snapshot_id": session.snapshot_id}
    if not isinstance(scope := raw.get("scope", {}), dict):
        return dict(raw)
    for name, value in pinned.items():
        if scope.get(name, value) not in (value, WORKTREE if name == "snapshot_id" else value):
            raise ClaimantError(
                f"scope.{name} is not the session's, which is {value}.",
                "Leave the scope out, or run the spec without the session.",
                code=ErrorCode.CONFLICT,
                field=f"scope.{name}",
            )
    return {**raw, "scope": scope | pinned}


def open_session(repositories: Repositories, repo_id: str, snapshot_id: str) -> str:
    history, repository = repositories.history, repositories.named(repo_id)
    snapshot = repositories.snapshot_named(repository, snapshot_id, "snapshot_id")
    reported = repository.checker.secrets.reported()
    history.log.keep_snapshot(repository_key(repository.workspace), snapshot, reported)
    body = {
        "repo_id": repo_id,
        "snapshot_id": public_id(snapshot, repository.workspace.cache_dir, reported),
        "opened_at": timestamp(),
    }
    session_id = f"ses_{secrets.token_hex(8)}"
    _records(history).add(Record(session_id, "open", body))
    return session_id


def _find(history: History, session_id: str) -> Session:
    if record := _records(history).find(session_id):
        return _session(record)
    raise ClaimantError(
        f"There is no session {session_id}." if session_id else "session_id is required.",
        'Use the id that the action "open" gave; "list" shows them.',
        code=ErrorCode.NOT_FOUND if session_id else ErrorCode.VALIDATION,
        field="session_id",
    )


def _session(record: Record) -> Session:
    return Session.model_validate({"session_id": record.id, "state": record.state, **record.body})


def _records(history: History) -> Records:
    return history.log.records("session")
