"""What a changed path means to a workspace, and which folders must be watched to learn of it."""

import contextlib
import os
import sys
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path

from lsp_server.claims.store import proposals_folder, submissions_folder
from lsp_server.contracts.errors import ClaimantError
from lsp_server.frontends.lsp.project import OpenProject
from lsp_server.signing.signer_list import signers_file
from lsp_server.workspace.folder_tree import FolderTree, folder_tree
from lsp_server.workspace.foreign import FOREIGN_FOLDERS
from lsp_server.workspace.git import try_git
from lsp_server.workspace.resources import user_folder
from lsp_server.workspace.settings import users_settings_file, workspace_settings_files
from lsp_server.workspace.snapshot import kind_of


class Role(Enum):
    NONE = auto()
    SETTINGS = auto()
    LISTING = auto()
    """Says which files there are, as `.gitignore` and the checked-out branch do."""
    JUDGEMENT = auto()
    """Verdicts, templates, policies, the baseline, and claims that people and agents have made."""
    COLLECTION = auto()
    """Evidence, flows, and which flow is current."""
    CONTENT = auto()
    """Any other file of the workspace."""


def role_of(project: OpenProject, path: Path) -> Role:
    state, context = project.workspace.state_dir, project.store / "ctx"
    settings = (*workspace_settings_files(project.root), users_settings_file(), signers_file())
    if path in settings or path == state / "trust.json":
        return Role.SETTINGS
    if path.suffix in (".partial", ".lock"):
        return Role.NONE
    if any(
        path.is_relative_to(folder(project.workspace)) for folder in (submissions_folder, proposals_folder)
    ):
        return Role.JUDGEMENT
    if path.is_relative_to(state):
        return Role.COLLECTION if path.suffix == ".json" else Role.NONE
    if path in (project.root, context) or (path.name in ("HEAD", "exclude") and ".git" in path.parts):
        return Role.LISTING
    if path.is_relative_to(context) and kind_of(path.name) != "python":
        is_collected = path.relative_to(context).parts[0] in ("evidence", "flows")
        return Role.COLLECTION if is_collected else Role.JUDGEMENT
    if not path.is_relative_to(project.root) or not FOREIGN_FOLDERS.isdisjoint(
        path.relative_to(project.root).parts
    ):
        return Role.NONE
    return Role.LISTING if path.name == ".gitignore" else Role.CONTENT


def folders_to_watch(project: OpenProject, files: Iterable[Path]) -> dict[Path, bool]:
    """Each with whether its subfolders count. `files` matter even where git ignores them."""
    workspace, root = project.workspace, project.root
    ours = {user_folder("config"): False, workspace.state_dir: True}
    if not project.store.is_relative_to(root):
        ours[project.store] = True
    for folder in ours:
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
    files = [*files, *_report_files(project)]
    elsewhere = [*_git_files(root), *(file for file in files if not file.is_relative_to(root))]
    folders = {file.parent: False for file in elsewhere}
    if workspace.shallow:
        folders |= {root: False, project.store / "ctx": True}
    elif sys.platform == "linux":
        # inotify spends a watch on each subfolder. Elsewhere, a whole tree costs as much as one folder.
        wanted = [file.parent for file in files]
        folders |= _covering(folder_tree(root, workspace.paths(), wanted, whole=project.store / "ctx"))
    else:
        folders[root] = True
    return {folder: deep for folder, deep in (folders | ours).items() if os.path.isdir(folder)}  # noqa: PTH112


def _covering(tree: FolderTree) -> dict[Path, bool]:
    """The fewest watches that reach the folders, and none that is left out: each watch is a thread."""
    # Nearly every package has a `__pycache__`, so avoiding those would take a thread for each.
    above = {parent for folder in tree.left_out if folder.name != "__pycache__" for parent in folder.parents}
    return {
        folder: folder not in above
        for folder in tree.folders
        if folder == tree.root or folder.parent in above
    }


def _report_files(project: OpenProject) -> list[Path]:
    if project.imports_reports:
        from lsp_server.claims.external import import_files

        with contextlib.suppress(ClaimantError):
            # A report that is yet to be written is known only by its pattern.
            expected = (
                project.root / pattern
                for pattern in project.workspace.settings.imports
                if ".." not in pattern
            )
            return [
                *import_files(project.workspace),
                *(file for file in expected if file.is_relative_to(project.root)),
            ]
    return []


def _git_files(root: Path) -> list[Path]:
    """A linked worktree, and a workspace in a subfolder of its repository, have them outside the root."""
    named = try_git(root, "rev-parse", "--git-path", "HEAD", "--git-path", "info/exclude") or ""
    return [Path(os.path.realpath(root / name)) for name in named.splitlines()]
