import json

import pytest

from lsp_server.claims.advice.consulting import consult
from lsp_server.claims.advice.matcher import holds, matches, ranked
from lsp_server.claims.advice.policy import Policy
from tests.claims.advice.samples import CLIMATE, policy, rule

NORMAL = dict.fromkeys(("wood", "fire", "earth", "metal", "water"), "normal")


@pytest.mark.parametrize(
    ("season", "phase", "balance", "flags", "expected"),
    [
        ("봄", "왕", {"wood": "high", "fire": "low"}, [], "WOOD_OVER_FIRE_WEAK"),
        ("여름", "상", {"fire": "high", "water": "low"}, [], "FIRE_OVER_WATER_WEAK"),
        ("여름", "휴", {}, ["earth_excess", "dryness"], "EARTH_EXCESS_DRYNESS"),
        ("장하", "휴", {}, ["earth_excess", "humidity"], "EARTH_EXCESS_HUMIDITY"),
        ("가을", "왕", {"metal": "high", "wood": "low"}, [], "METAL_OVER_WOOD_WEAK"),
        ("가을", "수", {"metal": "high"}, ["dryness"], "METAL_DRYNESS_RELIEF"),
        ("겨울", "휴", {"water": "low"}, [], "WATER_DEFICIT_IN_WINTER"),
        ("겨울", "사", {"water": "high", "fire": "low"}, ["coldness"], "WATER_OVER_FIRE_WEAK"),
        ("봄", "휴", {}, [], None),
    ],
)
def test_the_climate_example(season, phase, balance, flags, expected):
    context = {
        "strength": {"phase": phase, "elements": NORMAL | balance},
        "climate": {"flags": flags},
        "context": {"season": season},
    }
    advice = consult([Policy.model_validate_json(CLIMATE.read_bytes())], context)
    assert advice.matched_policy_id == expected
    assert advice.evidence_ref == f"climate_advice_v1/{expected or 'fallback'}"


@pytest.mark.parametrize(
    ("condition", "value", "expected"),
    [
        (["a", "b"], "b", True),
        (["a", "b"], "c", False),
        (["ab"], "a", False),
        (["a", "b"], ["b", "c", "a"], True),
        (["a", "b"], ["a"], False),
        ("a", ["a", "b"], True),
        ("a", "a", True),
        ({"x": 1}, {"x": 1.0, "y": 2}, True),
        ({"x": 1, "y": 3}, {"x": 1, "y": 2}, False),
        ({"x": None}, {}, False),
        ({"x": 1}, "x", False),
        ([1], True, False),
        (["봄"], "\u1107\u1169\u11b7", True),
        ([], "a", False),
    ],
)
def test_what_a_condition_means(condition, value, expected):
    assert holds(condition, value) is expected


def test_fields_bind_keys_to_paths_and_a_missing_value_matches_nothing():
    rules = [rule("NULL", {"tier": [None]}), rule("GOLD", {"tier": ["gold"], "order.rush": True})]
    shop = [Policy.model_validate_json(policy(*rules, fields={"tier": "user.tier"}))]
    assert consult(shop, {"user": {"tier": "gold"}, "order": {"rush": True}}).matched_policy_id == "GOLD"
    assert consult(shop, {"user": "gold", "tier": "gold"}).advice == "Ask the team."


def test_the_first_match_wins_while_the_ranking_goes_by_severity_then_closeness():
    text = policy(
        rule("MILD", {"a": [1], "b": [1]}, severity="low"),
        rule("LOOSE", {"a": [1, 2]}, severity="high"),
        rule("CLOSE", {"a": [1], "b": [1]}, severity="high"),
        rule("OTHER", {"a": [2]}, severity="critical"),
    )
    policies, context = [Policy.of(json.loads(text), "team")], {"a": 1, "b": 1}
    assert consult(policies, context).matched_policy_id == "MILD"
    order = [(match.rule.id, close) for match, close in ranked(list(matches(policies, context)), context)]
    assert order == [("CLOSE", 1.0), ("LOOSE", 0.25), ("MILD", 1.0)]
