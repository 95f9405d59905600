"""Puts input into the places that the text around it makes, each of which has a need."""

from functools import lru_cache

from lsp_server.engine.languages import places
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.models.library import Library
from lsp_server.engine.taint.domain.status import Mark, Status
from lsp_server.engine.taint.domain.taint import Taint, Taints, restated, with_contents

COMMAND_LINE = "command line"
"""The place of input in a line that is split into a program's arguments."""


def placed(library: Library, taints: Taints, before: list[str], own: str, after: str, whole: str) -> Taints:
    """`before` holds each text that may come first; `own` is the part that has the data in it."""
    change = _change(library, tuple(before), own, after[:1], "<" in whole and places.has_markup(whole))
    return _after(library, taints, change)


def placed_in(library: Library, taints: Taints, *names: str) -> Taints:
    """For a place that is known by name, and not from text."""
    where = library.needs.placement(*names)
    if not (where.places and taints):
        return taints
    encoded = _decided_by_start(library) if "inner name" in names else 0
    return _after(library, taints, Status(encoded=encoded, places=where.places, settled=where.settled))


def split_into_words(library: Library, taints: Taints) -> Taints:
    """White space in the input now starts another argument, and no line break is left."""
    words = placed_in(library, taints, COMMAND_LINE, "split line")
    return restated(words, encoded=library.placed["log"])


def no_option(library: Library) -> int:
    """The needs that a text meets if it does not start with a dash."""
    return library.placed["options"] | library.needs.placement(COMMAND_LINE).places


def _decided_by_start(library: Library) -> int:
    return library.placed["options"] | library.placed["field"]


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
    encoded = library.needs.placement("link").places * (is_fixed or all(map(places.fixes_scheme, starts)))
    if all(start.strip("-+") for start in starts):
        encoded |= _decided_by_start(library)
    # Of several unknown parts, any may be the input.
    if not any(map(library.programs.may_take_option, starts if own.count(HOLE) < 2 else before)):
        encoded |= library.needs.placement(COMMAND_LINE).places
    if after:
        encoded |= library.placed["extension"]
    return Status(
        safe=library.placed["url"] * is_fixed,
        encoded=encoded,
        marks=Mark.IN_MARKUP * is_markup,
        cleared=Mark.OPAQUE | Mark.RESOLVED_PATH * any(before),
        places=where,
        settled=settled,
    )
