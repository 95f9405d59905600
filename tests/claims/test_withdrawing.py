"""Withdrawing verdicts, and clearing the baseline."""

import pytest

from lsp_server.contracts.errors import ClaimantError
from tests.claims.samples import APP, SINK_LINE, standing


@pytest.fixture
def claim(project):
    return project.write({"app.py": APP}).run("check").claims[0]


def verdict_files(project):
    return list((project.root / "ctx/verdicts").iterdir())


@pytest.mark.parametrize("verb", ["accept", "reject", "defer", "modify"])
def test_a_claim_is_as_before_once_its_verdict_is_withdrawn(project, claim, cli, verb):
    project.run(f"feedback.{verb}", id=claim.id, why="Staff only.", correction={"severity": "low"})
    done = cli("feedback", "withdraw", claim.id)
    assert (done.status, done.out) == (0, f"Withdrew the verdict on SQL injection at app.py:{SINK_LINE}.\n")
    assert project.run("check").claims == [claim]
    assert verdict_files(project) == []


def test_a_verdict_that_has_followed_its_code_is_withdrawn_by_the_new_id(project, claim):
    project.run("feedback.reject", id=claim.id, why="Staff only.")
    (project.root / "app.py").rename(project.root / "views.py")
    (moved,) = project.run("check").claims
    project.run("feedback.withdraw", id=moved.id)
    assert standing(project.run("check")) and verdict_files(project) == []


def test_a_verdict_whose_claim_is_gone_is_withdrawn_by_its_old_id(project, claim):
    project.run("feedback.accept", id=claim.id)
    project.write({"app.py": ""}).run("feedback.withdraw", id=claim.id)
    assert verdict_files(project) == []


def test_nothing_is_withdrawn_if_one_id_is_unknown(project, claim):
    project.run("feedback.accept", id=claim.id)
    with pytest.raises(ClaimantError, match="There is no claim c_0000000000000000"):
        project.run("feedback.withdraw", id=[claim.id, "c_" + "0" * 16])
    assert len(verdict_files(project)) == 1


def test_a_claim_without_a_verdict_is_named_in_the_error(project, claim):
    with pytest.raises(ClaimantError, match=f"no verdict on SQL injection at app.py:{SINK_LINE} to withdraw"):
        project.run("feedback.withdraw", id=claim.id)


def test_a_verdict_on_a_patch_is_withdrawn(project):
    project.run("feedback.accept", id="tx-7", target_type="patch")
    assert project.run("feedback.withdraw", id="tx-7", target_type="patch").ids == ["tx-7"]
    assert verdict_files(project) == []


def test_a_cleared_baseline_hides_nothing(project, claim, cli):
    project.run("baseline")
    assert cli("baseline", "--clear", "--prune").status == 2
    assert not standing(project.run("check"))
    assert cli("baseline", "--clear").out == "Cleared the baseline, which held 1 claim.\n"
    assert standing(project.run("check")) == [claim]
    assert "There is no ctx/baseline.jsonl to clear" in cli("baseline", "--clear").err
