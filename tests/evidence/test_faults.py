"""Kills, full disks and other writers."""

import errno
import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.evidence.personal import Personal
from lsp_server.workspace import locking

WRITES = {
    "add": ("add", {"source": "app/db.py", "why": "New", "supersedes": [100]}),
    "update": ("update", {"id": 110, "why": "Other", "source": "app/db.py::Cart", "supersedes": [100]}),
    "toggle": ("toggle", {"id": 100, "dependents": "off"}),
    "archive": ("archive", {"id": 120}),
    "delete": ("delete", {"id": 100}),
    "delete several": ("delete", {"id": [100, 110]}),
    "deactivate": ("deactivate", {"id": [100, 110]}),
    "move": ("move", {"id": [120, 110], "before": 100}),
    "relate": ("relate", {"id": 110, "other": 120, "relation": "supersedes", "archive": True}),
    "restore": ("restore", {"id": 130}),
    "refresh": ("refresh", {}),
    "migrate": ("migrate", {}),
}


@pytest.fixture
def stocked(evidence):
    """With dependencies, an inactive item, a deleted one, a shared id, an old file and moved code."""
    (
        evidence.add(note="base"),
        evidence.add(depends_on=[100], note="user"),
        evidence.add(supports=[100], note="off"),
    )
    (
        evidence.add(note="deleted"),
        evidence("update", id=110, relates=[130]),
        evidence("delete", id=130),
        evidence("toggle", id=120),
    )
    evidence.add(note="kept")
    twin = evidence.add(note="twin")
    evidence("update", id=110, contradicts=[150])
    evidence.edit("evidence_id: 150", "evidence_id: 140", twin.path)
    evidence.project.write({"ctx/evidence/160_old.md": "Old prose\n"})
    evidence.edit("def find", "\ndef find")
    return evidence


def at_each_write(evidence, home, tmp_path):
    """Yields 0, 1, 2... with the files as they were at the start."""
    folders = (evidence.folder, home / "state")
    for folder in folders:
        shutil.copytree(folder, tmp_path / "kept" / folder.name)
    for point in itertools.count():
        yield point
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(tmp_path / "kept" / folder.name, folder)


def interrupt(patch, point, fault):
    calls = itertools.count()

    def interrupted(function):
        return lambda *given, **more: fault() if next(calls) == point else function(*given, **more)

    for name in ("replace", "rename", "unlink"):
        patch.setattr(Path, name, interrupted(getattr(Path, name)))
    patch.setattr(os, "fdopen", interrupted(os.fdopen))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="It kills a forked child.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("write", WRITES)
def test_a_kill_at_every_write_point_loses_nothing(stocked, write, claimant_home, tmp_path, monkeypatch):
    verb, arguments = WRITES[write]
    for point in at_each_write(stocked, claimant_home, tmp_path):
        if (child := os.fork()) == 0:
            try:
                interrupt(monkeypatch, point, lambda: os._exit(9))
                stocked(verb, **arguments)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        view = stocked.project.session.collection()
        assert view.problems == []
        assert {"base", "user", "off", "deleted", "kept", "twin"} <= {
            i.context_note for i in (*view.items, *view.deleted)
        }
        assert b"Old prose" in b"".join(stocked.files().values())
        for deletion in Personal(stocked.project.workspace).deletions():
            stocked("restore", id=deletion.uid)
        collection = stocked.project.session.collection().collection
        user = next(item for item in collection.items if item.context_note == "user")
        related = {(str(relation), other.context_note) for relation, other in collection.related(user)}
        assert related >= {("depends_on", "base"), ("contradicts", "twin"), ("relates_to", "deleted")}
        stocked.add()
        assert not list(stocked.folder.glob(".*"))
        if status != 9:
            break
    assert (status, point > 0) == (0, True)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS], ids=["full", "read-only"])
@pytest.mark.parametrize("write", WRITES)
def test_a_failed_write_leaves_every_file_as_it_was(stocked, write, code, claimant_home, tmp_path):
    def fail():
        raise OSError(code, os.strerror(code))

    (verb, arguments), files = WRITES[write], stocked.files()
    for point in at_each_write(stocked, claimant_home, tmp_path):
        try:
            with pytest.MonkeyPatch.context() as patch:
                interrupt(patch, point, fail)
                stocked(verb, **arguments)
            break
        except ClaimantError as error:
            assert os.strerror(code) in error.message
            assert stocked.files() == files
    assert point > 0


def test_a_folder_that_cannot_be_made(evidence):
    evidence.project.write({"ctx": "a file"})
    with pytest.raises(ClaimantError, match="store"):
        evidence.add()
    assert evidence.ids() == []


WRITER = """
import sys
from lsp_server.api import Project
project = Project(sys.argv[1])
project.run("evidence.context", id=100)
print(flush=True)
input()
for turn in range(8):
    project.run("evidence.add", source="app/db.py", why="Same")
    project.run("evidence.update", id=100, add_tags=[f"{sys.argv[2]}{turn}"])
"""


def test_writers_at_once_lose_nothing_and_share_no_id(evidence, tmp_path):
    def write(turn):
        evidence.add(), evidence("update", id=100, add_tags=[f"thread{turn}"])

    evidence.add()
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, evidence.project.root, name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ({"CLAIMANT_HOME": str(tmp_path / name)} if os.name == "posix" else {}),
        )
        for name in "ab"
    ]
    for writer in writers:
        writer.stdout.readline()
    with ThreadPoolExecutor(6) as threads:
        finishing = [threads.submit(writer.communicate, b"\n") for writer in writers]
        list(threads.map(write, range(8)))
    assert [
        (done.exception(), writer.returncode) for done, writer in zip(finishing, writers, strict=True)
    ] == [(None, 0)] * 2
    assert evidence.ids() == [str(rank) for rank in range(100, 350, 10)]
    assert len(evidence.item(100).tags) == 24


@pytest.mark.parametrize("can_lock_folders", [True, False])
def test_a_writer_that_waits_too_long_says_so(evidence, monkeypatch, can_lock_folders):
    monkeypatch.setattr(locking, "PATIENCE_SECONDS", 0.05)
    if not can_lock_folders:
        monkeypatch.setattr(locking, "_lock_folder", lambda *_: False)
    with locking.locked(evidence.folder), ThreadPoolExecutor(1) as other:
        assert "Another process" in str(other.submit(evidence.add).exception())
    assert evidence.add().evidence_id == "100"
