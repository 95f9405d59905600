"""Sessions: a pinned snapshot, and the history of what was run on it."""

import secrets
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from lsp_server.audit.records import Record, Records
from lsp_server.contracts.base import Contract
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import THIS_REPOSITORY, WORKTREE, Name, SnapshotId
from lsp_server.redaction.snapshots import public_id
from lsp_server.service.claims.known_secrets import reported_secrets
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Request, Result
from lsp_server.service.runs.recording import audit_log, repository_key
from lsp_server.service.specs.messages import Identifier
from lsp_server.service.specs.scopes import context_in, folder_named, snapshot_named
from lsp_server.workspace.clock import timestamp

_MOST_LISTED = 100


class SessionsRequest(Request):
    """Pass a session's id to `execute`, and its specs see the same code whatever happens to the files."""

    action: Annotated[Literal["open", "show", "close", "list"], Cli.POSITIONAL] = Field(
        default="open", description="What to do."
    )
    session_id: Annotated[Identifier | None, Cli.POSITIONAL] = Field(
        default=None, description="The session to show or close."
    )
    repo_id: Name = Field(default=THIS_REPOSITORY, description="The repository to open one on.")
    snapshot_id: SnapshotId = Field(default=WORKTREE, description="The snapshot to pin.")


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


def sessions(context: Context, request: SessionsRequest) -> Sessions:
    if request.action == "list":
        return Sessions(sessions=[_session(record) for record in _records(context).latest(_MOST_LISTED)])
    session_id = _open(context, request) if request.action == "open" else request.session_id or ""
    if request.action == "close":
        _records(context).move(session_id, "open", "closed")
    history = [
        PastRun(
            request_id=log.request_id, kind=log.kind, timestamp=log.timestamp, summary=log.outputs["summary"]
        )
        for log in audit_log(context).of_session(session_id)
    ]
    return Sessions(session=_find(context, session_id).model_copy(update={"history": history}))


def scoped_to_session(context: Context, raw: Mapping[str, Any], session_id: str) -> dict[str, Any]:
    """The spec with the session's snapshot in place of a scope that is missing, or that says "worktree"."""
    session = _find(context, session_id)
    # Moving it to the state that it is in also counts as a use, which keeps it from ageing out.
    if not _records(context).move(session_id, "open", "open"):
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


def _open(context: Context, request: SessionsRequest) -> str:
    repository = context_in(context, folder_named(context.workspace, request.repo_id)).workspace
    snapshot = snapshot_named(context, repository, request.snapshot_id, "snapshot_id")
    reported = reported_secrets(context_in(context, repository.root))
    audit_log(context).keep_snapshot(repository_key(repository), snapshot, reported)
    body = {
        "repo_id": request.repo_id,
        "snapshot_id": public_id(snapshot, repository.cache_dir, reported),
        "opened_at": timestamp(),
    }
    session_id = f"ses_{secrets.token_hex(8)}"
    _records(context).add(Record(session_id, "open", body))
    return session_id


def _find(context: Context, session_id: str) -> Session:
    if record := _records(context).find(session_id):
        return _session(record)
    raise ClaimantError(
        f"There is no session {session_id}." if session_id else "session_id is required.",
        'Use the id that the action "open" gave; "list" shows them.',
        code=ErrorCode.NOT_FOUND if session_id else ErrorCode.VALIDATION,
        field="session_id",
    )


def _session(record: Record) -> Session:
    return Session.model_validate({"session_id": record.id, "state": record.state, **record.body})


def _records(context: Context) -> Records:
    return audit_log(context).records("session")
