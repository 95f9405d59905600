"""Applying what people have decided: ignore comments, verdicts and the baseline."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import NamedTuple, TypeVar

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.fingerprints import Scheme, code_digests
from lsp_server.claims.arbitration.following import Files, Key, follow_records
from lsp_server.claims.arbitration.ignores import Ignore, ignores_at
from lsp_server.claims.arbitration.variants import Variants, mark_of
from lsp_server.claims.claimants.candidate import Origin
from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.claimants.rules import counterpart_of, former_types
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.feedback import FeedbackEvent, FeedbackType, Verdict
from lsp_server.contracts.grades import Severity
from lsp_server.contracts.spans import Span

_Record = TypeVar("_Record", Verdict, BaselineEntry)


class _Found(NamedTuple):
    verdict: Verdict
    is_valid: bool


def pool_paths(entrants: Sequence[Entrant]) -> None:
    """The best claim on a subject holds the paths to it, whoever found them."""
    for best, *others in _by_subject(entrants).values():
        best.paths = next((entrant.paths for entrant in (best, *others) if entrant.paths), ())


def apply_ignores(entrants: Sequence[Entrant], sources: Sources) -> None:
    for entrant in entrants:
        candidate = entrant.candidate
        if entrant.void or not candidate.is_placed:
            continue
        for span in dict.fromkeys((candidate.subject.span, entrant.subject.span)):
            source = sources(span.file_path)
            for ignore in ignores_at(span, source) if source else ():
                _apply_ignore(entrant, ignore, span)


def _apply_ignore(entrant: Entrant, ignore: Ignore, span: Span) -> None:
    names_type = any(each.candidate.claim.type in ignore.names for each in _with_duplicate(entrant))
    names_claimant = entrant.candidate.claimant in ignore.names
    if ignore.flaw and (names_type or names_claimant or not ignore.names):
        entrant.unknowns += (
            f"The ignore comment at {span.file_path}:{ignore.line} {ignore.flaw}, so it does not count. "
            f"Write `claimant: ignore[{entrant.candidate.claim.type}] <reason>`.",
        )
    elif names_type:
        entrant.silence = f"Ignored: {ignore.reason}"
    elif names_claimant:
        entrant.void = f"Ignored: {ignore.reason}"


def apply_verdicts(
    entrants: Sequence[Entrant], verdicts: Sequence[Verdict], schemes: Sequence[Scheme], files: Files
) -> None:
    digests = cache(code_digests)

    def holds(scheme: Scheme, verdict: Verdict, entrant: Entrant) -> bool:
        return digests(scheme, entrant) <= set(verdict.code_digests)

    newest_first = sorted(verdicts, key=_age, reverse=True)
    found: dict[Entrant, list[_Found]] = defaultdict(list)
    for entrant, verdict, is_valid in _followed(entrants, newest_first, schemes, holds, files):
        found[entrant].append(_Found(verdict, is_valid))
    for entrant, records in found.items():
        claimant = entrant.candidate.claimant
        names = {claimant, counterpart_of(claimant), *entrant.former_claimants}
        if any(verdict in each.inherited for verdict, _ in records for each in _with_duplicate(entrant)):
            # The claims that share its subject today were judged apart from it.
            records = [record for record in records if not names.isdisjoint(record.verdict.claimants)]
        own, other = _newest_for(claimant, records), _newest_for(counterpart_of(claimant), records)
        verdict, is_valid = max(filter(None, (own, other)), key=_weight)
        if own and own.is_valid and own.verdict is not verdict:
            entrant.overruled = own.verdict
        if is_valid:
            _apply_verdict(entrant, verdict)
        elif verdict.event.feedback_type is FeedbackType.REJECT:
            entrant.unknowns += (
                f"Its rejection lapsed when the code on its paths changed: {verdict.event.reason}",
            )


def _age(verdict: Verdict) -> tuple[object, ...]:
    return verdict.event.timestamp, len(verdict.events), verdict.event.event_id, verdict.format_version


def _newest_for(claimant: str, records: Sequence[_Found]) -> _Found | None:
    """Leaves out those that were given on the other linter's finding alone."""
    other = counterpart_of(claimant)
    own = (one for one in records if claimant in one.verdict.claimants or other not in one.verdict.claimants)
    return max(own, key=lambda record: (_age(record.verdict), record.is_valid), default=None)


