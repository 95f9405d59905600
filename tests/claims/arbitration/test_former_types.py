"""A decision was stored when its finding had another type."""

import pytest

from tests.claims.arbitration.arbitrating import Arbitrator

CODE = """
def log(request):
    name = request.args["name"]
    run(["git", "log", name])
    other = request.args["other"]
"""
SINK, PATH = 'run(["git", "log", name])', ['request.args["name"]']
OLD, NEW = "command_injection", "argument_injection"


@pytest.fixture
def code():
    return Arbitrator(CODE)


@pytest.fixture(params=["Rejected", "Baseline"])
def fate(request):
    return request.param


def decided(code, fate, candidate):
    return (
        {"verdicts": [code.verdict(candidate)]} if fate == "Rejected" else {"baseline": code.debt(candidate)}
    )


def test_it_holds_for_the_engines_claim_until_a_new_source_reaches_it(code, fate):
    decisions = decided(code, fate, code.found(SINK, PATH, type=OLD))
    assert code.fates(code.found(SINK, PATH, type=NEW), **decisions) == [fate]
    assert code.fates(code.found(SINK, PATH, ['request.args["other"]'], type=NEW), **decisions) == ["Stands"]


def test_it_does_not_hold_for_a_second_claim_on_the_sink(code, fate):
    old = code.found(SINK, PATH, type=OLD)
    assert code.fates(old, code.found(SINK, PATH, type=NEW), **decided(code, fate, old)) == [fate, "Stands"]


def test_it_does_not_hold_for_a_type_that_took_over_from_another(code, fate):
    decisions = decided(code, fate, code.found(SINK, PATH, type=OLD))
    assert code.fates(code.found(SINK, PATH, type="log_injection"), **decisions) == ["Stands"]


@pytest.mark.parametrize("former", [OLD, "scan:option", "xss"])
def test_it_holds_for_a_tools_finding_and_for_the_engines_claim_that_supersedes_it(code, fate, former):
    decisions = decided(code, fate, code.said("scan:option", SINK, type=former))
    theirs = code.said("scan:option", SINK, type=NEW)
    assert code.fates(theirs, **decisions) == [fate]
    assert code.fates(code.found(SINK, PATH, type=NEW), theirs, **decisions) == [fate, "Superseded"]


def test_it_does_not_hold_for_another_rule(code):
    decisions = decided(code, "Rejected", code.said("scan:option", SINK, type=OLD))
    assert code.fates(code.said("scan:other", SINK, type=NEW), **decisions) == ["Stands"]


@pytest.mark.parametrize(("former", "holds"), [(OLD, True), ("model:option_injection", True), ("xss", False)])
def test_it_holds_for_a_models_finding_of_the_same_fault(code, fate, former, holds):
    def said(claim_type):
        return code.said("model:one", SINK, kind="model", type=claim_type, quote=SINK)

    assert code.fates(said(NEW), **decided(code, fate, said(former))) == [fate if holds else "Stands"]


def test_a_fixed_pattern_does_not_refute_a_finding_about_backtracking(code):
    assert code.said("scan:redos", SINK, type="regex_dos").refutable == "never"
    assert code.said("scan:option", SINK, type=NEW).refutable == "at_sink"
