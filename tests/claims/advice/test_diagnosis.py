import json
import random
from itertools import combinations, product

import pytest

from lsp_server.claims.advice.consulting import consult
from lsp_server.claims.advice.diagnosis import diagnose
from lsp_server.claims.advice.files import shipped_file
from lsp_server.claims.advice.policy import Policy
from lsp_server.claims.advice.seal import sealed
from tests.claims.advice.samples import CLIMATE, policy, rule

SPRING = {"season": ["봄"]}


def faults(text, for_claims=False):
    return [(p.level, p.code) for p in diagnose(text, for_claims=for_claims) if p.level != "info"]


def test_the_shipped_policies_are_sealed_and_faultless():
    assert diagnose(shipped_file().read_text("utf-8")) == []
    assert diagnose(CLIMATE.read_text("utf-8"), for_claims=False) == []


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (policy(rule("", SPRING)), "ADVICE-001"),
        (policy(rule("A", SPRING, "Two\nlines.")), "ADVICE-002"),
        (policy(output={"fallback": "A \x1b[31mtrick."}), "ADVICE-002"),
        (policy(rule("A", SPRING, "봄" * 81)), "ADVICE-003"),
        (policy(rule("A", {"severity": ["critical"]}, severity="low")), "ADVICE-004"),
        (policy(rule("A", {"balance": {"fire": "normal"}}, severity="high")), "ADVICE-004"),
        (policy(rule("A", SPRING), severity_limits=[{"when": SPRING, "at_least": "high"}]), "ADVICE-004"),
        (policy(rule("A", {}, effects={"fire": "up"}), strategy={"effects": {"fire": "down"}}), "ADVICE-005"),
        (policy(rule("A", {}, "Use Pickle."), strategy={"avoid": ["pickle"]}), "ADVICE-005"),
        (policy(rule("A", SPRING, "Rest."), rule("B", {"strength_phase": ["왕"]}, "rest")), "ADVICE-006"),
        (policy(rule("A", SPRING, effects={"x": "up"}), rule("B", {}, effects={"x": "down"})), "ADVICE-006"),
        (policy(rule("A", SPRING), rule("A", {}, "Other.")), "duplicate_id"),
        (policy(rule("fallback", SPRING)), "duplicate_id"),
        (policy(rule("A", {}), rule("B", SPRING)), "never_matches"),
        (policy(rule("A", {"season": []})), "never_matches"),
        (policy(rule("A", {"season": [[1]]})), "schema"),
        (policy(rule("A", SPRING, severity="dire")), "schema"),
        (policy(output={}), "schema"),
        (policy(policy_signature="0" * 64), "wrong_digest"),
        (policy()[:-1], "syntax"),
        ("[]", "syntax"),
        (policy(padding="x" * 2**20), "syntax"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_each_fault_is_named_once(text, code):
    assert faults(text) == [("error", code)]


@pytest.mark.parametrize(
    "text",
    [
        policy(rule("A", SPRING, "봄" * 80)),
        policy(rule("A", SPRING, "Rest."), rule("B", {"season": ["여름"]}, "Rest.")),
        policy(rule("A", {"imbalance_flags": ["a", "b"]}), rule("B", {"imbalance_flags": ["a"]})),
        policy(rule("A", {"tags": ["a", "b"]}), rule("B", {"tags": ["a"]}), list_fields=["tags"]),
        policy(rule("A", {"balance": {"fire": "normal"}, "imbalance_flags": ["a"]}, severity="high")),
    ],
    ids=range(5),
)
def test_near_misses_pass(text):
    assert faults(text) == []


def test_a_doubt_about_a_field_of_unknown_shape_is_only_a_warning():
    text = policy(rule("A", {"tags": ["a", "b"]}), rule("B", {"tags": ["a"]}))
    assert faults(text) == [("warning", "never_matches")]


@pytest.mark.parametrize(
    ("when", "level", "words"),
    [
        ({"libary": ["flask"]}, "error", "Did you mean `library`?"),
        ({"cwe": ["89"]}, "error", "is a number"),
        ({"basis": ["certain"]}, "error", "one of proven"),
        ({"basis": ["certain", "proven"]}, "warning", "one of proven"),
        ({"type": {"is": "xss"}}, "error", "not a table"),
        ({"type": ["sql_injecton"]}, "warning", "Did you mean `sql_injection`?"),
    ],
)
def test_conditions_that_no_claim_can_meet(when, level, words):
    _, problem = diagnose(policy(rule("A", when)))
    assert problem.level == level
    assert words in problem.message


def test_a_problem_points_at_its_value():
    text = policy(rule("봄😀", {}), rule("LATE", SPRING)).replace("\n", "\r\n")
    problem = diagnose(text, for_claims=False)[-1]
    assert text.splitlines()[problem.line - 1][problem.start_col : problem.end_col] == '"LATE"'
    assert diagnose('{\n  "a": oops\n}')[0].line == 2


@pytest.mark.parametrize("seed", range(60))
def test_a_rule_is_called_dead_exactly_when_no_context_reaches_it(seed):
    chance, values = random.Random(seed), ["a", "b", "c"]

    def conditions():
        keys = chance.sample(["one", "two", "tags"], chance.randint(1, 2))
        return {key: chance.sample(values, chance.randint(1, 3)) for key in keys}

    text = policy(*(rule(f"R{index}", conditions()) for index in range(8)), list_fields=["tags"])
    tag_lists = [list(tags) for size in range(4) for tags in combinations(values, size)]
    contexts = product([*values, "other"], [*values, "other"], tag_lists)
    policies = [Policy.model_validate_json(text)]
    reached = {consult(policies, {"one": a, "two": b, "tags": c}).matched_policy_id for a, b, c in contexts}
    dead = {p.message.split()[0] for p in diagnose(text, for_claims=False) if p.code == "never_matches"}
    assert dead == {f"R{index}" for index in range(8)} - reached


@pytest.mark.parametrize("seed", range(5))
def test_no_damage_to_a_policy_raises(seed):
    chance, whole = random.Random(seed), CLIMATE.read_text("utf-8")
    scraps = ['"', "{", "}", "[", "]", "null", "1e999", '"\\ud800"', ",", "true", "{}", "[[]]", "\0", "1"]
    for _ in range(100):
        start = chance.choice([index for index, character in enumerate(whole) if character in '"[{'])
        end = chance.choice([start, whole.find(",\n", start), whole.find('"', start + 1) + 1])
        text = whole[:start] + chance.choice(scraps) + whole[end:]
        assert text == whole or diagnose(text, for_claims=bool(seed % 2))


@pytest.mark.parametrize("text", ["{}", '{"a":1.0}', '{\n\t"a": [1,\n 2], "policy_signature": null\n}\n'])
def test_sealing_keeps_the_layout_and_is_stable(text):
    once = sealed(text, json.loads(text))
    digest = json.loads(once)["policy_signature"]
    assert once.replace(f'"{digest}"', "null").replace(', "policy_signature": null}', "}") in (
        text,
        '{"policy_signature": null}',
    )
    assert sealed(once, json.loads(once)) == once
