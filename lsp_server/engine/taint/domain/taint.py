"""Untrusted data: where it came from, what has been done to it, and the steps on the way."""

from collections.abc import Hashable, Iterable
from typing import TypeGuard

from msgspec import Struct
from msgspec.structs import replace

from lsp_server.engine.models.rows import Trust
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.assumptions import MOSTLY_WRONG, Assumption, kind_of_doubt
from lsp_server.engine.taint.domain.slots import (
    ENTERED,
    MAX_PATH_LENGTH,
    MERGED,
    RETURNED,
    SAME_KEY,
    Parameter,
    Slot,
    Storage,
)
from lsp_server.engine.taint.domain.status import ALIAS, Mark, Status, covers, either

MAX_STEPS = 40
MAX_TAINTS = 16
"""From parameters, in one value."""
MAX_PROJECTIONS = 6


class Step(Struct, frozen=True, gc=False, order=True):
    unit: Unit
    index: int
    note: str
    doubt: str = ""
    """What had to be assumed here."""
    against: bool = False
    """The step is counter-evidence."""
    context: Hashable = None
    """Where it is set, this stands for the steps of `Solution.traces[index]` in that context of `unit`."""


ELEMENT = "<element>"
"""Names the `Via` of any one element of a container."""
PASSED = "passed to"
RECEIVED = "received as"
READ = "read here"
"""The note of a step that is shown only where the data comes out of storage."""
AS_A_WHOLE = Assumption.LIMIT.that("an object with too many parts to follow is taken as a whole")


class Source(Struct, frozen=True, gc=False, cache_hash=True):
    unit: Unit
    index: int
    name: str
    trust: Trust


Origin = Source | Slot

Identity = Hashable
"""Names a run-time value, so that a check on it counts wherever it is used.

An instruction's index, a source's name, a slot with an empty path, or a `Part` of another identity.
None where several values were mixed, which no check can clear.
"""


class Part(Struct, frozen=True, gc=False, cache_hash=True):
    whole: Identity
    key: Hashable
    depth: int


class Via(Struct, frozen=True, gc=False):
    """The key of a part that a function gives. Where other arguments decide it too, `index` is the call."""

    name: str
    index: Hashable = None


class Taint(Struct, frozen=True, gc=False):
    origin: Origin
    status: Status
    identity: Identity
    trace: tuple[Step, ...]
    doubted: bool = False


Taints = tuple[Taint, ...]


def alias_of(slot: Slot, trace: tuple[Step, ...] = (), status: Status = ALIAS) -> Taint:
    """The data of the value that is in the slot."""
    identity: Identity = slot.at(()) if slot.path else slot
    for depth, key in enumerate(slot.path, 1):
        identity = identity if key == SAME_KEY else Part(identity, key, depth)
    if len(slot.path) > MAX_PATH_LENGTH:
        return Taint(slot.at(slot.path[:MAX_PATH_LENGTH]), _whole(status), identity, trace)
    return Taint(slot, status, identity, trace)


def is_input(taint: Taint) -> bool:
    """Whether it is known to be an attacker's. Stored values are everywhere, and so is whatever the
    environment may have touched."""
    marks = taint.status.marks
    if type(taint.origin) is not Source:
        return bool(marks & Mark.UNTRUSTED)
    return not (marks & Mark.STORED or (marks & Mark.LOCAL and taint.doubted))


def part_of(whole: Identity, key: Hashable, fallback: Identity) -> Identity:
    depth = whole.depth + 1 if type(whole) is Part else 1
    return Part(whole, key, depth) if depth <= MAX_PROJECTIONS and whole is not None else fallback


def extended(trace: tuple[Step, ...], more: tuple[Step, ...]) -> tuple[Step, ...]:
    """A very long path keeps its ends, and what qualifies it."""
    steps = trace + more
    if len(steps) <= MAX_STEPS:
        return steps
    end = MAX_STEPS // 3
    return (
        *steps[:end],
        *[step for step in steps[end:-end] if step.doubt or step.against][:end],
        *steps[-end:],
    )


def _whole(status: Status) -> Status:
    return status.changed(marks=Mark.DEEP, unmarks=Mark.ALIAS)


