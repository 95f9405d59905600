import pytest

from lsp_server.contracts.grades import Basis
from tests.claims.arbitration.arbitrating import Arbitrator

CODE = """
TABLE = "item"

@staff_only
def search(db):
    name = request.args["name"]
    if not is_word(name):
        abort(400)
    count("searches")
    query = f"SELECT * FROM {TABLE} WHERE name = " + name
    db.execute(query)
"""
SINK = "db.execute("
PATH = ["request.args[", "query ="]


def fate_after(text, decision, *paths, path="app.py", others=None):
    before = Arbitrator(CODE)
    found = before.found(SINK, PATH)
    decisions = (
        {"verdicts": [before.verdict(found)]} if decision == "verdict" else {"baseline": before.debt(found)}
    )
    after = Arbitrator(text, path, others)
    return after.fates(after.found(SINK, *(paths or [PATH])), **decisions)[0]


MOVES = {
    "nothing": (CODE, "app.py"),
    "lines above": ("import os\n\n\ndef other():\n    return 1\n" + CODE, "app.py"),
    "the file's name": (CODE, "shop/views.py"),
    "the function's name": (CODE.replace("def search", "def find"), "app.py"),
    "both names": (CODE.replace("def search", "def find"), "views.py"),
    "quotes and comments": (CODE.replace('"name"]', "'name']  # The user's."), "app.py"),
    "line breaks": (CODE.replace("is_word(name)", "is_word(\n        name,\n    )"), "app.py"),
    "an unrelated statement": (CODE.replace('"searches"', '"queries"'), "app.py"),
}


@pytest.mark.parametrize("change", MOVES)
@pytest.mark.parametrize(("decision", "fate"), [("verdict", "Rejected"), ("baseline", "Baseline")])
def test_a_decision_follows_its_code(change, decision, fate):
    text, path = MOVES[change]
    assert fate_after(text, decision, path=path) == fate


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"name"]', '"other"]'),
        ("WHERE name", "WHERE title"),
        ("    if not is_word(name):\n        abort(400)\n", ""),
        ("abort(400)", "pass"),
        ("@staff_only\n", ""),
        ('"item"', "input()"),
    ],
)
def test_a_rejection_lapses_when_what_it_could_rest_on_changes(old, new):
    assert fate_after(CODE.replace(old, new), "verdict") == "Stands"


def test_a_lapsed_rejection_is_mentioned():
    before, after = Arbitrator(CODE), Arbitrator(CODE.replace("WHERE name", "WHERE title"))
    (claim,) = after.claims(after.found(SINK, PATH), verdicts=[before.verdict(before.found(SINK, PATH))])
    assert "lapsed" in claim.proof_obligation.unknowns[0]


@pytest.mark.parametrize("decision", ["verdict", "baseline"])
def test_a_new_source_brings_the_claim_back(decision):
    text = CODE + "\ndef elsewhere():\n    return request.form\n"
    assert fate_after(text, decision, PATH, ["request.form"]) == "Stands"


@pytest.mark.parametrize("decision", ["verdict", "baseline"])
def test_a_copy_is_new_code_while_the_original_is_there(decision):
    assert fate_after(CODE, decision, path="copy.py", others={"app.py": CODE}) == "Stands"


def test_debt_in_a_deleted_function_does_not_cover_a_new_one_with_a_like_sink():
    text = CODE.replace("def search", "def erase").replace("SELECT *", "DELETE")
    assert fate_after(text, "baseline") == "Stands"


def test_debt_survives_an_edit_that_adds_no_path():
    assert fate_after(CODE.replace("WHERE name", "WHERE title"), "baseline") == "Baseline"


def test_debt_does_not_cover_a_claim_that_has_become_better_grounded():
    arbitrator = Arbitrator(CODE)
    debt = arbitrator.debt(arbitrator.found(SINK, PATH, basis=Basis.HEURISTIC))
    assert arbitrator.fates(arbitrator.found(SINK, PATH), baseline=debt) == ["Stands"]


def test_one_entry_covers_one_of_two_twins():
    before, after = Arbitrator(CODE), Arbitrator(CODE + "    db.execute(query)\n")
    twins = after.found(SINK, PATH), after.found(SINK, PATH, occurrence=1)
    assert after.fates(*twins, baseline=before.debt(before.found(SINK, PATH))) == ["Baseline", "Stands"]


