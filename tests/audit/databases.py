"""The fixture that runs a test on SQLite, and again on a real PostgreSQL server."""

import os
import secrets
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
    import psycopg

    name = f"claimant_{secrets.token_hex(6)}"
    url = urlsplit(server)._replace(path=f"/{name}").geturl()
    (claimant_home / "claimant.toml").write_text(f'audit_url = "{url}"\n')
    with psycopg.connect(server, autocommit=True) as administrator:
        administrator.execute(f"CREATE DATABASE {name}")
        yield url
        administrator.execute(f"DROP DATABASE {name} WITH (FORCE)")
