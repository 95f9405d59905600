"""Turns the end of a function into its summary."""

from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from lsp_server.engine.resolve.symbols import Atom, Class, Instance
from lsp_server.engine.taint.domain.checks import Check
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import (
    CELL,
    HOLDS_DATA,
    MAX_FIELDS,
    PARTIAL,
    SUPER,
    External,
    HeapObject,
    InitialValue,
)
from lsp_server.engine.taint.domain.merging import MAX_ORIGINS
from lsp_server.engine.taint.domain.results import (
    MAX_SIZE,
    CalleeInput,
    Change,
    Extent,
    Flow,
    Hit,
    Summary,
    Target,
)
from lsp_server.engine.taint.domain.slots import ANY_KEY, KEYS, MAX_PATH_LENGTH, Parameter, Storage
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    Identity,
    Part,
    Step,
    Taint,
    Taints,
    Via,
    distinct,
    is_merged,
    root_of,
)
from lsp_server.engine.taint.domain.values import ANYTHING, NOTHING, UNKNOWN, Ref, Value, join

MAX_OBJECTS = 32
MAX_NESTING = 6
MAX_INPUTS = 128
MAX_NEEDS = 48
_MAX_ALTERNATIVES = 8
_RESULT = "<result>"
_RAISED = "<raised>"


