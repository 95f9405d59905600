"""Text and SARIF for the operations on claims."""

import json
from typing import TYPE_CHECKING, Any

from lsp_server.claims.triage import what_fails
from lsp_server.frontends.cli.output import Output, Renderer, styled
from lsp_server.frontends.cli.render.claims.text import show_envelope

if TYPE_CHECKING:
    from lsp_server.claims.export import ExportResult
    from lsp_server.claims.verdicts import FeedbackResult
    from lsp_server.operations.claims.check import CheckRequest, CheckResult

__all__ = ["RENDERERS", "show_envelope"]

_MOST_FILES = 10


def show_check(result: "CheckResult", request: "CheckRequest", out: Output) -> None:
    if request.format == "sarif":
        from lsp_server.frontends.cli.render.claims.sarif import as_sarif
        from lsp_server.workspace.git import try_git

        folder = try_git(out.workspace.root, "rev-parse", "--show-prefix") or ""
        out.json(as_sarif(result, show_suppressed=request.show_suppressed, folder=folder))
        if request.gate:
            out.note(what_fails(result.claims, result.groups, request.gate))
        out.note(result.summary)
    else:
        show_envelope(
            result, out, show_suppressed=request.show_suppressed, show_all=request.all, gate=request.gate
        )


def show_summary(result: Any, request: object, out: Output) -> None:
    out.line(result.summary)


def show_stored(result: Any, request: object, out: Output) -> None:
    out.line(result.summary)
    out.line(styled(f"Kept in {out.path(out.workspace.store / result.file_path)}", "dim"))


def show_verdicts(result: "FeedbackResult", request: object, out: Output) -> None:
    out.line(result.summary)
    for file_path in result.file_paths[:_MOST_FILES]:
        out.line(styled(f"Kept in {out.path(out.workspace.store / file_path)}", "dim"))
    if others := result.file_paths[_MOST_FILES:]:
        out.line(styled(f"… and in {len(others):,} more, which --format json lists", "dim"))


def show_export(result: "ExportResult", request: object, out: Output) -> None:
    out.document("".join(json.dumps(event.model_dump(mode="json")) + "\n" for event in result.events))
    for problem in result.problems:
        out.note(problem)
    if not result.events:
        out.note("There is no feedback yet.")


RENDERERS: dict[str, Renderer] = {
    "check": show_check,
    "feedback.export": show_export,
    **dict.fromkeys(
        ("index", "baseline", "claims.remove", "feedback.migrate", "feedback.withdraw"), show_summary
    ),
    "claims.add": show_stored,
    **{f"feedback.{verb}": show_verdicts for verb in ("accept", "reject", "modify", "defer")},
}
