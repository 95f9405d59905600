"""One suite, run on SQLite and on PostgreSQL."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.history import database
from lsp_server.history.inputs import pack
from lsp_server.history.log import AuditLog
from lsp_server.history.records import Record
from tests.history.entries import count, entry, snapshot_of

DAY = 86_400


def test_a_run_and_its_inputs_come_back_in_another_connection(log, project):
    snapshot = snapshot_of(app="x = '한글'\n", empty="")
    stored = entry("req_1", snapshot, {"verdicts": [1, None]})
    log.append(stored)
    log.database.close()

    assert log.find("req_1") == stored.log
    assert log.snapshot(stored.log.index_digests["snapshot"]) == snapshot
    assert log.input(stored.log.index_digests["value"]) == {"verdicts": [1, None]}
    assert log.find("req_2") is None


def test_only_what_changed_is_stored_again(log):
    files = {f"m{number}": f"x = {number}\n" for number in range(600)}
    log.append(entry("req_1", snapshot_of(**files)))
    log.append(entry("req_2", snapshot_of(**files)))
    assert count(log, "inputs") == 600 + 2

    changed = snapshot_of(**files | {"m1": "y = 1\n"})
    log.append(entry("req_3", changed))
    assert count(log, "inputs") == 600 + 2 + 2
    assert log.snapshot_named("repository", changed.id) == changed


def test_workspaces_and_repositories_that_share_a_database_are_kept_apart(log):
    snapshot = snapshot_of(app="secret = 1\n")
    log.append(entry("req_1", snapshot))
    log.records("job").add(Record("job_1", "queued", {}))
    other = AuditLog(log.database, "another workspace")

    assert other.find("req_1") is None
    assert other.find_in_any_workspace("req_1").request_id == "req_1"
    assert other.snapshot_named("repository", snapshot.id) is None
    assert log.snapshot_named("another repository", snapshot.id) is None
    assert other.records("job").find("job_1") is None
    assert log.records("token").find("job_1") is None


def test_history_is_in_order(log):
    for number, session_id in enumerate(["ses_a", None, "ses_a", "ses_b"]):
        log.append(entry(f"req_{number}", session_id=session_id))

    assert [run.request_id for run in log.of_session("ses_a")] == ["req_0", "req_2"]
    assert [run.request_id for run in log.latest(2)] == ["req_3", "req_2"]


@pytest.mark.parametrize(("days_later", "is_kept"), [(29, True), (32, False)])
def test_old_runs_go_with_the_inputs_that_only_they_need(log, monkeypatch, days_later, is_kept):
    old = snapshot_of(shared="a = 1\n", gone="b = 2\n")
    log.append(entry("req_old", old, "old value"))
    log.records("job").add(Record("job_old", "succeeded", {}))
    later = time.time() + days_later * DAY
    monkeypatch.setattr("lsp_server.history.log.time.time", lambda: later)
    new = entry("req_new", snapshot_of(shared="a = 1\n"), "new value")
    log.append(new)

    assert bool(log.find("req_old")) is is_kept
    assert bool(log.snapshot_named("repository", old.id)) is is_kept
    assert bool(log.records("job").find("job_old")) is is_kept
    assert count(log, "inputs") == (6 if is_kept else 3)
    assert log.snapshot(new.log.index_digests["snapshot"]).files["shared.py"].text == "a = 1\n"


def test_pruning_spares_other_workspaces(log):
    theirs = entry("req_theirs")
    other = AuditLog(log.database, "another workspace")
    other.append(theirs)
    log.append(entry("req_ours"))
    log.prune(time.time() + 1)

    assert log.find("req_ours") is None
    assert other.snapshot(theirs.log.index_digests["snapshot"]).files


def test_a_shared_log_expires_the_runs_of_workspaces_that_never_come_back(log, monkeypatch):
    others = {days: AuditLog(log.database, f"keeps {days}", days) for days in (0, 7, 90)}
    for days, other in others.items():
        other.append(entry(f"req_{days}", snapshot_of(app=f"x = {days}\n")))
    later = time.time() + 40 * DAY
    monkeypatch.setattr("lsp_server.history.log.time.time", lambda: later)
    log.append(entry("req_ours"))
    assert [days for days, other in others.items() if other.find(f"req_{days}")] == [0, 90]
    assert count(log, "snapshots") == 3


def test_no_retention_keeps_everything(log, monkeypatch):
    for_ever = AuditLog(log.database, "workspace", retention_days=0)
    for_ever.append(entry("req_old"))
    later = time.time() + 9000 * DAY
    monkeypatch.setattr("lsp_server.history.log.time.time", lambda: later)
    for_ever.append(entry("req_new"))
    assert for_ever.find("req_old")


def test_connections_that_start_together_lose_nothing(log, project):
    def write(writer):
        own = AuditLog.of(project.workspace)
        for number in range(5):
            own.append(entry(f"req_{writer}_{number}", snapshot_of(a=f"{number}\n", b=f"{writer}\n")))
            if number == 2:
                own.prune(0)
        own.database.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))

    runs = log.latest(100)
    assert len(runs) == 40
    assert all(len(log.snapshot(run.index_digests["snapshot"]).files) == 2 for run in runs)


def test_of_many_who_move_a_record_one_succeeds(log, project):
    log.records("token").add(Record("rt_1", "open", {"spec": 1}))

    def spend(_):
        own = AuditLog.of(project.workspace)
        try:
            return own.records("token").move("rt_1", "open", "used")
        finally:
            own.database.close()

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(spend, range(8))) == 1
    assert log.records("token").find("rt_1") == Record("rt_1", "used", {"spec": 1})


def test_an_older_schema_is_carried_forward_and_a_newer_one_left_alone(log, monkeypatch):
    log.append(entry("req_1"))
    log.database.close()
    with monkeypatch.context() as later_version:
        later_version.setattr(
            database, "MIGRATIONS", (*database.MIGRATIONS, ("CREATE TABLE claimant_more (x TEXT)",))
        )
        assert log.find("req_1")
        assert count(log, "more") == 0
        log.database.close()

    with pytest.raises(ClaimantError, match=r"schema version 2.*Upgrade Claimant"):
        log.find("req_1")


@pytest.mark.parametrize("content", [pack(b"[2]"), b"not packed"])
def test_an_altered_input_is_refused(log, content):
    stored = entry("req_1", value=[1])
    log.append(stored)
    with log.database.transaction("write") as transaction:
        transaction.change("UPDATE claimant_inputs SET content = ?", content)

    with pytest.raises(ClaimantError, match="damaged"):
        log.input(stored.log.index_digests["value"])
