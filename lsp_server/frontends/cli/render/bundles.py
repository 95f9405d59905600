"""Bundles in a terminal."""

import shlex
from typing import TYPE_CHECKING

from lsp_server.frontends.cli.output import Cell, Output, Renderer, styled
from lsp_server.workspace.wording import one_line

if TYPE_CHECKING:
    from lsp_server.agents.review.outcomes import Judged
    from lsp_server.agents.submission import SubmitResult
    from lsp_server.bundles.results import AssembleResult, ItemCost
    from lsp_server.operations.bundles.assemble import AssembleRequest
    from lsp_server.operations.bundles.gather import GatherResult
    from lsp_server.operations.bundles.report import ReportRequest, ReportResult
    from lsp_server.operations.bundles.submit import SubmitRequest
    from lsp_server.operations.bundles.verify import VerifyRequest, VerifyResult

_STYLES = {
    "passed": "green", "failed": "bold red", "skipped": "yellow", "warning": "yellow",
    "changed": "yellow", "ambiguous": "red", "lost": "red", "missing": "red",
    "confirmed": "bold red", "refuted": "green", "unchecked": "yellow", "ungrounded": "dim",
}  # fmt: skip
_LEVEL_STYLES = {"ok": "bold", "warning": "bold yellow", "error": "bold red"}


def show_assembly(result: "AssembleResult", request: "AssembleRequest", out: Output) -> None:
    if request.to == "stdout" and not result.exit_status():
        out.document(result.prompt or "")
        out.note(result.summary)
        for item in result.left_out:
            out.note(f"Left out E{item.evidence_id}: {item.reason}.")
    else:
        _show_costs(result, out)
    for note in result.notes:
        out.note(note)


def _show_costs(result: "AssembleResult", out: Output) -> None:
    width = len(f"{max(result.tokens, *(item.tokens or 0 for item in result.left_out), 99_999):,}")

    def row(item: "ItemCost", style: str) -> list[Cell]:
        status = styled(f" ({item.status})", _STYLES[item.status]) if item.status in _STYLES else ""
        tokens = "-" if item.tokens is None else f"{item.tokens:,}"
        return [
            styled(f"E{item.evidence_id}", style),
            tokens.rjust(width),
            [item.place, status, styled(" (shortened)" * item.shortened, "yellow")],
            item.reason,
        ]

    rest = result.tokens - sum(item.tokens or 0 for item in result.included)
    rows = [row(item, "bold") for item in result.included]
    rows.append(["", f"{rest:,}".rjust(width), styled("task, claims and headings", "dim")])
    if result.left_out:
        rows += [[], [styled("Left out", "bold")], *(row(item, "dim") for item in result.left_out)]
    out.table(rows, header=["Included", "Tokens".rjust(width), "Place", "Because"])
    out.line()
    out.line(styled(result.summary, "red" if result.exit_status() else "bold"))
    if result.prompt_path and result.bundle_path:
        files: list[list[Cell]] = [
            [out.path(result.prompt_path)],
            [out.path(result.bundle_path), styled(result.digest, "dim")],
        ]
        if result.signature_path:
            files.append([out.path(result.signature_path), styled(result.signing_key, "dim")])
        out.table(files, indent=2)


def show_verdict(result: "VerifyResult", request: "VerifyRequest", out: Output) -> None:
    out.table(
        [f"{check.number}. {check.name}", styled(check.status, _STYLES[check.status]), check.detail]
        for check in result.checks
    )
    if unfresh := [item for item in result.freshness or () if item.status != "fresh"]:
        out.line()
        out.table(
            [
                f"E{item.evidence_id}",
                styled(item.status, _STYLES.get(item.status, "dim")),
                item.place,
                item.label,
                item.detail,
            ]
            for item in unfresh
        )
    out.line()
    out.line(styled(result.summary, _LEVEL_STYLES[result.level]))
    if result.signature == "unknown" and result.level != "error":
        command = shlex.join(["claimant", "key", "trust", out.path(result.bundle_path)])
        out.note(f"If the signer confirms that this key is theirs, run `{command}`.")


def show_report(result: "ReportResult", request: "ReportRequest", out: Output) -> None:
    for warning in result.warnings:
        out.note(warning)
    if result.text is None:
        out.note(result.summary)
    else:
        out.document(result.text)


def show_reply(result: "SubmitResult", request: "SubmitRequest", out: Output) -> None:
    if not out.streamed:
        out.document(result.reply)
    if result.findings and result.findings.outcomes:
        out.line()
        _show_findings(result.findings, out)
    kept = f" The reply is in {out.path(result.reply_path)}." if result.reply_path else ""
    out.note(result.summary + kept)


def _show_findings(findings: "Judged", out: Output) -> None:
    claims = {claim.id: claim for claim in findings.claims}
    rows: list[list[Cell]] = []
    for outcome in findings.outcomes:
        claim = claims[outcome.claim_id]
        place = f"{claim.location.file_path}:{claim.location.start_line}"
        rows.append([styled(outcome.status, _STYLES[outcome.status]), place, claim.type, outcome.detail])
    out.table(rows)


def show_gathered(result: "GatherResult", _request: object, out: Output) -> None:
    for item in result.evidence:
        anchor = item.anchor
        place = (
            f"{out.path(anchor.file_path)}:{anchor.start_line}-{anchor.end_line}"
            if anchor.file_path
            else anchor.status
        )
        out.line(styled(f"E{item.evidence_id}", "bold"), f"  {place}  ", styled(item.relevance, "dim"))
        out.line("    ", one_line(item.justification))
    out.line()
    out.line(styled(result.message, "bold"))
    for warning in result.warnings:
        out.note(warning)
    if result.assembly:
        out.line()
        _show_costs(result.assembly, out)
        for note in result.assembly.notes:
            out.note(note)
    else:
        out.line(styled("`claimant flow assemble` makes the bundle.", "dim"))


RENDERERS: dict[str, Renderer] = {
    "flow.gather": show_gathered,
    "flow.assemble": show_assembly,
    "flow.submit": show_reply,
    "verify": show_verdict,
    "report": show_report,
}
