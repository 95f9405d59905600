"""The suspicions that are not among the findings, and why."""

from lsp_server.bundles.payloads import QuotedClaim
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import (
    Block,
    Code,
    Heading,
    Table,
    Text,
    bullets,
    joined,
    paragraphs,
    with_code,
)
from lsp_server.bundles.report_findings import place_of, title_of
from lsp_server.bundles.report_sections.finding_details import by_whom
from lsp_server.bundles.report_sections.terms import AUDIENCES, capitalised, sentence, severity_badge
from lsp_server.claims.summary import fate_in

_FATES = {
    "baseline": ("Known before", "These were recorded as known problems before. They are not fixed."),
    "rejected": ("Rejected by a reviewer", "A person examined each and judged it not to be a weakness."),
    "ignored": ("Ignored on purpose", "A comment in the code, or a setting, says to pass over these."),
    "refuted": (
        "Refuted by the analysis",
        "These were suspected, and the analysis showed that they are unfounded.",
    ),
}


def set_aside(report: BundleReport) -> list[Block]:
    by_fate: dict[str, list[QuotedClaim]] = {}
    for claim in report.claims.set_aside:
        by_fate.setdefault(fate_in(claim.suppression_reason), []).append(claim)
    blocks: list[Block] = []
    for fate, (title, about) in _FATES.items():
        if claims := by_fate.get(fate):
            last = "Who can reach it" if fate == "baseline" else "Reason"
            table = Table(
                ("Severity", "Suspicion" if fate != "baseline" else "Finding", "Place", last),
                [_row(report, one) for one in claims],
                "reasons",
            )
            blocks += [Heading(4, title), *paragraphs(about), table]
    if assumed := dict.fromkeys(one for claim in by_fate.get("refuted", ()) for one in claim.assumptions):
        blocks += [*paragraphs("These refutations hold as long as:"), *bullets(map(with_code, assumed))]
    totals = report.workspace.suppressed
    if not report.is_whole_workspace and any(map(totals.get, _FATES)):
        parts = [
            f"{totals[fate]:,} {title.lower()}" for fate, (title, _) in _FATES.items() if totals.get(fate)
        ]
        blocks[:0] = paragraphs(["Set aside in the whole project: ", joined(parts), "."])
    return [Heading(3, "What was set aside"), *blocks] if blocks else []


def _row(report: BundleReport, claim: QuotedClaim) -> list[Text]:
    fate, reason = fate_in(claim.suppression_reason), (claim.suppression_reason or "").partition(":")[2]
    why: Text = with_code(capitalised(sentence(reason)))
    if fate == "baseline":
        why = AUDIENCES[claim.exposure]
    elif fate == "rejected":
        why = f"{sentence(reason)} {f'Rejected {by_whom(claim)}.' if claim.verdict else ''}".strip()
    return [severity_badge(claim.severity), title_of(claim, report.claims.types), Code(place_of(claim)), why]
