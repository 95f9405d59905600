"""`evidence suggest`: what the task could do without, or what it lacks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.evidence.item import Item
from lsp_server.evidence.vocabulary import Relation, Relevance, State
from lsp_server.service.context import Context
from lsp_server.service.evidence.desk import Desk
from lsp_server.service.evidence.fields import FlowName, OptionalId
from lsp_server.service.evidence.results import ItemView
from lsp_server.service.messages import Cli, Request
from lsp_server.service.retrieval.messages import RelatedEvidence
from lsp_server.workspace.clock import now

_LOW_SCORE = 0.3
_IDLE_DAYS = 30


class SuggestRequest(Request):
    """Alone, it names evidence to turn off, but never for its score an item that an active one depends on.

    With an id, --related or --add, it finds the callers, callees, types and tests that are not yet evidence.
    Only --add changes anything.
    """

    id: Annotated[OptionalId, Cli.POSITIONAL] = Field(default=None, description="The pin to look around.")
    related: bool = Field(default=False, description="Look around the flow's task and its active pins.")
    add: bool = Field(default=False, description="Add the related code as drafts.")
    limit: int = Field(default=8, ge=1, le=100, description="The most related code to suggest.")
    flow: FlowName = None


class Suggestion(Contract):
    action: Literal["toggle_off", "archive"]
    reasons: list[str]
    evidence: ItemView


class Suggestions(RelatedEvidence):
    suggestions: list[Suggestion] = Field(description="The lowest score first.")


def suggest(context: Context, request: SuggestRequest) -> Suggestions:
    desk = Desk(context, request.flow)
    if request.id is not None or request.related or request.add:
        from lsp_server.service.retrieval.suggesting import suggest_related

        related = suggest_related(desk, request.id, request.limit, add=request.add)
        return Suggestions(**dict(related), suggestions=[])
    by_file = defaultdict(list)
    for item in desk.active:
        by_file[desk.place(item).file_path].append(item)
    found = []
    for item in desk.active:
        if reasons := list(_obsolete(desk, item)):
            found.append(Suggestion(action="archive", reasons=reasons, evidence=desk.describe(item)))
        elif any(other.state is State.ACTIVE for other in desk.collection.dependents(item)):
            continue
        elif reasons := list(_dispensable(desk, item, by_file[desk.place(item).file_path])):
            found.append(Suggestion(action="toggle_off", reasons=reasons, evidence=desk.describe(item)))
    return Suggestions(suggestions=sorted(found, key=lambda suggestion: suggestion.evidence.score))


def _obsolete(desk: Desk, item: Item) -> Iterator[str]:
    if item.anchor.file_path and desk.place(item).status == "lost":
        yield "its code is gone"
    for relation, other in desk.collection.incoming(item):
        if relation is Relation.SUPERSEDES and other.state is State.ACTIVE:
            yield f"{other.label} supersedes it"


def _dispensable(desk: Desk, item: Item, same_file: list[Item]) -> Iterator[str]:
    if wider := next((other for other in same_file if _shows(desk, other, item)), None):
        yield f"{wider.label} already shows its lines"
    score = desk.score(item)
    if score.total < _LOW_SCORE:
        yield f"its score is {score.total:.2f}: {', '.join(part.reason for part in score.parts)}"
    touched = desk.last_used(item) or item.added
    is_alone = not any(part.value for part in score.parts if part.name in ("relations", "tags"))
    if touched and is_alone and item.relevance is not Relevance.HIGH and (now() - touched).days >= _IDLE_DAYS:
        yield f"nothing ties it to the task, and it has not been assembled for {(now() - touched).days} days"


def _shows(desk: Desk, wider: Item, item: Item) -> bool:
    outer, inner = desk.place(wider).place, desk.place(item).place
    if outer is None or inner is None or wider is item:
        return False
    if outer == inner:
        return (wider.relevance.rank, -wider.rank) > (item.relevance.rank, -item.rank)
    return outer.contains(inner) and wider.relevance.rank >= item.relevance.rank
