"""Carries values and their objects from one function into another."""

from collections.abc import Callable, Hashable, Sequence

from msgspec.structs import replace

from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Instance
from lsp_server.engine.taint.flow.frame import Frame, inside
from lsp_server.engine.taint.flow.heap import (
    ANY_KEY,
    CELL,
    PARTIAL,
    SEQUENCES,
    SUPER,
    TUPLE,
    Thing,
    join_things,
)
from lsp_server.engine.taint.flow.results import WIDENING_DEPTH, Change, Picture, Summary
from lsp_server.engine.taint.flow.taint import (
    Check,
    Home,
    Identity,
    Mark,
    Part,
    Status,
    Step,
    Taint,
    Taints,
    distinct,
    extended,
    part_of,
    stepped,
)
from lsp_server.engine.taint.flow.values import ANY_TEXT, ANYTHING, UNKNOWN, Ref, Text, Value, join, join_all

MAX_FIELDS = 256
_MAX_ALTERNATIVES = 8
_WIDENED = "an object too large to follow is taken as a whole"


class Exporter:
    """Numbers objects in the order in which they are met, so that equal shapes give equal pictures."""

    def __init__(
        self,
        frame: Frame,
        *,
        as_arguments: bool = False,
        depth: int = 0,
        doubted: bool = False,
        literals: bool = True,
        given: int = 0,
    ) -> None:
        """`given` objects came from the caller, and keep their numbers."""
        self._frame = frame
        self._as_arguments = as_arguments
        self._widen = depth >= WIDENING_DEPTH
        self._doubted = doubted
        self._literals = literals
        self._room = frame.budget.objects // (depth if self._widen else 1)
        self._given = given
        self._numbers: dict[Hashable, int] = {number: number for number in range(given)}
        self._common: dict[Status, int] = {}
        self._depths: list[int] = []
        self._things: list[Thing] = []
        self.refs: list[Ref] = []
        self.slots: list[list[Taint]] = []
        """For each slot, the caller's taints that it stands for."""

    def picture(self, values: Sequence[Value]) -> Picture:
        return Picture(tuple([self.value(value) for value in values]), self.finish())

    def finish(self) -> tuple[Thing, ...]:
        while (done := len(self._things)) < len(self.refs):
            self._things.append(self.thing(self._frame.thing(self.refs[done]), self._depths[done]))
        return tuple(self._things)

    def value(self, value: Value, depth: int = 0) -> Value:
        if value is UNKNOWN or not (value.atoms or value.taints):
            return value
        frame = self._frame
        taints = value.taints and frame.current(value).taints
        atoms: list[Atom] = []
        for atom in value.atoms:
            if isinstance(atom, Ref):
                is_crowded = len(atoms) >= _MAX_ALTERNATIVES and atom.address not in self._numbers
                if not is_crowded and (number := self._number(atom, depth)) is not None:
                    atom = Ref(number)
                else:
                    inner = frame.deep_taints(Value((atom,)))
                    taints += stepped(inner, frame.step("inside this object", _WIDENED))
                    atom = flattened(frame.thing(atom))
            elif (self._widen or not self._literals) and self._is_left_out(atom):
                atom = ANY_TEXT if isinstance(atom, Text) else ANYTHING
            if atom not in atoms:
                atoms.append(atom)
        if self._as_arguments:
            return Value(tuple(atoms), self._slotted(taints) if taints else ())
        if value.if_true or value.if_false:
            return Value(tuple(atoms), taints, _outward(value.if_true), _outward(value.if_false))
        return Value(tuple(atoms), taints)

    def thing(self, thing: Thing, depth: int) -> Thing:
        if len(thing.fields) > MAX_FIELDS and not isinstance(thing.kind, Class):
            keys = join(thing.keys, Value((ANYTHING,)))
            thing = replace(thing, fields={}, rest=thing.contents(), keys=keys, length=None)
        depth += thing.kind != CELL
        fields = {key: self.value(thing.fields[key], depth) for key in sorted(thing.fields, key=repr)}
        return replace(
            thing, fields=fields, rest=self.value(thing.rest, depth), keys=self.value(thing.keys, depth)
        )

    def _is_left_out(self, atom: Atom) -> bool:
        if isinstance(atom, Const) and atom.kind not in (bool, type(None)):
            return not self._literals or atom in self._frame.computed
        return isinstance(atom, Text)

    def _number(self, ref: Ref, depth: int) -> int | None:
        frame, budget = self._frame, self._frame.budget
        if ref.address not in self._numbers and depth < budget.nesting and len(self.refs) < self._room:
            if (
                self._widen
                and depth
                and isinstance(frame.thing(ref).kind, Class)
                and not frame.deep_taints(Value((ref,)))
            ):
                return None
            self._numbers[ref.address] = self._given + len(self.refs)
            self.refs.append(ref)
            self._depths.append(depth)
        return self._numbers.get(ref.address)

    def _slotted(self, taints: Taints) -> Taints:
        groups: dict[Status, list[Taint]] = {}
        for taint in taints:
            status = (
                replace(taint.status, marks=taint.status.marks | Mark.DOUBTED)
                if taint.doubted or self._doubted
                else taint.status
            )
            groups.setdefault(status, []).append(taint)
        slotted = []
        for status, group in groups.items():
            # Past a limit, all data of one status shares a slot, and no check on it can be passed back.
            is_own = len(self.slots) < 2 * self._room
            slot = len(self.slots) if is_own else self._common.setdefault(status, len(self.slots))
            if slot == len(self.slots):
                self.slots.append([])
            self.slots[slot] = list(distinct((*self.slots[slot], *group)))
            slotted.append(Taint(slot, status, -1 - slot if is_own else None, ()))
        return tuple(slotted)


