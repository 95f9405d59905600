"""`claims submit`: an agent's own findings and reasoning."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from lsp_server.claimants.models import reasoning
from lsp_server.claimants.models.findings import MOST_FINDINGS, ModelFinding
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Metavar, Request
from lsp_server.service.review.hearing import Hearing, claimant_named
from lsp_server.service.review.outcomes import Judged
from lsp_server.service.review.trial import try_code
from lsp_server.service.runs.recording import Recording, Run, Tape


class SubmitRequest(Request):
    """A finding must quote the code that it means. Those that are grounded appear in the open editor."""

    findings: Annotated[list[ModelFinding], Cli.POSITIONAL, Cli.JSON_FILE, Metavar("FILE")] = Field(
        default=[], max_length=MOST_FINDINGS, description="The findings."
    )
    claimant: str = Field(default="agent", max_length=200, description="Who makes them.")
    deep_reasoning_result: Annotated[reasoning.DeepReasoningResult | None, Cli.HIDDEN] = None
    risk_report: Annotated[reasoning.RiskReport | None, Cli.HIDDEN] = None
    reasoning_result: Annotated[reasoning.ReasoningResult | None, Cli.HIDDEN] = None

    @model_validator(mode="before")
    @classmethod
    def _from_a_file(cls, arguments: Any) -> Any:
        """A file may hold the findings, or the whole request."""
        whole = arguments.get("findings") if isinstance(arguments, dict) else None
        return (
            whole | {key: arguments[key] for key in arguments.keys() - {"findings"}}
            if isinstance(whole, dict)
            else arguments
        )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set - {"claimant"}:
            raise ValueError("Give `findings`, each with its type, file_path, start_line, quote and reason")
        return self


def submit(context: Context, request: SubmitRequest) -> Judged:
    if (generated := request.deep_reasoning_result) and generated.file_path:
        placed = generated.model_copy(update={"file_path": context.workspace.relative(generated.file_path)})
        request = request.model_copy(update={"deep_reasoning_result": placed})
    # The findings quote code, so they are a private input and not a part of the spec that is served.
    run = Run(
        context, "submit", {"claimant": claimant_named(request.claimant), "findings": len(request.findings)}
    )
    run.keep("request", request.model_dump(mode="json"))
    hearing, judged = _hear(context, run, run.request_id, request)
    return hearing.close(run, judged)


def replay(context: Context, recording: Recording) -> Judged:
    request = SubmitRequest.model_validate(recording.input("request"))
    return _hear(context, recording, recording.log.request_id, request)[1]


def _hear(context: Context, tape: Tape, request_id: str, request: SubmitRequest) -> tuple[Hearing, Judged]:
    claimant = claimant_named(request.claimant)
    hearing = Hearing(context, tape, claimant, request.findings)
    adapted = []
    if generated := request.deep_reasoning_result:
        verification = try_code(hearing, generated.file_path, generated.final_code)
        adapted.append(reasoning.adapt_deep_reasoning(generated, claimant, verification))
    if request.risk_report:
        adapted.append(reasoning.adapt_risk_report(request.risk_report, claimant))
    if request.reasoning_result:
        adapted.append(reasoning.adapt_reasoning(request.reasoning_result, claimant))
    return hearing, hearing.result(request_id, adapted)
