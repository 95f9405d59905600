"""The report from its title to its last section."""

from contextlib import suppress
from datetime import date

from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import (
    Block,
    Box,
    Code,
    Contents,
    Heading,
    Link,
    Text,
    facts,
    joined,
    paragraphs,
)
from lsp_server.bundles.report_findings import recorders_of
from lsp_server.bundles.report_sections.evidence import evidence, other_data
from lsp_server.bundles.report_sections.findings import findings
from lsp_server.bundles.report_sections.scope import scope
from lsp_server.bundles.report_sections.summary import summary
from lsp_server.bundles.report_sections.verifying import signature_of, verifying

_SECTIONS = (
    ("Summary", "summary", summary),
    ("Findings", "findings", findings),
    ("Scope", "scope", scope),
    ("Evidence", "evidence", evidence),
    ("Other data", "other-data", other_data),
    ("How to verify this report", "verifying", verifying),
)


def document(report: BundleReport) -> list[Block]:
    written = [(Link(title, anchor), body) for title, anchor, write in _SECTIONS if (body := write(report))]
    return [
        Box("header", [Heading(1, report.title), _about(report), Contents([link for link, _ in written])]),
        *(Box("section", [Heading(2, link.text, link.anchor), *body]) for link, body in written),
    ]


def _about(report: BundleReport) -> Block:
    workspace, claims = report.workspace, [*report.claims.claims, *report.claims.set_aside]
    covered = "The whole project" if report.is_whole_workspace else "Selected code"
    if workspace.project and report.task.title:
        covered += f": {report.task.title}"
    named = {claim.verdict.reviewer for claim in claims if claim.verdict}.union(*map(recorders_of, claims))
    people = sorted(filter(None, named))
    commit: Text = Code(workspace.commit[:12]) if workspace.commit else ""
    return facts(
        ("Covers", paragraphs(covered)),
        ("Date", paragraphs(_in_words(report.created_at[:10]))),
        (
            "Commit",
            paragraphs(commit and [commit, ", with uncommitted changes" * bool(workspace.modified_files)]),
        ),
        ("Reviewers" if people[1:] else "Reviewer", paragraphs(joined(people, 5))),
        ("Signature", paragraphs(signature_of(report))),
    )


def _in_words(day: str) -> str:
    with suppress(ValueError):
        parsed = date.fromisoformat(day)
        return f"{parsed.day} {parsed:%B %Y}"
    return day
