import random

import pytest

from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.settings import Override
from lsp_server.contracts.submissions import Refutable
from tests.claims.arbitration.arbitrating import Arbitrator

CODE = """
    def search(db, name):
        query = "SELECT " + name
        db.execute(query)
        other.execute(query)
        md5(name)
"""
BUILT, FIRST, SECOND = '"SELECT " + name', "db.execute(query)", "other.execute(query)"


@pytest.fixture
def arbitrator():
    return Arbitrator(CODE)


def test_the_best_basis_stands_and_lists_every_claimant(arbitrator):
    arbitrator.knows(BUILT, sinks=[FIRST])
    ours, ruff, bandit = arbitrator.claims(
        arbitrator.found(FIRST, ["name"]),
        arbitrator.said("ruff:S608", BUILT),
        arbitrator.said("bandit:B608", BUILT),
    )
    assert not ours.suppressed
    assert ours.claimants == ["claimant:sql_injection", "bandit:B608", "ruff:S608"]
    assert ruff.suppression_reason == bandit.suppression_reason == f"Superseded by {ours.id}"


def test_claims_on_other_sinks_or_of_other_types_do_not_compete(arbitrator):
    arbitrator.knows(SECOND, sinks=[SECOND])
    claims = (
        arbitrator.found(FIRST),
        arbitrator.said("ruff:S608", SECOND),
        arbitrator.said("x:y", FIRST, type="xss"),
    )
    assert arbitrator.fates(*claims) == ["Stands"] * 3


def test_a_finding_where_a_query_is_built_joins_every_sink(arbitrator):
    arbitrator.knows(BUILT, sinks=[FIRST, SECOND])
    first, second, ruff = arbitrator.claims(
        arbitrator.found(FIRST), arbitrator.found(SECOND), arbitrator.said("ruff:S608", BUILT)
    )
    assert "ruff:S608" in first.claimants
    assert "ruff:S608" in second.claimants
    assert ruff.suppressed


def test_rejecting_one_sink_of_a_query_leaves_the_finding_for_the_other(arbitrator):
    arbitrator.knows(BUILT, sinks=[FIRST, SECOND])
    ours = arbitrator.found(FIRST)
    fates = arbitrator.fates(ours, arbitrator.said("ruff:S608", BUILT), verdicts=[arbitrator.verdict(ours)])
    assert fates == ["Rejected", "Stands"]


def test_tools_meet_by_their_spans_where_the_engine_knows_no_sink(arbitrator):
    claims = (
        arbitrator.said("ruff:S324", "md5", type="weak_hash"),
        arbitrator.said("bandit:B324", "md5(name)", type="weak_hash"),
    )
    assert arbitrator.fates(*claims) == ["Superseded", "Stands"]


def test_a_proof_refutes_and_states_its_assumptions(arbitrator):
    arbitrator.knows(
        BUILT, sinks=[FIRST], proof="it is built from literals", assumptions=("No monkeypatching.",)
    )
    (claim,) = arbitrator.claims(arbitrator.said("ruff:S608", BUILT))
    assert claim.suppression_reason == "Refuted: it is built from literals"
    assert claim.proof_obligation.assumptions == ["No monkeypatching."]


def test_finding_no_path_is_no_proof(arbitrator):
    arbitrator.knows(BUILT, sinks=[FIRST], obstacle="name is a parameter")
    (claim,) = arbitrator.claims(arbitrator.said("ruff:S608", BUILT))
    assert not claim.suppressed
    assert "name is a parameter" in claim.proof_obligation.unknowns[0]


@pytest.mark.parametrize(
    "fields", [{"type": "weak_hash"}, {"refutable": Refutable.NEVER}, {"doubt": "The place may be wrong."}]
)
def test_a_proof_about_input_refutes_nothing_else(arbitrator, fields):
    arbitrator.knows(BUILT, sinks=[FIRST], proof="it is built from literals")
    assert arbitrator.fates(arbitrator.said("x:y", BUILT, **fields)) == ["Stands"]


def test_without_a_sink_a_proof_covers_only_a_rule_about_the_string_itself(arbitrator):
    arbitrator.knows(BUILT, proof="it is built from literals")
    about_call, about_string = (
        arbitrator.said("x:y", BUILT),
        arbitrator.said("ruff:S608", BUILT, refutable=Refutable.AS_BUILT),
    )
    assert arbitrator.fates(about_call, about_string) == ["Stands", "Refuted"]


def test_a_proof_that_contradicts_a_path_refutes_nothing(arbitrator):
    arbitrator.knows(BUILT, sinks=[FIRST], proof="it is built from literals")
    assert arbitrator.fates(arbitrator.found(FIRST, ["name"]), arbitrator.said("ruff:S608", BUILT)) == [
        "Stands",
        "Superseded",
    ]


def test_an_infeasible_path_refutes_our_claim_and_nobody_elses(arbitrator):
    arbitrator.knows(BUILT, sinks=[FIRST])
    ours = arbitrator.found(FIRST, ["name"], refutation="no input takes the path")
    assert arbitrator.fates(ours, arbitrator.said("ruff:S608", BUILT)) == ["Refuted", "Stands"]


