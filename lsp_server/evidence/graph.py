"""The relations as a graph. networkx is slow to load, so it is imported only where there are edges."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.closure import dependencies_first
from lsp_server.evidence.collection import Collection, by_rank
from lsp_server.evidence.item import Item

if TYPE_CHECKING:
    import networkx as nx


def relation_graph(collection: Collection, items: Sequence[Item]) -> "nx.MultiDiGraph[str]":
    """Nodes are uids, and an edge's key is its relation. What the items point to is included."""
    import networkx as nx

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    graph.add_nodes_from(item.uid for item in items)
    for item in items:
        for relation, other in collection.related(item):
            graph.add_edge(item.uid, other.uid, key=relation)
    return graph


def all_dependents(collection: Collection, item: Item) -> list[Item]:
    """Those that need it, directly or through others."""
    uids = dependencies_first(
        [item.uid], lambda uid: [other.uid for other in collection.dependents(collection.by_uid[uid])]
    )
    return sorted((collection.by_uid[uid] for uid in uids if uid != item.uid), key=by_rank)


def cycles(collection: Collection) -> list[list[Item]]:
    """One cycle from each knot of dependencies, starting at its lowest rank."""
    if not any(collection.dependencies(item) and collection.dependents(item) for item in collection.items):
        return []
    import networkx as nx

    graph, found = _dependency_graph(collection), []
    for component in nx.strongly_connected_components(graph):
        if len(component) > 1:
            first = min((collection.by_uid[uid] for uid in component), key=by_rank)
            second = next(other for other in collection.dependencies(first) if other.uid in component)
            found.append(
                [first, *(collection.by_uid[u] for u in nx.shortest_path(graph, second.uid, first.uid))]
            )
    return [cycle[:-1] for cycle in sorted(found, key=lambda cycle: by_rank(cycle[0]))]


def refuse_cycle(collection: Collection, item: Item, dependency: Item) -> None:
    if not (collection.dependents(item) and collection.dependencies(dependency)):
        return
    import networkx as nx

    graph = _dependency_graph(collection)
    if nx.has_path(graph, dependency.uid, item.uid):
        back = [collection.by_uid[uid] for uid in nx.shortest_path(graph, dependency.uid, item.uid)]
        raise ClaimantError(
            f"That would make a cycle of dependencies: {describe_cycle([item, *back[:-1]])}.",
            "Remove one of them first, or use --relates, which sets no order.",
            code=ErrorCode.CONFLICT,
            field="depends_on",
        )


def describe_cycle(cycle: Sequence[Item]) -> str:
    return " -> ".join(item.label for item in (*cycle, cycle[0]))


def _dependency_graph(collection: Collection) -> "nx.DiGraph[str]":
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(collection.by_uid)
    graph.add_edges_from((i.uid, other.uid) for i in collection.items for other in collection.dependencies(i))
    return graph
