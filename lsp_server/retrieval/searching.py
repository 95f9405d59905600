"""What a retrieve spec asks of the index."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import RetrieveSpec
from lsp_server.engine.api import Unit
from lsp_server.retrieval.expansion import expand
from lsp_server.retrieval.history import CoChanges
from lsp_server.retrieval.hybrid import by_all
from lsp_server.retrieval.index import Index
from lsp_server.retrieval.ranking import POOL, Ranking, Scores, best, by_graph, by_meaning, by_words, text_of
from lsp_server.retrieval.seeds import symbols_named
from lsp_server.workspace.git import GitError

Recorded = Callable[[str, Callable[[], Any]], Any]

_CO_CHANGES = TypeAdapter(CoChanges)


class Search:
    def __init__(
        self,
        index: Index,
        spec: RetrieveSpec,
        embedding_model: str,
        reporter: Reporter,
        recorded: Recorded,
        is_allowed: Callable[[Unit], bool] = lambda _: True,
    ) -> None:
        """What the model and git say goes through `recorded`, so that a replay needs neither."""
        self._index, self._spec = index, spec
        self._model, self._reporter = embedding_model, reporter
        self._recorded, self._is_allowed = recorded, is_allowed
        self.meanings = {
            name: symbols_named(index.graph, name, f"seed_symbols.{position}")
            for position, name in enumerate(spec.seed_symbols)
        }
        self.seeds = list(dict.fromkeys(unit for units in self.meanings.values() for unit in units))
        self.notes: list[str] = []
        """What the ranking had to do without."""
        self.metrics: dict[str, Any] = {}

    def ranking(self) -> Ranking:
        index, spec, seeds = self._index, self._spec, self.seeds
        graph, policy, query = index.graph, spec.expansion_policy, spec.query.strip()
        families = [name for name in ("calls", "imports", "inheritance") if getattr(policy, f"follow_{name}")]
        if spec.mode == "graph_guided":
            return by_graph(graph, seeds, families, policy.max_hops)
        cosines = self._cosines()
        if spec.mode == "vector":
            return by_meaning(seeds, cosines or {})
        matches = index.matches(query or text_of(graph, seeds), self._reporter)
        if not seeds:
            return by_words(graph, families, policy.max_hops, self._pooled(matches), cosines)
        return by_all(
            graph,
            seeds,
            expand(graph, dict.fromkeys(seeds, 1.0), families, policy.max_hops),
            # Scores are shares of the best match, which would tell of one in a forbidden file.
            {"query" if query else "text": {u: score for u, score in matches.items() if self._is_allowed(u)}},
            self._co_changes(),
            cosines,
            index.shared_identifiers,
            self._pooled,
        )

    def _pooled(self, scores: Scores) -> Scores:
        return best(scores, self._spec.k + POOL, self._is_allowed)

    def _cosines(self) -> Scores | None:
        embedded = self._recorded("embedded", self._embed)
        if failure := embedded.get("failure"):
            self.notes.append(f"It ran on text alone, beside the graph, with no embeddings. {failure}")
            return None
        self.metrics["embedding_model"] = embedded["model"]
        return {Unit(path, name): cosine for path, name, cosine in embedded["cosines"]}

    def _embed(self) -> dict[str, Any]:
        model, spec = self._model, self._spec
        try:
            cosines = self._index.similarities(model, self.seeds, spec.query, self._reporter)
        except ClaimantError as error:
            if spec.mode == "vector" or error.code is not ErrorCode.UNAVAILABLE:
                raise
            return {"failure": str(error)}
        return {
            "model": model,
            "cosines": [[*unit, cosine] for unit, cosine in self._pooled(cosines).items()],
        }

    def _co_changes(self) -> CoChanges:
        co_changes = _CO_CHANGES.validate_python(self._recorded("history", self._read_history))
        self.metrics["history_commits"] = co_changes.commits
        if not co_changes.commits:
            self.notes.append("No git history could be read, so what changes together was not weighed.")
        return co_changes

    def _read_history(self) -> Any:
        snapshot_id = self._spec.scope.snapshot_id
        revision = snapshot_id.removeprefix("git:") if snapshot_id.startswith("git:") else "HEAD"
        try:
            co_changes = self._index.history.co_changes(revision, self.seeds, self._reporter)
        except GitError:
            co_changes = CoChanges()
        return _CO_CHANGES.dump_python(co_changes)
