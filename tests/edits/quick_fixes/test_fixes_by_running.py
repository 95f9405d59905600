"""Generated programs, run before and after their quick fixes. `CLAIMANT_FIX_SEEDS="3 4 5"` tries others."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from itertools import product

import pytest

from tests.edits.quick_fixes.fixing import Running, fix_all, function
from tests.edits.quick_fixes.programs import code_of, fixed_cases, generate, inputs, pieces
from tests.history.databases import new_database

SEEDS = os.environ.get("CLAIMANT_FIX_SEEDS", "1 2").split()

SCHEMA = """CREATE TABLE t (id INTEGER, name TEXT, size NUMERIC, loose TEXT);
INSERT INTO t VALUES (1, 'x', 2, '2'), (2, 'x', 2.5, '02'), (3, 'd/x', 10, 'name'), (4, 'y', -3, 'None'),
    (5, 'x y', 1000, '100%'), (6, 'o''x', 7, 'what?'), (7, 'secret', 5000, 'secret')"""
SQL_HEADER = f'''\
import sqlite3
from pathlib import PurePath

from flask import request

SCHEMA = """{SCHEMA}"""
db = sqlite3.connect(":memory:")
'''
QUERIES = pieces(
    [
        "SELECT id FROM t WHERE name = '<<word>>'",
        "select id from t where name LIKE '%<<word>>%' AND loose NOT LIKE '100%' AND id < 7;",
        "SELECT id FROM t WHERE lower(name) = lower('<<word>>') AND loose <> 'what?'",
        "SELECT id FROM t WHERE name IN ('<<word>>', 'y')",
        "SELECT id FROM t\nWHERE name = 'o''<<word>>' OR name = 'd/' || '<<word>>'",
        "SELECT id FROM t WHERE name = '<<word>>' ORDER BY id LIMIT <<count>>",
        "SELECT id FROM t WHERE t.id = <<count>>",
        "SELECT id FROM t WHERE size >= <<number>> AND id < 7",
        "SELECT id FROM t WHERE size = <<number>>",
        "SELECT id FROM t WHERE size * 2 BETWEEN <<number>> AND 20",
        "SELECT name FROM t GROUP BY name HAVING COUNT(*) = <<count>>",
        "INSERT INTO t (id, name, size) VALUES (<<count>>, '<<word>>', <<number>>)",
        "INSERT INTO t VALUES (9, '{<<word>>}', 1, '<<number>>')",
        "UPDATE t SET loose = '<<word>>', size = <<number>> WHERE id = 1",
        "DELETE FROM t WHERE name = '<<word>>' <<own>>",
    ],
    [
        "SELECT id FROM t WHERE name = <<word>>",
        "SELECT id FROM t WHERE loose = <<number>>",
        "SELECT id FROM t WHERE id IN (<<count>>)",
        "SELECT id FROM t WHERE size / <<count>> = 5",
        "SELECT id FROM t WHERE id = -<<count>>",
        "SELECT id FROM t WHERE id = 0<<count>>",
        "SELECT id FROM t WHERE id < 7 ORDER BY <<count>>",
        "SELECT '<<word>>' FROM t WHERE id = 1",
        'SELECT id FROM t WHERE name = "<<word>>"',
        "SELECT id FROM t WHERE name = '<<word>>' -- Isn't it?",
        "SELECT id FROM t WHERE loose = <<column>> AND name = '<<word>>'",
        "SELECT id FROM t WHERE size > <<column>> AND name = '<<word>>'",
        "INSERT INTO t (id, size) VALUES (<<count>>)",
    ],
)
SQL_VARIABLES = {
    "word": inputs(
        "word",
        '"\'" + $ + "\'"',
        '$.replace("\'", "\'\'")',
        "\"', '\".join([$, 'y'])",
        "PurePath('d') / $",
        "'d/' + $",
        "\"o''\" + $",
        "request.args.get('absent') or \"o''x\"",
        "request.args.get('absent')",
        "request.json['count']",
    ),
    "count": inputs(
        "count", "', '.join([$, $])", "$ + ' + 1'", "request.args.get('absent', 'size')", "int($)"
    ),
    "number": pieces(
        ["request.args['number']"], ["request.args.get('absent', 2.5)", "request.json['number']"]
    ),
    "own": pieces(
        ["''", "'AND id < 2'", "'AND id > 1' if request.args.get('absent') else ''"],
        ["\"AND loose LIKE '%2'\"", "'-- No more.'", "' '.join(['AND', 'id % 2 = 0'])"],
    ),
    "column": pieces([], ["'id'", "'name'", "'NULL'"]),
}
BENIGN_VALUES = [
    {"word": word, "count": count, "number": number}
    for word, count, number in [("x", "2", "2"), ("x y", "1", "2.5"), ("", "02", "-3"), ("_", "3", "1e3")]
]
HOSTILE_VALUES = [
    {"word": "' OR name = 'secret", "count": "2", "number": "2"},
    {"word": "z') OR id = 7 OR name IN ('", "count": "2", "number": "2"},
    {"word": "x", "count": "0 OR id = 7", "number": "0 OR id = 7"},
    {"word": "x", "count": "(SELECT 7)", "number": "(SELECT size FROM t WHERE id = 7)"},
]


def outcome(running, name, given, connect):
    """What the function returns, and the table afterwards, with the type of each value."""
    with connect() as db:
        running.names["db"] = db
        result = running.call(name, given)
        if isinstance(result, Exception):
            return result
        text, cursor = result if isinstance(result, tuple) else ("", result)
        columns = [column[0] for column in cursor.description or ()]
        rows = cursor.fetchall() if columns else cursor.rowcount
        return text, columns, rows, repr(db.execute("SELECT * FROM t ORDER BY id, name").fetchall())


def compare_queries(project, seed, header, connect):
    sinks = ["db.execute($)", "db.cursor().execute($)"]
    program, plain = generate(seed, header, QUERIES, SQL_VARIABLES, sinks)
    before, after, names, text = fixed_cases(project, program, plain)
    compared = 0
    for name, given in product(names, BENIGN_VALUES):
        if not isinstance(expected := outcome(before, name, given, connect), Exception):
            assert outcome(after, name, given, connect) == expected, code_of(name, program, text)
            compared += 1
    assert compared >= 2 * len(names)

    def leaks(running, name, given):
        """Row 7 is selected, deleted or copied."""
        found = outcome(running, name, given, connect)
        if isinstance(found, Exception):
            # What is no number is refused. A query that fails to parse has taken input for SQL.
            assert running is before or "syntax error" not in str(found), code_of(name, text)
            return False
        return (isinstance(found[2], list) and (7,) in found[2]) or found[3].count("5000") != 1

    assert any(leaks(before, name, given) for name, given in product(names, HOSTILE_VALUES))
    for name, given in product(names, HOSTILE_VALUES):
        assert not leaks(after, name, given), code_of(name, text)


@pytest.mark.parametrize("seed", SEEDS)
def test_queries_on_sqlite(project, seed):
    def connect():
        db = sqlite3.connect(":memory:")
        db.executescript(SCHEMA)
        return closing(db)

    compare_queries(project, seed, SQL_HEADER, connect)


@pytest.mark.parametrize("seed", SEEDS)
def test_queries_on_postgresql(project, seed):
    if not (server := os.environ.get("CLAIMANT_TEST_POSTGRES")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("CLAIMANT_TEST_POSTGRES names no server")
    import psycopg

    with new_database(server) as url, psycopg.connect(url, autocommit=True) as db:
        db.execute(SCHEMA)

        @contextmanager
        def connect():
            with db.transaction(force_rollback=True):
                yield db

        header = SQL_HEADER.replace("sqlite3", "psycopg").replace('db = psycopg.connect(":memory:")', "")
        header += f"db = psycopg.connect({url!r})\ndb.close()\n"
        compare_queries(project, seed, header, connect)


SHELL_HEADER = """\
"Commands."
import os
import subprocess
from pathlib import PurePath

