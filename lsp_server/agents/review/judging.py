"""Judging one model's findings, together with the engine's."""

import re
from collections.abc import Sequence

from lsp_server.agents.review.outcomes import Judged, outcome_of, tally
from lsp_server.claims.checker import Checker
from lsp_server.claims.claimants.models.findings import ModelFinding
from lsp_server.claims.claimants.models.reasoning import Adapted
from lsp_server.claims.external import keep_submission
from lsp_server.claims.inputs import Inputs, Query, with_submissions
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.summary import not_analysed, recommendation
from lsp_server.contracts.envelope import Conclusion
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.submissions import Submission
from lsp_server.engine.api import templates
from lsp_server.history.recording import Recorder, Run
from lsp_server.redaction.masking import Masking
from lsp_server.workspace.snapshot import Snapshot


def claimant_named(name: str) -> str:
    """Whatever it calls itself, it cannot pass for the engine, a tool or a person."""
    return "model:" + (re.sub(r"[^\w./-]+", "-", name.removeprefix("model:"))[-60:] or "agent")


class FindingsJudgement:
    """One claimant's findings, judged on the code as it is when this is created."""

    def __init__(
        self,
        checker: Checker,
        recorder: Recorder,
        claimant: str,
        findings: Sequence[ModelFinding],
        reporter: Reporter,
    ) -> None:
        self._checker, self._reporter = checker, reporter
        workspace = checker.workspace
        self.snapshot = recorder.recorded_snapshot("snapshot", workspace.snapshot)
        self.inputs = Inputs.model_validate(
            recorder.recorded("inputs", lambda: self._gather(claimant, findings))
        )
        self._masking = Masking.model_validate(
            recorder.recorded("masking", lambda: checker.secrets.masking().model_dump(mode="json"))
        )
        self._submission = self.inputs.submissions[-1]
        self.judgement = self.judge(self.snapshot, self.inputs)
        self._claims = self.judgement.outcomes(self._submission)

    def judge(self, snapshot: Snapshot, inputs: Inputs) -> Judgement:
        return self._checker.judge(snapshot, inputs, self._reporter)

    def result(
        self, request_id: str, adapted: Sequence[Adapted] = (), problems: Sequence[str] = ()
    ) -> Judged:
        judgement = self.judgement
        outcomes = [outcome_of(judgement, claim) for claim in self._claims]
        met = {each.id: each for claim in self._claims for each in (claim, *judgement.rivals(claim.id))}
        claims = [*met.values(), *(each.claim for each in adapted)]
        counted = tally(outcomes) if outcomes or not problems else "The review is incomplete."
        sentences = [counted] if outcomes or not adapted else []
        sentences += [f"{each.claim.type} is {each.claim.confidence_basis}." for each in adapted]
        sentences += [*problems, not_analysed(self.snapshot, judgement.report, self.inputs)]
        advice = [recommendation([claim for claim in met.values() if not claim.suppressed], ())]
        conclusion = Conclusion(
            reasoning_summary=" ".join(each.summary for each in adapted) or counted,
            coverage=judgement.conclusion.coverage,
            counterevidence=[
                f"{each.claim_id}: {each.detail}" for each in outcomes if each.status == "refuted"
            ],
            recommendation=" ".join(filter(None, [*advice, *(each.recommendation for each in adapted)])),
            unknowns=[*problems, *judgement.conclusion.unknowns],
        )
        counts = {
            "claims_generated": len(claims),
            "claims_suppressed": sum(claim.suppressed for claim in claims),
        }
        judged = Judged(
            request_id=request_id,
            summary=" ".join(filter(None, sentences)),
            claims=claims,
            evidences=[
                *(evidence for claim_id in met for evidence in judgement.evidence_of(claim_id)),
                *(evidence for each in adapted for evidence in each.evidences),
            ],
            conclusion=conclusion,
            metrics=judgement.metrics | counts,
            outcomes=outcomes,
            problems=list(problems),
        )
        return self._masking.apply(judged, self.snapshot, self.inputs.other_files.get)

    def keep(self, run: Run, judged: Judged) -> Judged:
        """Shows the findings in the open editor, and logs the run."""
        pairs = zip(self._submission.claims, judged.outcomes, strict=True)
        if grounded := [said for said, outcome in pairs if outcome.status != "ungrounded"]:
            keep_submission(self._checker.workspace, Submission(name=self._submission.name, claims=grounded))
        run.reported = self._masking.reported
        return run.logged(judged)

    def _gather(self, claimant: str, findings: Sequence[ModelFinding]) -> object:
        # `min_basis` is about what a person is shown; here it would hide the answer that was asked for.
        inputs = self._checker.inputs(Query()).model_copy(update={"min_basis": None})
        known = {template.id for template in templates(inputs.options)}
        submission = Submission(
            name=claimant, claims=[finding.as_claim(claimant, known) for finding in findings]
        )
        return with_submissions(self._checker.workspace, inputs, [submission]).model_dump(mode="json")
