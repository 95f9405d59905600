"""The types of section, which are rows of `policy/sections.toml`."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from lsp_server.contracts.errors import ClaimantError
from lsp_server.signing.digests import digest
from lsp_server.workspace.resources import shipped


class InvalidEvidence(ClaimantError, ValueError):
    """An input, a section or a bundle does not have the form that the builder needs."""


@dataclass(frozen=True)
class SectionType:
    name: str
    row: Mapping[str, Any]

    @property
    def is_ours(self) -> bool:
        return bool(self.row["source"] == "claimant")

    def section_from(self, given: Any, created_at: str) -> dict[str, Any]:
        """The six fields of a section, from an engine's output."""
        if not isinstance(given, Mapping):
            raise InvalidEvidence(f"The input for {self.name} is not an object.", "Pass a dict.")
        version_keys, digest_keys = self.row.get("version_from", []), self.row.get("digest_from", [])
        missing = [key for key in self.row.get("required", []) if key not in given]
        missing += [keys[0] for keys in (version_keys, digest_keys) if keys and given.keys().isdisjoint(keys)]
        if missing:
            raise InvalidEvidence(
                f"The input for {self.name} lacks required keys: {', '.join(missing)}.", "Add them."
            )
        others = [key for key in given if key not in version_keys and key not in digest_keys]
        return {
            "type": self.name,
            "engine_version": _first(given, version_keys) if version_keys else self.row["version"],
            "engine_signature": _first(given, digest_keys) if digest_keys else digest(self.row),
            "source": self.row["source"],
            "payload": {key: given[key] for key in self.row.get("payload", others) if key in given},
            "created_at": created_at,
        }


def _first(given: Mapping[str, Any], keys: list[str]) -> Any:
    return next(given[key] for key in keys if key in given)


@cache
def section_types() -> dict[str, SectionType]:
    rows = tomllib.loads((shipped("policy") / "sections.toml").read_text("utf-8"))["types"]
    return {name: SectionType(name, row) for name, row in rows.items()}


def known_versions() -> list[str]:
    """Oldest first."""
    return list(dict.fromkeys(kind.row["since"] for kind in section_types().values()))


def version_for(types: Iterable[str]) -> str:
    """The oldest `evidence_version` that allows all these types."""
    return max((str(section_types()[name].row["since"]) for name in types), key=known_versions().index)
