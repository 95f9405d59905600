"""Judging the findings and the reasoning that an agent submits."""

from lsp_server.agents.review.generated_code import try_code
from lsp_server.agents.review.judging import FindingsJudgement, claimant_named
from lsp_server.agents.review.outcomes import Judged
from lsp_server.claims.checker import Checker
from lsp_server.claims.claimants.models import reasoning
from lsp_server.claims.claimants.models.findings import ModelFinding
from lsp_server.contracts.base import Contract
from lsp_server.contracts.progress import Reporter
from lsp_server.history.recording import History, Recorder, Recording, Run


class AgentFindings(Contract):
    findings: list[ModelFinding]
    claimant: str
    deep_reasoning_result: reasoning.DeepReasoningResult | None
    risk_report: reasoning.RiskReport | None
    reasoning_result: reasoning.ReasoningResult | None


def judge_submission(checker: Checker, history: History, said: AgentFindings, reporter: Reporter) -> Judged:
    if (generated := said.deep_reasoning_result) and generated.file_path:
        placed = generated.model_copy(update={"file_path": checker.workspace.relative(generated.file_path)})
        said = said.model_copy(update={"deep_reasoning_result": placed})
    # The findings quote code, so they are a private input and not a part of the spec that is served.
    run = Run(
        history,
        "submit",
        {"claimant": claimant_named(said.claimant), "findings": len(said.findings)},
        reporter,
    )
    run.keep("request", said.model_dump(mode="json"))
    judging, judged = _judge(checker, run, run.request_id, said, reporter)
    return judging.keep(run, judged)


def replay_submission(checker: Checker, recording: Recording, reporter: Reporter) -> Judged:
    said = AgentFindings.model_validate(recording.input("request"))
    return _judge(checker, recording, recording.log.request_id, said, reporter)[1]


def _judge(
    checker: Checker, recorder: Recorder, request_id: str, said: AgentFindings, reporter: Reporter
) -> tuple[FindingsJudgement, Judged]:
    claimant = claimant_named(said.claimant)
    judging = FindingsJudgement(checker, recorder, claimant, said.findings, reporter)
    adapted = []
    if generated := said.deep_reasoning_result:
        verification = try_code(judging, generated.file_path, generated.final_code)
        adapted.append(reasoning.adapt_deep_reasoning(generated, claimant, verification))
    if said.risk_report:
        adapted.append(reasoning.adapt_risk_report(said.risk_report, claimant))
    if said.reasoning_result:
        adapted.append(reasoning.adapt_reasoning(said.reasoning_result, claimant))
    return judging, judging.result(request_id, adapted)
