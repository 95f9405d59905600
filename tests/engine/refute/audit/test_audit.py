import random
import sys
import textwrap
from itertools import product
from types import SimpleNamespace

import pytest

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Basis, Mode
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile

pytest.importorskip("z3")

APP = """
import os
from flask import Flask, request
app = Flask(__name__)

def run(command):
    os.system(command)

@app.route("/")
def view():
    q, mode, n = request.args["q"], request.args.get("mode"), int(request.args["n"])
{}
"""


def findings_in(body, kind="command_injection", mode=Mode.AUDIT):
    text = APP.format(textwrap.indent(body, "    "))
    report = Engine(Options(mode=mode, only=(kind,))).analyse(Snapshot({"app.py": SourceFile.of(text)}))
    assert not report.gaps
    return report.findings


def audited(*arguments, **options):
    (finding,) = findings_in(*arguments, **options)
    return finding


@pytest.mark.parametrize(
    "body",
    [
        "if n > 5 and n < 6: os.system(q)",
        "if n * 2 == 7: os.system(q)",
        "c = q if n > 9 else 'ls'\nif n < 0: os.system(c)",
        "c = q if n % 2 == 0 else 'ls'\nif n % 4 == 1: os.system(c + ' -l')",
        "if len(mode) < 2 and mode == 'long': os.system(q)",
        "if mode.startswith('a') and mode == 'b': os.system(q)",
    ],
)
def test_an_infeasible_path_is_refuted(body):
    assert audited(body, mode=Mode.DEEP).refutation is None
    assert "cannot all hold" in audited(body).refutation


@pytest.mark.parametrize(
    "body",
    [
        "if n > 5 and n < 3: run(q)\nrun(stored())",
        "c = stored()\nif n > 1: c = request.args['c']\nif n < 1: os.system(c)",
    ],
)
def test_a_sink_that_other_values_reach_stands_without_its_path(body):
    finding = audited(body)
    assert (finding.refutation, finding.basis) == (None, Basis.INFERRED)
    assert "Z3 rules out the paths shown" in finding.unknowns[-1]


@pytest.mark.parametrize(
    "body",
    [
        "x = float(mode)\nif x > 5 and x < 6: os.system(q)",
        "x = float(mode)\nif not x > 5 and not x <= 5: os.system(q)",
        "if n > 5:\n    n -= 9\n    if n < 3: os.system(q)",
        "if n > 5 and n < 3: run(q)\nrun(q)",
        "c = 'ls'\nfor i in range(n):\n    if i > 0: os.system(c)\n    if i < 1: c = q",
        "c = 'ls'\nfor i in range(n):\n    if i > 0: os.system(c)\n    if i < 1: c = request.args['c']",
        "todo = load()\nif todo:\n    todo.clear()\n    if not todo: os.system(q)",
        "if app.size > 5:\n    shrink()\n    if app.size < 3: os.system(q)",
        "if roll() > 5 and roll() < 3: os.system(q)",
        "assert n > 5\nif n < 3: os.system(q)",
        "c = q\ntry:\n    check()\n    c = 'ls'\nexcept OSError:\n    pass\nos.system(c)",
        "parts = ['ls']\nif n > 1: parts.append(q)\nos.system(' '.join(parts))",
        "if n // -2 == -1 and n == 1: os.system(q)",
        "state = vars(app)\nif not state:\n    load()\n    if state: os.system(q)",
        "if n == 1:\n    later = (os.system(q) for _ in mode if n == 2)\n    n = 2\n    list(later)",
    ],
)
def test_a_near_miss_stands(body):
    assert audited(body).refutation is None


@pytest.mark.parametrize(
    ("between", "is_refuted"), [("pass", True), ("app.drain()", False), ("drain()", False)]
)
def test_a_call_may_empty_an_argument_between_two_tests(between, is_refuted):
    work = f"def work(todo, c):\n    if todo:\n        {between}\n        if not todo: os.system(c)\n"
    assert bool(audited(f"{work}work(load(), q)").refutation) == is_refuted


@pytest.mark.parametrize(
    ("body", "example"),
    [
        ("os.system(q)", "any input"),
        ("if n * 3 == 21 and mode == 'a\\\\u{41}é': run(q)", "in view, `mode` is 'a\\\\u{41}é', `n` is 7"),
        ("if not is_admin(): return\nos.system(q)", "in view, `is_admin()` is true"),
    ],
)
def test_a_feasible_path_gets_a_satisfying_input(body, example):
    assert f"a satisfying input, from Z3: {example}" in audited(body).assumptions


@pytest.mark.parametrize("test", ["size > 5 and size + 1 < 3", "n * 0.5 > 3", "n ** 2 == 9"])
def test_no_input_is_made_up_for_arithmetic_that_is_not_worked_out(test):
    finding = audited(f"size = load()\nif {test}: os.system(q)")
    assert finding.refutation is None
    assert not any("satisfying input" in one for one in finding.assumptions)
    assert any("cannot do their arithmetic" in one for one in finding.unknowns)


def random_statements(chance, depth=2):
    def test():
        number = chance.choice(["n", "n % 3", "n // 2", "n * -2 + 1", "len(mode)"])
        numeric = f"{number} {chance.choice(['<', '<=', '==', '!=', '>', '>='])} {chance.randint(-2, 3)}"
        return chance.choice([numeric, numeric, "mode == 'a'", "not mode", "mode in ('a', 'bb')", "n"])

    lines = []
    for _ in range(2):
        if depth and chance.random() < 0.7:
            head = chance.choice([f"if {test()}:", f"if {test()} and {test()}:", "for _ in range(2):"])
            lines += [head, textwrap.indent(random_statements(chance, depth - 1), "    ")]
        else:
            lines.append(chance.choice(["c = q", "c = q", "c = 'ls'", "n -= 2", "mode += 'b'"]))
    return "\n".join(lines)


def test_no_path_that_a_run_takes_is_refuted():
    outcomes = set()
    for seed in range(40):
        chance = random.Random(seed)
        body = f"c = 'ls'\n{random_statements(chance)}\nif n == {seed % 5 - 2} and mode: os.system(c)"
        commands = []
        for n, mode in product(range(-6, 20), ("", "a", "b", "bb", "ccc", "dddd")):
            exec(body, {"q": "marked", "n": n, "mode": mode, "os": SimpleNamespace(system=commands.append)})
        is_refuted = any(finding.refutation for finding in findings_in(body))
        assert not (is_refuted and "marked" in commands), body
        outcomes.add((is_refuted, "marked" in commands))
    assert {(True, False), (False, True)} <= outcomes


def test_none_is_audited_too():
    body = "def f(a, b):\n    item = None\n    if a {} b: item = make()\n"
    body += "    if a < b and b < 0 and a > {}: item.run()"
    assert audited(body.format("==", 0), "null_deref", Mode.DEEP).refutation is None
    assert "cannot all hold" in audited(body.format("==", 0), "null_deref").refutation
    assert any(
        "`a` is -2, `b` is -1" in one for one in audited(body.format("==", -3), "null_deref").assumptions
    )


def test_without_z3_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    with pytest.raises(ClaimantError, match="z3-solver"):
        audited("os.system(q)")
