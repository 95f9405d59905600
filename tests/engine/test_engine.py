"""The engine as its callers see it: modes, gaps, odd files and the cache."""

import sqlite3
import sys

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Mode
from lsp_server.contracts.progress import Reporter
from lsp_server.engine import second_process
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.languages import lowering
from lsp_server.workspace.snapshot import Snapshot, SourceFile

HEAD = "import os\nfrom flask import request\n"
VIEW = HEAD + "def view():\n    os.system('ls ' + request.args['a'])\n"


class Listener(Reporter):
    def __init__(self):
        self.said = []

    def say(self, message):
        self.said.append(message)


def snapshot(**texts):
    return Snapshot({f"{name}.py": SourceFile.of(text) for name, text in texts.items()})


def found(text, **options):
    return [(f.type, f.basis) for f in Engine(Options(**options)).analyse(snapshot(app=text)).findings]


def test_a_path_runs_from_the_source_to_the_sink_across_files():
    app = HEAD + "from shell import run\ndef view():\n    run(request.args['a'])\n"
    shell = "import os\ndef run(word):\n    command = 'ls ' + word\n    os.system(command)\n"
    (finding,) = Engine(Options()).analyse(snapshot(app=app, shell=shell)).findings
    assert finding.message == "request.args['a'] reaches os.system"
    assert [step.span[:2] for step in finding.paths[0]] == [
        ("app.py", 5),
        ("shell.py", 2),
        ("shell.py", 3),
        ("shell.py", 4),
    ]
    assert (finding.symbol, finding.basis, finding.unknowns) == ("run", "proven", ())


def test_one_claim_holds_the_paths_from_every_source():
    text = (
        HEAD
        + "def run(word):\n    os.system(word)\n"
        + "def one():\n    run(request.args['a'])\ndef two():\n    run(request.form['b'])\n"
    )
    (finding,) = Engine(Options()).analyse(snapshot(app=text)).findings
    assert [path[0].span.start_line for path in finding.paths] == [6, 8]


def test_an_assumed_step_is_named():
    text = HEAD + "import other\ndef view():\n    os.system(other.tidy(request.args['a']))\n"
    (finding,) = Engine(Options()).analyse(snapshot(app=text)).findings
    assert finding.basis == "heuristic"
    assert "other.tidy() has no model" in finding.unknowns[0]


def test_local_input_is_heuristic_until_it_is_declared_untrusted():
    text = "import os, sys\nos.system(sys.argv[1])\n"
    assert found(text) == [("command_injection", "heuristic")]
    assert found(text, untrusted_local_input=True) == [("command_injection", "proven")]


def test_quick_mode_goes_by_shape_alone():
    assert found(VIEW, mode=Mode.QUICK) == [("command_injection", "heuristic")]
    assert found(VIEW.replace("'ls ' + ", ""), mode=Mode.QUICK) == []


def test_a_long_chain_of_calls_is_followed_both_ways():
    down = (
        "".join(f"def down{n}(x):\n    down{n + 1}(x)\n" for n in range(60))
        + "def down60(x):\n    os.system(x)\n"
    )
    up = (
        "".join(f"def up{n}():\n    return up{n + 1}()\n" for n in range(60))
        + "def up60():\n    return request.args['a']\n"
    )
    text = HEAD + down + up + "def view():\n    down0(up0())\n"
    assert found(text) == [("command_injection", "proven")]
    report = Engine(Options(max_depth=5)).analyse(snapshot(app=text))
    assert not report.findings
    assert "depth" in report.gaps[0].reason


def test_a_broken_function_hides_no_other_and_shows_as_a_gap():
    report = Engine(Options()).analyse(snapshot(app=VIEW + "def broken(:\n    pass\n"))
    assert [finding.type for finding in report.findings] == ["command_injection"]
    assert [gap.kind for gap in report.gaps] == ["syntax"]
    assert report.coverage < 1


def test_tests_get_only_claims_with_a_path():
    text = VIEW + "import hashlib\nhashlib.md5(b'')\n"
    report = Engine(Options()).analyse(snapshot(test_app=text))
    assert [finding.type for finding in report.findings] == ["command_injection"]


def test_an_unknown_template_gets_the_nearest_names():
    with pytest.raises(ClaimantError, match="Try sql_injection"):
        found(VIEW, only=("sql_injektion",))


def test_a_remembered_report_is_used_only_for_the_same_files(tmp_path):
    first = Engine(Options(), tmp_path).analyse(snapshot(app=VIEW))
    recalling = Engine(Options(), tmp_path)
    assert recalling.analyse(snapshot(app=VIEW), recall=True) == first
    assert recalling.examine("command_injection", first.findings[0].span).obstacle
    assert not Engine(Options(), tmp_path).analyse(snapshot(app=HEAD), recall=True).findings


def overwrite(file):
    file.write_bytes(b"not a database" * 100)


def damage_entries(file):
    with sqlite3.connect(file) as database:
        database.execute("UPDATE entry SET content = x'00'")
    database.close()


def outdate(file):
    database = sqlite3.connect(file)
    database.execute("PRAGMA user_version = 7")
    database.close()


@pytest.mark.parametrize("harm", [overwrite, damage_entries, outdate])
def test_a_bad_cache_is_rebuilt_with_a_message(tmp_path, harm):
    first = Engine(Options(), tmp_path).analyse(snapshot(app=VIEW))
    harm(tmp_path / "analysis.sqlite")
    for messages in (1, 0):
        listener = Listener()
        assert Engine(Options(), tmp_path).analyse(snapshot(app=VIEW), listener, recall=True) == first
        assert sum("rebuilt" in message for message in listener.said) == messages


def test_a_locked_cache_is_done_without(tmp_path):
    first = Engine(Options(), tmp_path).analyse(snapshot(app=VIEW))
    holder = sqlite3.connect(tmp_path / "analysis.sqlite", isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    listener = Listener()
    assert Engine(Options(), tmp_path).analyse(snapshot(app=VIEW), listener) == first
    holder.close()
    assert len(listener.said) == 1


@pytest.mark.parametrize("program", [sys.executable, "false", "no-such-program"])
def test_workers_change_nothing_even_if_they_die(monkeypatch, program):
    text = VIEW + "    return\n    view()\n"
    files = snapshot(**{f"app{number}": text + "#" * number for number in range(60)})
    alone = Engine(Options()).analyse(files)
    monkeypatch.setattr(lowering, "_in_use", {})
    monkeypatch.setattr(lowering, "_CHARACTERS_PER_WORKER", 1)
    monkeypatch.setattr(lowering, "usable_cores", lambda: 3)
    monkeypatch.setattr(second_process, "usable_cores", lambda: 3)
    monkeypatch.setattr(sys, "executable", program)
    monkeypatch.setattr(second_process, "_FEWEST_CHARACTERS", 1)
    assert Engine(Options()).analyse(files, recall=True) == alone
    assert len(alone.findings) == 120


@pytest.mark.parametrize(("src_is_a_package", "claim"), [(False, "code_injection"), (True, "ssrf")])
def test_a_library_in_its_own_src_folder_is_the_one_that_its_tests_import(src_is_a_package, claim):
    texts = {
        "src/requests/__init__.py": "def get(url):\n    eval(url)\n",
        "tools/view.py": "import requests, flask\ndef view():\n    requests.get(flask.request.args['q'])\n",
        **({"src/__init__.py": ""} if src_is_a_package else {}),
    }
    report = Engine(Options()).analyse(Snapshot({path: SourceFile.of(text) for path, text in texts.items()}))
    assert [finding.type for finding in report.findings] == [claim]
