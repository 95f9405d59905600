"""Orders from the graph, the words and the embeddings."""

import heapq
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import exp

from lsp_server.engine.api import Unit
from lsp_server.retrieval.expansion import Expansion, expand
from lsp_server.retrieval.graph import Graph
from lsp_server.retrieval.words import title

GRAPH_WEIGHT = 0.6
VECTOR_WEIGHT = 0.4
POOL = 200
"""How many more than were asked for each measure puts forward."""

_BEST_BUT_A_SEED = 0.9999
_STARTS_FROM_WORDS = 5
# Within one project all cosines are fairly high, so only the gap to the best one says much.
_TEMPERATURE = 0.1

Scores = Mapping[Unit, float]


@dataclass(frozen=True)
class Ranking:
    scores: Scores
    """From 0 to 1."""
    expansion: Expansion | None = None
    parts: Mapping[str, Scores] = field(default_factory=dict)
    """What each measure gave, where several were weighed."""
    commits: Mapping[Unit, int] = field(default_factory=dict)
    """In how many commits each changed with a seed."""


def best(scores: Scores, count: int, is_wanted: Callable[[Unit], bool] = lambda _: True) -> dict[Unit, float]:
    # Rounded, so that the order of a sum cannot decide a tie.
    heap = [(-round(score, 9), unit) for unit, score in scores.items()]
    heapq.heapify(heap)
    ranked = (heapq.heappop(heap) for _ in range(len(heap)))
    return dict(islice(((unit, -score) for score, unit in ranked if is_wanted(unit)), count))


def text_of(graph: Graph, seeds: Sequence[Unit]) -> str:
    """What to search for, to find code that is worded like these."""
    return "\n".join(f"{title(seed)}\n{graph.symbols[seed].text}" for seed in seeds)


def by_graph(graph: Graph, seeds: Sequence[Unit], families: Collection[str], max_hops: int) -> Ranking:
    expansion = expand(graph, dict.fromkeys(seeds, 1.0), families, max_hops)
    return Ranking(expansion.scores(), expansion)


def by_meaning(seeds: Sequence[Unit], cosines: Scores) -> Ranking:
    return Ranking(after_seeds(seeds, {unit: cosine for unit, cosine in cosines.items() if cosine > 0}))


def by_words(
    graph: Graph, families: Collection[str], max_hops: int, matches: Scores, cosines: Scores | None
) -> Ranking:
    """With no seeds, the best matches stand in for them. Without `cosines`, the graph has all the weight."""
    text = scaled(matches)
    vector = scaled({unit: exp(cosine / _TEMPERATURE) for unit, cosine in (cosines or {}).items()})
    expansion = expand(graph, best(weighed(text, vector), _STARTS_FROM_WORDS), families, max_hops)
    found = scaled(weighed(scaled(expansion.centrality), text, 1, 1))
    parts = {"graph": found, "query": text} | ({} if cosines is None else {"vector": vector})
    return Ranking(found if cosines is None else weighed(found, vector), expansion, parts)


def after_seeds(seeds: Sequence[Unit], scores: Scores) -> Scores:
    return {unit: min(score, _BEST_BUT_A_SEED) for unit, score in scores.items()} | dict.fromkeys(seeds, 1.0)


def weighed(
    first: Scores, second: Scores, first_weight: float = GRAPH_WEIGHT, second_weight: float = VECTOR_WEIGHT
) -> dict[Unit, float]:
    return {
        unit: first_weight * first.get(unit, 0) + second_weight * second.get(unit, 0)
        for unit in (*first, *second)
    }


def scaled(scores: Scores, seeds: Collection[Unit] = ()) -> dict[Unit, float]:
    """As shares of the best, the seeds aside, so that measures on different scales can be weighed."""
    others = {unit: score for unit, score in scores.items() if unit not in seeds and score > 0}
    most = max(others.values(), default=1)
    return {unit: score / most for unit, score in others.items()}
