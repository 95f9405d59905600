"""Applies a callee's summary at one call, by filling its slots from the arguments."""

from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Instance, Lib, Namespace
from lsp_server.engine.taint.domain.checks import Check
from lsp_server.engine.taint.domain.heap import External, HeapObject
from lsp_server.engine.taint.domain.results import Change, Key, Summary
from lsp_server.engine.taint.domain.slots import (
    ANY_KEY,
    OTHER_KEYS,
    SAME_KEY,
    WILDCARDS,
    Parameter,
    Storage,
    inside,
)
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    Identity,
    Part,
    Source,
    Step,
    Taint,
    Taints,
    Via,
    distinct,
    extended,
    is_alias,
    part_of,
    renamed,
    with_contents,
)
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NOTHING,
    NULL,
    UNKNOWN,
    Ref,
    Value,
    join,
    join_all,
    with_taints,
)
from lsp_server.engine.taint.python import access_paths, objects
from lsp_server.engine.taint.summaries.call_site import CallSite
from lsp_server.engine.taint.summaries.exporting import flattened

_OBJECTS = frozenset((Ref, Func, Class, Instance, Lib, Namespace))


class Application:
    def __init__(
        self, site: CallSite, callee: Key, summary: Summary, traces: Sequence[tuple[Step, ...]] | None
    ) -> None:
        """`traces` are given for a provisional summary, to which no path may refer."""
        self._site, self._frame, self._callee = site, site.frame, callee
        self._summary, self._traces = summary, traces
        self._refs = [self._frame.reserve() for _ in summary.objects]

    def result(self) -> Value | None:
        """Makes the callee's changes. All is read before anything is written."""
        frame, summary = self._frame, self._summary
        if summary.raised:
            frame.may_raise(self._taints(summary.raised))
        if summary.value is None:
            return None
        value, checks = self._value(summary.value), self._checks(summary.checks)
        pointees = [self._object(obj) for obj in summary.objects]
        changes = [Change(one.slot, self._object(one.obj), one.is_whole) for one in summary.changes]
        for ref, obj in zip(self._refs, pointees, strict=True):
            frame.place(ref, obj)
        for change in changes:
            self._change(change)
        frame.establish(checks)
        frame.computed.update(summary.value.atoms)
        return value

    def coarse_result(self) -> Value | None:
        """Makes no object. The result, and each changed field of an argument, holds its data as a whole."""
        frame, summary = self._frame, self._summary
        if summary.value is None:
            return None
        changes = [
            (
                change.slot.position,
                (*change.slot.path, key)[0],
                self._as_a_whole(held, bool(change.slot.path)),
            )
            for change in summary.changes
            for key, held in (
                *change.obj.fields.items(),
                (ANY_KEY, change.obj.rest),
                (ANY_KEY, change.obj.keys),
            )
            if held.atoms
        ]
        value, checks = self._as_a_whole(summary.value, False), self._checks(summary.checks)
        frame.may_raise(self._taints(summary.raised))
        for position, key, held in changes:
            objects.havoc(frame, target := self._site.value(Parameter(position)))
            if held.taints:
                target = objects.as_object(frame, target)
                objects.write(frame, target, [ANY_KEY if key in WILDCARDS else key], held, may_replace=False)
        frame.establish(checks)
        return Value(
            value.atoms,
            value.taints,
            self._checks(summary.value.if_true),
            self._checks(summary.value.if_false),
        )

    def _as_a_whole(self, value: Value, is_inside: bool) -> Value:
        made = self._summary.objects
        numbers = [atom.address for atom in value.atoms if type(atom) is Ref and type(atom.address) is int]
        inner: list[Taint] = list(value.taints) if is_inside else []
        atoms = [ANYTHING if type(atom) is Ref else atom for atom in value.atoms]
        for number in numbers:
            for held in (*made[number].fields.values(), made[number].rest, made[number].keys):
                inner += held.taints
                numbers += [
                    a.address
                    for a in held.atoms
                    if type(a) is Ref and type(a.address) is int and a.address not in numbers
                ]
        whole = renamed(
            self._frame.widened(self._taints(distinct(with_contents(tuple(inner))))), self._frame.index
        )
        own = () if is_inside else self._taints(value.taints)
        return self._frame.bounded(
            Value(UNKNOWN.atoms if is_inside else tuple(dict.fromkeys(atoms)), distinct((*own, *whole))),
            self._frame.index,
        )

    def _change(self, change: Change) -> None:
        frame, slot, after = self._frame, change.slot, change.obj
        target = access_paths.object_at(frame, self._site.value(slot.at(())), slot.path)
        refs = [atom for atom in target.atoms if type(atom) is Ref]
        if change.is_whole and len(refs) == 1 and not frame.is_flow_insensitive:
            before = frame.deref(refs[0])
            if not (before.has_slots or before.many or type(before.slot) is Storage):
                frame.put(refs[0], replace(after, slot=before.slot, assigned=before.assigned))
                return
        is_certain = WILDCARDS.isdisjoint(slot.path)
        for key, value in after.fields.items():
            objects.write(frame, target, [key], value, may_replace=is_certain and key in after.assigned)
        if after.keys.atoms:
            objects.write(frame, target, [ANY_KEY], after.rest, after.keys, is_key_lost=after.has_lost_keys)
        elif after.rest.atoms:
            objects.add(frame, target, after.rest, once=False)

    def _object(self, obj: HeapObject) -> HeapObject:
        fields = {key: self._value(value) for key, value in obj.fields.items()}
        rest = []
        for taint in obj.rest.taints:
            # A copy of a mapping that was given keeps its keys apart.
            if type(slot := taint.origin) is Parameter and slot.path[-1:] == (SAME_KEY,) and is_alias(taint):
                original = slot.at(slot.path[:-1])
                # The fields of a shared instance are in its storage too, which `OTHER_KEYS` reads.
                pointees = [
                    one
                    for one in self._frame.pointees(self._site.value(original))
                    if not (type(one.slot) is Storage and type(one.kind) is Class)
                ]
                for key in [key for one in pointees for key in one.fields if key not in obj.fields]:
                    keyed = replace(taint, origin=inside(original, key))
                    fields[key] = join(fields.get(key, NOTHING), self._value(Value(obj.rest.atoms, (keyed,))))
                taint = replace(taint, origin=inside(original, OTHER_KEYS))
            rest.append(taint)
        return replace(
            obj,
            fields=fields,
            rest=self._value(with_taints(obj.rest, tuple(rest))),
            keys=self._value(obj.keys),
        )

    def _value(self, value: Value) -> Value:
        has_refs = Ref in map(type, value.atoms)
        if not (has_refs or value.taints or value.if_true or value.if_false):
            return value
        result = Value(value.atoms, self._taints(value.taints)) if value.taints else Value(value.atoms)
        given = [
            self._site.value(t.origin) for t in value.taints if type(t.origin) is Parameter and is_alias(t)
        ]
        objects_given = [atom for one in given for atom in one.atoms if type(atom) in _OBJECTS]
        if has_refs:
            result = join_all([Value((), result.taints), *map(self._atom, value.atoms)])
        if objects_given:
            atoms = result.atoms
            if not any(ANYTHING in one.atoms for one in given):
                # The callee could only guess at what the caller knows.
                atoms = tuple([a for a in atoms if type(a) in (Ref, Func, Class, Const)])
            scalars = [atom for one in given for atom in one.atoms if type(atom) not in _OBJECTS]
            atoms = (*atoms, *objects_given, *[NULL if atom == NULL else ANYTHING for atom in scalars])
            result = Value(tuple(dict.fromkeys(atoms)), result.taints)
        if value.if_true or value.if_false:
            return Value(
                result.atoms, result.taints, self._checks(value.if_true), self._checks(value.if_false)
            )
        return result

    def _atom(self, atom: Atom) -> Value:
        if type(atom) is not Ref:
            return Value((atom,))
        address = atom.address
        if not isinstance(address, External):
            return Value((self._refs[address],))  # type: ignore[call-overload]
        if not isinstance(address.root, Parameter):
            return Value((atom,))
        given = self._site.value(address.root)
        if address.definition is None:
            is_known = given.atoms and given.atoms != UNKNOWN.atoms
            return given if is_known else Value((flattened(HeapObject(address.kind, {})),), given.taints)
        obj = address.heap_object(self._frame.initial_value(address.definition))
        assert isinstance(obj.slot, Parameter)
        slots = [t.origin for t in given.taints if is_alias(t) and not isinstance(t.origin, Source)]
        if slots and not self._frame.pointees(given):
            return Value((Ref(replace(address, root=slots[0])),), self._site.value(obj.slot).taints)
        held = self._site.value(obj.slot)
        return held if self._frame.pointees(held) else Value((flattened(obj),), held.taints)

    def _taints(self, taints: Taints) -> Taints:
        frame, site, found = self._frame, self._site, []
        for taint in taints:
            trace, slot = self._trace(taint.trace), taint.origin
            if type(slot) is not Parameter:
                found.append(Taint(slot, taint.status, self._identity(taint.identity), trace, taint.doubted))
                continue
            status = taint.status
            is_deep = not status.marks & Mark.ALIAS
            passed = site.data(slot, True) if is_deep else site.value(slot).taints
            if not passed:
                continue
            steps = (*site.steps_into(self._callee, slot), *trace)
            if not trace and len(steps) < 2:
                steps = ()
            doubted = taint.doubted or any(step.doubt for step in steps)
            keys = _keys_below(taint.identity, slot)
            for one in passed:
                if (after := one.status.then(status, frame.library)) is not None:
                    identity = (
                        self._identity(taint.identity) if keys is None else self._part(one.identity, keys)
                    )
                    found.append(
                        Taint(one.origin, after, identity, extended(one.trace, steps), one.doubted or doubted)
                    )
        frame.spend(len(found))
        return distinct(found)

    def _trace(self, trace: tuple[Step, ...]) -> tuple[Step, ...]:
        return self._traces[trace[0].index] if trace and self._traces is not None else trace

    def _identity(self, identity: Identity) -> Identity:
        """Of a value that the callee made or read by itself."""
        if type(identity) is Part:
            return self._part(self._identity(identity.whole), [identity.key])
        if identity is None or type(identity) in (str, Storage):
            return identity
        return (self._frame.index, identity)

    def _part(self, identity: Identity, keys: Sequence[Hashable]) -> Identity:
        for key in keys:
            if type(key) is Via and key.index is not None:
                key = Via(key.name, (self._frame.index, key.index))
            identity = part_of(identity, key, self._frame.index)
        return identity

    def _checks(self, checks: tuple[Check, ...]) -> tuple[Check, ...]:
        found = []
        for check in checks:
            step = check.step and self._trace((check.step,))[0]
            root, keys = _split(check.identity)
            if type(root) is not Parameter:
                found.append(replace(check, identity=self._identity(check.identity), step=step))
                continue
            while keys and type(keys[0]) is not Via and not self._site.value(root).taints:
                root = root.at((*root.path, keys.pop(0)))
            for passed in self._site.data(root, True):
                if (identity := self._part(passed.identity, keys)) != self._frame.index:
                    found.append(replace(check, identity=identity, step=step))
        return tuple(found)


def _split(identity: Identity) -> tuple[Identity, list[Hashable]]:
    keys = []
    while type(identity) is Part:
        keys.append(identity.key)
        identity = identity.whole
    return identity, keys[::-1]


def _keys_below(identity: Identity, slot: Parameter) -> list[Hashable] | None:
    """Where the identity is a part of the value in the slot, the way from that to it."""
    root, keys = _split(identity)
    if type(root) is not Parameter or root.position != slot.position or len(keys) < len(slot.path):
        return None
    return keys[len(slot.path) :]
