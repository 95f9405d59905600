"""Lowered files and whole reports on disk. A cache that fails only ever costs time."""

import hashlib
import sqlite3
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar
from zlib import crc32

from lsp_server import VERSION
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.resources import shipped

_Result = TypeVar("_Result")
_LOCK_WAIT_SECONDS = 1.0


class Cache:
    """One entry for each name, such as a file's path, valid for one digest of what it was made from."""

    def __init__(self, folder: Path | None) -> None:
        self._file = folder / "analysis.sqlite" if folder else None

    def read(self, digests: Mapping[str, str], reporter: Reporter) -> dict[str, bytes]:
        def select(database: sqlite3.Connection) -> dict[str, bytes]:
            found = {}
            for name, digest in digests.items():
                query = "SELECT content, checksum FROM entry WHERE name = ? AND digest = ?"
                if row := database.execute(query, (_key(name), digest)).fetchone():
                    if not isinstance(row[0], bytes) or crc32(row[0]) != row[1]:
                        raise sqlite3.DatabaseError("an entry is damaged")
                    found[name] = row[0]
            return found

        return self._using(select, reporter) or {}

    def write(self, entries: Iterable[tuple[str, str, bytes]], reporter: Reporter) -> None:
        rows = [
            (_key(name), digest, time.time(), content, crc32(content)) for name, digest, content in entries
        ]
        if rows:
            self._using(
                lambda database: database.executemany("REPLACE INTO entry VALUES (?, ?, ?, ?, ?)", rows),
                reporter,
            )

    def forget(self, before: float) -> None:
        """Drops older entries, or those of deleted files would stay for ever."""
        if self._file is None or not self._file.is_file():
            return
        # Not through `_using`: the cache may be another version's, and is not ours to rebuild.
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(self._file, timeout=_LOCK_WAIT_SECONDS)) as database,
            database,
        ):
            database.execute("PRAGMA secure_delete = ON")
            database.execute("DELETE FROM entry WHERE written_at < ?", (before,))

    def _using(self, work: Callable[[sqlite3.Connection], _Result], reporter: Reporter) -> _Result | None:
        if self._file is None:
            return None
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(self._file, timeout=_LOCK_WAIT_SECONDS)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("PRAGMA secure_delete = ON")
                if (version := database.execute("PRAGMA user_version").fetchone()[0]) != _code_version():
                    if version:
                        reporter.say("The cache is from another version of Claimant, and is being rebuilt.")
                    database.execute("DROP TABLE IF EXISTS entry")
                    database.execute(
                        "CREATE TABLE IF NOT EXISTS entry"
                        " (name BLOB PRIMARY KEY, digest, written_at, content, checksum)"
                    )
                    database.execute(f"PRAGMA user_version = {_code_version()}")
                return work(database)
        except (sqlite3.Error, OSError) as error:
            is_damaged = type(error) is sqlite3.DatabaseError or "no such" in str(error)
            if is_damaged:
                reporter.say(f"The cache was damaged ({error}), and is being rebuilt.")
                with suppress(OSError):
                    self._file.unlink()
            else:
                reporter.say(f"The cache cannot be used ({error}), so this run goes without it.")
                self._file = None
            return None


def _key(name: str) -> bytes:
    return name.encode("utf-8", "backslashreplace")


@cache
def _code_version() -> int:
    """Changes with the engine's code and rows, so that a checkout never reads what older code wrote."""
    files = [*Path(__file__).parent.rglob("*.py"), *shipped("policy").rglob("*.toml")]
    stamps = sorted((file.name, (status := file.stat()).st_mtime_ns, status.st_size) for file in files)
    return int(hashlib.sha256(repr((VERSION, sys.version_info[:2], stamps)).encode()).hexdigest()[:7], 16) + 1
