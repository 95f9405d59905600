import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lsp_server.claims.claimants.models.findings import FINDINGS_INSTRUCTIONS, ModelFinding, read_findings

FINDING = {"type": "xss", "file_path": "app.py", "start_line": 3, "quote": "f(x)", "reason": "It is raw."}
REPLY = json.dumps({"findings": [FINDING]})


@pytest.mark.parametrize(
    "reply",
    [
        REPLY,
        f"Here you are {{as asked}}:\n```json\n{REPLY}\n```\nAnything else?",
        f'<think>Perhaps {{"findings": [1]}}</think>{REPLY}',
        f"{FINDINGS_INSTRUCTIONS}\n{REPLY}",
        REPLY.replace("}]", "},]"),
        REPLY.replace("app.py", "app.py:1-7"),
        json.dumps({"findings": [FINDING | {"fix": "Escape it.", "cwe": None}]}),
        json.dumps(
            {
                "findings": [
                    {"type": "xss", "file": "app.py", "line": "3", "code": "f(x)", "message": "It is raw."}
                ]
            }
        ),
        json.dumps(
            {
                "findings": [
                    {
                        "type": "xss",
                        "location": {"file_path": "app.py", "start_line": 3, "start_col": 1},
                        "quote": "f(x)",
                        "reason": "It is raw.",
                        "severity": "Medium",
                    }
                ]
            }
        ),
    ],
)
def test_findings_are_read_as_models_write_them(reply):
    reading = read_findings(reply)
    assert (reading.findings, reading.problems) == ([ModelFinding(**FINDING)], [])


@pytest.mark.parametrize(
    "reply", ["", "It looks fine.", "{}", '{"findings": "none"}', '<think>{"findings": [']
)
def test_a_reply_with_no_list_is_not_an_empty_list(reply):
    assert read_findings(reply) is None


def test_an_empty_list_is_an_answer_also_after_an_echo_of_the_format():
    reading = read_findings(FINDINGS_INSTRUCTIONS + '\n{"findings": []}')
    assert (reading.findings, reading.problems) == ([], [])


def test_what_came_before_a_cut_is_kept():
    reading = read_findings(json.dumps({"findings": [FINDING, FINDING]})[:-20])
    assert len(reading.findings) == 1
    assert reading.problems == ["The model's list of findings breaks off after 1."]


def test_one_bad_finding_costs_no_other():
    reading = read_findings(json.dumps({"findings": [7, FINDING | {"start_line": -1}, FINDING]}))
    assert len(reading.findings) == 1
    assert "finding 2 could not be read (start_line" in reading.problems[1]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, len(REPLY)), st.integers(0, 9), st.text('{}[]",:\\u0d8 ', max_size=8))
def test_a_damaged_reply_never_reads_as_a_clean_one(position, length, noise):
    reply = REPLY[:position] + noise + REPLY[position + length :]
    reading = read_findings(reply)
    assert (
        reading is None
        or reading.findings
        or reading.problems
        or "[]" in reply.replace(" ", "").replace(",", "")
    )


@pytest.mark.parametrize(
    ("said", "claim_type"),
    [
        ({"type": "SQL Injection"}, "sql_injection"),
        ({"type": "Unsafe query", "cwe": "CWE-89"}, "sql_injection"),
        ({"type": "token_leak"}, "token_leak"),
        ({"type": "Race condition!"}, "model:race_condition"),
    ],
)
def test_types_are_mapped_to_ours(said, claim_type):
    assert ModelFinding(**FINDING | said).as_claim("model:x", ["token_leak"]).type == claim_type
