"""In `cases/`, each weak hash or random value is marked `low`, or with its basis and use (model-labelled)."""

import re
from pathlib import Path

import pytest

from lsp_server.engine.api import Engine, Options
from tests.engine.test_independence import marked_case, snapshot

MARK = re.compile(r"# (low|proven|inferred):? ?(.*)")
WEAK = Options(only=("weak_hash", "weak_random"))
MAKER = "import random\ndef draw():\n    return random.random()\n"
USER = "from maker import draw\ndef view():\n    token = draw()\n"


@pytest.mark.parametrize("folder", sorted(Path(__file__).with_name("cases").iterdir()), ids=lambda p: p.name)
def test_severity_is_as_marked(folder):
    texts = marked_case(folder)
    marks = {
        (path, number): mark.groups()
        for path, text in texts.items()
        for number, line in enumerate(text.split("\n"), 1)
        if (mark := MARK.search(line))
    }
    findings = {one.span[:2]: one for one in Engine(WEAK).analyse(snapshot(texts)).findings}

    grades = {
        place: one.basis if one.severity == "medium" else one.severity for place, one in findings.items()
    }
    assert grades == {place: grade for place, (grade, _) in marks.items()}
    assert [one.message for place, one in findings.items() if marks[place][1] not in one.message] == []
    assert {one.basis for one in findings.values() if one.severity == "low"} == {"proven"}


def test_severity_follows_the_edits_of_a_caller_in_another_file(tmp_path):
    steps = [
        ({}, "low"),
        ({"views.py": USER}, "medium"),
        ({"views.py": USER.replace("token", "delay")}, "low"),
        ({"views.py": "\n\n" + USER}, "medium"),
        ({"tests/test_maker.py": USER}, "low"),
    ]
    running = Engine(WEAK)
    for files, severity in steps:
        code, restored = snapshot({"maker.py": MAKER, **files}), Engine(WEAK, tmp_path)
        (finding,) = running.analyse(code).findings
        assert finding.severity == severity
        assert restored.analyse(code).findings == Engine(WEAK).analyse(code).findings == (finding,)
        restored.store()


def test_a_value_that_is_not_followed_to_its_end_says_so():
    chain = "".join(f"def step{n}():\n    return step{n + 1}()\n" for n in range(9))
    text = f"{MAKER}{chain}step9 = draw\ndef view():\n    token = step0()\n"
    (finding,) = Engine(WEAK).analyse(snapshot({"app.py": text})).findings
    assert (finding.severity, finding.unknowns) == ("low", ("The value was not followed to all of its uses",))
