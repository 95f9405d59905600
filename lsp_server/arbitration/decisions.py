"""Applying what people have decided: ignore comments, verdicts and the baseline."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from lsp_server.analysis.facts import Span
from lsp_server.arbitration.entrant import Entrant
from lsp_server.arbitration.fingerprints import code_digests, sink_digest, source_digests
from lsp_server.arbitration.following import Files, Key, follow_records
from lsp_server.arbitration.ignores import Ignore, ignores_at
from lsp_server.arbitration.variants import Variants, mark_of
from lsp_server.claimants.outside import Sources
from lsp_server.contracts.baseline import BaselineEntry
from lsp_server.contracts.feedback import FeedbackType, Verdict
from lsp_server.contracts.grades import Severity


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
    names_type = entrant.candidate.claim.type in ignore.names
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


def apply_verdicts(entrants: Sequence[Entrant], verdicts: Sequence[Verdict], files: Files) -> None:
    if not verdicts:
        return
    subjects = _by_subject(entrants)

    def holds_for(verdict: Verdict, entrant: Entrant) -> bool:
        return digests_of(entrant, files.text_of) <= set(verdict.code_digests)

    newest_first = sorted(
        verdicts, key=lambda v: (v.event.timestamp, len(v.events), v.event.event_id), reverse=True
    )
    variants = Variants(subjects, files.text_of)
    records = [
        (key, verdict)
        for verdict in newest_first
        if verdict.subject
        for key in variants.keys_of_verdict(verdict, verdict.subject)
    ]
    followed = follow_records(records, subjects, lambda v, key: holds_for(v, subjects[key][0]), files)
    for key, verdict in followed.items():
        for entrant in subjects[key]:
            if holds_for(verdict, entrant):
                _apply_verdict(entrant, verdict)
            elif verdict.event.feedback_type is FeedbackType.REJECT:
                entrant.unknowns += (
                    f"Its rejection lapsed when the code on its paths changed: {verdict.event.reason}",
                )


def _apply_verdict(entrant: Entrant, verdict: Verdict) -> None:
    event = verdict.event
    if event.feedback_type is FeedbackType.REJECT and not event.reason.strip():
        return
    entrant.verdict = verdict
    if event.feedback_type is FeedbackType.REJECT:
        entrant.silence = entrant.silence or f"Rejected: {event.reason}"
    elif event.feedback_type is FeedbackType.MODIFY:
        corrected = (event.correction or {}).get("severity")
        entrant.severity = Severity(corrected) if corrected in list(Severity) else entrant.severity


def digests_of(entrant: Entrant, sources: Sources) -> set[str]:
    return code_digests(entrant.subject.span, entrant.paths, sources)


def known_already(
    entrants: Sequence[Entrant], entries: Sequence[BaselineEntry], files: Files
) -> dict[Entrant, BaselineEntry]:
    """Those that have an entry, and have gained neither a path nor a better basis since."""
    if not entries:
        return {}
    subjects = _by_subject(entrants)

    def covers(entry: BaselineEntry, entrant: Entrant) -> bool:
        if entrant.candidate.claim.confidence_basis.rank > entry.basis.rank:
            return False
        old, key = entry.subject, entrant.key
        # Sinks are so alike that one in another function counts as moved only if its code came with it.
        is_in_place = old.symbol == key.symbol and (old.symbol or old.file_path == key.file_path)
        if not is_in_place and entry.code_digest != sink_digest(entrant.subject.span, files.text_of):
            return False
        now = source_digests(entrant.paths, files.text_of)
        return now == entry.sources or Counter(now) <= Counter(entry.sources)

    variants = Variants(subjects, files.text_of)
    records = [(key, entry) for entry in entries for key in variants.keys_of_entry(entry)]
    followed = follow_records(records, subjects, lambda entry, key: covers(entry, subjects[key][0]), files)
    return {
        entrant: entry
        for key, entry in followed.items()
        for entrant in subjects[key]
        if covers(entry, entrant)
    }


def baseline_entry(entrant: Entrant, sources: Sources) -> BaselineEntry:
    candidate = entrant.candidate
    return BaselineEntry(
        id=candidate.claim.id,
        claimant=candidate.claimant,
        basis=candidate.claim.confidence_basis,
        subject=mark_of(entrant, sources),
        code_digest=sink_digest(entrant.subject.span, sources),
        sources=source_digests(entrant.paths, sources),
    )


def _by_subject(entrants: Sequence[Entrant]) -> dict[Key, list[Entrant]]:
    subjects = defaultdict(list)
    for entrant in entrants:
        if entrant.void is None:
            subjects[entrant.key].append(entrant)
    return dict(subjects)
