import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError, InputNeeded
from tests.claims.samples import (
    APP,
    SAFE_LINE,
    SINK_LINE,
    fates,
    files_under,
    result,
    sarif,
    standing,
)


@pytest.fixture
def claim(project):
    return project.write({"app.py": APP}).run("check").claims[0]


def verdict_files(project):
    return sorted(file.name for file in (project.root / "ctx/verdicts").iterdir())


def test_a_rejection_needs_a_reason(project, claim):
    with pytest.raises(InputNeeded):
        project.run("feedback.reject", id=claim.id, why="  ")
    assert not (project.root / "ctx").exists()


def test_a_rejection_follows_the_code_and_lapses_when_it_changes(project, claim):
    project.run("feedback.reject", id=claim.id, why="Staff only.")
    assert verdict_files(project) == [f"{claim.id}.json"]
    (project.root / "app.py").unlink()
    (moved,) = project.write({"shop/views.py": "# Views.\n" + APP}).run("check").claims
    assert moved.suppression_reason == "Rejected: Staff only."
    assert standing(project.write({"shop/views.py": APP.replace("WHERE name", "WHERE title")}).run("check"))


def test_a_later_verdict_replaces_a_rejection_and_keeps_its_history(project, claim):
    project.run("feedback.reject", id=claim.id, why="Staff only.")
    (project.root / "app.py").rename(project.root / "views.py")
    moved = project.run("check").claims[0]
    assert "stands again" in project.run("feedback.accept", id=moved.id).summary
    assert standing(project.run("check"))
    assert verdict_files(project) == [f"{moved.id}.json"]
    assert [event.feedback_type for event in project.run("feedback.export").events] == ["reject", "accept"]


def test_modifying_regrades_and_deferring_changes_nothing(project, claim):
    project.run("feedback.defer", id=claim.id)
    assert project.run("check").claims == [claim]
    project.run("feedback.modify", id=claim.id, why="Internal.", severity="low")
    assert [each.severity for each in standing(project.run("check"))] == ["low"]


def test_a_new_process_finds_a_claim_that_the_last_check_imported(project, cli):
    project.write({"main.go": "run(q)\n", "scan.sarif": sarif(result("main.go", 1))})
    (found,) = cli("check", "--import", "scan.sarif", "--format", "json").json["claims"]
    assert cli("feedback", "reject", found["id"], "--why", "It is a constant.").status == 0
    assert "1 rejected" in cli("check", "--import", "scan.sarif").out


def test_a_superseded_claim_points_to_the_one_that_stands(project, claim):
    project.write({"scan.sarif": sarif(result("app.py", SINK_LINE))})
    (loser,) = [each for each in project.run("check", **{"import": ["scan.sarif"]}).claims if each.suppressed]
    with pytest.raises(ClaimantError, match=claim.id):
        project.run("feedback.reject", id=loser.id, why="Noise.")


@pytest.mark.parametrize("claim_id", ["c_0123456789abcdef", "../../x", "3"])
def test_an_unknown_id_is_refused(project, claim, claim_id):
    with pytest.raises(ClaimantError, match="claimant check"):
        project.run("feedback.accept", id=claim_id)


def test_an_agents_feedback_is_a_proposal_that_suppresses_nothing(project, claim):
    agent, before = project.client.through(FrontEnd.HTTP), files_under(project.root)
    body = {"feedback_type": "reject", "target": {"type": "claim", "id": claim.id}, "reason": "Safe."}
    assert agent.run("feedback.record", body).recorded_as == "proposal"
    assert project.run("check").claims == [claim]
    assert files_under(project.root) == before
    assert [event.proposal for event in project.run("feedback.export").events] == [True]
    for operation in ("feedback.reject", "baseline", "claims.add"):
        with pytest.raises(ClaimantError, match="not offered"):
            agent.run(operation, {})


def test_the_export_is_json_lines_with_user_ids_hashed(project, claim, cli):
    project.git("init")
    project.git("config", "user.email", "ada@example.com")
    cli("feedback", "accept", claim.id)
    cli("feedback", "reject", "../tx 1", "--target-type", "patch", "--why", "It breaks\nthe build.")
    out = cli("feedback", "export").out
    events = [json.loads(line) for line in out.splitlines()]
    assert sorted(event["target_type"] for event in events) == ["claim", "patch"]
    assert len({event["user_id"] for event in events}) == 1
    assert "example.com" not in out


@pytest.mark.parametrize("content", ["<<<<<<< HEAD\n", '{"format_version": 2}', '{"events": []}'])
def test_a_verdict_that_cannot_be_read_is_reported_and_never_written_over(project, claim, cli, content):
    project.write({f"ctx/verdicts/{claim.id}.json": content})
    done = cli("check")
    assert (done.status, f"{claim.id}.json" in done.err) == (1, True)
    assert cli("feedback", "accept", claim.id).status == cli("feedback", "export").status == 2
    assert (project.root / f"ctx/verdicts/{claim.id}.json").read_text() == content


def test_verdicts_cannot_be_led_out_of_the_workspace(project, claim, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (project.root / "ctx").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ClaimantError, match="links outside"):
        project.run("feedback.accept", id=claim.id)
    assert not files_under(tmp_path / "elsewhere")


def test_writers_at_once_lose_no_event(project, claim):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: project.run("feedback.defer", id=claim.id, why=str(n)), range(8)))
    assert len(project.run("feedback.export").events) == 8


GO = "package main\n\nfunc erase(id string) {\n\tdb.Delete(id)\n\tlog.Print(id)\n}\n"


def test_a_persons_claim_follows_its_code_in_any_language(project):
    added = project.write({"main.go": GO}).run(
        "claims.add", source="main.go::4,4", why="Anyone can call it.", cwe=862
    )
    assert (added.claim.type, added.claim.confidence_basis) == ("finding", "inferred")
    (project.root / "main.go").unlink()
    envelope = project.write({"cmd/erase.go": "// Erases.\n" + GO}).run("check")
    assert [(c.id, c.location.file_path, c.location.start_line) for c in standing(envelope)] == [
        (added.claim.id, "cmd/erase.go", 5)
    ]
    assert envelope.exit_status() == 1
    assert fates(project.write({"cmd/erase.go": "package main\n"}).run("check")) == [(4, "Outdated")]
    project.run("claims.remove", id=added.claim.id)
    assert not project.run("check").claims


def test_a_persons_claim_is_judged_like_any_other(project, claim):
    def reason(line):
        added = project.run("claims.add", source=f"app.py:{line}", why="Injection.", type="SQL injection")
        return added.claim.suppression_reason

    assert reason(SINK_LINE) == f"Superseded by {claim.id}"
    assert reason(SAFE_LINE).startswith("Refuted")


def test_a_second_claim_on_the_same_lines_keeps_the_first_and_no_secret(project):
    project.write({"app.ini": "[db]\npassword = hunter2hunter2\n"})
    for why in ("It is committed.", "It is weak."):
        project.run("claims.add", source="app.ini::2", why=why)
    stored = files_under(project.root / "ctx/claims").values()
    assert len(stored) == len(standing(project.run("check"))) == 2
    assert not any(b"hunter2" in content for content in stored)
