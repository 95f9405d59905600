"""The folders in which a new file would join the workspace, which may be empty today."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from lsp_server.workspace.foreign import FOREIGN_FOLDERS, is_foreign
from lsp_server.workspace.git import GitError, run_git
from lsp_server.workspace.ignored import ignored_without_git


class FolderTree(NamedTuple):
    root: Path
    folders: list[Path]
    left_out: list[Path]
    """The topmost that are ignored, foreign or unreadable. Nothing under them is looked at."""


def folder_tree(root: Path, listed: Iterable[str], wanted: Iterable[Path], *, whole: Path) -> FolderTree:
    """The folders of `listed` files, the `wanted` ones and all under `whole` count even if ignored."""
    holders = {root / folder for folder in {path.rpartition("/")[0] for path in listed}} | set(wanted)
    known = holders | {parent for folder in holders for parent in folder.parents}
    tree, level = FolderTree(root, [], []), [root]
    while level:
        found: list[Path] = []
        for folder in level:
            subfolders = _subfolders(folder, is_root=folder == root)
            (tree.left_out if subfolders is None else tree.folders).append(folder)
            found += subfolders or ()
        doubtful = [folder for folder in found if folder not in known and not folder.is_relative_to(whole)]
        ignored = _ignored_among(root, doubtful)
        tree.left_out.extend(ignored)
        level = [folder for folder in found if folder not in ignored]
    return tree


def _subfolders(folder: Path, *, is_root: bool) -> list[Path] | None:
    """None for a folder that is not ours."""
    if not is_root and is_foreign(str(folder)):
        return None
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return None
    return [folder / entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]


def _ignored_among(root: Path, folders: Sequence[Path]) -> set[Path]:
    names = [folder.relative_to(root).as_posix() for folder in folders if folder.name not in FOREIGN_FOLDERS]
    if not names:
        return set()
    paths = [f"{name}/" for name in names]
    try:
        # The root is asked about too. `./` keeps a leading colon from being read as a pathspec's magic.
        feed = os.fsencode("".join(f"./{name}\0" for name in ["", *names]))
        answer = run_git(root, "check-ignore", "--no-index", "--stdin", "-z", feed=feed)
        ignored = {root / name for name in os.fsdecode(answer).split("\0")[:-1]}
    except GitError:
        # There is no repository, or git ignores none of them.
        return ignored_without_git(root, paths)
    return ignored_without_git(root, paths) if root in ignored else ignored