class _Exporter:
    """Takes values out of a frame. It numbers objects as it meets them, so that equal shapes are equal."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.paths: list[tuple[Hashable, ...]] = []
        self._refs: list[Ref] = []
        self._numbers: dict[Hashable, int] = {}

    def taints(self, taints: Taints, path: tuple[Hashable, ...]) -> Taints:
        raise NotImplementedError

    def checks(self, checks: Iterable[Check]) -> tuple[Check, ...]:
        return ()

    def value(self, value: Value, path: tuple[Hashable, ...] = ()) -> Value:
        has_refs = Ref in map(type, value.atoms)
        if not (has_refs or value.taints or value.if_true or value.if_false):
            return value
        frame, atoms = self.frame, value.atoms
        taints = frame.current(value).taints
        if has_refs:
            found: dict[Atom, None] = {}
            for atom in atoms:
                if type(atom) is Ref and (kept := self._ref(atom, path, len(found))) is None:
                    taints += frame.widened(frame.deep_taints(Value((atom,))))
                    found[flattened(frame.deref(atom))] = None
                else:
                    found[kept if type(atom) is Ref else atom] = None  # type: ignore[index]
            atoms = tuple(found)
        return Value(
            atoms,
            taints and self.taints(taints, path),
            self.checks(value.if_true),
            self.checks(value.if_false),
        )

    def heap_object(self, obj: HeapObject, path: tuple[Hashable, ...]) -> HeapObject:
        if len(obj.fields) > MAX_FIELDS and not isinstance(obj.kind, Class):
            obj = replace(obj, fields={}, rest=obj.contents(), keys=join(obj.keys, UNKNOWN), length=None)
        return replace(
            obj,
            fields={key: self.value(held, (*path, key)) for key, held in obj.fields.items()},
            rest=self.value(obj.rest, (*path, ANY_KEY)),
            keys=self.value(obj.keys, (*path, KEYS)),
            slot=None,
        )

    def pointees(self) -> tuple[HeapObject, ...]:
        """All that the values so far reach."""
        pointees: list[HeapObject] = []
        while (done := len(pointees)) < len(self._refs):
            pointees.append(self.heap_object(self.frame.deref(self._refs[done]), self.paths[done]))
        return tuple(pointees)

    def _ref(self, ref: Ref, path: tuple[Hashable, ...], alternatives: int) -> Ref | None:
        """None where a limit is reached."""
        if type(ref.address) is External:
            return ref
        if (obj := self.frame.deref(ref)).slot is not None:
            return Ref(External(obj.slot, obj.kind))
        if ref.address not in self._numbers:
            is_too_deep = len(path) > MAX_NESTING and not obj.is_code
            if len(self._refs) >= MAX_OBJECTS or is_too_deep or alternatives >= _MAX_ALTERNATIVES:
                return None
            self._numbers[ref.address] = len(self._refs)
            self._refs.append(ref)
            self.paths.append(path)
        return Ref(self._numbers[ref.address])


class _ShapeExporter(_Exporter):
    def taints(self, taints: Taints, path: tuple[Hashable, ...]) -> Taints:
        return HOLDS_DATA


def initial_value_of(frame: Frame, value: Value) -> InitialValue:
    exporter = _ShapeExporter(frame)
    return InitialValue(exporter.value(value), exporter.pointees(), tuple(exporter.paths), frame.gap)


class SummaryExporter(_Exporter):
    """Instructions are left out of a summary: steps go into `traces`, and identities are numbered."""

    def __init__(self, frame: Frame) -> None:
        super().__init__(frame)
        self.traces: list[tuple[Step, ...]] = []
        self._names: dict[Hashable, int] = {}

    def summary(self, value: Value | None, flows: list[Flow], passes_input_on: bool) -> Summary:
        """`flows` are all those of the function. It is asked last, since exporting can add to them."""
        frame = self.frame
        result = value and self.value(value)
        changes = self._changes() if value else ()
        checks = self.checks(frame.state.checks.values()) if value else ()
        raised = [
            t
            for taints in frame.raised.values()
            for t in taints
            if type(t.origin) is not Storage or is_merged(t.origin)
        ]
        exported, pointees, inputs = self.taints(tuple(raised), (_RAISED,)), self.pointees(), _inputs(flows)
        needs = sorted(frame.needs.items(), key=lambda need: (len(need[0].path), repr(need[0])))[:MAX_NEEDS]
        return Summary(
            result,
            pointees,
            changes,
            checks,
            exported,
            inputs,
            tuple(needs),
            _size(frame),
            passes_input_on,
            any(type(taint.origin) is Parameter and _is_more_than_a_log(frame, end) for taint, end in flows),
        )

    def taints(self, taints: Taints, path: tuple[Hashable, ...]) -> Taints:
        nodes, unit = self.frame.merge_nodes, self.frame.unit
        taints = distinct((*taints, *[one for taint in taints for one in nodes.parameters_in(taint)]))
        others = tuple([taint for taint in taints if type(taint.origin) is not Parameter])
        if len(others) > MAX_ORIGINS or any(is_merged(t.origin) and t.origin.owner == unit for t in others):
            given = [taint for taint in taints if type(taint.origin) is Parameter]
            taints = (*given, nodes.merged(others, (_RESULT, *path)))
        return tuple(
            [
                Taint(t.origin, t.status, self._identity(t.identity), self._trace(t.trace), t.doubted)
                for t in taints
            ]
        )

    def checks(self, checks: Iterable[Check]) -> tuple[Check, ...]:
        """Those about values that the caller has too."""
        found = [
            replace(one, identity=self._identity(one.identity), step=one.step and self._trace((one.step,))[0])
            for one in checks
            if type(root_of(one.identity)) in (str, Parameter)
        ]
        return tuple(found)

    def _changes(self) -> tuple[Change, ...]:
        frame, changes = self.frame, []
        for address, after in frame.state.objects.items():
            if type(after.slot) is not Parameter or (before := frame.initial[address]) is after:
                continue
            is_whole = not (before.has_slots or before.many)
            changed = after
            if not is_whole:
                fields = {key: new for key, new in after.fields.items() if before.fields.get(key) != new}
                rest = NOTHING if after.rest == before.rest else after.rest
                keys = NOTHING if after.keys == before.keys else after.keys
                changed = replace(after, fields=fields, rest=rest, keys=keys)
                if not (fields or rest.atoms):
                    continue
            changes.append(Change(after.slot, self.heap_object(changed, (after.slot,)), is_whole))
        return tuple(changes)

    def _trace(self, trace: tuple[Step, ...]) -> tuple[Step, ...]:
        if not trace:
            return trace
        self.traces.append(trace)
        doubt = "?" if any(step.doubt for step in trace) else ""
        against = any(step.against for step in trace)
        return (Step(self.frame.unit, len(self.traces) - 1, "", doubt, against, self.frame.context),)

    def _identity(self, identity: Identity) -> Identity:
        if type(identity) is Part:
            key = identity.key
            if type(key) is Via and key.index is not None:
                key = Via(key.name, self._names.setdefault(key, len(self._names)))
            return Part(self._identity(identity.whole), key, identity.depth)
        if identity is None or type(identity) in (str, Parameter, Storage):
            return identity
        return self._names.setdefault(identity, len(self._names))


def _is_more_than_a_log(frame: Frame, end: Target) -> bool:
    if type(end) is CalleeInput:
        summary = frame.summary_of(end.callee)
        return summary is None or summary.is_near_a_sink
    return not (type(end) is Hit and end.bit & frame.library.placed["log"])


def _inputs(flows: list[Flow]) -> tuple[tuple[Parameter, Extent], ...]:
    inputs: set[tuple[Parameter, Extent]] = {
        (taint.origin, "deep" if taint.status.marks & Mark.DEEP else "own")
        for taint, _ in flows
        if type(taint.origin) is Parameter
    }
    for length in reversed(range(MAX_PATH_LENGTH)):
        if len(inputs) > MAX_INPUTS:
            inputs = {
                (slot.at(slot.path[:length]), "below") if len(slot.path) >= length else (slot, extent)
                for slot, extent in inputs
            }
    return tuple(sorted(inputs, key=repr))


def flattened(obj: HeapObject) -> Atom:
    """What is still known of an object without the heap."""
    if isinstance(obj.kind, Class):
        return Instance(obj.kind.unit)
    return ANYTHING if obj.kind in (CELL, PARTIAL, SUPER) else obj.kind


def _size(frame: Frame) -> int:
    size = len(frame.body.instructions) + sum(frame.invoked.values())
    if frame.is_recursive or frame.is_coarse or size > MAX_SIZE:
        return MAX_SIZE
    step = 1 << max(size.bit_length() - 2, 3)
    return -(-size // step) * step
