"""Which files belong to a workspace."""

import os
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.files import read_start
from lsp_server.workspace.foreign import FOREIGN_FOLDERS, is_foreign, is_installed
from lsp_server.workspace.git import SUBMODULE_MODE, GitError, refusal, run_git, try_git
from lsp_server.workspace.patterns import usable_patterns
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.stamps import Stamp, is_settled, stamp_of
from lsp_server.workspace.text import split_lines

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 1_000_000

_MAX_IGNORE_BYTES = 1024 * 1024

_Ignores = list[tuple[str, "GitIgnoreSpec"]]


class Listing(NamedTuple):
    paths: list[str]
    """Sorted and relative, without dependencies' folders and untracked, git-ignored files."""
    withheld: list[str]
    """Dependencies' folders in which git tracks Python. A change could hide its own code so."""
    not_checked_out: frozenset[str] = frozenset()
    """Files outside a sparse checkout; and, with a final `/`, submodules that have no files here."""
    clones: frozenset[str] = frozenset()
    """Folders, with a final `/`, that are repositories of their own and no submodules."""
    refused: str = ""
    """Why git would not list the files, if so. Tracked ones that a `.gitignore` matches are then missing."""

    def clone_of(self, path: str) -> str:
        """The innermost clone that holds the file; empty for the workspace's own."""
        return max(self.clones.intersection(_folders_of(path)), default="") if self.clones else ""

    def lacks(self, path: str) -> bool:
        """Whether the file belongs to the repository, and is only not checked out."""
        return not self.not_checked_out.isdisjoint((path, *_folders_of(path)))


def _folders_of(path: str) -> Iterator[str]:
    return (path[: end + 1] for end, character in enumerate(path) if character == "/")


class _Entry(NamedTuple):
    is_tracked: bool
    may_be_absent: bool = False


class Lister:
    """Lists a folder again only where something that the last listing rested on has changed."""

    def __init__(self, root: Path, *, tracked_only: bool = False) -> None:
        self._root = root
        self._tracked_only = tracked_only
        self._last: tuple[_SeenStamps, Listing] | None = None

    def listing(self) -> Listing:
        """Links are listed and never followed."""
        last = self._last
        if last is None or not last[0].still_hold():
            stamps_seen = _SeenStamps()
            last = self._last = (
                stamps_seen,
                _list_files(self._root, stamps_seen, tracked_only=self._tracked_only),
            )
        return last[1]


class _SeenStamps:
    """What a listing has seen of the disk. Each stamp is taken before what it vouches for is read."""

    def __init__(self) -> None:
        self.refused = ""
        self.absent: set[str] = set()
        self.clones: set[Path] = set()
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


