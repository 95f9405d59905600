"""The audit log in one SQLite file that only its user can read."""

import sqlite3
from contextlib import closing
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.history.database import Access, Connection, Database, Transaction

WAIT_SECONDS = 20.0


class SqliteDatabase(Database):
    placeholder = "?"
    bytes_type = "BLOB"
    driver_errors = (sqlite3.Error, OSError)

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.file = file

    def connect(self) -> Connection:
        self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives its side files the permissions of this one. An existing file is never opened
        # behind SQLite's back, because closing it would drop this process's locks on it.
        if not self.file.exists():
            self.file.touch(mode=0o600)
        connection = sqlite3.connect(
            self.file, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
                from filelock import FileLock

                # SQLite does not wait for this change, so processes that start together take turns.
                with FileLock(f"{self.file}.lock", timeout=WAIT_SECONDS):
                    connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            # Otherwise deleted code stays in the file's free pages.
            connection.execute("PRAGMA secure_delete = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def begin(self, connection: Connection, access: Access) -> None:
        connection.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")

    def erase_deleted(self) -> None:
        """The write-ahead log holds the earlier content of pages."""
        self._maintain("PRAGMA wal_checkpoint(TRUNCATE)")

    def compact(self) -> None:
        self._maintain("VACUUM")
        self.erase_deleted()

    def _maintain(self, statement: str) -> None:
        try:
            with closing(self.connect()) as connection:
                connection.execute(statement)
        except self.driver_errors as error:
            raise self.explain(error) from None

    def has_schema(self, transaction: Transaction) -> bool:
        return bool(transaction.rows("SELECT 1 FROM sqlite_master WHERE name = 'claimant_schema'"))

    def explain(self, error: Exception) -> ClaimantError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            fix = "Move that file away, and a new log will be started."
        elif name.startswith("SQLITE_BUSY"):
            fix = "Another program holds it. Try again when that has finished."
        else:
            fix = "Check the folder's permissions and free space."
        cause = getattr(error, "strerror", None) or error
        return ClaimantError(f"Could not use the audit log {self.file}: {cause}.", fix, code=ErrorCode.IO)
