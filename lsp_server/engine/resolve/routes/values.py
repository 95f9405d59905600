"""What the arguments of a registration may be, beyond what a name alone can stand for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from lsp_server.engine.resolve.symbols import Atom, Class, Const, Lib, Unit

Values = tuple[Atom, ...]
"""Alternatives."""
Environment = tuple[tuple[Unit, tuple[Values, ...]], ...]
"""For each function that is being followed, what its parameters were given."""
Place = tuple[Unit, int]
"""An instruction."""

_LONGEST_TABLE = 4096


class Opaque(Atom, frozen=True):
    is_from_parameter: bool
    """A caller of the function may know more."""


UNKNOWN: Values = (Opaque(False),)
UNBOUND: Values = (Opaque(True),)


class Closure(Atom, frozen=True, cache_hash=True):
    unit: Unit
    environment: Environment = ()
    receiver: Values = ()
    """Of a bound method."""


class Object(Atom, frozen=True, cache_hash=True):
    """An instance of a class of the workspace, with what its `__init__` was given."""

    unit: Unit
    environment: Environment = ()


class Arguments(NamedTuple):
    positional: Sequence[Values] = ()
    keywords: Sequence[tuple[str, Values]] = ()
    spread: Values = ()
    """What may be at any further position or keyword."""

    def pick(self, wanted: Sequence[int | str]) -> Values:
        given = dict((*enumerate(self.positional), *self.keywords))
        return union(given[one] for one in wanted if one in given) or (self.spread if wanted else ())

    def all(self) -> Values:
        return union([*self.positional, *(values for _, values in self.keywords), self.spread])


class Made(Lib, frozen=True, cache_hash=True):
    """What one call into a library gives."""

    callee: str = ""
    arguments: Arguments = Arguments()
    place: Place | None = None


class Super(Atom, frozen=True, cache_hash=True):
    """What `super()` gives in a method of the class `after`."""

    receiver: Object | Class
    after: Unit


class Table(Atom, frozen=True, cache_hash=True):
    """A list, a tuple or a set; or a dict, whose items are pairs."""

    items: tuple[Values, ...]
    is_mapping: bool = False
    is_exact: bool = True
    """Whether each item is at its own position."""


def union(alternatives: Iterable[Values]) -> Values:
    return tuple(dict.fromkeys(chain.from_iterable(alternatives)))


def opaque(values: Values) -> Values:
    """Something that is made from these in a way that is not followed."""
    return UNBOUND if UNBOUND[0] in values else UNKNOWN


def strings(values: Values) -> tuple[str | None, ...]:
    """None stands for whatever else it may be."""
    found = (one.value if isinstance(one, Const) and isinstance(one.value, str) else None for one in values)
    return tuple(dict.fromkeys(found)) or (None,)


def library_name(atom: Lib) -> str:
    """For what a call gives, the name of what was called."""
    return atom.callee if isinstance(atom, Made) else atom.name


def callables(values: Values) -> Values:
    return tuple(one for one in values if isinstance(one, Closure | Class))


def pair(key: Values, value: Values) -> Values:
    return (Table((key, value)),)


def inexact(items: Iterable[Values], *, is_mapping: bool = False) -> Table:
    distinct = tuple(dict.fromkeys(items))
    return Table(distinct if len(distinct) <= _LONGEST_TABLE else (union(distinct),), is_mapping, False)


def items_of(values: Values) -> Iterator[Values]:
    for one in values:
        yield from one.items if isinstance(one, Table) else [opaque((one,))]


def elements(values: Values) -> Iterator[Values]:
    """What each round of a loop gets."""
    for one in values:
        is_mapping = isinstance(one, Table) and one.is_mapping
        yield from (at_position(item, 0) if is_mapping else item for item in items_of((one,)))


def at_position(values: Values, position: int) -> Values:
    return union(
        one.items[position]
        if isinstance(one, Table)
        and one.is_exact
        and not one.is_mapping
        and -len(one.items) <= position < len(one.items)
        else union(elements((one,)))
        for one in values
    )


def at_key(values: Values, key: Values) -> Values:
    known = key[0] if len(key) == 1 and isinstance(key[0], Const) else None
    found = []
    for one in values:
        if isinstance(one, Table) and one.is_mapping:
            found += [at_position(item, 1) for item in one.items if _may_be(at_position(item, 0), known)]
        elif known and isinstance(known.value, int):
            found.append(at_position((one,), known.value))
        else:
            found += items_of((one,))
    return union(found) or UNKNOWN


def _may_be(key: Values, known: Const | None) -> bool:
    return known is None or any(one == known or not isinstance(one, Const) for one in key)
