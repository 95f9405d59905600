"""What a server has worked out is there for the next process."""

import threading

from examples.scripted_editor import ScriptedEditor
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.progress import SILENT
from lsp_server.engine.api import Engine, Options
from lsp_server.frontends import idle
from tests.frontends.lsp.editor import INJECTION, SAFE_VIEWS


def test_a_check_starts_from_what_the_editor_had_at_shutdown(project):
    project.write({**INJECTION, "views.py": SAFE_VIEWS})
    with ScriptedEditor(project.root) as editor:
        editor.start()
        editor.open("views.py")
        editor.claims()
        editor.save("views.py", INJECTION["views.py"])
        shown = editor.claims()
        editor.request("shutdown", None)
    snapshot = project.workspace.snapshot()
    engine = Engine(Options(), project.workspace.cache_dir)
    engine._run = None  # It must not analyse.

    report = engine.analyse(snapshot, recall=True)

    assert [finding.type for finding in report.findings] == [claim["type"] for claim in shown] != []


def test_it_writes_once_work_has_stopped_and_passes_over_a_busy_engine(project, monkeypatch):
    session, stored = project.write(INJECTION).client.through(FrontEnd.MCP).session, threading.Semaphore(0)
    monkeypatch.setattr(Engine, "store", lambda *_: stored.release())
    monkeypatch.setattr(idle, "IDLE_SECONDS", 0)
    writer = idle.IdleWriter(session)

    with session.engines.handle(Options()).locked(SILENT):
        writer.postpone()
        writer._timer.join()
    assert not stored.acquire(blocking=False)

    writer.postpone()
    writer._timer.join()
    assert stored.acquire(blocking=False)