def _weight(record: _Found) -> tuple[object, ...]:
    """Who kept one of two findings and rejected the other has rejected only the repetition."""
    is_upheld = record.verdict.event.feedback_type is not FeedbackType.REJECT
    return record.is_valid, is_upheld, _age(record.verdict)


def _with_duplicate(entrant: Entrant) -> list[Entrant]:
    return [entrant, entrant.duplicate] if entrant.duplicate else [entrant]


def _apply_verdict(entrant: Entrant, verdict: Verdict) -> None:
    event = verdict.event
    if event.feedback_type is FeedbackType.REJECT and not event.reason.strip():
        return
    entrant.verdict, entrant.severity = verdict, verdict.severity or entrant.severity
    entrant.has_chosen_severity |= verdict.severity is not None
    if event.feedback_type is FeedbackType.REJECT:
        entrant.silence = entrant.silence or f"Rejected: {event.reason}"


def known_already(
    entrants: Sequence[Entrant], entries: Sequence[BaselineEntry], schemes: Sequence[Scheme], files: Files
) -> dict[Entrant, BaselineEntry]:
    """Those that have an entry, and have gained neither a path nor a better basis since."""

    def covers(scheme: Scheme, entry: BaselineEntry, entrant: Entrant) -> bool:
        is_better = entrant.candidate.claim.confidence_basis.rank > entry.basis.rank
        if is_better and scheme.compares_basis(entry.basis, entrant):
            return False
        old, key = entry.subject, entrant.key
        # Sinks are so alike that one in another function counts as moved only if its code came with it.
        is_in_place = old.symbol == key.symbol and (old.symbol or old.file_path == key.file_path)
        if not is_in_place and entry.code_digest != scheme.sink_digest(entrant):
            return False
        now = sorted(scheme.source_digests(entrant))
        return now == entry.sources or Counter(now) <= Counter(entry.sources)

    known: dict[Entrant, BaselineEntry] = {}
    for entrant, entry, is_covered in _followed(entrants, entries, schemes, covers, files):
        if is_covered:
            known.setdefault(entrant, entry)
    return known


def baseline_entry(entrant: Entrant, scheme: Scheme) -> BaselineEntry:
    candidate = entrant.candidate
    return BaselineEntry(
        format_version=scheme.version,
        id=candidate.claim.id,
        claimant=candidate.claimant,
        basis=candidate.claim.confidence_basis,
        subject=mark_of(entrant, scheme.key(entrant), scheme.sources),
        code_digest=scheme.sink_digest(entrant),
        sources=sorted(scheme.source_digests(entrant)),
        exposure=entrant.access.exposure if entrant.depends_on_caller else None,
    )


def verdict_on(
    entrant: Entrant, scheme: Scheme, events: list[FeedbackEvent], kept_severity: Severity | None = None
) -> Verdict:
    return Verdict(
        format_version=scheme.version,
        events=events,
        subject=mark_of(entrant, scheme.key(entrant), scheme.sources),
        claimants=entrant.claimants,
        code_digests=sorted(code_digests(scheme, entrant)),
        kept_severity=kept_severity,
    )


def _followed(
    entrants: Sequence[Entrant],
    records: Sequence[_Record],
    schemes: Sequence[Scheme],
    fits: Callable[[Scheme, _Record, Entrant], bool],
    files: Files,
) -> Iterator[tuple[Entrant, _Record, bool]]:
    """Each entrant that has a record, and whether that still fits. A record that fits is tried no further."""
    left = records
    for follow, scheme in product((_followed_in, _followed_by_alias), schemes):
        own = [record for record in left if record.format_version == scheme.version]
        found = list(follow(scheme, entrants, own, partial(fits, scheme), files)) if own else []
        yield from found
        used = {id(record) for _, record, is_fitting in found if is_fitting}
        left = [record for record in left if id(record) not in used]
    yield from _followed_with_former_rivals(entrants, records, schemes, fits, files)


