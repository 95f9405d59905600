"""Paths that other paths to the same sink make needless."""

from lsp_server.engine.models.library import Library
from lsp_server.engine.taint.domain.assumptions import Assumption, kind_of_doubt
from lsp_server.engine.taint.search.paths import SHARED, Path


def without_lesser(library: Library, paths: list[Path]) -> list[Path]:
    """Without those whose template yields to one that the same source reaches at the same call."""
    reached = {(library.by_bit[one.hit.bit].id, one.hit.unit, one.hit.index, one.source) for one in paths}
    return [
        one
        for one in paths
        if (library.by_bit[one.hit.bit].yields_to, one.hit.unit, one.hit.index, one.source) not in reached
    ]


def without_guessed_writes(paths: list[Path]) -> list[Path]:
    """Of one sink's paths. Where each known write is validated, a stored value is not just anyone's text."""
    written = [
        one for one in paths if one.source.trust == "remote" and any(s.doubt == SHARED for s in one.steps)
    ]
    if written and all(map(_is_validated, written)):
        return [one for one in paths if one.source.trust != "stored"]
    return paths


def _is_validated(path: Path) -> bool:
    return any(kind_of_doubt(step.doubt) is Assumption.VALIDATOR for step in path.steps)
