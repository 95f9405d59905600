"""Which files belong to a workspace."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.git import GitError, run_git, try_git
from lsp_server.workspace.patterns import usable_patterns

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 1_000_000
FOREIGN_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__", "node_modules", "site-packages"})

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MAX_IGNORE_BYTES = 1024 * 1024

_Ignores = list[tuple[str, "GitIgnoreSpec"]]


def list_files(root: Path) -> list[str]:
    """Sorted relative paths, without virtual environments and untracked, git-ignored files.

    Links are listed and never followed.
    """
    paths = set(islice(_listed(root), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise ClaimantError(
            f"{root} holds more than {MAX_FILES:,} files.",
            "Name the project's own folder with --root, or list the rest in .gitignore.",
            code=ErrorCode.LIMIT,
        )
    return sorted(paths)


def _listed(root: Path) -> Iterator[str]:
    repositories = [""]
    for prefix in repositories:
        entries = _listed_by_git(root / prefix)
        if entries is None:
            yield from (prefix + path for path in _walk(root / prefix))
            continue
        folders = _Folders(root / prefix)
        for path in entries:
            if not folders.is_ours(path[: path.rfind("/") + 1]):
                continue
            if path.endswith("/"):
                repositories.append(prefix + path)
            else:
                yield prefix + path


class _Folders:
    """Judges the folders that git names. An index can hold `../`, or a path through a link."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._known = {"": True}

    def is_ours(self, folder: str) -> bool:
        """`folder` ends with `/`, unless it is the root."""
        if folder not in self._known:
            above = ""
            for name in folder.split("/")[:-1]:
                here = f"{above}{name}/"
                if here not in self._known:
                    self._known[here] = self._known[above] and self._may_enter(here, name)
                above = here
        return self._known[folder]

    def _may_enter(self, folder: str, name: str) -> bool:
        path = f"{self._root}/{folder[:-1]}"
        return name not in ("", ".", "..") and not os.path.islink(path) and not _is_foreign(name, path)  # noqa: PTH114


def _is_foreign(name: str, path: str) -> bool:
    return name in FOREIGN_FOLDERS or any(os.path.lexists(f"{path}/{mark}") for mark in _ENVIRONMENT_MARKS)


def _listed_by_git(root: Path) -> list[str] | None:
    """Files, and nested repositories with a final `/`."""
    if not os.path.lexists(root / ".git"):
        inside = any(os.path.lexists(folder / ".git") for folder in root.parents)
        # Someone who opens a folder that the repository around it ignores still means its files.
        if not inside or try_git(root, "check-ignore", "--no-index", "--", ".") is not None:
            return None
    # Its configuration could name another work tree, which would hide this one's files.
    here = ["--work-tree=."] if os.path.lexists(root / ".git") else []
    try:
        output = run_git(
            root, *here, "ls-files", "-zt", "--cached", "--others", "--exclude-standard", "--stage"
        )
    except GitError:
        return None
    paths = []
    for entry in os.fsdecode(output).split("\0")[:-1]:
        path = entry[2:] if entry.startswith("?") else entry.partition("\t")[2]
        is_submodule = not entry.startswith("?") and entry[2:].startswith("160000")
        paths.append(path.rstrip("/") + "/" if is_submodule else path)
    return list(dict.fromkeys(paths))


def _walk(root: Path) -> Iterator[str]:
    pending: list[tuple[str, _Ignores]] = [("", [])]
    while pending:
        prefix, ignores = pending.pop()
        try:
            entries = list(os.scandir(root / prefix))
        except OSError:
            continue
        if any(entry.name == ".gitignore" and entry.is_file(follow_symlinks=False) for entry in entries):
            ignores = [(prefix, _read_ignores(root / prefix / ".gitignore")), *ignores]
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = prefix + entry.name + ("/" if is_folder else "")
            if _is_ignored(path, ignores):
                continue
            if not is_folder:
                yield path
            elif not _is_foreign(entry.name, entry.path):
                pending.append((path, ignores))


def _read_ignores(file: Path) -> "GitIgnoreSpec":
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            return usable_patterns(opened.read(_MAX_IGNORE_BYTES).split("\n"))
    except OSError:
        return usable_patterns([])


def _is_ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, patterns in ignores:
        verdict = patterns.check_file(path.removeprefix(prefix)).include
        if verdict is not None:
            return verdict
    return False
