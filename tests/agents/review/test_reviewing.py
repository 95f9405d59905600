import json
import sys

import pytest

from lsp_server.agents.review import bundling
from tests.agents.specs.shop import FIXED_DATABASE, SAFE_CALL, UNSAFE_CALL, configure, refusal
from tests.claims.claimants.models.stand_in import KEY, Answer, counts, says

FINDINGS = {
    "findings": [
        {
            "type": "sql_injection",
            "file_path": "shop/db.py",
            "start_line": line,
            "quote": quote,
            "reason": "Raw.",
        }
        for line, quote in ((6, UNSAFE_CALL), (11, SAFE_CALL))
    ]
}
LONG_FILE = {"long.py": "".join(f"value_{number} = {number}\n" for number in range(360))}


def statuses(result):
    return [outcome.status for outcome in result.outcomes]


def prompts(model):
    return [request["messages"][1]["content"] for request in model.requests]


def test_a_review_is_judged_and_replays_without_the_model(model, shop):
    shop.write({"shop/keys.py": 'PASSWORD = "hunter2-Zq81xP0"\n', "shop/.env": "A=open-sesame\n"})
    model.answers = [Answer(status=429, headers={"Retry-After": "0"}), says(FINDINGS)]
    result = shop.run("review", paths=["shop"])

    assert (statuses(result), result.exit_status()) == (["confirmed", "refuted"], 1)
    assert result.claims[0].claimants == ["model:stand-in"]
    assert UNSAFE_CALL in prompts(model)[0]
    assert "PASSWORD" in prompts(model)[0]
    assert not any(secret in prompts(model)[0] for secret in ("hunter2", "sesame"))

    shop.write({"shop/db.py": FIXED_DATABASE})
    replay = shop.run("replay", request_id=result.request_id)
    assert (replay.identical, len(model.requests)) == (True, 2)
    assert "429" in replay.llm_decisions[0]["attempts"][0]
    assert KEY not in replay.model_dump_json()


def test_with_no_paths_the_flows_bundle_is_sent(model, shop):
    model.answers = [says({"findings": []})]
    assert "name the files" in str(refusal(shop.client, "review"))
    shop.run("evidence.add", source="shop/db.py::4,6", why="Built by formatting.")
    result = shop.run("review")

    assert (result.summary, result.exit_status()) == ("No findings.", 0)
    assert "Built by formatting." in prompts(model)[0]


def test_files_over_the_budget_are_spread_over_bundles(model, project):
    model.answers = [says({"findings": []})]
    project.write(LONG_FILE).run("review", paths=["long.py"], budget=2000)

    assert len(model.requests) > 1
    assert all("".join(prompts(model)).count(f"value_{number} =") == 1 for number in range(360))
    assert "No item fits" in refusal(project.client, "review", paths=["long.py"], budget=400).message


@pytest.mark.parametrize("most_bundles", [1, 50])
def test_a_review_that_ends_early_keeps_what_it_has_and_says_so(model, shop, monkeypatch, most_bundles):
    monkeypatch.setattr(bundling, "MOST_BUNDLES", most_bundles)
    model.answers = [says(FINDINGS), Answer(status=500)]
    result = shop.write(LONG_FILE).run("review", paths=["long.py"], budget=2000)

    assert (statuses(result), result.exit_status()) == (["confirmed", "refuted"], 2)
    assert "Not reviewed in full: 1 file, from long.py" in result.summary


def test_a_cut_off_reply_keeps_its_whole_findings_and_is_not_clean(model, shop):
    model.answers = [says(json.dumps(FINDINGS)[:-30], "length")]
    result = shop.run("review", paths=["shop"])
    assert (statuses(result), result.exit_status()) == (["confirmed"], 2)
    assert "cut off" in result.summary

    model.answers = [says('{"findings": [{"ty', "length")]
    assert "cut off before its first finding" in refusal(shop.client, "review", paths=["shop"]).message


def test_a_malformed_reply_is_asked_for_once_more(model, shop):
    model.answers = [says("Looks good to me!"), says(FINDINGS), says("Looks good to me!")]
    assert statuses(shop.run("review", paths=["shop"])) == ["confirmed", "refuted"]
    assert "no readable findings" in refusal(shop.client, "review", paths=["shop"]).message


def test_nothing_is_sent_that_may_not_be(model, shop, claimant_home):
    shop.write({".env": "A=1\n"})
    assert refusal(shop.agent, "review", paths=["shop"]).code == "FORBIDDEN"
    assert refusal(shop.client, "review", paths=[".env"]).code == "FORBIDDEN"
    assert refusal(shop.client, "review", paths=["nowhere"]).code == "NOT_FOUND"
    configure(shop, claimant_home, 'evidence_mode = "ref_only"')
    assert refusal(shop.client, "review", paths=["shop"]).code == "FORBIDDEN"

    (claimant_home / "claimant.toml").unlink()
    shop.write({"claimant.toml": f'model_url = "{model.url}"'})
    assert "No model is configured" in refusal(shop.client, "review", paths=["shop"]).message
    assert model.requests == []


def test_findings_in_the_reply_to_flow_submit_go_the_same_way(shop, claimant_home):
    reply = f"I looked.\n```json\n{json.dumps(FINDINGS)}\n```"
    configure(
        shop, claimant_home, f"agent_command = {json.dumps([sys.executable, '-c', f'print({reply!r})'])}"
    )
    shop.run("evidence.add", source="shop/db.py::4,6", why="The query.")
    shop.run("flow.assemble")
    findings = shop.run("flow.submit").findings

    assert findings.summary == "2 findings: 1 confirmed, 1 refuted."
    assert shop.run("replay", request_id=findings.request_id).identical


def test_a_prompt_that_the_server_cut_is_no_clean_review(model, shop, cli):
    model.answers = [counts({"findings": []}, window=2048)]
    shop.write(LONG_FILE)
    done = cli("review", "long.py")
    assert (done.status, "No findings" in done.out) == (2, False)
    assert "cut the prompt to 2,048 tokens" in done.err
    assert cli("review", "long.py", "--budget", 1900).status == 0


@pytest.mark.parametrize("paths", [[], ["long.py"]])
def test_what_was_found_in_a_cut_prompt_is_kept(model, shop, paths):
    model.answers = [counts(FINDINGS, window=2048)]
    shop.write(LONG_FILE).run("evidence.add", source="long.py", why="All of it.")
    result = shop.run("review", paths=paths)
    assert (statuses(result), result.exit_status()) == (["confirmed", "refuted"], 2)
    assert "cut the prompt" in result.summary
    assert shop.run("replay", request_id=result.request_id).identical


def test_a_reply_that_was_stopped_does_not_read_as_no_findings(model, shop):
    model.answers = [says({"findings": []}, "MAX_TOKENS")]
    result = shop.run("review", paths=["shop"])
    assert (result.exit_status(), result.summary.startswith("The review is incomplete.")) == (2, True)


def test_a_plan_is_not_made_from_a_cut_prompt(model, shop):
    model.answers = [counts({"specs": [], "questions": ["What?"]}, window=100)]
    plan = shop.run("plan", text="find sql injection")
    assert (plan.planner, "cut the prompt" in plan.notes[0]) == ("rules", True)


def test_a_file_of_a_folder_that_cannot_be_sent_is_no_clean_review(model, shop):
    model.answers = [says({"findings": []})]
    result = shop.write({"shop/old.py": b"name = 'caf\xe9'\n"}).run("review", paths=["shop"])
    assert (result.exit_status(), "old.py" in result.problems[0]) == (2, True)
