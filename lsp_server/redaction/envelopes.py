"""Masking an envelope before it leaves the process."""

import hashlib
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

from lsp_server.contracts.claims import Evidence
from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.settings.bundles import BundleSettings, EvidenceMode
from lsp_server.redaction.forbidden import is_forbidden
from lsp_server.redaction.masker import Masker, blank_out

_Model = TypeVar("_Model", bound=BaseModel)

# Names and digests that we made. They look random, and other things refer to them.
_IDENTIFIERS = frozenset(
    {"id", "claim_ids", "request_id", "replay_ref", "resume_token", "snapshot_id", "file_path"}
    | {"type", "claimants", "provenance", "location", "matched_policy_id", "evidence_ref", "metrics"}
)


def mask_envelope(
    envelope: ResultEnvelope,
    settings: BundleSettings,
    text_of: Callable[[str], str | None],
    *,
    evidence_mode: EvidenceMode | None = None,
) -> ResultEnvelope:
    """`text_of` gives a file's whole text as it was analysed, or None."""
    masker, text_of = Masker.of(settings), cache(text_of)
    for claim in envelope.claims:
        if text := text_of(claim.location.file_path):
            masker.learn_claim(claim, text)
    for place in [entry.location for entry in envelope.claims] + [e.location for e in envelope.evidences]:
        if text := text_of(place.file_path):
            masker.learn(text, place.start_line, place.end_line, place.file_path)

    def content(evidence: Evidence) -> str:
        path = evidence.location.file_path
        if not evidence.content or is_forbidden(path, settings):
            return ""
        masked = _content_within_file(evidence, text_of(path), masker)
        # The stricter of the two holds: a request cannot ask for code that the settings withhold.
        if "ref_only" in (evidence_mode, settings.evidence_mode):
            return "sha256:" + hashlib.sha256(masked.encode("utf-8", "replace")).hexdigest()
        return masked

    evidences = [
        evidence.model_copy(update={"content": content(evidence), "note": masker.text(evidence.note)})
        for evidence in envelope.evidences
    ]
    rest = mask_fields(envelope.model_copy(update={"evidences": []}), masker)
    return rest.model_copy(
        update={"evidences": evidences, "metrics": rest.metrics | {"masked": masker.count}}
    )


def mask_fields(model: _Model, masker: Masker) -> _Model:
    """The model with all its prose masked, at any depth."""
    fields = {name: value for name, value in model if name not in _IDENTIFIERS}
    return model.model_copy(update={name: _masked(value, masker) for name, value in fields.items()})


def _masked(value: Any, masker: Masker) -> Any:
    if type(value) is str:
        return masker.text(value)
    if isinstance(value, BaseModel):
        return mask_fields(value, masker)
    if isinstance(value, list):
        return [_masked(member, masker) for member in value]
    return masker.value(value) if isinstance(value, dict) else value


def _content_within_file(evidence: Evidence, file_text: str | None, masker: Masker) -> str:
    place, content = evidence.location, evidence.content
    if file_text is None:
        return masker.text(content)
    original = Masker(secrets=False).lines(file_text, place.start_line, place.end_line)
    body = content.rstrip("\n")
    start = place.start_col if original.startswith(body, place.start_col) else original.find(body)
    if start < 0:
        return masker.text(content)
    ranges = masker.excerpt(file_text, place.start_line, place.end_line, place.file_path).ranges
    end = start + len(body)
    inside = [(max(a, start) - start, min(b, end) - start) for a, b in ranges if a < end and b > start]
    masker.count -= len(ranges) - len(inside)
    return blank_out(content, inside)
