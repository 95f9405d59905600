"""Which files belong to a workspace."""

import os
import re
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.git import GitError, run_git, try_git
from lsp_server.workspace.patterns import usable_patterns
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.stamps import Stamp, is_settled, stamp_of
from lsp_server.workspace.text import decode_lossily, split_lines

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 1_000_000
FOREIGN_FOLDERS = frozenset({".git", ".hg", ".svn", "__pycache__", "node_modules", "site-packages"})

ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_MARK_IN_PATH = re.compile(rf"(.+/)(?:{'|'.join(map(re.escape, ENVIRONMENT_MARKS))})(?:/|$)")
_MAX_IGNORE_BYTES = 1024 * 1024

_Ignores = list[tuple[str, "GitIgnoreSpec"]]


class Listing(NamedTuple):
    paths: list[str]
    """Sorted and relative, without dependencies' folders and untracked, git-ignored files."""
    withheld: list[str]
    """Dependencies' folders in which git tracks Python. A change could hide its own code so."""


class Lister:
    """Lists a folder again only where something that the last listing rested on has changed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._last: tuple[_Looks, Listing] | None = None

    def listing(self) -> Listing:
        """Links are listed and never followed."""
        last = self._last
        if last is None or not last[0].still_hold():
            looks = _Looks()
            last = self._last = looks, _list_files(self._root, looks)
        return last[1]


class _Looks:
    """What a listing has seen of the disk. Each stamp is taken before what it vouches for is read."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp | None] = {}
        self._gits_answers: dict[Path, bytes | None] = {}
        # Not every file system on Windows stamps a folder when its entries change.
        self._can_tell = os.name != "nt"

    def stamp(self, path: str) -> os.stat_result | None:
        status = _status(path)
        self._stamps[path] = status and stamp_of(status)
        self._can_tell = self._can_tell and (status is None or is_settled(status))
        return status

    def ask_git(self, folder: Path) -> bytes | None:
        answer = self._gits_answers[folder] = _ask_git(folder)
        return answer

    def still_hold(self) -> bool:
        """Git is asked each time, since it alone knows all the files that tell it what to ignore."""
        return (
            self._can_tell
            and all(((now := _status(path)) and stamp_of(now)) == was for path, was in self._stamps.items())
            and all(_ask_git(folder) == answer for folder, answer in self._gits_answers.items())
        )


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (OSError, ValueError):
        return None


def _list_files(root: Path, looks: _Looks) -> Listing:
    found = set(islice(_listed(root, looks), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise ClaimantError(
            f"{root} holds more than {MAX_FILES:,} files.",
            "Name the project's own folder with --root, or list the rest in .gitignore.",
            code=ErrorCode.LIMIT,
        )
    return _listing_of(found)


def list_commit(paths: Collection[str]) -> Listing:
    """What a `Lister` would give for a checkout of these files."""
    marked = {found[1] for path in paths if (found := _MARK_IN_PATH.match(path))}
    folders = _Folders(lambda folder, name: name in FOREIGN_FOLDERS or folder in marked)
    return _listing_of(set(folders.sift(dict.fromkeys(paths, True))))


def _listing_of(found: set[str]) -> Listing:
    withheld = {path for path in found if path.endswith("/")}
    return Listing(sorted(found - withheld), sorted(withheld))


def _listed(root: Path, looks: _Looks) -> Iterator[str]:
    repositories = [""]
    for prefix in repositories:
        top = root / prefix
        answer = looks.ask_git(top)
        if answer is None:
            yield from (prefix + path for path in _walk(top, looks))
            continue
        folders = _Folders(partial(_is_foreign_on_disk, top, looks))
        for path in folders.sift(_entries_in(answer)):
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


def _is_foreign_on_disk(root: Path, looks: _Looks, folder: str, name: str) -> bool:
    path = f"{root}/{folder[:-1]}"
    # Git's index can hold `../`, or a path through a link.
    if name in ("", ".", "..") or name in FOREIGN_FOLDERS:
        return True
    if (status := looks.stamp(path)) and stat.S_ISLNK(status.st_mode):
        return True
    return any(os.path.lexists(f"{path}/{mark}") for mark in ENVIRONMENT_MARKS)


def _ask_git(root: Path) -> bytes | None:
    if not os.path.lexists(root / ".git"):
        inside = any(os.path.lexists(folder / ".git") for folder in root.parents)
        # Someone who opens a folder that the repository around it ignores still means its files.
        if not inside or try_git(root, "check-ignore", "--no-index", "--", ".") is not None:
            return None
    # Its configuration could name another work tree, which would hide this one's files.
    here = ["--work-tree=."] if os.path.lexists(root / ".git") else []
    try:
        return run_git(
            root, *here, "ls-files", "-zt", "--cached", "--others", "--exclude-standard", "--stage"
        )
    except GitError:
        return None


def _entries_in(answer: bytes) -> dict[str, bool]:
    """Files, and nested repositories with a final `/`, each with whether it is tracked."""
    entries = {}
    for entry in os.fsdecode(answer).split("\0")[:-1]:
        is_tracked = not entry.startswith("?")
        path = entry.partition("\t")[2] if is_tracked else entry[2:]
        is_submodule = is_tracked and entry[2:].startswith("160000")
        entries[path.rstrip("/") + "/" if is_submodule else path] = is_tracked
    return entries


def _walk(root: Path, looks: _Looks) -> Iterator[str]:
    pending: list[tuple[str, _Ignores]] = [("", [])]
    while pending:
        prefix, ignores = pending.pop()
        looks.stamp(folder := f"{root}/{prefix}")
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            continue
        if prefix and not entries.keys().isdisjoint(ENVIRONMENT_MARKS):
            continue
        if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
            looks.stamp(f"{folder}.gitignore")
            ignores = [(prefix, read_ignores(root / prefix / ".gitignore")), *ignores]
        for entry in entries.values():
            is_folder = entry.is_dir(follow_symlinks=False)
            path = prefix + entry.name + ("/" if is_folder else "")
            if is_ignored(path, ignores):
                continue
            if not is_folder:
                yield path
            elif entry.name not in FOREIGN_FOLDERS:
                pending.append((path, ignores))


def read_ignores(file: Path) -> "GitIgnoreSpec":
    try:
        with file.open("rb") as opened:
            return usable_patterns(split_lines(decode_lossily(opened.read(_MAX_IGNORE_BYTES))))
    except OSError:
        return usable_patterns([])


def is_ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, patterns in ignores:
        verdict = patterns.check_file(path.removeprefix(prefix)).include
        if verdict is not None:
            return verdict
    return False
