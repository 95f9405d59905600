"""Every sign that code belongs with the seeds, weighed into one order.

The weights were fitted to predict which functions change together, and then rounded. Each sign counts by
its square root, since the first bit of evidence says the most.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import log, sqrt

from lsp_server.engine.api import Unit
from lsp_server.retrieval.expansion import Expansion
from lsp_server.retrieval.graph import Graph
from lsp_server.retrieval.history import CoChanges
from lsp_server.retrieval.ranking import Ranking, Scores, after_seeds, scaled, weighed
from lsp_server.workspace.roles import is_test_file

WEIGHTS = {
    "walk": 0.7,
    "text": 3.8,
    "query": 6.0,
    "identifiers": 2.3,
    "file": 3.8,
    "changed_with": 1.6,
    "file_changed_with": 1.8,
    "changed_lately": 3.1,
}
# The head of a class or a module shares the words of all its members, and says little by itself.
_OF_ANOTHER_KIND = 0.5
# Tests are worded like one another, which would crowd out the code that they test.
_TEST_BESIDE_TEST = 0.85


def by_all(
    graph: Graph,
    seeds: Sequence[Unit],
    expansion: Expansion,
    matches: Mapping[str, Scores],
    co_changes: CoChanges,
    cosines: Scores | None,
    identifiers: Callable[[Sequence[Unit], Iterable[Unit]], Scores],
    shortlist: Callable[[Scores], Scores],
) -> Ranking:
    """`matches` are of the seeds' `text` or the `query`. Without `cosines` the graph has all the weight."""
    signs: dict[str, Scores] = {
        "walk": scaled(expansion.centrality, seeds),
        **{name: scaled(scores, seeds) for name, scores in matches.items()},
        "file": _file_mates(graph, seeds),
        "changed_with": {unit: weight for unit, weight, _ in co_changes.together if unit in graph.symbols},
    }
    # The other signs only order what one of these has put forward.
    related = {unit for scores in (*signs.values(), cosines or {}) for unit in scores}.difference(seeds)
    signs["file_changed_with"] = {
        unit: co_changes.files[unit.path] for unit in related if unit.path in co_changes.files
    }
    signs["changed_lately"] = dict(co_changes.lately)
    related = set(shortlist(_totals(graph, seeds, signs, related))).union(cosines or ()).difference(seeds)
    signs["identifiers"] = identifiers(seeds, related)
    found = scaled(_totals(graph, seeds, signs, related))
    parts = {"graph": found} | {
        name: {unit: sqrt(scores[unit]) for unit in related if unit in scores}
        for name, scores in signs.items()
    }
    if cosines is not None:
        # Only the best cosines are known, so the rest get the least of those.
        least = min(cosines.values(), default=0)
        parts["vector"] = {unit: (1 + min(cosines.get(unit, least), 1)) / 2 for unit in related}
        found = weighed(found, parts["vector"])
    together = {unit: count for unit, _, count in co_changes.together}
    return Ranking(after_seeds(seeds, found), expansion, parts, together)


def _file_mates(graph: Graph, seeds: Sequence[Unit]) -> dict[Unit, float]:
    """To share a small file says more than to share a large one."""
    files = (graph.files[path] for path in {seed.path for seed in seeds})
    return {symbol.unit: log(2 + len(symbols)) ** -2 for symbols in files for symbol in symbols}


def _totals(graph: Graph, seeds: Sequence[Unit], signs: Mapping[str, Scores], related: set[Unit]) -> Scores:
    totals: dict[Unit, float] = defaultdict(float)
    for name, scores in signs.items():
        for unit in related.intersection(scores):
            totals[unit] += WEIGHTS[name] * sqrt(scores[unit])
    kinds = {"function", *(graph.symbols[seed].kind for seed in seeds)}
    tests = (
        set(filter(is_test_file, graph.files)) if all(is_test_file(seed.path) for seed in seeds) else set()
    )
    for unit in totals:
        if graph.symbols[unit].kind not in kinds:
            totals[unit] *= _OF_ANOTHER_KIND
        if unit.path in tests:
            totals[unit] *= _TEST_BESIDE_TEST
    return totals
