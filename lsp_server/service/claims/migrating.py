"""`feedback migrate`: from format version 1 to 2. The digests are made anew from the code."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator

from pydantic import Field

from lsp_server.arbitration.arbiter import Ruling
from lsp_server.arbitration.decisions import verdict_on
from lsp_server.arbitration.entrant import Entrant
from lsp_server.arbitration.following import Key
from lsp_server.claimants.identity import claim_id, short_digest
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.feedback import Verdict
from lsp_server.contracts.grades import Mode
from lsp_server.evidence.store import Store
from lsp_server.service.claims.baseline import baseline_text, rewritten
from lsp_server.service.claims.check import hear_everyone
from lsp_server.service.claims.feedback import masked_history, masker_of
from lsp_server.service.claims.inputs import gather_inputs
from lsp_server.service.claims.judgement import Judgement
from lsp_server.service.claims.judging import judge
from lsp_server.service.claims.messages import Depth, Imports, Tools
from lsp_server.service.claims.own_claims import mask_again
from lsp_server.service.claims.shelf import BASELINE, CLAIMS, VERDICTS, Shelf, write_model, writing
from lsp_server.service.context import Context
from lsp_server.service.messages import Request, Result
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.wording import counted


class MigrateRequest(Request):
    """Run it before you reformat, with the tools and reports whose claims have verdicts. Commit the result.

    No claim changes its fate. What fits no claim of this run is left as it is.
    """

    mode: Depth = Mode.DEEP
    with_: Tools = []
    import_: Imports = []


class MigrateResult(Result):
    summary: str
    verdicts: int
    baseline_entries: int
    left: list[str] = Field(
        description="The verdicts and the lines of the baseline that are still of version 1."
    )


def migrate(context: Context, request: MigrateRequest) -> MigrateResult:
    workspace = context.workspace
    with writing(workspace):
        findings = mask_again(context)
    snapshot, inputs = workspace.snapshot(), gather_inputs(context, mode=request.mode)
    judgement = judge(
        context, snapshot, hear_everyone(context, snapshot, inputs, request.with_, request.import_)
    )
    if judgement.failures:
        raise ClaimantError(
            judgement.failures[0],
            "The verdicts and the baseline are as they were.",
            code=ErrorCode.UNAVAILABLE,
        )
    with writing(workspace):
        entries, verdicts = _migrate_baseline(context, judgement), _migrate_verdicts(context, judgement)
    _rename_in_evidence(context, judgement)

    shelf = context.residence.kept(Shelf)
    stored = shelf.folder(workspace.stored(VERDICTS), Verdict, VERDICTS).items
    left = [
        f"{VERDICTS}/{name}"
        for name, verdict in stored.items()
        if verdict.subject and verdict.format_version == 1
    ]
    left += [
        f"{BASELINE}:{line}" for line, entry in shelf.baseline().items.items() if entry.format_version == 1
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


def _migrate_baseline(context: Context, judgement: Judgement) -> int:
    ruling, stored = judgement.ruling, context.residence.kept(Shelf).baseline()
    # Writing the file anew would lose a line that could not be read.
    for problem in stored.problems:
        raise problem
    # An old entry can stand for several findings on its line.
    holders: dict[str, dict[Key, Entrant]] = defaultdict(dict)
    for entrant in ruling.entrants:
        if (entry := ruling.debt.get(entrant)) and entry.format_version == 1:
            holders[entry.model_dump_json()].setdefault(entrant.key, entrant)
    for record, heir in _heirs(ruling):
        if isinstance(record, BaselineEntry):
            holders[record.model_dump_json()] = {heir.key: heir}
    new = []
    for entry in stored.items.values():
        held = holders.get(entry.model_dump_json(), {}).values()
        new += [rewritten(entry, entrant, ruling.schemes) for entrant in held] or [entry]
    if holders:
        write_atomically(context.workspace.stored(BASELINE), baseline_text(new))
    return len(holders)


def _migrate_verdicts(context: Context, judgement: Judgement) -> int:
    workspace = context.workspace
    folder = workspace.stored(VERDICTS)
    holders = {
        each.verdict.event.event_id: each for each in reversed(judgement.ruling.entrants) if each.verdict
    }
    for record, heir in _heirs(judgement.ruling):
        if isinstance(record, Verdict):
            holders[record.event.event_id] = heir
    count = 0
    for name, old in context.residence.kept(Shelf).folder(folder, Verdict, VERDICTS).items.items():
        entrant = holders.get(old.event.event_id)
        if entrant is None or old.format_version != 1:
            continue
        claim = entrant.candidate.claim
        events = masked_history(old.events, claim, masker_of(context, judgement, claim), workspace)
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


def _heirs(ruling: Ruling) -> Iterator[tuple[Verdict | BaselineEntry, Entrant]]:
    """Each old record that was found under an alias, and what to write it for so that it gains no claim."""
    best = {entrant.key: entrant for entrant in reversed(ruling.entrants) if entrant.void is None}
    for entrant in ruling.entrants:
        for record in entrant.inherited:
            decides = best[entrant.key] is entrant and record in (entrant.verdict, ruling.debt.get(entrant))
            if record.format_version == 1:
                yield record, entrant if decides else entrant.alone or entrant


def _rename_in_evidence(context: Context, judgement: Judgement) -> None:
    """An item names the claim that it was pinned from, by an id that may derive from a secret."""
    ids = {
        given.claim.id: entrant.candidate.claim.id for given, entrant in judgement.ruling.entrant_of.items()
    }
    for entrant in judgement.ruling.entrants:
        candidate = entrant.candidate
        old = candidate.reported or candidate.subject
        for old_type in (candidate.claim.type, candidate.claimant) if entrant.aliases else ():
            name = (old.span.file_path, old.symbol, old.sink_text, old.ordinal)
            ids.setdefault(claim_id(candidate.claimant, old_type, *name), candidate.claim.id)
    new_ids = {old: new for old, new in ids.items() if judgement.claim(old) is None}
    store = context.residence.kept(Store)
    if any(item.claim_id in new_ids for item in store.load().items):
        with store.changing() as transaction:
            for item in transaction.collection.items:
                if item.claim_id in new_ids:
                    transaction.edit(item, {"claim_id": new_ids[item.claim_id]})
