"""Recording and withdrawing a person's own finding."""

import os
from typing import Annotated

from pydantic import Field

from lsp_server.anchors.locator import Locator
from lsp_server.claimants.identity import CLAIM_ID, claim_id
from lsp_server.claimants.people import PersonClaim
from lsp_server.claimants.rules import cwe_of, type_for
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode, InputNeeded
from lsp_server.contracts.grades import Severity
from lsp_server.evidence.selectors import parse_selector, selected_lines
from lsp_server.redaction.forbidden import refuse_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.service.claims.inputs import gather_inputs
from lsp_server.service.claims.judging import Recent, judge
from lsp_server.service.claims.people import user_name
from lsp_server.service.claims.shelf import CLAIMS, write_model, writing
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Request, Result, Short
from lsp_server.workspace.clock import timestamp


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
    selector = parse_selector(request.source, lambda path: os.path.isfile(workspace.root / path))  # noqa: PTH113
    path = workspace.relative(selector.path)
    refuse_forbidden(path, workspace.settings)
    text, view = workspace.read_text(path), context.residence.kept(Locator).view()
    source = view.source(path)
    if source is None:
        raise ClaimantError(f"{path} cannot be read as text.", "Check the path.", code=ErrorCode.NOT_FOUND)
    first, last = selected_lines(selector, source)
    if not request.why.strip():
        raise InputNeeded("What is wrong with this code?", "Say it with --why.", field="why")

    masker = Masker.of(workspace.settings)
    anchor = view.capture(path, first, last, masker.lines(text, first, last, path))
    named = request.type or ""
    claim_type = type_for(named) or named or type_for("", request.cwe) or "finding"
    author, message = user_name(workspace), masker.text(request.why.strip())
    stored = PersonClaim(
        # Its words are a part of its name, so that a second finding on these lines never replaces the first.
        id=claim_id(
            f"person:{author}", claim_type, path, anchor.symbol or "", anchor.text + message, anchor.ordinal
        ),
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


def remove(context: Context, request: RemoveRequest) -> RemoveResult:
    file_path = f"{CLAIMS}/{request.id}.json"
    if not CLAIM_ID.fullmatch(request.id) or not context.workspace.stored(file_path).is_file():
        fix = "To set another claimant's aside, use `claimant feedback reject`."
        raise ClaimantError(
            f"{CLAIMS} has no claim {request.id[:80]}.", fix, code=ErrorCode.NOT_FOUND, field="id"
        )
    try:
        context.workspace.stored(file_path).unlink()
    except OSError as error:
        cause = f"Could not remove {file_path}: {error.strerror}."
        raise ClaimantError(cause, "Check the folder's permissions.", code=ErrorCode.IO) from error
    return RemoveResult(summary=f"Withdrew {request.id}.", file_path=file_path)
