"""The code that the reviewer pinned, with their reasons."""

import json

from lsp_server.bundles.payloads import QuotedItem
from lsp_server.bundles.phrases import CAUTIONS
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import (
    Block,
    Box,
    Code,
    Heading,
    Listing,
    Paragraph,
    Quote,
    facts,
    paragraphs,
)
from lsp_server.bundles.report_sections.terms import exhibits, references


def evidence(report: BundleReport) -> list[Block]:
    listed = [_exhibit(report, number, item) for number, item in enumerate(report.evidence.items, 1)]
    about = "Each exhibit is code that was selected for this review, with the reason for selecting it."
    return [*paragraphs(about), *listed] if listed else []


def other_data(report: BundleReport) -> list[Block]:
    """The sections that other programs have put into the bundle."""
    return [
        block
        for name, payload in report.other_sections.items()
        for block in (
            Paragraph(["The bundle's section ", Code(name), ":"]),
            Listing(json.dumps(payload, indent=2, ensure_ascii=False), language="json"),
        )
    ]


def _exhibit(report: BundleReport, number: int, item: QuotedItem) -> Box:
    def related(ids: list[str]) -> list[Block]:
        return paragraphs(exhibits(list(filter(None, map(report.evidence_numbers.get, ids)))))

    found, caution = report.findings_among(item.claim_ids), CAUTIONS.get(item.status)
    details = facts(
        ("Note", [Quote(item.context_note)] if item.context_note else []),
        ("Bears on", paragraphs(references(found) if found else "")),
        *((name.replace("_", " ").capitalize(), related(ids)) for name, ids in item.relations.items()),
        ("Digest", paragraphs(Code(item.code_digest) if item.code is None else "")),
    )
    blocks: list[Block] = [
        Heading(3, [f"Exhibit {number}: ", Code(item.place)], f"exhibit-{number}"),
        *([Paragraph(item.title, "muted")] if item.title else []),
        *([Quote(item.justification)] if item.justification else []),
        *([Paragraph(caution, "caution")] if caution else []),
        *([] if item.code is None else [Listing(item.code, item.start_line, item.language)]),
        details,
    ]
    return Box("article", blocks, "exhibit")
