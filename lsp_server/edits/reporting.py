"""A trial as a result envelope."""

import shlex
from collections.abc import Iterable
from typing import Any, Literal

from lsp_server.claims.claimants.identity import claim_id, short_digest
from lsp_server.contracts.claims import Claim, Evidence, EvidenceKind, Location, ProofObligation, Provenance
from lsp_server.contracts.envelope import Conclusion, ResultEnvelope
from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.specs import EditSpec
from lsp_server.edits.journal import Receipt
from lsp_server.edits.refactoring.change import Caveat
from lsp_server.edits.refactoring.planning import Plan
from lsp_server.edits.testing import TestRun
from lsp_server.edits.trial import Trial
from lsp_server.redaction.files import without_credentials
from lsp_server.redaction.masking import Masking
from lsp_server.redaction.snapshots import public_id
from lsp_server.workspace.wording import counted

Status = Literal["dry_run", "held", "applied", "tests_failed"]

_CLAIMANT = "claimant:edit"
_MOST_LISTED = 100
_OPENINGS: dict[Status, str] = {
    "dry_run": "Dry run: the edit would change {}.",
    "held": "The edit would change {}.",
    "applied": "Applied: the edit changed {}.",
    "tests_failed": "Not applied: the tests fail with the edit, which would change {}.",
}
_NEXT_STEPS: dict[Status, str] = {
    "dry_run": 'To apply it, send it again with "dry_run": false.',
    "held": "A person must decide whether to go on.",
    "applied": "Review the diff.",
    "tests_failed": "Read the test result, and check that the tests pass without the edit.",
}


def trial_envelope(
    request_id: str, masking: Masking, spec: EditSpec, trial: Trial, status: Status, tests: TestRun | None
) -> ResultEnvelope:
    risks = [
        _risk(number, one.type, made, trial, tests)
        for number, (one, made) in enumerate(trial.outcomes)
        if isinstance(made, Plan)
    ]
    breaking = [
        _claim("breaking_change", caveat, number, Severity.HIGH, caveat.text, ProofObligation())
        for number, caveat in enumerate(
            caveat for made in trial.plans for caveat in sorted(set(made.change.breaking))
        )
    ]
    gained = [claim.model_copy(update={"new": True}) for claim in trial.gained]
    refusals = [
        f"{one.type} of {one.target} is refused. {made}"
        for one, made in trial.outcomes
        if not isinstance(made, Plan)
    ]
    unknowns = [unknown for risk in risks for unknown in risk.proof_obligation.unknowns]
    facts = [
        _OPENINGS[status].format(counted(len(trial.revisions), "file")),
        f"{counted(len(breaking), 'breaking change')}, {counted(len(unknowns), 'unknown')};",
        f"{counted(len(gained), 'claim')} gained and {len(trial.lost):,} lost.",
        *(["The tests pass."] if tests and tests.passed else []),
        *refusals,
    ]
    conclusion = Conclusion(
        reasoning_summary="The operations were made on an overlay, which was parsed and analysed again.",
        coverage=trial.after.report.coverage,
        recommendation=_NEXT_STEPS[status],
        unknowns=unknowns,
    )
    return ResultEnvelope(
        request_id=request_id,
        summary=" ".join(facts),
        claims=[*risks, *breaking, *gained],
        evidences=[
            *_evidences(trial, risks, tests),
            *(one for claim in gained for one in trial.after.evidence_of(claim.id)),
        ],
        conclusion=conclusion,
        metrics={
            "files_changed": len(trial.revisions),
            "edited_snapshot_id": masking.snapshot_id(trial.after.snapshot),
        },
        legacy_result=_details(spec, trial, status, passed=not refusals and status != "tests_failed"),
    )


def repeated_envelope(request_id: str, receipt: Receipt) -> ResultEnvelope:
    summary = f"Already applied: {receipt['request_id']} made this transaction. Nothing was changed now."
    details = {
        "status": "already_applied",
        "passed": True,
        "transaction_id": receipt["transaction_id"],
        "applied_by": receipt["request_id"],
        "files": receipt["files"],
    }
    return ResultEnvelope(request_id=request_id, summary=summary, legacy_result=details)


