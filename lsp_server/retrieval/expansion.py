"""Walking out from seeds. What is near, and central to the seeds' own neighbourhood, comes first."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import sqrt

from lsp_server.engine.api import LinkKind, Unit
from lsp_server.retrieval.graph import Edge, Graph


@dataclass(frozen=True)
class Expansion:
    hops: dict[Unit, int]
    centrality: dict[Unit, float]
    """How much of the seeds' weight arrives by all routes, as in a personalised PageRank."""
    came_by: dict[Unit, tuple[Unit, Edge]]

    def route(self, unit: Unit) -> tuple[Unit, list[Edge]]:
        """The strongest of the shortest routes, and the seed at which it starts."""
        edges = []
        while unit in self.came_by:
            unit, edge = self.came_by[unit]
            edges.append(edge)
        return unit, edges[::-1]

    def scores(self) -> dict[Unit, float]:
        """Each hop halves the score, and centrality orders what is equally far."""
        most: dict[int, float] = {}
        for unit, hops in self.hops.items():
            most[hops] = max(most.get(hops, 0), self.centrality[unit])
        return {
            unit: (1 + self.centrality[unit] / most[hops]) / 2 ** (hops + 1) if hops else 1.0
            for unit, hops in self.hops.items()
        }


def expand(graph: Graph, seeds: Mapping[Unit, float], families: Collection[str], max_hops: int) -> Expansion:
    followed = [kind for kind in LinkKind if kind.family in families]
    found = Expansion(dict.fromkeys(seeds, 0), dict(seeds), {})
    wave, degree = dict(seeds), graph.degree
    for hop in range(1, max_hops + 1):
        arriving: dict[Unit, float] = {}
        strongest: dict[Unit, float] = {}
        for unit, weight in wave.items():
            for edge in graph.edges[unit]:
                to = edge.to
                if edge.kind not in followed or to in seeds:
                    continue
                # Damped at both ends, or every walk would end in the helpers that all code calls.
                part = weight * edge.weight / sqrt(degree[unit] * degree[to])
                arriving[to] = arriving.get(to, 0) + part
                if found.hops.setdefault(to, hop) == hop and part > strongest.get(to, -1):
                    strongest[to], found.came_by[to] = part, (unit, edge)
        for unit, part in arriving.items():
            found.centrality[unit] = found.centrality.get(unit, 0) + part
        wave = {unit: arriving[unit] for unit in strongest}
    return found
