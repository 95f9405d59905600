"""An edit costs what it changes. The cost is counted in functions solved, never in seconds."""

from dataclasses import replace

import pytest

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import Engine, Options
from tests.engine.test_independence import snapshot

MODULES, VIEWS_PER_MODULE = 10, 10
VIEWS = MODULES * VIEWS_PER_MODULE
FEW = 5
ACCOUNTS = """\
from flask import Flask, request
app = Flask(__name__)
class Account:
    def __init__(self, name):
        self.name = name
        self.shell = 'sh'
    def command(self, argument):
        return self.shell + ' ' + argument
CURRENT = Account('nobody')
def tidy(text):
    return text.strip()
@app.route('/visit')
def visit():
    account = Account(request.args['name'])
    return 'ok'
"""
VIEW = """\
@app.route('/{name}')
def {name}():
    account = Account(request.args['name'])
    os.system(account.command(tidy(account.name)))
    return {name}_audit(CURRENT)
def {name}_audit(account: Account):
    os.system(account.command('audit'))
    return 'ok'
"""
IMPORTS = "import os\nfrom flask import request\nfrom accounts import CURRENT, Account, app, tidy\n"
PROGRAM = {"accounts.py": ACCOUNTS} | {
    f"views{m}.py": IMPORTS + "".join(VIEW.format(name=f"view{m}_{n}") for n in range(VIEWS_PER_MODULE))
    for m in range(MODULES)
}


def edited(path, old, new):
    assert old in PROGRAM[path]
    return snapshot(PROGRAM | {path: PROGRAM[path].replace(old, new, 1)})


@pytest.fixture(params=["running", "restarted"])
def solved_for(request, tmp_path):
    """What an edit costs the engine that has analysed the program, or a new one with that one's cache."""
    engine = Engine(Options(), tmp_path)
    assert engine.analyse(snapshot(PROGRAM)).solved >= 2 * VIEWS
    if request.param == "restarted":
        engine.store()
        engine = Engine(Options(), tmp_path)

    def solved_for(files, *, new_claims=0):
        report = engine.analyse(files)
        assert replace(report, solved=0) == replace(Engine(Options()).analyse(files), solved=0)
        assert sum(one.type == "command_injection" for one in report.findings) == VIEWS + new_claims
        return report.solved

    return solved_for


@pytest.mark.parametrize("target", ["account.unread", "CURRENT.unread", "Account.unread", "app.unread"])
def test_storing_input_in_a_field_that_nobody_reads_costs_little(solved_for, target):
    files = edited("accounts.py", "    return 'ok'", f"    {target} = request.args['q']\n    return 'ok'")
    assert solved_for(files) < 20


def test_storing_input_in_a_global_that_nobody_reads_costs_little(solved_for):
    files = edited(
        "accounts.py", "    return 'ok'", "    global LAST\n    LAST = request.url\n    return 'ok'"
    )
    assert solved_for(files) < 20


def test_storing_input_in_a_field_that_all_read_solves_none_of_the_readers_again(solved_for):
    files = edited("accounts.py", "    return 'ok'", "    CURRENT.shell = request.args['q']\n    return 'ok'")
    assert solved_for(files, new_claims=VIEWS) <= FEW


@pytest.mark.parametrize(
    ("old", "new", "new_claims"),
    [
        ("tidy(account.name)", "'ls'", -1),
        ("command('audit')", "command(request.args['q'])", 1),
        ("    return 'ok'", "    print(account)\n    return 'ok'", 0),
    ],
)
def test_an_edit_inside_one_function_solves_few(solved_for, old, new, new_claims):
    assert 0 < solved_for(edited("views3.py", old, new), new_claims=new_claims) <= FEW


def test_an_edit_that_keeps_a_summary_solves_none_of_the_callers_again(solved_for):
    assert (
        solved_for(edited("accounts.py", "def tidy(text):", "def tidy(text):\n    print('tidying')")) <= FEW
    )


def test_moved_and_unrelated_code_costs_nothing(solved_for):
    empty = "".join(f"def empty{n}(): pass\n" for n in range(100))
    assert solved_for(snapshot({path: "\n" + text for path, text in PROGRAM.items()} | {"e.py": empty})) == 0


class CancelledHalfway(Reporter):
    """Asks for the run to stop once the search is under way."""

    is_stale = False

    def progress(self, title, done, total):
        self.is_stale |= title == "Following data" and total / 2 <= done < total

    def checkpoint(self):
        if self.is_stale:
            raise Cancelled


def test_the_run_after_a_cancelled_one_keeps_its_work():
    files, engine = snapshot(PROGRAM), Engine(Options())
    with pytest.raises(Cancelled):
        engine.analyse(files, CancelledHalfway())

    report, cold = engine.analyse(files), Engine(Options()).analyse(files)

    assert report.findings == cold.findings
    assert FEW < report.solved <= cold.solved / 2 + FEW
