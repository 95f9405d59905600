"""An envelope as SARIF 2.1.0, in the form that code-scanning services read."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from lsp_server import VERSION
from lsp_server.contracts.claims import Claim, Evidence, Location
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.frontends.cli.render.claims.text import evidences_by_claim, paths_in

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0", "info": "0.0"}


def as_sarif(envelope: ResultEnvelope, *, show_suppressed: bool) -> dict[str, Any]:
    claims = [claim for claim in envelope.claims if show_suppressed or not claim.suppressed]
    by_type: dict[str, list[Claim]] = {}
    for claim in sorted(claims, key=lambda claim: claim.type):
        by_type.setdefault(claim.type, []).append(claim)
    indices = {claim_type: index for index, claim_type in enumerate(by_type)}
    evidences = evidences_by_claim(envelope.evidences)
    failures = envelope.metrics.get("failures", [])
    unknowns = envelope.conclusion.unknowns if envelope.conclusion else []
    notifications = [
        {"level": "error" if text in failures else "warning", "message": _message(text)} for text in unknowns
    ]
    rules = [_rule(claim_type, group) for claim_type, group in by_type.items()]
    run = {
        "tool": {
            "driver": {"name": "Claimant", "version": VERSION, "semanticVersion": VERSION, "rules": rules}
        },
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(claim, indices[claim.type], evidences[claim.id]) for claim in claims],
        "properties": {"summary": envelope.summary}
        | {
            key: envelope.metrics[key]
            for key in ("merge_base", "suppressions_added")
            if key in envelope.metrics
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(claim_type: str, claims: Sequence[Claim]) -> dict[str, Any]:
    worst = max(claims, key=lambda claim: claim.severity.rank)
    cwes = sorted({claim.cwe for claim in claims if claim.cwe})
    title = claim_type if ":" in claim_type else claim_type.replace("_", " ")
    advice = list(dict.fromkeys(claim.advice.advice for claim in claims if claim.advice))
    is_security = bool(cwes) and claim_type not in ("dead_code", "null_deref", "constant_propagation")
    return {
        "id": claim_type,
        "name": claim_type,
        "shortDescription": _message(title),
        "fullDescription": _message(title + "".join(f", CWE-{cwe}" for cwe in cwes)),
        "help": _message("\n".join(advice[:5]) or title),
        "defaultConfiguration": {"level": _LEVELS[worst.severity]},
        "properties": {
            "tags": [*["security"] * is_security, *(f"external/cwe/cwe-{cwe}" for cwe in cwes)],
            "security-severity": _SCORES[worst.severity],
        },
    }


def _result(claim: Claim, rule_index: int, evidences: Sequence[Evidence]) -> dict[str, Any]:
    code = next((each.content for each in evidences if each.location == claim.location), "")
    result: dict[str, Any] = {
        "ruleId": claim.type,
        "ruleIndex": rule_index,
        "level": _LEVELS[claim.severity],
        "message": _message(claim.message),
        "locations": [_location(claim.location, code)] if claim.location.file_path else [],
        "partialFingerprints": {"claimantId/v1": claim.id},
        "rank": round(100 * claim.confidence, 1),
        "properties": {
            "severity": claim.severity.value,
            "basis": claim.confidence_basis.value,
            "claimants": claim.claimants,
            "proofObligation": claim.proof_obligation.model_dump(),
            **({"advice": claim.advice.advice} if claim.advice else {}),
            **({"tags": [f"external/cwe/cwe-{claim.cwe}"]} if claim.cwe else {}),
        },
    }
    if paths := paths_in(evidences):
        result["codeFlows"] = [
            {"threadFlows": [{"locations": [_step(step) for step in path]}]} for path in paths
        ]
    if claim.suppression_reason:
        result["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": claim.suppression_reason}
        ]
    if claim.new is not None:
        result["baselineState"] = "new" if claim.new else "unchanged"
    return result


def _step(step: Evidence) -> dict[str, Any]:
    return {
        "location": _location(step.location, step.content)
        | ({"message": _message(step.note)} if step.note else {})
    }


def _location(location: Location, code: str) -> dict[str, Any]:
    place: dict[str, Any] = {
        "artifactLocation": {"uri": quote(location.file_path, errors="replace"), "uriBaseId": "%SRCROOT%"}
    }
    if location.start_line:
        lines = {"startLine": location.start_line, "endLine": max(location.end_line, location.start_line)}
        place["region"] = lines | {"startColumn": location.start_col + 1}
        if location.end_col:
            place["region"]["endColumn"] = location.end_col + 1
        is_whole = code.count("\n") == location.end_line - location.start_line
        if code and is_whole and not code.startswith("sha256:") and "****" not in code:
            place["contextRegion"] = lines | {"snippet": {"text": code}}
    return {"physicalLocation": place}


def _message(text: str) -> dict[str, str]:
    # A message may hold links (section 3.11.6), so text that looks like one is kept from being one.
    return {"text": text.replace("](", "]\\(")}