def with_contents(taints: Taints) -> Taints:
    """For a value that is made from all that these values hold."""
    for taint in taints:
        if taint.status.marks & Mark.ALIAS:
            return tuple(
                [
                    Taint(t.origin, _whole(t.status), t.identity, t.trace, t.doubted)
                    if t.status.marks & Mark.ALIAS
                    else t
                    for t in taints
                ]
            )
    return taints


def stepped(taints: Iterable[Taint], step: Step, identity: Identity = None) -> Taints:
    """After one more step. With `identity`, they are now in a new value."""
    more, doubted = (step,), bool(step.doubt)
    if doubted and kind_of_doubt(step.doubt) in MOSTLY_WRONG:
        taints = restated(tuple(taints), marks=Mark.UNLIKELY)
    if identity is None:
        return tuple(
            [
                Taint(t.origin, t.status, t.identity, extended(t.trace, more), t.doubted or doubted)
                for t in taints
            ]
        )
    return distinct(
        [
            Taint(t.origin, t.status, identity, extended(t.trace, more), t.doubted or doubted)
            for t in with_contents(tuple(taints))
        ]
    )


def qualified(taints: Taints, step: Step) -> Taints:
    """After a step that weakens the claim but is no guess at the flow."""
    return tuple(Taint(t.origin, t.status, t.identity, extended(t.trace, (step,)), t.doubted) for t in taints)


def renamed(taints: Taints, identity: Identity) -> Taints:
    return distinct([Taint(t.origin, t.status, identity, t.trace, t.doubted) for t in taints])


def projected(taints: Taints, key: Hashable, fallback: Identity, path_key: Hashable = None) -> Taints:
    """In a part of the value. With `path_key`, the access path of an alias grows by that."""
    found = []
    for taint in taints:
        origin, status = taint.origin, taint.status
        if path_key is not None and status.marks & Mark.ALIAS:
            assert not isinstance(origin, Source)
            if len(origin.path) < MAX_PATH_LENGTH:
                origin = origin.at((*origin.path, path_key))
            else:
                status = _whole(status)
        identity = taint.identity if key is None else part_of(taint.identity, key, fallback)
        found.append(Taint(origin, status, identity, taint.trace, taint.doubted))
    return tuple(found)


def under_key(taints: Taints, key: Hashable) -> Taints:
    """Of what a copy of a mapping holds, that which the original holds under this key."""
    return tuple(
        [
            replace(taint, origin=origin.at((*origin.path[:-1], key)))
            if is_under_same_key(taint) and not isinstance(origin := taint.origin, Source)
            else taint
            for taint in taints
        ]
    )


def is_under_same_key(taint: Taint) -> bool:
    """Whether it is an item of a mapping that is being copied, each item under its own key."""
    origin = taint.origin
    return not isinstance(origin, Source) and origin.path[-1:] == (SAME_KEY,) and is_alias(taint)


def split_copied(taints: Taints) -> tuple[Taints, Taints]:
    """Those that are under the same key, and the others."""
    copied = tuple(filter(is_under_same_key, taints))
    return copied, tuple([taint for taint in taints if taint not in copied]) if copied else taints


def restated(
    taints: Taints, *, safe: int = 0, encoded: int = 0, blocked: int = 0, marks: int = 0, unmarks: int = 0
) -> Taints:
    """With these added to each status."""
    return tuple(
        [
            Taint(
                t.origin,
                t.status.changed(safe=safe, encoded=encoded, blocked=blocked, marks=marks, unmarks=unmarks),
                t.identity,
                t.trace,
                t.doubted,
            )
            for t in taints
        ]
    )


def exposed(taints: Taints, mask: int) -> Taints:
    """With their encoding for these templates undone."""
    return tuple(
        replace(
            t,
            status=replace(s, encoded=s.encoded & ~mask, blocked=s.blocked & ~mask, exposed=s.exposed | mask),
        )
        for t in taints
        for s in (t.status,)
    )


def having(taints: Taints, mark: int) -> Taints:
    """Those with this mark. Where only a caller knows, it becomes a condition."""
    return tuple(
        [
            t if s.marks & mark else replace(t, status=replace(s, requires=s.requires | mark))
            for t in taints
            if (s := t.status).marks & mark or not (s.cleared | s.forbids) & mark
        ]
    )


