"""`routes`."""

from typing import Annotated

from pydantic import Field

from lsp_server.claims.inputs import Query
from lsp_server.claims.routes.listing import describe_routes
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.claims import Claim, Location
from lsp_server.contracts.grades import Basis, Exposure, Severity
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.routes import Route
from lsp_server.operations.request import Cli, Request
from lsp_server.redaction.routes import mask_routes
from lsp_server.session import Session
from lsp_server.workspace.wording import counted


class RoutesRequest(Request):
    """Analyses the whole workspace, and lists the routes whose handlers are in the PATHS given, or all."""

    paths: Annotated[list[str], Cli.POSITIONAL, Cli.FINDS_ROOT] = Field(
        default=[], description="The files and folders to report on."
    )
    exposure: Exposure | None = Field(default=None, description="Only the routes with this exposure.")
    no_repo_suppressions: bool = Field(
        default=False,
        description="Disregard the repository's guards, public routes, verdicts, baseline and excludes.",
    )


class ClaimInBrief(Contract):
    id: str
    type: str
    severity: Severity
    confidence_basis: Basis
    location: Location


class RoutesResult(Result):
    summary: str
    routes: list[Route] = Field(description="The widest exposure first, and then by path.")
    claims: list[ClaimInBrief] = Field(description="Those that the routes name. `explain` gives one in full.")
    failures: list[str] = Field(default=[], description="Why a tool or an import did not run.")

    def exit_status(self) -> int:
        return 2 if self.failures else 0


def routes(session: Session, request: RoutesRequest, reporter: Reporter) -> RoutesResult:
    checker = session.checker
    query = Query(
        mode=checker.resident_mode,
        paths=request.paths,
        repo_suppressions=not request.no_repo_suppressions,
        configured=True,
    )
    judgement = checker.check(query, reporter)
    for message in (*judgement.notes, *judgement.failures):
        reporter.say(message)
    shown = [route for route in judgement.routes if request.exposure in (None, route.exposure)]
    named = dict.fromkeys(claim_id for route in shown for claim_id in route.claims)
    found = describe_routes(shown, len(judgement.report.routes))
    summary = f"{found} in {counted(judgement.report.files, 'file')} analysed. {judgement.not_analysed}"
    return RoutesResult(
        summary=summary.strip(),
        routes=mask_routes(shown, session.secrets.masker_for_showing(), judgement.snapshot),
        claims=list(map(_in_brief, filter(None, map(judgement.claim, named)))),
        failures=judgement.failures,
    )


def _in_brief(claim: Claim) -> ClaimInBrief:
    # Columns could give away the length of a secret on the line.
    lines = claim.location.model_copy(update={"start_col": 0, "end_col": 0})
    return ClaimInBrief(
        id=claim.id,
        type=claim.type,
        severity=claim.severity,
        confidence_basis=claim.confidence_basis,
        location=lines,
    )
