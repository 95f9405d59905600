"""How much an item matters to the task, from 0 to 1."""

from datetime import datetime
from typing import NamedTuple

from lsp_server.evidence.collection import Collection
from lsp_server.evidence.flows import Flow
from lsp_server.evidence.item import Item
from lsp_server.evidence.vocabulary import Relation, Relevance, State
from lsp_server.workspace.wording import counted

_LEVELS = {Relevance.HIGH: 1.0, Relevance.MEDIUM: 0.6, Relevance.LOW: 0.2}
_ENOUGH_RELATIONS = 4
_ENOUGH_TAGS = 2
_HALF_LIFE_DAYS = 14


class Part(NamedTuple):
    name: str
    weight: float
    value: float
    reason: str


class Score(NamedTuple):
    total: float
    parts: tuple[Part, ...]


def score(collection: Collection, item: Item, flow: Flow | None, recency: Part | None) -> Score:
    """Without `recency`, the score is the same in every clone and on every day."""
    parts = (
        Part("relevance", 0.5, _LEVELS[item.relevance], f"set to {item.relevance}"),
        _relations(collection, item),
        *([recency] if recency else []),
        _tags(item, flow),
    )
    return Score(round(sum(part.weight * part.value for part in parts), 3), parts)


def recency_of(last_used: datetime | None, now: datetime) -> Part:
    if last_used is None:
        return Part("recency", 0.15, 0, "never assembled")
    days = max((now - last_used).days, 0)
    when = f"{counted(days, 'day')} ago" if days else "today"
    return Part("recency", 0.15, round(0.5 ** (days / _HALF_LIFE_DAYS), 3), f"last assembled {when}")


def _relations(collection: Collection, item: Item) -> Part:
    pointing = {
        other.uid
        for relation, other in collection.incoming(item)
        if other.state is State.ACTIVE and relation is not Relation.SUPERSEDES
    }
    reason = f"named by {counted(len(pointing), 'active item')}"
    return Part("relations", 0.2, min(len(pointing) / _ENOUGH_RELATIONS, 1), reason)


def _tags(item: Item, flow: Flow | None) -> Part:
    if flow is None:
        return Part("tags", 0.15, 0, "there is no current flow")
    shared = [tag for tag in item.tags if tag.casefold() in flow.topics]
    reason = f"shares {', '.join(shared) or 'no tag'} with the flow"
    return Part("tags", 0.15, min(len(shared) / _ENOUGH_TAGS, 1), reason)
