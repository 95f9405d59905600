"""The first release judged Ruff's and Bandit's findings apart. Each function is named for its decisions."""

import ast
import shutil
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "formats/v1/with_both_linters"
RULES = ("101", "105", "110", "113", "314", "607", "608")
FATES = {
    **dict.fromkeys(("rejected_in_ruff", "rejected_in_bandit"), "Rejected"),
    **dict.fromkeys(("baseline_of_ruff", "baseline_of_bandit", "baseline_of_both"), "Baseline"),
    # Only rule 113 was judged in these. Where one tool's finding was kept, the other's was rejected.
    **dict.fromkeys(("rejected_in_both", "kept_in_ruff", "kept_in_bandit", "unjudged"), "Stands"),
}
EXPECTED = {(name, rule): fate for name, fate in FATES.items() for rule in RULES}
EXPECTED["rejected_in_both", "113"] = "Rejected"


@pytest.fixture(params=["as stored", "migrated"])
def sample(request, project, cli):
    shutil.copytree(SAMPLE, project.root, dirs_exist_ok=True)
    if request.param == "migrated":
        result = cli("feedback", "migrate", "--format", "json").json
        assert (result["verdicts"], result["baseline_entries"], result["left"]) == (21, 26, [])
    return project


def merged_claims(cli):
    functions = ast.parse((SAMPLE / "app.py").read_bytes()).body
    claims = {}
    for claim in cli("check", "--format", "json").json["claims"]:
        rule, line = claim["claimants"][0][-3:], claim["location"]["start_line"]
        if rule in RULES and not (claim["suppression_reason"] or "").startswith("Superseded"):
            assert claim["claimants"] == [f"bandit:B{rule}", f"ruff:S{rule}"]
            claims[next(one.name for one in functions if line <= one.end_lineno), rule] = claim
    return claims


def fates(cli):
    return {key: (claim["suppression_reason"] or "Stands")[:8] for key, claim in merged_claims(cli).items()}


def test_a_decision_about_either_finding_holds_for_the_one_claim(cli, sample):
    assert fates(cli) == EXPECTED
    assert cli("baseline", "--prune", "--format", "json").json["dropped"] == 0
    assert fates(cli) == EXPECTED


@pytest.mark.parametrize(
    ("name", "verdict", "fate"),
    [("kept_in_ruff", "reject", "Rejected"), ("rejected_in_both", "accept", "Stands")],
)
def test_a_verdict_on_the_one_claim_replaces_both_old_ones(cli, sample, name, verdict, fate):
    claim = merged_claims(cli)[name, "113"]
    assert cli("feedback", verdict, claim["id"], "--why", "Read again.").status == 0
    assert fates(cli) == EXPECTED | {(name, "113"): fate}
