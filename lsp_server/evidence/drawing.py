"""The relations as arrows in reading order: for a layout, as a tree, in Mermaid and in DOT."""

from collections.abc import Sequence

from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.evidence.item import Item
from lsp_server.evidence.naming import first_line
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import EvidenceType, Relation, State
from lsp_server.workspace.wording import one_line

_LONGEST_CAPTION = 80
_MERMAID_ARROWS = {Relation.DEPENDS_ON: "==>", Relation.RELATES_TO: "-.->", Relation.CONTRADICTS: "--x"}
_DOT_STYLES = {Relation.DEPENDS_ON: "bold", Relation.RELATES_TO: "dashed", Relation.SUPERSEDES: "dotted"}


class Node(Contract):
    uid: str
    evidence_id: str
    name: str
    label: str
    title: str
    place: str
    state: State
    evidence_type: EvidenceType
    path: str


class Edge(Contract):
    source: str = Field(description="The uid of the item that holds the relation.")
    target: str
    relation: Relation
    start: str = Field(serialization_alias="from", description="The uid of the one that is read first.")
    to: str
    label: str = Field(description="The relation in words, read along the arrow.")


def nodes_and_edges(view: CollectionView) -> tuple[list[Node], list[Edge]]:
    """With what the view's items point to. Arrows follow the reading order, so a path ends at its sink."""
    collection = view.collection
    relations = [(item, kind, other) for item in view.items for kind, other in collection.related(item)]
    uids = {*(item.uid for item in view.items), *(other.uid for _, _, other in relations)}
    items = [item for item in collection.in_order if item.uid in uids]
    turns = {item.uid: turn for turn, item in enumerate(items)}
    edges, joined = list[Edge](), set[tuple[str, str]]()
    # Any relation implies `relates_to`, which is therefore drawn only between items not yet joined.
    for holder, kind, target in sorted(relations, key=lambda one: one[1] is Relation.RELATES_TO):
        edge = _edge(holder, kind, target, is_forward=turns[holder.uid] < turns[target.uid])
        if kind is not Relation.RELATES_TO or (edge.start, edge.to) not in joined:
            edges.append(edge)
            joined.add((edge.start, edge.to))
    nodes = [Node(**view.describe(item).model_dump(include=set(Node.model_fields))) for item in items]
    return nodes, sorted(edges, key=lambda edge: (turns[edge.start], turns[edge.to]))


def as_tree(nodes: Sequence[Node], edges: Sequence[Edge]) -> str:
    by_uid = {node.uid: node for node in nodes}
    outgoing: dict[str, list[str]] = {node.uid: [] for node in nodes}
    for edge in edges:
        outgoing[edge.start].append(f"{edge.label}: {_caption(by_uid[edge.to])}")
    paragraphs = []
    for node in nodes:
        branches = outgoing[node.uid]
        twigs = [f"  ├─ {branch}" for branch in branches[:-1]] + [f"  └─ {last}" for last in branches[-1:]]
        paragraphs.append("\n".join(["  ".join(_lines(node)), *twigs]))
    return "\n\n".join(paragraphs)


def as_mermaid(nodes: Sequence[Node], edges: Sequence[Edge]) -> str:
    def quoted(text: str) -> str:
        return "".join(c if c.isalnum() or c in " _[]()./,-" else f"#{ord(c)};" for c in text)

    names = _node_names(nodes)
    lines = [f'{names[node.uid]}["{"<br>".join(map(quoted, _lines(node)))}"]' for node in nodes]
    for edge in edges:
        arrow = _MERMAID_ARROWS.get(edge.relation, "-->")
        lines.append(f"{names[edge.start]} {arrow}|{edge.label}| {names[edge.to]}")
    return "\n    ".join(["graph TD", *lines])


def as_dot(nodes: Sequence[Node], edges: Sequence[Edge]) -> str:
    names, lines = _node_names(nodes), ["node [shape=box];"]
    for node in nodes:
        label = "\\n".join(line.replace("\\", "\\\\").replace('"', '\\"') for line in _lines(node))
        lines.append(
            f'{names[node.uid]} [label="{label}"{"" if node.state is State.ACTIVE else ", style=dashed"}];'
        )
    for edge in edges:
        style = _DOT_STYLES.get(edge.relation, "solid")
        lines.append(f'{names[edge.start]} -> {names[edge.to]} [label="{edge.label}", style={style}];')
    return "\n    ".join(["digraph evidence {", *lines]) + "\n}"


def _edge(holder: Item, relation: Relation, target: Item, *, is_forward: bool) -> Edge:
    start, end = (holder, target) if is_forward else (target, holder)
    label = relation.phrase_for(is_outgoing=is_forward)
    return Edge(
        source=holder.uid, target=target.uid, relation=relation, start=start.uid, to=end.uid, label=label
    )


def _caption(node: Node) -> str:
    state = "" if node.state is State.ACTIVE else f" ({node.state})"
    return f"[{node.evidence_id}] {first_line(node.label, _LONGEST_CAPTION)}{state}"


def _lines(node: Node) -> list[str]:
    return list(filter(None, (_caption(node), one_line(node.place))))


def _node_names(nodes: Sequence[Node]) -> dict[str, str]:
    names: dict[str, str] = {}
    used: dict[str, int] = {}
    for node in nodes:
        turn = used[node.evidence_id] = used.get(node.evidence_id, 0) + 1
        names[node.uid] = f"E{node.evidence_id}" + f"_{turn}" * (turn > 1)
    return names
