"""An envelope as SARIF 2.1.0, in the form that code-scanning services read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from lsp_server import VERSION
from lsp_server.claims.grounds import grounds_in
from lsp_server.claims.triage import groups_by_claim
from lsp_server.contracts.claims import Claim, ClaimGroup, Evidence, EvidenceKind, Location
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.engine.api import Options, templates
from lsp_server.frontends.cli.render.claims.claim import evidences_by_claim, paths_in

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0", "info": "0.1"}
_NOT_SECURITY = frozenset({"dead_code", "null_deref", "constant_propagation"})


def as_sarif(envelope: ResultEnvelope, *, show_suppressed: bool, folder: str = "") -> dict[str, Any]:
    """`folder` is the workspace's within its repository, with a final `/`. URIs start at the repository."""
    claims = [claim for claim in envelope.claims if show_suppressed or not claim.suppressed]
    usual = _usual_severities(claims)
    by_rule: dict[str, list[Claim]] = defaultdict(list)
    for claim in claims:
        by_rule[_rule_id(claim, usual)].append(claim)
    indices = {rule_id: index for index, rule_id in enumerate(sorted(by_rule))}
    evidences = evidences_by_claim(envelope.evidences)
    group_of = groups_by_claim(envelope.groups)
    failures = envelope.metrics.get("failures", [])
    unknowns = envelope.conclusion.unknowns if envelope.conclusion else []
    notifications = [
        {"level": "error" if text in failures else "warning", "message": _message(text)} for text in unknowns
    ]
    rules = [_rule(rule_id, by_rule[rule_id]) for rule_id in indices]
    results = [
        {"ruleId": (rule_id := _rule_id(claim, usual)), "ruleIndex": indices[rule_id]}
        | _result(claim, evidences[claim.id], group_of.get(claim.id), folder)
        for claim in claims
    ]
    run = {
        "tool": {
            "driver": {"name": "Claimant", "version": VERSION, "semanticVersion": VERSION, "rules": rules}
        },
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": results,
        "properties": {"summary": envelope.summary}
        | {
            key: envelope.metrics[key]
            for key in ("merge_base", "suppressions_added", "route_changes")
            if key in envelope.metrics
        },
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _is_grounded(claim: Claim) -> bool:
    return claim.confidence_basis.rank >= Basis.INFERRED.rank


def _alert_severity(claim: Claim) -> Severity:
    """Code scanning knows no basis, and must not fail a pull request on what `check` lets pass."""
    return claim.severity if _is_grounded(claim) else min(claim.severity, Severity.LOW, key=lambda s: s.rank)


def _usual_severities(claims: Sequence[Claim]) -> dict[str, Severity]:
    """A built-in type's own, and for any other that of its worst claim."""
    mildest_first = sorted(filter(_is_grounded, claims), key=lambda claim: claim.severity.rank)
    seen = {claim.type: claim.severity for claim in mildest_first}
    return seen | {template.id: template.severity for template in templates(Options())}


def _rule_id(claim: Claim, usual: Mapping[str, Severity]) -> str:
    """GitHub grades a security alert by its rule alone, so claims of another grade need another rule."""
    if _is_grounded(claim):
        is_usual = claim.severity is usual[claim.type] and ":" not in claim.type
        return claim.type if is_usual else f"{claim.type}/{claim.severity}"
    # A type that is a tool's own rule has no grounded claims to be told from.
    return claim.type if ":" in claim.type else f"{claim.type}/heuristic"


def _rule(rule_id: str, claims: Sequence[Claim]) -> dict[str, Any]:
    claim_type = claims[0].type
    severity = max(map(_alert_severity, claims), key=lambda each: each.rank)
    cwes = sorted({claim.cwe for claim in claims if claim.cwe})
    title = claim_type if ":" in claim_type else claim_type.replace("_", " ")
    advice = list(dict.fromkeys(claim.advice.advice for claim in claims if claim.advice))
    properties: dict[str, Any] = {"tags": [f"external/cwe/cwe-{cwe}" for cwe in cwes]}
    if cwes and claim_type not in _NOT_SECURITY:
        properties = {"tags": ["security", *properties["tags"]], "security-severity": _SCORES[severity]}
    return {
        "id": rule_id,
        "name": rule_id[:255],
        "shortDescription": _message(title),
        "fullDescription": _message(title + "".join(f", CWE-{cwe}" for cwe in cwes)),
        "help": _message("\n".join(advice[:5]) or title),
        "defaultConfiguration": {"level": _LEVELS[severity]},
        "properties": properties,
    }


def _result(
    claim: Claim, evidences: Sequence[Evidence], group: ClaimGroup | None, folder: str
) -> dict[str, Any]:
    place = claim.location
    code = next((each.content for each in evidences if each.location == place), "")
    result: dict[str, Any] = {
        "level": _LEVELS[_alert_severity(claim)],
        "message": _message(claim.message or claim.type),
        "locations": [_location(place, code, folder)],
        "partialFingerprints": {"claimantId/v1": claim.id},
        "rank": round(100 * claim.confidence, 1),
        "properties": {
            "type": claim.type,
            "severity": claim.severity.value,
            "basis": claim.confidence_basis.value,
            "claimants": claim.claimants,
            "proofObligation": claim.proof_obligation.model_dump(),
            **({} if place.start_line else {"scope": "file" if place.file_path else "workspace"}),
            **({"routes": claim.routes, "exposure": claim.exposure.value} if claim.exposure else {}),
            **({"advice": claim.advice.advice} if claim.advice else {}),
            **({"tags": [f"external/cwe/cwe-{claim.cwe}"]} if claim.cwe else {}),
        },
    }
    if paths := paths_in(evidences):
        result["codeFlows"] = [
            {"threadFlows": [{"locations": [_step(step, folder) for step in path]}]} for path in paths
        ]
    related = []
    if group:
        related.append((f"The cause of {len(group.claim_ids):,} claims: {group.message}", group.location, ""))
        result["properties"]["group"] = group.id
    for ground in grounds_in(claim, evidences):
        # The lines of an earlier commit are no place in this one.
        is_earlier = ground.kind is EvidenceKind.DIFF
        related.append((ground.note, *((place, "") if is_earlier else (ground.location, ground.content))))
    if related:
        result["relatedLocations"] = [
            {"id": number, "message": _message(text)} | _location(location, quoted, folder)
            for number, (text, location, quoted) in enumerate(related, 1)
        ]
    if claim.suppression_reason:
        result["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": claim.suppression_reason}
        ]
    if claim.new is not None:
        result["baselineState"] = "new" if claim.new else "unchanged"
    return result


