"""Findings of one rule on one subject that say different things, such as one CVE in two packages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.claimants.candidate import Candidate, Origin
from lsp_server.claims.claimants.identity import short_digest
from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.claimants.rules import is_advisory
from lsp_server.contracts.baseline import BaselineEntry, SubjectMark
from lsp_server.contracts.feedback import Verdict


def separate_variants(entrant_of: Mapping[Candidate, Entrant], sources: Sources) -> None:
    """Gives each a key and an id that owe nothing to the others.

    An advisory is a variant even where it is alone, since its place says little about it.
    """
    groups: dict[tuple[str, Key], dict[Entrant, str]] = defaultdict(dict)
    for candidate, entrant in entrant_of.items():
        if _has_wording(candidate):
            groups[candidate.claimant, entrant.key][entrant] = candidate.claim.id
    for (claimant, _), ids in groups.items():
        if len(ids) == 1 and not is_advisory(claimant):
            continue
        wordings = {entrant: _wording(entrant.candidate, sources) for entrant in ids}
        totals, seen = Counter(wordings.values()), Counter[str]()
        for entrant in sorted(ids, key=lambda e: (e.candidate.subject.span, e.candidate.claim.message)):
            wording = wordings[entrant]
            seen[wording] += 1
            variant = wording if totals[wording] == 1 else short_digest(wording, str(seen[wording]))
            claim = entrant.candidate.claim
            renamed = claim.model_copy(update={"id": "c_" + short_digest(ids[entrant], variant)})
            entrant.candidate, entrant.plain_id = replace(entrant.candidate, claim=renamed), claim.id
            entrant.key = entrant.key._replace(variant=variant)


def mark_of(entrant: Entrant, key: Key, sources: Sources) -> SubjectMark:
    """What a decision is stored under. With its wording, it stays its own when a variant appears."""
    wording = entrant.key.variant or _wording(entrant.candidate, sources)
    fields = key._asdict()
    return SubjectMark(text_digest=fields.pop("text"), **fields, wording=wording)


class Variants:
    """Which keys a stored decision has today, when variants have come or gone since it was made."""

    def __init__(self, subjects: Mapping[Key, Sequence[Entrant]], sources: Sources) -> None:
        self._subjects, self._sources = subjects, sources
        self._by_place: dict[Key, list[Entrant]] = defaultdict(list)
        self._by_text: dict[tuple[str, str], list[Entrant]] = defaultdict(list)
        for key, entrants in subjects.items():
            if key.variant:
                self._by_place[key._replace(variant="")] += entrants
                self._by_text[key.type, key.text] += entrants

    def keys_of(self, record: Verdict | BaselineEntry, mark: SubjectMark) -> list[Key]:
        if mark.wording:
            return [self._key_by_wording(mark)]
        near = self._near(mark)
        if isinstance(record, BaselineEntry):
            # Without a wording, it was recorded for all the variants together.
            return _keys(mark, (each for each in near if each.candidate.claimant == record.claimant))
        # Such a verdict was given when only one of the variants was shown.
        fitting = [each for each in near if each.candidate.claimant in record.claimants[:1]]
        named = [each for each in fitting if each.plain_id == record.event.target_id]
        return _keys(mark, named or fitting * (len(fitting) == 1))

    def _key_by_wording(self, mark: SubjectMark) -> Key:
        stored = Key.marked(mark)
        plain, variant = stored._replace(variant=""), stored._replace(variant=mark.wording)
        if any(each.key.variant == mark.wording for each in self._near(mark)):
            return variant
        alone = self._subjects.get(plain, ()) if mark.variant else ()
        return plain if any(_wording(e.candidate, self._sources) == mark.wording for e in alone) else stored

    def _near(self, mark: SubjectMark) -> Sequence[Entrant]:
        """The variants at its place, or on the same text elsewhere if nothing is left there."""
        plain = Key.marked(mark)._replace(variant="")
        if plain in self._by_place or plain in self._subjects:
            return self._by_place.get(plain, ())
        return self._by_text.get((mark.type, mark.text_digest), ())


def _keys(mark: SubjectMark, entrants: Iterable[Entrant]) -> list[Key]:
    stored = Key.marked(mark)
    return [stored._replace(variant=each.key.variant) for each in entrants] or [stored]


def _has_wording(candidate: Candidate) -> bool:
    # What is not placed has its message in its subject.
    return candidate.origin is Origin.TOOL and candidate.is_placed


def _wording(candidate: Candidate, sources: Sources) -> str:
    """A digest of the message that cannot confirm a guess at a secret which the message repeats."""
    if not _has_wording(candidate):
        return ""
    claim, span = candidate.claim, candidate.subject.span
    words = re.findall(r"\w+", claim.message) if claim.type != "hardcoded_secret" else []
    if not is_advisory(candidate.claimant) and (source := sources(span.file_path)):
        code = "\n".join(source.lines[span.start_line - 1 : span.end_line])
        words = [word for word in words if not _may_be_secret(word, code)]
    return short_digest(candidate.claimant, *words)


def _may_be_secret(word: str, code: str) -> bool:
    is_name = word.isalpha() or word.isdigit() or re.fullmatch(r"[a-z_]+[0-9]?", word)
    return not is_name or word in code
