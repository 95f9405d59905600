"""The process itself, under what a well-behaved client never does."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from examples import scripted_editor
from examples.scripted_editor import RequestFailed, ScriptedEditor
from lsp_server.engine.languages.lowering import usable_cores
from lsp_server.frontends.lsp.framing import MAX_MESSAGE_BYTES
from tests.frontends.lsp.editor import INJECTION, SAFE_VIEWS

CHECKOUT = Path(__file__).parents[3]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and named pipes")

MALFORMED = [
    (b"{not json", None, -32700),
    (b"\xff\xfe\xfd", None, -32700),
    (b"", None, -32700),
    (b"[" * 100_000, None, -32700),
    (b"[]", None, -32600),
    (b'{"jsonrpc": "2.0", "id": {}, "method": "shutdown"}', None, -32600),
    (b'{"id": "a", "method": "shutdown"}', "a", -32600),
    (b'{"jsonrpc": "2.0", "id": "b", "method": 7}', "b", -32600),
    (b'{"jsonrpc": "2.0", "id": "c", "method": "no/such"}', "c", -32601),
    (b'{"jsonrpc": "2.0", "id": "d", "method": "textDocument/hover"}', "d", -32602),
    (
        b'{"jsonrpc": "2.0", "id": "e", "method": "textDocument/codeAction", "params": {"range": 1}}',
        "e",
        -32602,
    ),
    (b'{"jsonrpc": "2.0", "id": "f", "method": "initialize", "params": {}}', "f", -32600),
    (b'{"jsonrpc": "2.0", "id": "g", "method": "textDocument/didClose", "params": {}}', "g", -32600),
]


def test_malformed_messages_are_answered_and_survived(project):
    with ScriptedEditor(project.write(INJECTION).root) as editor:
        with pytest.raises(RequestFailed, match="Send `initialize` first"):
            editor.claims()
        editor.start(capabilities={"textDocument": [], "general": {"positionEncodings": ["ebcdic"]}})
        for body, request_id, code in MALFORMED:
            editor.send_body(body)
            reply = editor.receive(lambda message: "error" in message)
            assert (reply["id"], reply["error"]["code"]) == (request_id, code), body[:80]

        editor.process.stdin.write(
            b"garbage\r\n\r\nContent-Length: many\r\n\r\nContent-Length: 2\r\n\r\n{}rest"
        )
        editor.send_body(bytes(MAX_MESSAGE_BYTES + 1))
        assert editor.receive(lambda message: "larger than 128 MiB" in str(message))["id"] is None
        editor.notify("textDocument/didOpen", {"textDocument": None})
        editor.notify("textDocument/didSave", {"textDocument": {"uri": "file://[bad"}})
        editor.notify("$/cancelRequest", {"id": 999})
        editor.send({"id": "never asked", "result": 1})
        editor.edit("never-opened.py", "")
        editor.edit("store.py", editor.open("store.py") + "half = '\ud83d'\n")
        assert [claim["type"] for claim in editor.claims()] == ["sql_injection"]
        assert editor.shown == []

        assert editor.request("shutdown", None) is None
        with pytest.raises(RequestFailed, match="shut down"):
            editor.claims()
        editor.notify("exit", None)
        assert editor.process.wait(30) == 0


FAULTY_SERVER = """
import os, subprocess, sys
from lsp_server.engine.engine import Engine
from lsp_server.frontends.lsp.main import main

analyse = Engine.analyse

def noisily(self, snapshot, *rest, **options):
    print("A stray print")
    subprocess.run([sys.executable, "-c", "import sys; print('A child', sys.stdin.read())"], check=True)
    if "explode" in snapshot.files["views.py"].text:
        raise ZeroDivisionError("a fault in the engine")
    return analyse(self, snapshot, *rest, **options)

