"""The grounds of a claim, of a group, or of a whole request."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from pydantic import Field

from lsp_server.claims.checker import Checker
from lsp_server.claims.grounds import grounds_in
from lsp_server.claims.known_secrets import masked_prose
from lsp_server.claims.selection import select
from lsp_server.claims.triage import in_order
from lsp_server.contracts.audit import RequestAuditLog
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.claims import Claim, ClaimGroup, Evidence, ProofObligation
from lsp_server.contracts.envelope import Conclusion, Escalation, ResultEnvelope
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.history.recording import History
from lsp_server.workspace.wording import counted

_RUNS_SEARCHED = 25
_SUPERSEDED = "Superseded by "


class ExplainedClaim(Contract):
    claim: Claim
    verdict: str = Field(description="Whether it stands, and why.")
    paths: list[list[Evidence]] = Field(description="Each from its source to its sink.")
    grounds: list[Evidence] = Field(description="Other places that support it, such as its guarded siblings.")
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
    groups: list[ClaimGroup] = Field(default=[], description="Those that the claims are in.")


def explain_now(checker: Checker, history: History, name: str, reporter: Reporter) -> Explanation:
    """A claim or a group. One that is gone is explained as the latest run that had it left it."""
    try:
        selected = list(select(checker, [name], reporter).claims.values())
    except ClaimantError as error:
        earlier = history.log.latest(_RUNS_SEARCHED) if error.code is ErrorCode.NOT_FOUND else []
        for log in earlier:
            if _named(_envelope(log), name):
                return explain_in_run(log, name)
        raise
    judgement, wanted = selected[0][0], [claim for _, claim in selected]
    claims = [*wanted, *(rival for claim in wanted for rival in judgement.rivals(claim.id))]
    groups = {group.id: group for claim in wanted if (group := judgement.groups.of(claim.id))}
    evidences = [evidence for each in claims for evidence in judgement.evidence_of(each.id)]
    envelope = checker.secrets.masking().apply(
        ResultEnvelope(
            request_id="", summary="", claims=claims, groups=[*groups.values()], evidences=evidences
        ),
        judgement.snapshot,
        judgement.inputs.other_files.get,
    )
    masker = cache(checker.secrets.masker_for_showing)

    def with_last_word(explained: ExplainedClaim) -> ExplainedClaim:
        if not (verdict := judgement.verdict(explained.claim.id)):
            return explained
        said = f"{verdict.event.feedback_type}: {verdict.event.reason}"
        word = masked_prose(checker.workspace, masker(), said)
        return explained.model_copy(
            update={"verdict": f"{explained.verdict} A person's last word was {word}"}
        )

    explained = list(map(with_last_word, _explained(envelope, envelope.claims[: len(wanted)])))
    return Explanation(summary=_summary(name, explained), claims=explained, groups=envelope.groups)


def explain_in_run(log: RequestAuditLog, name: str) -> Explanation:
    envelope = _envelope(log)
    claims = _explained(envelope, _named(envelope, name))
    if not claims:
        fix = "Leave `request_id` out to look in the code as it is now."
        cause = f"{log.request_id} has no {'group' if name.startswith('g_') else 'claim'} {name}."
        raise ClaimantError(cause, fix, code=ErrorCode.NOT_FOUND, field="id")
    return Explanation(
        summary=f"In {log.request_id}: {_summary(name, claims)}",
        request=_facts(log, envelope),
        claims=claims,
        groups=[group for group in envelope.groups if claims[0].claim.id in group.claim_ids],
    )


def explain_run(log: RequestAuditLog) -> Explanation:
    envelope = _envelope(log)
    winners = [claim for claim in in_order(envelope) if _winner_id(claim) == claim.id]
    return Explanation(
        summary=envelope.summary,
        request=_facts(log, envelope),
        claims=_explained(envelope, winners),
        groups=envelope.groups,
    )


def _named(envelope: ResultEnvelope, name: str) -> list[Claim]:
    """The claim with this id, or the claims of the group."""
    claims = {claim.id: claim for claim in envelope.claims}
    members = next((group.claim_ids for group in envelope.groups if group.id == name), [name])
    return [claims[claim_id] for claim_id in members if claim_id in claims]


def _summary(name: str, claims: list[ExplainedClaim]) -> str:
    if claims[0].claim.id == name:
        return claims[0].verdict
    return f"{counted(len(claims), 'claim stands', 'claims stand')} with this cause."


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

    def explained(claim: Claim) -> ExplainedClaim:
        off_paths = evidence[claim.id].get(None, [])
        grounds = grounds_in(claim, off_paths)
        return ExplainedClaim(
            claim=claim,
            verdict=_verdict(claim),
            paths=paths(claim.id) or paths(_winner_id(claim)),
            grounds=grounds,
            other_evidence=[each for each in off_paths if each not in grounds],
            rivals=[rival for rival in contests[_winner_id(claim)] if rival.id != claim.id],
            proof_obligation=claim.proof_obligation,
        )

    return list(map(explained, claims))


def _winner_id(claim: Claim) -> str:
    reason = claim.suppression_reason or ""
    return reason.removeprefix(_SUPERSEDED).partition(" ")[0] if reason.startswith(_SUPERSEDED) else claim.id


def _verdict(claim: Claim) -> str:
    return f"{(claim.suppression_reason or f'Stands as {claim.confidence_basis}').rstrip('.')}."
