"""What a retrieve spec asks of the index."""

from collections.abc import Callable

from lsp_server.analysis.program.symbols import Unit
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import RetrieveSpec
from lsp_server.retrieval.index import Index
from lsp_server.retrieval.ranking import POOL, Ranking, Scores, best, by_all, by_graph, by_meaning, text_of
from lsp_server.retrieval.seeds import symbols_named


class Search:
    def __init__(
        self,
        index: Index,
        spec: RetrieveSpec,
        reporter: Reporter,
        is_allowed: Callable[[Unit], bool] = lambda _: True,
    ) -> None:
        self._index, self._spec, self._reporter, self._is_allowed = index, spec, reporter, is_allowed
        self.meanings = {
            name: symbols_named(index.graph, name, f"seed_symbols.{position}")
            for position, name in enumerate(spec.seed_symbols)
        }
        self.seeds = list(dict.fromkeys(unit for units in self.meanings.values() for unit in units))

    def pooled(self, scores: Scores) -> Scores:
        return best(scores, self._spec.k + POOL, self._is_allowed)

    def ranking(self, cosines: Scores | None) -> Ranking:
        """`cosines` are None where there is no model."""
        graph, spec, policy = self._index.graph, self._spec, self._spec.expansion_policy
        families = [name for name in ("calls", "imports", "inheritance") if getattr(policy, f"follow_{name}")]
        if spec.mode == "graph_guided":
            return by_graph(graph, self.seeds, families, policy.max_hops)
        if spec.mode == "vector":
            return by_meaning(self.seeds, cosines or {})
        text = spec.query.strip() or text_of(graph, self.seeds)
        matches = self.pooled(self._index.matches(text, self._reporter))
        return by_all(graph, self.seeds, families, policy.max_hops, matches, cosines)
