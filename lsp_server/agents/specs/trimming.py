"""A judgement as an envelope that keeps to a spec's limits, and says what they left out."""

from collections.abc import Sequence

from lsp_server.agents.specs.routing import lowered_mode_note
from lsp_server.claims import summary
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.triage import entries, groups_among
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.specs import AnalyzeSpec
from lsp_server.workspace.wording import counted


def trimmed(judgement: Judgement, spec: AnalyzeSpec, request_id: str) -> ResultEnvelope:
    least = spec.params.severity_min
    claims = [claim for claim in judgement.claims if _winner(judgement, claim).severity.rank >= least.rank]
    paths = _paths_by_worth(judgement, claims)
    dropped = set(paths[spec.limits.max_paths :])
    evidences = [
        evidence
        for claim in claims
        for evidence in judgement.evidence_of(claim.id)
        if (claim.id, evidence.path_index) not in dropped
    ]
    notes = lowered_mode_note(spec)
    if milder := len(judgement.claims) - len(claims):
        notes.append(f"Left out by params.severity_min: {counted(milder, 'claim')}.")
    if dropped:
        notes.append(f"Left out by limits.max_paths: {len(dropped):,} of {counted(len(paths), 'path')}.")
    is_too_deep = any(gap.kind == "budget" and "depth" in gap.reason for gap in judgement.report.gaps)
    if is_too_deep:
        notes.append(f"Paths through more than {spec.limits.max_depth} calls were cut by limits.max_depth.")
    standing = [claim for claim in claims if not claim.suppressed]
    groups = groups_among(standing, judgement.groups.all())
    causes = len(entries(standing, groups))
    conclusion = judgement.conclusion.model_copy(
        update={
            "reasoning_summary": summary.reasoning(claims, judgement.report, judgement.inputs),
            "recommendation": summary.recommendation(standing, judgement.failures),
            "unknowns": [*notes, *judgement.notes, *judgement.conclusion.unknowns],
        }
    )
    metrics = {
        "claims_generated": len(claims),
        "claims_suppressed": len(claims) - len(standing),
        "causes": causes,
        "limits_hit": ["max_paths"] * bool(dropped) + ["max_depth"] * is_too_deep,
    }
    return ResultEnvelope(
        request_id=request_id,
        summary=" ".join(
            [summary.summary(claims, causes, judgement.snapshot, judgement.report, judgement.inputs), *notes]
        ),
        claims=claims,
        groups=groups,
        evidences=evidences,
        conclusion=conclusion,
        metrics=judgement.metrics | metrics,
    )


def _winner(judgement: Judgement, claim: Claim) -> Claim:
    return judgement.rivals(claim.id)[0] if summary.fate(claim) == "superseded" else claim


def _paths_by_worth(judgement: Judgement, claims: Sequence[Claim]) -> list[tuple[str, int]]:
    """Every standing claim gets its best path before any gets a second."""
    paths = [(claim, index) for claim in claims for index in range(len(judgement.paths(claim.id)))]
    paths.sort(
        key=lambda path: (path[0].suppressed, path[1], -path[0].severity.rank, -path[0].confidence_basis.rank)
    )
    return [(claim.id, index) for claim, index in paths]
