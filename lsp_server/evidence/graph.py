"""The relations as a graph. networkx is slow to load, so it is imported only where there are edges."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from lsp_server.evidence.closure import dependencies_first
from lsp_server.evidence.collection import Collection, by_rank
from lsp_server.evidence.item import Item

if TYPE_CHECKING:
    import networkx as nx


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


def cycle_through(collection: Collection, item: Item, dependency: Item) -> list[Item]:
    """The cycle that this new dependency would close, if any."""
    if not (collection.dependents(item) and collection.dependencies(dependency)):
        return []
    import networkx as nx

    graph = _dependency_graph(collection)
    if not nx.has_path(graph, dependency.uid, item.uid):
        return []
    return [item, *(collection.by_uid[uid] for uid in nx.shortest_path(graph, dependency.uid, item.uid)[:-1])]


def describe_cycle(cycle: Sequence[Item], named: Callable[[Item], str]) -> str:
    return " -> ".join([*map(named, cycle), cycle[0].label])


def _dependency_graph(collection: Collection) -> "nx.DiGraph[str]":
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(collection.by_uid)
    graph.add_edges_from((i.uid, other.uid) for i in collection.items for other in collection.dependencies(i))
    return graph
