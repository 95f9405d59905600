import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from lsp_server.contracts.errors import ErrorCode
from lsp_server.edits.journal import Journal
from tests.agents.specs.shop import FILES, refusal, rename, restarted

# Dies, as if killed, just before the Nth rename or removal of a file.
DYING_WRITER = """
import os, sys
from pathlib import Path
from lsp_server.edits.journal import Journal

left = int(sys.argv[3])
def die_in_time(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(die_in_time)
journal = Journal(Path(sys.argv[1]), Path(sys.argv[2]))
with journal.exclusive():
    receipt = {"transaction_id": sys.argv[3], "request_id": "r", "operations": [], "files": []}
    journal.write(dict.fromkeys(("a.py", "b.py"), (b"old = 1", b"new = 1")), receipt)
"""
OLD = dict.fromkeys(("a.py", "b.py"), b"old = 1")


def write_until_killed(project, point):
    project.write(OLD)
    command = [sys.executable, "-c", DYING_WRITER, project.root, project.workspace.state_dir, str(point)]
    return subprocess.run(command).returncode


def contents(project):
    return {path.name: path.read_bytes() for path in project.root.iterdir()}


def test_after_a_kill_at_any_write_the_next_command_sees_all_or_nothing(project):
    was_torn = False
    for point in itertools.count():
        if (status := write_until_killed(project, point)) == 0:
            break
        assert status == 9
        was_torn |= contents(project)["a.py"] != contents(project)["b.py"]
        restarted(project).run("evidence.list", {})
        receipt = Journal(project.root, project.workspace.state_dir).receipt(str(point))
        assert contents(project) == (dict.fromkeys(OLD, b"new = 1") if receipt else OLD)
    assert was_torn


def test_work_done_after_the_kill_is_not_undone(project):
    write_until_killed(project, 4)
    assert contents(project)["a.py"] == b"new = 1"
    project.write({"a.py": b"mine = 1"})
    with Journal(project.root, project.workspace.state_dir).exclusive() as notes:
        assert "a.py was changed since" in notes[1]
    assert contents(project) == OLD | {"a.py": b"mine = 1"}


def test_half_an_edit_is_undone_though_the_other_file_has_changed_since(project):
    write_until_killed(project, 4)
    project.write({"b.py": b"mine = 1"})
    restarted(project).run("evidence.list", {})
    assert contents(project) == OLD | {"b.py": b"mine = 1"}
    assert not Journal(project.root, project.workspace.state_dir).receipt("4")


def test_a_failed_write_leaves_every_file_as_it_was(project, monkeypatch):
    project.write(FILES)
    before, replace = {path: path.read_bytes() for path in project.root.rglob("*.*")}, Path.replace

    def fail_on_views(path, target):
        if Path(target).name == "views.py":
            raise OSError(28, os.strerror(28), str(target))
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", fail_on_views)
    assert refusal(project.client, "execute", spec=rename(dry_run=False)).code is ErrorCode.IO
    assert {path: path.read_bytes() for path in project.root.rglob("*.*")} == before


@pytest.mark.parametrize(
    "record", ["{", json.dumps({"format_version": 2}), json.dumps({"format_version": 1})]
)
def test_a_journal_that_cannot_be_read_is_reported(project, record):
    pending = project.workspace.state_dir / "edits" / "pending.json"
    pending.parent.mkdir(parents=True)
    pending.write_text(record)
    assert "pending.json" in refusal(project.write(FILES).client, "execute", spec=rename()).message
