"""What a function is solved for, and what solving it gives."""

from typing import Literal, NamedTuple

from msgspec import Struct

from lsp_server.engine.facts import GapKind
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.checks import Check
from lsp_server.engine.taint.domain.heap import HeapObject
from lsp_server.engine.taint.domain.slots import Parameter, Slot, Storage
from lsp_server.engine.taint.domain.taint import Step, Taint, Taints
from lsp_server.engine.taint.domain.values import Value

Caller = Literal["code", "framework", "anyone"]
"""framework: it supplies the parameters, and is given the result. anyone: this stands for the call itself."""


class Context(Struct, frozen=True, gc=False, cache_hash=True):
    """The few facts about its arguments on which a summary is specialised. It holds no data, only slots."""

    arguments: tuple[Value, ...] = ()
    """The parameters, then the cells."""
    objects: tuple[HeapObject, ...] = ()
    """The objects that they reach, addressed by position."""
    caller: Caller = "code"
    escapes: bool = True
    """In a page template, whether values are escaped by default."""
    cleared: int = 0
    """Marks that none of the data in the arguments has."""


class Need:
    """Bits that say what a function would have decided differently, had it known it about a parameter."""

    TYPE = 1
    LITERAL = 2
    TEXT = 4
    """The known parts of a string."""
    SHAPE = 8
    """A container's keys or length, and the literals in it."""
    ALWAYS = 16
    """The last three matter even to a call that passes no input, as the name of an attribute does."""
    UNTRUSTED = 32
    COMPARED = 64
    """Whether it is untrusted, where another parameter with this need is too."""
    RESOLVED_PATH = 128
    SUBCLASS = 256
    """Which subclass the receiver of a method is of."""
    PAGE = 512
    """It decides which page is rendered, or with what."""
    PROPERTY = 1024
    """Its type decides whether reading an attribute calls a property."""
    SINK = 2048
    """Its text or its type decides whether a call is a sink."""
    VALUE = LITERAL | TEXT | SHAPE
    EVERYTHING = TYPE | VALUE | ALWAYS


MAX_SIZE = 4096

Extent = Literal["own", "deep", "below"]
"""own: a slot's own data. deep: also what is held inside it. below: that, for every access path below it."""


class Change(Struct, frozen=True, gc=False):
    """What a function does to an object that it is given."""

    slot: Parameter
    obj: HeapObject
    """All that the object then holds if `is_whole`, and otherwise what is stored in it."""
    is_whole: bool


class Summary(Struct, frozen=True, gc=False):
    """All that a caller needs. It names no instruction but a source, so most edits leave it as it is."""

    value: Value | None
    """None where it never returns."""
    objects: tuple[HeapObject, ...] = ()
    """New objects, addressed by position."""
    changes: tuple[Change, ...] = ()
    checks: tuple[Check, ...] = ()
    raised: Taints = ()
    inputs: tuple[tuple[Parameter, Extent], ...] = ()
    """The slots whose data goes on to a sink or into storage, here or in a callee."""
    needs: tuple[tuple[Parameter, int], ...] = ()
    size: int = 0
    """About how many instructions it and all its callees have. It is rounded, so that most edits leave it."""
    passes_input_on: bool = False
    """It gives input to a function value that is not known, as a decorator's wrapper does."""
    is_near_a_sink: bool = False
    """Some of its `inputs` are more than logged. A line of logging must not change what is specialised."""


class Hit(Pattern, frozen=True, gc=False, cache_hash=True):
    """A sink that data reaches."""

    is_unescaped: bool = False
    """Escaping is switched off here, so a stored value does harm without being put into markup."""
    minor: str = ""
    """Why input does little harm here."""


class Store(Struct, frozen=True, gc=False, cache_hash=True):
    place: Storage
    is_initial: bool = False
    """It is how the place gets its first value, so every reader comes after it."""


class Key(NamedTuple):
    """Names a summary."""

    unit: Unit
    context: Context


class CalleeInput(Struct, frozen=True, gc=False, cache_hash=True):
    callee: Key
    slot: Parameter
    extent: Extent


Target = Hit | Store | CalleeInput
Flow = tuple[Taint, Target]


class Outputs(Struct, gc=False):
    """What the search for paths needs, and callers do not."""

    flows: list[Flow] = []
    patterns: list[Pattern] = []
    callees: list[Key] = []
    calls: dict[int, bool] = {}
    """By instruction, whether the callee was resolved."""
    passes_input_on: bool = False

    def add(self, other: "Outputs") -> None:
        self.flows += other.flows
        self.patterns += other.patterns
        self.callees += other.callees
        self.calls |= other.calls
        self.passes_input_on |= other.passes_input_on


Holding = Literal["alias", "derived", "assumed"]
"""The very value; something that is made from it; something that is only assumed to be."""


class Exports(NamedTuple):
    """What a function returns, or a variable holds, that could make it worth solving those that use it."""

    variable: str
    input: Literal["", "local", "remote"]
    """A request that input can be read from counts as remote."""
    places: tuple[tuple[Storage, Holding], ...]
    """It holds the data of these."""
    code: tuple[Unit, ...]
    """It holds these functions, or instances of these classes."""
    passes_input_on: bool = False


class Solution(Struct, frozen=True, gc=False):
    summary: Summary | None
    """None where solving failed."""
    traces: tuple[tuple[Step, ...], ...] = ()
    """The steps of the summary's taints, which refer to them by position."""
    from_sources: tuple[Flow, ...] = ()
    from_slots: dict[tuple[Slot, bool], list[Flow]] = {}
    """By the slot, and whether what is held inside it counts."""
    patterns: tuple[Pattern, ...] = ()
    callees: tuple[Key, ...] = ()
    recursive_callees: tuple[Key, ...] = ()
    """Those that are in a cycle with it, for which it had only an approximation."""
    exports: tuple[Exports, ...] = ()
    calls: int = 0
    unresolved_calls: int = 0
    gap: tuple[GapKind, str] | None = None
