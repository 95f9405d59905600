"""`purge`."""

import math
from contextlib import closing

from pydantic import Field

from lsp_server.audit.log import AuditLog
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.service.context import Context
from lsp_server.service.messages import Request, Result
from lsp_server.service.setup.retention import Kept, everything_kept
from lsp_server.workspace.wording import counted
from lsp_server.workspace.workspace import Workspace


class PurgeRequest(Request):
    """The audit log and the cache hold unmasked code. This deletes those of this workspace, after which
    its runs cannot be replayed. Nothing under `ctx/` or `build/` is touched, and trust stays."""

    gone: bool = Field(
        default=False, description="Instead, delete all that is kept for workspaces whose folder is gone."
    )
    all: bool = Field(default=False, description="Purge every workspace, gone or not.")
    dry_run: bool = Field(default=False, description="List the workspaces, and purge none.")


class PurgedWorkspace(Result):
    name: str = Field(description="The name of its state folder and its cache folder.")
    root: str | None = Field(description="Its path, where that was recorded.")
    gone: bool
    size_bytes: int = Field(description="All that was kept for it before.")


class Purge(Result):
    summary: str
    workspaces: list[PurgedWorkspace]


def purge(context: Context, request: PurgeRequest) -> Purge:
    own, everything = Kept(context.workspace.state_dir.name), everything_kept()
    gone = [kept for kept in everything if kept.is_gone]
    chosen = everything if request.all else gone if request.gone else [own]
    workspaces = [_described(kept) for kept in chosen]
    if not request.dry_run:
        _purge(chosen)
        _purge_shared_log(context.workspace, chosen)
    sentences = [
        f"{'Would purge' if request.dry_run else 'Purged'} the audit log and the cache of "
        f"{counted(len(chosen), 'workspace')}."
    ]
    if left := sum(kept not in chosen for kept in gone):
        sentences.append(f"Code is also kept for {counted(left, 'deleted workspace')}: add --gone.")
    if request.gone and (unknown := sum(not kept.root and kept not in chosen for kept in everything)):
        sentences.append(f"The path of {counted(unknown, 'workspace')} is not recorded: --all covers that.")
    return Purge(summary=" ".join(sentences), workspaces=workspaces)


def _described(kept: Kept) -> PurgedWorkspace:
    root = str(kept.root).encode("utf-8", "replace").decode() if kept.root else None
    return PurgedWorkspace(name=kept.key, root=root, gone=kept.is_gone, size_bytes=kept.size())


def _purge(chosen: list[Kept]) -> None:
    failures = []
    for kept in chosen:
        try:
            if kept.is_gone:
                kept.remove()
            else:
                kept.purge()
        except OSError as error:
            failures.append(f"{error.filename} of {kept.key}: {error.strerror}")
    if failures:
        fix = "Check the permissions, close programs that use it, and run this again."
        raise ClaimantError(f"Could not delete {'; '.join(failures[:5])}.", fix, code=ErrorCode.IO)


def _purge_shared_log(workspace: Workspace, chosen: list[Kept]) -> None:
    if workspace.settings.audit_url:
        with closing(AuditLog.of(workspace).database) as database:
            for kept in chosen:
                AuditLog(database, kept.key).prune(math.inf)
