"""What is known of a value: its truth in each world, where it comes from, and the records behind it."""

from collections.abc import Iterable, Sequence
from typing import Final

from msgspec import Struct
from msgspec.structs import astuple, replace

from lsp_server.engine import ir
from lsp_server.engine.access.execution.worlds import ADMINISTRATOR, ANONYMOUS, EVERYONE, SIGNED_IN
from lsp_server.engine.resolve.routes.endpoints import Place
from lsp_server.engine.resolve.routes.values import Environment, Opaque, Table, Values, elements, union
from lsp_server.engine.resolve.symbols import Atom, Const, Lib, Unit, const

_MOST_ATOMS = 12


class Tag:
    """Bits, since an `IntFlag` is ten times slower."""

    # Whatever is made from a value keeps these.
    INPUT: Final = 1
    CALLER: Final = 1 << 1
    """It depends on who is calling."""
    COOKIE: Final = 1 << 2
    PRIVILEGE: Final = 1 << 3
    STORED: Final = 1 << 4
    UNREAD: Final = 1 << 5
    """It may tell who is calling, in a way that is not understood."""
    CSRF_TOKEN: Final = 1 << 6
    ROUTE: Final = 1 << 7
    SETTING: Final = 1 << 8
    FIELD_NAME: Final = 1 << 9
    """A key of the request's own choosing."""
    TENANT: Final = 1 << 10
    """It depends on the organisation that is served, which an anonymous caller has too."""
    MATCHED: Final = 1 << 11
    """An input has been held against the caller for it, and not merely put beside the caller."""
    INHERITED: Final = (1 << 12) - 1
    TIES: Final = CALLER | TENANT

    # These say what the value itself is.
    IDENTITY: Final = 1 << 12
    """The caller, a credential or a part of either. An anonymous caller has none."""
    REQUEST: Final = 1 << 13
    CONTEXT: Final = 1 << 14
    """An object that lives as long as the request, such as `g` or the view."""
    SESSION: Final = 1 << 15
    HEADERS: Final = 1 << 16
    FIELDS: Final = 1 << 17
    """A mapping whose keys the request chooses."""
    METHOD: Final = 1 << 18
    ENTRY: Final = 1 << 19
    """The arguments that the framework passes."""
    VIEW: Final = 1 << 20
    """The view that a layer protects, or a function that holds it."""
    FORBIDDEN: Final = 1 << 21
    BODY: Final = 1 << 22
    """A form or the like, which a GET request leaves empty."""
    FILTERED: Final = 1 << 23
    """Fields of which some have been removed."""


class Selection(Atom, frozen=True, cache_hash=True):
    """A query, or the records that it gives."""

    model: Unit
    """A class, or with an empty path the name of a table."""
    place: Place
    """Where input first narrows it, or else where it starts."""
    keys: frozenset[str] = frozenset()
    """The inputs that narrow it."""
    columns: frozenset[str] = frozenset()
    """Those that the inputs are compared with, where that is known."""
    is_direct: bool = False
    """Input itself narrows it, and not only a record that input selects."""
    is_tied: bool = False
    """The caller narrows it."""
    has_void_tie: bool = False
    """It has a condition on the caller, but for a table that is not joined."""
    is_new: bool = False
    is_from_body: bool = False
    """The framework has filled a new record from the request."""
    is_joined: bool = False
    statement: str = ""
    """`update` or `delete`, for a statement that is built before it is run."""

    def __lt__(self, other: "Selection") -> bool:
        """An order that no process's hashing changes."""
        return self._order() < other._order()

    def _order(self) -> tuple[object, ...]:
        return self.place, self.model, sorted(self.keys), sorted(self.columns), astuple(self)[4:]


class Value(Struct, frozen=True, cache_hash=True):
    truthy: int = EVERYONE
    """The worlds in which it may be true, and no refusal."""
    falsy: int = EVERYONE
    """In which it may be false, and not None."""
    none: int = EVERYONE
    refusal: int = 0
    """In which it may be a response that turns the caller away."""
    tags: int = 0
    atoms: Values = ()
    inputs: frozenset[str] = frozenset()
    """The names of the parameters and fields of the request that it is made from."""
    records: frozenset[Selection] = frozenset()
    """Those that it shows something of."""

    @property
    def when_true(self) -> int:
        return self.truthy | self.refusal

    @property
    def when_false(self) -> int:
        return self.falsy | self.none

    @property
    def constants(self) -> list[ir.Constant]:
        """All that it can be, or nothing."""
        found = [one.value for one in self.atoms if type(one) is Const]
        return found if len(found) == len(self.atoms) else []

    @property
    def texts(self) -> list[str]:
        found = (one.value for one in self.atoms if type(one) is Const)
        return [
            one if isinstance(one, str) else one.decode("latin-1")
            for one in found
            if isinstance(one, str | bytes)
        ]

    @property
    def selections(self) -> list[Selection]:
        return [one for one in self.atoms if type(one) is Selection]

    def tagged(self, tags: int) -> "Value":
        return replace(self, tags=self.tags | tags) if tags else self


class Function(Atom, frozen=True, cache_hash=True):
    """A function of the workspace, with what it has captured."""

    unit: Unit
    environment: Environment = ()
    cells: tuple[Value, ...] = ()
    receiver: Value | None = None
    is_handler: bool = False
    """What it returns goes to the caller of the route."""