@pytest.mark.parametrize(
    ("kind", "basis"), [("tool", "heuristic"), ("model", "unknown"), ("person", "inferred")]
)
def test_the_claimant_decides_the_basis_whatever_it_declares(arbitrator, kind, basis):
    said = arbitrator.said("x:y", FIRST, kind=kind, quote=FIRST, claimed_basis=Basis.PROVEN, confidence=1)
    (claim,) = arbitrator.claims(said)
    assert (claim.confidence_basis, claim.claimed_basis) == (basis, Basis.PROVEN)
    assert claim.confidence < 0.8


@pytest.mark.parametrize("quote", ["", "  ", "cursor.execute(sql)"])
def test_a_model_must_quote_code_that_is_there(arbitrator, quote):
    arbitrator.knows(FIRST, sinks=[FIRST], proof="it is built from literals")
    assert arbitrator.fates(arbitrator.said("model:m", FIRST, kind="model", quote=quote)) == ["Ungrounded"]


def test_a_models_quote_corrects_its_line(arbitrator):
    (claim,) = arbitrator.claims(arbitrator.said("model:m", "md5", kind="model", quote="db.execute( query )"))
    assert (claim.location.start_line, claim.location.start_col, claim.location.end_col) == (3, 4, 21)


def test_a_quote_that_could_mean_two_places_is_never_refuted(arbitrator):
    arbitrator.knows("execute(query)", sinks=[FIRST], proof="it is built from literals")
    assert arbitrator.fates(arbitrator.said("model:m", "search", kind="model", quote="execute(query)")) == [
        "Stands"
    ]


def test_a_mild_claim_does_not_hide_a_grave_one_or_its_path(arbitrator):
    arbitrator.knows(FIRST, sinks=[FIRST])
    mild = arbitrator.said("person:ada", FIRST, kind="person", severity=Severity.INFO)
    winner = arbitrator.rule([arbitrator.found(FIRST, ["name"], basis=Basis.HEURISTIC), mild]).entrants[0]
    assert (winner.candidate, winner.severity, len(winner.paths)) == (mild, Severity.HIGH, 1)


def test_two_statements_with_one_name_both_come_out_and_a_repeat_is_one(arbitrator):
    one, repeat, other = (arbitrator.said("x:y", FIRST, message=text) for text in ("one", "one", "other"))
    ids = [claim.id for claim in arbitrator.claims(one, repeat, other)]
    assert ids[0] == ids[1] != ids[2]


def test_overrides_apply_by_path_and_later_ones_win(arbitrator):
    overrides = [
        Override(paths=["*"], severity={"sql_*": "low"}, disable=["ruff:S3*"]),
        Override(paths=["/app.py"], severity={"sql_injection": "critical"}),
        Override(paths=["tests/"], disable=["sql_injection"]),
    ]
    ours, ruff = arbitrator.claims(
        arbitrator.found(FIRST), arbitrator.said("ruff:S324", "md5", type="weak_hash"), overrides=overrides
    )
    assert (ours.suppressed, ours.severity) == (False, "critical")
    assert ruff.suppression_reason == "Ignored: the settings disable ruff:S324"


def test_min_basis_sets_aside_and_drops_nothing(arbitrator):
    fates = arbitrator.fates(
        arbitrator.found(FIRST), arbitrator.said("x:y", SECOND), min_basis=Basis.INFERRED
    )
    assert fates == ["Stands", "Ignored"]


@pytest.mark.parametrize("seed", range(60))
def test_the_order_of_claims_changes_no_verdict(arbitrator, seed):
    chance = random.Random(seed)
    places = [BUILT, FIRST, SECOND, "md5", "md5(name)", "execute"]
    for place in places:
        sinks = chance.sample([FIRST, SECOND], chance.randint(0, 2))
        arbitrator.knows(place, sinks=sinks, proof=chance.choice([None, None, "it is safe"]))
    sinks = chance.sample([FIRST, SECOND], chance.randint(0, 2))
    candidates = [arbitrator.found(sink, ["name"], basis=chance.choice(list(Basis))) for sink in sinks]
    for _ in range(14):
        kind, place = chance.choice(["tool", "tool", "model", "person"]), chance.choice(places)
        fields = {
            "type": chance.choice(["sql_injection", "sql_injection", "weak_hash"]),
            "severity": chance.choice(list(Severity)),
            "message": chance.choice("ab"),
            "quote": chance.choice([place, place, "absent"]),
            "refutable": chance.choice(list(Refutable)),
            "silenced": chance.choice(["", "", "", "nosemgrep"]),
        }
        candidates.append(arbitrator.said(f"{kind}:{chance.choice('pq')}", place, kind=kind, **fields))
    decisions = {
        "verdicts": [
            arbitrator.verdict(each, chance.choice(["reject", "accept"]))
            for each in chance.sample(candidates, 2)
        ],
        "baseline": arbitrator.debt(chance.choice(candidates)),
    }
    expected = dict(zip(candidates, arbitrator.claims(*candidates, **decisions), strict=True))
    assert len({claim.suppression_reason for claim in expected.values()}) > 2
    for _ in range(5):
        chance.shuffle(candidates)
        assert arbitrator.claims(*candidates, **decisions) == [expected[each] for each in candidates]
