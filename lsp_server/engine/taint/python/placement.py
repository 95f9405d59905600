"""Puts input into the places that the text around it makes, each of which has a need."""

from functools import lru_cache

from lsp_server.engine.languages import places
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.models.library import Library
from lsp_server.engine.taint.domain.status import Mark, Status
from lsp_server.engine.taint.domain.taint import Taint, Taints, with_contents


def placed(library: Library, taints: Taints, before: list[str], own: str, after: str, whole: str) -> Taints:
    """`before` holds each text that may come first; `own` is the part that has the data in it."""
    change = _change(library, tuple(before), own, after[:1], "<" in whole and places.has_markup(whole))
    return _after(library, taints, change)


def placed_in(library: Library, taints: Taints, *names: str) -> Taints:
    """For a place that is known by name, and not from text."""
    where = library.needs.placement(*names)
    if not (where.places and taints):
        return taints
    return _after(library, taints, Status(places=where.places, settled=where.settled))


def _after(library: Library, taints: Taints, change: Status) -> Taints:
    return tuple(
        [
            Taint(taint.origin, status, taint.identity, taint.trace, taint.doubted)
            for taint in with_contents(taints)
            if (status := taint.status.then(change, library))
        ]
    )


@lru_cache(maxsize=4096)
def _change(library: Library, before: tuple[str, ...], own: str, after: str, is_markup: bool) -> Status:
    where, settled = 0, -1
    for text in before:
        one = library.needs.placement(*places.around(text, own, after))
        where, settled = where | one.places, settled & one.settled
    starts = [text + own.partition(HOLE)[0] for text in before]
    is_fixed = all(map(places.fixes_host, starts))
    return Status(
        safe=library.placed["url"] * is_fixed,
        encoded=library.needs.placement("link").places * (is_fixed or all(map(places.fixes_scheme, starts))),
        marks=Mark.IN_MARKUP * is_markup,
        cleared=Mark.OPAQUE | Mark.RESOLVED_PATH * any(before),
        places=where,
        settled=settled,
    )
