"""Verifying generated code ourselves: laid over a snapshot and analysed, never written or run."""

from collections.abc import Sequence

from lsp_server.agents.review.judging import FindingsJudgement
from lsp_server.anchors.diffs import replacing_lines
from lsp_server.claims.claimants.models.reasoning import Verification
from lsp_server.claims.summary import fate
from lsp_server.contracts.claims import Claim, Location
from lsp_server.contracts.submissions import OutsideClaim, Submission
from lsp_server.workspace.snapshot import kind_of

_PROBE = "probe"


def try_code(judging: FindingsJudgement, file_path: str | None, code: str) -> Verification:
    """It verifies if it parses, adds no claim, and is proved safe wherever a claim has gone from its file."""
    if not (file_path and code and kind_of(file_path) == "python"):
        return Verification(
            doubts=["Claimant could not try it: give `final_code` and its Python `file_path`."]
        )
    changed = judging.snapshot.with_texts({file_path: code})
    inputs = judging.inputs.model_copy(update={"submissions": [], "repo_suppressions": False})
    before, after = judging.judge(judging.snapshot, inputs), judging.judge(changed, inputs)
    faults = [
        f"It was not analysed in full: {gap.reason}"
        for gap in after.report.gaps
        if gap.file_path == file_path
    ]
    faults += [
        f"It adds {claim.type}: {claim.message}" for claim in after.standing if not before.claim(claim.id)
    ]
    gone = [claim for claim in before.standing if not after.claim(claim.id)]
    if faults or not gone:
        return Verification(
            faults=faults, doubts=[] if faults else ["It clears no claim, so there is nothing to prove."]
        )

    old_lines = judging.snapshot.files[file_path].lines if file_path in judging.snapshot.files else []
    probes = [_probe(claim, file_path, old_lines, changed.files[file_path].lines) for claim in gone]
    submission = Submission(name=_PROBE, claims=probes)
    probed = judging.judge(changed, inputs.model_copy(update={"submissions": [submission]}))
    verification = Verification()
    for claim, answer in zip(gone, probed.outcomes(submission), strict=True):
        if fate(answer) == "refuted":
            proof = (answer.suppression_reason or "").removeprefix("Refuted: ").rstrip(".")
            verification.proofs.append(f"The generated code clears {claim.type} {claim.id}: {proof}.")
            verification.assumptions.extend(answer.proof_obligation.assumptions)
        else:
            verification.doubts.append(f"{claim.id} is gone, but there is no proof that its place is safe.")
    return verification


def _probe(claim: Claim, file_path: str, old: Sequence[str], new: Sequence[str]) -> OutsideClaim:
    """The claim again, on the lines that took the place of its own. Only a proof refutes it."""
    place = claim.location
    first, last = place.start_line, place.end_line
    if place.file_path == file_path:
        first, last = replacing_lines(old, new, first, last) or (0, 0)
    location = Location(file_path=place.file_path, start_line=first, end_line=last)
    return OutsideClaim(
        claimant=f"{_PROBE}:{claim.id}", kind="tool", type=claim.type, location=location, message=""
    )