def lacking(taints: Taints, mark: int) -> Taints:
    """Those without this mark. Where only a caller knows, it becomes a condition."""
    return tuple(
        [
            t if s.cleared & mark else replace(t, status=replace(s, forbids=s.forbids | mark))
            for t in taints
            if not (s := t.status).marks & mark and (s.cleared & mark or not s.requires & mark)
        ]
    )


def distinct(taints: "Taints | list[Taint]") -> Taints:
    """One for each origin and status: the first, unless a later one assumes less."""
    if len(taints) < 2:
        return tuple(taints)
    kept = _deduplicated(taints)
    for length in reversed(range(MAX_PATH_LENGTH)) if len(kept) > MAX_TAINTS else ():
        if sum([type(taint.origin) is Parameter for taint in kept]) > MAX_TAINTS:
            kept = _deduplicated([cut_to(taint, length) for taint in kept])
    return kept


def _deduplicated(taints: Iterable[Taint]) -> Taints:
    kept: list[Taint] = []
    positions: dict[Origin, list[int]] = {}
    for taint in taints:
        origin = taint.origin
        if (rivals := positions.get(origin)) is None:
            positions[origin] = [len(kept)]
            kept.append(taint)
            continue
        for position in rivals:
            if (both := _for_both(kept[position], taint)) is not None:
                kept[position] = both
                break
        else:
            rivals.append(len(kept))
            kept.append(taint)
    return tuple(kept)


def _for_both(first: Taint, second: Taint) -> Taint | None:
    """One that stands for two of the same origin, if any does."""
    if first is second:
        return first
    is_better = first.doubted and (
        not second.doubted or first.status.marks & ~second.status.marks & Mark.UNLIKELY
    )
    best, status = second if is_better else first, first.status
    if status is not second.status and status != second.status:
        joined = None if type(first.origin) is Source else either(status, second.status)
        if joined is not None:
            status = joined
        elif type(first.origin) is not Source and covers(status, second.status) and best is first:
            pass
        elif (
            type(first.origin) is not Source
            and covers(second.status, status)
            and first.doubted >= second.doubted
        ):
            best, status = second, second.status
        else:
            return None
    identity = (
        first.identity if first.identity is second.identity or first.identity == second.identity else None
    )
    if identity is best.identity and (status is best.status or status == best.status):
        return best
    return Taint(best.origin, status, identity, best.trace, best.doubted)


def cut_to(taint: Taint, length: int) -> Taint:
    """A shorter access path stands for all the slots below it."""
    origin = taint.origin
    if type(origin) is not Parameter or len(origin.path) <= length:
        return taint
    trace = taint.trace
    if trace and not trace[-1].doubt and trace[-1].context is None:
        trace = (*trace[:-1], replace(trace[-1], doubt=AS_A_WHOLE))
    return Taint(
        origin.at(origin.path[:length]), _whole(taint.status).changed(marks=Mark.WIDENED), None, trace, True
    )


def identified(taints: Taints, identity: Identity) -> Taints:
    """Names the values that were mixed from several."""
    for taint in taints:
        if taint.identity is None:
            return tuple([replace(t, identity=identity) if t.identity is None else t for t in taints])
    return taints


def aliased_parameters(taints: Taints) -> list[Parameter]:
    return [t.origin for t in taints if t.status.marks & Mark.ALIAS and type(t.origin) is Parameter]


def from_sources(taints: Taints) -> Taints:
    """Those that are there whatever the slots hold."""
    return tuple([t for t in taints if type(t.origin) is Source or t.status.marks & Mark.UNTRUSTED])


def root_of(identity: Identity) -> Identity:
    while type(identity) is Part:
        identity = identity.whole
    return identity


def is_merged(origin: Origin) -> TypeGuard[Storage]:
    return type(origin) is Storage and origin.path[:1] == (MERGED,)


def is_alias(taint: Taint) -> bool:
    return bool(taint.status.marks & Mark.ALIAS)


def is_argument(origin: Origin) -> bool:
    """Of a guessed call."""
    return (
        type(origin) is Storage
        and not origin.of_instances
        and bool(origin.path)
        and type(origin.path[0]) is int
    )


def is_transient(place: Storage) -> bool:
    """Whether data only passes through it, and no variable or field of the program holds it there."""
    return bool(place.path) and (place.path[0] in (MERGED, ENTERED, RETURNED) or is_argument(place))