def flattened(thing: Thing) -> Atom:
    """What is still known of an object without the heap."""
    if isinstance(thing.kind, Class):
        return Instance(thing.kind.unit)
    return ANYTHING if thing.kind in (CELL, PARTIAL, SUPER) else thing.kind


def summary_of(frame: Frame, value: Value, given: Sequence[Thing]) -> Summary:
    exporter = Exporter(frame, given=len(given))
    result = exporter.value(value)
    changes = []
    for number, before in enumerate(given):
        if (after := frame.thing(Ref(number))) is not before:
            changed = {key: new for key, new in after.fields.items() if before.fields.get(key) is not new}
            removed = tuple(key for key in before.fields if key not in after.fields)
            changes.append(Change(number, exporter.thing(replace(after, fields=changed), 0), removed))
    grown = tuple([(position, exporter.value(shape)) for position, shape in frame.grown.items()])
    checks = _outward(tuple(frame.state.checks.values()))
    return Summary(result, exporter.finish(), tuple(changes), grown, checks, frame.raised_from(0))


class Importer:
    """Applies a callee's summary at one call."""

    def __init__(
        self, frame: Frame, exported: Exporter, summary: Summary, call: Step, *, is_repeated: bool = False
    ) -> None:
        """In the later rounds of a loop, one address serves all new objects of a kind, so that it settles."""
        self._frame = frame
        self._slots = exported.slots
        self._call = call
        self._names: dict[Identity, int] = {}
        self._summary = summary
        self._given = len(exported.refs)
        self._refs = [
            *exported.refs,
            *[
                Ref((frame.index, one.kind)) if is_repeated and one.kind != CELL else frame.reserve()
                for one in summary.things
            ],
        ]

    def apply(self) -> None:
        frame, summary = self._frame, self._summary
        for ref, thing in zip(self._refs[self._given :], summary.things, strict=True):
            frame.place(ref, _mapped(thing, self.value))
        for change in summary.changes:
            ref, after = self._refs[change.number], _mapped(change.thing, self.value)
            before = frame.thing(ref)
            kept = {key: value for key, value in before.fields.items() if key not in change.removed}
            frame.put(ref, replace(after, fields=kept | after.fields, home=before.home))
        frame.establish(self._checks(summary.checks))

    def value(self, value: Value) -> Value:
        atoms = value.atoms
        if Ref in map(type, atoms):
            atoms = tuple([self._refs[a.address] if isinstance(a, Ref) else a for a in atoms])  # type: ignore[call-overload]
        if not (value.taints or value.if_true or value.if_false):
            return Value(atoms)
        return Value(
            atoms, self.taints(value.taints), self._checks(value.if_true), self._checks(value.if_false)
        )

    def taints(self, taints: Taints) -> Taints:
        found = []
        for taint in taints:
            if not isinstance(taint.origin, int):
                found.append(replace(taint, identity=self._identity(taint.identity, None)))
                continue
            steps = (self._call, *taint.trace) if taint.trace else ()
            doubted = taint.doubted or any(step.doubt for step in steps)
            for passed in self._slots[taint.origin]:
                identity = self._identity(taint.identity, passed.identity)
                trace = extended(passed.trace, steps)
                found.append(Taint(passed.origin, taint.status, identity, trace, passed.doubted or doubted))
        return distinct(found) if found else ()

    def _identity(self, identity: Identity, passed: Identity) -> Identity:
        if isinstance(identity, Part):
            return part_of(self._identity(identity.whole, passed), identity.key, self._frame.index)
        if identity is None or isinstance(identity, str | Home):
            return identity
        if isinstance(identity, int) and identity < 0:
            return passed
        return (self._frame.index, self._names.setdefault(identity, len(self._names)))

    def _checks(self, checks: tuple[Check, ...]) -> tuple[Check, ...]:
        found = []
        for check in checks:
            root = _root(check.identity)
            if not isinstance(root, int):
                found.append(check)
                continue
            for passed in self._slots[-1 - root]:
                identity = self._identity(check.identity, passed.identity)
                if identity != self._frame.index:
                    found.append(replace(check, identity=identity))
        return tuple(found)


