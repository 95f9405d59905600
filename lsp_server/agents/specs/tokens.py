"""Resume tokens: each stands for one held spec, on one state of the code, for a while."""

import secrets
import time
from typing import Any

from lsp_server.agents.specs.guards import Guard
from lsp_server.agents.specs.validation import Prepared
from lsp_server.contracts.base import Contract
from lsp_server.contracts.envelope import Escalation
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import WORKTREE
from lsp_server.history.recording import History
from lsp_server.history.records import Record, Records

TOKEN_PREFIX = "rt_"


class Held(Contract):
    request_id: str
    spec: dict[str, Any]
    session_id: str | None
    folder: str
    code_state: list[str]
    options: list[str]
    guards: list[Guard]
    """What approving lifts: the guard that held it, and those that were lifted before."""
    expires_at: float


def issue_token(
    history: History, prepared: Prepared, request_id: str, escalation: Escalation, guards: list[Guard]
) -> str:
    token = TOKEN_PREFIX + secrets.token_hex(12)
    held = Held(
        request_id=request_id,
        spec=prepared.spec.model_dump(mode="json"),
        session_id=prepared.session_id,
        folder=str(prepared.repository.workspace.root),
        code_state=code_state(prepared),
        options=escalation.options,
        guards=guards,
        expires_at=time.time() + history.workspace.settings.resume_minutes * 60,
    )
    _tokens(history).add(Record(token, "open", held.model_dump(mode="json")))
    return token


def code_state(prepared: Prepared) -> list[str]:
    """The snapshots that the spec reads, and the working tree that a stored one was taken from."""
    snapshots = [prepared.snapshot, prepared.parent]
    snapshot_id = prepared.spec.scope.snapshot_id
    if snapshot_id != WORKTREE and not snapshot_id.startswith("git:"):
        snapshots.append(prepared.repository.workspace.snapshot())
    return [snapshot.id for snapshot in snapshots if snapshot]


def held_under(history: History, token: str) -> Held:
    return Held.model_validate(_record(history, token).body)


def check_open(history: History, token: str) -> Held:
    record = _record(history, token)
    held = Held.model_validate(record.body)
    if record.state != "open":
        raise spent(record.state)
    if time.time() > held.expires_at:
        raise spent("expired")
    return held


def spend(history: History, token: str, state: str) -> None:
    if not _tokens(history).move(token, "open", state):
        raise spent(_record(history, token).state)


def spent(state: str) -> ClaimantError:
    causes = {"void": "is void, because the code has changed since", "expired": "has expired"}
    return ClaimantError(
        f"That resume token {causes.get(state, 'has been used')}.",
        "Execute the spec again for a new one.",
        code=ErrorCode.CONFLICT,
        field="token",
    )


def _record(history: History, token: str) -> Record:
    if record := _tokens(history).find(token):
        return record
    raise ClaimantError(
        "This workspace has no such resume token.",
        "Copy `escalation.resume_token` whole, and run this in the workspace that gave it.",
        code=ErrorCode.NOT_FOUND,
        field="token",
    )


def _tokens(history: History) -> Records:
    return history.log.records("token")
