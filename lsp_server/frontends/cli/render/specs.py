"""Plans, executions and sessions in a terminal."""

from typing import TYPE_CHECKING

from lsp_server.claims.triage import in_order
from lsp_server.frontends.cli.output import Cell, Output, Renderer, styled
from lsp_server.frontends.cli.render.claims import show_envelope
from lsp_server.frontends.cli.render.claims.claim import NOT_CODE

if TYPE_CHECKING:
    from lsp_server.agents.specs.planning import Plan
    from lsp_server.agents.specs.sessions import Sessions
    from lsp_server.agents.specs.validation import Validation
    from lsp_server.contracts.claims import Claim
    from lsp_server.contracts.envelope import Escalation, ResultEnvelope

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def show_plan(result: "Plan", request: object, out: Output) -> None:
    """Specs alone go to standard output, so that one can be piped to `execute -`."""
    for spec in result.specs:
        out.json(spec)
    for remark in (*result.notes, *result.questions):
        out.note(remark)


def show_validation(result: "Validation", request: object, out: Output) -> None:
    spec = result.resolved_spec
    mode = f" in {spec['params']['mode']} mode" if spec["intent"] == "analyze" else ""
    how = f" It takes the {result.route} route{mode}, on {spec['scope']['snapshot_id']}."
    out.line(styled("The spec is valid.", "bold green"), how)
    for warning in result.warnings:
        out.line(styled(warning, "yellow"))


def show_execution(result: "ResultEnvelope", request: object, out: Output) -> None:
    if "retrieval_mode" in result.metrics:
        _show_retrieved(result, out)
        return
    for evidence in result.evidences:
        if evidence.kind in NOT_CODE:
            for line in evidence.content.rstrip("\n").split("\n"):
                out.line(styled(line, _DIFF_STYLES.get(line[:1], "") if evidence.kind == "diff" else "dim"))
            out.line()
    if old := [claim for claim in in_order(result) if claim.new is False and not claim.suppressed]:
        out.line(styled("Already in the parent snapshot", "bold"))
        out.table(map(claim_row, old), indent=2)
        out.line()
    if result.claims or not (result.escalation or result.metrics.get("limits_hit")):
        news = result.model_copy(update={"claims": [each for each in result.claims if each.new is not False]})
        show_envelope(news, out, show_suppressed=getattr(request, "show_suppressed", True))
    else:
        out.line(styled(result.summary, "bold yellow"))
    if result.escalation:
        show_escalation(result.escalation, out)
    show_replay_hint(result, out)


def _show_retrieved(result: "ResultEnvelope", out: Output) -> None:
    for claim in result.claims:
        at = claim.location
        place = styled(f"{out.path(at.file_path)}:{at.start_line}-{at.end_line}", "bold")
        out.line(f"{claim.confidence:.2f}  ", place, styled("  changed" if claim.new else "", "yellow"))
        out.line("      ", claim.message)
    out.line(styled(result.summary, "bold"))
    for unknown in result.conclusion.unknowns if result.conclusion else ():
        if unknown not in result.summary:
            out.line(styled(unknown, "yellow"))
    show_replay_hint(result, out)


def claim_row(claim: "Claim") -> list[Cell]:
    place = f"{claim.location.file_path}:{claim.location.start_line}"
    return [claim.severity, claim.confidence_basis, claim.type, place, claim.message]


def show_escalation(escalation: "Escalation", out: Output) -> None:
    out.line(styled(escalation.decision_needed, "bold yellow"))
    for option in escalation.options:
        out.line(f"  claimant resume {escalation.resume_token} --option {option}")


def show_replay_hint(result: "ResultEnvelope", out: Output) -> None:
    if result.replay_ref:
        out.line(styled(f"To repeat it: claimant replay {result.request_id}", "dim"))


def show_sessions(result: "Sessions", request: object, out: Output) -> None:
    sessions = [result.session] if result.session else result.sessions
    if not sessions:
        out.line("There are no sessions.")
        return
    rows = [
        [each.session_id, each.state, each.repo_id, each.snapshot_id, each.opened_at] for each in sessions
    ]
    out.table(rows, header=["Session", "State", "Repository", "Snapshot", "Opened"])
    if history := sessions[0].history:
        out.line()
        out.table([[run.request_id, run.kind, run.timestamp, run.summary] for run in history], indent=2)


RENDERERS: dict[str, Renderer] = {
    "plan": show_plan,
    "validate": show_validation,
    "execute": show_execution,
    "resume": show_execution,
    "sessions": show_sessions,
}
