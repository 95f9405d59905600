"""`trust`."""

from typing import Any

from pydantic import Field

from lsp_server.contracts.base import Result
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.request import Request
from lsp_server.session import Session
from lsp_server.signing.keys import repositorys_signers
from lsp_server.workspace.trust import record_trust, trusted_values
from lsp_server.workspace.wording import counted


class TrustRequest(Request):
    """A repository's setting that names a program, an endpoint or a place outside it is ignored until
    you trust it. This records the exact values of today, outside the repository; a value that changes
    needs trust again. It asks nothing, so it also works in CI."""

    dry_run: bool = Field(default=False, description="Show the settings, and record nothing.")
    revoke: bool = Field(default=False, description="Forget all that was trusted in this workspace.")


class TrustedSetting(Result):
    key: str
    value: Any
    trusted: bool
    was_trusted: bool


class Trust(Result):
    summary: str
    root: str
    settings: list[TrustedSetting]


def trust(session: Session, request: TrustRequest, reporter: Reporter) -> Trust:
    if request.dry_run and request.revoke:
        raise ClaimantError("A dry run and revoking do not go together.", "Leave one of them out.")
    workspace = session.workspace
    before = trusted_values(workspace.state_dir)
    if request.revoke:
        # Before the settings are read, so that a broken file cannot keep its trust.
        record_trust(workspace.state_dir, {})
    workspace.reload_settings()
    asked = workspace.loaded_settings.needing_trust | repositorys_signers(workspace.root)
    after = {} if request.revoke else before if request.dry_run else asked
    if after != before:
        record_trust(workspace.state_dir, after)
    workspace.reload_settings()
    settings = [
        TrustedSetting(
            key=key, value=value, trusted=after.get(key) == value, was_trusted=before.get(key) == value
        )
        for key, value in asked.items()
    ]
    return Trust(summary=_summary(request, settings), root=str(workspace.root), settings=settings)


def _summary(request: TrustRequest, settings: list[TrustedSetting]) -> str:
    waiting = sum(not setting.was_trusted for setting in settings)
    if request.revoke:
        return "Nothing in this workspace is trusted now."
    if not settings:
        return "No setting of this workspace needs trust."
    if not waiting:
        return "These settings were trusted already."
    if request.dry_run:
        return f"This would trust {counted(waiting, 'setting')}."
    return f"Trusted {counted(waiting, 'setting')}."
