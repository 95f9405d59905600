"""Each symbol's embedding, kept on disk by what was embedded. A cache that fails only ever costs time."""

import hashlib
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from lsp_server.analysis.program.symbols import Unit
from lsp_server.contracts.progress import Reporter
from lsp_server.retrieval.graph import Graph
from lsp_server.retrieval.model import Model
from lsp_server.retrieval.symbols import Symbol
from lsp_server.retrieval.words import plain_words, title

_FILE = "embeddings-1.sqlite"
_MOST_CHARACTERS = 2000
_SAVED_EVERY = 100


class Vectors:
    """Not for use by two threads at once."""

    def __init__(self, model: Model, cache_dir: Path | None) -> None:
        self._model = model
        self._file = cache_dir / _FILE if cache_dir else None
        self._graph: Graph | None = None
        self._rows: dict[Unit, int] = {}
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
        known = self._read(list(symbols), reporter)
        missing = [key for key in symbols if key not in known]
        for start in range(0, len(missing), _SAVED_EVERY):
            made = {}
            try:
                for done, key in enumerate(missing[start : start + _SAVED_EVERY], start + 1):
                    reporter.checkpoint()
                    made[key] = self._model.embed(plain_words(_passage(symbols[key]))).tobytes()
                    reporter.progress("Embedding", done, len(missing))
            finally:
                self._write(made, reporter)
            known |= made
        flat = numpy.frombuffer(b"".join(known[key] for key in keys), "<f4")
        self._matrix = flat.reshape(len(keys), self._model.dimensions)
        self._graph, self._rows = graph, {unit: row for row, unit in enumerate(graph.symbols)}

    def _key(self, symbol: Symbol) -> bytes:
        return hashlib.sha256((self._model.digest + _passage(symbol)).encode("utf-8", "replace")).digest()

    def _read(self, keys: Sequence[bytes], reporter: Reporter) -> dict[bytes, bytes]:
        found = {}

        def select(database: sqlite3.Connection) -> None:
            for key in keys:
                row = database.execute(
                    "SELECT content, checksum FROM vector WHERE key = ?", (key,)
                ).fetchone()
                if row and isinstance(row[0], bytes) and crc32(row[0]) == row[1]:
                    found[key] = row[0]

        self._using(select, reporter)
        return found

    def _write(self, vectors: Mapping[bytes, bytes], reporter: Reporter) -> None:
        rows = [(key, content, crc32(content)) for key, content in vectors.items()]
        self._using(
            lambda database: database.executemany("REPLACE INTO vector VALUES (?, ?, ?)", rows), reporter
        )

    def _using(self, work: Callable[[sqlite3.Connection], object], reporter: Reporter) -> None:
        if self._file is None:
            return
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with closing(sqlite3.connect(self._file)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vector (key BLOB PRIMARY KEY, content, checksum)"
                )
                work(database)
        except (sqlite3.Error, OSError) as error:
            if type(error) is sqlite3.DatabaseError:
                reporter.say(f"The cache of embeddings was damaged ({error}), and is being rebuilt.")
                with suppress(OSError):
                    self._file.unlink()
            else:
                reporter.say(
                    f"The cache of embeddings cannot be used ({error}), so this run goes without it."
                )
                self._file = None


def _passage(symbol: Symbol) -> str:
    return f"{title(symbol.unit)}\n{symbol.text[:_MOST_CHARACTERS]}"