def lasting_value(frame: Frame, picture: Picture, home: Home) -> Value:
    """A variable of a module, a class or an instance. Anything may have changed its objects since."""
    homes = {0: home}

    def settled(value: Value, where: Home) -> Value:
        for atom in value.atoms:
            if isinstance(atom, Ref) and isinstance(atom.address, int):
                homes.setdefault(atom.address, where)
        atoms = tuple([Ref((home, atom.address)) if isinstance(atom, Ref) else atom for atom in value.atoms])
        identity = (home, where)
        return Value(atoms, tuple([replace(taint, identity=identity) for taint in value.taints]))

    result = settled(picture.values[0], home)
    for number, thing in enumerate(picture.things):
        where = thing.home or homes.get(number, home)
        fields = {key: settled(value, inside(where, key)) for key, value in thing.fields.items()}
        rest, keys = settled(thing.rest, inside(where, ANY_KEY)), settled(thing.keys, where)
        is_fixed = thing.kind in (TUPLE, PARTIAL) or isinstance(thing.kind, Func)
        lasting = replace(thing, fields=fields, rest=rest, keys=keys)
        if not is_fixed:
            lasting = replace(lasting, is_open=True, length=None, home=where)
        frame.pristine.setdefault((home, number), lasting)
    return result


def absorbed(thing: Thing, other: Thing) -> Thing:
    """`thing`, after something that treated it as `other`."""
    if thing.kind in SEQUENCES:
        return replace(thing, rest=join_all((thing.rest, other.contents())), length=None)
    return replace(join_things(thing, other), fields=thing.fields | other.fields, many=thing.many)


def _mapped(thing: Thing, convert: Callable[[Value], Value]) -> Thing:
    fields = {key: convert(value) for key, value in thing.fields.items()}
    return replace(thing, fields=fields, rest=convert(thing.rest), keys=convert(thing.keys))


def _root(identity: Identity) -> Identity:
    while isinstance(identity, Part):
        identity = identity.whole
    return identity


def _outward(checks: tuple[Check, ...]) -> tuple[Check, ...]:
    """Those about values that the caller has too."""
    if not checks:
        return checks
    roots = [_root(check.identity) for check in checks]
    return tuple(
        check
        for check, root in zip(checks, roots, strict=True)
        if isinstance(root, str | Home) or (isinstance(root, int) and root < 0)
    )
