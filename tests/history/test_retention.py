"""Copies of code leave the user's folders when they expire or are purged, and nothing else does."""

import os
import shutil
import sqlite3
import time
import zlib
from contextlib import closing

import pytest

from lsp_server.contracts.callers import FrontEnd
from lsp_server.history.log import AuditLog
from lsp_server.operations.table import operation_named
from tests.conftest import Project
from tests.history.databases import audit_url  # noqa: F401

DAY = 86_400
WORD = "Wintergreen"
CODE = f'import os\n\nFLAVOUR = "{WORD}"\nos.system(FLAVOUR)\n'


@pytest.fixture
def clone(tmp_path, monkeypatch):
    # Code that an earlier test has lowered in this process would not reach the cache.
    monkeypatch.setattr("lsp_server.engine.languages.lowering._in_use", {})
    (root := tmp_path.resolve() / "clone").mkdir()
    clone = Project(root).write({"app.py": CODE, "claimant.toml": ""})
    clone.run("trust", revoke=True)
    return clone


def checked(cli, project):
    return cli("check", "--root", project.root, "--format", "json").json["request_id"]


def holders(home):
    """The files in which the code can be found, packed or not, free pages included."""
    needles = (WORD.encode(), zlib.compress(CODE.encode(), 1))
    files = (file for file in home.rglob("*") if file.is_file())
    return sorted(
        {file.name.partition("-")[0] for file in files if any(map(file.read_bytes().count, needles))}
    )


def let_pass(home, days):
    aged = {
        "audit.sqlite3": {
            "claimant_runs": "stored_at",
            "claimant_snapshots": "used_at",
            "claimant_records": "changed_at",
        },
        "analysis.sqlite": {"entry": "renewed_at"},
    }
    for file in list(home.rglob("*")):
        if file.exists():
            then = file.stat().st_mtime - days * DAY
            for table, column in aged.get(file.name, {}).items():
                with closing(sqlite3.connect(file)) as database, database:
                    database.execute(f"UPDATE {table} SET {column} = {column} - ?", (days * DAY,))
            if file.exists():
                os.utime(file, (then, then))


@pytest.mark.parametrize(("days", "left"), [(29, ["analysis.sqlite", "audit.sqlite3"]), (32, [])])
@pytest.mark.parametrize("fate", ["deleted", "idle", "unrecorded"])
def test_a_run_elsewhere_expires_the_code(cli, project, clone, claimant_home, fate, days, left):
    checked(cli, clone)
    if fate != "idle":
        shutil.rmtree(clone.root)
    if fate == "unrecorded":
        (clone.workspace.state_dir / ".root").unlink()
    let_pass(claimant_home, days)
    checked(cli, project)
    assert holders(claimant_home) == left
    assert (clone.workspace.state_dir / "trust.json").exists() is (fate != "deleted" or bool(left))


@pytest.mark.parametrize(("days", "left"), [(0, ["audit.sqlite3"]), (90, ["audit.sqlite3"]), (5, [])])
def test_each_workspace_keeps_its_own_retention(cli, project, clone, claimant_home, days, left):
    clone.write({"claimant.toml": f"audit_retention_days = {days}"}).run("trust")
    checked(cli, clone)
    shutil.rmtree(clone.root)
    let_pass(claimant_home, 7 if days == 5 else 60)
    checked(cli, project)
    assert holders(claimant_home) == left


def test_a_deleted_files_code_leaves_a_workspace_that_is_in_use(cli, clone, claimant_home):
    checked(cli, clone)
    (clone.root / "app.py").unlink()
    for step in range(2):
        let_pass(claimant_home, 20)
        latest = checked(cli, clone.write({"other.py": f"x = {step}\n"}))
    assert cli("replay", latest, "--root", clone.root).status == 0
    assert holders(claimant_home) == []


def test_a_damaged_log_expires_too(cli, project, clone, claimant_home):
    (log := clone.workspace.state_dir / "audit.sqlite3").write_text(WORD * 100)
    for days, left in ((1, ["audit.sqlite3"]), (40, [])):
        then = time.time() - days * DAY
        os.utime(log, (then, then))
        (claimant_home / "state/.swept").unlink()
        checked(cli, project)
        assert holders(claimant_home) == left


def test_purge_deletes_this_workspaces_code_and_keeps_the_rest(cli, project, clone, claimant_home):
    ours, theirs = checked(cli, clone), checked(cli, project)
    assert cli("evidence", "add", "app.py::1,1", "--why", "Kept.", "--root", clone.root).status == 0
    server = AuditLog.of(clone.workspace)
    assert server.find(ours)
    assert "Would purge" in cli("purge", "--dry-run", "--root", clone.root).out
    assert holders(claimant_home)

    assert cli("purge", "--root", clone.root).status == 0
    assert holders(claimant_home) == []
    assert server.find(ours) is None
    assert server.find(checked(cli, clone))
    server.database.close()
    assert cli("replay", theirs).status == 0
    assert (clone.workspace.state_dir / "trust.json").exists()
    assert len(list(clone.root.glob("ctx/evidence/*"))) == 1


@pytest.mark.parametrize("option", ["--gone", "--all"])
def test_purge_reaches_workspaces_that_are_gone(cli, project, clone, claimant_home, option):
    checked(cli, clone)
    ours = checked(cli, project)
    shutil.rmtree(clone.root)
    (stranger := claimant_home / "cache/photos/a.jpg").parent.mkdir()
    stranger.write_bytes(b"")
    assert "1 deleted workspace: add --gone" in cli("purge", "--dry-run").out

    purged = cli("purge", option, "--format", "json").json["workspaces"]
    assert [one["root"] for one in purged if one["gone"]] == [str(clone.root)]
    assert holders(claimant_home) == []
    assert not clone.workspace.state_dir.exists()
    assert cli("replay", ours).status == (0 if option == "--gone" else 2)
    assert stranger.exists()


def test_purge_reaches_a_shared_log(cli, project, audit_url):  # noqa: F811
    request_id = checked(cli, project.write({"app.py": CODE}))
    assert cli("purge").status == 0
    assert "has no run" in cli("replay", request_id).err


def test_no_agent_may_purge():
    assert operation_named("purge").front_ends == {FrontEnd.CLI}
