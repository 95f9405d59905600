import re
from pathlib import Path

import pytest

from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options
from lsp_server.workspace.snapshot import Snapshot, SourceFile

CASES = Path(__file__).with_name("cases")
MARK = re.compile(r"# (proven|inferred|heuristic): (\w+) ?(.*)")
DEFAULT = ("null_deref", "dead_code")


def snapshot(**texts):
    return Snapshot({f"{name}.py": SourceFile.of(text) for name, text in texts.items()})


@pytest.mark.parametrize("case", sorted(CASES.glob("*.py")), ids=lambda path: path.stem)
def test_claims_are_as_marked(case):
    text = case.read_text(encoding="utf-8")
    marks = {n: mark.groups() for n, line in enumerate(text.split("\n"), 1) if (mark := MARK.search(line))}
    report = Engine(Options(only=(*DEFAULT, *(kind for _, kind, _ in marks.values())))).analyse(
        snapshot(app=text)
    )
    assert not report.gaps
    found = sorted((f.span.start_line, f.basis.value, f.type) for f in report.findings)
    assert found == [(line, basis, kind) for line, (basis, kind, _) in marks.items()]
    assert all(marks[f.span.start_line][2] in f.message for f in report.findings)


def test_a_path_crosses_files_and_follows_an_edit():
    engine = Engine(Options(only=DEFAULT))
    app = "from store import find\n\ndef show(key):\n    user = find(key)\n    return user.name\n"
    store = "def find(key):\n    if key < 0:\n        return None\n    return load(key)\n"
    (finding,) = engine.analyse(snapshot(app=app, store=store)).findings
    assert finding.message == "`user` can be None when its attribute `name` is read"
    assert [step.span[:2] for step in finding.paths[0]] == [("store.py", 3), ("app.py", 4), ("app.py", 5)]
    assert not engine.analyse(
        snapshot(app=app, store=store.replace("return None", "raise KeyError"))
    ).findings


def test_dead_code_spans_whole_statements():
    text = "def f(a):\n    return a\n    if a:\n        g(a)\n    pass\n\n# later\ndef g(a): pass\n"
    (finding,) = Engine(Options(only=DEFAULT)).analyse(snapshot(app=text)).findings
    assert (finding.span[1:], finding.symbol) == ((3, 4, 5, 8), "f")


def test_by_default_there_are_no_constant_facts_and_no_dead_code_in_tests():
    text = "def f():\n    a = 1 + 1\n    return\n    f()\n"
    findings = Engine(Options()).analyse(snapshot(app=text, test_app=text)).findings
    assert [(finding.span.file_path, finding.type) for finding in findings] == [("app.py", "dead_code")]


def test_a_test_may_count_on_the_code_under_test_but_not_on_its_own_none():
    store = "def find(key):\n    if key < 0:\n        return None\n    return load(key)\n"
    test = "from store import find\ndef test(key):\n    find(key).name\n    mine = None\n    mine.name\n"
    test += "import re\ndef test_page(page):\n    re.search('a', page).group()\n"
    findings = Engine(Options()).analyse(snapshot(store=store, test_store=test)).findings
    assert [finding.span.start_line for finding in findings] == [5]
