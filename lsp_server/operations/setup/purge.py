"""`purge`."""

from pydantic import Field

from lsp_server.contracts.base import Result
from lsp_server.contracts.progress import Reporter
from lsp_server.history.retention import WorkspaceData, all_workspace_data, purge_data, purge_shared_log
from lsp_server.operations.request import Request
from lsp_server.session import Session
from lsp_server.workspace.wording import counted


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


def purge(session: Session, request: PurgeRequest, reporter: Reporter) -> Purge:
    own, everything = WorkspaceData(session.workspace.state_dir.name), all_workspace_data()
    gone = [data for data in everything if data.is_gone]
    chosen = everything if request.all else gone if request.gone else [own]
    workspaces = [_described(data) for data in chosen]
    if not request.dry_run:
        purge_data(chosen)
        purge_shared_log(session.workspace, chosen)
    sentences = [
        f"{'Would purge' if request.dry_run else 'Purged'} the audit log and the cache of "
        f"{counted(len(chosen), 'workspace')}."
    ]
    if left := sum(data not in chosen for data in gone):
        sentences.append(f"Code is also kept for {counted(left, 'deleted workspace')}: add --gone.")
    if request.gone and (unknown := sum(not data.root and data not in chosen for data in everything)):
        sentences.append(f"The path of {counted(unknown, 'workspace')} is not recorded: --all covers that.")
    return Purge(summary=" ".join(sentences), workspaces=workspaces)


def _described(data: WorkspaceData) -> PurgedWorkspace:
    root = str(data.root).encode("utf-8", "replace").decode() if data.root else None
    return PurgedWorkspace(name=data.key, root=root, gone=data.is_gone, size_bytes=data.size())