class Items(Atom, frozen=True, cache_hash=True):
    """A short tuple or list."""

    values: tuple[Value, ...]


class Column(Atom, frozen=True):
    """A model's column, or a condition on it."""

    model: Unit
    name: str
    """Empty for a search, which singles out no record."""


THE_VIEW: Final = Lib("<view>")
UNKNOWN = Value()
NOTHING = Value(0, 0, 0)
NONE = Value(0, 0, atoms=(const(None),))
OTHER: Final = Opaque(False)


def an_object(tags: int = 0, atoms: Values = ()) -> Value:
    return Value(EVERYONE, 0, 0, 0, tags, atoms)


VIEW = an_object(Tag.VIEW, (THE_VIEW,))


def constant(value: ir.Constant) -> Value:
    if value is None:
        return NONE
    return Value(EVERYONE if value else 0, 0 if value else EVERYONE, 0, atoms=(const(value),))


def static(atoms: Values) -> Value:
    """Of what is known without running anything."""
    parts = []
    for one in atoms:
        if isinstance(one, Const):
            parts.append(constant(one.value))
        elif isinstance(one, Opaque) or (isinstance(one, Table) and not (one.items and one.is_exact)):
            parts.append(Value(atoms=(one,)))
        else:
            parts.append(an_object(Tag.VIEW if one == THE_VIEW else 0, (one,)))
    return joined([(part, EVERYONE) for part in parts]) if parts else UNKNOWN


def identity(tags: int = 0) -> Value:
    """A caller or a credential, which is missing for the anonymous."""
    return Value(SIGNED_IN, ANONYMOUS, ANONYMOUS, 0, Tag.IDENTITY | Tag.CALLER | tags)


def an_input(name: str, tags: int = 0) -> Value:
    return Value(tags=Tag.INPUT | tags, inputs=frozenset([name] if name else ()))


def derived(operands: Iterable[Value]) -> Value:
    """Something that is made from these."""
    tags, inputs, records = 0, UNKNOWN.inputs, UNKNOWN.records
    for one in operands:
        tags |= one.tags
        if one.inputs:
            inputs |= one.inputs
        if one.records:
            records |= one.records
    tags &= Tag.INHERITED
    return Value(tags=tags, inputs=inputs, records=records) if tags or inputs or records else UNKNOWN


def members_of(container: Value) -> Value | None:
    """Any of the elements, where they are known."""
    atoms = []
    for one in container.atoms:
        if isinstance(one, Items):
            atoms += [value.atoms or (OTHER,) for value in one.values]
        elif isinstance(one, Table):
            atoms += elements((one,))
        else:
            return None
    return static(union(atoms)) if atoms else None


def named_by(value: Value) -> list[str]:
    """A text, or the texts of a list."""
    return (members_of(value) or value).texts


def matching(operands: Sequence[Value]) -> int:
    """The tag for a test or a query that is given these."""
    callers = [one for one in operands if one.tags & Tag.TIES]
    is_matched = any(other.inputs and other is not one for one in callers for other in operands)
    return Tag.MATCHED if is_matched else 0


def boolean(true: int, false: int, operands: Iterable[Value]) -> Value:
    made = derived(operands)
    return Value(true, false, 0, 0, made.tags, (), made.inputs)


def without_anonymous(value: Value) -> Value:
    """As a value that only a caller with an identity has."""
    return replace(
        value,
        truthy=value.truthy & SIGNED_IN,
        falsy=value.falsy | ANONYMOUS,
        tags=value.tags | Tag.IDENTITY | Tag.CALLER,
    )


def joined(alternatives: Sequence[tuple[Value, int]]) -> Value:
    """Of values that each arrive in some worlds."""
    if len(alternatives) == 1 and alternatives[0][1] == EVERYONE:
        return alternatives[0][0]
    truthy = falsy = none = refusal = tags = 0
    inputs, records, is_identity = UNKNOWN.inputs, UNKNOWN.records, True
    atoms: dict[Atom, None] = {}
    for one, worlds in alternatives:
        if not worlds or one is NOTHING:
            continue
        if not worlds & ~ADMINISTRATOR and (one.inputs or one.records):
            one = _as_allowed(one)
        truthy |= one.truthy & worlds
        falsy |= one.falsy & worlds
        none |= one.none & worlds
        refusal |= one.refusal & worlds
        tags |= one.tags
        inputs, records = inputs | one.inputs, records | one.records
        is_identity &= bool(one.tags & Tag.IDENTITY) or not one.when_true & worlds & ANONYMOUS
        atoms.update(dict.fromkeys(one.atoms or (OTHER,)))
    kept = tuple(atoms) if len(atoms) <= _MOST_ATOMS else (*tuple(atoms)[:_MOST_ATOMS], OTHER)
    tags = tags if is_identity else tags & ~Tag.IDENTITY
    return Value(truthy, falsy, none, refusal, tags, () if kept == (OTHER,) else kept, inputs, records)


def _as_allowed(value: Value) -> Value:
    """What only an administrator gets needs no tie to the caller."""
    atoms = tuple([replace(one, is_tied=True) if type(one) is Selection else one for one in value.atoms])
    return replace(value, atoms=atoms, inputs=frozenset(), records=frozenset())
