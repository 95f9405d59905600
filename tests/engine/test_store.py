"""An engine that starts from the cache says exactly what a cold one says, and pays for the change alone."""

import contextlib
import os
import random
import sqlite3
from collections import Counter
from dataclasses import replace
from zlib import crc32

import pytest

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.grades import Mode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.spans import Span
from lsp_server.engine import second_process
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.engine.ir import memo, pickling
from lsp_server.engine.languages import lowering
from lsp_server.engine.languages.python import subjects
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.snapshot import Snapshot, SourceFile
from tests.engine.taint.test_incremental import Interrupting
from tests.engine.test_engine import Listener

MODULES = ("a", "b", "c", "pkg/__init__", "pkg/d")
IMPORTED = ("a", "b", "c", "pkg", "pkg.d")
NAMES = ("f", "g", "h")
BODIES = (
    "return x",
    "return None",
    "return request.args['q']",
    "return 'ls'",
    "raise ValueError",
    "os.system({call})",
    "os.system(COMMAND)",
    "return {call}.strip()",
    "y = {call}\n    return y.upper() if x else {call}",
    "{call}\n    print(x)",
    "return Box().{name}(x).strip()",
    "{module}.COMMAND = x",
    "return x\n    print(x)",
    "return (",
)
STATEMENTS = (
    "def {name}(x):\n    {body}",
    "def {name}(x):\n    {body}",
    "def {name}(x):\n    {body}",
    "class Box:\n  def {name}(self, x):\n    {body}",
    "class Crate({module}.Box):\n  def {name}(self, x):\n    {body}",
    "from {module} import {name}",
    "from {module} import Box",
    "from {module} import *",
    "COMMAND = 'ls'",
    "PASSWORD = 'correct-horse-9'",
    "",
)
HEAD = "import os, a, b, c, pkg.d\nfrom flask import request\n"
FUNCTIONS = """\
import os
from shared import COMMAND, find
def run():
    os.system(COMMAND)
def use(key):
    return find(key).strip()
    print(key)
"""
SHARED = "COMMAND = 'ls'\ndef find(key):\n    return None\n"


class Late(Reporter):
    def is_out_of_time(self):
        return True


@pytest.fixture(autouse=True)
def computed(monkeypatch):
    """Counts persistent answers by their first argument. No IR passes between engines in memory."""
    counts, renew = Counter(), memo.Memo._renew

    def counting(self, node, *rest):
        if node.key[0].is_persistent:
            counts[repr(node.key[1])] += 1
        renew(self, node, *rest)

    monkeypatch.setattr(memo.Memo, "_renew", counting)
    monkeypatch.setattr(lowering._in_use, "get", lambda key: None)
    return counts


def snapshot(texts):
    return Snapshot({f"{name}.py": SourceFile.of(text) for name, text in texts.items()})


def project(**changed):
    return snapshot({"shared": SHARED, **{f"app{number}": FUNCTIONS for number in range(20)}, **changed})


def answers(engine, files, reporter=None):
    """The report, and what can be proved of each command."""
    report = engine.analyse(files, reporter or Reporter(), recall=True)
    return replace(report, solved=0), [
        engine.examine("command_injection", Span(path, number, 0, number, len(line)))
        for path, file in sorted(files.files.items())
        for number, line in enumerate(file.lines, 1)
        if "os.system" in line
    ]


def command(folder, files, options=None, reporter=None):
    """As one process does."""
    engine = Engine(options or Options(), folder)
    found = answers(engine, files, reporter)
    engine.store(reporter or Reporter())
    return found


def cold(files):
    return command(None, files)


def files_named(counts):
    return {name for name in project().files if any(f"'{name}'" in key for key in counts)}


def statement(chance):
    text = chance.choice(STATEMENTS).replace("{body}", chance.choice(BODIES))
    while "{call}" in text:
        text = text.replace("{call}", chance.choice(("{module}.{name}(x)", "{name}(x)", "{name}(None)")), 1)
    for field, choices in (("{module}", IMPORTED), ("{name}", NAMES)):
        while field in text:
            text = text.replace(field, chance.choice(choices), 1)
    return text + "\n"


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLAIMANT_SEEDS", "120")) // 20))
def test_edits_restarts_and_cancelled_runs_leave_no_trace(seed, tmp_path):
    chance = random.Random(seed)
    modules = {module: [statement(chance) for _ in range(5)] for module in MODULES}
    editor, claims = Engine(Options(), tmp_path), 0
    for _ in range(25):
        for module in chance.sample(MODULES, chance.choice((1, 1, 2))):
            modules[module][chance.randrange(5)] = statement(chance)
        absent = chance.choice((*MODULES, *[None] * 15))
        files = snapshot({name: HEAD + "".join(lines) for name, lines in modules.items() if name != absent})
        expected = cold(files)
        claims += len(expected[0].findings)
        match chance.randrange(8):
            case 0:
                editor = Engine(Options(), tmp_path)
            case 1:
                with contextlib.suppress(Cancelled):
                    editor.analyse(files, Interrupting(chance.randint(0, 20)))
                editor.store()
            case 2:
                command(tmp_path, files, Options(mode=Mode.QUICK))  # It replaces the stored files' IR.
                continue
        if chance.random() < 0.6:
            assert command(tmp_path, files) == expected
        if chance.random() < 0.6:
            assert answers(editor, files) == expected
            if chance.random() < 0.5:
                editor.store()
    assert claims


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app3", FUNCTIONS.replace("strip", "lower")),
        ("shared", "\n\n" + SHARED),
        ("shared", SHARED + "def added():\n    return 1\n"),
        ("shared", "import json\n" + SHARED),
    ],
)
def test_an_edit_computes_again_only_in_its_file(tmp_path, computed, name, text):
    command(tmp_path, project())
    expected = cold(project(**{name: text}))
    computed.clear()
    engine = Engine(Options(), tmp_path)
    assert replace(engine.analyse(project(**{name: text})), solved=0) == expected[0]
    assert files_named(computed) <= {f"{name}.py"}


