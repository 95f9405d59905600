"""The little that every search reads of a function. Its solution is read only when that is needed."""

from collections.abc import Hashable

from msgspec import Struct

from lsp_server.engine.facts import GapKind
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, imports_of, listed, signature
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.results import Exports, Key
from lsp_server.engine.taint.domain.slots import Storage
from lsp_server.engine.taint.domain.taint import is_merged
from lsp_server.engine.taint.python import container_methods, strings
from lsp_server.engine.taint.search import segments
from lsp_server.engine.taint.search.mentions import Called
from lsp_server.engine.taint.search.segments import Segment
from lsp_server.engine.taint.summaries.solver import solution
from lsp_server.workspace.roles import is_test_file

_MOST_NAMESAKES = 6
_COMMON_METHODS = container_methods.METHODS | strings.METHODS | {"__init__", "__call__"}

Read = tuple[Storage, bool]
"""A place, and whether what is held inside it counts."""


class Member(Struct, frozen=True, gc=False):
    """A method, by its name alone. With a path, as mentioned in that file or in one that imports from it."""

    mention: str | Called
    path: str


class Outline(Struct, frozen=True, gc=False):
    callees: tuple[Key, ...]
    from_sources: tuple[Segment, ...]
    reads: tuple[Read, ...]
    """Those whose data goes on to a sink or a store."""
    patterns: tuple[Pattern, ...]
    exports: tuple[Exports, ...]
    calls: int
    unresolved_calls: int
    gap: tuple[GapKind, str] | None


@remembered(persistent=True)
def outline(program: Program, key: Key) -> Outline:
    found = solution(program, key)
    return Outline(
        found.callees,
        segments.from_sources(program, key) if found.from_sources else (),
        tuple(
            [
                (slot, is_deep)
                for slot, is_deep in found.from_slots
                if type(slot) is Storage and (is_merged(slot) or _can_read(program, key.unit, slot))
            ]
        ),
        found.patterns,
        found.exports,
        found.calls,
        found.unresolved_calls,
        found.gap,
    )


@remembered(persistent=True)
def segments_from(program: Program, reader: tuple[Key, Read]) -> tuple[Segment, ...]:
    return segments.from_storage(program, reader[0], *reader[1])


@remembered(on_cycle=(), persistent=True)
def relatives(program: Program, unit: Unit) -> tuple[Unit, ...]:
    """What one class's method stores, those of its ancestors and descendants may read."""
    above = classes.ancestors(program, unit)
    family = (*above, *classes.descendants(program, unit))
    return tuple(one for one in family if runs_with(one, unit))


@remembered(persistent=True)
def mentions_of(program: Program, unit: Unit) -> tuple[tuple[Hashable, str], ...]:
    """The ways in which a caller may mention this function: itself, its name and its classes.

    A class comes with the name that a caller must mention as well, unless the language makes the call.
    """
    head = signature(program, unit)
    owner = classes.class_of_method(program, unit, head) if head else None
    if head is None or owner is None:
        return ((unit, ""),)
    name = unit.short_name
    is_rare = len(listed(program, "method", name)) <= _MOST_NAMESAKES
    member = name if head.decorators else Called(name)
    by_name = [] if name in _COMMON_METHODS else [(Member(member, "" if is_rare else unit.path), "")]
    is_given_request = any(one.name in program.library.request_parameters for one in head.parameters)
    subclasses = () if is_given_request else (owner, *classes.descendants(program, owner))
    written = "" if name.startswith("__") else name
    return ((unit, ""), *[(one, written) for one in subclasses], *by_name)


@remembered(persistent=True)
def enclosing_functions(program: Program, unit: Unit) -> tuple[Unit, ...]:
    found = []
    while (head := signature(program, unit)) and head.parent:
        unit = Unit(unit.path, head.parent)
        if not (outer := signature(program, unit)) or outer.kind == "class":
            break
        found.append(unit)
    return tuple(found)


def runs_with(unit: Unit, other: Unit) -> bool:
    """Tests are not there when the application handles real input."""
    return not is_test_file(unit.path) or is_test_file(other.path)


def _can_read(program: Program, reader: Unit, place: Storage) -> bool:
    """A migration runs once, at the operator's command, and not for each value that is stored."""
    is_migration = "/migrations/" in f"/{reader.path}" or "alembic" in imports_of(program, reader.path)
    return runs_with(reader, place.owner) and not (
        is_migration and (place.of_instances or not place.owner.path)
    )