def _details(spec: EditSpec, trial: Trial, status: Status, *, passed: bool) -> dict[str, Any]:
    def brief(claim: Claim) -> dict[str, Any]:
        return claim.model_dump(mode="json", include={"id", "type", "severity", "location", "message"})

    return {
        "status": status,
        "passed": passed,
        "transaction_id": spec.transaction_id,
        "operations": [
            {"type": one.type, "target": one.target, "refusal": None if isinstance(made, Plan) else str(made)}
            for one, made in trial.outcomes
        ],
        "files": [revision.path for revision in trial.revisions],
        "affected_symbols": list(dict.fromkeys(name for made in trial.plans for name in made.affected)),
        "breaking_changes": trial.breaking,
        "claims_gained": list(map(brief, trial.gained)),
        "claims_lost": list(map(brief, trial.lost)),
    }


def _risk(number: int, kind: str, made: Plan, trial: Trial, tests: TestRun | None) -> Claim:
    change = made.change
    obligation = ProofObligation(
        assumptions=list(dict.fromkeys(change.assumptions)),
        broken_if=_listed(change.breaking),
        unknowns=_listed(change.unknowns),
    )
    if change.breaking or (tests and not tests.passed):
        severity = Severity.HIGH
    else:
        severity = Severity.MEDIUM if change.unknowns or trial.gained else Severity.LOW
    doubts = (
        counted(len(set(change.breaking)), "breaking change"),
        counted(len(set(change.unknowns)), "unknown"),
    )
    files = counted(len(made.texts), "file")
    message = f"{kind} of {made.place.text} changes {files}, with {' and '.join(doubts)}"
    return _claim("edit_risk", made.place, number, severity, message, obligation)


def _claim(
    kind: str, place: Caveat, number: int, severity: Severity, message: str, obligation: ProofObligation
) -> Claim:
    """Never `proven`: Python can always reach a name in a way that no reading shows."""
    return Claim(
        id=claim_id(_CLAIMANT, kind, place.path, "", without_credentials(place.text), number),
        type=kind,
        severity=severity,
        confidence=0.6 if obligation.unknowns else 0.8,
        confidence_basis=Basis.INFERRED,
        proof_obligation=obligation,
        location=Location(file_path=place.path, start_line=place.line, end_line=place.line),
        message=message,
        claimants=[_CLAIMANT],
    )


def _listed(caveats: Iterable[Caveat]) -> list[str]:
    texts = [str(caveat) for caveat in sorted(set(caveats))]
    rest = len(texts) - _MOST_LISTED
    return texts if rest <= 0 else [*texts[:_MOST_LISTED], f"and {rest:,} more"]


def _evidences(trial: Trial, risks: list[Claim], tests: TestRun | None) -> list[Evidence]:
    def evidence(
        kind: EvidenceKind, location: Location, content: str, claims: list[Claim], note: str = ""
    ) -> Evidence:
        return Evidence(
            id="ev_" + short_digest(kind, location.file_path, risks[0].id),
            kind=kind,
            location=location,
            content=content,
            provenance=Provenance(engine="claimant", snapshot_id=public_id(trial.before)),
            claim_ids=[claim.id for claim in claims],
            note=note,
        )

    found = []
    for revision in trial.revisions:
        first, last = revision.quoted_lines
        location = Location(file_path=revision.path, start_line=first, end_line=last)
        behind = [risk for risk, made in zip(risks, trial.plans, strict=True) if revision.path in made.texts]
        found.append(evidence(EvidenceKind.DIFF, location, revision.diff(), behind))
    if tests:
        content = f"$ {shlex.join(tests.command)}\n{tests.output}"
        verdict = "passed" if tests.passed else "failed"
        found.append(evidence(EvidenceKind.TEST_RESULT, risks[0].location, content, risks, verdict))
    return found
