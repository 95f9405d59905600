"""Taking verdicts back, so that their claims are as if nobody had judged them."""

from collections.abc import Sequence

from pydantic import Field

from lsp_server.claims.checker import Checker
from lsp_server.claims.claimants.identity import CLAIM_ID
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.naming import named
from lsp_server.claims.selection import select
from lsp_server.claims.store import VERDICTS, ClaimStore
from lsp_server.claims.transaction import all_or_nothing
from lsp_server.claims.verdict_files import VerdictFiles, file_name
from lsp_server.contracts.base import Result, Undo
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.feedback import SINK_REVIEW, TargetType
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.wording import counted, one_line


class WithdrawResult(Result):
    summary: str
    ids: list[str] = Field(description="Of the claims or patches that had a verdict.")
    file_paths: list[str] = Field(description="The files that were removed from the store.")
    undo: Undo | None = None


def withdraw_verdicts(
    checker: Checker, names: Sequence[str], target_type: TargetType, reporter: Reporter
) -> WithdrawResult:
    """Passes over those that have no verdict, unless none has one."""
    store = checker.store
    claims, others = _claims_and_others(checker, names, reporter) if target_type == "claim" else ([], names)
    with all_or_nothing(store) as changes:
        stored = VerdictFiles(store, changes)
        files = {claim.id: stored.all_about(judgement, claim) for judgement, claim in claims}
        files |= {
            name: [file_name(target_type, name)] for name in others if _has_file(store, target_type, name)
        }
        judged = [name for name, found in files.items() if found]
        labels = {claim.id: _label(judgement, claim) for judgement, claim in claims}
        labels |= {name: f"the {target_type} {one_line(name)}" for name in others}
        if not judged:
            what = next(iter(labels.values())) if len(labels) == 1 else "any of these"
            raise ClaimantError(f"There is no verdict on {what} to withdraw.", code=ErrorCode.NOT_FOUND)
        removed = sorted({name for found in files.values() for name in found})
        for name in removed:
            stored.remove(name)
    what = counted(len(judged), "verdict") if judged[1:] else f"the verdict on {labels[judged[0]]}"
    return WithdrawResult(
        summary=f"Withdrew {what}.",
        ids=judged,
        file_paths=[f"{VERDICTS}/{name}" for name in removed],
        undo=changes.undo,
    )


def _claims_and_others(
    checker: Checker, names: Sequence[str], reporter: Reporter
) -> tuple[list[tuple[Judgement, Claim]], list[str]]:
    """The others are claims that are gone from the code, and have left a verdict."""
    try:
        return list(select(checker, names, reporter).claims.values()), []
    except ClaimantError as error:
        if error.code is not ErrorCode.NOT_FOUND:
            raise
        if len(names) == 1 and CLAIM_ID.fullmatch(names[0]) and _has_file(checker.store, "claim", names[0]):
            return [], list(names)
        if len(names) == 1:
            raise
    each = [_claims_and_others(checker, [name], reporter) for name in names]
    return [claim for claims, _ in each for claim in claims], [name for _, gone in each for name in gone]


def _has_file(store: ClaimStore, target_type: TargetType, name: str) -> bool:
    return store.workspace.stored(f"{VERDICTS}/{file_name(target_type, name)}").is_file()


def _label(judgement: Judgement, claim: Claim) -> str:
    name = named(claim, judgement.inputs.options)
    return f"the sink for {name}" if claim.claimants == [SINK_REVIEW] else name
