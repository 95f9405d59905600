"""What became of each of a model's findings."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import Field

from lsp_server.claims.failing import is_failing
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.summary import fate
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.grades import Basis
from lsp_server.workspace.wording import counted

Status = Literal["confirmed", "refuted", "ungrounded", "unchecked"]


class Outcome(Contract):
    status: Status
    claim_id: str = Field(description="The finding, as a claim of this envelope.")
    confirmed_by: str | None = Field(
        default=None, description="The engine's claim; its evidence is the path."
    )
    detail: str = Field(description="The path in a line, the proof, or why there is neither.")


class Judged(ResultEnvelope, Result):
    """The findings as claims, with the claims that they met."""

    outcomes: list[Outcome] = Field(default=[], description="One for each finding, in order.")
    problems: list[str] = Field(default=[], description="What of a model's work was lost.")

    def exit_status(self) -> int:
        return 2 if self.problems else int(any(map(is_failing, self.claims)))


def outcome_of(judgement: Judgement, claim: Claim) -> Outcome:
    if (own := fate(claim)) in ("ungrounded", "refuted"):
        status: Status = "refuted" if own == "refuted" else "ungrounded"
        return Outcome(status=status, claim_id=claim.id, detail=claim.suppression_reason or "")
    ours = next(
        (rival for rival in judgement.rivals(claim.id) if rival.claimants[0].startswith("claimant:")), None
    )
    # A shape that the engine also finds suspicious is a second opinion, not a confirmation.
    if ours and ours.confidence_basis.rank >= Basis.INFERRED.rank:
        aside = f" ({ours.suppression_reason})" if ours.suppressed else ""
        detail = f"{ours.confidence_basis}: {ours.message}{aside}"
        return Outcome(status="confirmed", claim_id=claim.id, confirmed_by=ours.id, detail=detail)
    reasons = [f"The engine also suspects it: {ours.message}"] if ours else claim.proof_obligation.unknowns
    detail = "; ".join(reasons) or "The engine has neither a path nor a proof for it"
    aside = f" ({claim.suppression_reason})" if claim.suppressed else ""
    return Outcome(status="unchecked", claim_id=claim.id, detail=detail + aside)


def tally(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    parts = ", ".join(f"{counts[status]:,} {status}" for status in get_args(Status) if counts[status])
    return f"{counted(len(outcomes), 'finding')}: {parts}." if outcomes else "No findings."
