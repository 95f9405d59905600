"""What agents' own reasoning concludes, as claims that compete with nothing."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from lsp_server.claims.claimants.identity import claim_id, short_digest
from lsp_server.claims.claimants.models.strategies import CLAIMED_BASES, Strategy
from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Claim, Evidence, EvidenceKind, Location, ProofObligation, Provenance
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.redaction.files import without_credentials

NOWHERE = Location(file_path="<generated>", start_line=0, end_line=0)

_Share = Annotated[float, Field(ge=0, le=1)]
_UNCHECKED = "Claimant has not checked this assessment."


class _Foreign(Contract):
    """Written by other programs, which add fields of their own."""

    model_config = ConfigDict(extra="ignore")


class ReasoningStep(_Foreign):
    answer: str


class VerificationResult(_Foreign):
    is_valid: bool


class DeepReasoningResult(_Foreign):
    """Generated code. With a `file_path`, Claimant tries it there; no file is written and nothing is run."""

    final_answer: str
    final_code: str = ""
    reasoning_steps: list[ReasoningStep] = []
    verification_results: list[VerificationResult] = []
    final_confidence: _Share
    strategy: Strategy = Strategy.AUTO
    file_path: str | None = Field(
        default=None, max_length=1000, description="The Python file whose whole text `final_code` would be."
    )


class RiskReport(_Foreign):
    risk_level: Severity
    risk_score: _Share
    affected_symbols: list[str] = []
    breaking_changes: list[str] = []
    recommendation: str = ""


class ReasoningResult(_Foreign):
    summary: str
    total_risk: Severity
    total_impact: str = ""
    breaking_changes: list[str] = []
    impacted_symbols: list[str] = []
    recommended_actions: list[str] = []


@dataclass(frozen=True)
class Verification:
    """What Claimant found when it tried generated code itself."""

    proofs: list[str] = field(default_factory=list)
    """One for each claim that the code is proved to clear."""
    assumptions: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Adapted:
    claim: Claim
    evidences: list[Evidence]
    summary: str
    recommendation: str = ""


def adapt_deep_reasoning(result: DeepReasoningResult, claimant: str, verification: Verification) -> Adapted:
    claimed = CLAIMED_BASES[result.strategy]
    faults = list(verification.faults)
    if not all(check.is_valid for check in result.verification_results):
        faults.append("One of the agent's own verifications failed.")
    is_verified = bool(verification.proofs) and not faults and not verification.doubts
    best_allowed = Basis.PROVEN if is_verified else Basis.HEURISTIC if faults else Basis.INFERRED
    claim = _claim(
        claimant,
        "code_generation",
        f"{result.final_answer}\0{result.final_code}",
        severity=Severity.INFO,
        confidence=result.final_confidence,
        confidence_basis=min(claimed, best_allowed, key=lambda basis: basis.rank),
        claimed_basis=claimed,
        # What is proved is our statement about the code, not whatever the agent says of it.
        message=" ".join(verification.proofs) if is_verified else result.final_answer[:200],
        proof_obligation=ProofObligation(
            assumptions=[f"strategy: {result.strategy}", *verification.assumptions],
            broken_if=["test failure", "lint error"],
            unknowns=["runtime behaviour", *faults, *verification.doubts],
        ),
    )
    steps = [(EvidenceKind.CODE_SNIPPET, step.answer, claimant) for step in result.reasoning_steps]
    steps += [(EvidenceKind.CODE_SNIPPET, result.final_code, claimant)] * bool(result.final_code)
    steps += [(EvidenceKind.TEST_RESULT, proof, "claimant") for proof in verification.proofs * is_verified]
    evidences = [
        Evidence(
            id=f"e_{short_digest(claim.id, str(number))}",
            kind=kind,
            location=NOWHERE,
            content=content,
            provenance=Provenance(engine=engine, template=result.strategy.value),
            claim_ids=[claim.id],
        )
        for number, (kind, content, engine) in enumerate(steps)
    ]
    return Adapted(claim, evidences, result.final_answer[:500])


def adapt_risk_report(report: RiskReport, claimant: str) -> Adapted:
    is_breaking = bool(report.breaking_changes)
    message = f"Risk {report.risk_level}" + _listed(" to", sorted(report.affected_symbols))
    message += _listed("; it breaks", report.breaking_changes)
    claim = _assessment(
        claimant,
        "breaking_change" if is_breaking else "risk_assessment",
        message,
        Severity.CRITICAL if is_breaking else report.risk_level,
        round(1 - report.risk_score, 6),
    )
    return Adapted(claim, [], message, report.recommendation)


def adapt_reasoning(result: ReasoningResult, claimant: str) -> Adapted:
    message = result.summary + _listed(" It touches", result.impacted_symbols)
    message += _listed("; it breaks", result.breaking_changes)
    claim = _assessment(claimant, "risk_assessment", message, result.total_risk, 0.95)
    return Adapted(claim, [], result.summary, "; ".join(result.recommended_actions))


def _assessment(claimant: str, claim_type: str, message: str, severity: Severity, confidence: float) -> Claim:
    return _claim(
        claimant,
        claim_type,
        message,
        severity=severity,
        confidence=confidence,
        confidence_basis=Basis.UNKNOWN,
        claimed_basis=Basis.PROVEN,
        message=message,
        proof_obligation=ProofObligation(
            assumptions=["call graph is complete"],
            broken_if=["dynamic dispatch unresolved"],
            unknowns=[_UNCHECKED],
        ),
    )


def _claim(claimant: str, claim_type: str, words: str, **fields: Any) -> Claim:
    identifier = claim_id(claimant, claim_type, NOWHERE.file_path, "", without_credentials(words), 0)
    return Claim(id=identifier, type=claim_type, location=NOWHERE, claimants=[claimant], **fields)


def _listed(lead: str, items: list[str]) -> str:
    return f"{lead} {', '.join(items)}" if items else ""
