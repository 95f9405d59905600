"""Objects, and all else that differs from one point of a function to another."""

from collections.abc import Callable, Hashable, Mapping
from typing import Final, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lsp_server.engine.resolve.symbols import Atom, Class, Func, Lib, Unit
from lsp_server.engine.taint.domain.checks import Check, all_checks, checked, common_checks
from lsp_server.engine.taint.domain.slots import ANY_KEY, KEYS, WILDCARDS, Parameter, Slot
from lsp_server.engine.taint.domain.taint import Identity, alias_of, is_under_same_key, under_key
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NOTHING,
    Ref,
    Value,
    join,
    join_all,
    or_unknown,
    with_taints,
)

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
MAX_FIELDS = 256
MAX_NARROWED = 64


class HeapObject(Struct, gc=False):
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
    slot: Slot | None = None
    """Where a caller or another function has it too."""
    assigned: frozenset[Hashable] = frozenset()
    """With a slot: the fields that hold what `fields` says, and nothing from their slots."""
    has_lost_keys: bool = False
    """The program chose the keys of `rest`, so it is only a guess that any given key is one of them."""

    @property
    def has_slots(self) -> bool:
        """Whether it holds more than `fields` says."""
        return self.slot is not None and (self.is_open or type(self.kind) is Class)

    @property
    def has_chosen_keys(self) -> bool:
        """Whether `rest` has data that may be under any key for good reason, as that of a JSON object is."""
        return not self.has_lost_keys and not all(map(is_under_same_key, self.rest.taints))

    @property
    def is_code(self) -> bool:
        """A function value, or one of its cells."""
        return type(self.kind) is Func or self.kind in (PARTIAL, CELL)

    def __hash__(self) -> int:
        return hash((self.kind, tuple(self.fields.items()), self.rest, self.length))

    def contents(self) -> Value:
        return join_all((*self.fields.values(), self.rest))


class Definition(NamedTuple):
    """A variable of a module, a class or a closure; or, as `(name,)`, a field that a method assigns."""

    owner: Unit
    key: Hashable
    follows_calls: bool = True


class InitialValue(Struct, frozen=True, gc=False):
    """What a definition may be. It has no data, but `HOLDS_DATA` stands where there is some."""

    value: Value
    objects: tuple[HeapObject, ...] = ()
    paths: tuple[tuple[Hashable, ...], ...] = ()
    """The access path from the value to each object."""
    gap: str = ""


HOLDS_DATA: Final = (alias_of(Parameter(-1)),)


class External(Struct, frozen=True, gc=False, cache_hash=True):
    """The address of an object that was there before the function ran."""

    root: Slot
    kind: Atom = ANYTHING
    definition: Definition | None = None
    """Where it is set, this is the object `number` of the initial value that is in the slot `root`."""
    number: int = 0

    def heap_object(self, initial: InitialValue | None) -> HeapObject:
        """Anything may have changed it since it was made."""
        if initial is None or self.number >= len(initial.objects):
            return HeapObject(
                self.kind, {}, is_open=True, many=not WILDCARDS.isdisjoint(self.root.path), slot=self.root
            )
        obj, own_slot = (
            initial.objects[self.number],
            self.root.at(self.root.path + initial.paths[self.number]),
        )
        is_fixed = obj.kind == TUPLE or obj.is_code
        return HeapObject(
            obj.kind,
            {key: self.value(value, own_slot, key) for key, value in obj.fields.items()},
            self.value(obj.rest, own_slot, ANY_KEY),
            self.value(obj.keys, own_slot, KEYS),
            obj.length if is_fixed else None,
            not is_fixed,
            obj.many,
            own_slot,
        )

    def value(self, value: Value, own_slot: Slot, *key: Hashable) -> Value:
        """A part of the initial value, with its objects at addresses like this one."""
        if not value.taints and Ref not in map(type, value.atoms):
            return value
        atoms = [
            Ref(replace(self, number=atom.address))
            if type(atom) is Ref and type(atom.address) is int
            else atom
            for atom in value.atoms
        ]
        return Value(tuple(atoms), (alias_of(own_slot.at(own_slot.path + key)),) if value.taints else ())


class State:
    """Its dictionaries are shared between states, so each is replaced and never changed."""

    __slots__ = ("absorbed", "checks", "if_empty", "narrowed", "objects")

    def __init__(
        self,
        pointees: dict[Hashable, HeapObject],
        checks: dict[Identity, Check],
        narrowed: dict[int, Value],
        if_empty: dict[int, dict[Identity, Check] | None],
    ) -> None:
        self.objects = pointees
        self.checks = checks
        self.narrowed = narrowed
        self.if_empty = if_empty
        """For a list that an instruction made, what holds besides if it is empty. None where it cannot be."""
        self.absorbed: dict[Hashable, HeapObject] | None = None
        """Those of the state that was last merged into this one. Edges to a handler mostly repeat them."""

    def copy(self) -> "State":
        return State(self.objects, self.checks, self.narrowed, self.if_empty)

    def checks_if_empty(self, made: int) -> dict[Identity, Check] | None:
        besides = self.if_empty.get(made, {})
        return None if besides is None else all_checks(besides, self.checks.values())


