"""Finding a claim again by its id, whichever run showed it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from lsp_server.claimants.identity import CLAIM_ID
from lsp_server.contracts.base import Contract
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.submissions import Submission
from lsp_server.engine.api import Options
from lsp_server.service.claims.inputs import Inputs, gather_inputs, settings_for, with_submissions
from lsp_server.service.claims.judgement import Judgement
from lsp_server.service.claims.judging import Recent, judge
from lsp_server.service.claims.shelf import CLAIMS
from lsp_server.service.context import Context
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.workspace import LAST_CHECK_FILE, Workspace


class _Hearing(Contract):
    """How a run was made, and what other claimants said in it."""

    format_version: Literal[1] = 1
    options: Options
    submissions: list[Submission]

    @classmethod
    def of(cls, inputs: Inputs) -> "_Hearing":
        return cls(options=inputs.options, submissions=[s for s in inputs.submissions if s.name != CLAIMS])


def find_claim(context: Context, claim_id: str) -> tuple[Judgement, Claim]:
    """The claim as it is in the code now."""
    if not CLAIM_ID.fullmatch(claim_id):
        fix = "An id is `c_` and 16 hex digits, as `claimant check` shows it."
        raise ClaimantError(
            f"{claim_id[:80]!r} is not a claim id.", fix, code=ErrorCode.NOT_FOUND, field="id"
        )
    tried = []
    for inputs in _likely_inputs(context):
        if (hearing := _Hearing.of(inputs)) in tried:
            continue
        tried.append(hearing)
        settings = settings_for(context.workspace, repo_suppressions=inputs.options.trust_sanitizers)
        judgement = judge(context, context.workspace.snapshot(settings=settings), inputs)
        if claim := judgement.claim(claim_id):
            return judgement, claim
    raise ClaimantError(
        f"There is no claim {claim_id} in the code as it is now.",
        "Run `claimant check` again, with the tools and imports that showed it.",
        code=ErrorCode.NOT_FOUND,
        field="id",
    )


def remember_check(workspace: Workspace, inputs: Inputs) -> None:
    """So that a later command can name a claim that needed this check's tools, imports or mode."""
    with contextlib.suppress(ClaimantError):
        write_atomically(_last_check(workspace), _Hearing.of(inputs).model_dump_json(), private=True)


def _likely_inputs(context: Context) -> Iterator[Inputs]:
    from lsp_server.service.claims.outside import outside_submissions

    workspace, fresh = context.workspace, gather_inputs(context)

    def heard_again(hearing: _Hearing) -> Inputs:
        return with_submissions(
            context, fresh.model_copy(update={"options": hearing.options}), hearing.submissions
        )

    yield from (heard_again(_Hearing.of(inputs)) for inputs in context.residence.kept(Recent).inputs)
    try:
        last_check = _Hearing.model_validate_json(_last_check(workspace).read_bytes())
    except (OSError, ValidationError):
        pass
    else:
        yield heard_again(last_check)
    yield (personal := gather_inputs(context, personal=True))
    yield with_submissions(context, personal, outside_submissions(context, workspace.snapshot()))


def _last_check(workspace: Workspace) -> Path:
    return workspace.state_dir / LAST_CHECK_FILE
