"""`baseline` and `feedback migrate`, which both judge with every configured claimant."""

from pydantic import Field

from lsp_server.claims.baseline import BaselineResult, clear_baseline, record_baseline
from lsp_server.claims.inputs import Query
from lsp_server.claims.migration import MigrateResult, migrate_decisions, renamed_ids
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Mode
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.claim_paths import rename_claims
from lsp_server.evidence.own_claims import mask_own_claims_again
from lsp_server.operations.claims.fields import Depth, Imports, Tools
from lsp_server.operations.request import Request
from lsp_server.session import Session


class BaselineRequest(Request):
    """Known debt is counted, hidden by default, and never fails `check`.

    A claim stands again when a new path reaches its sink. Commit ctx/baseline.jsonl.
    """

    prune: bool = Field(default=False, description="Only drop the claims that have been fixed.")
    clear: bool = Field(default=False, description="Remove the baseline, so that its claims stand again.")
    mode: Depth = Mode.DEEP
    with_: Tools = []
    import_: Imports = []


class MigrateRequest(Request):
    """Run it before you reformat, with the tools and reports whose claims have verdicts. Commit the result.

    No claim changes its fate. What fits no claim of this run is left as it is.
    """

    mode: Depth = Mode.DEEP
    with_: Tools = []
    import_: Imports = []


def baseline(session: Session, request: BaselineRequest, reporter: Reporter) -> BaselineResult:
    if request.clear and request.prune:
        raise ClaimantError("A baseline cannot be both pruned and cleared.", "Ask for one of them.")
    if request.clear:
        return clear_baseline(session.claim_store)
    return record_baseline(session.checker, _query(session, request), reporter, prune=request.prune)


def migrate(session: Session, request: MigrateRequest, reporter: Reporter) -> MigrateResult:
    findings = mask_own_claims_again(session.collection(), session.claim_store)
    judgement = session.checker.check(_query(session, request), reporter)
    result = migrate_decisions(session.checker, judgement, findings)
    rename_claims(session.evidence_store, renamed_ids(judgement))
    return result


def _query(session: Session, request: BaselineRequest | MigrateRequest) -> Query:
    imports = [session.workspace.named_file(path, session.caller) for path in request.import_]
    return Query(request.mode, configured=True, tools=request.with_, imports=imports)
