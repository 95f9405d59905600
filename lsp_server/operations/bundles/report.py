"""`report`."""

from typing import Annotated, Literal

from pydantic import Field

from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_html import render_html
from lsp_server.bundles.report_markdown import render_markdown
from lsp_server.contracts.base import Result
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.bundles.verify import UseRequest, checked_for_use
from lsp_server.operations.request import Cli, Metavar, Short
from lsp_server.session import Session
from lsp_server.workspace.atomic import write_atomically


class ReportRequest(UseRequest):
    """Shows a bundle to people: its findings, its evidence, what was not covered, and who signed it.

    The bundle is verified first, and one that fails is not shown.
    """

    format: Literal["md", "html"] | None = Field(
        default=None, description="Markdown, unless the output file's name ends in .html."
    )
    output: Annotated[str | None, Cli.PATH, Short("-o"), Metavar("FILE")] = Field(
        default=None, description="Write the report to this file."
    )


class ReportResult(Result):
    summary: str
    digest: str
    format: Literal["md", "html"]
    text: str | None = Field(description="Null where it was written to a file.")
    output_path: str | None


def report(session: Session, request: ReportRequest, reporter: Reporter) -> ReportResult:
    checked = checked_for_use(session, request, reporter)
    shown = BundleReport.of(checked.passed())
    output = session.workspace.root / request.output if request.output else None
    chosen = request.format or ("html" if output and output.suffix.lower() in (".html", ".htm") else "md")
    text = render_html(shown) if chosen == "html" else render_markdown(shown)
    if output:
        if output.exists() and checked.path.exists() and output.samefile(checked.path):
            raise ClaimantError(
                "The report would replace its own bundle.", "Name another file.", field="output"
            )
        write_atomically(output, text)
    return ReportResult(
        summary=f"{checked.name}: {shown.headline}." + (f" Wrote {output.name}." if output else ""),
        digest=shown.digest,
        format=chosen,
        text=None if output else text,
        output_path=str(output) if output else None,
    )
