"""From a scope to code. This is the only way by which a spec reaches a folder."""

import threading
from dataclasses import replace
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import THIS_REPOSITORY, WORKTREE
from lsp_server.redaction.snapshots import public_id
from lsp_server.service.claims.known_secrets import reported_secrets
from lsp_server.service.context import Context, Residence
from lsp_server.service.runs.recording import audit_log, repository_key
from lsp_server.workspace.git import GitError
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace


def folder_named(workspace: Workspace, repo_id: str) -> Path:
    if repo_id == THIS_REPOSITORY:
        return workspace.root
    configured = workspace.settings.repositories
    if repo_id not in configured:
        names = [THIS_REPOSITORY, *sorted(configured)]
        raise ClaimantError(
            f"No repository is configured as {repo_id!r}.",
            f"Use {' or '.join(map(repr, names))}, or ask the user to add it to the `repositories` setting.",
            code=ErrorCode.NOT_FOUND,
            field="scope.repo_id",
            hint_schema={"allowed_values": names},
        )
    return workspace.root / Path(configured[repo_id]).expanduser()


def context_in(context: Context, folder: Path) -> Context:
    """The same caller, at work in a repository that may not be the one that it was started in."""
    if folder.resolve() == context.workspace.root:
        return context
    return replace(context, residence=context.residence.kept(_Neighbours).at(folder))


def snapshot_named(context: Context, repository: Workspace, snapshot_id: str, field: str) -> Snapshot:
    """`context` holds the audit log, in which earlier snapshots are kept."""
    if snapshot_id == WORKTREE:
        return repository.snapshot()
    if snapshot_id.startswith("git:"):
        try:
            return repository.commit_snapshot(snapshot_id.removeprefix("git:"))
        except GitError as error:
            fix = f'Name a commit that this clone has, or use "{WORKTREE}".'
            raise ClaimantError(error.message, fix, code=error.code, field=field) from error
    if stored := audit_log(context).snapshot_named(repository_key(repository), snapshot_id):
        return stored
    # A result that was not logged, such as one on save, also names its snapshot.
    reported = reported_secrets(context_in(context, repository.root))
    if public_id(current := repository.snapshot(), repository.cache_dir, reported) == snapshot_id:
        return current
    raise ClaimantError(
        f"{snapshot_id} is not a snapshot of this repository that the audit log holds.",
        f'Use `metrics.snapshot_id` from an earlier result, "{WORKTREE}" or "git:<rev>".',
        code=ErrorCode.NOT_FOUND,
        field=field,
    )


class _Neighbours:
    """Keeps other repositories warm between requests."""

    def __init__(self, _: Workspace) -> None:
        self._residences: dict[Path, Residence] = {}
        self._lock = threading.Lock()

    def at(self, folder: Path) -> Residence:
        with self._lock:
            if folder not in self._residences:
                self._residences[folder] = Residence(Workspace(folder))
            self._residences[folder].workspace.reload_settings()
            return self._residences[folder]
