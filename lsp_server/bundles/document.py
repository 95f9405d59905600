"""The closed schema of `bundle.json`."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import ConfigDict, Field, field_validator

from lsp_server.bundles.section_types import section_types
from lsp_server.contracts.base import Contract

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


def _list_the_types(schema: dict[str, Any]) -> None:
    schema["enum"] = list(section_types())


class SectionContent(Contract):
    """What a section's digest covers."""

    model_config = ConfigDict(strict=True)

    type: str = Field(json_schema_extra=_list_the_types)
    engine_version: str = Field(min_length=1)
    engine_signature: Digest
    source: str = Field(min_length=1)
    payload: dict[str, Any]
    created_at: str = Field(pattern=r"^\d{4}-\d{2}-\d{2}T\d{2}:\d{2}:\d{2}Z$")

    @field_validator("type")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in section_types():
            raise ValueError(f"{name[:60]!r} is not one of {', '.join(section_types())}")
        return name

    @field_validator("created_at")
    @classmethod
    def _is_a_real_time(cls, moment: str) -> str:
        datetime.fromisoformat(moment)
        return moment


class Section(SectionContent):
    """One part of a bundle."""

    section_signature: Digest = Field(description="SHA-256 of the RFC 8785 form of the other six fields.")


class Bundle(Contract):
    """A sealed bundle. Its sections are sorted by type, and no type occurs twice."""

    model_config = ConfigDict(strict=True, title="evidence")

    evidence_version: str = Field(min_length=1)
    evidence_signature: Digest = Field(description="SHA-256 of the RFC 8785 form of the other two fields.")
    sections: list[Section] = Field(min_length=1)

    def payload(self, section_type: str) -> dict[str, Any] | None:
        return next((section.payload for section in self.sections if section.type == section_type), None)
