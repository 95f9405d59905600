"""Which files belong to a workspace."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.git import GitError, run_git, try_git
from lsp_server.workspace.patterns import usable_patterns
from lsp_server.workspace.snapshot import kind_of

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 1_000_000
FOREIGN_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__", "node_modules", "site-packages"})

_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MARK_IN_PATH = re.compile(rf"(.+/)(?:{'|'.join(map(re.escape, _ENVIRONMENT_MARKS))})(?:/|$)")
_MAX_IGNORE_BYTES = 1024 * 1024

_Ignores = list[tuple[str, "GitIgnoreSpec"]]


class Listing(NamedTuple):
    paths: list[str]
    """Sorted and relative, without dependencies' folders and untracked, git-ignored files."""
    withheld: list[str]
    """Dependencies' folders in which git tracks Python. A change could hide its own code so."""


def list_files(root: Path) -> Listing:
    """Links are listed and never followed."""
    found = set(islice(_listed(root), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise ClaimantError(
            f"{root} holds more than {MAX_FILES:,} files.",
            "Name the project's own folder with --root, or list the rest in .gitignore.",
            code=ErrorCode.LIMIT,
        )
    return _listing_of(found)


def list_commit(paths: Collection[str]) -> Listing:
    """What `list_files` would give for a checkout of these files."""
    marked = {found[1] for path in paths if (found := _MARK_IN_PATH.match(path))}
    folders = _Folders(lambda folder, name: name in FOREIGN_FOLDERS or folder in marked)
    return _listing_of(set(folders.sift(dict.fromkeys(paths, True))))


def _listing_of(found: set[str]) -> Listing:
    withheld = {path for path in found if path.endswith("/")}
    return Listing(sorted(found - withheld), sorted(withheld))


def _listed(root: Path) -> Iterator[str]:
    repositories = [""]
    for prefix in repositories:
        top = root / prefix
        entries = _listed_by_git(top)
        if entries is None:
            yield from (prefix + path for path in _walk(top))
            continue
        folders = _Folders(partial(_is_foreign_on_disk, top))
        for path in folders.sift(entries):
            if path.endswith("/") and not folders.foreign_above(path):
                repositories.append(prefix + path)
            else:
                yield prefix + path


class _Folders:
    """Judges each folder once. Their names end with `/`, and the root's is empty."""

    def __init__(self, is_foreign: Callable[[str, str], bool]) -> None:
        self._is_foreign = is_foreign
        self._known = {"": ""}

    def sift(self, entries: Mapping[str, bool]) -> Iterator[str]:
        """Our paths; and in place of tracked Python that is not ours, the folder that makes it so."""
        for path, is_tracked in entries.items():
            if not (foreign := self.foreign_above(path)):
                yield path
            elif is_tracked and kind_of(path) == "python":
                yield foreign

    def foreign_above(self, path: str) -> str:
        folder = path[: path.rfind("/") + 1]
        if folder not in self._known:
            above = ""
            for name in folder.split("/")[:-1]:
                here = f"{above}{name}/"
                if here not in self._known:
                    self._known[here] = self._known[above] or (here if self._is_foreign(here, name) else "")
                above = here
        return self._known[folder]


def _is_foreign_on_disk(root: Path, folder: str, name: str) -> bool:
    path = f"{root}/{folder[:-1]}"
    # Git's index can hold `../`, or a path through a link.
    if name in ("", ".", "..") or name in FOREIGN_FOLDERS or os.path.islink(path):  # noqa: PTH114
        return True
    return any(os.path.lexists(f"{path}/{mark}") for mark in _ENVIRONMENT_MARKS)


def _listed_by_git(root: Path) -> dict[str, bool] | None:
    """Files, and nested repositories with a final `/`, each with whether it is tracked."""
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
    entries = {}
    for entry in os.fsdecode(output).split("\0")[:-1]:
        is_tracked = not entry.startswith("?")
        path = entry.partition("\t")[2] if is_tracked else entry[2:]
        is_submodule = is_tracked and entry[2:].startswith("160000")
        entries[path.rstrip("/") + "/" if is_submodule else path] = is_tracked
    return entries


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
            elif not _is_foreign_on_disk(root, path, entry.name):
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
