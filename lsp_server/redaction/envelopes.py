"""Masking an envelope before it leaves the process."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import BaseModel

from lsp_server.contracts.claims import Evidence, EvidenceKind, Location
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.settings import BundleSettings, EvidenceMode
from lsp_server.contracts.spans import Span
from lsp_server.redaction.files import file_of
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masker import Masker
from lsp_server.redaction.reported import Reported

_Model = TypeVar("_Model", bound=BaseModel)

# Names and digests that we made. They look random, and other things refer to them.
_IDENTIFIERS = frozenset(
    {"id", "claim_ids", "request_id", "replay_ref", "resume_token", "snapshot_id", "file_path"}
    | {"type", "claimants", "provenance", "matched_policy_id", "evidence_ref", "metrics"}
)


def mask_envelope(
    envelope: ResultEnvelope,
    settings: BundleSettings,
    text_of: Callable[[str], str | None],
    *,
    evidence_mode: EvidenceMode | None = None,
    reported: Iterable[Reported] = (),
    files: Iterable[tuple[str, str]] = (),
) -> ResultEnvelope:
    """`text_of` gives a file's whole text as it was analysed, or None. `files` may hold more secrets."""
    masker, text_of = Masker.of(settings, reported), cache(text_of)
    for claim in envelope.claims:
        if text := text_of(claim.location.file_path):
            masker.learn_claim(claim, text)
    # Many paths pass through the same few places, so each step below is done once for each.
    places = [entry.location for entry in envelope.claims] + [e.location for e in envelope.evidences]
    for path, first, last in dict.fromkeys((one.file_path, one.start_line, one.end_line) for one in places):
        if text := text_of(path):
            masker.learn(text, first, last, path)
    said = [claim.suppression_reason or "" for claim in envelope.claims]
    # A route's path may be built from a constant of another file.
    said += [route for claim in envelope.claims for route in claim.routes]
    said += [evidence.note for evidence in envelope.evidences if evidence.path_index is None]
    shown = dict.fromkeys([*said, *(evidence.content for evidence in envelope.evidences)])
    masker.learn_about("\n".join(shown), files)
    is_withheld, prose = cache(partial(is_forbidden, settings=settings)), masker.memoised(masker.text)

    @masker.memoised
    def content(text: str, kind: EvidenceKind, span: Span) -> str:
        if not text or is_withheld(span.file_path):
            return ""
        masked = _content_within_file(text, kind, span, text_of(span.file_path), masker)
        # The stricter of the two holds: a request cannot ask for code that the settings withhold.
        if "ref_only" in (evidence_mode, settings.evidence_mode):
            return "sha256:" + hashlib.sha256(masked.encode("utf-8", "replace")).hexdigest()
        return masked

    safe_places: dict[Span, Location] = {}

    def placed(place: Location, span: Span | None = None) -> Location:
        if (span := span or place.span) not in safe_places:
            file_text = text_of(place.file_path)
            safe_places[span] = masker.place(file_text, place) if file_text else place
        return safe_places[span]

    def masked_evidence(each: Evidence) -> Evidence:
        span = each.location.span
        safe = content(each.content, each.kind, span), prose(each.note), placed(each.location, span)
        if safe == (each.content, each.note, each.location):
            return each
        return each.model_copy(update=dict(zip(("content", "note", "location"), safe, strict=True)))

    evidences = list(map(masked_evidence, envelope.evidences))
    rest = _masked_fields(envelope.model_copy(update={"evidences": []}), masker, prose, placed)
    metrics = rest.metrics | {"masked": masker.count}
    return rest.model_copy(update={"evidences": evidences, "metrics": metrics})


def _masked_fields(
    model: _Model, masker: Masker, prose: Callable[[str], str], placed: Callable[[Location], Location]
) -> _Model:
    """The model with all its prose and its places masked, at any depth."""

    def masked(value: Any) -> Any:
        if type(value) is str:
            return prose(value)
        if isinstance(value, BaseModel):
            return (
                placed(value) if isinstance(value, Location) else _masked_fields(value, masker, prose, placed)
            )
        if isinstance(value, list):
            return list(map(masked, value))
        return masker.value(value) if isinstance(value, dict) else value

    return model.model_copy(update={name: masked(value) for name, value in model if name not in _IDENTIFIERS})


def _content_within_file(
    content: str, kind: EvidenceKind, place: Span, file_text: str | None, masker: Masker
) -> str:
    body = content.rstrip("\n")
    if file_text is not None:
        low, high = file_of(file_text, place.file_path).span(place.start_line, place.end_line)
        stated = low + place.start_col
        start = stated if file_text.startswith(body, stated, high) else file_text.find(body, low, high)
        if start >= 0:
            masked = masker.part(file_text, start, start + len(body), place.file_path).text
            return masked + content[len(body) :]
    return masker.diff(content, place.file_path) if kind is EvidenceKind.DIFF else masker.text(content)
