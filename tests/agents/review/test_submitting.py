import json

import pytest

from lsp_server.claims.inputs import Query
from tests.agents.specs.shop import (
    DATABASE,
    FIXED_DATABASE,
    SAFE_CALL,
    UNSAFE_CALL,
    refusal,
    restarted,
)


def finding(quote, **fields):
    return {
        "type": "SQL injection",
        "file_path": "shop/db.py",
        "quote": quote,
        "reason": "It is raw.",
        **fields,
    }


FOUR_KINDS = [
    finding(UNSAFE_CALL, start_line=99),
    finding(SAFE_CALL),
    finding("cursor.execute(query)"),
    finding("import sqlite3", type="race condition", strategy="o1", severity="critical"),
]


def test_each_finding_is_confirmed_refuted_ungrounded_or_unchecked(shop):
    result = shop.agent.run("claims.submit", {"findings": FOUR_KINDS, "claimant": "claimant:sql_injection"})
    confirmed, refuted, _, unchecked = result.outcomes
    claims = {claim.id: claim for claim in result.claims}

    assert [outcome.status for outcome in result.outcomes] == [
        "confirmed",
        "refuted",
        "ungrounded",
        "unchecked",
    ]
    assert result.summary == "4 findings: 1 confirmed, 1 refuted, 1 ungrounded, 1 unchecked."
    path = [step for step in result.evidences if confirmed.confirmed_by in step.claim_ids]
    assert "request.args" in path[0].content
    assert claims[confirmed.claim_id].location.start_line == 6
    assert refuted.detail.startswith("Refuted: ")
    unproved = claims[unchecked.claim_id]
    assert (unproved.confidence_basis, unproved.claimed_basis, unproved.suppressed) == (
        "unknown",
        "proven",
        False,
    )
    assert unproved.claimants == ["model:claimant-sql_injection"]


def test_no_path_is_not_a_refutation(project):
    [outcome] = (
        project.write({"shop/db.py": DATABASE}).run("claims.submit", findings=[finding(UNSAFE_CALL)]).outcomes
    )
    assert outcome.status == "unchecked"


def test_grounded_findings_reach_the_editor_and_not_the_repository(shop):
    before = shop.workspace.paths()
    outcomes = shop.agent.run("claims.submit", {"findings": FOUR_KINDS}).outcomes
    editor = restarted(shop)
    shown = editor.session.checker.judge(
        editor.workspace.snapshot(), editor.session.checker.inputs(Query(personal=True))
    )

    assert [bool(shown.claim(outcome.claim_id)) for outcome in outcomes] == [True, True, False, True]
    assert shop.workspace.paths() == before
    assert len(shop.run("check").claims) == 1


def test_findings_cannot_probe_forbidden_or_outside_files(shop, tmp_path):
    (tmp_path / "outside.txt").write_text("open sesame\n")
    shop.write({".env": "open sesame\n"})
    paths = [".env", "../outside.txt", str(tmp_path / "outside.txt"), "x" * 999]
    result = shop.agent.run(
        "claims.submit", {"findings": [finding("open", file_path=path) for path in paths]}
    )

    assert {outcome.status for outcome in result.outcomes} == {"ungrounded"}
    assert "sesame" not in result.model_dump_json()


def test_a_request_with_nothing_in_it_is_refused(shop):
    assert "Give `findings`" in str(refusal(shop.client, "claims.submit"))
    assert shop.run("claims.submit", findings=[]).summary == "No findings."


@pytest.mark.parametrize("content", [FOUR_KINDS, {"findings": FOUR_KINDS, "claimant": "reviewer"}])
def test_the_command_line_takes_a_list_or_a_whole_request(shop, cli, content):
    shop.write({"findings.json": json.dumps(content).encode("utf-16")})
    done = cli("claims", "submit", "findings.json")

    assert done.status == 1
    assert "confirmed sql_injection at shop/db.py:6" in done.out
    assert "shop/views.py:8" in done.out