Engine.analyse = noisily
main()
"""


def test_stray_output_and_a_failing_analysis_harm_nothing(project, monkeypatch, tmp_path):
    monkeypatch.setattr(scripted_editor, "SERVER", (sys.executable, "-c", FAULTY_SERVER))
    log = tmp_path / "log"
    with log.open("wb") as errors, ScriptedEditor(project.write(INJECTION).root, stderr=errors) as editor:
        editor.start()
        views = editor.open("views.py")
        assert editor.claims()
        editor.save("views.py", views + "explode = 1\n")
        assert editor.claims() == [] == editor.diagnostics[editor.uri("store.py")]
        (message,) = editor.shown
        assert "a fault in the engine" in message
        editor.save("views.py", views)
        assert editor.claims() and editor.diagnostics[editor.uri("store.py")]
    assert editor.process.returncode == 1
    assert all(words in log.read_text() for words in ("A stray print", "A child", "Traceback"))


@pytest.mark.parametrize(
    "lacks", ["", "vars(os).pop('pidfd_open', None)"], ids=["as built", "built for old systems"]
)
def test_the_server_ends_with_its_editor_though_its_input_stays_open(project, monkeypatch, lacks):
    server = f"import os\n{lacks}\nfrom lsp_server.frontends.lsp.main import main\nmain()"
    monkeypatch.setattr(scripted_editor, "SERVER", (sys.executable, "-c", server))
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as editors_process,
        ScriptedEditor(project.write(INJECTION).root) as editor,
    ):
        try:
            editor.start(processId=editors_process.pid)
            editor.command("claimant.evidence.add", {"source": "store.py::4,6", "why": "Acknowledged"})
        finally:
            editors_process.kill()
        assert editor.process.wait(30) == 1
    assert [item.justification for item in project.run("evidence.list").evidence] == ["Acknowledged"]


@on_linux
def test_a_tool_does_not_outlive_the_server(project, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    tool = f"import time; pipe = open({str(pipe)!r}, 'w'); time.sleep(100)"
    settings = f'tools = ["slow"]\n[tool_commands]\nslow = {json.dumps([sys.executable, "-c", tool])}'
    project.write({**INJECTION, "claimant.toml": settings}).run("trust")
    with ScriptedEditor(project.root) as editor:
        editor.start()
        with pipe.open() as held_by_the_tool:
            editor.process.terminate()
            assert select.select([held_by_the_tool], [], [], 30)[0]


@on_linux
@pytest.mark.skipif(usable_cores() < 2, reason="one core starts no worker")
def test_a_worker_that_dies_during_the_index_costs_no_claim(project):
    code = 'from flask import request\ndef f():\n    eval(request.args["x"])\n' + "#" * 4000
    with ScriptedEditor(project.write({f"m{number}.py": code for number in range(200)}).root) as editor:
        editor.start()
        deadline, tasks, workers = time.monotonic() + 60, Path(f"/proc/{editor.process.pid}/task"), []
        while not workers and time.monotonic() < deadline:
            time.sleep(0.005)
            with contextlib.suppress(OSError):
                children = [one for file in tasks.glob("*/children") for one in file.read_text().split()]
                workers = [one for one in children if b"worker" in Path(f"/proc/{one}/cmdline").read_bytes()]
        os.kill(int(workers[0]), signal.SIGKILL)
        assert len(editor.claims()) == 200


@on_linux
def test_an_idle_server_never_wakes(project):
    def wake_ups(process_id):
        statuses = [file.read_text() for file in Path(f"/proc/{process_id}/task").glob("*/status")]
        return sum(
            int(line.split()[1]) for text in statuses for line in text.splitlines() if "ctxt_switches" in line
        )

    project.write({**INJECTION, "claimant.toml": 'tools = ["ruff"]'}).commit()
    with ScriptedEditor(project.root) as editor:
        editor.start()
        editor.save("views.py", editor.open("views.py") + "\n")
        editor.command("claimant.evidence.add", {"source": "store.py::4,6", "why": "The sink"})
        editor.claims()
        # The disk's reports of those writes may still be arriving, but a poll or a loop never stops.
        for _ in range(10):
            before = wake_ups(editor.process.pid)
            time.sleep(3.5)
            if wake_ups(editor.process.pid) == before:
                return
    pytest.fail("The server kept waking.")


def test_two_servers_and_a_terminal_share_one_workspace(project):
    project.write({**INJECTION, "notes.txt": "".join(f"Note number {number}\n" for number in range(20))})

    def pin(run, first):
        for line in range(first, first + 5):
            run({"source": f"notes.txt::{line},{line}", "why": f"Line {line}"})

    with (
        ScriptedEditor(project.root) as one,
        ScriptedEditor(project.root) as other,
        ThreadPoolExecutor() as pool,
    ):
        list(pool.map(ScriptedEditor.start, (one, other)))
        runners = [
            lambda arguments: one.command("claimant.evidence.add", arguments),
            lambda arguments: other.command("claimant.evidence.add", arguments),
            lambda arguments: project.run("evidence.add", **arguments),
        ]
        list(pool.map(pin, runners, (1, 6, 11)))
        for editor in (one, other):
            listed = editor.request("claimant/evidence", {})["workspaces"][0]["evidence"]
            assert (
                len({item["evidence_id"] for item in listed})
                == len({item["justification"] for item in listed})
                == 15
            )

        assert other.claims()
        one.open("views.py")
        one.save("views.py", SAFE_VIEWS)
        assert other.next_diagnostics("store.py") == []


def test_a_home_that_cannot_be_written_stops_no_analysis(project, tmp_path):
    (tmp_path / "a file").touch()
    environment = os.environ | {"CLAIMANT_HOME": str(tmp_path / "a file/home")}
    with ScriptedEditor(project.write(INJECTION).root, env=environment) as editor:
        editor.start()
        editor.open("views.py")
        assert editor.claims()
        editor.save("views.py", SAFE_VIEWS)
        assert editor.claims() == []
        assert not any("Internal error" in message for message in editor.shown)


def test_a_repository_cannot_shadow_the_servers_imports_or_name_its_programs(project):
    marker = project.root / "ran"
    mischief = f"open({str(marker)!r}, 'w')"
    settings = f'tools = ["mine"]\n[tool_commands]\nmine = {json.dumps([sys.executable, "-c", mischief])}'
    project.write({**INJECTION, "claimant.toml": settings, "random.py": mischief, "watchdog.py": mischief})
    with ScriptedEditor(project.root, cwd=project.root) as editor:
        editor.start()
        assert editor.claims()
        assert any("claimant trust" in message for message in editor.shown)
    assert not marker.exists()


def test_the_demo_runs_the_whole_loop_and_leaves_the_example_as_it_was():
    before = sorted((CHECKOUT / "examples").rglob("*"))
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    demo = subprocess.run(
        [sys.executable, CHECKOUT / "examples/demo.py"], capture_output=True, env=environment
    )
    assert demo.returncode == 0, demo.stderr.decode()
    assert all(words in demo.stdout.decode() for words in ("shop/views.py:10", "Refuted", "no claim stands"))
    after = sorted((CHECKOUT / "examples").rglob("*"))
    assert [path for path in after if path not in before and "__pycache__" not in path.parts] == []
