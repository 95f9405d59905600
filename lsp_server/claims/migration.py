"""Rewriting verdicts and the baseline from format version 1 to 2. The digests are made anew from the code."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator

from pydantic import Field

from lsp_server.claims.arbitration.arbiter import Ruling
from lsp_server.claims.arbitration.decisions import verdict_on
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.baseline import baseline_text, rewritten
from lsp_server.claims.checker import Checker
from lsp_server.claims.claimants.identity import claim_id, short_digest
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.store import BASELINE, CLAIMS, VERDICTS, ClaimStore, write_model, writing
from lsp_server.claims.verdicts import masked_history, masker_of
from lsp_server.contracts.base import Result
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.feedback import Verdict
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.wording import counted


class MigrateResult(Result):
    summary: str
    verdicts: int
    baseline_entries: int
    left: list[str] = Field(
        description="The verdicts and the lines of the baseline that are still of version 1."
    )


def migrate_decisions(checker: Checker, judgement: Judgement, findings: int) -> MigrateResult:
    """`findings` is how many of people's own findings were masked again before the judgement."""
    if judgement.failures:
        fix = "The verdicts and the baseline are as they were."
        raise ClaimantError(judgement.failures[0], fix, code=ErrorCode.UNAVAILABLE)
    store = checker.store
    with writing(checker.workspace):
        entries, verdicts = _migrate_baseline(store, judgement), _migrate_verdicts(checker, judgement)
    left = [
        f"{VERDICTS}/{name}"
        for name, verdict in store.verdicts().items.items()
        if verdict.subject and verdict.format_version == 1
    ]
    left += [
        f"{BASELINE}:{line}" for line, entry in store.baseline().items.items() if entry.format_version == 1
    ]
    summary = f"Rewrote {counted(verdicts, 'verdict')} and {counted(entries, 'line')} of the baseline."
    summary += f" Masked {counted(findings, 'finding')} in {CLAIMS} again." * bool(findings)
    if left:
        summary += (
            f" Left as they are, since they fit no claim of this run: {', '.join(left[:10])}"
            f"{f' and {len(left) - 10:,} more' * (len(left) > 10)}. "
            "Run this again with their tools or reports, or delete those whose claims are gone."
        )
    return MigrateResult(summary=summary, verdicts=verdicts, baseline_entries=entries, left=left)


def _migrate_baseline(store: ClaimStore, judgement: Judgement) -> int:
    ruling, stored = judgement.ruling, store.baseline()
    # Writing the file anew would lose a line that could not be read.
    for problem in stored.problems:
        raise problem
    # An old entry can stand for several findings on its line.
    holders: dict[str, dict[Key, Entrant]] = defaultdict(dict)
    for entrant in ruling.entrants:
        if (entry := ruling.debt.get(entrant)) and entry.format_version == 1:
            holders[entry.model_dump_json()].setdefault(entrant.key, entrant)
    for record, successor in _successors(ruling):
        if isinstance(record, BaselineEntry):
            holders[record.model_dump_json()] = {successor.key: successor}
    new = []
    for entry in stored.items.values():
        held = holders.get(entry.model_dump_json(), {}).values()
        new += [rewritten(entry, entrant, ruling.schemes) for entrant in held] or [entry]
    if holders:
        write_atomically(store.workspace.stored(BASELINE), baseline_text(new))
    return len(holders)


def _migrate_verdicts(checker: Checker, judgement: Judgement) -> int:
    workspace = checker.workspace
    folder = workspace.stored(VERDICTS)
    holders = {
        verdict.event.event_id: each
        for each in reversed(judgement.ruling.entrants)
        for verdict in filter(None, (each.own_verdict, each.overruled))
    }
    for record, successor in _successors(judgement.ruling):
        if isinstance(record, Verdict):
            holders[record.event.event_id] = successor
    count = 0
    for name, old in checker.store.verdicts().items.items():
        entrant = holders.get(old.event.event_id)
        if entrant is None or old.format_version != 1:
            continue
        claim = entrant.candidate.claim
        events = masked_history(
            old.events, claim, masker_of(checker.secrets, [(judgement, claim)]), workspace
        )
        file = folder / f"{claim.id}.json"
        if file.name != name and file.exists():
            file = folder / f"{claim.id}.{short_digest(events[0].event_id)}.json"
        new = verdict_on(entrant, judgement.ruling.schemes[0], events)
        write_model(file, new.model_copy(update={"claimants": old.claimants}))
        if file.name != name:
            # One that is left behind is named in the result, and the newer format wins over it.
            with contextlib.suppress(OSError):
                (folder / name).unlink()
        count += 1
    return count


def _successors(ruling: Ruling) -> Iterator[tuple[Verdict | BaselineEntry, Entrant]]:
    """Each old record that was found under an alias, and what to write it for so that it gains no claim."""
    best = {entrant.key: entrant for entrant in reversed(ruling.entrants) if entrant.void is None}
    for entrant in ruling.entrants:
        for record in entrant.inherited:
            decides = best[entrant.key] is entrant and record in (entrant.verdict, ruling.debt.get(entrant))
            if record.format_version == 1:
                yield record, entrant if decides else entrant.alone or entrant


def renamed_ids(judgement: Judgement) -> dict[str, str]:
    """From each id of format version 1, which may derive from a secret, to today's."""
    ids = {
        given.claim.id: entrant.candidate.claim.id for given, entrant in judgement.ruling.entrant_of.items()
    }
    for entrant in judgement.ruling.entrants:
        candidate = entrant.candidate
        old = candidate.reported or candidate.subject
        for old_type in (
            (candidate.claim.type, candidate.claimant) if entrant.aliases or entrant.old_aliases else ()
        ):
            name = (old.span.file_path, old.symbol, old.sink_text, old.ordinal)
            ids.setdefault(claim_id(candidate.claimant, old_type, *name), candidate.claim.id)
    return {old: new for old, new in ids.items() if judgement.claim(old) is None}
