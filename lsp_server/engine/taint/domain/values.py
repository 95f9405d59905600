"""What the solver knows about a value: the things it may be, and the untrusted data in it."""

from collections.abc import Hashable, Iterable

from msgspec import Struct

from lsp_server.engine import ir
from lsp_server.engine.ir.folding import common_start
from lsp_server.engine.languages.places import HOLE
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Lib, Namespace, const
from lsp_server.engine.taint.domain.checks import Check, common_checks
from lsp_server.engine.taint.domain.taint import Taints, distinct

MAX_SCALARS = 6


class Unknown(Atom, frozen=True):
    falsy: bool = False


class Text(Atom, frozen=True):
    """A string of which parts are known."""

    pattern: str


class Ref(Atom, frozen=True):
    """An object in the heap."""

    address: Hashable


class Value(Struct, frozen=True, gc=False):
    """Alternatives are kept in the order in which they were met, so no result depends on hashing."""

    atoms: tuple[Atom, ...]
    taints: Taints = ()
    if_true: tuple[Check, ...] = ()
    if_false: tuple[Check, ...] = ()


ANYTHING = Unknown()
FALSY = Unknown(falsy=True)
ANY_TEXT = Text(HOLE)
NULL = const(None)

NOTHING = Value(())
UNKNOWN = Value((ANYTHING,))
NONE = Value((NULL,))
TRUE = Value((const(True),))
FALSE = Value((const(False),))
_EMPTY = Value((FALSY,))
BOOLEAN = Value(TRUE.atoms + FALSE.atoms)


def constant(value: ir.Constant) -> Value:
    return Value((Const(value, type(value)),))


def constants(value: Value) -> list[ir.Constant] | None:
    """All that it may be, or None where it may be something else too."""
    found = [atom.value for atom in value.atoms if isinstance(atom, Const)]
    return found if found and len(found) == len(value.atoms) and not value.taints else None


def only_constant(value: Value | None) -> Const | None:
    if value is not None and len(value.atoms) == 1 and not value.taints and isinstance(value.atoms[0], Const):
        return value.atoms[0]
    return None


def only_string(value: Value | None) -> str | None:
    found = only_constant(value)
    return found.value if found and isinstance(found.value, str) else None


def truth_of(atom: Atom) -> bool | None:
    if isinstance(atom, Const):
        return bool(atom.value)
    if isinstance(atom, Func | Class | Namespace) or (isinstance(atom, Text) and atom.pattern.strip(HOLE)):
        return True
    return False if atom == FALSY else None


def may_be(value: Value, truth: bool) -> bool:
    return ANYTHING in value.atoms or any(truth_of(atom) in (truth, None) for atom in value.atoms)


def narrowed(value: Value, truth: bool) -> Value:
    """The value on the branch where it was found true, or false. What is empty holds no data."""
    if value is UNKNOWN:
        return UNKNOWN if truth else _EMPTY
    atoms = [atom for atom in value.atoms if truth_of(atom) in (truth, None)]
    if truth:
        return Value(tuple(atoms), value.taints, value.if_true)
    emptied = (FALSY if isinstance(atom, Unknown | Text) else atom for atom in atoms)
    return Value(tuple(dict.fromkeys(emptied)), (), (), value.if_false)


def negated(value: Value) -> Value:
    atoms = tuple(const(not truth) for truth in (False, True) if may_be(value, truth))
    return Value(atoms, (), value.if_false, value.if_true)


def with_taints(value: Value, taints: Taints) -> Value:
    return value if taints is value.taints else Value(value.atoms, taints, value.if_true, value.if_false)


def or_unknown(value: Value) -> Value:
    """For a place that code out of sight may have assigned: a constant there decides no branch."""
    if all(isinstance(atom, Const) for atom in value.atoms):
        return Value((*value.atoms, ANYTHING), value.taints)
    return value


def join(first: Value, second: Value) -> Value:
    """Gives `first` itself where `second` adds nothing, which is how loops are seen to settle."""
    if first is second or not (second.atoms or second.taints):
        return first
    if not (first.atoms or first.taints):
        return second
    atoms, taints = first.atoms, first.taints
    if second.atoms != atoms and (
        new := [atom for atom in second.atoms if atom not in atoms and not _is_covered(atom, atoms)]
    ):
        atoms = (*atoms, *new)
        if len(atoms) > MAX_SCALARS and sum(isinstance(atom, Lib) for atom in new) and _is_crowded(atoms):
            atoms = tuple(
                dict.fromkeys([*first.atoms, *[ANYTHING if isinstance(a, Lib) else a for a in new]])
            )
            atoms = first.atoms if atoms == first.atoms else atoms
        if len(atoms) > MAX_SCALARS and sum(isinstance(atom, Const | Text) for atom in atoms) > MAX_SCALARS:
            atoms = widened(atoms)
    if second.taints and second.taints is not taints and second.taints != taints:
        merged = distinct((*taints, *second.taints))
        taints = taints if merged == taints else merged
    is_as_it_was = atoms is first.atoms and taints is first.taints
    if not (first.if_true or first.if_false or second.if_true or second.if_false):
        return first if is_as_it_was else Value(atoms, taints)
    if_true, if_false = _implied(first, second, True), _implied(first, second, False)
    if is_as_it_was and (if_true, if_false) == (first.if_true, first.if_false):
        return first
    return Value(atoms, taints, if_true, if_false)


def join_all(values: Iterable[Value]) -> Value:
    result = NOTHING
    for value in values:
        result = join(result, value)
    return result


def widened(atoms: tuple[Atom, ...]) -> tuple[Atom, ...]:
    """Strings become their common start and numbers become unknown, so that growth ends."""
    texts = [text for atom in atoms if (text := pattern_of(atom)) is not None]
    merged = Text(common_start(texts).partition(HOLE)[0] + HOLE) if len(texts) > 1 else None
    return tuple(
        dict.fromkeys(
            merged if merged and pattern_of(atom) is not None else ANYTHING if _is_number(atom) else atom
            for atom in atoms
        )
    )


def pattern_of(atom: Atom) -> str | None:
    if isinstance(atom, Text):
        return atom.pattern
    if isinstance(atom, Const) and isinstance(atom.value, str | bytes):
        return atom.value if isinstance(atom.value, str) else atom.value.decode("latin-1")
    return None


def _is_crowded(atoms: tuple[Atom, ...]) -> bool:
    """Each attribute of a library's object has a name of its own, so a loop can make any number."""
    return (
        sum(isinstance(atom, Lib) and ("()" in atom.name or "[]" in atom.name) for atom in atoms)
        > MAX_SCALARS
        or len(atoms) > 4 * MAX_SCALARS
    )


def _is_number(atom: Atom) -> bool:
    return isinstance(atom, Const) and atom.kind in (int, float)


def _is_covered(atom: Atom, atoms: tuple[Atom, ...]) -> bool:
    if (text := pattern_of(atom)) is None:
        return _is_number(atom) and ANYTHING in atoms
    starts = [
        other.pattern[:-1] for other in atoms if isinstance(other, Text) and other.pattern.endswith(HOLE)
    ]
    return any(HOLE not in start and text.startswith(start) for start in starts)


def _implied(first: Value, second: Value, truth: bool) -> tuple[Check, ...]:
    one, other = (first.if_true, second.if_true) if truth else (first.if_false, second.if_false)
    if not (one or other) or not may_be(second, truth):
        return one
    if not may_be(first, truth):
        return other
    return tuple(common_checks(one, {check.identity: check for check in other}))