def _list_files(root: Path, stamps_seen: _SeenStamps, *, tracked_only: bool) -> Listing:
    found = set(islice(_listed(root, stamps_seen, tracked_only=tracked_only), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise ClaimantError(
            f"{root} holds more than {MAX_FILES:,} files.",
            "Name the project's own folder with --root, or list the rest in .gitignore.",
            editor_fix="Open the project's own folder, or list the rest in .gitignore.",
            code=ErrorCode.LIMIT,
        )
    clones = frozenset(f"{clone.relative_to(root).as_posix()}/" for clone in stamps_seen.clones)
    return _listing_of(found)._replace(
        not_checked_out=frozenset(stamps_seen.absent), clones=clones, refused=stamps_seen.refused
    )


def list_commit(paths: Collection[str]) -> Listing:
    """What a `Lister` would give for a checkout of these files."""
    known = {*paths, *(folder[:-1] for path in paths for folder in _folders_of(path))}
    folders = _Folders(lambda folder, name: is_installed(name, lambda inner: folder + inner in known))
    return _listing_of(set(folders.sift(dict.fromkeys(paths, _Entry(is_tracked=True)))))


def _listing_of(found: set[str]) -> Listing:
    withheld = {path for path in found if path.endswith("/")}
    return Listing(sorted(found - withheld), sorted(withheld))


def _listed(root: Path, stamps_seen: _SeenStamps, *, tracked_only: bool) -> Iterator[str]:
    repositories = [""]
    for prefix in repositories:
        top = root / prefix
        answer = stamps_seen.ask_git(top)
        if answer is None:
            refused = refusal(top) if tracked_only or os.path.lexists(top / ".git") else None
            if tracked_only:
                cause = f"--tracked needs a git repository, and none tracks {top}."
                raise refused if refused and refused.fixes else GitError(cause, "Leave it out.")
            if refused and refused.code is ErrorCode.FORBIDDEN:
                stamps_seen.refused = str(refused)
            yield from (prefix + path for path in _walk(top, stamps_seen))
            continue
        folders = _Folders(partial(_is_foreign_on_disk, top, stamps_seen))
        entries = {path: one for path, one in _entries_in(answer) if one.is_tracked or not tracked_only}
        for path in folders.sift(entries):
            is_repository = path.endswith("/") and not folders.foreign_above(path)
            if path in entries and entries[path].may_be_absent and _is_absent(top, path, stamps_seen):
                stamps_seen.absent.add(prefix + path)
            elif is_repository:
                repositories.append(prefix + path)
                if not entries[path].is_tracked:
                    stamps_seen.clones.add(top / path)
            else:
                yield prefix + path


def _is_absent(top: Path, path: str, stamps_seen: _SeenStamps) -> bool:
    if stamps_seen.stamp(f"{top}/{path}") is None:
        return True
    try:
        return path.endswith("/") and not any((top / path).iterdir())
    except OSError:
        return True


class _Folders:
    """Judges each folder once. Their names end with `/`, and the root's is empty."""

    def __init__(self, is_foreign: Callable[[str, str], bool]) -> None:
        self._is_foreign = is_foreign
        self._known = {"": ""}

    def sift(self, entries: Mapping[str, _Entry]) -> Iterator[str]:
        """Our paths; and in place of tracked Python that is not ours, the folder that makes it so."""
        for path, entry in entries.items():
            if not (foreign := self.foreign_above(path)):
                yield path
            elif entry.is_tracked and kind_of(path) == "python":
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


def _is_foreign_on_disk(root: Path, stamps_seen: _SeenStamps, folder: str, name: str) -> bool:
    path = f"{root}/{folder[:-1]}"
    # Git's index can hold `../`, or a path through a link.
    if name in ("", ".", ".."):
        return True
    if (status := stamps_seen.stamp(path)) and stat.S_ISLNK(status.st_mode):
        return True
    return is_foreign(path)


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


def _entries_in(answer: bytes) -> Iterator[tuple[str, _Entry]]:
    """Files, and nested repositories with a final `/`."""
    for line in os.fsdecode(answer).split("\0")[:-1]:
        tag, rest = line[0], line[2:]
        if tag == "?":
            yield rest, _Entry(is_tracked=False)
        elif rest.startswith(SUBMODULE_MODE):
            yield rest.partition("\t")[2].rstrip("/") + "/", _Entry(is_tracked=True, may_be_absent=True)
        else:
            yield rest.partition("\t")[2], _Entry(is_tracked=True, may_be_absent=tag == "S")


def _walk(root: Path, stamps_seen: _SeenStamps) -> Iterator[str]:
    pending: list[tuple[str, _Ignores]] = [("", [])]
    while pending:
        prefix, ignores = pending.pop()
        stamps_seen.stamp(folder := f"{root}/{prefix}")
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            continue
        if prefix and is_foreign(folder[:-1]):
            continue
        if prefix and ".git" in entries:
            stamps_seen.clones.add(root / prefix)
        if ".gitignore" in entries and entries[".gitignore"].is_file(follow_symlinks=False):
            stamps_seen.stamp(f"{folder}.gitignore")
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
        return usable_patterns(split_lines(read_start(file, _MAX_IGNORE_BYTES)))
    except OSError:
        return usable_patterns([])


def is_ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, patterns in ignores:
        verdict = patterns.check_file(path.removeprefix(prefix)).include
        if verdict is not None:
            return verdict
    return False