def merge(
    first: State,
    second: State,
    initial: Mapping[Hashable, HeapObject],
    everything: int,
    bounded: Callable[..., Value],
) -> State:
    """Gives `first` itself where `second` adds nothing. `initial` has the unchanged objects."""
    checks = first.checks
    only_ours: dict[Identity, Check] = {}
    only_theirs: dict[Identity, Check] = {}
    if checks is not second.checks and checks != second.checks:
        common = {check.identity: check for check in common_checks(checks.values(), second.checks)}
        only_theirs = second.checks if common != second.checks else only_theirs
        only_ours, checks = (checks, common) if common != checks else (only_ours, checks)
    pointees, theirs = first.objects, second.objects
    absorbed, is_whole = pointees if first.absorbed is None else first.absorbed, True
    if pointees is not theirs and theirs is not absorbed:
        changes = {}
        differing = [
            address
            for address, other in theirs.items()
            if absorbed.get(address) is not other and pointees.get(address) is not other
        ]
        differing += [address for address in absorbed if address not in theirs]
        for address in differing:
            own, other = pointees.get(address) or initial[address], theirs.get(address) or initial[address]
            # A check that holds on one side only must not be lost for what that side has stored.
            checked_other = _with_checks(other, own, only_theirs, everything)
            is_whole = is_whole and checked_other is other
            joined = join_objects(_with_checks(own, other, only_ours, everything), checked_other)
            if joined is not own and (joined := _bounded(joined, own, address, bounded)) != own:
                changes[address] = joined
        pointees = pointees | changes if changes else pointees
    narrowed = first.narrowed
    if narrowed and narrowed is not second.narrowed:
        kept = {
            key: join(value, second.narrowed[key])
            for key, value in narrowed.items()
            if key in second.narrowed
        }
        narrowed = narrowed if kept == narrowed else kept
    if_empty = _if_empty(first, second, checks) if first.if_empty or second.if_empty else first.if_empty
    is_unchanged = pointees is first.objects and checks is first.checks and narrowed is first.narrowed
    if is_unchanged and if_empty == first.if_empty:
        return first
    state = State(pointees, checks, narrowed, if_empty)
    state.absorbed = theirs if is_whole else None
    return state


def _if_empty(
    first: State, second: State, common: dict[Identity, Check]
) -> dict[int, dict[Identity, Check] | None]:
    found: dict[int, dict[Identity, Check] | None] = {}
    for made in first.if_empty | second.if_empty:
        ours, theirs = first.checks_if_empty(made), second.checks_if_empty(made)
        if ours is None and theirs is None:
            found[made] = None
            continue
        both = (
            (ours or theirs or {}).values()
            if ours is None or theirs is None
            else common_checks(ours.values(), theirs)
        )
        if besides := {check.identity: check for check in both if common.get(check.identity) != check}:
            found[made] = besides
    return found


def join_objects(first: HeapObject, second: HeapObject) -> HeapObject:
    """Gives `first` itself where `second` adds nothing."""
    if first is second:
        return first
    rest, ours, theirs = join(first.rest, second.rest), first.fields, second.fields
    fields = ours
    if ours is not theirs:
        changes: dict[Hashable, Value] = {}
        for key, other in theirs.items():
            if (one := ours.get(key)) is None:
                if first.kind in SEQUENCES:
                    rest = join(rest, other)
                else:
                    changes[key] = or_unknown(join(_unlisted(first, key), other))
            elif one is not other and (value := join(one, other)) is not one:
                changes[key] = value
        missing = [key for key in ours if key not in theirs]
        if first.kind in SEQUENCES:
            rest = join_all([rest, *[ours[key] for key in missing]])
            fields = {key: value for key, value in ours.items() if key in theirs} if missing else ours
        else:
            for key in missing:
                if (value := or_unknown(join(ours[key], _unlisted(second, key)))) is not ours[key]:
                    changes[key] = value
        fields = fields | changes if changes else fields
    joined = HeapObject(
        first.kind,
        fields,
        rest,
        join(first.keys, second.keys),
        first.length if first.length == second.length else None,
        first.is_open or second.is_open,
        first.many or second.many or first.kind != second.kind,
        first.slot or second.slot,
        first.assigned if first.assigned is second.assigned else first.assigned & second.assigned,
        (first.has_lost_keys or second.has_lost_keys)
        and not (first.has_chosen_keys or second.has_chosen_keys),
    )
    return first if joined == first else joined


def _unlisted(obj: HeapObject, key: Hashable) -> Value:
    rest = obj.rest
    return with_taints(rest, under_key(rest.taints, key)) if rest.taints else rest


def _with_checks(
    obj: HeapObject, other: HeapObject, checks: dict[Identity, Check], everything: int
) -> HeapObject:
    """With these applied to the fields in which it differs from the other."""
    if not checks or obj.fields is other.fields:
        return obj
    fields = {
        key: with_taints(value, taints)
        for key, value in obj.fields.items()
        if value.taints
        and other.fields.get(key) is not value
        and (taints := checked(value.taints, checks, everything)) is not value.taints
    }
    return replace(obj, fields=obj.fields | fields) if fields else obj


def _bounded(
    obj: HeapObject, before: HeapObject, address: Hashable, bounded: Callable[..., Value]
) -> HeapObject:
    fields = obj.fields
    if fields is not before.fields:
        fields = {
            key: value
            if len(value.taints) < 2 or before.fields.get(key) is value
            else bounded(value, address, key)
            for key, value in fields.items()
        }
    rest, keys = bounded(obj.rest, address, ANY_KEY), bounded(obj.keys, address, KEYS)
    return replace(obj, fields=fields, rest=rest, keys=keys)