from flask import request
"""
COMMANDS = pieces(
    [
        "cat <<word>>",
        "cat '<<word>>' \"d/<<word>>\"",
        "ls -d d/<<word>>* 2>&1",
        "grep <<own>> <<word>> <<files>>",
        "grep -e <<word>> -c notes.log",
        'grep -i "<<word>> y" notes.log | sort | head -1',
        "head -n <<count>> -- <<word>>",
        "cd d && wc -l <<word>>; echo done",
        "echo 'Hello, <<word>>!' > a.out && cat a.out",
        "grep -c <<word>> < notes.log",
    ],
    [
        "grep <<word>> -c notes.log",
        "grep -f <<word>> notes.log",
        "grep --regexp <<word>> notes.log",
        "head -<<count>> notes.log",
        "echo echo <<word>> | sh",
        "echo echo <<word>> > a.out; sh a.out",
        "echo $(echo <<word>>)",
        "echo `echo <<word>>`",
        "echo \\<<word>>",
        "echo # <<word>>",
        "sh -c 'cat <<word>>'",
        "eval cat <<word>>",
        "env cat <<word>>",
        "find <<word>> -type f",
        "echo x | xargs echo <<word>>",
        "tar -cf out <<word>>",
        "echo x > <<word>>.out",
        "cat $PWD/<<word>>",
    ],
)
SHELL_VARIABLES = {
    "word": inputs(
        "word",
        "$ + ' notes.log'",
        "$ + '*'",
        "'\"' + $ + '\"'",
        "'~/' + $",
        r"'\x24PWD/' + $",
        "os.path.join('d', $)",
        "PurePath('d') / $",
        "' '.join([$, $])",
        "request.args.get('absent', '')",
        "request.args.get('absent', '*.log')",
        "request.args.get('absent', '-n')",
        "request.args.get('absent')",
    ),
    "count": inputs("count", "request.args.get('absent', 1)", "int($)"),
    "own": pieces(
        ["'-c -i'", "'-v' if request.args.get('absent') else ''", "'-m 1'"], ["' '.join(['-c', '-i'])"]
    ),
    "files": pieces(["'*.log'", "'notes.log x'", "'~/notes.log'"], ["'notes.log -c'", "'{x,y}'"]),
}
FILES = {"x": "one\ntwo\n", "y.z": "three\n", "d/x": "four\n", "d/y.z": "", "notes.log": "x y\nX\ny.z y\n"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("seed", SEEDS)
def test_commands(project, seed, tmp_path, monkeypatch):
    sinks = [
        "subprocess.getoutput($)",
        "subprocess.run($, shell=True, capture_output=True, text=True, input='').stdout",
    ]
    program, plain = generate(seed, SHELL_HEADER, COMMANDS, SHELL_VARIABLES, sinks)
    before, after, names, text = fixed_cases(project, program, plain)
    folder = tmp_path / "files"
    monkeypatch.setenv("HOME", str(folder))

    def run(running, name, word, count="1"):
        """What it returns, and whether it ran `touch`."""
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "d").mkdir(parents=True)
        for path, content in FILES.items():
            (folder / path).write_text(content)
        monkeypatch.chdir(folder)
        return repr(running.call(name, {"word": word, "count": count})), any(folder.rglob("touched"))

    for name, word in product(names, ["x", "y.z"]):
        assert run(after, name, word) == run(before, name, word), code_of(name, program, text)
    hostile = ["x x; touch touched #", "x' x; touch touched #", '$(touch touched)"', "x x\ntouch touched\n"]
    assert any(run(before, name, word)[1] for name, word in product(names, hostile))
    for name in names:
        assert not any(run(after, name, word, word)[1] for word in hostile), code_of(name, text)
        assert "Free Software" not in run(after, name, "--version")[0], code_of(name, text)


LOADS = pieces(
    [
        "yaml.load($, Loader=yaml.Loader)",
        "yaml.load($, yaml.UnsafeLoader)",
        "yaml.load(stream=$, Loader=yaml.FullLoader)",
        "yaml.load($, Loader=yaml.CLoader)",
        "yaml.load($, Loader=Stock)",
        "yaml.unsafe_load($)",
        "list(yaml.full_load_all($))",
        "list(yaml.load_all($, Loader=yaml.Loader))",
    ],
    [
        "yaml.load($, Loader=Ordered)",
        "yaml.load($, Ordered)",
        "list(yaml.load_all($, Loader=Ordered))",
        "yaml.load($, Loader=Ordered if request.args else yaml.Loader)",
        "yaml.load($, **{'Loader': Ordered})",
        "yaml.load($, *[Ordered])",
    ],
)
YAML_HEADER = """\
import yaml
from flask import request
from yaml import Loader as Stock


class Ordered(yaml.Loader):
    def construct_mapping(self, node, deep=False):
        return dict(sorted(super().construct_mapping(node, deep).items()))
"""


def test_loaders(project):
    program = YAML_HEADER + "".join(
        function(f"case_{number}", "return " + load.code.replace("$", "request.args['text']"))
        for number, load in enumerate(LOADS)
    )
    text, offered = fix_all(project, program)
    assert [offered.get(f"case_{number}", False) for number in range(len(LOADS))] == [
        one.is_plain for one in LOADS
    ]
    before, after = Running(program), Running(text)
    for name in filter(offered.get, offered):
        for document in ("b: [1, 2.5, null]\na: 2001-01-01", "a: &x {k: !!set {y}}\nb: *x"):
            expected = before.call(name, {"text": document})
            assert not isinstance(expected, Exception)
            assert repr(after.call(name, {"text": document})) == repr(expected)
        hostile = {"text": "!!python/name:builtins.len"}
        assert before.call(name, hostile) in (len, [len])
        assert type(after.call(name, hostile)).__name__ == "ConstructorError"
