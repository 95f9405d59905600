"""Keeping secrets out of ids and fingerprints, where a digest of one would confirm a guess at it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from lsp_server.claims.arbitration.canonical import outward_form
from lsp_server.claims.claimants.candidate import Candidate, Origin
from lsp_server.claims.claimants.identity import claim_id
from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.claimants.per_file import per_file
from lsp_server.contracts.claims import Location
from lsp_server.contracts.spans import Span
from lsp_server.engine.api import Subject
from lsp_server.redaction.claimed import claimed_secrets, is_about_a_secret
from lsp_server.redaction.credentials import merged
from lsp_server.redaction.files import (
    cut_to,
    file_of,
    hidden,
    is_distinctive,
    occurrences,
    within,
    without_credentials,
)
from lsp_server.redaction.names import ISSUED_KEY
from lsp_server.redaction.reported import Reported
from lsp_server.redaction.syntax import LOOK_BACK, Range
from lsp_server.workspace.masks import MASK
from lsp_server.workspace.snapshot import SourceFile, kind_of
from lsp_server.workspace.text import line_starts

_WORD = re.compile(r"[^\W\d]\w*")
_COMMENT = re.compile(r"#[^\n\"']*$", re.MULTILINE)
_SAYS_NOTHING = frozenset(
    {"str", "bytes", "None", "Optional", "Final", "ClassVar", "b", "r", "u", "f", "rb", "br"}
)
_LABEL_LINES = 8

Ranges = tuple[Range, ...]


class Secrets(NamedTuple):
    """Where the secrets are: those that a text gives away, and those that only a claim shows."""

    sources: Sources
    claimed: Mapping[str, Ranges]

    @classmethod
    def among(
        cls, candidates: Sequence[Candidate], reported: Sequence[Reported], sources: Sources
    ) -> "Secrets":
        """A linter also takes plain words for passwords, and those must not rename other claims."""
        claimed: dict[str, list[Range]] = defaultdict(list)
        for candidate in candidates:
            path = candidate.subject.span.file_path
            if (own := _own(candidate, sources)) and (source := sources(path)):
                claimed[path] += [span for span in own if is_distinctive(source.text[slice(*span)])]
        for path, value in reported:
            if is_distinctive(value) and (source := sources(path)):
                claimed[path] += occurrences(source.text, value)
        return cls(sources, {path: tuple(merged(ranges)) for path, ranges in claimed.items() if ranges})

    def with_all_of(self, candidates: Iterable[Candidate]) -> "Secrets":
        """With each secret that these claims are about, however plain."""
        claimed = dict(self.claimed)
        for candidate in candidates:
            path = candidate.subject.span.file_path
            claimed[path] = claimed.get(path, ()) + _own(candidate, self.sources)
        return self._replace(claimed=claimed)

    def ranges(self, path: str, candidate: Candidate | None = None) -> Ranges:
        """With the secret that this claim is about, however plain."""
        source = self.sources(path)
        is_its_file = candidate and candidate.subject.span.file_path == path
        more = self.claimed.get(path, ()) + (
            _own(candidate, self.sources) if candidate and is_its_file else ()
        )
        return _with(source, path, more) if source else ()

    def text_at(self, span: Span) -> str:
        source = self.sources(span.file_path)
        return _masked(source.text, self.ranges(span.file_path), *_offsets(source, span)) if source else ""

    def name_of(self, subject: Subject, candidate: Candidate) -> str | None:
        """What stands in place of a subject's text if that holds a secret."""
        path = subject.span.file_path
        source, ranges = self.sources(path), self.ranges(path, candidate)
        if not (source and candidate.is_placed):
            masked = _without_values(subject.sink_text, source, ranges)
            return masked if masked != subject.sink_text else None
        # Such a claim is also named by its words.
        words = candidate.claim.message if subject.sink_text.endswith(f" {candidate.claim.message}") else ""
        masked_words = words and _without_values(words, source, ranges)
        if not ranges and masked_words == words:
            return None
        start, end = _offsets(source, subject.span)
        if not within(ranges, start, end) and masked_words == words:
            return None
        form = form_of(_masked(source.text, ranges, start, end), path)
        label = "" if _WORD.search(form) else _label(source, ranges, subject.span)
        return f"{label} {form} {masked_words}"

    def kinds_in(self, candidate: Candidate) -> list[str]:
        """A made-up password may be rejected, and a provider's key that takes its place must not be."""
        span = candidate.subject.span
        source = self.sources(span.file_path) if is_about_a_secret(candidate.claim) else None
        return ["issued"] if source and ISSUED_KEY.search(source.text, *_offsets(source, span)) else []


