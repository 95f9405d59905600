"""The relation graph as a tree for the terminal, as Mermaid and as DOT."""

from collections.abc import Sequence

from lsp_server.evidence.item import Item
from lsp_server.evidence.vocabulary import Relation, State
from lsp_server.workspace.wording import one_line

Edge = tuple[Item, Relation, Item]

_MERMAID_ARROWS = {Relation.DEPENDS_ON: "==>", Relation.RELATES_TO: "-.->", Relation.CONTRADICTS: "--x"}
_DOT_STYLES = {Relation.DEPENDS_ON: "bold", Relation.RELATES_TO: "dashed", Relation.SUPERSEDES: "dotted"}


def as_tree(items: Sequence[Item], edges: Sequence[Edge]) -> str:
    outgoing: dict[str, list[str]] = {item.uid: [] for item in items}
    for source, relation, target in edges:
        outgoing[source.uid].append(f"{relation}: {_caption(target)}")
    paragraphs = []
    for item in items:
        branches = outgoing[item.uid]
        twigs = [f"  ├─ {branch}" for branch in branches[:-1]] + [f"  └─ {last}" for last in branches[-1:]]
        paragraphs.append("\n".join([_caption(item), *twigs]))
    return "\n\n".join(paragraphs)


def as_mermaid(items: Sequence[Item], edges: Sequence[Edge]) -> str:
    def quoted(text: str) -> str:
        return "".join(c if c.isalnum() or c in " _[]()" else f"#{ord(c)};" for c in text)

    names = _node_names(items)
    lines = [f'{names[item.uid]}["{quoted(_caption(item))}"]' for item in items]
    for source, relation, target in edges:
        lines.append(
            f"{names[source.uid]} {_MERMAID_ARROWS.get(relation, '-->')}|{relation}| {names[target.uid]}"
        )
    return "\n    ".join(["graph TD", *lines])


def as_dot(items: Sequence[Item], edges: Sequence[Edge]) -> str:
    names, lines = _node_names(items), ["node [shape=box];"]
    for item in items:
        label = _caption(item).replace("\\", "\\\\").replace('"', '\\"')
        lines.append(
            f'{names[item.uid]} [label="{label}"{"" if item.state is State.ACTIVE else ", style=dashed"}];'
        )
    for source, relation, target in edges:
        style = _DOT_STYLES.get(relation, "solid")
        lines.append(f'{names[source.uid]} -> {names[target.uid]} [label="{relation}", style={style}];')
    return "\n    ".join(["digraph evidence {", *lines]) + "\n}"


def _caption(item: Item) -> str:
    state = "" if item.state is State.ACTIVE else f" ({item.state})"
    return f"[{item.evidence_id}] {one_line(item.name)}{state}"


def _node_names(items: Sequence[Item]) -> dict[str, str]:
    names: dict[str, str] = {}
    used: dict[str, int] = {}
    for item in items:
        turn = used[item.label] = used.get(item.label, 0) + 1
        names[item.uid] = item.label if turn == 1 else f"{item.label}_{turn}"
    return names
