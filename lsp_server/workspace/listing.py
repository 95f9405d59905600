"""Which files belong to a workspace."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from lsp_server.workspace.git import GitError, run_git, try_git

_FOREIGN_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__", "node_modules", "site-packages"})
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def list_files(root: Path) -> list[str]:
    """Sorted relative paths, without virtual environments and untracked, git-ignored files.

    Links are listed and never followed.
    """

    @cache
    def is_foreign(folder: str) -> bool:
        if not folder:
            return False
        parent, _, name = folder.rpartition("/")
        return is_foreign(parent) or name in _FOREIGN_FOLDERS or _is_environment(root / folder)

    listed = _listed_by_git(root)
    if listed is None:
        return sorted(_walk(root, "", []))
    return sorted({path for path in listed if not is_foreign(path.rpartition("/")[0])})


def _is_environment(folder: Path) -> bool:
    return any(os.path.lexists(f"{folder}/{mark}") for mark in _ENVIRONMENT_MARKS)


def _listed_by_git(root: Path) -> list[str] | None:
    if not os.path.lexists(root / ".git"):
        inside = any(os.path.lexists(folder / ".git") for folder in root.parents)
        # Someone who opens a folder that the repository around it ignores still means its files.
        if not inside or try_git(root, "check-ignore", "--no-index", "--", ".") is not None:
            return None
    try:
        output = run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--stage")
    except GitError:
        return None
    paths = []
    for entry in os.fsdecode(output).split("\0")[:-1]:
        is_tracked = entry[:6].isdigit() and entry[6:7] == " " and "\t" in entry
        path = entry.partition("\t")[2] if is_tracked else entry
        if path.endswith("/") or (is_tracked and entry.startswith("160000")):
            nested = path.rstrip("/")
            if nested != "." and not (root / nested).is_symlink():
                paths += [f"{nested}/{inner}" for inner in list_files(root / nested)]
        else:
            paths.append(path)
    return paths


def _walk(folder: Path, prefix: str, ignores: list[tuple[str, GitIgnoreSpec]]) -> Iterator[str]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    if any(entry.name == ".gitignore" and entry.is_file(follow_symlinks=False) for entry in entries):
        ignores = [(prefix, _read_ignores(folder / ".gitignore")), *ignores]
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        path = prefix + entry.name + ("/" if is_folder else "")
        if _is_ignored(path, ignores):
            continue
        if not is_folder:
            yield path
        elif entry.name not in _FOREIGN_FOLDERS and not _is_environment(Path(entry.path)):
            yield from _walk(Path(entry.path), path, ignores)


def _read_ignores(file: Path) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines())
    except (OSError, ValueError):
        return GitIgnoreSpec.from_lines([])


def _is_ignored(path: str, ignores: list[tuple[str, GitIgnoreSpec]]) -> bool:
    for prefix, patterns in ignores:
        verdict = patterns.check_file(path.removeprefix(prefix)).include
        if verdict is not None:
            return verdict
    return False
