import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lsp_server.agents.specs.executors import EXECUTORS
from lsp_server.agents.specs.guards import Guard
from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import ClaimantError
from tests.agents.specs.shop import SCOPE, analyze, configure, envelope, refusal, rename, restarted

COSTLY = analyze(limits={"max_paths": 6000})


def held(project, spec=COSTLY):
    return project.agent.run("execute", {"spec": spec}).escalation.resume_token


def test_a_costly_spec_waits_for_a_person_across_a_restart_and_runs_once(audit_url, shop):
    result = shop.agent.run("execute", {"spec": COSTLY})
    escalation = result.escalation

    assert (result.claims, result.exit_status(), escalation.options) == (
        [],
        1,
        ["approve", "lower", "decline"],
    )
    assert "limits.max_paths is 6000, over 5000" in escalation.reason
    assert (
        shop.run("explain", id=escalation.resume_token).request.resolved_spec["limits"]["max_paths"] == 6000
    )
    resumed = restarted(shop).run("resume", {"token": escalation.resume_token})
    assert (len(resumed.claims), resumed.escalation) == (1, None)
    assert "has been used" in refusal(shop.client, "resume", token=escalation.resume_token).message
    assert shop.run("replay", request_id=result.request_id).identical
    assert shop.run("replay", request_id=resumed.request_id).identical


@pytest.mark.parametrize("caller", [FrontEnd.MCP, FrontEnd.HTTP])
def test_an_agent_cannot_resume(shop, caller):
    token = held(shop)
    assert refusal(shop.client.through(caller), "resume", token=token).code == "FORBIDDEN"
    assert shop.run("resume", token=token).claims


def test_a_repository_cannot_raise_its_own_ceilings(shop):
    shop.write({"claimant.toml": "ceiling_results = 9999"})
    assert held(shop)


def test_lowering_runs_within_the_ceilings(shop):
    lowered = shop.run("resume", token=held(shop), option="lower")
    assert lowered.claims
    assert shop.run("replay", request_id=lowered.request_id).resolved_spec["limits"]["max_paths"] == 5000


def test_declining_runs_nothing_and_spends_the_token(shop):
    token = held(shop)
    assert shop.run("resume", token=token, option="decline").claims == []
    assert refusal(shop.client, "resume", token=token).code == "CONFLICT"


def test_a_token_expires(shop, monkeypatch):
    token, later = held(shop), time.time() + 61 * 60
    monkeypatch.setattr("time.time", lambda: later)
    assert "has expired" in refusal(shop.client, "resume", token=token).message


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_token_is_void_once_the_code_has_changed(shop, is_pinned):
    pinned = shop.run("sessions").session.snapshot_id if is_pinned else "worktree"
    token = held(shop, COSTLY | {"scope": {"repo_id": ".", "snapshot_id": pinned}})
    shop.write({"new.py": "x = 1\n"})
    assert "code has changed" in refusal(shop.client, "resume", token=token).message

    (shop.root / "new.py").unlink()
    assert "code has changed" in refusal(shop.client, "resume", token=token).message


def test_an_unknown_token_is_named(shop):
    assert refusal(shop.client, "resume", token="rt_0").code == "NOT_FOUND"


@pytest.fixture
def applied(plug):
    """An executor of edits that changes three files and breaks a use. Lists each time that it applied."""
    times = []

    def execute(execution, spec):
        paths = ["a.py", "b.py", "Secret/c.py"]
        execution.guards.check_changed_files(
            execution.repository.workspace.root, paths, spec.constraints, envelope()
        )
        execution.guards.escalate(Guard.BREAKING_CHANGE, "It breaks a use.", "Break it?")
        execution.recorder.recorded("applied", lambda: times.append(spec.transaction_id))
        return envelope()

    plug(execute)
    return times


def test_each_guard_needs_its_own_approval_and_a_replay_applies_nothing(shop, applied):
    first = shop.agent.run("execute", {"spec": rename(constraints={"max_files": 2})})
    assert "changes 3 files, and constraints.max_files allows 2" in first.summary
    token = first.escalation.resume_token
    assert "no option lower" in refusal(shop.client, "resume", token=token, option="lower").message

    second = shop.run("resume", token=token)
    assert (second.escalation.reason, applied) == ("It breaks a use.", [])

    third = shop.run("resume", token=second.escalation.resume_token)
    assert shop.run("replay", request_id=third.request_id).identical
    assert (third.escalation, len(applied)) == (None, 1)


def test_an_agent_cannot_widen_the_blast_radius_past_the_ceiling(shop, applied, claimant_home):
    configure(shop, claimant_home, "ceiling_files = 2")
    assert "`ceiling_files`" in shop.run("execute", spec=rename(constraints={"max_files": 99})).summary


@pytest.mark.parametrize("said_in", ["spec", "settings"])
def test_a_forbidden_path_is_a_hard_no(shop, applied, said_in):
    shop.write({"claimant.toml": 'forbidden_paths = ["secret/"]' * (said_in == "settings")})
    constraints = {"max_files": 1, "forbidden_paths": ["secret/" if said_in == "spec" else "!secret/"]}
    error = refusal(shop.client, "execute", spec=rename(constraints=constraints))
    assert (error.code, error.message) == (
        "FORBIDDEN",
        "The edit would change a forbidden path: Secret/c.py.",
    )


def test_of_people_who_resume_at_once_one_succeeds(shop, applied):
    token = held(shop, rename())

    def resume(_):
        try:
            return bool(restarted(shop).run("resume", {"token": token}))
        except ClaimantError:
            return False

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(resume, range(6))) == len(applied) == 1


def test_the_command_line_prints_the_command_that_resumes(shop, cli):
    done = cli("execute", "-", stdin=json.dumps(COSTLY))
    command = next(line for line in done.out.splitlines() if line.endswith("--option lower")).split()

    assert done.status == 1
    assert "6000" in cli("explain", command[2]).out
    assert "sql_injection" in cli(*command[1:]).out


def test_a_costly_retrieval_is_held_and_can_be_lowered(shop, plug, monkeypatch):
    plug(lambda execution, spec: envelope(f"k was {spec.k}"))
    monkeypatch.setitem(EXECUTORS, "retrieve", EXECUTORS["edit"])
    token = held(shop, {"intent": "retrieve", "scope": SCOPE, "seed_symbols": ["shop.db.find"], "k": 9000})
    assert shop.run("resume", token=token, option="lower").summary == "k was 5000"
