"""The first release stored digests and lengths of secrets. Its files still apply, and can lose them."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.benchmarks.reformatting import STYLES, formatted

FORMATS = Path(__file__).parent / "formats"
EXPECTED = [
    "Rejected medium",
    "Baseline medium",
    "Stands medium",
    "Baseline medium",
    "Rejected critical",
    "Baseline low",
    "Baseline critical",
]


@pytest.fixture(params=["v1", "v2"])
def sample(request, project):
    shutil.copytree(FORMATS / request.param / "with_secrets", project.root, dirs_exist_ok=True)
    return project


def fates(cli):
    claims = cli("check", "--format", "json").json["claims"]
    return [(claim["suppression_reason"] or "Stands")[:8] + " " + claim["severity"] for claim in claims]


def stored(root):
    return {file.name: file.read_text("utf-8") for file in (root / "ctx").rglob("*") if file.is_file()}


def test_verdicts_the_baseline_pins_and_bundles_keep_applying(cli, sample):
    assert fates(cli) == EXPECTED
    assert {item["anchor"]["status"] for item in cli("e", "list", "--format", "json").json["evidence"]} == {
        "fresh"
    }
    bundles = ("build/bundle.json", "build/ref_only/bundle.json")
    assert [cli("verify", bundle, "--fresh").status for bundle in bundles] == [0, 0]
    code = (sample.root / "app.py").read_text()
    sample.write({"app.py": code.replace("'backup ", "'remove ")})
    assert [cli("verify", bundle, "--fresh").status for bundle in bundles] == [1, 1]


@pytest.mark.parametrize("style", STYLES)
def test_after_migrating_they_survive_a_formatter(cli, sample, style):
    assert cli("feedback", "migrate", "--format", "json").json["left"] == []
    assert fates(cli) == EXPECTED
    sample.write({"app.py": formatted((sample.root / "app.py").read_text(), style)})
    assert fates(cli) == EXPECTED


def test_migrating_leaves_nothing_that_depends_on_a_secret(cli, project):
    shutil.copytree(FORMATS / "v1/with_secrets", project.root, dirs_exist_ok=True)
    assert "feedback migrate" in cli("check").err
    assert cli("feedback", "migrate").status == cli("evidence", "refresh").status == 0
    assert "feedback migrate" not in cli("check").err
    now, todays = stored(project.root), stored(FORMATS / "v2/with_secrets")

    def digests(files):
        return set(re.findall(r'\b(?:c_)?[0-9a-f]{16}\b|"[0-9a-f]{4}(?:/\d+)?"|\*+', str(files)))

    assert not re.search("Spring|Summer|Autumn|Winter", str(now))
    assert digests(now) == digests(todays)
    assert cli("feedback", "migrate", "--format", "json").json["verdicts"] == 0
    assert stored(project.root) == now


def test_what_fits_no_claim_is_left_and_named(cli, project):
    shutil.copytree(FORMATS / "v1/with_secrets", project.root, dirs_exist_ok=True)
    project.write({"app.py": (project.root / "app.py").read_text().replace("Spring2031", "Changed2031")})
    (left,) = cli("feedback", "migrate", "--format", "json").json["left"]
    assert json.loads((project.root / left).read_bytes())["subject"]["type"] == "hardcoded_secret"


def test_a_new_verdict_takes_over_the_old_ones_history(cli, project):
    shutil.copytree(FORMATS / "v1/with_secrets", project.root, dirs_exist_ok=True)
    claim = cli("check", "--format", "json").json["claims"][0]
    assert cli("feedback", "accept", claim["id"]).status == 0
    events = json.loads((project.root / f"ctx/verdicts/{claim['id']}.json").read_bytes())["events"]
    assert [(event["target_id"], event["reason"]) for event in events] == [
        (claim["id"], "******** opens only the demo."),
        (claim["id"], ""),
    ]
    assert len(list((project.root / "ctx/verdicts").iterdir())) == 3
