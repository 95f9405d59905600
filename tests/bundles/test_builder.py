import hashlib
import json

import jsonschema
import pytest
import rfc8785

from lsp_server.bundles.builder import add_section, build_evidence, finalize_evidence
from lsp_server.bundles.document import Bundle
from tests.bundles.samples import INJECTION, assembled, pin

DIGEST = "ab" * 32
VOID = {
    "policy_version": "void_calc_v1.1.0",
    "policy_signature": DIGEST,
    "day_index": 1,
    "xun_start": 0,
    "kong": ["戌", "亥"],
}
YUANJIN = {
    "policy_version": "yuanjin_v1.1.0",
    "policy_signature": DIGEST,
    "present_branches": ["子", "丑", "寅", "未"],
    "hits": [["子", "未"]],
    "pair_count": 1,
}
WUXING = {
    "engine_version": "combination_element_v1.2.0",
    "engine_signature": DIGEST,
    "dist": {"wood": 0.2, "fire": 0.2, "earth": 0.2, "metal": 0.2, "water": 0.2},
    "trace": [{"reason": "sanhe", "target": "water", "moved_ratio": 0.2, "weight": 0.2, "order": 1}],
}
INPUTS = {"yuanjin": YUANJIN, "wuxing_adjust": WUXING, "void": VOID}


def section(**changes):
    fields = {"type": "strength", "engine_version": "v1", "engine_signature": DIGEST, "source": "strength.py"}
    return fields | {"payload": {"score": 1}, "created_at": "2024-01-01T00:00:00Z"} | changes


def holds(value, field):
    rest = {key: part for key, part in value.items() if key != field}
    return value[field] == hashlib.sha256(rfc8785.dumps(rest)).hexdigest()


def test_three_sections_are_sorted_and_share_a_timestamp():
    evidence = build_evidence(INPUTS)
    assert evidence["evidence_version"] == "evidence_v1.0.0"
    assert [part["type"] for part in evidence["sections"]] == ["void", "wuxing_adjust", "yuanjin"]
    assert len({part["created_at"] for part in evidence["sections"]}) == 1
    assert holds(evidence, "evidence_signature")
    assert all(holds(part, "section_signature") for part in evidence["sections"])


def test_one_section_is_enough_and_unknown_inputs_are_ignored():
    [void] = build_evidence({"void": VOID | {"debug": True}, "unknown": {}})["sections"]
    assert (void["engine_version"], void["engine_signature"]) == ("void_calc_v1.1.0", DIGEST)
    assert void["payload"] == {"day_index": 1, "xun_start": 0, "kong": ["戌", "亥"]}


def test_a_type_cannot_be_added_twice():
    evidence = build_evidence({"void": VOID})
    with pytest.raises(ValueError, match="Duplicate section type: void"):
        add_section(evidence, evidence["sections"][0])
    assert holds(evidence, "evidence_signature")


def test_the_schema_has_the_patterns_and_is_closed():
    schema = Bundle.model_json_schema()
    fields = schema["$defs"]["Section"]["properties"]
    assert schema["properties"]["evidence_signature"]["pattern"] == "^[0-9a-f]{64}$"
    assert fields["created_at"]["pattern"] == r"^\d{4}-\d{2}-\d{2}T\d{2}:\d{2}:\d{2}Z$"
    assert fields["type"]["enum"] == [
        *("void", "yuanjin", "wuxing_adjust", "shensha", "relation_hits", "strength"),
        *("advice", "claims", "evidence", "prompt", "task", "workspace"),
    ]
    jsonschema.validate(build_evidence(INPUTS), schema)
    jsonschema.validate(json.loads(assembled([pin(1, "db.py", 2)], [INJECTION]).bundle_bytes), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(build_evidence(INPUTS) | {"approved": True}, schema)


def test_the_same_inputs_give_the_same_digests(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1704067200")
    evidence = build_evidence(INPUTS)
    assert evidence == build_evidence(dict(reversed(INPUTS.items())))
    assert evidence["sections"][0]["created_at"] == "2024-01-01T00:00:00Z"


def test_nothing_cannot_be_finalized():
    with pytest.raises(ValueError, match="empty"):
        finalize_evidence({"evidence_version": "v1.0.0", "sections": []})
    with pytest.raises(ValueError, match="empty"):
        build_evidence({"unknown": {}})


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("created_at", "2024-01-01 00:00:00Z"),
        ("created_at", "2024-02-30T00:00:00Z"),
        ("created_at", "2024-01-01T00:00:00Z\n"),
        ("type", "unknown"),
        ("engine_signature", "AB" * 32),
        ("engine_version", ""),
        ("payload", []),
        ("comment", "not covered"),
    ],
)
def test_a_malformed_section_is_refused(field, value):
    with pytest.raises(ValueError, match=field):
        add_section({"sections": []}, section(**{field: value}))


def test_missing_keys_and_values_without_a_form_are_value_errors():
    with pytest.raises(ValueError, match=r"void .*kong.*policy_signature"):
        build_evidence({"void": {"policy_version": "v1.1.0"}})
    with pytest.raises(ValueError, match="source"):
        add_section({}, {key: value for key, value in section().items() if key != "source"})
    with pytest.raises(ValueError, match="nan"):
        build_evidence({"void": VOID | {"day_index": float("nan")}})


@pytest.mark.parametrize("name", ["shensha", "relation_hits", "strength"])
def test_the_other_types_are_accepted_both_ways(name):
    built = build_evidence({name: {"policy_version": "v1", "policy_signature": DIGEST, "score": 1}})
    assert built["sections"][0]["payload"] == {"score": 1}
    added = finalize_evidence(add_section(build_evidence({"void": VOID}), section(type=name)))
    assert [part["type"] for part in added["sections"]] == [name, "void"]
    assert holds(added, "evidence_signature")


def test_our_types_raise_the_version_and_adding_drops_the_stale_digest():
    evidence = add_section(build_evidence({"void": VOID}), section(type="task"))
    assert "evidence_signature" not in evidence
    assert finalize_evidence(evidence)["evidence_version"] == "evidence_v1.1.0"


def test_changing_an_input_later_does_not_break_the_seal():
    given = VOID | {"kong": ["戌"]}
    evidence = build_evidence({"void": given})
    given["kong"].append("亥")
    assert holds(evidence, "evidence_signature")
