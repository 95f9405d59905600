import copy
import json
import random

import pytest

from lsp_server.claims.claimants.outside import outside_candidate, plain_subject
from lsp_server.claims.claimants.reports import report as limits
from lsp_server.claims.claimants.reports.files import workspace_paths
from lsp_server.claims.claimants.reports.formats import read_report
from lsp_server.claims.claimants.reports.importing import submission_of
from lsp_server.claims.claimants.reports.placing import FileVersion
from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.snapshot import SourceFile

SOURCE = SourceFile.of('x = "é😀"\n\nrun("SELECT " +\n    x)\n')
PLACE = {
    "physicalLocation": {
        "artifactLocation": {"index": 0},
        "region": {
            "startLine": 3,
            "startColumn": 5,
            "endLine": 4,
            "endColumn": 6,
            "snippet": {"text": '"SELECT " +'},
        },
        "contextRegion": {"startLine": 2, "snippet": {"text": '\nrun("SELECT " +\n'}},
    },
    "message": {"text": "the sink"},
}
RULE = {
    "id": "Q1",
    "messageStrings": {"m": {"text": "{0} reaches [the sink](1) {{here}}"}},
    "defaultConfiguration": {"level": "note"},
    "relationships": [{"target": {"id": "89", "toolComponent": {"name": "CWE"}}}],
}
RUN = {
    "tool": {
        "driver": {"name": "Code Scan"},
        "extensions": [{"name": "pack", "rules": [{"id": "Q0"}, RULE]}],
    },
    "originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///ci/"}},
    "artifacts": [{"location": {"uri": "a.py", "uriBaseId": "SRC"}}],
    "threadFlowLocations": [{"location": PLACE}],
    "invocations": [
        {
            "executionSuccessful": True,
            "toolExecutionNotifications": [{"level": "error", "message": {"text": "x"}}],
        }
    ],
    "results": [
        {
            "rule": {"index": 1, "toolComponent": {"index": 0}},
            "message": {"id": "m", "arguments": ["x"]},
            "locations": [PLACE],
            "codeFlows": [{"threadFlows": [{"locations": [{"index": 0}]}]}],
            "suppressions": [{"kind": "external", "status": "rejected"}],
            "properties": {"basis": "proven", "tags": []},
        },
        {"ruleId": "Q0", "kind": "pass", "message": {"text": "Fine"}},
        {"ruleId": "Q0", "baselineState": "absent", "message": {"text": "Fixed"}},
    ],
}
LOG = {"version": "2.1.0", "runs": [RUN]}
LOCATION = {"file_path": "src/a.py", "start_line": 3, "end_line": 4, "start_col": 4, "end_col": 5}
ENVELOPE = {
    "claims": [
        {
            "id": "c",
            "type": "xss",
            "severity": "low",
            "confidence_basis": "unknown",
            "location": LOCATION,
            "cwe": 79,
        }
    ],
    "evidences": [{"location": LOCATION, "claim_ids": ["c"], "content": "run(", "path_index": 0}],
}
BANDIT = {
    "generated_at": "",
    "errors": [{"filename": "b.py", "reason": "syntax error"}],
    "results": [
        {
            "filename": "src/a.py",
            "test_id": "B608",
            "issue_text": "SQL",
            "issue_severity": "LOW",
            "line_number": 3,
        }
        | {"line_range": [3, 4], "col_offset": 4, "end_col_offset": 13}
    ],
}


def candidates(data, root):
    report = read_report(data, "scan.sarif")
    paths = workspace_paths(report, root, {"src/a.py"})
    submission = submission_of(
        "scan", report, paths, lambda path: [FileVersion(SOURCE)] * (path == "src/a.py")
    )
    submission.model_dump_json()
    sources = {"src/a.py": SOURCE}.get
    return [
        outside_candidate(said, sources, lambda span: plain_subject(span, SOURCE))
        for said in submission.claims
    ]


def test_every_indirection_is_followed(tmp_path):
    (found,) = candidates(json.dumps(LOG).encode(), tmp_path)
    claim = found.claim
    assert (claim.claimants, claim.type, claim.severity) == (["code-scan:Q1"], "sql_injection", "low")
    assert claim.message == "x reaches the sink {here}"
    assert claim.location.model_dump() == LOCATION
    assert [[step.note for step in path] for path in found.paths] == [["the sink"]]
    assert found.void is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (json.dumps(LOG).encode()[:200], "cut short"),
        (b"[" * 100_000, "nested"),
        (b"[]", "neither SARIF"),
        (b'{"version": "1.0.0", "runs": []}', "SARIF 1.0.0"),
        (b'{"version": "2.1.0", "runs": []}', "no runs"),
        (
            b'{"runs": [{"tool": {"driver": {}}, "results": [{"ruleId": 1}]}]}',
            r"runs\[0\].results\[0\].ruleId",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(data, cause):
    with pytest.raises(ClaimantError, match=f"scan.sarif.*{cause}"):
        read_report(data, "scan.sarif")


def test_too_many_findings_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FINDINGS", 2)
    with pytest.raises(ClaimantError, match="3 findings, and the limit is 2"):
        read_report(json.dumps(LOG).encode(), "scan.sarif")


def test_base_ids_that_name_each_other_end():
    run = RUN | {"originalUriBaseIds": {"SRC": {"uri": "a/", "uriBaseId": "SRC"}}}
    assert (
        read_report(json.dumps({"runs": [run]}).encode(), "scan.sarif")
        .entries[0]
        .region.path.endswith("a/a.py")
    )


ODD_VALUES = [
    None,
    0,
    1,
    -1,
    2,
    3,
    5,
    2**31,
    2**40,
    1.5,
    True,
    [],
    {},
    [{}],
    "",
    " ",
    "\n",
    "\0",
    "{9}",
    "../..",
    "%",
    "x" * 5000,
]
ODD_VALUES += ["ruff", "Bandit", "Claimant", "semgrep", "file://host/a", "src/a.py", "\u2028x"]


def slots(value):
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("document", [LOG, ENVELOPE, BANDIT], ids=["sarif", "envelope", "bandit"])
def test_a_damaged_report_is_read_or_refused_and_nothing_else(document, tmp_path):
    chance, outcomes = random.Random(4), {"read": 0, "refused": 0}
    for _ in range(800):
        damaged = json.loads(json.dumps(document))
        for _ in range(chance.randint(1, 3)):
            holder, key = chance.choice(list(slots(damaged)) or [({0: 0}, 0)])
            alike = [value for value in ODD_VALUES if type(value) is type(holder[key])]
            if chance.random() < 0.25:
                del holder[key]
            else:
                holder[key] = copy.deepcopy(
                    chance.choice(alike if alike and chance.random() < 0.8 else ODD_VALUES)
                )
        try:
            candidates(json.dumps(damaged).encode(), tmp_path)
            outcomes["read"] += 1
        except ClaimantError:
            outcomes["refused"] += 1
    assert min(outcomes.values()) > 50
