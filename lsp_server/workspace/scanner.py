"""Taking snapshots, of the working tree or of a commit."""

import errno
import io
import os
import stat
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.commits import CommitFiles
from lsp_server.workspace.listing import Lister, Listing, list_commit
from lsp_server.workspace.patterns import usable_patterns
from lsp_server.workspace.scripts import (
    ANY_NAME,
    MAX_SCRIPT_BYTES,
    is_notebook,
    may_be_script,
    names_in_script,
)
from lsp_server.workspace.snapshot import (
    MAX_FILE_BYTES,
    MAX_SOURCE_BYTES,
    Snapshot,
    SourceFile,
    is_read_by_engine,
    kind_of,
    language_without_engine,
)
from lsp_server.workspace.stamps import Stamp, is_settled, stamp_of
from lsp_server.workspace.text import NotText, decode

# A file, the reason that it was passed over, or None for one that is of no interest.
_Reading = SourceFile | str | None

_TOO_LARGE = f"it is larger than {MAX_FILE_BYTES >> 20} MiB"
_WITHHELD = "git tracks Python in it, but it is a virtual environment, a dependency's folder or a link"


class Scanner:
    """Snapshots a working tree, reading only the files that changed since the last time."""

    def __init__(self, root: Path, *, shallow: bool = False, tracked_only: bool = False) -> None:
        self._root = root
        self._shallow = shallow
        self._lister = Lister(root, tracked_only=tracked_only)
        self._listing: Listing | None = None
        self._readings: dict[str, tuple[Stamp | None, _Reading]] = {}
        self._last = Snapshot({})
        self._last_made_from: tuple[Listing, Sequence[str], Mapping[str, str], list[str]] | None = None
        self._lock = threading.Lock()

    def snapshot(
        self, buffers: Mapping[str, str], exclude: Sequence[str], changed: Iterable[str] | None = None
    ) -> Snapshot:
        """`changed` promises that no other file was written, created or deleted, which saves the look."""
        with self._lock:
            stale = None if changed is None else set(changed)
            listing = self._listing
            if listing is None or stale is None or (stale and stale.difference(listing.paths)):
                stale = None
                listing = self.listing()
                listed = set(listing.paths)
                self._readings = {path: seen for path, seen in self._readings.items() if path in listed}

            def read(path: str) -> _Reading:
                if path in buffers:
                    # Registered without a stamp, so that the disk is read once the buffer closes.
                    self._readings[path] = (None, None)
                    return _from_buffer(path, buffers[path])
                known = self._readings.get(path)
                if known and known[0] and stale is not None and path not in stale:
                    return known[1]
                return self._read(path)

            unsaved = [path for path in buffers if not os.path.lexists(f"{self._root}/{path}")]
            made_from, self._last_made_from = self._last_made_from, None
            taken = None
            if stale is not None and made_from and made_from[0] is listing:
                _, last_exclude, last_buffers, last_unsaved = made_from
                if (exclude, unsaved, buffers.keys()) == (last_exclude, last_unsaved, last_buffers.keys()):
                    edited = {path for path, text in buffers.items() if text != last_buffers[path]}
                    taken = _with_new_texts(self._last, {path: read(path) for path in stale | edited})
            if taken is None:
                whole = listing._replace(paths=[*listing.paths, *unsaved])
                taken = _assemble(whole, exclude, read, self._link_problem)
            # The same object keeps its id, which takes a while to work out.
            if taken != self._last:
                self._last = taken
            self._last_made_from = listing, exclude, buffers, unsaved
            return self._last

    def listing(self) -> Listing:
        """As of now."""
        if self._shallow:
            listing = Listing(sorted(entry.name for entry in self._root.glob("*") if not entry.is_dir()), [])
        else:
            listing = self._lister.listing()
        self._listing = listing
        return listing

    def last_read(self, path: str) -> str | None:
        """The file's text in the last snapshot."""
        file = self._last.files.get(path)
        return file.text if file else None

    def _link_problem(self, path: str) -> str | None:
        if "." in path.rpartition("/")[2] or not (link := self._root / path).is_symlink():
            return None
        target = Path(os.path.realpath(link))
        if target.is_symlink() or target in link.parents:
            return "it is a symbolic link loop"
        return None if target.is_relative_to(self._root) else "it links outside the workspace"

    def _read(self, path: str) -> _Reading:
        file = f"{self._root}/{path}"
        try:
            status = os.lstat(file)
            if stat.S_ISLNK(status.st_mode):
                status = os.stat(file)  # noqa: PTH116
                if not Path(file).resolve().is_relative_to(self._root):
                    return "it links outside the workspace"
            stamp = stamp_of(status)
            known = self._readings.get(path)
            if known and known[0] == stamp:
                return known[1]
            if not stat.S_ISREG(status.st_mode):
                return "it is not a regular file"
            reading: _Reading = _TOO_LARGE
            if status.st_size <= _size_limit(path):
                with io.FileIO(file) as opened:
                    reading = _from_bytes(path, opened.readall())
        except FileNotFoundError:
            self._readings.pop(path, None)
            return None
        except OSError as error:
            return "it is a symbolic link loop" if error.errno == errno.ELOOP else str(error.strerror).lower()
        self._readings[path] = (stamp if is_settled(status) else (0,), reading)
        return reading


