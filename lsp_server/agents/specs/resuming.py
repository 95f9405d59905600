"""A person's decision on a spec that was held."""

from dataclasses import replace
from pathlib import Path

from lsp_server.agents.specs import tokens
from lsp_server.agents.specs.guards import Guards, Option
from lsp_server.agents.specs.repositories import Repositories
from lsp_server.agents.specs.running import Executed, run_prepared
from lsp_server.agents.specs.validation import prepare
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter


def resume_held(repositories: Repositories, token: str, option: Option, reporter: Reporter) -> Executed:
    history = repositories.history
    held = tokens.check_open(history, token)
    if option not in held.options:
        fix = f"Choose {' or '.join(held.options)}."
        raise ClaimantError(f"This escalation has no option {option}.", fix, field="option")
    if option == "decline":
        tokens.spend(history, token, "declined")
        return Executed.of(
            ResultEnvelope(request_id=held.request_id, summary="Declined. Nothing was run."), 0
        )
    prepared = prepare(repositories, held.spec, held.session_id, Path(held.folder))
    if tokens.code_state(prepared) != held.code_state:
        tokens.spend(history, token, "void")
        raise tokens.spent("void")
    tokens.spend(history, token, "used")
    if option == "lower":
        guards = Guards.of(repositories.home, prepared.repository)
        return run_prepared(
            repositories, replace(prepared, spec=guards.within_ceilings(prepared.spec)), reporter
        )
    return run_prepared(repositories, prepared, reporter, held.guards)
