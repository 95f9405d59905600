"""What a function is solved for, and what solving it gives."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from lsp_server.contracts.grades import Mode
from lsp_server.engine.facts import GapKind
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, fact
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.flow.heap import Thing
from lsp_server.engine.taint.flow.taint import Check, Home, Taint, Taints
from lsp_server.engine.taint.flow.values import Value


class Budget(NamedTuple):
    steps: int
    """Instructions evaluated in one function."""
    spare_calls: int
    """How many calls deep objects and constants are followed where no input goes with them."""
    nesting: int
    """How deep into an object a callee sees."""
    objects: int
    """How many objects pass into or out of a call."""
    solves: int
    """How many solutions may go into one function before it follows only the calls near a sink."""
    sources: int
    """How many different sources are followed through any one place."""
    is_thrifty: bool = False
    """Input is followed beyond the first call only into short functions, and towards sinks."""


_WIDE = Budget(steps=400_000, spare_calls=2, nesting=6, objects=32, solves=128, sources=64)
_BUDGETS = {
    Mode.QUICK: Budget(steps=50_000, spare_calls=0, nesting=2, objects=16, solves=8, sources=0),
    Mode.REALTIME: Budget(steps=50_000, spare_calls=2, nesting=4, objects=24, solves=64, sources=16),
    Mode.DEEP: _WIDE,
    Mode.AUDIT: _WIDE,
}
SIZES = (1500, 4000)
"""Numbers of functions. Above each the solver is thriftier, except in audit mode."""


@remembered()
def budget_of(program: Program) -> Budget:
    budget = _BUDGETS[program.options.mode]
    size = fact(program, ("size", None)) if program.options.mode in (Mode.REALTIME, Mode.DEEP) else None
    if size == len(SIZES):
        return budget._replace(spare_calls=1, objects=16, solves=16, is_thrifty=True)
    return budget._replace(spare_calls=1, objects=24, solves=48) if size else budget


class Picture(Struct, frozen=True, gc=False):
    """Values taken out of a function, with the objects that they reach, addressed by position."""

    values: tuple[Value, ...]
    things: tuple[Thing, ...] = ()


class Context(Struct, frozen=True, gc=False, cache_hash=True):
    arguments: Picture | None = None
    """The parameters, then the cells. None: called by anyone with anything."""
    spare_calls: int = 0
    depth: int = 0
    """Stops rising at `LAST_DEPTH`, so that there are only so many contexts."""
    fuel: int | None = None
    """Set where this stands in for a call within a cycle: how many more calls deep to look."""
    escapes: bool = True
    """In a page template, whether values are escaped by default."""


WIDENING_DEPTH = 3
"""From here on, a callee is told less about its arguments."""
LAST_DEPTH = 6


class Change(Struct, frozen=True, gc=False):
    """What a callee did to an object that it was given."""

    number: int
    thing: Thing
    """With the changed fields alone."""
    removed: tuple[Hashable, ...]


class Summary(Struct, frozen=True, gc=False):
    value: Value | None
    """None where it never returns."""
    things: tuple[Thing, ...] = ()
    """New objects, numbered on from those of the context."""
    changes: tuple[Change, ...] = ()
    grown: tuple[tuple[int, Value], ...] = ()
    """Parameters that were of no known shape until something was stored in them."""
    checks: tuple[Check, ...] = ()
    raised: Taints = ()


class Hit(Struct, frozen=True, gc=False):
    """A sink, or a pattern."""

    bit: int
    unit: Unit
    index: int
    name: str
    doubt: str = ""
    message: str = ""


class Slot(Struct, frozen=True, gc=False, cache_hash=True):
    unit: Unit
    context: Context
    number: int


class Outputs(Struct, gc=False):
    """What the search for paths needs, and callers do not."""

    flows: list[tuple[Taint, Hit | Slot | Home]] = []
    patterns: list[Hit] = []
    callees: list[tuple[Unit, Context]] = []
    calls: dict[int, bool] = {}
    """By instruction, whether the callee was resolved."""
    passes_input_on: bool = False
    """It gives input to a function value that is not known, as a decorator's wrapper does."""

    def add(self, other: "Outputs") -> None:
        self.flows += other.flows
        self.patterns += other.patterns
        self.callees += other.callees
        self.calls |= other.calls
        self.passes_input_on |= other.passes_input_on


@dataclass(slots=True)
class Solution:
    summary: Summary
    members: dict[Hashable, Picture] = field(default_factory=dict)
    """The variables that outlive the body, and as `(name,)` what a method leaves in `self`."""
    cost: int = 1
    """About how many solutions went into it. Rounded, so that most edits leave it as it is."""
    context: Context | None = field(default=None, compare=False)
    """The one object that stands for this context, so that comparing it is quick."""
    outputs: Outputs = field(default_factory=Outputs, compare=False)
    failure: tuple[GapKind, str] | None = field(default=None, compare=False)
    """The kind and the reason of a gap."""
    is_telling: bool = field(init=False, compare=False)
    """Most solutions hold nothing for the report."""

    def __post_init__(self) -> None:
        own = self.outputs
        self.is_telling = bool(own.flows or own.patterns or self.failure)