def test_proofs_and_subjects_of_other_files_need_no_parsing(tmp_path, computed, monkeypatch):
    command(tmp_path, project())
    files, parsed, parse = project(app3=FUNCTIONS + "x = 1\n"), [], subjects.parse
    expected = cold(files)
    monkeypatch.setattr(subjects, "parse", lambda text: parsed.append(text) or parse(text))
    computed.clear()
    assert command(tmp_path, files) == expected
    # A proof about `shared` reads each file that mentions it.
    assert files_named(computed) == {"app3.py", "shared.py"}
    assert parsed == [files.files["app3.py"].text]


def test_the_second_process_has_its_answers_stored(tmp_path, computed, monkeypatch):
    monkeypatch.setattr(second_process, "is_worthwhile", lambda program, _: not program.memo.records.graph)
    command(tmp_path, project())
    shared_work = computed.total()
    computed.clear()
    files = project(app3=FUNCTIONS + "x = 1\n")
    found = command(tmp_path, files)
    assert files_named(computed) == {"app3.py", "shared.py"}
    monkeypatch.setattr(second_process, "is_worthwhile", lambda *_: False)
    computed.clear()
    assert found == cold(files)
    assert shared_work < computed.total()


def older_commit(folder):
    engine = Engine(Options(), folder)
    for files in (
        project(),
        snapshot({"shared": "", **{f"old{n}": FUNCTIONS for n in range(20)}}),
        project(),
    ):
        answers(engine, files)
    engine.store()


def late_run(folder):
    engine = Engine(Options(), folder)
    assert engine.analyse(project(shared=SHARED.replace("None", "key")), Late()).coverage < 1
    engine.store()


def other_claim_types(folder):
    command(folder, project(), Options(only=("xss",), max_depth=3))


def two_at_once(folder):
    engines = [Engine(Options(), folder) for _ in range(2)]
    for engine, files in zip(engines, (project(shared=""), project(app3="")), strict=True):
        engine.analyse(files)
    for engine in engines:
        engine.store()


@pytest.mark.parametrize("between", [older_commit, late_run, other_claim_types, two_at_once])
def test_the_working_tree_keeps_its_answers(tmp_path, computed, between):
    command(tmp_path, project())
    between(tmp_path)
    files = project(app3=FUNCTIONS + "x = 1\n")
    expected = cold(files)
    computed.clear()
    assert replace(Engine(Options(), tmp_path).analyse(files), solved=0) == expected[0]
    assert files_named(computed) == {"app3.py"}


def test_a_small_edit_writes_little(tmp_path):
    command(tmp_path, project())
    with contextlib.closing(sqlite3.connect(tmp_path / "analysis.sqlite", isolation_level=None)) as database:
        database.execute("UPDATE entry SET renewed_at = 0")
        command(tmp_path, project(app3=FUNCTIONS + "x = 1\n"))
        written, rows = database.execute("SELECT sum(renewed_at > 0), count(*) FROM entry").fetchone()
    assert written < rows / 10


@pytest.mark.parametrize("row", ["values 0", "graph 0", "listings"])
@pytest.mark.parametrize("harm", ["expired", "torn", "outdated"])
def test_a_bad_row_changes_no_answer(tmp_path, monkeypatch, row, harm):
    monkeypatch.delenv("CLAIMANT_STRICT")
    command(tmp_path, project())
    with contextlib.closing(sqlite3.connect(tmp_path / "analysis.sqlite")) as database, database:
        where = f"WHERE substr(name, -{len(row)}) = CAST('{row}' AS BLOB)"
        empty = pickling.dumps({})
        statement, values = {
            "expired": ("DELETE FROM entry", ()),
            "torn": ("UPDATE entry SET content = ?", (empty,)),
            "outdated": ("UPDATE entry SET content = ?, checksum = ?", (empty, crc32(empty))),
        }[harm]
        assert database.execute(f"{statement} {where}", values).rowcount == 1
    for files in (project(app3=""), project(app4="")):
        assert command(tmp_path, files) == cold(files)


def test_values_that_cannot_be_decoded_are_computed_again(tmp_path, monkeypatch):
    monkeypatch.delenv("CLAIMANT_STRICT")
    write = DiskCache.write_group

    def garbled(self, group, rows, *rest):
        write(self, group, {name: b"?" if "values" in name else row for name, row in rows.items()}, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(DiskCache, "write_group", garbled)
        command(tmp_path, project())
    for messages, files in ((1, project(app3="")), (0, project(app4=""))):
        listener = Listener()
        assert command(tmp_path, files, reporter=listener) == cold(files)
        assert sum("rebuilt" in message for message in listener.said) == messages
