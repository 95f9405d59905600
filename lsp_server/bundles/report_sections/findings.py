"""The findings: a table of them, and then each with its impact, its path and its fix."""

from collections.abc import Sequence
from itertools import groupby

from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import (
    Block,
    Box,
    Code,
    Facts,
    Heading,
    Link,
    Paragraph,
    Strong,
    Table,
    Text,
    facts,
    paragraphs,
)
from lsp_server.bundles.report_findings import Finding, Urgency
from lsp_server.bundles.report_sections.finding_details import (
    cause,
    description,
    doubts,
    evidence_on,
    fix,
    grades,
    impact,
    reach,
    review,
)
from lsp_server.bundles.report_sections.paths import brief_path, grounds, path
from lsp_server.bundles.report_sections.terms import (
    AUDIENCES,
    CERTAINTY_MEANINGS,
    certainty_of,
    severity_badge,
)
from lsp_server.claims.triage import exposure_rank
from lsp_server.workspace.wording import counted

_PARTS = {
    Urgency.FIX: ("Findings to fix", ""),
    Urgency.CHECK: (
        "Findings to check",
        "These would be serious, but neither the analysis nor a person has shown that they are real. "
        "A developer should examine each before changing the code.",
    ),
    Urgency.MINOR: (
        "Minor findings",
        "These do little harm by themselves. Those of one kind are listed together.",
    ),
}


def findings(report: BundleReport) -> list[Block]:
    if not report.findings:
        return []
    entries = [list(run) for _, run in groupby(report.findings, key=_entry_of)]
    is_divided = len({finding.urgency for finding in report.findings}) > 1
    blocks = _legend(report.findings)
    blocks += [_overview(entries, is_divided)] if report.findings[1:] else []
    for urgency, part in groupby(entries, key=lambda entry: entry[0].urgency):
        title, about = _PARTS[urgency]
        blocks += [Heading(3, title), *paragraphs(about)]
        blocks += [_kind(report, entry) if entry[1:] else _finding(report, entry[0]) for entry in part]
    return blocks


def _entry_of(finding: Finding) -> object:
    return (finding.claim.type, finding.title) if finding.urgency is Urgency.MINOR else finding.number


def _overview(entries: Sequence[Sequence[Finding]], is_divided: bool) -> Table:
    rows: list[list[Text]] = []
    for urgency, part in groupby(entries, key=lambda entry: entry[0].urgency):
        rows += [[Strong(_PARTS[urgency][0])]] if is_divided else []
        rows += map(_overview_row, part)
    return Table(("No.", "Severity", "Finding", "Place", "Who can reach it", "Certainty"), rows, "overview")


def _overview_row(entry: Sequence[Finding]) -> list[Text]:
    """For several findings, the worst of each column."""
    first, claims = entry[0], [finding.claim for finding in entry]
    certainties = set(map(certainty_of, claims))
    return [
        f"{first.number}–{entry[-1].number}" if entry[1:] else str(first.number),
        severity_badge(first.claim.severity),
        Link(first.title, f"kind-{first.number}" if entry[1:] else first.anchor),
        counted(len(entry), "place") if entry[1:] else Code(first.place),
        AUDIENCES[min((claim.exposure for claim in claims), key=exposure_rank)],
        "Varies" if len(certainties) > 1 else certainties.pop(),
    ]


def _legend(listed: Sequence[Finding]) -> list[Block]:
    used = {certainty_of(finding.claim) for finding in listed}
    meanings: list[Text] = [
        [Strong(f"{name}:"), f" {text} "] for name, text in CERTAINTY_MEANINGS.items() if name in used
    ]
    return [
        Paragraph(
            ["Each finding has a severity, which is the harm that it can do, and a certainty. ", meanings],
            "muted",
        )
    ]


def _heading(level: int, finding: Finding) -> Heading:
    place: Text = [" at ", Code(finding.place)] if finding.place else ""
    return Heading(level, [f"{finding.number}. {finding.title}", place], finding.anchor)


def _finding(report: BundleReport, finding: Finding) -> Box:
    claim = finding.claim
    details = facts(
        ("Impact", impact(finding)),
        ("Who can reach it", reach(finding)),
        ("What was found", description(finding)),
        ("Path" if claim.paths else "Code", path(report, claim)),
        ("Grounds", grounds(claim)),
        ("Open points", doubts(claim)),
        ("Review", review(claim)),
        ("Fix", fix(claim)),
        ("Cause", cause(report, finding)),
        ("Evidence", evidence_on(report, claim)),
    )
    return Box("article", [_heading(4, finding), grades(claim), details], f"finding {claim.severity}")


def _kind(report: BundleReport, entry: Sequence[Finding]) -> Box:
    """Minor findings of one kind, with what they have in common said once."""
    first = entry[0]
    has_one_fix = all(fix(finding.claim) == fix(first.claim) for finding in entry)
    has_one_reach = all(reach(finding) == reach(first) for finding in entry)

    def own(finding: Finding) -> Facts:
        claim = finding.claim
        return facts(
            ("Who can reach it", [] if has_one_reach else reach(finding)),
            ("What was found", description(finding)),
            ("Path" if claim.paths else "Code", brief_path(claim)),
            ("Grounds", grounds(claim)),
            ("Open points", doubts(claim)),
            ("Review", review(claim)),
            ("Fix", [] if has_one_fix else fix(claim)),
            ("Cause", cause(report, finding)),
            ("Evidence", evidence_on(report, claim)),
        )

    common = facts(
        ("Impact", impact(first)),
        ("Who can reach them", reach(first) if has_one_reach else []),
        ("Fix", fix(first.claim) if has_one_fix else []),
    )
    heading = Heading(4, f"{first.title}, in {counted(len(entry), 'place')}", f"kind-{first.number}")
    each = [Box("article", [_heading(5, one), grades(one.claim), own(one)], "instance") for one in entry]
    return Box("article", [heading, common, *each], f"finding kind {first.claim.severity}")
