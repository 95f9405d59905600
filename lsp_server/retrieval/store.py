"""What is slow to derive, kept on disk under its content's name. A store that fails only ever costs time."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing, suppress
from pathlib import Path
from zlib import crc32

from lsp_server.contracts.progress import Reporter

_KEPT_DAYS = 30
_SECONDS_A_DAY = 86_400


class Store:
    """Unlike the engine's cache it outlives an upgrade, since embeddings take minutes to make."""

    def __init__(self, folder: Path | None, subject: str, version: int) -> None:
        self._subject = subject
        self._file = folder / f"{subject}-{version}.sqlite" if folder else None
        self._is_pruned = False

    def read(self, keys: Iterable[bytes], reporter: Reporter) -> dict[bytes, bytes]:
        """The first read also drops what nothing has asked for in a month."""
        found, today = {}, _today()

        def select(database: sqlite3.Connection) -> None:
            stale = []
            for key in keys:
                query = "SELECT content, checksum, day FROM entry WHERE key = ?"
                row = database.execute(query, (key,)).fetchone()
                if row and isinstance(row[0], bytes) and crc32(row[0]) == row[1]:
                    found[key] = row[0]
                    stale += [(today, key)] * (row[2] != today)
            database.executemany("UPDATE entry SET day = ? WHERE key = ?", stale)
            if not self._is_pruned:
                self._is_pruned = True
                database.execute("DELETE FROM entry WHERE day < ?", (today - _KEPT_DAYS,))

        self._using(select, reporter)
        return found

    def write(self, entries: Mapping[bytes, bytes], reporter: Reporter) -> None:
        rows = [(key, _today(), crc32(content), content) for key, content in entries.items()]
        self._using(
            lambda database: database.executemany("REPLACE INTO entry VALUES (?, ?, ?, ?)", rows), reporter
        )

    def _using(self, work: Callable[[sqlite3.Connection], object], reporter: Reporter) -> None:
        if self._file is None:
            return
        try:
            if not self._file.exists():
                self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                for other_version in self._file.parent.glob(f"{self._subject}-*.sqlite"):
                    if other_version != self._file:
                        other_version.unlink(missing_ok=True)
            with closing(sqlite3.connect(self._file)) as database, database:
                database.execute("PRAGMA auto_vacuum = FULL")
                database.execute("PRAGMA synchronous = OFF")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS entry (key BLOB PRIMARY KEY, day, checksum, content)"
                )
                work(database)
        except (sqlite3.Error, OSError) as error:
            cache = f"The cache of {self._subject}"
            if type(error) is sqlite3.DatabaseError:
                reporter.say(f"{cache} was damaged ({error}), and is being rebuilt.")
                with suppress(OSError):
                    self._file.unlink()
            else:
                reporter.say(f"{cache} cannot be used ({error}), so this run goes without it.")
                self._file = None


def _today() -> int:
    return int(time.time() // _SECONDS_A_DAY)