def renamed(candidates: Sequence[Candidate], secrets: Secrets) -> dict[Candidate, Candidate]:
    """Each candidate whose id would derive from a secret, with an id that does not."""
    twins = defaultdict(list)
    for candidate in candidates:
        claim, subject = candidate.claim, candidate.subject
        if candidate.origin is not Origin.PERSON and (name := secrets.name_of(subject, candidate)):
            twins[candidate.claimant, claim.type, subject.span.file_path, subject.symbol, name].append(
                candidate
            )
    result = {}
    for names, alike in twins.items():
        turns = {span: turn for turn, span in enumerate(sorted({each.subject.span for each in alike}))}
        for candidate in alike:
            claim = candidate.claim.model_copy(update={"id": claim_id(*names, turns[candidate.subject.span])})
            result[candidate] = replace(candidate, claim=claim)
    return result


def is_only_about(candidate: Candidate, spans: Sequence[Span], sources: Sources) -> bool:
    """Whether each secret that this claim points out is in one of these spans."""
    place = candidate.claim.location
    if (source := sources(place.file_path)) is None:
        return False
    ranges = merged(_offsets(source, span) for span in spans)
    secrets = claimed_secrets(file_of(source.text, place.file_path), place)
    return all(within(ranges, *secret) for secret in secrets)


@lru_cache(maxsize=1 << 15)
def form_of(text: str, path: str) -> str:
    return outward_form(text, is_python=kind_of(path) == "python")


@per_file
def masked_source(source: SourceFile, ranges: Ranges) -> SourceFile | None:
    return SourceFile.of(hidden(source.text, ranges).text) if ranges else None


def _own(candidate: Candidate, sources: Sources) -> Ranges:
    place = candidate.claim.location
    source = sources(place.file_path) if candidate.is_placed and is_about_a_secret(candidate.claim) else None
    return _claimed(source, place) if source else ()


@per_file
def _claimed(source: SourceFile, place: Location) -> Ranges:
    """Those that the text does not give away by itself."""
    file = file_of(source.text, place.file_path)
    return tuple(span for span in claimed_secrets(file, place) if span not in file.credentials_between(*span))


@per_file
def _with(source: SourceFile, path: str, more: Ranges) -> Ranges:
    return tuple(merged([*file_of(source.text, path).credentials, *more]))


@per_file
def _line_starts(source: SourceFile) -> list[int]:
    return line_starts(source.text)


def _offsets(source: SourceFile, span: Span) -> Range:
    starts = _line_starts(source)
    if not 0 < span.start_line <= span.end_line <= len(starts):
        return 0, 0
    return starts[span.start_line - 1] + span.start_col, starts[span.end_line - 1] + span.end_col


def _masked(text: str, ranges: Ranges, start: int, end: int) -> str:
    return hidden(text[start:end], cut_to(ranges, start, end)).text


def _label(source: SourceFile, ranges: Ranges, span: Span) -> str:
    """The last name before a secret. All secrets look alike, so each is told by what it is given to."""
    earlier = _offsets(source, span._replace(start_line=max(span.start_line - _LABEL_LINES, 1), start_col=0))[
        0
    ]
    before = _COMMENT.sub("", _masked(source.text, ranges, earlier, _offsets(source, span)[0])[-LOOK_BACK:])
    return next((word for word in reversed(_WORD.findall(before)) if word not in _SAYS_NOTHING), "")


def _without_values(words: str, source: SourceFile | None, ranges: Ranges) -> str:
    for value in (source.text[start:end] for start, end in ranges) if source else ():
        words = words.replace(value, MASK) if value in words and is_distinctive(value) else words
    return without_credentials(words)
