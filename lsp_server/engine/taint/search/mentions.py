"""A cheap look at each function: could input or a pattern start in it, and what does it mention?

Most code is far from any input. It is solved only when a function nearer to the input calls it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import Library
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import annotated_types
from lsp_server.engine.resolve.program import Program, function, functions_of, listed, signature
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.routes.handlers import handlers_in
from lsp_server.engine.resolve.symbols import Class, Func, Lib, Unit, Variable
from lsp_server.engine.taint.storage.forms import VIEW_VARIABLES
from lsp_server.engine.taint.storage.reads import places_read

_MEMBER_OPS = (Op.METHOD, Op.ATTRIBUTE, Op.STORE_ATTRIBUTE)
_NAMING_OPS = frozenset((*_MEMBER_OPS, Op.STORE_ITEM))
_DEFINING_OPS = (Op.FUNCTION, Op.CLASS, Op.IMPORT, Op.DECORATE)


class Inside(Struct, frozen=True, gc=False):
    """Each function counts as mentioning the classes and functions that it is defined in."""

    unit: Unit


class Called(Struct, frozen=True, gc=False):
    """A method of something unknown."""

    name: str


class Passed(Struct, frozen=True, gc=False):
    """A method of this class hands its receiver to a call, which may read any field."""

    unit: Unit


class Field(Struct, frozen=True, gc=False):
    """Of the object in a variable. Any other use of that object counts as one of the field without a name."""

    variable: Variable
    name: str = ""


class Mentions(NamedTuple):
    notable: tuple[Unit, ...]
    mentions: dict[Hashable, list[Unit]]
    """Who mentions each function, class and variable, and each name of a member of something unknown."""


@remembered(persistent=True)
def mentions_in(program: Program, path: str) -> Mentions:
    notable: dict[str, Unit] = {}
    mentions: dict[Hashable, list[Unit]] = defaultdict(list)
    handlers = set(handlers_in(program, path))
    for key, body in functions_of(program, path).items():
        unit = Unit(path, key)
        can_start, mentioned = _look(program, unit)
        if can_start or unit in handlers or (body.free and body.parent in notable):
            notable[key] = unit
        for one in mentioned:
            mentions[one].append(unit)
        for owner in {body.parent, *(owner for owner, _ in body.free)} - {None, ""}:
            mentions[Inside(Unit(path, owner or ""))].append(unit)
    return Mentions(tuple(notable.values()), dict(mentions))


@remembered()
def _look(program: Program, unit: Unit) -> tuple[bool, tuple[Hashable, ...]]:
    """Whether the function is notable, and what it mentions."""
    body = function(program, unit)
    if body is None:
        return False, ()
    mentioned: dict[Hashable, None] = {}
    mentioned.update(dict.fromkeys(places_read(program, unit, body.instructions)))
    if body.parent and body.parameters and any(0 in one.args[1:] for one in body.instructions):
        mentioned[Passed(Unit(unit.path, body.parent))] = None
    can_start = _scan(program, unit, body, mentioned) or _has_notable_head(program, unit, body)
    return can_start, tuple(mentioned)


def _scan(program: Program, unit: Unit, body: ir.Function, mentioned: dict[Hashable, None]) -> bool:
    library, instructions = program.library, body.instructions
    users_names = library.users_names if library.has_users_rows else ()
    found = references(program, unit, body)
    requests = {n for n, one in enumerate(body.parameters) if one.name in library.request_parameters}
    can_start = bool(requests) and _uses_request(program, body, found, requests)
    variables: dict[int, list[Variable]] = defaultdict(list)
    for index in _used(body, found) if body.kind in ("module", "class") else found:
        for atom in found[index]:
            if type(atom) is Lib:
                can_start = can_start or _is_notable(library, atom.name)
            elif type(atom) is Variable:
                mentioned[atom] = None
                variables[index].append(atom)
                can_start = can_start or atom.name in users_names
            elif type(atom) is Func or type(atom) is Class:
                mentioned[atom.unit] = None
                can_start = can_start or (library.has_users_rows and atom.unit.short_name in users_names)
    if variables:
        mentioned.update(dict.fromkeys(_fields(program, body, variables)))
    for index, instruction in enumerate(instructions):
        if instruction.op not in _NAMING_OPS:
            continue
        if instruction.op is Op.STORE_ITEM:
            key = instructions[instruction.args[1]].value
            keywords = library.notable_members.get(key) if isinstance(key, str) else None
        elif index not in found:
            mentioned[instruction.name] = None
            if instruction.op is Op.METHOD:
                mentioned[Called(instruction.name)] = None
            can_start = can_start or instruction.name in users_names
            keywords = library.notable_members.get(instruction.name)
        else:
            continue
        if keywords and ("" in keywords or not keywords.isdisjoint(instruction.labels)):
            can_start = True
    return can_start


def _fields(program: Program, body: ir.Function, variables: dict[int, list[Variable]]) -> Iterator[Field]:
    for index, instruction in enumerate(body.instructions):
        if instruction.op is Op.METHOD and index in variables:
            yield from map(Field, variables[index])
        for position, operand in enumerate(instruction.args):
            if operand not in variables or (instruction.op is Op.STORE_ATTRIBUTE and not position):
                continue
            name = instruction.name if instruction.op is Op.ATTRIBUTE else ""
            is_field = name and not (name.startswith("__") or listed(program, "method", name))
            yield from (Field(variable, name if is_field else "") for variable in variables[operand])


def _uses_request(
    program: Program, body: ir.Function, found: dict[int, names.Meaning], requests: set[int]
) -> bool:
    """Whether input may be read from it: here, or in a callee that would not know it for a request."""
    library = program.library
    for index, instruction in enumerate(body.instructions):
        if requests.isdisjoint(instruction.args) or instruction.op in (Op.BRANCH, Op.COMPARE):
            continue
        if instruction.op in _MEMBER_OPS and instruction.args[0] in requests:
            if instruction.name in library.request_members:
                return True
        elif instruction.op in (Op.CALL, Op.METHOD):
            for atom in found.get(index if instruction.op is Op.METHOD else instruction.args[0], ()):
                head = signature(program, atom.unit) if isinstance(atom, Func) else None
                if head is None or not any(one.name in library.request_parameters for one in head.parameters):
                    return True
        else:
            return True
    return False


def _used(body: ir.Function, found: dict[int, names.Meaning]) -> Iterator[int]:
    """A module or a class that only defines or imports something does not use it."""
    instructions = body.instructions
    yield from (index for index in found if instructions[index].op not in _DEFINING_OPS)
    for instruction in instructions:
        for index in (
            ()
            if instruction.op is Op.BIND
            else instruction.args[: 1 if instruction.op is Op.DECORATE else None]
        ):
            while instructions[index].op is Op.DECORATE:
                index = instructions[index].args[1]
            if index in found:
                yield index


@lru_cache(maxsize=4096)
def _is_notable(library: Library, name: str) -> bool:
    if name in library.carriers:
        return True
    rows = library.behaviour(name)
    if rows is None or rows.guessed:
        return False
    return bool(
        any(source.trust != "stored" for source, _ in rows.call_sources + rows.attribute_sources)
        or any(sink.part == "markup" for sink, _ in rows.sinks)
        or rows.patterns
        or (rows.call and (rows.call.renders or rows.call.type in library.carriers))
        or (rows.attribute and (rows.attribute.shared is True or rows.attribute.type in library.carriers))
    )


def _has_notable_head(program: Program, unit: Unit, body: ir.Function) -> bool:
    library = program.library
    for parameter in body.parameters:
        if library.has_users_rows and parameter.name in library.users_parameters:
            return True
        if parameter.annotation is None:
            continue
        hints = annotated_types(program, names.enclosing(unit, body), parameter.annotation)
        if any(isinstance(hint, Lib) and hint.name in library.carriers for hint in hints):
            return True
    if body.kind == "class":
        sets_model = any(one.op is Op.BIND and one.name in VIEW_VARIABLES for one in body.instructions)
        return (
            sets_model
            and bool(body.bases)
            and any("View" in one for one in classes.library_bases(program, unit))
        )
    owner = classes.class_of_method(program, unit, body) if body.parent else None
    return owner is not None and _is_handler_class(program, owner)


@remembered(on_cycle=False)
def _is_handler_class(program: Program, unit: Unit) -> bool:
    library = program.library
    return any(
        base in library.carriers or ((rows := library.behaviour(base)) is not None and bool(rows.derives))
        for base in classes.library_bases(program, unit)
    )
