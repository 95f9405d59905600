"""Seeded fuzzing of every stored format, and of selectors and queries, through the command line.

Whatever the damage, a command answers or refuses; it never fails of a fault of its own.
Set CLAIMANT_FUZZ_ROUNDS for a longer run.
"""

import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

ROUNDS = int(os.environ.get("CLAIMANT_FUZZ_ROUNDS", "15"))
INPUTS = Path(__file__).parent / "inputs"

SCRAPS = [
    *"\"'[]{}(),:#|+=\\\n\r\t\0\x1b*`.-",
    *("::", "-->", "<!--", "```", "null", "true", "-1", "0", "1e999", "9" * 5000, "²", "٣", "😀", "\u2028"),
    *("../", "/", "\\ud800", "file://", "%00", "type:", "tag:", "x" * 5000, '""', "[]", "{}", "[[sink]]\n"),
]
VALUES = [None, True, -1, 0, 2**40, 1.5, "", "\0", "../x", "/", "x" * 5000, [], [None], [[]], {}, {"": None}]
READERS = {
    "claimant.toml": ["check"],
    "ctx/baseline.jsonl": ["check"],
    "ctx/claims/*": ["check"],
    "ctx/verdicts/*": ["check", "feedback export"],
    "ctx/templates/*": ["check"],
    "ctx/policy/*.json": ["policy stats"],
    "ctx/evidence/110*": ["evidence list", "evidence context 110", "evidence refresh --check"],
    "ctx/flows/*": ["flow list", "evidence list"],
    "envelope.json": ["check --import envelope.json --format sarif"],
    "build/bundle.json": ["verify --fresh"],
    "report.sarif": ["check --import report.sarif"],
    "spec.json": ["validate spec.json"],
    "findings.json": ["claims submit findings.json"],
    "me.weaudit": ["evidence import me.weaudit"],
    "intro.tour": ["evidence import intro.tour"],
}


def damaged_text(text, chance):
    pieces = re.findall(r"\w+|\W", text)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(pieces) + 1)
        pieces[start : start + chance.choice([0, 1, 1, 1, 5])] = [chance.choice([*SCRAPS, "", ""])]
    return "".join(pieces)


def damaged_value(value, chance):
    """Still JSON, with one value somewhere inside it replaced or removed."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.05:
        return chance.choice(VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = damaged_value(value[key], chance)
    if chance.random() < 0.03:
        del value[key]
    return value


def assert_no_crash(done, cause):
    assert "fault of its own" not in done.err, f"{cause!r:.2000}\n{done.err}"
    assert done.status != 2 or done.err or "did not run" in done.out, cause


@pytest.mark.parametrize("pattern", READERS)
def test_a_damaged_file(cli, version_1, pattern):
    shutil.copytree(INPUTS, version_1.root, dirs_exist_ok=True)
    (file,) = version_1.root.glob(pattern)
    # A wrong digest would stop the damage from reaching anything but the digest's check.
    whole = re.sub(r'"policy_signature": "\w+",', "", file.read_text("utf-8"))
    assert all(cli(*command.split()).status != 2 for command in READERS[pattern])
    for seed in range(ROUNDS):
        chance = random.Random(f"{pattern}{seed}")
        is_json = whole.startswith(("{", "[\n")) and seed % 3
        text = (
            json.dumps(damaged_value(json.loads(whole), chance)) if is_json else damaged_text(whole, chance)
        )
        file.write_bytes(text.encode())
        for command in READERS[pattern]:
            assert_no_crash(cli(*command.split()), text)
        assert file.read_bytes() == text.encode()


def test_a_damaged_file_of_the_old_evidence_format(cli, version_1):
    whole = (INPUTS / "old.evidence.md").read_text("utf-8")
    for seed in range(ROUNDS):
        text = damaged_text(whole, random.Random(seed))
        version_1.write({f"ctx/evidence/{500 + seed}_old.evidence.md": text.encode()})
        assert_no_crash(cli("evidence", "migrate"), text)
    assert len(list(version_1.root.glob("ctx/evidence/*_old*"))) == ROUNDS


@pytest.mark.parametrize(
    ("command", "sample"),
    [
        ("evidence draft", "app.py::7,8#one,two"),
        ("evidence draft", "app.py:7-8"),
        ("claims add --why because", "app.py::known_debt"),
        ("evidence find", '(logging|type:bug)+high "is logged"'),
        ("evidence why", "E100"),
        ("plan", "find SQL injection in app.py since main"),
    ],
)
def test_a_damaged_argument(cli, version_1, command, sample):
    for seed in range(ROUNDS * 3):
        # No command line can hold a NUL.
        typed = damaged_text(sample, random.Random(f"{sample}{seed}")).replace("\0", "")
        assert_no_crash(cli(*command.split(), "--", typed), typed)
