import pytest

from lsp_server.claims import checker
from tests.client import Client

APP = """
    import os, flask

    def view():
        os.system(flask.request.args["name"])
        assert view
"""


@pytest.fixture
def judgements(monkeypatch):
    made, judge = [], checker.judge

    def counted(*arguments, **options):
        made.append(judge(*arguments, **options))
        return made[-1]

    monkeypatch.setattr(checker, "judge", counted)
    return made


@pytest.mark.parametrize("is_same_process", [True, False])
def test_a_claim_is_found_again_with_one_judgement(project, judgements, is_same_process):
    shown = project.write({"app.py": APP}).run("check", **{"with": ["ruff"]}).claims
    (linted,) = (claim for claim in shown if claim.claimants == ["ruff:S101"])
    if is_same_process:
        project.run("check", mode="quick"), project.run("check", mode="realtime")
    judgements.clear()
    client = project.client if is_same_process else Client.at(project.root)
    assert client.session.checker.find(linted.id)[1].location == linted.location
    assert len(judgements) == 1


def test_a_claim_that_no_run_here_has_shown_is_found_without_running_tools(project, judgements):
    (claim,) = project.write({"app.py": APP}).run("check").claims
    project.write({"claimant.toml": 'tools = ["ruff"]'})
    (project.workspace.state_dir / "last_check.json").unlink()
    judgements.clear()
    assert Client.at(project.root).session.checker.find(claim.id)[1].type == "command_injection"
    assert [each.inputs.submissions for each in judgements] == [[]]
