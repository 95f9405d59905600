"""The last graph that a process built, on disk, so that the next command need not link the code again."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import msgpack

from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import Link, LinkKind, Unit, engine_version
from lsp_server.retrieval.symbols import Symbol
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.resources import source_digest

Outlines = dict[str, tuple[str, list[Symbol]]]
"""For each file, its digest and its symbols."""

_ENTRY = "graph"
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
        version = engine_version() + source_digest("lsp_server.retrieval", "lsp_server.anchors")
        self._cache = DiskCache(cache_dir, "symbols", version)

    def read(self, state: object, reporter: Reporter) -> tuple[Outlines, Linked | None]:
        """The outlines of any snapshot, since most files are as they were; the links only of this one."""
        content = self._cache.get(_ENTRY, reporter=reporter)
        if content is None:
            return {}, None
        saved = msgpack.decode(content, type=_Saved)
        if saved.state != ascii(state):
            return saved.outlines, None
        units, kinds = _units(saved.outlines), dict(LinkKind.__members__)
        links = [
            Link(units[source], units[target], kinds[kind], part) for source, target, kind, part in saved.rows
        ]
        return saved.outlines, Linked(saved.modules, links, saved.gaps)

    def write(self, state: object, outlines: Outlines, linked: Linked, reporter: Reporter) -> None:
        positions = {unit: position for position, unit in enumerate(_units(outlines))}
        rows = [
            (positions[source], positions[target], kind.name, share)
            for source, target, kind, share in linked.links
            if source in positions and target in positions
        ]
        # An unsaved buffer can hold half a surrogate pair.
        with suppress(UnicodeError):
            content = msgpack.encode(_Saved(ascii(state), outlines, linked.modules, rows, linked.gaps))
            self._cache.write([(_ENTRY, "", content)], reporter)


def _units(outlines: Outlines) -> list[Unit]:
    return [symbol.unit for _, symbols in outlines.values() for symbol in symbols]
