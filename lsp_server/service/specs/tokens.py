"""Resume tokens: each stands for one held spec, on one state of the code, for a while."""

import secrets
import time
from typing import Any

from lsp_server.audit.records import Record, Records
from lsp_server.contracts.base import Contract
from lsp_server.contracts.envelope import Escalation
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import WORKTREE
from lsp_server.service.context import Context
from lsp_server.service.runs.recording import audit_log
from lsp_server.service.specs.guards import Guard
from lsp_server.service.specs.validation import Prepared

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
    context: Context, prepared: Prepared, request_id: str, escalation: Escalation, guards: list[Guard]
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
        expires_at=time.time() + context.workspace.settings.resume_minutes * 60,
    )
    _tokens(context).add(Record(token, "open", held.model_dump(mode="json")))
    return token


def code_state(prepared: Prepared) -> list[str]:
    """The snapshots that the spec reads, and the working tree that a stored one was taken from."""
    snapshots = [prepared.snapshot, prepared.parent]
    snapshot_id = prepared.spec.scope.snapshot_id
    if snapshot_id != WORKTREE and not snapshot_id.startswith("git:"):
        snapshots.append(prepared.repository.workspace.snapshot())
    return [snapshot.id for snapshot in snapshots if snapshot]


def held_under(context: Context, token: str) -> Held:
    return Held.model_validate(_record(context, token).body)


def check_open(context: Context, token: str) -> Held:
    record = _record(context, token)
    held = Held.model_validate(record.body)
    if record.state != "open":
        raise spent(record.state)
    if time.time() > held.expires_at:
        raise spent("expired")
    return held


def spend(context: Context, token: str, state: str) -> None:
    if not _tokens(context).move(token, "open", state):
        raise spent(_record(context, token).state)


def spent(state: str) -> ClaimantError:
    causes = {"void": "is void, because the code has changed since", "expired": "has expired"}
    return ClaimantError(
        f"That resume token {causes.get(state, 'has been used')}.",
        "Execute the spec again for a new one.",
        code=ErrorCode.CONFLICT,
        field="token",
    )


def _record(context: Context, token: str) -> Record:
    if record := _tokens(context).find(token):
        return record
    raise ClaimantError(
        "This workspace has no such resume token.",
        "Copy `escalation.resume_token` whole, and run this in the workspace that gave it.",
        code=ErrorCode.NOT_FOUND,
        field="token",
    )


def _tokens(context: Context) -> Records:
    return audit_log(context).records("token")
