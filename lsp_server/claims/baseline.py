"""Recording the claims that stand today as known debt."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from pydantic import Field

from lsp_server.claims.arbitration.decisions import baseline_entry
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.fingerprints import Scheme
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.checker import Checker
from lsp_server.claims.inputs import Query
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.store import BASELINE, ClaimStore
from lsp_server.claims.transaction import all_or_nothing
from lsp_server.contracts.base import Result, Undo
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Basis, Exposure
from lsp_server.contracts.progress import Reporter
from lsp_server.workspace.listing import Listing
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.wording import counted


class BaselineResult(Result):
    summary: str
    recorded: int = Field(description="How many claims the baseline holds now.")
    added: int
    dropped: int
    file_path: str
    undo: Undo | None = None


def clear_baseline(store: ClaimStore) -> BaselineResult:
    file, stored = store.workspace.stored(BASELINE), store.baseline()
    if not file.exists():
        raise ClaimantError(f"There is no {BASELINE} to clear.", code=ErrorCode.NOT_FOUND)
    with all_or_nothing(store) as changes:
        changes.remove(file)
    return BaselineResult(
        summary=f"Cleared the baseline, which held {counted(len(stored.items), 'claim')}.",
        recorded=0,
        added=0,
        dropped=len(stored.items),
        file_path=BASELINE,
        undo=changes.undo,
    )


def record_baseline(checker: Checker, query: Query, reporter: Reporter, *, prune: bool) -> BaselineResult:
    """With `prune`, it only drops the claims that have been fixed."""
    workspace = checker.workspace
    file = workspace.stored(BASELINE)
    if not file.exists() and workspace.store == workspace.root and workspace.listing().lacks(BASELINE):
        cause = f"{BASELINE} is outside the sparse checkout, so its entries would be lost."
        raise ClaimantError(cause, "Run `git sparse-checkout add ctx` first.", code=ErrorCode.CONFLICT)
    if prune and not file.exists():
        raise ClaimantError(
            f"There is no {BASELINE} to prune.",
            "Run `claimant baseline`.",
            code=ErrorCode.NOT_FOUND,
            editor_fix="Record one first.",
        )
    stored = checker.store.baseline()
    # Recording afresh is how a botched merge is mended, but a newer Claimant's entries are not ours to lose.
    for problem in stored.problems:
        if prune or problem.code is ErrorCode.CONFLICT:
            raise problem
    judgement = checker.check(replace(query, min_basis=Basis.UNKNOWN), reporter)
    if judgement.failures:
        raise ClaimantError(judgement.failures[0], "The baseline is as it was.", code=ErrorCode.UNAVAILABLE)

    entries, added, dropped = _next_entries(judgement, workspace.listing(), prune=prune)
    text = baseline_text(entries)
    with all_or_nothing(checker.store) as changes:
        if checker.store.baseline().items != stored.items:
            raise ClaimantError(f"{BASELINE} changed meanwhile.", "Run this again.", code=ErrorCode.CONFLICT)
        changes.put(file, text.encode())
    summary = (
        f"{BASELINE} holds {counted(len(entries), 'claim')}: {added:,} added, {dropped:,} dropped as fixed."
    )
    return BaselineResult(
        summary=f"{summary} {judgement.not_analysed}".strip(),
        recorded=len(entries),
        added=added,
        dropped=dropped,
        file_path=BASELINE,
        undo=changes.undo,
    )


def _next_entries(
    judgement: Judgement, listing: Listing, *, prune: bool
) -> tuple[list[BaselineEntry], int, int]:
    ruling, old = judgement.ruling, judgement.inputs.baseline
    entries: dict[Key, BaselineEntry] = {}
    inherited = (record for entrant in ruling.entrants for record in entrant.inherited)
    accounted_for = {Key.marked(each.subject) for each in inherited if isinstance(each, BaselineEntry)}
    added = 0
    old_by_key = {Key.marked(entry.subject): entry for entry in old}
    for entrant in ruling.entrants:
        if entrant.void or entrant.superseded_by or entrant.key in entries:
            continue
        known = ruling.debt.get(entrant)
        outgrown = next(
            filter(None, (old_by_key.get(scheme.key(entrant)) for scheme in ruling.schemes)), None
        )
        if known or (not prune and not entrant.silence):
            entry = baseline_entry(entrant, ruling.schemes[0])
            if known:
                exposure = _kept_exposure(known.exposure, entry.exposure, prune=prune)
                entry = entry.model_copy(update={"exposure": exposure})
            entries[entrant.key] = entry
            added += not (known or outgrown)
        elif outgrown:
            # It has gained a path, so it stands; its old paths are still known.
            entries[entrant.key] = rewritten(outgrown, entrant, ruling.schemes)
        if predecessor := known or outgrown:
            accounted_for.add(Key.marked(predecessor.subject))
    could_be_seen = _could_be_seen(judgement, listing)
    absent = {key: entry for key, entry in old_by_key.items() if key not in accounted_for}
    unseen = {key: entry for key, entry in absent.items() if not could_be_seen(entry)}
    return [*unseen.values(), *entries.values()], added, len(absent) - len(unseen)


def _kept_exposure(then: Exposure | None, now: Exposure | None, *, prune: bool) -> Exposure | None:
    """An entry only narrows, so that no widening can pass by way of `unknown`. Pruning adds nothing to it."""
    if then is None:
        return None if prune else now
    return now if now and now is not Exposure.UNKNOWN and now.rank < then.rank else then


def rewritten(entry: BaselineEntry, entrant: Entrant, schemes: Sequence[Scheme]) -> BaselineEntry:
    """The entry in today's format. It covers no basis, path or exposure that it did not cover before."""
    today, old = schemes[0], next(scheme for scheme in schemes if scheme.version == entry.format_version)
    if old is today:
        return entry
    left, sources, earlier = Counter(entry.sources), [], iter(old.source_digests(entrant))
    for path, now in zip(filter(None, entrant.paths), today.source_digests(entrant), strict=True):
        if old.compares(path):
            left[then := next(earlier)] -= 1
            if left[then] < 0:
                continue
        sources.append(now)
    new = baseline_entry(entrant, today)
    keeps_basis = entry.basis.rank >= new.basis.rank or old.compares_basis(entry.basis, entrant)
    return new.model_copy(
        update={
            "basis": entry.basis if keeps_basis else new.basis,
            "sources": sorted(sources),
            "exposure": entry.exposure,
        }
    )


