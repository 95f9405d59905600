"""The grounds of a claim, or of a whole request."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from pydantic import Field

from lsp_server.claims.checker import Checker
from lsp_server.claims.known_secrets import masked_prose
from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.claims import Claim, Evidence, ProofObligation
from lsp_server.contracts.envelope import Conclusion, Escalation, ResultEnvelope
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.history.recording import History

_RUNS_SEARCHED = 25
_SUPERSEDED = "Superseded by "


class ExplainedClaim(Contract):
    claim: Claim
    verdict: str = Field(description="Whether it stands, and why.")
    paths: list[list[Evidence]] = Field(description="Each from its source to its sink.")
    other_evidence: list[Evidence]
    rivals: list[Claim] = Field(description="The other claims on its subject, the winner first.")
    proof_obligation: ProofObligation


class ExplainedRun(Contract):
    request_id: str
    kind: str
    timestamp: str
    resolved_spec: dict[str, Any]
    llm_decisions: list[dict[str, Any]]
    tool_trace: list[dict[str, Any]]
    conclusion: Conclusion | None = None
    escalation: Escalation | None = None


class Explanation(Result):
    summary: str
    request: ExplainedRun | None = Field(
        default=None, description="Null for a claim in the code as it is now."
    )
    claims: list[ExplainedClaim]


def explain_claim(checker: Checker, history: History, claim_id: str, reporter: Reporter) -> Explanation:
    try:
        judgement, claim = checker.find(claim_id, reporter)
    except ClaimantError as error:
        earlier = history.log.latest(_RUNS_SEARCHED) if error.code is ErrorCode.NOT_FOUND else []
        for log in earlier:
            if any(each.id == claim_id for each in _envelope(log).claims):
                return explain_claim_in_run(log, claim_id)
        raise
    claims = [claim, *judgement.rivals(claim_id)]
    evidences = [evidence for each in claims for evidence in judgement.evidence_of(each.id)]
    envelope = checker.secrets.masking().apply(
        ResultEnvelope(request_id="", summary="", claims=claims, evidences=evidences),
        judgement.snapshot,
        judgement.inputs.other_files.get,
    )
    [explained] = _explained(envelope, envelope.claims[:1])
    if verdict := judgement.verdict(claim_id):
        said = f"{verdict.event.feedback_type}: {verdict.event.reason}"
        word = masked_prose(checker.workspace, checker.secrets.masker_for_showing(), said)
        explained = explained.model_copy(
            update={"verdict": f"{explained.verdict} A person's last word was {word}"}
        )
    return Explanation(summary=explained.verdict, claims=[explained])


def explain_claim_in_run(log: RequestAuditLog, claim_id: str) -> Explanation:
    envelope = _envelope(log)
    claims = _explained(envelope, [claim for claim in envelope.claims if claim.id == claim_id])
    if not claims:
        fix = "Leave `request_id` out to look in the code as it is now."
        raise ClaimantError(
            f"{log.request_id} has no claim {claim_id}.", fix, code=ErrorCode.NOT_FOUND, field="id"
        )
    return Explanation(
        summary=f"In {log.request_id}: {claims[0].verdict}", request=_facts(log, envelope), claims=claims
    )


def explain_run(log: RequestAuditLog) -> Explanation:
    envelope = _envelope(log)
    winners = [claim for claim in envelope.claims if _winner_id(claim) == claim.id]
    return Explanation(
        summary=envelope.summary, request=_facts(log, envelope), claims=_explained(envelope, winners)
    )


def _envelope(log: RequestAuditLog) -> ResultEnvelope:
    """A plan or an assembly has no claims of its own, and is explained by its facts."""
    if "evidences" not in log.outputs:
        summary = log.outputs.get("summary") or f"A run of {log.kind}, which makes no claims."
        return ResultEnvelope(request_id=log.request_id, summary=summary)
    return ResultEnvelope.model_validate(
        {key: log.outputs[key] for key in log.outputs.keys() & ResultEnvelope.model_fields}
    )


def _facts(log: RequestAuditLog, envelope: ResultEnvelope) -> ExplainedRun:
    facts = {name: value for name, value in log if name in ExplainedRun.model_fields}
    return ExplainedRun(**facts, conclusion=envelope.conclusion, escalation=envelope.escalation)


def _explained(envelope: ResultEnvelope, claims: Iterable[Claim]) -> list[ExplainedClaim]:
    contests: dict[str, list[Claim]] = defaultdict(list)
    for claim in sorted(envelope.claims, key=lambda claim: _winner_id(claim) != claim.id):
        contests[_winner_id(claim)].append(claim)
    evidence: dict[str, dict[int | None, list[Evidence]]] = defaultdict(lambda: defaultdict(list))
    for step in envelope.evidences:
        for claim_id in step.claim_ids:
            evidence[claim_id][step.path_index].append(step)

    def paths(claim_id: str) -> list[list[Evidence]]:
        return [steps for index, steps in evidence[claim_id].items() if index is not None]

    return [
        ExplainedClaim(
            claim=claim,
            verdict=_verdict(claim),
            paths=paths(claim.id) or paths(_winner_id(claim)),
            other_evidence=evidence[claim.id].get(None, []),
            rivals=[rival for rival in contests[_winner_id(claim)] if rival.id != claim.id],
            proof_obligation=claim.proof_obligation,
        )
        for claim in claims
    ]


def _winner_id(claim: Claim) -> str:
    reason = claim.suppression_reason or ""
    return reason.removeprefix(_SUPERSEDED).partition(" ")[0] if reason.startswith(_SUPERSEDED) else claim.id


def _verdict(claim: Claim) -> str:
    return f"{(claim.suppression_reason or f'Stands as {claim.confidence_basis}').rstrip('.')}."
