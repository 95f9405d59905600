"""What is slow to derive, kept on disk. A cache that fails only ever costs time."""

import hashlib
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import msgspec

from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.workspace.clock import DAY

_Result = TypeVar("_Result")

_LOCK_WAIT_SECONDS = 1.0
_GROUPS = b"\0group "


class DiskCache:
    """One entry for each name, such as a file's path, valid for one digest of what it was made from."""

    def __init__(self, folder: Path | None, subject: str, version: str, *, renews: bool = False) -> None:
        """With no folder, nothing is kept. What another `version` wrote is dropped.

        If it `renews`, reading an entry keeps it from expiring. That is not for entries that hold code.
        """
        self._renews = renews
        self._file = folder / f"{subject}.sqlite" if folder else None
        self._version = crc32(version.encode()) >> 1 or 1

    @property
    def is_in_use(self) -> bool:
        return self._file is not None

    def read(self, digests: Mapping[str, str], reporter: Reporter = SILENT) -> dict[str, bytes]:
        def select(database: sqlite3.Connection) -> dict[str, bytes]:
            found, renewed, now = {}, [], time.time()
            query = "SELECT content, checksum, renewed_at FROM entry WHERE name = ? AND digest = ?"
            for name, digest in digests.items():
                if row := database.execute(query, (_key(name), digest)).fetchone():
                    content, checksum, renewed_at = row
                    if not isinstance(content, bytes) or crc32(content) != checksum:
                        raise sqlite3.DatabaseError("an entry is damaged")
                    found[name] = content
                    if self._renews and (not isinstance(renewed_at, float) or now - renewed_at > DAY):
                        renewed.append((now, _key(name)))
            if renewed:
                database.executemany("UPDATE entry SET renewed_at = ? WHERE name = ?", renewed)
            return found

        return self._using(select, reporter) or {}

    def get(self, name: str, digest: str = "", reporter: Reporter = SILENT) -> bytes | None:
        return self.read({name: digest}, reporter).get(name)

    def write(self, entries: Iterable[tuple[str, str, bytes]], reporter: Reporter = SILENT) -> None:
        """Each entry is a name, a digest and the content."""
        rows = [
            (_key(name), digest, time.time(), crc32(content), content) for name, digest, content in entries
        ]
        if rows:
            statement = "REPLACE INTO entry VALUES (?, ?, ?, ?, ?)"
            self._using(lambda database: database.executemany(statement, rows), reporter)

    def read_group(self, group: str, reporter: Reporter = SILENT) -> dict[str, bytes]:
        """Entries that are valid only together: all that one `write_group` left, or none."""

        def select(database: sqlite3.Connection) -> dict[str, bytes]:
            found, checksums, prefix = {}, {}, _prefix(group)
            query = "SELECT name, checksum, content FROM entry WHERE name >= ? AND name < ?"
            for name, checksum, content in database.execute(query, _range(prefix)).fetchall():
                if not isinstance(content, bytes) or crc32(content) != checksum:
                    raise sqlite3.DatabaseError("an entry is damaged")
                found[name[len(prefix) :].decode(errors="replace")], checksums[name] = content, checksum
            checksums.pop(prefix, None)
            # Some entries may have expired, or been lost in a crash.
            return found if found.pop("", None) == self._manifest(checksums) else {}

        return self._using(select, reporter) or {}

    def write_group(
        self, group: str, entries: Mapping[str, bytes], most_groups: int, reporter: Reporter = SILENT
    ) -> None:
        """Writes only what differs from the disk, whoever wrote that. The oldest other groups are dropped."""
        prefix, now = _prefix(group), time.time()
        contents = {prefix + _key(name): content for name, content in entries.items()}
        checksums = {name: crc32(content) for name, content in contents.items()}
        contents[prefix] = self._manifest(checksums)
        checksums[prefix] = crc32(contents[prefix])

        def update(database: sqlite3.Connection) -> None:
            database.execute("BEGIN IMMEDIATE")
            query = "SELECT name, checksum FROM entry WHERE name >= ? AND name < ?"
            stored = dict(database.execute(query, _range(prefix)))
            database.executemany("DELETE FROM entry WHERE name = ?", zip(stored.keys() - contents.keys()))
            changed = sorted(name for name, checksum in checksums.items() if stored.get(name) != checksum)
            rows = [(name, "", now, checksums[name], contents[name]) for name in changed]
            database.executemany("REPLACE INTO entry VALUES (?, ?, ?, ?, ?)", rows)
            if not stored:
                query = "SELECT name FROM entry WHERE name >= ? AND name < ? ORDER BY renewed_at DESC"
                manifests = [n for (n,) in database.execute(query, _range(_GROUPS)) if n.endswith(b"\0")]
                statement = "DELETE FROM entry WHERE name >= ? AND name < ?"
                database.executemany(statement, map(_range, manifests[most_groups:]))

        self._using(update, reporter)

    def _manifest(self, checksums: Mapping[bytes, int]) -> bytes:
        return hashlib.sha256(msgspec.msgpack.encode((self._version, sorted(checksums.items())))).digest()

    def _using(self, work: Callable[[sqlite3.Connection], _Result], reporter: Reporter) -> _Result | None:
        if self._file is None:
            return None
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with _opened(self._file) as database:
                if (version := database.execute("PRAGMA user_version").fetchone()[0]) != self._version:
                    if version:
                        reporter.say("The cache is from another version of Claimant, and is being rebuilt.")
                    database.execute("PRAGMA auto_vacuum = FULL")
                    database.execute("DROP TABLE IF EXISTS entry")
                    database.execute(
                        "CREATE TABLE IF NOT EXISTS entry"
                        " (name BLOB PRIMARY KEY, digest, renewed_at, checksum, content)"
                    )
                    database.execute(f"PRAGMA user_version = {self._version}")
                return work(database)
        except (sqlite3.Error, OSError) as error:
            if type(error) is sqlite3.DatabaseError or "no such" in str(error):
                reporter.say(f"The cache was damaged ({error}), and is being rebuilt.")
                with suppress(OSError):
                    self._file.unlink()
            else:
                reporter.say(f"The cache cannot be used ({error}), so this run goes without it.")
                self._file = None
            return None


def drop_expired(folder: Path, before: float) -> None:
    """From every cache in the folder, whatever its version. Else deleted files would stay for ever."""
    for file in folder.glob("*.sqlite"):
        with suppress(sqlite3.Error), _opened(file) as database:
            database.execute("DELETE FROM entry WHERE renewed_at < ?", (before,))


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(file, timeout=_LOCK_WAIT_SECONDS)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        # Entries hold unmasked code.
        database.execute("PRAGMA secure_delete = ON")
        yield database


def _key(name: str) -> bytes:
    return name.encode("utf-8", "backslashreplace")


def _prefix(group: str) -> bytes:
    """Of the names of a group's entries. By itself it names their manifest."""
    return _GROUPS + _key(group) + b"\0"


def _range(prefix: bytes) -> tuple[bytes, bytes]:
    return prefix, prefix + b"\xff"