def baseline_text(entries: Iterable[BaselineEntry]) -> str:
    return "".join(f"{entry.model_dump_json()}\n" for entry in _sorted(entries))


def _could_be_seen(judgement: Judgement, listing: Listing) -> Callable[[BaselineEntry], bool]:
    """A claim is not fixed merely because its tool did not run, or its file was not read."""
    snapshot, submissions = judgement.snapshot, judgement.inputs.submissions
    blind = {gap.file_path for gap in judgement.report.gaps if gap.kind != "budget"}
    blind |= {*snapshot.passed_over, *snapshot.excluded}
    listed = set(listing.paths)
    is_sparse = any(kind_of(path) == "python" for path in listing.not_checked_out)
    consulted = {"claimant", "person", *(submission.name for submission in submissions)}
    consulted |= {tool for submission in submissions for tool in submission.tools}
    consulted |= {
        claim.claimant.partition(":")[0] for submission in submissions for claim in submission.claims
    }

    def could_be_seen(entry: BaselineEntry) -> bool:
        path = entry.subject.file_path
        is_deleted = bool(path) and path not in judgement.inputs.present_files
        was_read = path not in blind and (not path or path in listed)
        # Its input may come from a file that is not checked out.
        may_lack_source = is_sparse and bool(entry.sources)
        return is_deleted or (
            entry.claimant.partition(":")[0] in consulted and was_read and not may_lack_source
        )

    return could_be_seen


def _sorted(entries: Iterable[BaselineEntry]) -> list[BaselineEntry]:
    return sorted(entries, key=lambda e: (e.subject.file_path, e.subject.symbol, e.subject.type, e.id))
