"""What was examined, what was not, and what was set aside."""

from collections import Counter
from collections.abc import Iterator

from lsp_server.bundles.payloads import QuotedRoute
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_blocks import (
    Block,
    Code,
    Heading,
    Quote,
    Table,
    Text,
    bullets,
    joined,
    paragraphs,
)
from lsp_server.bundles.report_sections.set_aside import set_aside
from lsp_server.bundles.report_sections.terms import AUDIENCES, numbers, sentence
from lsp_server.claims.naming import type_title
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import route_label
from lsp_server.contracts.sinks import SinkStatus
from lsp_server.engine.api import Options
from lsp_server.workspace.wording import counted

_MOST_FILES = 10
_SINK_MEANINGS = {
    SinkStatus.REACHED: "Input was traced to it, so it has a finding, or one that was set aside.",
    SinkStatus.SAFE: "The analysis proved that no harmful value can arrive.",
    SinkStatus.REVIEWED: "A person examined it and judged it safe.",
    SinkStatus.OPEN: "No input was traced to it, but nothing shows that it is safe.",
}
_GAP_ENDINGS = {
    ": no engine": " were not analysed, because Claimant does not read their language",
    ": excluded": " excluded by the settings",
    " could not be resolved": " could not be resolved, so a path through one of them may be missed",
}


def scope(report: BundleReport) -> list[Block]:
    request = report.task.request.strip()
    return [
        *paragraphs(list(_method(report)), "The task of this review:" if request else ""),
        *([Quote(request)] if request else []),
        Heading(3, "What was not covered"),
        *bullets(_gaps(report)),
        *_routes(report),
        *_sinks(report),
        *set_aside(report),
    ]


def _method(report: BundleReport) -> Iterator[Text]:
    workspace = report.workspace
    yield f"Claimant {workspace.claimant_version}".strip()
    yield f" analysed {counted(workspace.files, 'file') if workspace.files else 'the source code'}"
    yield [" at commit ", Code(workspace.commit)] if workspace.commit else ""
    if workspace.commit and workspace.modified_files:
        yield [
            ", with uncommitted changes in ",
            joined(list(map(Code, workspace.modified_files)), _MOST_FILES),
        ]
    yield "." if workspace.commit else ". No commit is recorded for that code."
    if workspace.tools:
        yield [
            " It also weighed the findings of ",
            joined([name.capitalize() for name in workspace.tools]),
            ".",
        ]
    if not report.is_whole_workspace:
        yield " This report has only the findings that touch the code under Evidence."


def _gaps(report: BundleReport) -> Iterator[Text]:
    workspace = report.workspace
    yield "The analysis does not examine the running system, its servers or the code of installed libraries."
    if any(finding.claim.paths for finding in report.findings):
        yield "The analysis ran no path. It takes the conditions along a path to be possible together."
    if elsewhere := report.claims.elsewhere:
        where = "in files that may not be quoted" if report.is_whole_workspace else "elsewhere in the project"
        yield f"{counted(elsewhere, 'more finding stands', 'more findings stand')} {where}."
    if workspace.coverage is not None and workspace.coverage < 1:
        # Rounded down, so that it never reads as complete when it is not.
        yield f"The analysis covered {int(workspace.coverage * 100 + 1e-9)}% of the code."
    yield from map(_gap, workspace.not_covered)
    for reason, count in Counter(item.reason for item in report.evidence.left_out).items():
        yield f"{counted(count, 'piece of evidence was', 'pieces of evidence were')} left out: {reason}."
    if workspace.evidence_mode == "ref_only":
        yield "Code is withheld: the bundle has only places and digests."
    if workspace.masked:
        yield f"{counted(workspace.masked, 'value is', 'values are')} masked with asterisks."


def _gap(gap: str) -> str:
    for ending, in_words in _GAP_ENDINGS.items():
        if gap.endswith(ending):
            return f"{gap.removesuffix(ending)}{in_words}."
    return sentence(gap)


def _routes(report: BundleReport) -> list[Block]:
    routes, unlisted = report.claims.routes, report.claims.routes_elsewhere
    if not (routes or unlisted or report.is_whole_workspace):
        return []
    said: list[Text] = ["A route is a way into the application, such as an address that it answers. "]
    if routes:
        counts = Counter(route.exposure for route in routes)
        which = (
            "The analysis found" if report.is_whole_workspace else "The selected code and its findings have"
        )
        split = "; ".join(f"{AUDIENCES[one].lower()}: {counts[one]:,}" for one in Exposure if counts[one])
        said.append(f"{which} {counted(len(routes), 'route')} ({split}). ")
    if unlisted:
        said.append(f"The project has {counted(unlisted, 'route')} that this report does not list.")
    elif not routes:
        said.append("The analysis found none.")
    columns = ("Route", "Who can reach it", "Access checks", "Findings", "Handler")
    table = [Table(columns, [_route(report, route) for route in routes], "routes")] if routes else []
    return [Heading(3, "Routes"), *paragraphs(said), *table]


def _route(report: BundleReport, route: QuotedRoute) -> list[Text]:
    return [
        Code(route_label(route.methods, route.path, route.handler)),
        AUDIENCES[route.exposure] + (f" (public on purpose: {route.public})" if route.public else ""),
        ", ".join(route.guards),
        numbers(report.findings_among(route.claim_ids)),
        Code(route.place),
    ]


def _sinks(report: BundleReport) -> list[Block]:
    counts = {status: report.workspace.sinks.get(status, 0) for status in SinkStatus}
    if not report.workspace.sinks:
        return []
    blocks: list[Block] = [
        Heading(3, "Sinks"),
        *paragraphs(
            "A sink is an operation, such as a database query, where an attacker's input does harm. "
            f"The whole project has {counted(sum(counts.values()), 'sink')}."
        ),
    ]
    if any(counts.values()):
        rows = [[status.capitalize(), f"{counts[status]:,}", _SINK_MEANINGS[status]] for status in SinkStatus]
        blocks.append(Table(("Status", "Sinks", "Meaning"), rows))
    types = report.claims.types
    by_type = sorted(
        [
            types[name].title if name in types else type_title(name, Options()),
            *(f"{of_type[status]:,}" if of_type.get(status) else "–" for status in SinkStatus),
        ]
        for name, of_type in report.workspace.sinks_by_type.items()
    )
    columns = ["Risk", *(status.capitalize() for status in SinkStatus)]
    return [*blocks, *([Table(columns, by_type, "counts")] if by_type[1:] else [])]
