from tests.agents.specs.shop import FIXED_DATABASE, SAFE_CALL, UNSAFE_CALL, analyze, refusal


def submit(project, *quotes):
    place = {"type": "sql_injection", "file_path": "shop/db.py", "reason": "Raw."}
    return project.run("claims.submit", findings=[place | {"quote": quote} for quote in quotes])


def test_a_claim_is_explained_by_its_path_rivals_verdict_and_assumptions(shop):
    [outcome] = submit(shop, UNSAFE_CALL).outcomes
    [winner] = shop.agent.run("explain", {"id": outcome.confirmed_by}).claims
    [loser] = shop.run("explain", id=outcome.claim_id).claims

    assert winner.verdict == "Stands as proven."
    assert "request.args" in winner.paths[0][0].content
    assert UNSAFE_CALL in winner.paths[0][-1].content
    assert winner.proof_obligation.assumptions
    assert [rival.id for rival in winner.rivals] == [outcome.claim_id]
    assert (loser.verdict, loser.paths) == (f"Superseded by {outcome.confirmed_by}.", winner.paths)
    assert [rival.id for rival in loser.rivals] == [outcome.confirmed_by]


def test_a_request_is_explained_by_each_of_its_contests(shop):
    result = submit(shop, UNSAFE_CALL, SAFE_CALL)
    explanation = shop.run("explain", request_id=result.request_id)

    assert (explanation.summary, explanation.request.kind) == (result.summary, "submit")
    assert sorted(claim.verdict[:6] for claim in explanation.claims) == ["Refute", "Stands"]


def test_a_claim_that_was_fixed_is_explained_as_it_was(shop):
    result = shop.run("execute", spec=analyze())
    shop.write({"shop/db.py": FIXED_DATABASE})
    later = shop.run("execute", spec=analyze())
    claim_id = result.claims[0].id

    assert shop.run("explain", id=claim_id).summary == f"In {result.request_id}: Stands as proven."
    assert refusal(shop.client, "explain", id=claim_id, request_id=later.request_id).code == "NOT_FOUND"


def test_a_persons_verdict_is_part_of_it(shop):
    claim_id = shop.run("check").claims[0].id
    shop.run("feedback.defer", id=claim_id, why="After the release")
    assert "defer: After the release" in shop.run("explain", id=claim_id).summary


def test_a_run_without_claims_is_explained_by_its_request(shop):
    explanation = shop.run("explain", id=shop.run("plan", text="find xss").request_id)
    assert (explanation.request.resolved_spec["text"], explanation.claims) == ("find xss", [])


def test_an_id_of_nothing_is_refused(shop):
    assert refusal(shop.client, "explain", id="c_" + "0" * 16).code == "NOT_FOUND"
    assert "not the id of" in refusal(shop.client, "explain", id="claim_001").message
    assert refusal(shop.client, "explain").message == "id is required."


def test_the_command_line_shows_every_part(shop, cli):
    shown = cli("explain", submit(shop, UNSAFE_CALL, SAFE_CALL).request_id).out
    for part in (
        "Request\n",
        "Path\n",
        "Code\n",
        "shop/views.py:8",
        "model:agent (unknown",
        "Assumes\n",
        "Advice\n",
    ):
        assert part in shown
