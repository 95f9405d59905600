"""The grounds of a claim, or of a whole request."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field

from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Claim, Evidence, ProofObligation
from lsp_server.contracts.envelope import Conclusion, Escalation, ResultEnvelope
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.service.claims.known_secrets import masked_prose, masker_for_showing
from lsp_server.service.claims.lookup import find_claim
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Request, Result
from lsp_server.service.runs.masking import Masking
from lsp_server.service.runs.recording import audit_log, find_recording
from lsp_server.service.specs.messages import Identifier
from lsp_server.service.specs.tokens import TOKEN_PREFIX, held_under

_RUNS_SEARCHED = 25
_SUPERSEDED = "Superseded by "


class ExplainRequest(Request):
    """A claim is explained as it is in the code now, or else as the latest run that had it left it."""

    id: Annotated[Identifier | None, Cli.POSITIONAL] = Field(
        default=None, description="The id of a claim or a request, or a resume token."
    )
    request_id: Identifier | None = Field(
        default=None, description="Explain this run, or the claim as it was in it."
    )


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


def explain(context: Context, request: ExplainRequest) -> Explanation:
    name, request_id = request.id or "", request.request_id
    if name.startswith("c_"):
        return (
            _claim_in_run(find_recording(context, request_id).log, name)
            if request_id
            else _claim(context, name)
        )
    if name.startswith(TOKEN_PREFIX):
        return _run(find_recording(context, held_under(context, name).request_id).log)
    if name.startswith(("req_", "replay:")) or (request_id and not name):
        return _run(find_recording(context, name or request_id or "").log)
    raise ClaimantError(
        f"{name} is not the id of a claim or a request." if name else "id is required.",
        "Give a claim's id (c_…), a request's (req_…) or a resume token (rt_…).",
        field="id",
    )


def _claim(context: Context, claim_id: str) -> Explanation:
    try:
        judgement, claim = find_claim(context, claim_id)
    except ClaimantError as error:
        earlier = audit_log(context).latest(_RUNS_SEARCHED) if error.code is ErrorCode.NOT_FOUND else []
        for log in earlier:
            if any(each.id == claim_id for each in _envelope(log).claims):
                return _claim_in_run(log, claim_id)
        raise
    claims = [claim, *judgement.rivals(claim_id)]
    evidences = [evidence for each in claims for evidence in judgement.evidence_of(each.id)]
    envelope = Masking.within(context).apply(
        ResultEnvelope(request_id="", summary="", claims=claims, evidences=evidences),
        judgement.snapshot,
        judgement.inputs.other_files.get,
    )
    [explained] = _explained(envelope, envelope.claims[:1])
    if verdict := judgement.verdict(claim_id):
        said = f"{verdict.event.feedback_type}: {verdict.event.reason}"
        word = masked_prose(context.workspace, masker_for_showing(context), said)
        explained = explained.model_copy(
            update={"verdict": f"{explained.verdict} A person's last word was {word}"}
        )
    return Explanation(summary=explained.verdict, claims=[explained])


def _claim_in_run(log: RequestAuditLog, claim_id: str) -> Explanation:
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


def _run(log: RequestAuditLog) -> Explanation:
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
