"""One function while it is being solved."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from lsp_server.contracts.grades import Mode
from lsp_server.engine import ir
from lsp_server.engine.models.rows import Trust
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.checks import Check, all_checks, checked
from lsp_server.engine.taint.domain.heap import (
    PARTIAL,
    Definition,
    External,
    HeapObject,
    InitialValue,
    State,
    join_objects,
    merge,
)
from lsp_server.engine.taint.domain.merging import MergeNodes
from lsp_server.engine.taint.domain.results import Context, Key, Need, Outputs, Store, Summary
from lsp_server.engine.taint.domain.slots import ANY_KEY, SAME_KEY, Parameter, Slot, Storage, inside
from lsp_server.engine.taint.domain.status import Mark, of_source
from lsp_server.engine.taint.domain.taint import (
    AS_A_WHOLE,
    READ,
    Source,
    Step,
    Taint,
    Taints,
    alias_of,
    distinct,
    is_input,
    is_transient,
    restated,
    split_copied,
    stepped,
    with_contents,
)
from lsp_server.engine.taint.domain.values import (
    ANYTHING,
    NOTHING,
    UNKNOWN,
    Ref,
    Text,
    Value,
    join,
    with_taints,
)

MAX_STORED_DEPTH = 3
MAX_CHANGED_OBJECTS = 128
WORK_PER_FUNCTION = 4000
WORK_PER_INSTRUCTION = 40
"""A unit of work is one taint that is made or gathered, or one object that is visited."""
_RECEIVER = Parameter(0)
_UNSEEN = HeapObject(ANYTHING, {}, is_open=True)


class OverBudget(Exception):
    """One function has taken more work than its length allows."""


class Frame(ABC):
    """Its abstract methods are the points at which the semantics of one operation call on another's."""

    def __init__(self, program: Program, unit: Unit, body: ir.Function, context: Context) -> None:
        self.program = program
        self.library = program.library
        self.unit = unit
        self.body = body
        self.context = context
        self.values = [UNKNOWN] * len(body.instructions)
        self.state = State({}, {}, {}, {})
        self.initial: dict[Hashable, HeapObject] = dict(enumerate(context.objects))
        """Each object as it was made or first seen. A state holds only those that were changed since."""
        self.placed: dict[Slot, Ref] = {}
        """The objects that stand for slots of no known shape, since something was stored in them."""
        self.outputs = Outputs()
        self.merge_nodes = MergeNodes(unit, self.library)
        self.bounded = self.merge_nodes.bounded
        self.needs: dict[Parameter, int] = {}
        self.gap = ""
        """The limit that was reached, if any was."""
        self.index = 0
        self.operands: Sequence[Value] = ()
        self.allocated = 0
        """How many objects the current instruction has made."""
        self.provisional_traces: dict[Key, tuple[tuple[Step, ...], ...]] = {}
        """For each callee in a cycle with this function, the traces of the round before."""
        self.work_left = WORK_PER_FUNCTION + WORK_PER_INSTRUCTION * len(body.instructions)
        self.is_coarse = False
        """Its budget did not suffice, so the objects that calls make and change are not told apart."""
        self.is_recursive = False
        self.rounds_are_coarse = False
        """The same holds for its recursive calls, whose objects would grow in every round."""
        self.open_partials: set[Ref] = set()
        """Those that are being called. One that is made in a loop may hold itself."""
        self.widened_callees: set[Key] = set()
        """Those in a cycle whose summaries reach no fixed point."""
        self._escaped: dict[tuple[Storage, Ref], bool] = {}
        """The objects that were made here and put into storage, and whether as its first value."""
        self.is_flow_insensitive = False
        self.variables: dict[str, dict[int, Value]] = {}
        self.yielded = NOTHING
        self.raised: dict[int, Taints] = {}
        """By instruction, the data in the exceptions that it may raise."""
        self.computed: set[Atom] = set()
        """Constants that were worked out here, of which recursion could make any number."""
        self.invoked: dict[Unit, int] = {}
        """The size of each callee's summary."""
        self.escapes = context.escapes

    @abstractmethod
    def call(self, callee: Value, arguments: Arguments, doubt: str = "") -> Value | None:
        """None where the call never returns."""

    @abstractmethod
    def call_method(self, receiver: Value, name: str, arguments: Arguments) -> Value | None: ...

    @abstractmethod
    def invoke(
        self, unit: Unit, arguments: Arguments, closure: HeapObject | None = None, doubt: str = ""
    ) -> Value | None:
        """Calls a function of the workspace."""

    @abstractmethod
    def call_any_of(self, owner: Unit, methods: Sequence[Unit], arguments: Arguments, doubt: str) -> None:
        """Calls one of many methods of a class. What it returns is not followed."""

    @abstractmethod
    def call_as_framework(self, unit: Unit) -> Value | None:
        """Calls a function whose parameters the framework supplies."""

    @abstractmethod
    def load(self, base: Value, name: str) -> Value:
        """Reads an attribute."""

    @abstractmethod
    def load_from_library(self, name: str, owner: Value | None) -> Value:
        """Reads a library's member, which a framework may build with the workspace's own classes."""

    @abstractmethod
    def summary_of(self, callee: Key) -> Summary | None:
        """None where there is none to be had."""

    @abstractmethod
    def is_in_cycle_with(self, callee: Unit) -> bool: ...

    @abstractmethod
    def initial_value(self, definition: Definition) -> InitialValue | None: ...

    @cached_property
    def users(self) -> dict[int, list[int]]:
        return self.body.users()

    @cached_property
    def block_of(self) -> dict[int, int]:
        return {index: number for number, block in enumerate(self.body.blocks) for index in block.body}

    @cached_property
    def has_literals(self) -> bool:
        """Whether it is specialised on a number or a string."""
        held = [value for obj in self.context.objects for value in (*obj.fields.values(), obj.rest)]
        atoms = [atom for value in (*self.context.arguments, *held) for atom in value.atoms]
        return any(type(a) is Text or (type(a) is Const and a.kind not in (bool, type(None))) for a in atoms)

    @cached_property
    def is_method(self) -> bool:
        return [one.name for one in self.body.parameters[:1]] == ["self"]

    @cached_property
    def catches(self) -> bool:
        return any(one.op is ir.Op.CAUGHT for one in self.body.instructions)

    def spend(self, work: int) -> None:
        self.work_left -= work
        if self.work_left < 0 and not self.is_coarse:
            raise OverBudget

    def read(self, index: int) -> Value:
        state = self.state
        value = state.narrowed.get(index) or self.values[index]
        return self.current(value) if value.taints and state.checks else value

    def current(self, value: Value) -> Value:
        """With the checks that hold here applied."""
        if not (value.taints and self.state.checks):
            return value
        return with_taints(value, checked(value.taints, self.state.checks, self.library.everything))

    def establish(self, checks: Sequence[Check]) -> None:
        if checks:
            self.state.checks = all_checks(self.state.checks, checks)

    def need(self, value: Value, what: int) -> None:
        """Notes that a caller could tell more about this value."""
        if not what:
            return
        for taint in value.taints:
            if taint.status.marks & Mark.ALIAS and type(slot := taint.origin) is Parameter:
                self.needs[slot] = self.needs.get(slot, 0) | what
        for atom in value.atoms:
            if (
                type(atom) is Ref
                and type(own_slot := (obj := self.deref(atom)).slot) is Parameter
                and type(obj.kind) is not Class
            ):
                self.needs[own_slot] = self.needs.get(own_slot, 0) | what

    def need_subclass(self, value: Value) -> None:
        """Notes that it matters of which class exactly this is, if it is the receiver."""
        for obj in self.pointees(value):
            if obj.slot == _RECEIVER and type(obj.kind) is Class:
                self.needs[_RECEIVER] = self.needs.get(_RECEIVER, 0) | Need.SUBCLASS

    def need_marks(self, taints: Taints, what: int) -> None:
        """Notes that a caller could tell more about the data that these are made from."""
        for taint in taints:
            if type(slot := taint.origin) is Parameter:
                self.needs[slot] = self.needs.get(slot, 0) | what

    def may_raise(self, taints: Taints) -> None:
        if taints:
            self.raised[self.index] = distinct((*self.raised.get(self.index, ()), *taints))

    def step(self, note: str, doubt: str = "") -> Step:
        return Step(self.unit, self.index, note, doubt)

    def derived(self, taints: Taints, note: str, doubt: str = "") -> Taints:
        """In the new value that the current instruction makes."""
        return stepped(taints, Step(self.unit, self.index, note, doubt), self.index) if taints else ()

    def widened(self, taints: Taints) -> Taints:
        """Where a limit keeps the parts of an object from being told apart."""
        step = self.step("inside this object", AS_A_WHOLE)
        return restated(stepped(with_contents(taints), step), marks=Mark.WIDENED)

    def source(
        self, name: str, trust: Trust, mask: int, identity: Hashable = None, doubt: str = "", marks: int = 0
    ) -> Taints:
        if self.program.options.mode is Mode.QUICK:
            return ()
        is_local = trust == "local" and not self.program.options.untrusted_local_input
        status = of_source(self.library.everything & ~mask, Mark.LOCAL if is_local else marks)
        if trust == "stored":
            status = of_source(self.library.everything & ~self.library.placed["html"], Mark.STORED)
            doubt = Assumption.STORED_VALUE.that("an attacker can choose what is stored")
        note = {"remote": "untrusted input", "local": "local input", "stored": "a stored value"}[trust]
        origin = Source(self.unit, self.index, name, trust)
        return (Taint(origin, status, identity or self.index, (self.step(note, doubt),), bool(doubt)),)

    def slot(self, slot: Slot) -> Taint:
        """The data that is in a slot, as it is read here."""
        return alias_of(slot, (Step(self.unit, self.index, READ),))

    def deref(self, ref: Ref) -> HeapObject:
        address = ref.address
        return self.state.objects.get(address) or self.initial.get(address) or self._first_seen(address)

    def _first_seen(self, address: Hashable) -> HeapObject:
        if not isinstance(address, External):
            return _UNSEEN
        initial = self.initial_value(address.definition) if address.definition else None
        obj = self.initial[address] = address.heap_object(initial)
        return obj

    def pointees(self, value: Value) -> list[HeapObject]:
        return [self.deref(atom) for atom in value.atoms if type(atom) is Ref]

    def reachable(self, values: list[Value]) -> Iterator[HeapObject]:
        """It does not look inside the objects that others have too, except for functions."""
        pending, seen = list(values), set()
        for value in pending:
            for ref in value.atoms:
                if type(ref) is Ref and ref not in seen:
                    seen.add(ref)
                    yield (obj := self.deref(ref))
                    pending += () if obj.slot and not obj.is_code else (*obj.fields.values(), obj.rest)

    def put(self, ref: Ref, obj: HeapObject) -> None:
        self.initial.setdefault(ref.address, _UNSEEN)
        pointees = self.state.objects = self.state.objects | {ref.address: obj}
        self.state.absorbed = None
        self.spend(2 + len(obj.fields) // 8)
        if len(pointees) > MAX_CHANGED_OBJECTS:
            # From here on, the oldest half are taken to have been so all along.
            for address in list(pointees)[: MAX_CHANGED_OBJECTS // 2]:
                before, now = self.initial[address], pointees[address]
                if now.slot is None or type(now.slot) is Storage:
                    self.initial[address] = join_objects(before, now)
                    del pointees[address]

    def reserve(self) -> Ref:
        self.allocated += 1
        return Ref((self.index, self.allocated))

    def place(self, ref: Ref, obj: HeapObject) -> None:
        """In a loop, one address stands for the objects of every round."""
        first = self.initial.setdefault(ref.address, obj)
        if first is not obj:
            earlier = self.state.objects.get(ref.address) or first
            joined = join_objects(earlier, obj)
            if joined is not earlier or not earlier.many:
                self.put(ref, replace(joined, many=True))

    def new(self, obj: HeapObject) -> Value:
        self.place(ref := self.reserve(), obj)
        return Value((ref,))

    def deep_taints(self, value: Value, *, into_functions: bool = False) -> Taints:
        """Those of the value and of all that it holds."""
        if Ref not in map(type, value.atoms):
            return value.taints and with_contents(self.current(value).taints)
        found: list[Taint] = []
        seen: set[Hashable] = set()
        pending = [value]
        for inner in pending:
            if inner.taints:
                found += inner.taints
            for atom in inner.atoms:
                if type(atom) is Ref and atom.address not in seen:
                    seen.add(atom.address)
                    obj = self.deref(atom)
                    if into_functions or not (type(obj.kind) is Func or obj.kind == PARTIAL):
                        if obj.has_slots:
                            assert obj.slot is not None
                            found.append(self.slot(obj.slot))
                            if obj is self.initial.get(atom.address):
                                continue
                        pending += obj.fields.values()
                        pending += (obj.rest, obj.keys)
        self.spend(len(seen) + len(found))
        return self.current(Value((), distinct(with_contents(tuple(found))))).taints if found else ()

    def all_taints(self, values: Iterable[Value]) -> Taints:
        return tuple([taint for value in values for taint in self.deep_taints(value)])

    def store(
        self, place: Storage, value: Value, *, is_initial: bool = False, step: Step | None = None
    ) -> None:
        """Records a store to a place that other functions read."""
        for atom in value.atoms:
            if type(atom) is Ref and self.deref(atom).slot is None and not is_transient(place):
                self._escaped[place, atom] = is_initial
        self._store(place, value, is_initial, step)

    def store_again(self) -> None:
        """At the end: an object may have been changed after it was put into storage."""
        for (place, ref), is_initial in self._escaped.items() if self.state.objects else ():
            self._store(place, Value((ref,)), is_initial, None)

    def _store(self, place: Storage, value: Value, is_initial: bool, step: Step | None) -> None:
        taints = self.current(value).taints
        if len(place.path) >= MAX_STORED_DEPTH:
            taints += self.widened(self.deep_taints(Value(value.atoms)))
        else:
            for obj in self.pointees(value):
                is_function = type(obj.kind) is Func or obj.kind == PARTIAL
                if type(obj.slot) is Storage or (is_function and not is_initial):
                    continue
                if obj.slot and obj.has_slots:
                    taints += (self.slot(obj.slot),)
                for key, inner in (*obj.fields.items(), (ANY_KEY, obj.rest), (ANY_KEY, obj.keys)):
                    if inner.taints or Ref in map(type, inner.atoms):
                        self._store(inside(place, key), inner, is_initial, step)
        self.spend(1 + len(taints))
        target = Store(place, is_initial)
        taints = stepped(taints, step) if step else taints
        copied, taints = split_copied(taints) if place.path[-1:] == (ANY_KEY,) else ((), taints)
        if copied:
            same = Store(place.at((*place.path[:-1], SAME_KEY)), is_initial)
            self.outputs.flows += [
                (taint, same) for taint in with_contents(copied) if taint.origin != same.place
            ]
        self.outputs.flows += [
            (taint, target)
            for taint in with_contents(taints)
            if (is_input(taint) if type(taint.origin) is Source else taint.origin != place)
        ]

    def merged(self, first: State, second: State) -> State:
        return merge(first, second, self.initial, self.library.everything, self.bounded)

    def either(self, alternatives: Sequence[Callable[[], Value | None]]) -> Value | None:
        """Runs each from the same state. None stands for a call that does not return."""
        if len(alternatives) == 1:
            return alternatives[0]()
        start, result, end = self.state, NOTHING, None
        for alternative in alternatives:
            self.state = start.copy()
            if (value := alternative()) is not None:
                result = join(result, value)
                end = self.merged(end, self.state) if end else self.state
        self.state = end or start
        return result if end else None if alternatives else UNKNOWN
