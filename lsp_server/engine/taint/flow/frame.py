"""One function while it is being solved."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from msgspec.structs import replace

from lsp_server.contracts.grades import Mode
from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.rows import Trust
from lsp_server.engine.resolve.program import Program, fact
from lsp_server.engine.resolve.symbols import Atom, Func, Unit
from lsp_server.engine.taint.flow.heap import ANY_KEY, PARTIAL, State, Thing, join_things, merge
from lsp_server.engine.taint.flow.results import Context, Outputs, budget_of
from lsp_server.engine.taint.flow.taint import (
    Check,
    Home,
    Mark,
    Shared,
    Source,
    Status,
    Step,
    Taint,
    Taints,
    all_checks,
    checked,
    distinct,
    is_input,
    stepped,
)
from lsp_server.engine.taint.flow.values import NOTHING, UNKNOWN, Ref, Value, join, with_taints

MAX_SHARED_DEPTH = 3
_SHARED = "it is read after another part of the program has stored it"


class Frame:
    def __init__(self, program: Program, unit: Unit, body: ir.Function, context: Context) -> None:
        self.program = program
        self.library = program.library
        self.budget = budget_of(program)
        self.unit = unit
        self.body = body
        self.context = context
        self.values = [UNKNOWN] * len(body.instructions)
        self.state = State({}, {}, {})
        self.pristine: dict[Hashable, Thing] = {}
        """Objects that were there before they were first used, as they were then."""
        self.outputs = Outputs()
        self.index = 0
        self.operands: Sequence[Value] = ()
        self.allocated = 0
        """How many objects the current instruction has made."""
        self.inputs: list[Value] = []
        """The parameters, then the cells."""
        self.variables: dict[str, dict[int, Value]] = {}
        self.globals: dict[Hashable, Value] = {}
        self.grown: dict[int, Value] = {}
        self.yielded = NOTHING
        self.raised: dict[int, Taints] = {}
        """By instruction, the data in the exceptions that it may raise."""
        self.computed: set[Atom] = set()
        """Constants that were worked out here, of which recursion could make any number."""
        self.invoked: set[Unit] = set()
        self.followed: dict[tuple[int, Unit], list[Outputs]] = {}
        """For each call and callee, what each time that it was followed put out."""
        self.costs: dict[tuple[Unit, Context], int] = {}
        self.escapes = context.escapes
        self._shared: dict[Hashable, tuple[Shared, ...]] = {}

    def spent(self) -> int:
        return sum(self.costs.values())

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

    def may_raise(self, taints: Taints) -> None:
        if taints:
            self.raised[self.index] = distinct((*self.raised.get(self.index, ()), *taints))

    def raised_from(self, first: int) -> Taints:
        return distinct(taint for index, taints in self.raised.items() if index >= first for taint in taints)

    def step(self, note: str, doubt: str = "") -> Step:
        return Step(self.unit, self.index, note, doubt)

    def derived(self, taints: Taints, note: str, doubt: str = "") -> Taints:
        """In the new value that the current instruction makes."""
        return stepped(taints, self.step(note, doubt), self.index) if taints else ()

    def source(
        self, name: str, trust: Trust, mask: int, identity: Hashable = None, doubt: str = "", marks: int = 0
    ) -> Taints:
        if self.program.options.mode is Mode.QUICK:
            return ()
        is_local = trust == "local" and not self.program.options.untrusted_local_input
        status = Status(safe=self.library.everything & ~mask, marks=Mark.LOCAL if is_local else marks)
        if trust == "stored":
            status = Status(safe=self.library.everything & ~self.library.placed["html"], marks=Mark.STORED)
            doubt = "an attacker can choose what is stored"
        note = {"remote": "untrusted input", "local": "local input", "stored": "a stored value"}[trust]
        origin = Source(self.unit, self.index, name, trust)
        return (Taint(origin, status, identity or self.index, (self.step(note, doubt),), bool(doubt)),)

    def thing(self, ref: Ref) -> Thing:
        return self.state.things.get(ref.address) or self.pristine.get(ref.address) or _UNSEEN

    def things(self, value: Value) -> list[Thing]:
        return [self.thing(atom) for atom in value.atoms if isinstance(atom, Ref)]

    def put(self, ref: Ref, thing: Thing) -> None:
        self.state.things = self.state.things | {ref.address: thing}

    def reserve(self) -> Ref:
        self.allocated += 1
        return Ref((self.index, self.allocated))

    def place(self, ref: Ref, thing: Thing) -> None:
        """In a loop, one address stands for the objects of every round."""
        earlier = self.state.things.get(ref.address)
        self.put(ref, replace(join_things(earlier, thing), many=True) if earlier else thing)

    def new(self, thing: Thing) -> Value:
        self.place(ref := self.reserve(), thing)
        return Value((ref,))

    def deep_taints(self, value: Value, *, into_functions: bool = False) -> Taints:
        """Those of the value and of all that it holds."""
        if Ref not in map(type, value.atoms):
            return value.taints and self.current(value).taints
        found: list[Taint] = []
        seen: set[Hashable] = set()
        pending, things = [value], self.state.things
        for inner in pending:
            if inner.taints:
                found += inner.taints
            for atom in inner.atoms:
                if type(atom) is Ref and atom.address not in seen:
                    seen.add(atom.address)
                    thing = things.get(atom.address) or self.thing(atom)
                    if into_functions or not (type(thing.kind) is Func or thing.kind == PARTIAL):
                        pending += thing.fields.values()
                        pending += (thing.rest, thing.keys)
                        if thing.home:
                            found += self.shared_taints(thing.home, below=True)
        return self.current(Value((), distinct(found))).taints if found else ()

    def all_taints(self, values: Iterable[Value]) -> Taints:
        return tuple([taint for value in values for taint in self.deep_taints(value)])

    def shared_taints(self, home: Home, *, below: bool = False) -> Taints:
        """What any function stores at this place, or (with `below`) anywhere inside it."""
        if (stored := self._shared.get((home, below))) is None:
            stored = self._shared[home, below] = _stored_at(self.program, home, below)
        trace = (self.step("read here", _SHARED),) if stored else ()
        return tuple([Taint(shared, shared.status, home, trace, True) for shared in stored])

    def share(self, home: Home, value: Value) -> None:
        """Record a store to a place that other functions read."""
        taints = self.current(value).taints
        if len(home.path) >= MAX_SHARED_DEPTH:
            taints = self.deep_taints(value)
        else:
            for thing in self.things(value):
                for key, inner in (*thing.fields.items(), (ANY_KEY, thing.rest), (ANY_KEY, thing.keys)):
                    if not isinstance(thing.kind, Func):
                        self.share(inside(home, key), inner)
        self.outputs.flows += [(taint, home) for taint in taints if is_input(taint)]

    def merged(self, first: State, second: State) -> State:
        return merge(first, second, self.pristine, self.library.everything)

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


@remembered()
def _stored_at(program: Program, home: Home, below: bool) -> tuple[Shared, ...]:
    """A query of its own, so that a store elsewhere in the same module or class solves no reader again."""
    return tuple(
        shared
        for shared in fact(program, ("shared", home.owner, home.of_instances)) or ()
        for path in [shared.home.path]
        if (len(path) > len(home.path) if below else len(path) == len(home.path))
        and all(one == other or ANY_KEY in (one, other) for one, other in zip(path, home.path, strict=False))
    )


def inside(home: Home, key: Hashable) -> Home:
    return (
        home if len(home.path) >= MAX_SHARED_DEPTH else Home(home.owner, home.of_instances, (*home.path, key))
    )


_UNSEEN = Thing(UNKNOWN.atoms[0], {}, is_open=True)
