"""Other claimants' statements as claims: placed in the code as it is now, and graded by who made them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from lsp_server.anchors.sightings import find_quote, fitted, follow, text_at
from lsp_server.claims.claimants.candidate import PRIOR_CONFIDENCE, Candidate, Origin, location_of
from lsp_server.claims.claimants.identity import claim_id
from lsp_server.claims.claimants.reports.bandit_spans import password_within
from lsp_server.claims.claimants.rules import cwe_of, is_refutable
from lsp_server.contracts.claims import Claim, Location, ProofObligation
from lsp_server.contracts.grades import Basis
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.contracts.submissions import OutsideClaim, OutsideStep, Refutable, Sighting
from lsp_server.engine.api import Subject
from lsp_server.redaction.claimed import is_about_a_secret, without_quoted_secret
from lsp_server.workspace.snapshot import SourceFile
from lsp_server.workspace.text import squeezed

Sources = Callable[[str], SourceFile | None]

_GRADES = {
    "person": (Origin.PERSON, Basis.INFERRED),
    "tool": (Origin.TOOL, Basis.HEURISTIC),
    "model": (Origin.MODEL, Basis.UNKNOWN),
}


class _Place(NamedTuple):
    span: Span
    void: str | None = None
    doubt: str = ""


def outside_candidate(
    said: OutsideClaim, sources: Sources, subject_at: Callable[[Span], Subject]
) -> Candidate:
    origin, basis = _GRADES[said.kind]
    span, void, doubt = _place(said, sources(said.location.file_path))
    is_placed = void is None and span.start_line > 0 and not said.is_unread
    words, marked = said.quote or said.message, span
    if is_about_a_secret(said):
        span = _meant(said, span, sources(span.file_path)) if is_placed else span
        message = without_quoted_secret(said.message, f"{said.claimant} {span.file_path}")
        said = said.model_copy(update={"message": message, "quote": ""})
        # With no code to look at, nothing later could tell that the columns give a secret's length.
        span = span if is_placed else span._replace(end_col=0)
    # What has no code to be named by is named by its words.
    subject = (
        subject_at(span)
        if is_placed
        else Subject(span, "", said.quote or said.message, span.start_line * said.is_unread)
    )
    reported = None
    if is_placed and span != marked:
        reported = subject_at(marked)
    elif not is_placed and words != subject.sink_text:
        reported = replace(subject, sink_text=words)
    if said.kind != "tool" and not cwe_of(said.type):
        # A free-form type does not say what is wrong, so two such claims on one span are two matters.
        subject = replace(subject, sink_text=f"{subject.sink_text} {said.message}")
    if void is None and said.silenced:
        void = f"Ignored: {said.silenced}"
    doubts = [text for text in (said.doubt, doubt) if text]
    prior = PRIOR_CONFIDENCE[basis]
    claim = Claim(
        id=said.id
        or claim_id(
            said.claimant, said.type, span.file_path, subject.symbol, subject.sink_text, subject.ordinal
        ),
        type=said.type,
        severity=said.severity,
        confidence=prior if said.confidence is None else min(prior, said.confidence),
        confidence_basis=basis,
        proof_obligation=ProofObligation(unknowns=doubts),
        location=location_of(span),
        message=said.message,
        cwe=said.cwe,
        claimants=[said.claimant],
        claimed_basis=said.claimed_basis,
    )
    paths = [_path_now(steps, sources) for steps in said.paths] if is_placed else []
    return Candidate(
        claim,
        origin,
        subject,
        paths=tuple(path for path in paths if path),
        refutable=said.refutable if is_refutable(said.type) and not doubts else Refutable.NEVER,
        void=void,
        is_placed=is_placed,
        reported=reported,
    )


def location_now(said: OutsideClaim, source: SourceFile) -> Location | None:
    span, void, _ = _place(said, source)
    return None if void else location_of(_meant(said, span, source))


def _meant(said: OutsideClaim, span: Span, source: SourceFile | None) -> Span:
    if source and said.claimant in ("bandit:B106", "bandit:B107"):
        return password_within(span, said.message, source) or span
    return span


def plain_subject(span: Span, source: SourceFile) -> Subject:
    """The subject at a span of a file that the engine does not parse."""
    text = text_at(span, source)
    before = text_at(Span(span.file_path, 1, 0, span.start_line, span.start_col), source)
    return Subject(span, "", squeezed(text), before.count(text) if text else 0)


def _place(said: OutsideClaim, source: SourceFile | None) -> _Place:
    span = said.location.span
    if said.outdated:
        return _Place(span, f"Outdated: {said.outdated}")
    if said.kind == "model":
        return _quoted_place(said.quote, span, source)
    if not span.start_line or said.is_unread:
        return _Place(span)
    if source is None:
        return _Place(span, f"Outdated: the workspace has no text file {span.file_path}")
    now = _span_now(span, said.sighting, source)
    return _Place(now) if now else _Place(span, "Outdated: the code has changed since it was reported")


def _quoted_place(quote: str, stated: Span, source: SourceFile | None) -> _Place:
    if not quote.strip():
        return _Place(stated, "Ungrounded: the model quoted no code")
    if source is None:
        return _Place(stated, f"Ungrounded: the workspace has no text file {stated.file_path}")
    places = find_quote(quote, stated.file_path, source)
    if not places:
        return _Place(stated, f"Ungrounded: the quoted code is not in {stated.file_path}")

    def distance(place: Span) -> int:
        return max(0, place.start_line - stated.end_line, stated.start_line - place.end_line)

    nearest = min(places, key=distance)
    if len(places) == 1 or sum(not distance(place) for place in places) == 1:
        return _Place(nearest)
    return _Place(nearest, doubt="The quoted code occurs more than once, and its line does not tell which.")


def _span_now(span: Span, sighting: Sighting | None, source: SourceFile) -> Span | None:
    followed = follow(span, sighting, source) if sighting else span
    return followed and fitted(followed, source)


def _path_now(steps: list[OutsideStep], sources: Sources) -> tuple[PathStep, ...]:
    """Empty where any step is gone, since the rest would be a path that nobody claimed."""
    path = []
    for step in steps:
        source = sources(step.location.file_path)
        span = _span_now(step.location.span, step.sighting, source) if source else None
        if span is None:
            return ()
        path.append(PathStep(span, step.note))
    return tuple(path)