def _followed_with_former_rivals(
    entrants: Sequence[Entrant],
    records: Sequence[_Record],
    schemes: Sequence[Scheme],
    fits: Callable[[Scheme, _Record, Entrant], bool],
    files: Files,
) -> Iterator[tuple[Entrant, _Record, bool]]:
    """A tool's finding keeps the decision on the claim that superseded it while the two had one type."""
    owners = {
        alias: entrant
        for entrant in entrants
        if entrant.is_retyped and entrant.candidate.origin is Origin.TOOL
        for alias in entrant.aliases
        if alias.key.type in (former_types(entrant.key.type) or ())
    }
    for scheme in schemes if owners else ():
        own = [record for record in records if record.format_version == scheme.version]
        for alias, record, is_fitting in _followed_in(
            scheme, list(owners), own, partial(fits, scheme), files
        ):
            owner, claimant = owners[alias], alias.candidate.claimant
            was_there = isinstance(record, BaselineEntry) or claimant in record.claimants
            if is_fitting and was_there and claimant != _claimant_of(record):
                owner.borrowed += (record,)
                yield owner, record, True


def _followed_by_alias(
    scheme: Scheme,
    entrants: Sequence[Entrant],
    records: Sequence[_Record],
    fits: Callable[[_Record, Entrant], bool],
    files: Files,
) -> Iterator[tuple[Entrant, _Record, bool]]:
    subjects = _by_subject(entrants)
    for claimant in sorted({_claimant_of(record) for record in records}):
        owners = {
            alias: entrant
            for entrant in entrants
            if entrant.void is None and _speaks_for(entrant, claimant)
            for alias in entrant.aliases + entrant.old_aliases * (scheme.version == 1)
        }
        own = [record for record in records if _claimant_of(record) == claimant]
        for alias, record, is_fitting in _followed_in(scheme, list(owners), own, fits, files):
            owner = owners[alias]
            if is_fitting:
                owner.inherited += (record,)
            yield from ((each, record, is_fitting) for each in _holders(owner, subjects[owner.key]))


def _holders(owner: Entrant, sharers: list[Entrant]) -> list[Entrant]:
    """Those of the claims on its subject for which a record under one of its aliases holds."""
    pair = _with_duplicate(owner)
    if sharers[0] in pair:
        return sharers
    return [each for each in sharers if owner.is_retyped and each.candidate.origin is Origin.ENGINE] + pair


def _speaks_for(entrant: Entrant, claimant: str) -> bool:
    own = entrant.candidate.claimant
    if claimant == own or claimant in entrant.former_claimants:
        return True
    return entrant.duplicate is None and own == counterpart_of(claimant)


def recorded_types(records: Iterable[Verdict | BaselineEntry]) -> dict[str, set[str]]:
    """For each claimant, the types under which decisions about its claims are stored."""
    types = defaultdict(set)
    for record in records:
        if record.subject:
            types[_claimant_of(record)].add(record.subject.type)
    return dict(types)


def _claimant_of(record: Verdict | BaselineEntry) -> str:
    return record.claimant if isinstance(record, BaselineEntry) else next(iter(record.claimants), "")


def _followed_in(
    scheme: Scheme,
    entrants: Sequence[Entrant],
    records: Sequence[_Record],
    fits: Callable[[_Record, Entrant], bool],
    files: Files,
) -> Iterator[tuple[Entrant, _Record, bool]]:
    marks = [(record.subject, record) for record in records if record.subject]
    types = {mark.type for mark, _ in marks}
    subjects = defaultdict(list)
    for entrant in entrants:
        if entrant.void is None and entrant.key.type in types:
            subjects[scheme.key(entrant)].append(entrant)
    variants = Variants(subjects, files.text_of)
    keyed = [(key, record) for mark, record in marks for key in variants.keys_of(record, mark)]
    followed = follow_records(keyed, subjects, lambda record, key: fits(record, subjects[key][0]), files)
    for key, record in followed.items():
        yield from ((entrant, record, fits(record, entrant)) for entrant in subjects[key])


def _by_subject(entrants: Sequence[Entrant]) -> dict[Key, list[Entrant]]:
    subjects = defaultdict(list)
    for entrant in entrants:
        if entrant.void is None:
            subjects[entrant.key].append(entrant)
    return dict(subjects)
