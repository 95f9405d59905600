"""Full-text search over symbols: BM25 on stemmed words, with identifiers split into theirs."""

import re
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import Unit
from lsp_server.retrieval.symbols import Symbol

_IDENTIFIER = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\WA-Z_]+")
_MOST_QUERY_WORDS = 200
_NAME_WEIGHT = 3
_SAY_NOTHING = re.compile(
    "a|an|and|are|as|at|be|by|class|cls|def|do|does|else|for|from|how|if|import|in|is|it|none|not|of|on|or"
    "|return|self|that|the|this|to|we|what|when|where|which|why|with"
)


def words(text: str) -> list[str]:
    return [word for identifier in _IDENTIFIER.findall(text) for word in _words_of(identifier)]


def plain_words(text: str) -> str:
    """Code as a model of English can read it."""
    return " ".join(_PART.findall(text)).lower()


def title(unit: Unit) -> str:
    return unit.name or unit.path.removesuffix(".py")


@lru_cache(maxsize=20_000)
def _words_of(identifier: str) -> tuple[str, ...]:
    parts = [part.lower() for part in _PART.findall(identifier)]
    whole = ["".join(parts)] if len(parts) > 1 else []
    return tuple(word for word in (*whole, *parts) if not _SAY_NOTHING.fullmatch(word))


class FullText:
    """Not for use by two threads at once."""

    def __init__(self) -> None:
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE symbol USING fts5(name, body, tokenize = porter)")
        self._files: dict[str, tuple[Sequence[Symbol], range]] = {}
        self._units: dict[int, Unit] = {}
        self._next_row = 0

    def update(self, files: Mapping[str, Sequence[Symbol]], reporter: Reporter) -> None:
        for path in [path for path, (symbols, _) in self._files.items() if files.get(path) is not symbols]:
            for row in self._files.pop(path)[1]:
                self._database.execute("DELETE FROM symbol WHERE rowid = ?", (row,))
                del self._units[row]
        for path in files.keys() - self._files.keys():
            reporter.checkpoint()
            rows = range(self._next_row, self._next_row + len(files[path]))
            self._files[path], self._next_row = (files[path], rows), rows.stop
            for row, symbol in zip(rows, files[path], strict=True):
                self._units[row] = symbol.unit
                entry = row, " ".join(words(title(symbol.unit))), " ".join(words(symbol.text))
                self._database.execute("INSERT INTO symbol (rowid, name, body) VALUES (?, ?, ?)", entry)
        self._database.commit()

    def search(self, text: str) -> dict[Unit, float]:
        """Whatever has any of the words. Each is quoted, so none is read as an operator."""
        wanted = [f'"{word}"' for word, _ in Counter(words(text)).most_common(_MOST_QUERY_WORDS)]
        if not wanted:
            return {}
        query = "SELECT rowid, -bm25(symbol, ?, 1) FROM symbol WHERE symbol MATCH ?"
        rows = self._database.execute(query, (_NAME_WEIGHT, " OR ".join(wanted)))
        return {self._units[row]: score for row, score in rows}
