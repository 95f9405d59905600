"""A claim's basis follows from its assumptions, and its severity from the harm that it can do."""

import pytest

from lsp_server.engine.api import Engine, Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile

HEAD = "import os, sqlite3, sys\nfrom flask import make_response, request\n"
READER = """
def show():
    store = sqlite3.connect("a.db")
    row = store.execute("SELECT body FROM shop_note WHERE id = ?", [request.args["a"]]).fetchall()
    return make_response("<p>" + row[0])
"""


def only_finding(text, others=None, **options):
    files = {"app.py": HEAD + text} | (others or {})
    snapshot = Snapshot({path: SourceFile.of(content) for path, content in files.items()})
    (finding,) = Engine(Options(**options)).analyse(snapshot).findings
    return finding


@pytest.mark.parametrize(
    ("call", "severity", "ending"),
    [
        ("open(request.args['a'])", "high", "reaches open"),
        ("os.path.isfile(request.args['a'])", "low", "but it only tests the file"),
        ("make_response().headers.set('A', request.args['a'])", "low", "refuses line breaks"),
        ("os.system(sys.argv[1])", "medium", "but the source is local"),
    ],
)
def test_severity_follows_harm(call, severity, ending):
    finding = only_finding(f"def view():\n    {call}\n")
    assert finding.severity == severity
    assert finding.message.endswith(ending)


def test_untrusted_local_input_fails_a_check_but_is_not_critical():
    finding = only_finding("os.system(sys.argv[1])\n", untrusted_local_input=True)
    assert (finding.basis, finding.severity) == ("proven", "high")


@pytest.mark.parametrize(
    ("variable", "sink", "severity"),
    [
        ("SETTINGS", "open", "low"),
        ("app_config", "open", "low"),
        ("CONFIRMED", "open", "high"),
        ("SETTINGS", "os.system", "critical"),
    ],
)
def test_a_setting_may_name_a_file_but_not_a_command(variable, sink, severity):
    text = f"""
{variable} = {{}}
def change(): {variable}["a"] = request.form["a"]
def use(): {sink}({variable}["a"])
"""
    assert only_finding(text).severity == severity


def test_a_setting_does_not_lower_a_claim_that_other_input_reaches():
    text = """
SETTINGS, LAST = {}, {}
def a(): SETTINGS["x"] = request.form["a"]
def b(): SETTINGS["x"] = request.form["b"]
def c(): SETTINGS["x"] = request.form["c"]
def d():
    given = request.form["d"]
    LAST["x"] = given.strip()
def use(): open(SETTINGS["x"] or LAST["x"])
"""
    finding = only_finding(text)
    assert (finding.severity, finding.message) == ("high", 'request.form["d"] reaches open')


@pytest.mark.parametrize(
    ("test", "basis"), [("True", "inferred"), ("rules.accepts(name)", "heuristic")], ids=["one", "two"]
)
def test_two_kinds_of_assumption_make_a_claim_heuristic(test, basis):
    text = f"""
import rules
LAST = {{}}
def change(): LAST["a"] = request.form["a"]
def use():
    name = LAST["a"]
    if {test}:
        os.system(name)
"""
    assert only_finding(text).basis == basis


@pytest.mark.parametrize(
    ("path", "writer", "basis"),
    [
        (
            "store.py",
            "def add(db): db.execute('insert or replace into \"shop_note\" values (?)')",
            "inferred",
        ),
        ("store.py", "def edit(db): db.execute('UPDATE main.shop_note SET body = ?')", "inferred"),
        ("store.py", "def add(db, table): db.execute(f'INSERT INTO {table} VALUES (?)')", "inferred"),
        ("store.py", "import orm\nclass Note(orm.Model): pass\ndef add(): Note().save()", "inferred"),
        ("store.py", "import orm\nclass Note(orm.Model): pass", "heuristic"),
        ("store.py", "def add(db): db.execute('INSERT INTO shop_item VALUES (?)')", "heuristic"),
        ("store.py", "HELP = 'update shop_note when you can'", "heuristic"),
        ("tests/test_a.py", "def add(db): db.execute('INSERT INTO shop_note VALUES (?)')", "heuristic"),
        (
            "management/commands/a.py",
            "def add(db): db.execute('INSERT INTO shop_note VALUES (?)')",
            "heuristic",
        ),
    ],
)
def test_a_stored_value_counts_only_if_the_application_can_write_it(path, writer, basis):
    assert only_finding(READER, {path: writer + "\n"}).basis == basis


def test_a_writer_that_is_added_later_is_noticed():
    engine, reader = Engine(Options()), {"app.py": SourceFile.of(HEAD + READER)}
    writer = {"store.py": SourceFile.of("def add(db): db.execute('INSERT INTO shop_note VALUES (?)')\n")}
    bases = [engine.analyse(Snapshot(files)).findings[0].basis for files in (reader, reader | writer, reader)]
    assert bases == ["heuristic", "inferred", "heuristic"]
