"""The first release typed a scanner's findings by their rule, and knew Bandit's by a whole function."""

import json
import shutil
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "formats/v1/with_tools"
WITH_BASELINE = [
    # On these two lines, one of two claims on the secret was rejected as a duplicate of the other.
    "app.py:1 claimant Baseline",
    "app.py:2 claimant Rejected",
    "app.py:2 gitleaks Baseline",
    "app.py:5 bandit Rejected",
    # The release hid these two behind other secrets, so nobody has judged them.
    "app.py:5 ruff Stands",
    "app.py:9 bandit Stands",
    "app.py:10 claimant Rejected",
    "app.py:14 bandit Baseline",
    "conf.yml:1 gitleaks Rejected",
    "conf.yml:2 gitleaks Baseline",
    "conf.yml:3 gitleaks Baseline",
]
WITHOUT_BASELINE = [fate.replace("Baseline", "Stands") for fate in WITH_BASELINE]


@pytest.fixture(params=["as stored", "migrated"])
def sample(request, project, cli):
    shutil.copytree(SAMPLE, project.root, dirs_exist_ok=True)
    if request.param == "migrated":
        result = cli("feedback", "migrate", "--format", "json").json
        assert (result["verdicts"], result["baseline_entries"], result["left"]) == (7, 5, [])
    return project


def shown(cli):
    claims = cli("check", "--format", "json").json["claims"]
    return [claim for claim in claims if not (claim["suppression_reason"] or "").startswith("Superseded")]


def fates(cli):
    def fate(claim):
        place, tool = claim["location"], claim["claimants"][0].partition(":")[0]
        reason = claim["suppression_reason"] or "Stands"
        return f"{place['file_path']}:{place['start_line']} {tool} {reason[:8]}"

    return sorted(map(fate, shown(cli)))


def test_each_claim_keeps_its_verdict_and_its_place_in_the_baseline(cli, sample):
    assert fates(cli) == sorted(WITH_BASELINE)
    assert cli("baseline", "--prune").status == 0
    assert fates(cli) == sorted(WITH_BASELINE)
    (sample.root / "ctx/baseline.jsonl").unlink()
    assert fates(cli) == sorted(WITHOUT_BASELINE)
    graded = [claim["location"] for claim in shown(cli) if claim["severity"] == "critical"]
    assert [(place["file_path"], place["start_line"]) for place in graded] == [("conf.yml", 2)]


def test_a_new_verdict_replaces_the_old_one(cli, sample):
    [claim] = [
        claim
        for claim in shown(cli)
        if claim["suppression_reason"] == "Rejected: Only the demo."
        and claim["location"]["file_path"] == "conf.yml"
    ]
    assert cli("feedback", "accept", claim["id"]).status == 0
    events = json.loads((sample.root / f"ctx/verdicts/{claim['id']}.json").read_bytes())["events"]
    assert [event["feedback_type"] for event in events] == ["reject", "accept"]
    assert "conf.yml:1 gitleaks Stands" in fates(cli)
