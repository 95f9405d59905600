"""From a scope to code. This is the only way by which a spec reaches a folder."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from lsp_server.claims.checker import Checker
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.specs import THIS_REPOSITORY, WORKTREE
from lsp_server.history.recording import History, repository_key
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.git import GitError
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.edits.editor import ApplyInEditor
    from lsp_server.edits.trial import Trials
    from lsp_server.evidence.view import CollectionView
    from lsp_server.retrieval.shared_index import SharedIndex


class Repository(Protocol):
    """What the three kinds of spec work with, in one workspace."""

    workspace: Workspace
    editor: "ApplyInEditor | None"

    @property
    def checker(self) -> Checker: ...
    @property
    def index(self) -> "SharedIndex": ...
    @property
    def trials(self) -> "Trials": ...
    def collection(self) -> "CollectionView": ...


class Repositories:
    """The caller's own workspace, and the others that specs have named, which stay warm between requests."""

    def __init__(self, home: Repository, history: History, opened: Callable[[Path], Repository]) -> None:
        """`history` is that of `home`. It holds the runs and the snapshots of all of them."""
        self.home, self.history = home, history
        self._opened = opened
        self._others: dict[Path, Repository] = {}
        self._lock = threading.Lock()

    def named(self, repo_id: str) -> Repository:
        return self.at(folder_named(self.home.workspace, repo_id))

    def at(self, folder: Path) -> Repository:
        if folder.resolve() == self.home.workspace.root:
            return self.home
        with self._lock:
            if folder not in self._others:
                self._others[folder] = self._opened(folder)
            self._others[folder].workspace.reload_settings()
            return self._others[folder]

    def snapshot_named(self, repository: Repository, snapshot_id: str, field: str) -> Snapshot:
        workspace = repository.workspace
        if snapshot_id == WORKTREE:
            return workspace.snapshot()
        if snapshot_id.startswith("git:"):
            try:
                return workspace.commit_snapshot(snapshot_id.removeprefix("git:"))
            except GitError as error:
                fix = f'Name a commit that this clone has, or use "{WORKTREE}".'
                raise ClaimantError(error.message, fix, code=error.code, field=field) from error
        if stored := self.history.log.snapshot_named(repository_key(workspace), snapshot_id):
            return stored
        # A result that was not logged, such as one on save, also names its snapshot.
        reported = repository.checker.secrets.reported()
        if public_id(current := workspace.snapshot(), workspace.cache_dir, reported) == snapshot_id:
            return current
        raise ClaimantError(
            f"{snapshot_id} is not a snapshot of this repository that the audit log holds.",
            f'Use `metrics.snapshot_id` from an earlier result, "{WORKTREE}" or "git:<rev>".',
            code=ErrorCode.NOT_FOUND,
            field=field,
        )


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
