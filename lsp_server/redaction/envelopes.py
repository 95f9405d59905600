"""Masking an envelope before it leaves the process."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

from lsp_server.contracts.claims import Evidence, EvidenceKind, Location
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.settings import BundleSettings, EvidenceMode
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
    for place in [entry.location for entry in envelope.claims] + [e.location for e in envelope.evidences]:
        if text := text_of(place.file_path):
            masker.learn(text, place.start_line, place.end_line, place.file_path)
    said = [claim.suppression_reason or "" for claim in envelope.claims]
    masker.learn_about("\n".join([*said, *(evidence.content for evidence in envelope.evidences)]), files)

    def content(evidence: Evidence) -> str:
        path = evidence.location.file_path
        if not evidence.content or is_forbidden(path, settings):
            return ""
        masked = _content_within_file(evidence, text_of(path), masker)
        # The stricter of the two holds: a request cannot ask for code that the settings withhold.
        if "ref_only" in (evidence_mode, settings.evidence_mode):
            return "sha256:" + hashlib.sha256(masked.encode("utf-8", "replace")).hexdigest()
        return masked

    @cache
    def placed(place: Location) -> Location:
        file_text = text_of(place.file_path)
        return masker.place(file_text, place) if file_text else place

    evidences = [
        each.model_copy(
            update={
                "content": content(each),
                "note": masker.text(each.note),
                "location": placed(each.location),
            }
        )
        for each in envelope.evidences
    ]
    rest = _masked_fields(envelope.model_copy(update={"evidences": []}), masker, placed)
    metrics = rest.metrics | {"masked": masker.count}
    return rest.model_copy(update={"evidences": evidences, "metrics": metrics})


def _masked_fields(model: _Model, masker: Masker, placed: Callable[[Location], Location]) -> _Model:
    """The model with all its prose and its places masked, at any depth."""

    def masked(value: Any) -> Any:
        if type(value) is str:
            return masker.text(value)
        if isinstance(value, BaseModel):
            return placed(value) if isinstance(value, Location) else _masked_fields(value, masker, placed)
        if isinstance(value, list):
            return list(map(masked, value))
        return masker.value(value) if isinstance(value, dict) else value

    return model.model_copy(update={name: masked(value) for name, value in model if name not in _IDENTIFIERS})


def _content_within_file(evidence: Evidence, file_text: str | None, masker: Masker) -> str:
    place, body = evidence.location, evidence.content.rstrip("\n")
    if file_text is not None:
        low, high = file_of(file_text, place.file_path).span(place.start_line, place.end_line)
        stated = low + place.start_col
        start = stated if file_text.startswith(body, stated, high) else file_text.find(body, low, high)
        if start >= 0:
            masked = masker.part(file_text, start, start + len(body), place.file_path).text
            return masked + evidence.content[len(body) :]
    if evidence.kind is EvidenceKind.DIFF:
        return masker.diff(evidence.content, place.file_path)
    return masker.text(evidence.content)
