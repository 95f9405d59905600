"""From the ids of claims, groups and sinks to those in the code as it is now."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lsp_server.claims.causes.naming import GROUP_ID
from lsp_server.claims.checker import Checker, not_found
from lsp_server.claims.claimants.identity import CLAIM_ID
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.sinks.statuses import sinks_named
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.wording import counted


@dataclass
class Selection:
    claims: dict[str, tuple[Judgement, Claim]] = field(default_factory=dict)
    """By id, in the order in which they were named."""
    unseen: set[str] = field(default_factory=set)
    """The claims of the named groups that the last check did not show in them."""

    @property
    def note(self) -> str:
        count = len(self.unseen - self.claims.keys())
        left_out = counted(count, "more claim")
        return f"Left out: {left_out} with this cause that the last check did not show." if count else ""


def select(checker: Checker, names: Sequence[str], reporter: Reporter) -> Selection:
    """Raises unless every id is found.

    A group that the last check showed is narrowed to the claims that it showed there, since a person who
    names it has seen no others.
    """
    for name in names:
        if not (CLAIM_ID.fullmatch(name) or GROUP_ID.fullmatch(name)):
            fix = "An id is `c_` or `g_` and 16 hex digits, as `claimant check` shows it."
            cause = f"{name[:80]!r} is not a claim id or a group id."
            raise ClaimantError(cause, fix, code=ErrorCode.NOT_FOUND, field="id")
    last_check = checker.shown_groups()
    shown = last_check.groups if last_check else {}
    runs = checker.recent.that_showed(names) | {name: last_check for name in names if name in shown}
    found: dict[str, tuple[Judgement, list[str]]] = {}
    while pending := [name for name in runs if name not in found]:
        run = runs[pending[0]]
        alike = [name for name in pending if runs[name] is run]
        for judgement in checker.judgements_like(run, reporter):
            for name in alike:
                if name not in found and (members := _members(judgement, name, shown.get(name))):
                    found[name] = judgement, members
            if unknown := [name for name in alike if name not in found and CLAIM_ID.fullmatch(name)]:
                sinks = sinks_named(judgement, unknown, reporter)
                found |= {name: (sinks, [name]) for name in sinks.claim_ids}
            if found.keys() >= set(alike):
                break
        else:
            raise _missing([name for name in alike if name not in found], shown)
    selection = Selection()
    for name in runs:
        judgement, members = found[name]
        for claim in filter(None, map(judgement.claim, members)):
            selection.claims.setdefault(claim.id, (judgement, claim))
        if name in shown:
            selection.unseen.update(judgement.groups.members(name))
    return selection


def _members(judgement: Judgement, name: str, shown: list[str] | None) -> list[str]:
    if CLAIM_ID.fullmatch(name):
        return [name] if judgement.claim(name) else []
    return judgement.groups.having_cause(name, shown) if shown else judgement.groups.members(name)


def _missing(names: list[str], shown: dict[str, list[str]]) -> ClaimantError:
    if names[0] not in shown:
        return not_found(names)
    return ClaimantError(
        f"No claim of the group {names[0]} still stands with that cause.",
        "Name a rejected claim by its own id, which `claimant check --show-suppressed` shows.",
        editor_fix="Choose the claims one by one.",
        code=ErrorCode.NOT_FOUND,
        field="id",
    )
