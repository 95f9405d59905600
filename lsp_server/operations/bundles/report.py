"""`report`."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from lsp_server.bundles.material import Scope
from lsp_server.bundles.opened import is_bundle_output, name_of
from lsp_server.bundles.report import BundleReport
from lsp_server.bundles.report_html import render_html
from lsp_server.bundles.report_markdown import render_markdown
from lsp_server.contracts.base import Result
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.settings import EvidenceMode
from lsp_server.operations.bundles.verify import UseRequest, checked_for_use
from lsp_server.operations.request import Cli, Metavar, Short
from lsp_server.session import Session
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import read_bytes

_Format = Literal["md", "html"]
_FOR_ASSEMBLY = {"flow", "key", "no_sign", "with_", "import_", "evidence_mode", "mask_personal_data"}
_FOR_A_GIVEN_BUNDLE = ("bundle", "allowed_signers", "revoked_keys")


class ReportRequest(UseRequest):
    """Writes a report for a client: a summary, the findings, the scope, the evidence and how to verify it.

    With --scope it first assembles and signs a bundle of its own, under build/reports/. Without, it shows
    an existing bundle. Either is verified first, and one that fails is not shown.
    """

    scope: Scope | None = Field(
        default=None, description="Report on the current flow, or on every claim of the workspace."
    )
    format: _Format | None = Field(
        default=None, description="By the output file's name. Without one, HTML with --scope, else Markdown."
    )
    output: Annotated[str | None, Cli.PATH, Short("-o"), Metavar("FILE")] = Field(
        default=None, description="Write the report to this file."
    )
    flow: str | None = Field(default=None, description="With --scope flow, another flow than the current.")
    key: Annotated[str | None, Cli.PATH_OR_NAME, Metavar("SSH_KEY")] = Field(
        default=None, description="With --scope, the key to sign with, in place of the configured one."
    )
    no_sign: bool = Field(default=False, description="With --scope, do not sign.")
    with_: Annotated[list[str], Cli.COMMA_SEPARATED, Metavar("TOOL")] = Field(
        default=[], alias="with", description="With --scope, add the claims of ruff, bandit or semgrep."
    )
    import_: Annotated[list[str], Cli.PATH, Metavar("FILE")] = Field(
        default=[], alias="import", description="With --scope, add the claims in a SARIF file or an envelope."
    )
    evidence_mode: EvidenceMode | None = Field(
        default=None, description="With --scope, `ref_only` gives places and digests without code."
    )
    mask_personal_data: bool = Field(
        default=False, description="With --scope, also mask e-mail addresses, phone and card numbers."
    )


class ReportResult(Result):
    summary: str
    digest: str
    format: _Format
    text: str | None = Field(description="Null where it was written to a file.")
    output_path: str | None
    bundle_path: str
    signed: bool
    warnings: list[str] = []
    request_id: str | None = Field(default=None, description="Of the assembly, for `claimant replay`.")


def report(session: Session, request: ReportRequest, reporter: Reporter) -> ReportResult:
    workspace = session.workspace
    output = workspace.root / request.output if request.output else None
    _refuse_contradictions(request, output)
    chosen = request.format or _format_for(output, request.scope)
    if request.scope:
        from lsp_server.operations.bundles.report_bundle import assemble_for_report

        given = request.model_dump(include=_FOR_ASSEMBLY, by_alias=True, exclude_defaults=True)
        checked, warnings, request_id = assemble_for_report(session, request.scope, given, reporter)
        output = output or checked.path.with_name(f"report.{chosen}")
    else:
        checked, warnings, request_id = checked_for_use(session, request, reporter), [], None
    shown = BundleReport.of(checked.passed())
    text = render_html(shown) if chosen == "html" else render_markdown(shown)
    if output:
        write_atomically(output, text)
    if output and request.scope:
        seal = "signed" if shown.fingerprint else "unsigned"
        where = (
            "beside it"
            if output.parent == checked.path.parent
            else f"in {name_of(workspace, checked.path.parent)}"
        )
        summary = f"Wrote {name_of(workspace, output)}, with {shown.headline}. "
        summary += f"Hand it over with the {seal} bundle {where}."
        warnings += shown.not_in_headline
        warnings += _outdated_reports(checked.path.parent, shown.digest)
    else:
        summary = f"{checked.name}: {shown.headline}." + (f" Wrote {output.name}." if output else "")
    return ReportResult(
        summary=summary,
        digest=shown.digest,
        format=chosen,
        text=None if output else text,
        output_path=str(output) if output else None,
        bundle_path=str(checked.path),
        signed=shown.fingerprint is not None,
        warnings=warnings,
        request_id=request_id,
    )


def _format_for(output: Path | None, scope: Scope | None) -> _Format:
    is_html = output.suffix.lower() in (".html", ".htm") if output else scope is not None
    return "html" if is_html else "md"


def _refuse_contradictions(request: ReportRequest, output: Path | None) -> None:
    if output and is_bundle_output(output):
        raise ClaimantError(
            f"The report would replace a bundle or a part of one, {output.name}.",
            "Name another file.",
            field="output",
        )
    for name in _FOR_A_GIVEN_BUNDLE if request.scope else ():
        if getattr(request, name):
            raise ClaimantError(
                f"A report with a scope makes its own bundle, so `{name}` would do nothing.",
                "Leave out one of the two.",
                field=name,
            )
    for name in sorted(_FOR_ASSEMBLY) if not request.scope else ():
        if getattr(request, name):
            raise ClaimantError(
                f"Without a scope no bundle is assembled, so `{name.rstrip('_')}` would do nothing.",
                "Give the scope `flow` or `workspace`.",
                field="scope",
            )
    if request.flow and request.scope == "workspace":
        raise ClaimantError("A workspace's report covers every flow.", "Leave out `flow`.", field="flow")
    if request.key is not None and request.no_sign:
        raise ClaimantError("`key` and `no_sign` contradict each other.", "Give one of them.", field="key")


def _outdated_reports(folder: Path, digest: str) -> list[str]:
    """They stay, since someone may have edited them."""
    return [
        f"{file.name} in that folder was made from an earlier bundle. Do not hand it over with this one."
        for file in (folder / "report.html", folder / "report.md")
        if file.is_file() and digest.encode() not in read_bytes(file)
    ]
