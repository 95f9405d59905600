"""Ruff's `S` rules are ports of Bandit's. The two findings of one rule on one place make one claim."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.claimants.reports.ruff_spans import as_bandit_marks
from lsp_server.claims.claimants.rules import counterpart_of
from lsp_server.contracts.spans import Span

_Start = tuple[str, str, int, int]


def pair_duplicates(entrants: Sequence[Entrant], sources: Sources) -> None:
    """Gives both findings of each pair one key. Their ids and types stay."""
    by_start: dict[_Start, list[Entrant]] = defaultdict(list)
    for entrant in filter(can_be_paired, entrants):
        by_start[_start(entrant.candidate.claimant, entrant.candidate.subject.span)].append(entrant)
    ran = {claimant for claimant, *_ in by_start}
    holders = Counter(entrant.key for entrant in entrants if entrant.void is None)
    for (claimant, *_), findings in by_start.items():
        rule = counterpart_of(claimant)
        for ruff in findings if claimant.startswith("ruff:") and rule in ran else ():
            span = ruff.candidate.subject.span
            found = by_start.get(_start(rule, span), [])
            # Most pairs start at one place, which saves parsing the file.
            if len(found) != 1 or len(findings) != 1:
                span = as_bandit_marks(claimant, span, sources(span.file_path))
                found = [e for e in by_start.get(_start(rule, span), ()) if e.candidate.subject.span == span]
            if len(found) == 1 and found[0].duplicate is None:
                _pair(ruff, found[0], holders[ruff.key] > 1, holders[found[0].key] > 1)


def can_be_paired(entrant: Entrant) -> bool:
    candidate = entrant.candidate
    is_comparable = entrant.void is None and candidate.is_placed and not entrant.key.variant
    return is_comparable and bool(counterpart_of(candidate.claimant))


def _pair(ruff: Entrant, bandit: Entrant, is_ruffs_shared: bool, is_bandits_shared: bool) -> None:
    """A finding that has joined a third claim must stay with it."""
    if ruff.key != bandit.key:
        if is_ruffs_shared and is_bandits_shared:
            return
        follower, leader = (bandit, ruff) if is_ruffs_shared else (ruff, bandit)
        follower.sinks, follower.sink_keys = leader.sinks, leader.sink_keys
        follower.subject, follower.key = leader.subject, leader.key
    ruff.duplicate, bandit.duplicate = bandit, ruff


def _start(claimant: str, span: Span) -> _Start:
    return claimant, span.file_path, span.start_line, span.start_col
