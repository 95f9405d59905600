"""Untrusted data: where it came from, what has been done to it, and the steps on the way."""

from collections.abc import Hashable, Iterable

from msgspec import Struct

from lsp_server.engine.models.rows import Trust
from lsp_server.engine.resolve.symbols import Unit

MAX_STEPS = 40
MAX_TAINTS = 20
MAX_PROJECTIONS = 6


class Mark:
    """Bits of `Status.marks`. Plain numbers, since arithmetic on enum flags is slow."""

    HTML_ESCAPED = 1
    SHELL_QUOTED = 2
    RESOLVED_PATH = 4
    DECLARED_SAFE = 8
    """A page template will write it as it is."""
    STORED = 16
    IN_MARKUP = 32
    OPAQUE = 64
    """It came out of a call with no model, so it may not be text at all."""
    LOCAL = 128
    IN_EXCEPTION = 2048
    """The value is an exception that holds the data, and not yet text."""
    DOUBTED = 256
    """A caller had to assume a step."""
    KEEPS_QUOTES = 512
    """Its HTML escaping protects no attribute."""
    STRUCTURED = 1024
    """It may be a mapping where text is expected."""


class Status(Struct, frozen=True, gc=False, cache_hash=True):
    """Masks of templates, and `Mark`s."""

    safe: int = 0
    encoded: int = 0
    """Safe until it is decoded, or put where the encoding does not fit."""
    blocked: int = 0
    """A blocklist has looked at it."""
    marks: int = 0


class Step(Struct, frozen=True, gc=False):
    unit: Unit
    index: int
    note: str
    doubt: str = ""
    """What had to be assumed here."""
    against: bool = False
    """The step is counter-evidence."""


class Source(Struct, frozen=True, gc=False, cache_hash=True):
    unit: Unit
    index: int
    name: str
    trust: Trust


class Home(Struct, frozen=True, gc=False, cache_hash=True):
    """A place that outlives a call: in a module's or a class's variables, or in any instance of a class."""

    owner: Unit
    of_instances: bool
    path: tuple[Hashable, ...] = ()


class Shared(Struct, frozen=True, gc=False, cache_hash=True):
    home: Home
    status: Status


Origin = Source | Shared | int
"""A number stands for whatever the caller passed in that slot."""

Identity = Hashable
"""Names a run-time value, so that a check on it counts wherever it is used.

An instruction's index, a slot as a negative number, a source's name, or a `Part` of another identity.
None where several values were mixed, which no check can clear.
"""


class Part(Struct, frozen=True, gc=False):
    whole: Identity
    key: Hashable
    depth: int


class Via(Struct, frozen=True, gc=False):
    """The key of a part that a function gives. Where other arguments decide it too, `index` is the call."""

    name: str
    index: int | None = None


class Taint(Struct, frozen=True, gc=False):
    origin: Origin
    status: Status
    identity: Identity
    trace: tuple[Step, ...]
    doubted: bool = False


Taints = tuple[Taint, ...]


def is_input(taint: Taint) -> bool:
    """Whether it is worth going out of the way for. Stored values are everywhere, and so is whatever
    the environment may have touched."""
    marks = taint.status.marks
    return not (marks & Mark.STORED or (marks & Mark.LOCAL and (taint.doubted or marks & Mark.DOUBTED)))


def is_as_harmful(one: Status, other: Status) -> bool:
    """Whether it gives every claim that the other does, on grounds as good."""
    # Data can do more for being known as text, and for being a mapping perhaps.
    may_differ = (other.marks & Mark.OPAQUE) | (one.marks & Mark.STRUCTURED)
    return not (
        one.safe & ~other.safe
        or one.encoded & ~other.encoded
        or one.blocked & ~other.blocked
        or (one.marks ^ other.marks) & ~may_differ
    )


class Check(Struct, frozen=True, gc=False):
    """What a guard has established about one value."""

    identity: Identity
    safe: int
    blocked: int = 0
    step: Step | None = None


def part_of(whole: Identity, key: Hashable, fallback: Identity) -> Identity:
    depth = whole.depth + 1 if isinstance(whole, Part) else 1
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


def stepped(taints: Iterable[Taint], step: Step, identity: Identity = None) -> Taints:
    """After one more step. With `identity`, they are now in a new value."""
    return distinct(
        Taint(
            taint.origin,
            taint.status,
            taint.identity if identity is None else identity,
            extended(taint.trace, (step,)),
            taint.doubted or bool(step.doubt),
        )
        for taint in taints
    )


def qualified(taints: Taints, step: Step) -> Taints:
    """After a step that weakens the claim but is no guess at the flow, so they are followed just as far."""
    return tuple(Taint(t.origin, t.status, t.identity, extended(t.trace, (step,)), t.doubted) for t in taints)


