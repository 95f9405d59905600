"""The audit log on a PostgreSQL server."""

import re

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.history.database import Access, Connection, Database, Transaction

_LOCK = int.from_bytes(b"claimant", "big")
_PASSWORD = re.compile(r"^\w+://[^:/@]*:(.+)@|[?&]password=([^&]+)")


class PostgresDatabase(Database):
    placeholder = "%s"
    bytes_type = "BYTEA"

    def __init__(self, url: str) -> None:
        super().__init__()
        if not url.startswith(("postgresql://", "postgres://")):
            raise ClaimantError(
                "`audit_url` is not a PostgreSQL URL.",
                "Write it as postgresql://user@host/database, or remove it to use SQLite.",
                field="audit_url",
            )
        try:
            import psycopg
        except ImportError:
            raise ClaimantError(
                "`audit_url` needs psycopg, which is not installed.",
                "Install Claimant with its `postgres` extra.",
                code=ErrorCode.UNAVAILABLE,
            ) from None
        self._url = url
        self.driver_errors = (psycopg.Error,)

    def connect(self) -> Connection:
        import psycopg

        connection = psycopg.connect(self._url, autocommit=True, connect_timeout=10)
        connection.execute("SET lock_timeout = '20s'")
        return connection

    def begin(self, connection: Connection, access: Access) -> None:
        locks = {
            "read": "",
            "write": f"; SELECT pg_advisory_xact_lock_shared({_LOCK})",
            "alone": f"; SELECT pg_advisory_xact_lock({_LOCK})",
        }
        connection.execute(f"BEGIN{locks[access]}")

    def has_schema(self, transaction: Transaction) -> bool:
        # A query of the catalogue sees a table that another process made while we waited for the lock.
        visible = "tablename = 'claimant_schema' AND schemaname = ANY (current_schemas(false))"
        return bool(transaction.rows(f"SELECT 1 FROM pg_tables WHERE {visible}"))

    def explain(self, error: Exception) -> ClaimantError:
        cause = str(error).strip().partition("\n")[0]
        for found in _PASSWORD.finditer(self._url):
            # A password with a bare `@` or `/` in it is read as a host, and quoted in pieces.
            for piece in filter(None, re.split("[@/]", found[1] or found[2])):
                cause = cause.replace(piece, "***")
        return ClaimantError(
            f"Could not use the audit log on PostgreSQL: {cause}.",
            "Check `audit_url`, and that the server is running.",
            code=ErrorCode.UNAVAILABLE,
        )