def generated(project, **fields):
    result = {
        "final_answer": "Fixed.",
        "final_confidence": 0.9,
        "reasoning_steps": [{"answer": "Bind it."}],
        **fields,
    }
    return project.run("claims.submit", deep_reasoning_result=result)


@pytest.mark.parametrize(
    ("strategy", "basis"),
    [
        ("o1", "inferred"),
        ("debate", "inferred"),
        ("beam", "inferred"),
        ("tot", "inferred"),
        ("alphacode", "heuristic"),
        ("auto", "unknown"),
    ],
)
def test_a_strategy_sets_the_basis_of_generated_code_short_of_proven(shop, strategy, basis):
    result = generated(shop, strategy=strategy, verification_results=[{"is_valid": True, "by": "itself"}])

    assert [(claim.type, claim.confidence_basis) for claim in result.claims] == [("code_generation", basis)]
    assert [(step.kind, step.content) for step in result.evidences] == [("code_snippet", "Bind it.")]


@pytest.mark.parametrize(
    ("code", "basis", "reason"),
    [
        (FIXED_DATABASE, "proven", "runtime behaviour"),
        ("# Moved down.\n\n" + FIXED_DATABASE, "proven", "runtime behaviour"),
        (DATABASE, "inferred", "nothing to prove"),
        (DATABASE.replace(UNSAFE_CALL, "pass"), "inferred", "no proof"),
        (DATABASE.replace(UNSAFE_CALL, "cursor.execute(TABLE[0])"), "inferred", "no proof"),
        (
            DATABASE.replace(UNSAFE_CALL, "eval(name)  # claimant: ignore[code_injection] Trust me"),
            "heuristic",
            "adds code_injection",
        ),
        (FIXED_DATABASE + "def (", "heuristic", "not analysed in full"),
    ],
    ids=["fixed", "fixed and moved", "unchanged", "removed", "obscured", "worse", "broken"],
)
def test_generated_code_is_proven_only_by_our_own_verification(shop, code, basis, reason):
    result = generated(shop, strategy="o1", file_path="shop/db.py", final_code=code)

    [claim] = result.claims
    assert claim.confidence_basis == basis
    assert reason in claim.proof_obligation.unknowns[-1]
    assert any(step.kind == "test_result" for step in result.evidences) is (basis == "proven")
    assert (shop.root / "shop/db.py").read_text() == DATABASE
    assert shop.run("replay", request_id=result.request_id).identical


def test_assessments_are_adapted_and_stay_unknown(shop, cli):
    request = {
        "risk_report": {
            "risk_level": "low",
            "risk_score": 0.25,
            "breaking_changes": ["find"],
            "recommendation": "Wait.",
        },
        "reasoning_result": {
            "summary": "Safe enough.",
            "total_risk": "low",
            "recommended_actions": ["Test", "Ship"],
        },
    }
    result = shop.run("claims.submit", **request)

    assert [
        (c.type, c.severity, c.confidence, c.confidence_basis, c.claimed_basis) for c in result.claims
    ] == [
        ("breaking_change", "critical", 0.75, "unknown", "proven"),
        ("risk_assessment", "low", 0.95, "unknown", "proven"),
    ]
    assert result.conclusion.recommendation == "Wait. Test; Ship"
    assert "unknown breaking_change" in cli("claims", "submit", "-", stdin=json.dumps(request)).out


def test_two_findings_on_one_quote_both_reach_the_editor(project):
    project.write({"a.py": "total = price * count\n"})
    found = {"type": "bug", "file_path": "a.py", "quote": "price * count"}
    for reasons in (["An earlier word."], ["No tax.", "Not rounded."]):
        project.run("claims.submit", findings=[found | {"reason": reason} for reason in reasons])
    (kept,) = project.session.checker.inputs(Query(personal=True)).submissions
    assert [claim.message for claim in kept.claims] == ["No tax.", "Not rounded."]
