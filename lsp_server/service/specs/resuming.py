"""A person's decision on a spec that was held."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Request
from lsp_server.service.specs import tokens
from lsp_server.service.specs.guards import Guards, Option
from lsp_server.service.specs.messages import Executed, Identifier
from lsp_server.service.specs.running import run_prepared
from lsp_server.service.specs.validation import prepare


class ResumeRequest(Request):
    """A token works once, and only while the code is as it was. `claimant explain TOKEN` shows its spec."""

    token: Annotated[Identifier, Cli.POSITIONAL] = Field(description="The escalation's `resume_token`.")
    option: Option = Field(default="approve", description="One of the escalation's options.")


def resume(context: Context, request: ResumeRequest) -> Executed:
    held = tokens.check_open(context, request.token)
    if request.option not in held.options:
        fix = f"Choose {' or '.join(held.options)}."
        raise ClaimantError(f"This escalation has no option {request.option}.", fix, field="option")
    if request.option == "decline":
        tokens.spend(context, request.token, "declined")
        return Executed.of(
            ResultEnvelope(request_id=held.request_id, summary="Declined. Nothing was run."), 0
        )
    prepared = prepare(context, held.spec, held.session_id, Path(held.folder))
    if tokens.code_state(prepared) != held.code_state:
        tokens.spend(context, request.token, "void")
        raise tokens.spent("void")
    tokens.spend(context, request.token, "used")
    if request.option == "lower":
        guards = Guards.of(context, prepared.repository)
        return run_prepared(context, replace(prepared, spec=guards.within_ceilings(prepared.spec)))
    return run_prepared(context, prepared, held.guards)
