"""The engine's findings as claims."""

from lsp_server.claims.claimants.candidate import PRIOR_CONFIDENCE, Candidate, Origin, location_of
from lsp_server.claims.claimants.identity import claim_id
from lsp_server.contracts.claims import Claim, ProofObligation
from lsp_server.contracts.spans import PathStep
from lsp_server.engine.api import Finding, Subject


def engine_candidate(finding: Finding) -> Candidate:
    claimant = f"claimant:{finding.type}"
    subject = Subject(finding.span, finding.symbol, finding.sink_text, finding.ordinal)
    claim = Claim(
        id=claim_id(
            claimant, finding.type, finding.span.file_path, finding.symbol, finding.sink_text, finding.ordinal
        ),
        type=finding.type,
        severity=finding.severity,
        confidence=PRIOR_CONFIDENCE[finding.basis],
        confidence_basis=finding.basis,
        proof_obligation=ProofObligation(
            assumptions=list(finding.assumptions),
            broken_if=list(finding.broken_if),
            unknowns=list(finding.unknowns),
        ),
        location=location_of(finding.span),
        message=finding.message,
        cwe=finding.cwe,
        claimants=[claimant],
    )
    return Candidate(
        claim,
        Origin.ENGINE,
        subject,
        paths=finding.paths,
        sink=finding.sink,
        counterevidence=finding.counterevidence,
        void=f"Refuted: {finding.refutation}" if finding.refutation else _trusted(finding),
        access=finding.access,
        grounds=_distinct(finding.grounds),
    )


def _distinct(grounds: tuple[PathStep, ...]) -> tuple[PathStep, ...]:
    """Grounds are shown and pinned as whole lines, so two calls on one line are one."""
    first: dict[object, PathStep] = {}
    for ground in grounds:
        first.setdefault((ground.span.file_path, ground.span.start_line, ground.note), ground)
    return tuple(first.values())


def _trusted(finding: Finding) -> str | None:
    return finding.trusted_because and f"Ignored: its source is trusted: {finding.trusted_because}"
