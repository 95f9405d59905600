"""Explanations and replays in a terminal."""

import json
from typing import TYPE_CHECKING

from lsp_server.claims.triage import groups_by_claim
from lsp_server.frontends.cli.output import Cell, Output, Renderer, styled
from lsp_server.frontends.cli.render.specs import show_escalation

if TYPE_CHECKING:
    from lsp_server.contracts.claims import ClaimGroup, Evidence, Location
    from lsp_server.history.explanation import ExplainedClaim, ExplainedRun, Explanation
    from lsp_server.history.replay import Replay


def place_of(location: "Location", out: Output) -> str:
    return (
        f"{out.path(location.file_path)}:{location.start_line}" if location.start_line else location.file_path
    )


def step_rows(steps: "list[Evidence]", out: Output) -> list[list[Cell]]:
    return [
        [
            styled(place_of(step.location, out), "cyan"),
            [step.content.strip().partition("\n")[0], styled(f"  # {step.note}" if step.note else "", "dim")],
        ]
        for step in steps
    ]


def show_explanation(result: "Explanation", request: object, out: Output) -> None:
    if result.request:
        _show_run(result.request, result.summary, out)
    group_of = groups_by_claim(result.groups)
    for number, explained in enumerate(result.claims):
        if number or result.request:
            out.line()
        _show_claim(explained, group_of.get(explained.claim.id), out)


def _show_run(run: "ExplainedRun", summary: str, out: Output) -> None:
    out.line(styled(run.request_id, "bold"), f"  {run.kind} at {run.timestamp}")
    out.line(summary)
    _show_list("Request", [json.dumps(run.resolved_spec, ensure_ascii=False)], out)
    _show_list("Tools", [json.dumps(facts, ensure_ascii=False) for facts in run.tool_trace], out)
    _show_list("Model", [json.dumps(facts, ensure_ascii=False) for facts in run.llm_decisions], out)
    if run.conclusion:
        _show_list("Reasoning", [run.conclusion.reasoning_summary], out)
        _show_list("Not covered", run.conclusion.unknowns, out)
    if run.escalation:
        show_escalation(run.escalation, out)


def _show_claim(explained: "ExplainedClaim", group: "ClaimGroup | None", out: Output) -> None:
    claim = explained.claim
    title = styled(f"{claim.severity} {claim.type}", "bold")
    out.line(title, f" at {place_of(claim.location, out)}  ", styled(claim.id, "dim"))
    out.line(claim.message)
    _show_list("Verdict", [explained.verdict, f"Claimed by {', '.join(claim.claimants)}."], out)
    if group:
        shared = f"Shared by the {len(group.claim_ids):,} claims of {group.id}."
        _show_list("Cause", [f"{group.message}, at {place_of(group.location, out)}", shared], out)
    for number, steps in enumerate(explained.paths, 1):
        out.line(
            styled(f"Path {number} of {len(explained.paths)}" if explained.paths[1:] else "Path", "bold")
        )
        out.table(step_rows(steps, out), indent=2)
    if explained.other_evidence and not explained.paths:
        out.line(styled("Code", "bold"))
        out.table(step_rows(explained.other_evidence, out), indent=2)
    if explained.grounds:
        out.line(styled("Grounds", "bold"))
        out.table(step_rows(explained.grounds, out), indent=2)
    if claim.exposure:
        _show_list(f"Routes (the widest: {claim.exposure.label})", claim.routes, out)
    rivals = [
        f"{rival.claimants[0]} ({rival.confidence_basis}, {rival.id}): {rival.suppression_reason or 'stands'}"
        for rival in explained.rivals
    ]
    _show_list("Rivals", rivals, out)
    _show_list("Assumes", explained.proof_obligation.assumptions, out)
    _show_list("Broken if", explained.proof_obligation.broken_if, out)
    _show_list("Unknown", explained.proof_obligation.unknowns, out)
    _show_list("Advice", [claim.advice.advice] if claim.advice else [], out)


def _show_list(title: str, items: list[str], out: Output) -> None:
    if items:
        out.line(styled(title, "bold"))
        out.table([[item] for item in items], indent=2)


def show_replay(result: "Replay", request: object, out: Output) -> None:
    verdict = styled(result.summary, "bold green" if result.identical else "bold red")
    out.line(f"{result.request_id} ({result.kind}, {result.timestamp}): ", verdict)
    for difference in result.differences:
        out.line("  ", styled(difference.path, "bold"))
        out.line(styled(f"    was  {difference.recorded or '(absent)'}", "red"))
        out.line(styled(f"    now  {difference.replayed or '(absent)'}", "green"))
    _show_list("Cause", result.causes, out)


RENDERERS: dict[str, Renderer] = {"explain": show_explanation, "replay": show_replay}
