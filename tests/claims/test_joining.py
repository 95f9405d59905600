"""A wide span does not make one claim of two expressions."""

import json

import pytest


def standing(project, code, **options):
    project.write({"app.py": code})
    claims = project.run("check", **options).claims
    return sorted((claim.location.start_line, *claim.claimants) for claim in claims if not claim.suppressed)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (
            'def connect(password="Birch2031"):\n    token = "Rowan2031"\n',
            [(1, "bandit:B107", "ruff:S107"), (2, "claimant:hardcoded_secret", "bandit:B105", "ruff:S105")],
        ),
        (
            'def connect(\n    user="ada",\n    password="ada",\n    secret="Aspen2031",\n): ...\n',
            [(3, "bandit:B107", "ruff:S107"), (4, "ruff:S107")],
        ),
        (
            'login(\n    password="ab",\n    token="Rowan2031",\n)\n',
            [(2, "bandit:B106", "ruff:S106"), (3, "claimant:hardcoded_secret", "ruff:S106")],
        ),
        (
            "eval(\n    eval(input())\n)\n",
            [(1, "bandit:B307", "ruff:S307"), (2, "claimant:code_injection", "bandit:B307", "ruff:S307")],
        ),
    ],
)
def test_ruff_and_bandit_join_only_what_they_mean(project, code, expected):
    assert standing(project, code, with_=["ruff", "bandit"]) == expected


RUN = "import os\ndef run():\n    line = 'ls ' + input()\n    os.system(line)\n    launch(other)\n"


@pytest.mark.parametrize(
    ("code", "cwe", "lines", "claims"),
    [
        (RUN, 78, (4, 4), 1),
        (RUN, 78, (3, 4), 1),
        (RUN, 78, (2, 5), 2),
        ("import os\nos.system(input()); os.system(other)\n", 78, (2, 2), 2),
        ('login(user="ada", token="Rowan2031")\n', 798, (1, 1), 1),
        ('login("Birch2031grove", token="Rowan2031")\n', 798, (1, 1), 2),
    ],
)
def test_whole_lines_join_a_claim_only_if_they_hold_nothing_else(project, code, cwe, lines, claims):
    region = {"startLine": lines[0], "endLine": lines[1]}
    place = {"physicalLocation": {"artifactLocation": {"uri": "app.py"}, "region": region}}
    result = {"ruleId": "rule", "message": {"text": "Look here."}, "locations": [place]}
    driver = {"name": "other", "rules": [{"id": "rule", "properties": {"tags": [f"CWE-{cwe}"]}}]}
    report = {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": [result]}]}
    project.write({"app.py": code, "other.sarif": json.dumps(report)})
    assert len(standing(project, code, import_=["other.sarif"])) == claims