def commit_snapshot(commit: CommitFiles, exclude: Sequence[str]) -> Snapshot:
    """Read without touching the working tree."""
    is_excluded = _matcher(tuple(exclude))
    listing = list_commit(commit.paths)
    sizes = commit.sizes(
        path for path in listing.paths if (kind_of(path) and not is_excluded(path)) or may_be_script(path)
    )
    wanted = [path for path, size in sizes.items() if size <= _size_limit(path)]
    _refuse_past_limit(sum(sizes[path] for path in wanted if kind_of(path)))
    contents = commit.contents(wanted)

    def read(path: str) -> _Reading:
        return _from_bytes(path, contents[path]) if path in contents else _TOO_LARGE

    return _assemble(listing, exclude, read, lambda _: None)


def _assemble(
    listing: Listing,
    exclude: Sequence[str],
    read: Callable[[str], _Reading],
    link_problem: Callable[[str], str | None],
) -> Snapshot:
    is_excluded = _matcher(tuple(exclude))
    files, scripts = {}, {}
    excluded = [
        path for path in sorted(listing.not_checked_out) if kind_of(path) == "python" and is_excluded(path)
    ]
    passed_over = {_as_text(path): why for path, why in _unlisted(listing) if not is_excluded(path)}
    others: Counter[str] = Counter()
    size = 0
    for path in sorted(dict.fromkeys(listing.paths)):
        kind = kind_of(path)
        if may_be_script(path) and (script := read(path)):
            if isinstance(script, SourceFile):
                scripts[_as_text(path)] = script.text
            elif is_notebook(path):
                scripts[_as_text(path)] = ANY_NAME
        if is_excluded(path):
            excluded += [path] * (kind == "python")
        elif kind is None:
            if language := language_without_engine(path):
                others[language] += 1
            elif problem := link_problem(path):
                passed_over[_as_text(path)] = problem
        elif not _is_utf8(path):
            passed_over[_as_text(path)] = "its name is not valid UTF-8"
        elif isinstance(reading := read(path), SourceFile):
            files[path] = reading
            _refuse_past_limit(size := size + len(reading.text))
        elif reading and kind != "api_description":
            passed_over[path] = reading
    return Snapshot(files, passed_over, dict(others), tuple(excluded), scripts)


def _with_new_texts(last: Snapshot, readings: Mapping[str, _Reading]) -> Snapshot | None:
    """A save's shortcut, which looks at no other path. None if more has changed than the text of sources."""
    files = dict(last.files)
    for path, reading in readings.items():
        if path not in files or not isinstance(reading, SourceFile) or may_be_script(path):
            return None
        files[path] = reading
    _refuse_past_limit(sum(len(file.text) for file in files.values()))
    return replace(last, files=files)


def _unlisted(listing: Listing) -> Iterator[tuple[str, str]]:
    """What could hold a claim and is not among the listing's paths, each with the reason."""
    yield from ((folder, _WITHHELD) for folder in listing.withheld)
    for path in sorted(listing.not_checked_out):
        if path.endswith("/"):
            yield path, "it is a submodule that is not checked out"
        elif kind_of(path) in ("python", "template"):
            yield path, "it is outside the sparse checkout"
        elif path.startswith("ctx/"):
            yield "ctx/", "some of its templates, claims or verdicts are outside the sparse checkout"
    if listing.refused:
        yield ".git/", f"tracked files that a .gitignore matches are left out. {_as_text(listing.refused)}"


def _size_limit(path: str) -> int:
    return MAX_FILE_BYTES if kind_of(path) or is_notebook(path) else MAX_SCRIPT_BYTES


def _refuse_past_limit(size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise ClaimantError(
            f"The workspace holds more than {MAX_SOURCE_BYTES >> 20} MiB of source.",
            "Leave generated and vendored code out with the `exclude` setting, or name a part with --root.",
            editor_fix="Leave generated and vendored code out with the `exclude` setting.",
            code=ErrorCode.LIMIT,
        )


@lru_cache(maxsize=8)
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    return lru_cache(maxsize=None)(usable_patterns(patterns).match_file) if patterns else lambda _: False


def _as_text(path: str) -> str:
    return path.encode("utf-8", "replace").decode()


def _is_utf8(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


def _from_bytes(path: str, data: bytes) -> _Reading:
    try:
        text = decode(data, path)
    except NotText as error:
        return str(error)
    return _from_text(path, text)


@lru_cache(maxsize=64)
def _from_buffer(path: str, text: str) -> _Reading:
    return _TOO_LARGE if len(text) > MAX_FILE_BYTES else _from_text(path, text)


def _from_text(path: str, text: str) -> _Reading:
    if is_read_by_engine(path, text):
        return SourceFile.of(text)
    return SourceFile.of(names) if may_be_script(path) and (names := names_in_script(path, text)) else None
