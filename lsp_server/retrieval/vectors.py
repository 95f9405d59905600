"""Each symbol's embedding, kept on disk by what was embedded."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import Unit
from lsp_server.retrieval.graph import Graph
from lsp_server.retrieval.model import Model
from lsp_server.retrieval.symbols import Symbol
from lsp_server.retrieval.words import plain_words, title
from lsp_server.workspace.cache import DiskCache

_MOST_CHARACTERS = 2000
_SAVED_EVERY = 100


class Vectors:
    """Not for use by two threads at once."""

    def __init__(self, model: Model, cache_dir: Path | None) -> None:
        self._model = model
        # Its version is not that of the code, since embeddings take minutes to make.
        self._cache = DiskCache(cache_dir, "embeddings", "2", renews=True)
        self._graph: Graph | None = None
        self._rows: dict[Unit, int] = {}
        self._keys: list[str] = []
        self._matrix: Any = None

    def similarities(
        self, graph: Graph, seeds: Sequence[Unit], query: str, reporter: Reporter
    ) -> dict[Unit, float]:
        """Each symbol's cosine with the query or the nearest seed; with both, the mean of the two."""
        if graph is not self._graph:
            self._update(graph, reporter)
        matrix, parts = self._matrix, []
        if seeds:
            parts.append((matrix @ matrix[[self._rows[seed] for seed in seeds]].T).max(axis=1))
        if query.strip():
            parts.append(matrix @ self._model.embed(plain_words(query)))
        cosines: Any = sum(parts) / len(parts)
        return dict(zip(self._rows, cosines.tolist(), strict=True))

    def _update(self, graph: Graph, reporter: Reporter) -> None:
        import numpy

        keys = [self._key(symbol) for symbol in graph.symbols.values()]
        symbols = dict(zip(keys, graph.symbols.values(), strict=True))
        known = {key: self._matrix[row].tobytes() for row, key in enumerate(self._keys)}
        known |= self._cache.read({key: "" for key in symbols if key not in known}, reporter)
        missing = [key for key in symbols if key not in known]
        for start in range(0, len(missing), _SAVED_EVERY):
            made = {}
            try:
                for done, key in enumerate(missing[start : start + _SAVED_EVERY], start + 1):
                    reporter.checkpoint()
                    made[key] = self._model.embed(plain_words(_passage(symbols[key]))).tobytes()
                    reporter.progress("Embedding", done, len(missing))
            finally:
                self._cache.write([(key, "", vector) for key, vector in made.items()], reporter)
            known |= made
        flat = numpy.frombuffer(b"".join(known[key] for key in keys), "<f4")
        self._matrix = flat.reshape(len(keys), self._model.dimensions)
        self._rows = {unit: row for row, unit in enumerate(graph.symbols)}
        self._graph, self._keys = graph, keys

    def _key(self, symbol: Symbol) -> str:
        return hashlib.sha256((self._model.digest + _passage(symbol)).encode("utf-8", "replace")).hexdigest()


def _passage(symbol: Symbol) -> str:
    return f"{title(symbol.unit)}\n{symbol.text[:_MOST_CHARACTERS]}"
