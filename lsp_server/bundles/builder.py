"""Building the Evidence object: a digest for each section, and one for the whole."""

import copy
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from lsp_server.bundles.document import SectionContent
from lsp_server.bundles.section_types import InvalidEvidence, section_types, version_for
from lsp_server.contracts.base import field_problems
from lsp_server.signing.digests import digest
from lsp_server.workspace.clock import timestamp


def build_evidence(inputs: Mapping[str, Any], *, created_at: str | None = None) -> dict[str, Any]:
    """A sealed Evidence object with a section for each known type in `inputs`; other keys are ignored.

    All sections share one timestamp. Raises ValueError if an input lacks a required key, or if no
    input is of a known type.
    """
    if not isinstance(inputs, Mapping):
        raise InvalidEvidence("The inputs are not an object.", "Pass a dict of outputs by section type.")
    moment = created_at or timestamp()
    sections = [
        _sealed(kind.section_from(inputs[name], moment))
        for name, kind in section_types().items()
        if inputs.get(name) is not None
    ]
    return _finalized(sections)


def add_section(ev: dict[str, Any], section: Mapping[str, Any]) -> dict[str, Any]:
    """Add a copy of `section`, with its digest, to `ev`, and return `ev`, which must be finalized again.

    Raises ValueError if the section is malformed, or if `ev` has one of its type.
    """
    sealed = _sealed(section)
    ev["sections"] = _in_order([*_sections_of(ev), sealed])
    ev.pop("evidence_signature", None)
    return ev


def finalize_evidence(ev: dict[str, Any]) -> dict[str, Any]:
    """Sort the sections of `ev`, set its version and its digests, and return it.

    Raises ValueError if it has no sections, or a malformed one.
    """
    finalized = _finalized([_sealed(section) for section in _sections_of(ev)])
    if extra := ev.keys() - finalized.keys():
        fields = ", ".join(sorted(map(str, extra)))
        raise InvalidEvidence(f"No digest would cover {fields}.", "Move that into a section's payload.")
    ev.update(finalized)
    return ev


def _sections_of(ev: Any) -> list[dict[str, Any]]:
    sections = ev.get("sections", []) if isinstance(ev, dict) else None
    if not isinstance(sections, list) or not all(isinstance(s, dict) and "type" in s for s in sections):
        raise InvalidEvidence("This is not an Evidence object.", 'Start from {"sections": []}.')
    return sections


def _sealed(section: Any) -> dict[str, Any]:
    if not isinstance(section, Mapping):
        raise InvalidEvidence("A section must be an object.", "Pass a dict.")
    content = {key: value for key, value in section.items() if key != "section_signature"}
    try:
        SectionContent.model_validate(content)
    except ValidationError as error:
        problems = "; ".join(f"{field}: {problem}" for field, problem in field_problems(error))
        raise InvalidEvidence(
            f"The section is not valid: {problems}.",
            f"Give exactly {', '.join(SectionContent.model_fields)} (UTC, as 2025-01-31T09:00:00Z).",
        ) from None
    section_digest = digest(content)
    return copy.deepcopy(content) | {"section_signature": section_digest}


def _in_order(sections: list[dict[str, Any]]) -> list[dict[str, Any]]:
    types = [str(section["type"]) for section in sections]
    for repeated in (name for name in types if types.count(name) > 1):
        raise InvalidEvidence(f"Duplicate section type: {repeated}.", "Keep one section of each type.")
    return sorted(sections, key=lambda section: str(section["type"]))


def _finalized(sections: list[dict[str, Any]]) -> dict[str, Any]:
    if not sections:
        known = ", ".join(section_types())
        raise InvalidEvidence("The sections are empty.", f"Add at least one, of the types {known}.")
    content = {
        "evidence_version": version_for(section["type"] for section in sections),
        "sections": _in_order(sections),
    }
    return content | {"evidence_signature": digest(content)}
