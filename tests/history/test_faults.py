import itertools
import os
import signal
import socket
import sqlite3
import stat
import sys

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.history import sqlite
from lsp_server.history.log import AuditLog
from lsp_server.history.postgres import PostgresDatabase
from lsp_server.history.records import Record
from tests.history.entries import count, entry, snapshot_of


class Doomed:
    """A connection whose process is killed just before one of its statements."""

    def __init__(self, connection, statements_left):
        self._connection = connection
        self._statements_left = statements_left

    def execute(self, *arguments):
        self._step()
        return self._connection.execute(*arguments)

    def cursor(self):
        return self

    def close(self):
        self._connection.close()

    def executemany(self, statement, rows):
        for row in rows:
            self.execute(statement, row)

    def _step(self):
        self._statements_left -= 1
        if self._statements_left < 0:
            os.kill(os.getpid(), signal.SIGKILL)


def survives(workspace, statements, work):
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status == 0
    status = 1
    try:
        log = AuditLog.of(workspace)
        connect = log.database.connect
        log.database.connect = lambda: Doomed(connect(), statements)
        work(log)
        status = 0
    finally:
        os._exit(status)


needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks a process to kill")


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_while_the_schema_is_made_leaves_a_usable_log(log, project):
    kills = next(
        n for n in itertools.count() if survives(project.workspace, n, lambda log: log.find("req_1"))
    )
    log.append(entry("req_1"))

    assert kills > 10
    assert log.find("req_1")
    assert count(log, "schema") == 1


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_at_any_write_loses_nothing_acknowledged_and_leaves_nothing_half_written(log, project):
    acknowledged = entry("req_0")
    snapshot = snapshot_of(a="a = 1\n", b="b = 2\n")
    log.append(acknowledged)
    log.records("token").add(Record("rt_1", "open", {"step": 0}))
    AuditLog(log.database, "leaving").append(entry("req_old", snapshot_of(old="old = 1\n")))

    def work(doomed):
        doomed.append(entry("req_1", snapshot, "value"))
        doomed.records("token").move("rt_1", "open", "used", {"step": 1})
        AuditLog(doomed.database, "leaving").prune(float("inf"))

    for statements in itertools.count():
        log.database.close()
        is_done = survives(project.workspace, statements, work)
        new, old = log.find("req_1"), log.find_in_any_workspace("req_old")
        assert log.find("req_0") == acknowledged.log
        assert count(log, "inputs") == 3 + 4 * bool(new) + 2 * bool(old)
        assert log.snapshot_named("repository", snapshot.id) == (snapshot if new else None)
        token = log.records("token").find("rt_1")
        assert (token.state, token.body["step"]) in (("open", 0), ("used", 1))
        if is_done:
            break
    assert statements > 20
    assert new and not old and token.state == "used"


@pytest.fixture
def file_log(project):
    log = AuditLog.of(project.workspace)
    yield log
    log.database.close()


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_only_the_user_can_read_the_file(file_log, project):
    file_log.append(entry("req_1"))
    files = [file for file in project.workspace.state_dir.glob("audit.sqlite3*") if file.suffix != ".lock"]

    assert len(files) == 3
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert not list(project.root.iterdir())


def test_a_file_that_is_no_database_is_named_and_left_alone(file_log):
    file = file_log.database.file
    file.parent.mkdir(parents=True)
    file.write_bytes(b"precious" * 1000)

    with pytest.raises(ClaimantError, match=r"audit\.sqlite3.*Move that file away"):
        file_log.append(entry("req_1"))
    assert file.read_bytes() == b"precious" * 1000


def test_a_full_disk_refuses_the_run_whole(file_log):
    file_log.append(entry("req_1"))
    with file_log.database.transaction("read") as transaction:
        transaction.rows("PRAGMA max_page_count = 1")

    with pytest.raises(ClaimantError, match=r"full.*free space"):
        file_log.append(entry("req_2", snapshot_of(big=os.urandom(100_000).hex())))
    assert [run.request_id for run in file_log.latest(9)] == ["req_1"]
    assert count(file_log, "inputs") == 3


def test_a_folder_that_cannot_be_made_is_reported(file_log, project):
    project.workspace.state_dir.parent.write_text("in the way")
    with pytest.raises(ClaimantError, match="permissions"):
        file_log.append(entry("req_1"))


def test_a_lock_that_is_never_released_is_reported(file_log, monkeypatch):
    monkeypatch.setattr(sqlite, "WAIT_SECONDS", 0.05)
    file_log.append(entry("req_1"))
    holder = sqlite3.connect(file_log.database.file, isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")

    with pytest.raises(ClaimantError, match="Another program holds it"):
        file_log.append(entry("req_2"))
    holder.close()
    file_log.append(entry("req_2"))
    assert file_log.find("req_2")


@pytest.mark.parametrize("audit_url", ["postgres"], indirect=True)
def test_a_connection_that_the_server_dropped_is_made_again(log, audit_url):
    import psycopg

    log.append(entry("req_1"))
    with psycopg.connect(audit_url, autocommit=True) as other:
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        dropped = other.execute(
            f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
        )
        assert (True,) in dropped.fetchall()
    assert log.find("req_1")


@pytest.mark.parametrize("password", ["hunter2-secret", "hunter2%zz"])
def test_a_server_that_is_down_is_reported_without_the_password(password):
    pytest.importorskip("psycopg")
    with socket.socket() as never_listening:
        never_listening.bind(("127.0.0.1", 0))
        url = f"postgresql://me:{password}@127.0.0.1:{never_listening.getsockname()[1]}/log"
        with pytest.raises(ClaimantError, match="Check `audit_url`") as raised:
            AuditLog(PostgresDatabase(url), "workspace").find("req_1")
    assert "hunter2" not in str(raised.value)


def test_another_kind_of_url_is_refused():
    with pytest.raises(ClaimantError, match="not a PostgreSQL URL"):
        PostgresDatabase("mysql://me@localhost/log")
