"""`evidence list` and `find`."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from lsp_server.anchors.anchor import Status
from lsp_server.contracts.base import Result
from lsp_server.contracts.errors import Cancelled, ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.filters import Filter
from lsp_server.evidence.item import Item
from lsp_server.evidence.query import parse_query
from lsp_server.evidence.results import ItemView, ProblemView
from lsp_server.evidence.searching import matching
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import RelevanceName, State, TypeName
from lsp_server.operations.evidence.fields import AllFlows, FlowName, Listed, OptionalId, Tags
from lsp_server.operations.request import Cli, Metavar, Request
from lsp_server.session import Session
from lsp_server.workspace.wording import counted


class ListRequest(Request):
    """An item must pass every filter. A filter with several values takes any of them."""

    by_type: Annotated[list[TypeName], Listed, Cli.COMMA_SEPARATED] = Field([], description="Only this type.")
    by_tag: Tags = Field(None, description="Only items with this tag.")
    by_relevance: Annotated[list[RelevanceName], Listed, Cli.COMMA_SEPARATED] = Field(
        [], description="Only this relevance."
    )
    related_to: OptionalId = Field(None, description="Only items with a relation to or from this one.")
    active: bool = Field(False, description="Only active items.")
    inactive: bool = Field(False, description="Only items that are toggled off.")
    state: Annotated[list[State], Listed, Cli.COMMA_SEPARATED] = Field(
        [], description="Only this state. Deleted items are shown only when asked for."
    )
    status: Annotated[list[Status], Listed, Cli.COMMA_SEPARATED] = Field(
        [], description="Only pins like this."
    )
    file: Annotated[str | None, Cli.PATH, Metavar("PATH")] = Field(
        None, description="Only pins in this file or folder."
    )
    by_score: bool = Field(False, description="Sort by relevance score, in place of their order.")
    tokens: bool = Field(False, description="Say what each item and the whole prompt cost.")
    flow: FlowName = None
    all_flows: AllFlows = False


class FindRequest(Request):
    """A word is a tag, or a relevance. a+b needs both, a|b either, and brackets group.

    Fields: type:NAME, relevance:LEVEL, state:NAME, tag:NAME, file:PATH. Text in double quotes, or several
    words together, is looked for in justifications, notes, headings and file names. So is a word that
    finds nothing as a tag.
    """

    query: Annotated[str, Cli.POSITIONAL] = Field(
        description='Such as auth+bug, type:bug_investigation or "token validation".'
    )
    flow: FlowName = None
    all_flows: AllFlows = False


class Listing(Result):
    evidence: list[ItemView]
    flow: str | None = Field(description="The current flow, or the one asked for.")
    flow_title: str | None = None
    problems: list[ProblemView] = Field(description="Files that are left out, and fields that are ignored.")
    total_tokens: int | None = Field(default=None, description="Of the active items listed, where asked for.")
    prompt_tokens: int | None = Field(
        default=None, description="Of the flow's whole prompt, where asked for."
    )
    budget: int | None = Field(default=None, description="From the settings, where tokens were asked for.")
    notes: list[str] = []


def list_items(session: Session, request: ListRequest, reporter: Reporter) -> Listing:
    view = session.collection(request.flow, all_flows=request.all_flows)
    states = {*request.state, *[State.ACTIVE] * request.active, *[State.INACTIVE] * request.inactive}
    wanted = Filter(types=request.by_type, tags=request.by_tag or ())
    items = [
        item
        for item in [*view.items, *(view.deleted if State.DELETED in states else ())]
        if wanted.matches(item)
        and (not states or item.state in states)
        and (not request.by_relevance or item.relevance in request.by_relevance)
    ]
    if request.related_to is not None:
        subject = view.collection.named(request.related_to)
        near = {
            other.uid for _, other in (*view.collection.related(subject), *view.collection.incoming(subject))
        }
        items = [item for item in items if item.uid in near]
    if request.status:
        items = [item for item in items if view.place(item).status in request.status]
    if request.file is not None:
        folder = f"{session.workspace.relative(request.file)}/".removeprefix("./")
        items = [i for i in items if f"{view.place(i).file_path or i.anchor.file_path}/".startswith(folder)]
    if request.by_score:
        items.sort(key=lambda item: -view.score(item).total)
    listing = _listing(view, items, reporter, tokens=request.tokens)
    return _with_real_costs(session, request.flow, listing, reporter) if request.tokens else listing


def _with_real_costs(session: Session, flow: str | None, listing: Listing, reporter: Reporter) -> Listing:
    """An item that no assembly would lay out keeps the count of its code and its reason."""
    from lsp_server.bundles.flow import measure_flow
    from lsp_server.bundles.inputs import AssemblyOptions, shaping_settings
    from lsp_server.bundles.material import Choice

    settings, view = session.workspace.settings, session.collection(flow)
    listing = listing.model_copy(update={"budget": settings.token_budget, "prompt_tokens": 0})
    options = AssemblyOptions(Choice(budget=settings.token_budget), shaping_settings(settings))
    try:
        size = measure_flow(view, session.checker, options, reporter) if view.active else None
    except Cancelled:
        raise
    except ClaimantError as error:
        return listing.model_copy(update={"prompt_tokens": None, "notes": [*listing.notes, error.message]})
    if size is None:
        return listing
    views = [
        one.model_copy(
            update={"tokens": size.by_item.get(one.uid, one.tokens), "left_out": size.left_out.get(one.uid)}
        )
        for one in listing.evidence
    ]
    total = sum(one.tokens or 0 for one in views if one.state is State.ACTIVE)
    return listing.model_copy(update={"evidence": views, "total_tokens": total, "prompt_tokens": size.tokens})


def find(session: Session, request: FindRequest, reporter: Reporter) -> Listing:
    view = session.collection(request.flow, all_flows=request.all_flows)
    items, notes = matching(view, view.items, parse_query(request.query)), []
    wider = matching(view, view.items, parse_query(request.query, words_as_text=True))
    if not items:
        items = wider
    elif (more := len(wider) - len(items)) > 0:
        having = counted(more, "other item has", "other items have")
        notes.append(f"{having} that as text. To search the text, write text: before a word.")
    return _listing(view, items, reporter, notes=notes)


def _listing(
    view: CollectionView,
    items: Iterable[Item],
    reporter: Reporter,
    *,
    tokens: bool = False,
    notes: Iterable[str] = (),
) -> Listing:
    views = []
    for item in items:
        reporter.checkpoint()
        views.append(view.describe(item, tokens=tokens))
    shared = [
        f"{len(group)} items have the id {group[0].evidence_id}."
        + view.advice("`claimant evidence refresh` renumbers them.", "Refresh the pins to renumber them.")
        for group in view.collection.shared_ids
    ]
    elsewhere = len(view.collection.items) - len(view.items)
    others = (
        [f"Other flows have {counted(elsewhere, 'item')}." + view.advice("See them with --all-flows.")]
        if elsewhere
        else []
    )
    return Listing(
        evidence=views,
        flow=view.flow_slug,
        flow_title=view.masked(view.flow.title) if view.flow else None,
        problems=list(map(ProblemView.of, view.problems)),
        total_tokens=sum(each.tokens or 0 for each in views if each.state is State.ACTIVE)
        if tokens
        else None,
        notes=[*notes, *shared, *others],
    )