def _step(step: Evidence, folder: str) -> dict[str, Any]:
    return {
        "location": _location(step.location, step.content, folder)
        | ({"message": _message(step.note)} if step.note else {})
    }


def _location(location: Location, code: str, folder: str) -> dict[str, Any]:
    """GitHub wants a file and a line, so a claim without them gets the workspace's folder and line 1."""
    path = location.file_path if location.file_path.startswith("/") else folder + location.file_path
    start_line = location.start_line or 1
    lines = {"startLine": start_line, "endLine": max(location.end_line, start_line)}
    place: dict[str, Any] = {
        "artifactLocation": {"uri": quote(path or ".", errors="replace"), "uriBaseId": "%SRCROOT%"},
        "region": lines | {"startColumn": location.start_col + 1},
    }
    if location.end_col:
        place["region"]["endColumn"] = location.end_col + 1
    is_whole = code.count("\n") == location.end_line - location.start_line
    if code and is_whole and not code.startswith("sha256:") and "****" not in code:
        place["contextRegion"] = lines | {"snippet": {"text": code}}
    return {"physicalLocation": place}


def _message(text: str) -> dict[str, str]:
    # A message may hold links (section 3.11.6), so text that looks like one is kept from being one.
    return {"text": text.replace("](", "]\\(")}
