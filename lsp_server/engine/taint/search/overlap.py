"""One fault gets one claim, though it may fit two claim types."""

from lsp_server.engine.models.library import Library
from lsp_server.engine.taint.search.paths import Path


def without_lesser(library: Library, paths: list[Path]) -> list[Path]:
    """Without those whose template yields to one that the same source reaches at the same call."""
    reached = {(library.by_bit[one.hit.bit].id, one.hit.unit, one.hit.index, one.source) for one in paths}
    return [
        one
        for one in paths
        if (library.by_bit[one.hit.bit].yields_to, one.hit.unit, one.hit.index, one.source) not in reached
    ]
