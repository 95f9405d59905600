"""The fixture that runs a test on SQLite, and again on a real PostgreSQL server."""

import os
import secrets
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest


@pytest.fixture(params=["sqlite", "postgres"])
def audit_url(request, claimant_home):
    """Puts a new, empty database in the user's settings. None stands for SQLite."""
    if request.param == "sqlite":
        yield None
        return
    server = os.environ.get("CLAIMANT_TEST_POSTGRES")
    if not server:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("CLAIMANT_TEST_POSTGRES names no server")
    with new_database(server) as url:
        (claimant_home / "claimant.toml").write_text(f'audit_url = "{url}"\n')
        yield url


@contextmanager
def new_database(server):
    import psycopg

    name = f"claimant_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as administrator:
        administrator.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            administrator.execute(f"DROP DATABASE {name} WITH (FORCE)")
