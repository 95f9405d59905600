"""Objects, and all else that differs from one point of a function to another."""

from collections.abc import Hashable, Mapping
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from lsp_server.engine.resolve.symbols import Atom, Lib
from lsp_server.engine.taint.flow.taint import Check, Home, Identity, checked, common_checks
from lsp_server.engine.taint.flow.values import NOTHING, Value, join, join_all, loosened, with_taints

LIST = Lib("list", instance=True)
TUPLE = Lib("tuple", instance=True)
SET = Lib("set", instance=True)
DICT = Lib("dict", instance=True)
GENERATOR = Lib("generator", instance=True)
SEQUENCES = (LIST, TUPLE, SET, GENERATOR)
CELL = Lib("<cell>")
PARTIAL = Lib("<partial>")
"""A function with its first arguments, such as a bound method. The function is the field `FUNCTION`."""
SUPER = Lib("<super>")
FUNCTION: Final = "<function>"
ANY_KEY: Final = ("any",)


class Thing(Struct, gc=False):
    """An object. It is never changed: a store puts a changed copy in the heap.

    Attributes, keys and positions share `fields`. A closure's kind is its function, and its fields
    are its cells.
    """

    kind: Atom
    fields: dict[Hashable, Value]
    rest: Value = NOTHING
    """What it holds under unknown keys."""
    keys: Value = NOTHING
    """Those unknown keys."""
    length: int | None = None
    is_open: bool = False
    """Code out of sight may have changed it."""
    many: bool = False
    """It stands for several objects, so a store adds to a field and does not replace it."""
    home: Home | None = None

    def __hash__(self) -> int:
        return hash((self.kind, tuple(self.fields.items()), self.rest, self.length))

    def contents(self) -> Value:
        return join_all((*self.fields.values(), self.rest))


class State:
    """Its dictionaries are shared between states, so each is replaced and never changed."""

    __slots__ = ("checks", "narrowed", "things")

    def __init__(
        self, things: dict[Hashable, Thing], checks: dict[Identity, Check], narrowed: dict[int, Value]
    ) -> None:
        self.things = things
        self.checks = checks
        self.narrowed = narrowed

    def copy(self) -> "State":
        return State(self.things, self.checks, self.narrowed)


def merge(first: State, second: State, pristine: Mapping[Hashable, Thing], everything: int) -> State:
    """Gives `first` itself where `second` adds nothing. `pristine` has the unchanged objects."""
    checks, ours, theirs = first.checks, first.things, second.things
    if checks is not second.checks and checks != second.checks:
        common = {check.identity: check for check in common_checks(checks.values(), second.checks)}
        # A check that holds on one side only must not be lost for what that side has stored.
        if common != second.checks:
            theirs = _with_checks_applied(theirs, second.checks, everything)
        if common != checks:
            ours, checks = _with_checks_applied(ours, checks, everything), common
    things = ours
    if ours is not theirs:
        changes = {}
        for address, other in theirs.items():
            own = ours.get(address)
            if own is not other:
                before = own or pristine.get(address)
                if (joined := join_things(before, other) if before else other) is not own:
                    changes[address] = joined
        for address, thing in ours.items():
            if (
                address not in theirs
                and address in pristine
                and (joined := join_things(thing, pristine[address])) is not thing
            ):
                changes[address] = joined
        things = ours | changes if changes else ours
    narrowed = first.narrowed
    if narrowed and narrowed is not second.narrowed:
        kept = {
            key: join(value, second.narrowed[key])
            for key, value in narrowed.items()
            if key in second.narrowed
        }
        narrowed = narrowed if kept == narrowed else kept
    if things is first.things and checks is first.checks and narrowed is first.narrowed:
        return first
    return State(things, checks, narrowed)


def join_things(first: Thing, second: Thing) -> Thing:
    if first is second:
        return first
    rest = join(first.rest, second.rest)
    fields: dict[Hashable, Value] = {}
    for key in first.fields | second.fields:
        one, other = first.fields.get(key), second.fields.get(key)
        if one is not None and other is not None:
            fields[key] = join(one, other)
        elif first.kind in SEQUENCES:
            rest = join(rest, one or other or NOTHING)
        else:
            fields[key] = loosened(join(one or first.rest, other or second.rest))
    joined = Thing(
        first.kind,
        fields,
        rest,
        join(first.keys, second.keys),
        first.length if first.length == second.length else None,
        first.is_open or second.is_open,
        first.many or second.many or first.kind != second.kind,
        first.home or second.home,
    )
    return first if joined == first else joined


def _with_checks_applied(
    things: dict[Hashable, Thing], checks: dict[Identity, Check], everything: int
) -> dict[Hashable, Thing]:
    changes = {}
    for address, thing in things.items():
        fields = {
            key: with_taints(value, taints)
            for key, value in thing.fields.items()
            if value.taints and (taints := checked(value.taints, checks, everything)) is not value.taints
        }
        if fields:
            changes[address] = replace(thing, fields=thing.fields | fields)
    return things | changes if changes else things
