"""Reading a ResultEnvelope. Its verdicts are not taken over: every claim is judged again."""

from collections import defaultdict
from typing import Any

import msgspec

from lsp_server.claims.claimants.reports.report import (
    MAX_PATHS,
    MAX_STEPS,
    Region,
    ToolFinding,
    ToolReport,
    check_count,
    clipped,
    shaped,
)
from lsp_server.contracts.grades import Basis, Severity


class _Location(msgspec.Struct):
    file_path: str
    start_line: int
    end_line: int
    start_col: int = 0
    end_col: int = 0


class _Claim(msgspec.Struct):
    id: str
    type: str
    severity: Severity
    confidence_basis: Basis
    claimed_basis: Basis | None = None
    suppression_reason: str | None = None
    location: _Location | None = None
    message: str = ""
    cwe: int | None = None
    claimants: list[str] = []


class _Provenance(msgspec.Struct):
    snapshot_id: str | None = None


class _Evidence(msgspec.Struct):
    location: _Location
    claim_ids: list[str]
    content: str = ""
    note: str = ""
    path_index: int | None = None
    provenance: _Provenance | None = None


class _Envelope(msgspec.Struct):
    claims: list[_Claim]
    evidences: list[_Evidence] = []


def read_envelope(document: Any, name: str) -> ToolReport:
    envelope = shaped(document, _Envelope, name, "as an envelope")
    check_count(len(envelope.claims), name)
    evidences = defaultdict(list)
    for evidence in envelope.evidences:
        for claim_id in evidence.claim_ids:
            evidences[claim_id].append(evidence)
    snapshots = {(evidence.provenance or _Provenance()).snapshot_id for evidence in envelope.evidences}
    entries = [_entry(claim, evidences.pop(claim.id, [])) for claim in envelope.claims]
    return ToolReport(entries, snapshot_id=snapshots.pop() if len(snapshots) == 1 else None)


def _entry(claim: _Claim, evidences: list[_Evidence]) -> ToolFinding:
    # Where a claim has no location of its own, its evidence ends at the sink.
    location = claim.location or (evidences[-1].location if evidences else None)
    quote = next((evidence.content for evidence in evidences if evidence.location == location), "")
    paths = defaultdict(list)
    for evidence in evidences:
        if evidence.path_index is not None:
            paths[evidence.path_index].append((_region(evidence.location, evidence.content), evidence.note))
    claimant = clipped(next(iter(claim.claimants), f"claimant:{claim.type}"), 200)
    verdict, _, cause = (claim.suppression_reason or "").partition(": ")
    return ToolFinding(
        claimant=claimant,
        message=clipped(claim.message) or clipped(claim.type),
        region=_region(location, quote) if location and location.file_path else None,
        columns="utf-32",
        severity=claim.severity,
        cwes=(claim.cwe,) if claim.cwe else (),
        type=clipped(claim.type, 200),
        basis=claim.claimed_basis or claim.confidence_basis,
        paths=tuple(tuple(steps) for steps in paths.values() if len(steps) <= MAX_STEPS)[:MAX_PATHS],
        # Its location is one in code that we cannot know.
        outdated=clipped(cause, 200) if verdict == "Outdated" else "",
        is_a_models=claim.confidence_basis is Basis.UNKNOWN,
    )


def _region(location: _Location, content: str) -> Region:
    is_withheld = content.startswith("sha256:") or "****" in content
    start_line = max(location.start_line, 0)
    return Region(
        location.file_path.replace("\\", "/"),
        start_line,
        max(location.start_col, 0),
        max(location.end_line, start_line),
        location.end_col if location.end_col > 0 else None,
        snippet="" if is_withheld else content,
    )