def renamed(taints: Iterable[Taint], identity: Identity) -> Taints:
    return distinct(Taint(t.origin, t.status, identity, t.trace, t.doubted) for t in taints)


def projected(taints: Taints, key: Hashable, fallback: Identity) -> Taints:
    return tuple(
        [Taint(t.origin, t.status, part_of(t.identity, key, fallback), t.trace, t.doubted) for t in taints]
    )


def restated(
    taints: Taints, *, safe: int = 0, encoded: int = 0, blocked: int = 0, marks: int = 0, unmarks: int = 0
) -> Taints:
    """With these added to each status."""
    return tuple(
        Taint(
            t.origin,
            Status(s.safe | safe, s.encoded | encoded, s.blocked | blocked, s.marks & ~unmarks | marks),
            t.identity,
            t.trace,
            t.doubted,
        )
        for t in taints
        for s in (t.status,)
    )


def exposed(taints: Taints, mask: int) -> Taints:
    """With their encoding for these templates undone."""
    return tuple(
        Taint(
            t.origin,
            Status(s.safe, s.encoded & ~mask, s.blocked & ~mask, s.marks),
            t.identity,
            t.trace,
            t.doubted,
        )
        for t in taints
        for s in (t.status,)
    )


def checked(taints: Taints, checks: dict[Identity, Check], everything: int) -> Taints:
    """Applies what guards have established about each value, or about a whole that it is part of."""
    result: list[Taint] = []
    changed = False
    for taint in taints:
        identity, status, trace = taint.identity, taint.status, taint.trace
        while True:
            if (check := checks.get(identity)) is not None:
                if check.step and check.blocked & ~status.blocked:
                    trace = extended(trace, (check.step,))
                status = Status(
                    status.safe | check.safe, status.encoded, status.blocked | check.blocked, status.marks
                )
            if not isinstance(identity, Part):
                break
            identity = identity.whole
        if status is taint.status or status == taint.status:
            result.append(taint)
            continue
        changed = True
        if everything & ~status.safe:
            result.append(Taint(taint.origin, status, taint.identity, trace, taint.doubted))
    return tuple(result) if changed else taints


def distinct(taints: Iterable[Taint]) -> Taints:
    """One for each origin and status: the first, unless a later one assumes less."""
    kept: dict[Hashable, Taint] = {}
    for taint in taints:
        key = (taint.origin, taint.status)
        if (rival := kept.setdefault(key, taint)) is not taint:
            best = taint if rival.doubted and not taint.doubted else rival
            if best is rival and rival.identity is None:
                continue
            identity = rival.identity if rival.identity == taint.identity else None
            is_as_it_was = identity is best.identity
            kept[key] = (
                best if is_as_it_was else Taint(best.origin, best.status, identity, best.trace, best.doubted)
            )
    return tuple(kept.values()) if len(kept) <= MAX_TAINTS else _thinned(kept.values())


def _thinned(taints: Iterable[Taint]) -> Taints:
    """Of very many, the first, and any later one that can do harm or has grounds which no earlier one has."""
    kept: list[Taint] = []
    harmless: dict[Hashable, int] = {}
    for taint in taints:
        status = taint.status
        grounds, safe = (
            (taint.doubted, status.marks & (Mark.STORED | Mark.LOCAL)),
            status.safe | status.encoded,
        )
        if len(kept) < MAX_TAINTS or harmless.get(grounds, -1) & ~safe:
            kept.append(taint)
            harmless[grounds] = harmless.get(grounds, -1) & safe
    return tuple(kept)


def identified(taints: Taints, identity: Identity) -> Taints:
    """Names the values that were mixed from several."""
    if None not in [taint.identity for taint in taints]:
        return taints
    return tuple(
        [Taint(t.origin, t.status, identity, t.trace, t.doubted) if t.identity is None else t for t in taints]
    )


def common_checks(first: Iterable[Check], second: dict[Identity, Check]) -> list[Check]:
    """What holds after either."""
    common = []
    for one in first:
        if (other := second.get(one.identity)) is one:
            common.append(one)
        elif other is not None:
            safe = one.safe & other.safe
            blocked = (one.safe | one.blocked) & (other.safe | other.blocked) & ~safe
            if safe or blocked:
                common.append(Check(one.identity, safe, blocked, one.step or other.step))
    return common


def all_checks(known: dict[Identity, Check], more: Iterable[Check]) -> dict[Identity, Check]:
    """What holds after both."""
    merged = dict(known)
    for check in (one for one in more if one.identity is not None):
        if (old := merged.get(check.identity)) is not None:
            check = Check(
                check.identity, old.safe | check.safe, old.blocked | check.blocked, old.step or check.step
            )
        merged[check.identity] = check
    return merged
