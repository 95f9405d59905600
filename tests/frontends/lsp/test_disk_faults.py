"""A running server whose disk or cache fails under it."""

import sqlite3
import sys
from contextlib import closing, contextmanager

import pytest

from examples import scripted_editor
from examples.scripted_editor import RequestFailed, ScriptedEditor
from tests.claims.samples import files_under
from tests.frontends.lsp.editor import INJECTION, SAFE_VIEWS, VIEWS

# Permissions do not bind root, so the interpreter refuses each change while the first argument exists.
READ_ONLY_SERVER = """
import errno, os, sys
from lsp_server.frontends.lsp.main import main

def refuse(event, arguments):
    is_opening = event == "open" and not isinstance(arguments[0], int)
    is_change = event in ("os.mkdir", "os.rename", "os.remove", "os.chmod")
    if (is_change or is_opening and arguments[2] & (os.O_WRONLY | os.O_RDWR)) and os.path.exists(sys.argv[1]):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), arguments[0])

sys.addaudithook(refuse)
main()
"""


@contextmanager
def no_room(editor, _switch):
    """The kernel refuses every byte that the server, SQLite or a child writes to a file."""
    import resource

    before = resource.prlimit(editor.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(editor.process.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    yield "File too large"
    resource.prlimit(editor.process.pid, resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(_editor, switch):
    switch.touch()
    yield "Read-only file system"
    switch.unlink()


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.parametrize("fault", [no_room, read_only])
def test_writes_are_refused_with_the_cause_and_analysis_goes_on(project, tmp_path, monkeypatch, fault):
    # With no room, the interpreter would cut its own cached bytecode short.
    server = (sys.executable, "-B", "-c", READ_ONLY_SERVER, tmp_path / "switch")
    monkeypatch.setattr(scripted_editor, "SERVER", server)
    with ScriptedEditor(project.write({**INJECTION, "claimant.toml": 'tools = ["ruff"]'}).root) as editor:
        editor.start()
        editor.open("views.py")
        claim = next(claim for claim in editor.claims() if not claim["suppressed"])
        editor.command("claimant.evidence.add", {"source": "store.py::4,6", "why": "Acknowledged"})
        writes = {
            "evidence.add": {"source": "views.py::6,7", "why": "The source"},
            "evidence.update": {"id": 100, "why": "Reworded"},
            "flow.assemble": {},
            "flow.create": {"title": "A task"},
            "claims.add": {"source": "views.py::1,1", "why": "Unused"},
            "baseline": {},
            "feedback.reject": {"id": claim["id"], "why": "Staff only"},
            "evidence.delete": {"id": 100},
        }
        before = files_under(project.root)

        with fault(editor, tmp_path / "switch") as cause:
            for command, arguments in writes.items():
                with pytest.raises(RequestFailed, match=cause):
                    editor.command(f"claimant.{command}", arguments)
            assert files_under(project.root) == before
            editor.save("views.py", SAFE_VIEWS)
            assert claim["id"] not in [one["id"] for one in editor.claims()]
            editor.save("views.py", VIEWS)
            assert claim["id"] in [one["id"] for one in editor.claims()]
            assert len(editor.request("claimant/evidence", {})["workspaces"][0]["evidence"]) == 1

        for command, arguments in writes.items():
            editor.command(f"claimant.{command}", arguments)
        assert not [message for message in editor.shown if "Internal error" in message]
    assert [item.justification for item in project.run("evidence.list").evidence] == ["The source"]


@contextmanager
def corrupt(file):
    file.write_bytes(b"Not what was written" * 500)
    yield "damaged"


@contextmanager
def outdated(file):
    with closing(sqlite3.connect(file)) as cache:
        cache.execute("PRAGMA user_version = 7")
    yield "another version"


@contextmanager
def locked(file):
    with closing(sqlite3.connect(file, isolation_level=None)) as cache:
        cache.execute("BEGIN EXCLUSIVE")
        yield "locked"


def first_sight(project):
    """The claims of a new server, and what it said of its cache."""
    with ScriptedEditor(project.root) as editor:
        editor.start()
        return editor.claims(), [message for message in editor.shown if "cache" in message]


@pytest.mark.parametrize("fault", [corrupt, outdated, locked])
def test_a_bad_cache_costs_one_message_and_no_claim(project, fault):
    claims, _ = first_sight(project.write(INJECTION))
    with fault(project.workspace.cache_dir / "analysis.sqlite") as cause:
        found, (message,) = first_sight(project)
    assert claims and found == claims
    assert cause in message
    assert first_sight(project) == (claims, [])
