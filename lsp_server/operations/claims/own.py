"""`claims add` and `claims remove`: a person's own findings."""

from typing import Annotated

from pydantic import Field

from lsp_server.anchors.anchor import Anchor
from lsp_server.claims.claimants.identity import CLAIM_ID
from lsp_server.claims.inputs import Query
from lsp_server.claims.naming import named, why_suppressed
from lsp_server.claims.store import CLAIMS, write_model, writing
from lsp_server.claims.transaction import all_or_nothing
from lsp_server.contracts.base import Result, Undo
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Severity
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.own_claims import pin_own_claim
from lsp_server.evidence.pinning import Pinner
from lsp_server.operations.evidence.fields import IncludeIgnored
from lsp_server.operations.request import Cli, Request, Short
from lsp_server.session import Session
from lsp_server.workspace.wording import one_line


class AddRequest(Request):
    """It is kept in ctx/claims/, follows the code in any language, and is judged like any other claim."""

    source: Annotated[str, Cli.POSITIONAL, Cli.PATH] = Field(
        description="FILE, FILE::FIRST,LAST, FILE:FIRST-LAST or FILE::Class.method."
    )
    why: str = Field(default="", max_length=10_000, description="What is wrong there.")
    type: Annotated[str | None, Short("-t")] = Field(
        default=None,
        pattern=r"^[\w][\w .:-]{0,79}$",
        description="A claim type, or a name of your own. Left out, it is the CWE's, or `finding`.",
    )
    severity: Severity = Field(default=Severity.MEDIUM, description="How grave it is.")
    cwe: int | None = Field(default=None, ge=1, le=99_999, description="The number of its CWE.")
    include_ignored: IncludeIgnored = None


class AddResult(Result):
    summary: str
    claim: Claim
    file_path: str


class RemoveRequest(Request):
    id: Annotated[str, Cli.POSITIONAL] = Field(description="The claim's id.")


class RemoveResult(Result):
    summary: str
    file_path: str
    undo: Undo | None = None


def add(session: Session, request: AddRequest, reporter: Reporter) -> AddResult:
    workspace, checker = session.workspace, session.checker
    pinner = Pinner(session.collection(), include_ignored=request.include_ignored)
    stored = pin_own_claim(
        pinner, request.source, request.why, request.type or "", request.severity, request.cwe
    )
    file_path = f"{CLAIMS}/{stored.id}.json"
    # Read first, so that settings or templates that are wrong stop this before it writes.
    usual = checker.inputs(Query()).options
    options = next((run.options for run in checker.recent.runs), usual)
    with writing(workspace):
        write_model(workspace.stored(file_path), stored)
    judgement = checker.check(Query(options.mode), reporter)
    if (claim := judgement.claim(stored.id)) is None:
        raise ClaimantError(f"{file_path} was removed meanwhile.", "Add it again.", code=ErrorCode.CONFLICT)
    outcome = f" {why_suppressed(judgement, claim)}." if claim.suppressed else ""
    summary = f"Recorded your claim, {named(claim, options)}.{outcome}"
    return AddResult(summary=summary, claim=claim, file_path=file_path)


def remove(session: Session, request: RemoveRequest, reporter: Reporter) -> RemoveResult:
    file_path = f"{CLAIMS}/{request.id}.json"
    if not CLAIM_ID.fullmatch(request.id) or not session.workspace.stored(file_path).is_file():
        fix = "To set another claimant's aside, use `claimant feedback reject`."
        raise ClaimantError(
            f"{CLAIMS} has no claim {request.id[:80]}.",
            fix,
            code=ErrorCode.NOT_FOUND,
            field="id",
            editor_fix="To set another claimant's aside, reject it.",
        )
    stored = session.claim_store.own_claims().items.get(f"{request.id}.json")
    with all_or_nothing(session.claim_store) as changes:
        changes.remove(session.workspace.stored(file_path))
    what = f"your claim in {one_line(Anchor.from_json(stored.anchor).file_path)}" if stored else file_path
    return RemoveResult(summary=f"Removed {what}.", file_path=file_path, undo=changes.undo)
