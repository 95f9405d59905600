"""A worker searches the files while the engine works, and the snapshot's id is the same."""

import threading

import pytest

from lsp_server.redaction import prefetch, snapshots

FILES = {"a.py": 'PASSWORD = "Zx81-quiet-Otter"\n', "é.py": "x = 'é'\n"}


@pytest.fixture
def snapshot(project, monkeypatch):
    monkeypatch.setattr(prefetch, "_FEWEST_CHARACTERS", 1)
    monkeypatch.setattr(snapshots, "_known", {})
    return project.write(FILES).workspace.snapshot()


def test_what_the_worker_has_done_is_not_done_again(project, snapshot, monkeypatch):
    expected, cache_dir = snapshots.public_id(snapshot), project.workspace.cache_dir
    snapshots._known.clear()
    exchange, done = prefetch._exchange, threading.Event()
    monkeypatch.setattr(prefetch, "_exchange", lambda *given: exchange(*given) or done.set())

    with prefetch.prefetching(snapshot, cache_dir):
        assert done.wait(60)

    snapshots._known.clear()
    monkeypatch.delattr(snapshots, "masked_digest")
    assert snapshots.public_id(snapshot, cache_dir) == expected != snapshot.id


def test_a_worker_that_is_cut_off_changes_nothing(project, snapshot):
    with prefetch.prefetching(snapshot, project.workspace.cache_dir):
        pass
    found = snapshots.public_id(snapshot, project.workspace.cache_dir)

    snapshots._known.clear()
    assert found == snapshots.public_id(snapshot)
