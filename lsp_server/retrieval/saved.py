"""The last graph that a process built, on disk, so that the next command need not link the code again."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import msgpack

from lsp_server.analysis.cache import Cache
from lsp_server.analysis.program.symbols import Unit
from lsp_server.anchors import outline
from lsp_server.contracts.progress import Reporter
from lsp_server.retrieval.links import Link, Tie
from lsp_server.retrieval.symbols import Symbol

Outlines = dict[str, tuple[str, list[Symbol]]]
"""For each file, its digest and its symbols."""

_ENTRY = "\0graph"
_Row = tuple[int, int, str, float]


class Linked(NamedTuple):
    """What depends on more than one file, and so holds for one snapshot only."""

    modules: dict[str, str]
    links: list[Link]
    gaps: dict[str, str]


class _Saved(NamedTuple):
    state: str
    outlines: Outlines
    modules: dict[str, str]
    rows: list[_Row]
    """Links between positions among the outlines' symbols."""
    gaps: dict[str, str]


class SavedGraph:
    def __init__(self, cache_dir: Path | None) -> None:
        self._cache = Cache(cache_dir)

    def read(self, state: object, reporter: Reporter) -> tuple[Outlines, Linked | None]:
        """The outlines of any snapshot, since most files are as they were; the links only of this one."""
        content = self._cache.read({_ENTRY: _code_digest()}, reporter).get(_ENTRY)
        if content is None:
            return {}, None
        saved = msgpack.decode(content, type=_Saved)
        if saved.state != ascii(state):
            return saved.outlines, None
        units, ties = _units(saved.outlines), dict(Tie.__members__)
        links = [
            Link(units[source], units[target], ties[tie], part) for source, target, tie, part in saved.rows
        ]
        return saved.outlines, Linked(saved.modules, links, saved.gaps)

    def write(self, state: object, outlines: Outlines, linked: Linked, reporter: Reporter) -> None:
        positions = {unit: position for position, unit in enumerate(_units(outlines))}
        rows = [
            (positions[source], positions[target], tie.name, share)
            for source, target, tie, share in linked.links
            if source in positions and target in positions
        ]
        # An unsaved buffer can hold half a surrogate pair.
        with suppress(UnicodeError):
            content = msgpack.encode(_Saved(ascii(state), outlines, linked.modules, rows, linked.gaps))
            self._cache.write([(_ENTRY, _code_digest(), content)], reporter)


def _units(outlines: Outlines) -> list[Unit]:
    return [symbol.unit for _, symbols in outlines.values() for symbol in symbols]


@cache
def _code_digest() -> str:
    """The cache itself notices only changes to the engine."""
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(outline.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
