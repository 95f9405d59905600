"""Decisions that were stored before their findings had today's types. Each function is named for them."""

import ast
import shutil
from pathlib import Path

import pytest

FORMATS = Path(__file__).parent / "formats"
FINDINGS = {
    "DES.new": ["claimant:weak_cipher", "bandit:B304", "ruff:S304"],
    "jinja2.Environment": ["claimant:insecure_setting", "bandit:B701", "ruff:S701"],
    "client.set_missing_host_key_policy": ["claimant:insecure_setting", "bandit:B507"],
    "subprocess.run": ["scan:option"],
    "jwt.decode": ["claimant:jwt_unverified", "scan:token"],
    "AES.new": ["claimant:weak_cipher", "person:Ada"],
}
FATES = {
    **dict.fromkeys(("rejected_in_ruff", "rejected_in_bandit", "rejected_with_both"), "Rejected"),
    "in_the_baseline": "Baseline",
    **dict.fromkeys(("accepted", "unjudged"), "Stands"),
}
EXPECTED = {(name, call): fate for name, fate in FATES.items() for call in FINDINGS}
# Ruff has no finding about this call.
EXPECTED["rejected_in_ruff", "client.set_missing_host_key_policy"] = "Stands"


@pytest.fixture(params=["v1", "v1 migrated", "v2"])
def sample(request, project, cli):
    shutil.copytree(FORMATS / request.param[:2] / "before_new_types", project.root, dirs_exist_ok=True)
    if "migrated" in request.param:
        assert cli("feedback", "migrate", "--format", "json").json["left"] == []
    return project


def winners(project, cli):
    """The best claim about each call of each function."""
    text = (project.root / "app.py").read_text("utf-8")
    functions, lines, claims = ast.parse(text).body, text.split("\n"), {}
    for claim in cli("check", "--format", "json").json["claims"]:
        line = claim["location"]["start_line"]
        call = lines[line - 1].strip().partition("(")[0]
        if claim["claimants"][0] in FINDINGS.get(call, ())[:1]:
            claims[next(one.name for one in functions if line <= one.end_lineno), call] = claim
    return claims


def fates(project, cli):
    return {
        key: (claim["suppression_reason"] or "Stands")[:8] for key, claim in winners(project, cli).items()
    }


def test_a_decision_holds_for_the_claim_that_supersedes_its_finding(cli, sample):
    for (_, call), claim in winners(sample, cli).items():
        assert set(FINDINGS[call]) <= set(claim["claimants"])
    assert fates(sample, cli) == EXPECTED


def test_pruning_the_baseline_drops_nothing(cli, sample):
    assert cli("baseline", "--prune", "--format", "json").json["dropped"] == 0
    assert fates(sample, cli) == EXPECTED


def test_a_decision_about_both_linters_holds_where_only_ruff_runs(cli, sample):
    sample.write({"claimant.toml": 'tools = ["ruff"]\n'})
    assert fates(sample, cli)["rejected_with_both", "jinja2.Environment"] == "Rejected"


def test_a_rejection_lapses_when_its_code_changes(cli, sample):
    text = (sample.root / "app.py").read_text("utf-8")
    sample.write({"app.py": text.replace("DES.MODE_CBC", "DES.MODE_OFB")})
    assert {fate for (_, call), fate in fates(sample, cli).items() if call == "DES.new"} == {"Stands"}


@pytest.mark.parametrize("call", ["jinja2.Environment", "subprocess.run", "AES.new"])
def test_a_new_verdict_replaces_the_old_one(cli, sample, call):
    claim = winners(sample, cli)["rejected_with_both", call]
    assert cli("feedback", "accept", claim["id"], "--why", "Read again.").status == 0
    assert fates(sample, cli) == EXPECTED | {("rejected_with_both", call): "Stands"}


def test_a_verdict_that_two_findings_shared_stays_with_the_other(cli, sample):
    claim = winners(sample, cli)["rejected_with_both", "subprocess.run"]
    assert cli("feedback", "accept", claim["id"], "--why", "Read again.").status == 0
    others = [
        other["suppression_reason"]
        for other in cli("check", "--format", "json").json["claims"]
        if other["claimants"][0] == "bandit:B603"
        and other["location"]["start_line"] == claim["location"]["start_line"]
    ]
    assert others == ["Rejected: Read and judged."]