@pytest.mark.parametrize("feedback_type", ["accept", "defer", "modify"])
def test_other_verdicts_leave_a_claim_standing(feedback_type):
    arbitrator = Arbitrator(CODE)
    found = arbitrator.found(SINK, PATH)
    (claim,) = arbitrator.claims(
        found, verdicts=[arbitrator.verdict(found, feedback_type, correction={"severity": "low"})]
    )
    assert not claim.suppressed
    assert claim.severity == ("low" if feedback_type == "modify" else "high")


def test_a_rejection_without_a_reason_does_not_count():
    arbitrator = Arbitrator(CODE)
    found = arbitrator.found(SINK, PATH)
    assert arbitrator.fates(found, verdicts=[arbitrator.verdict(found, reason=" ")]) == ["Stands"]


def test_verdicts_move_the_confidence_of_their_own_rule_and_never_the_basis():
    arbitrator = Arbitrator(CODE)
    past = [arbitrator.said("ruff:S608", code) for code in ("TABLE =", "abort", "count")]
    verdicts = [arbitrator.verdict(*pair) for pair in zip(past, ["reject", "reject", "defer"], strict=True)]
    ruff, bandit = arbitrator.claims(
        arbitrator.said("ruff:S608", SINK), arbitrator.said("bandit:B608", "is_word"), verdicts=verdicts
    )
    assert (ruff.confidence, bandit.confidence) == (round(0.1 * 5 / 7, 3), 0.1)
    assert ruff.confidence_basis == Basis.HEURISTIC


@pytest.mark.parametrize(
    ("code", "fate"),
    [
        ("db.execute(q)  # claimant: ignore[sql_injection] Staff only.", "Ignored"),
        ("db.execute(q)  # noqa: S608  # claimant: ignore[xss, sql_injection] Staff only.", "Ignored"),
        ("# claimant: ignore[sql_injection] Staff only.\ndb.execute(q)", "Ignored"),
        ("db.execute(\n    q\n)  # claimant: ignore[sql_injection] Staff only.", "Ignored"),
        ("db.execute(q)  # claimant: ignore[sql_injection]", "Stands"),
        ("db.execute(q)  # claimant: ignore[sql_injection]  # noqa: E501", "Stands"),
        ("db.execute(q)  # claimant: ignore Staff only.", "Stands"),
        ("db.execute(q)  # claimant: ignore[xss] Staff only.", "Stands"),
        ("db.execute(q)  # noqa  # nosec", "Stands"),
        ("db.execute(q + '# claimant: ignore[sql_injection] a string')", "Stands"),
        ("x = 1  # claimant: ignore[sql_injection] Another line's.\ndb.execute(q)", "Stands"),
    ],
)
def test_ignore_comments(code, fate):
    arbitrator = Arbitrator(code)
    assert arbitrator.fates(arbitrator.found(SINK)) == [fate]
    assert arbitrator.fates(arbitrator.found(SINK), repo_suppressions=False) == ["Stands"]


def test_an_ignore_comment_without_a_reason_says_what_it_lacks():
    arbitrator = Arbitrator("db.execute(q)  # claimant: ignore[sql_injection]")
    assert "gives no reason" in arbitrator.claims(arbitrator.found(SINK))[0].proof_obligation.unknowns[0]


def test_ignoring_one_claimant_leaves_the_others():
    arbitrator = Arbitrator("db.execute(q)  # claimant: ignore[bandit:B608] It misreads this.")
    assert arbitrator.fates(arbitrator.said("bandit:B608", SINK), arbitrator.said("ruff:S608", SINK)) == [
        "Ignored",
        "Stands",
    ]


@pytest.mark.parametrize("comment", ["// {}", "{{# {} #}}", "<!-- {} -->", "/* {} */"])
def test_ignore_comments_in_other_languages(comment):
    arbitrator = Arbitrator(
        "run(q) " + comment.format("claimant: ignore[sql_injection] Staff only."), "page.html"
    )
    assert arbitrator.claims(arbitrator.said("x:y", "run(q)"))[0].suppression_reason == "Ignored: Staff only."
