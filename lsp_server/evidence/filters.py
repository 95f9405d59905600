"""Choosing items by their type, tags and relevance."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsp_server.evidence.item import Item
from lsp_server.evidence.vocabulary import EvidenceType, Relevance


@dataclass(frozen=True)
class Filter:
    """An item must pass every part that is given, and any one member of a part."""

    types: Sequence[EvidenceType] = ()
    tags: Sequence[str] = ()
    exclude_tags: Sequence[str] = ()
    min_relevance: Relevance | None = None

    def matches(self, item: Item) -> bool:
        return (
            (not self.types or item.evidence_type in self.types)
            and (not self.tags or any(map(item.has_tag, self.tags)))
            and not any(map(item.has_tag, self.exclude_tags))
            and (self.min_relevance is None or item.relevance.rank >= self.min_relevance.rank)
        )
