"""What the audit log needs of a database, and the schema that both of them hold."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, Protocol

from lsp_server.contracts.errors import ClaimantError, ErrorCode

Access = Literal["read", "write", "alone"]
"""`alone` keeps every other writer out, for a change of schema or a sweep of unused inputs."""

# One entry per schema version, each taking the one before it forward. Append only.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE claimant_runs (
            request_id TEXT PRIMARY KEY, workspace TEXT NOT NULL, kind TEXT NOT NULL, session_id TEXT,
            stored_at DOUBLE PRECISION NOT NULL, inputs TEXT NOT NULL, log {bytes} NOT NULL)""",
        "CREATE INDEX claimant_runs_by_age ON claimant_runs (workspace, stored_at)",
        "CREATE INDEX claimant_runs_by_session ON claimant_runs (session_id) WHERE session_id IS NOT NULL",
        "CREATE TABLE claimant_inputs (digest TEXT PRIMARY KEY, content {bytes} NOT NULL)",
        """CREATE TABLE claimant_snapshots (
            workspace TEXT NOT NULL, repository TEXT NOT NULL, snapshot_id TEXT NOT NULL,
            digest TEXT NOT NULL, used_at DOUBLE PRECISION NOT NULL,
            PRIMARY KEY (workspace, repository, snapshot_id, digest))""",
        """CREATE TABLE claimant_records (
            workspace TEXT NOT NULL, kind TEXT NOT NULL, id TEXT NOT NULL, state TEXT NOT NULL,
            changed_at DOUBLE PRECISION NOT NULL, body {bytes} NOT NULL,
            PRIMARY KEY (workspace, kind, id))""",
    ),
)


class Connection(Protocol):
    def execute(self, statement: Any, values: Any = ..., /) -> Any: ...
    def cursor(self) -> Any: ...
    def close(self) -> None: ...


class Transaction:
    """Statements are written with `?` for each value."""

    def __init__(self, connection: Connection, placeholder: str) -> None:
        self._connection = connection
        self._placeholder = placeholder

    def rows(self, statement: str, *values: object) -> list[Any]:
        return list(self._execute(statement, values).fetchall())

    def change(self, statement: str, *values: object) -> int:
        """How many rows it changed."""
        return int(self._execute(statement, values).rowcount)

    def change_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.cursor().executemany(statement.replace("?", self._placeholder), rows)

    def _execute(self, statement: str, values: Sequence[object]) -> Any:
        return self._connection.execute(statement.replace("?", self._placeholder), values)


class Database(ABC):
    """One connection, opened when first needed, shared by threads in turn, and opened again after a fault."""

    placeholder: str
    bytes_type: str
    driver_errors: tuple[type[Exception], ...]

    def __init__(self) -> None:
        self._connection: Connection | None = None
        self._lock = threading.Lock()

    @abstractmethod
    def connect(self) -> Connection: ...

    @abstractmethod
    def begin(self, connection: Connection, access: Access) -> None: ...

    @abstractmethod
    def has_schema(self, transaction: Transaction) -> bool: ...

    @abstractmethod
    def explain(self, error: Exception) -> ClaimantError: ...

    def erase_deleted(self) -> None:  # noqa: B027
        """Removes what is left on disk of deleted rows. A server does that by itself."""

    @contextmanager
    def transaction(self, access: Access) -> Iterator[Transaction]:
        with self._lock:
            try:
                connection = self._begun(access)
                yield Transaction(connection, self.placeholder)
                connection.execute("COMMIT")
            except BaseException as error:
                self._disconnect()  # Closing rolls back, even where a ROLLBACK could not be sent.
                if isinstance(error, self.driver_errors):
                    raise self.explain(error) from None
                raise

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _begun(self, access: Access) -> Connection:
        if self._connection is not None:
            # A server may have dropped the connection while it was idle.
            with suppress(*self.driver_errors):
                self.begin(self._connection, access)
                return self._connection
            self._disconnect()
        connection = self._connection = self.connect()
        self._migrate(connection)
        self.begin(connection, access)
        return connection

    def _migrate(self, connection: Connection) -> None:
        transaction = Transaction(connection, self.placeholder)
        self.begin(connection, "read")
        is_current = self._version(transaction) == len(MIGRATIONS)
        connection.execute("COMMIT")
        if is_current:
            return
        self.begin(connection, "alone")
        version = self._version(transaction)  # Another process may have got there first.
        transaction.change("CREATE TABLE IF NOT EXISTS claimant_schema (version INTEGER PRIMARY KEY)")
        for reached, statements in enumerate(MIGRATIONS[version:], version + 1):
            for statement in statements:
                transaction.change(statement.format(bytes=self.bytes_type))
            transaction.change("INSERT INTO claimant_schema VALUES (?)", reached)
        connection.execute("COMMIT")

    def _version(self, transaction: Transaction) -> int:
        if not self.has_schema(transaction):
            return 0
        version: int = transaction.rows("SELECT max(version) FROM claimant_schema")[0][0] or 0
        if version > len(MIGRATIONS):
            raise ClaimantError(
                f"The audit log has schema version {version}; this Claimant knows up to {len(MIGRATIONS)}.",
                "Upgrade Claimant. The log was left as it is.",
                code=ErrorCode.UNAVAILABLE,
            )
        return version

    def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(*self.driver_errors):
                connection.close()
