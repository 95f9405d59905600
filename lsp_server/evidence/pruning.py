"""Finding the evidence that a task could do without."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from lsp_server.contracts.base import Contract
from lsp_server.evidence.item import Item
from lsp_server.evidence.results import ItemView
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import Relation, Relevance, State
from lsp_server.workspace.clock import now

_LOW_SCORE = 0.3
_IDLE_DAYS = 30


class Suggestion(Contract):
    action: Literal["toggle_off", "archive"]
    reasons: list[str]
    evidence: ItemView


def dispensable_items(view: CollectionView) -> list[Suggestion]:
    """The lowest score first."""
    by_file = defaultdict(list)
    for item in view.active:
        by_file[view.place(item).file_path].append(item)
    found = []
    for item in view.active:
        if reasons := list(_obsolete(view, item)):
            found.append(Suggestion(action="archive", reasons=reasons, evidence=view.describe(item)))
        elif any(other.state is State.ACTIVE for other in view.collection.dependents(item)):
            continue
        elif reasons := list(_dispensable(view, item, by_file[view.place(item).file_path])):
            found.append(Suggestion(action="toggle_off", reasons=reasons, evidence=view.describe(item)))
    return sorted(found, key=lambda suggestion: suggestion.evidence.score)


def _obsolete(view: CollectionView, item: Item) -> Iterator[str]:
    if item.anchor.file_path and view.place(item).status == "lost":
        yield f"its code is gone from {item.anchor.file_path}"
    for relation, other in view.collection.incoming(item):
        if relation is Relation.SUPERSEDES and other.state is State.ACTIVE:
            yield f"{view.named(other)} supersedes it"


def _dispensable(view: CollectionView, item: Item, same_file: list[Item]) -> Iterator[str]:
    if wider := next((other for other in same_file if _shows(view, other, item)), None):
        yield f"{view.named(wider)} already shows its lines"
    score = view.score(item)
    if score.total < _LOW_SCORE:
        yield f"its score is {score.total:.2f}: {', '.join(part.reason for part in score.parts)}"
    touched = view.last_used(item) or item.added
    is_alone = not any(part.value for part in score.parts if part.name in ("relations", "tags"))
    if touched and is_alone and item.relevance is not Relevance.HIGH and (now() - touched).days >= _IDLE_DAYS:
        yield f"nothing ties it to the task, and it has not been assembled for {(now() - touched).days} days"


def _shows(view: CollectionView, wider: Item, item: Item) -> bool:
    outer, inner = view.place(wider).place, view.place(item).place
    if outer is None or inner is None or wider is item:
        return False
    if outer == inner:
        return (wider.relevance.rank, -wider.rank) > (item.relevance.rank, -item.rank)
    return outer.contains(inner) and wider.relevance.rank >= item.relevance.rank
