"""Recording and withdrawing a person's own finding."""

from typing import Annotated

from pydantic import Field

from lsp_server.anchors.anchor import Anchor
from lsp_server.claimants.identity import CLAIM_ID, claim_id
from lsp_server.claimants.people import PersonClaim
from lsp_server.claimants.rules import cwe_of, type_for
from lsp_server.contracts.claims import Claim, Location
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.contracts.grades import Severity
from lsp_server.evidence.selectors import selected_lines
from lsp_server.redaction.claimed import is_secret_type
from lsp_server.redaction.forbidden import refuse_forbidden
from lsp_server.service.claims.inputs import gather_inputs
from lsp_server.service.claims.judging import Recent, judge
from lsp_server.service.claims.people import user_name
from lsp_server.service.claims.shelf import CLAIMS, Shelf, write_model, writing
from lsp_server.service.context import Context
from lsp_server.service.evidence.desk import Desk
from lsp_server.service.evidence.fields import IncludeIgnored
from lsp_server.service.evidence.pinning import Pinner
from lsp_server.service.messages import Cli, Request, Result, Short
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.workspace import Workspace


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


def add(context: Context, request: AddRequest) -> AddResult:
    workspace = context.workspace
    pinner = Pinner(Desk(context), include_ignored=request.include_ignored)
    selector = pinner.selector(request.source)
    path = workspace.relative(selector.path)
    refuse_forbidden(path, workspace.settings)
    source = pinner.source(path)
    first, last = selected_lines(selector, source)
    if not request.why.strip():
        raise InputNeeded("What is wrong with this code?", "Say it with --why.", field="why")

    named = request.type or ""
    claim_type = type_for(named) or named or type_for("", request.cwe) or "finding"
    if is_secret_type(claim_type, request.cwe):
        pinner.masker.learn_place(Location(file_path=path, start_line=first, end_line=last), source.text)
    anchor = pinner.pin_lines(source, first, last)
    author, message = user_name(workspace), pinner.prose(request.why.strip())
    stored = PersonClaim(
        id=_id_of(author, claim_type, anchor, message),
        type=claim_type,
        severity=request.severity,
        cwe=request.cwe or cwe_of(claim_type),
        message=message,
        author=author,
        added=timestamp(),
        anchor=anchor.to_json(),
    )
    file_path = f"{CLAIMS}/{stored.id}.json"
    # Gathered first, so that settings or templates that are wrong stop this before it writes.
    mode = next(
        (inputs.options.mode for inputs in context.residence.kept(Recent).inputs),
        gather_inputs(context).options.mode,
    )
    with writing(workspace):
        write_model(workspace.stored(file_path), stored)
    claim = judge(context, workspace.snapshot(), gather_inputs(context, mode=mode)).claim(stored.id)
    if claim is None:
        raise ClaimantError(f"{file_path} was removed meanwhile.", "Add it again.", code=ErrorCode.CONFLICT)
    outcome = f" {claim.suppression_reason}." if claim.suppressed else ""
    return AddResult(
        summary=f"Recorded {claim.id} at {path}:{first}.{outcome}", claim=claim, file_path=file_path
    )


def mask_again(context: Context) -> int:
    """Rewrites each claim whose code is intact and whose file holds a secret, its length or a hash of it."""
    workspace, desk, count = context.workspace, Desk(context), 0
    pinner, folder = Pinner(desk, include_ignored=True), workspace.stored(CLAIMS)
    for name, old in context.residence.kept(Shelf).folder(folder, PersonClaim, CLAIMS).items.items():
        anchor = Anchor.from_json(old.anchor)
        placement = desk.code.locate(anchor)
        if not (placement.status.is_intact and (place := placement.place)):
            continue
        source = pinner.source(place.file_path)
        if is_secret_type(old.type, old.cwe):
            pinner.masker.learn_place(Location(**place._asdict()), source.text)
        if pinner.stores_a_secret(anchor, place) or pinner.prose(old.message) != old.message:
            anchor, message = pinner.pin_lines(source, *place[1:]), pinner.prose(old.message)
            new_id = _id_of(old.author, old.type, anchor, message)
            new = old.model_copy(update={"id": new_id, "message": message, "anchor": anchor.to_json()})
            write_model(folder / f"{new_id}.json", new)
            if name != f"{new_id}.json":
                _delete(workspace, f"{CLAIMS}/{name}")
            count += 1
    return count


def _id_of(author: str, claim_type: str, anchor: Anchor, message: str) -> str:
    """Its words are a part of its name, so that a second finding on these lines never replaces the first."""
    place = anchor.file_path, anchor.symbol or ""
    return claim_id(f"person:{author}", claim_type, *place, anchor.text + message, anchor.ordinal)


def remove(context: Context, request: RemoveRequest) -> RemoveResult:
    file_path = f"{CLAIMS}/{request.id}.json"
    if not CLAIM_ID.fullmatch(request.id) or not context.workspace.stored(file_path).is_file():
        fix = "To set another claimant's aside, use `claimant feedback reject`."
        raise ClaimantError(
            f"{CLAIMS} has no claim {request.id[:80]}.", fix, code=ErrorCode.NOT_FOUND, field="id"
        )
    _delete(context.workspace, file_path)
    return RemoveResult(summary=f"Withdrew {request.id}.", file_path=file_path)


def _delete(workspace: Workspace, file_path: str) -> None:
    try:
        workspace.stored(file_path).unlink()
    except OSError as error:
        cause = f"Could not remove {file_path}: {error.strerror}."
        raise ClaimantError(cause, "Check the folder's permissions.", code=ErrorCode.IO) from error
