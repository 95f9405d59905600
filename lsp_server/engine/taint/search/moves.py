"""How input moves along one segment: into storage, out of it, and on to a sink.

Weak data would reach most of a program through its shared objects. These rules say how far it is followed.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.frame import MAX_STORED_DEPTH
from lsp_server.engine.taint.domain.results import Hit, Store
from lsp_server.engine.taint.domain.slots import ANY_KEY, RETURNED, SAME_KEY, WILDCARDS, Storage
from lsp_server.engine.taint.domain.status import Mark, Status, is_as_harmful
from lsp_server.engine.taint.domain.taint import is_argument, is_transient
from lsp_server.engine.taint.search.segments import VAGUE, Segment, can_harm, then

MAX_DOUBTS = 3
"""Data that is stored on so many assumptions counts only for those who read it there themselves."""
_SETTINGS = frozenset(("conf", "config", "configuration", "settings", "preferences"))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class Held(Struct, frozen=True, gc=False, cache_hash=True):
    """Input in one state, in a place of storage."""

    place: Storage
    status: Status
    doubts: int
    """The assumptions on its way here, up to `MAX_DOUBTS`. For vague data, one is as many as that."""

    @property
    def is_weak(self) -> bool:
        return self.doubts == MAX_DOUBTS

    def subsumes(self, other: "Held") -> bool:
        """What is safer than something else in the same place adds no claim."""
        return self.doubts <= other.doubts and is_as_harmful(self.status, other.status)


class Move(Struct, frozen=True, gc=False):
    segment: Segment
    status: Status
    """At its end."""
    held: Held | None
    """None where it ends at a sink."""
    is_harmless: bool = False
    """It is protected there, which shows that the application sanitizes what it stores."""


def from_source(segment: Segment, *, is_trusted: bool = False) -> Move:
    return _move(segment, segment.status.changed(marks=Mark.TRUSTED) if is_trusted else segment.status, 0)


def from_storage(
    held: Held, reader: Unit, read: Storage, segments: Iterable[Segment], library: Library
) -> list[Move]:
    if held.is_weak and read.of_instances and not read.path and _is_in_a_field_of(read, held.place):
        return []
    is_whole, moves = _reads_as_a_whole(read, held.place), []
    before = held.status.changed(marks=Mark.WHOLE_OBJECT) if is_whole else held.status
    is_copy = read.path[-1:] == (SAME_KEY,)
    weak_if_doubted = [held.is_weak or is_unlikely(read, held.place, doubted) for doubted in (False, True)]
    for segment in segments:
        end, is_weak = segment.end, weak_if_doubted[segment.doubted]
        if is_copy and type(end) is Store and end.place.path[-1:] == (SAME_KEY,):
            moves += _copied(held, read, segment, end, library)
            continue
        if is_weak and not _is_direct(held.place, reader, segment):
            continue
        if held.is_weak and type(end) is Store and not is_transient(end.place):
            continue
        status = then(before, segment.status, library)
        if status and can_harm(library, status, end, held.is_weak or segment.doubted):
            moves.append(_move(segment, status, held.doubts))
        elif status and type(end) is Hit and status.encoded & end.bit & library.placed["html"]:
            moves.append(Move(segment, status, None, is_harmless=True))
    return moves


def _copied(held: Held, read: Storage, segment: Segment, end: Store, library: Library) -> list[Move]:
    """A loop that copies each field of one object to another keeps them apart."""
    below = held.place.path[len(read.path) - 1 :] or (ANY_KEY,)
    place = end.place.at((*end.place.path[:-1], *below)[:MAX_STORED_DEPTH])
    status = None if held.is_weak else then(held.status, segment.status, library)
    return [_move(replace(segment, end=Store(place, end.is_initial)), status, held.doubts)] if status else []


def is_unlikely(read: Storage, place: Storage, is_assumed: bool) -> bool:
    """Whether what is made from a whole object hardly holds this field of it, as with a private one."""
    is_private = any(type(key) is str and key.startswith("_") for key in place.path[len(read.path) :])
    return (is_assumed or is_private) and _is_in_a_field_of(read, place)


def _reads_as_a_whole(read: Storage, place: Storage) -> bool:
    """Whether only one of the two names a field: the other is the whole object, or any of its fields."""
    # A read under `SAME_KEY` is of a copy whose keys were lost on the way.
    is_any = any(
        (stored in WILDCARDS and type(key) is str) or (type(stored) is str and key == SAME_KEY)
        for stored, key in zip(place.path, read.path, strict=False)
    )
    return (is_any and not is_transient(place)) or _is_in_a_field_of(read, place)


def _is_in_a_field_of(read: Storage, place: Storage) -> bool:
    return str in map(type, place.path[len(read.path) :]) and not is_transient(place)


def _is_direct(place: Storage, reader: Unit, segment: Segment) -> bool:
    """Whether the reader takes the data from that place itself, and not from a call."""
    if is_transient(place):
        return place.owner == reader and not is_argument(place)
    return not segment.steps or segment.steps[0].unit == reader


def _move(segment: Segment, status: Status, doubts: int) -> Move:
    end, kept = segment.end, status
    if type(end) is not Store:
        return Move(segment, status, None)
    if status.marks & Mark.WIDENED and not is_transient(end.place):
        kept = status.changed(marks=Mark.WHOLE_OBJECT, unmarks=Mark.WIDENED)
    if not kept.marks & Mark.SETTING and _is_a_setting(end.place):
        kept = kept.changed(marks=Mark.SETTING)
    if segment.doubted:
        doubts += len({step.doubt for step in segment.steps if step.doubt})
    is_vague = kept.marks & VAGUE or (kept.marks & Mark.WIDENED and is_argument(end.place))
    is_assumed = doubts or not end.is_initial or end.place.path[:1] == (RETURNED,)
    is_weak = doubts >= MAX_DOUBTS or (is_vague and is_assumed)
    return Move(segment, status, Held(end.place, kept, MAX_DOUBTS if is_weak else doubts))


@lru_cache(maxsize=1 << 14)
def _is_a_setting(place: Storage) -> bool:
    """By the name of its class, of its module, or of a variable or key that holds it."""
    owner = place.owner.short_name if place.owner.name else place.owner.path.rpartition("/")[2]
    names = [owner, *[key for key in place.path if type(key) is str]]
    words = [word.lower() for name in names for word in _WORD.findall(name)]
    return not is_transient(place) and not _SETTINGS.isdisjoint(words)
