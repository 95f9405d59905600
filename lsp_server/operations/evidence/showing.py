"""`evidence why`, `related`, `context`, `diff` and `graph`."""

from typing import Literal

from pydantic import Field

from lsp_server.anchors.anchor import Status
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence import drawing
from lsp_server.evidence.graph import cycles
from lsp_server.evidence.item import Item
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.results import ItemView
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import Relation
from lsp_server.operations.evidence.fields import AllFlows, FlowName, Id
from lsp_server.operations.request import Request
from lsp_server.session import Session

Style = Literal["tree", "mermaid", "dot"]


class ItemRequest(Request):
    id: Id


class Justification(Result):
    evidence_id: str
    uid: str
    title: str
    justification: str
    context_note: str


class Neighbour(Contract):
    relation: Relation
    direction: Literal["outgoing", "incoming"]
    evidence: ItemView


class Neighbourhood(Result):
    subject: ItemView
    related: list[Neighbour]


class ScorePart(Contract):
    name: str
    weight: float
    value: float = Field(description="From 0 to 1. The score is the sum of each weight times its value.")
    reason: str


class ItemContext(ItemView, Result):
    text: str = Field(description="The code as it is now, masked. Empty if the pin has no place.")
    stored_text: str
    diff: str = Field(description="From the stored code to the present, if the pin has changed.")
    notes: str = Field(description="What people wrote in the file beside its fields.")
    score_parts: list[ScorePart]
    related: list[Neighbour]


class Comparison(Result):
    title: str
    status: Status
    file_path: str = Field(description="Where the code is now, or else where it was last.")
    start_line: int
    language: str
    before: str = Field(description="The code as it was pinned, masked.")
    after: str | None = Field(description="The code as it is now, masked. Null if the pin has no place.")
    diff: str = Field(description="Unified. Empty unless the pin has changed.")


class GraphRequest(Request):
    format: Style = Field(default="tree", description="How to draw it.")
    style: Style | None = Field(default=None, description="The same, for the `drawing` of a JSON result.")
    flow: FlowName = None
    all_flows: AllFlows = False


class Graph(Result):
    nodes: list[drawing.Node]
    edges: list[drawing.Edge]
    cycles: list[list[str]] = Field(
        description="The ids on each cycle of `depends_on` that a merge has made."
    )
    style: Style
    drawing: str


def why(session: Session, request: ItemRequest, reporter: Reporter) -> Justification:
    view = session.collection()
    item = view.collection.named(request.id)
    return Justification(**view.describe(item).model_dump(include=set(Justification.model_fields)))


def related(session: Session, request: ItemRequest, reporter: Reporter) -> Neighbourhood:
    view = session.collection()
    item = view.collection.named(request.id)
    return Neighbourhood(subject=view.describe(item), related=_neighbours(view, item))


def show_context(session: Session, request: ItemRequest, reporter: Reporter) -> ItemContext:
    view = session.collection()
    item, pinner = view.collection.named(request.id), Pinner(view)
    placement = view.place(item)
    return ItemContext(
        **dict(view.describe(item)),
        text=pinner.shown(item, placement),
        stored_text=pinner.stored(item),
        diff=pinner.diff(item, placement) if placement.status is Status.CHANGED else "",
        notes=view.masked(item.notes),
        score_parts=[ScorePart(**part._asdict()) for part in view.score(item).parts],
        related=_neighbours(view, item),
    )


def diff(session: Session, request: ItemRequest, reporter: Reporter) -> Comparison:
    view = session.collection()
    item, pinner = view.collection.named(request.id), Pinner(view)
    placement = view.place(item)
    place = placement.place or item.anchor.place
    return Comparison(
        title=f"{view.named(item)}: as pinned, and now",
        status=placement.status,
        file_path=place.file_path,
        start_line=place.start_line,
        language=item.language,
        # The present code first: it may show a secret that the stored code has too.
        after=pinner.shown(item, placement) if placement.place else None,
        before=pinner.stored(item),
        diff=pinner.diff(item, placement) if placement.status is Status.CHANGED else "",
    )


def graph(session: Session, request: GraphRequest, reporter: Reporter) -> Graph:
    view = session.collection(request.flow, all_flows=request.all_flows)
    nodes, edges = drawing.nodes_and_edges(view)
    style = request.style or request.format
    draw = {"tree": drawing.as_tree, "mermaid": drawing.as_mermaid, "dot": drawing.as_dot}[style]
    return Graph(
        nodes=nodes,
        edges=edges,
        cycles=[[item.evidence_id for item in cycle] for cycle in cycles(view.collection)],
        style=style,
        drawing=draw(nodes, edges),
    )


def _neighbours(view: CollectionView, item: Item) -> list[Neighbour]:
    def neighbours(
        direction: Literal["outgoing", "incoming"], found: list[tuple[Relation, Item]]
    ) -> list[Neighbour]:
        return [
            Neighbour(relation=r, direction=direction, evidence=view.describe(other)) for r, other in found
        ]

    collection = view.collection
    return neighbours("outgoing", collection.related(item)) + neighbours(
        "incoming", collection.incoming(item)
    )
