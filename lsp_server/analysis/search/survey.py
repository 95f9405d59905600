"""A cheap look at each function: could input or a pattern start in it, and what does it mention?

Most code is far from any input. It is solved only when a function nearer to the input calls it.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from lsp_server.analysis import ir
from lsp_server.analysis.flow import expressions
from lsp_server.analysis.ir import Op
from lsp_server.analysis.memo import remembered
from lsp_server.analysis.program import classes, names
from lsp_server.analysis.program.program import Program, functions_of, signature
from lsp_server.analysis.program.references import references
from lsp_server.analysis.program.symbols import Class, Func, Lib, Unit, Variable
from lsp_server.analysis.rules.library import Library

_MEMBER_OPS = (Op.METHOD, Op.ATTRIBUTE, Op.STORE_ATTRIBUTE)
_DEFINING_OPS = (Op.FUNCTION, Op.CLASS, Op.IMPORT, Op.DECORATE)


class Survey(NamedTuple):
    notable: tuple[Unit, ...]
    mentions: dict[Hashable, list[Unit]]
    """Who mentions each function, class and variable, and each name of a member of something unknown."""
    views: tuple[Unit, ...]
    """Top-level functions whose first parameter is named like a request."""


@remembered()
def survey(program: Program, path: str) -> Survey:
    notable: dict[str, Unit] = {}
    mentions: dict[Hashable, list[Unit]] = {}
    views = []
    for key, body in functions_of(program, path).items():
        unit = Unit(path, key)
        mentioned: set[Hashable] = set()
        is_notable = _scan(program, unit, body, mentioned) | _has_notable_head(program, unit, body)
        if is_notable or (body.free and body.parent in notable):
            notable[key] = unit
        for one in mentioned:
            mentions.setdefault(one, []).append(unit)
        if (
            body.parent == ""
            and body.parameters
            and body.parameters[0].name in program.library.request_parameters
        ):
            views.append(unit)
    return Survey(tuple(notable.values()), mentions, tuple(views))


def _scan(program: Program, unit: Unit, body: ir.Function, mentioned: set[Hashable]) -> bool:
    library, instructions = program.library, body.instructions
    found = references(program, unit, body)
    requests = {n for n, one in enumerate(body.parameters) if one.name in library.request_parameters}
    is_notable = bool(requests) and _uses_request(program, body, found, requests)
    for index in _used(body, found):
        for atom in found[index]:
            if isinstance(atom, Lib):
                is_notable = is_notable or _is_notable(library, atom.name)
            elif isinstance(atom, Func | Class | Variable):
                mentioned.add(atom if isinstance(atom, Variable) else atom.unit)
                name = atom.name if isinstance(atom, Variable) else atom.unit.short_name
                is_notable = is_notable or name in library.users_names
    for index, instruction in enumerate(instructions):
        if instruction.op in _MEMBER_OPS and index not in found:
            mentioned.add(instruction.name)
            is_notable = is_notable or instruction.name in library.users_names
            keywords = library.notable_members.get(instruction.name)
        elif instruction.op is Op.STORE_ITEM and isinstance(
            key := instructions[instruction.args[1]].value, str
        ):
            keywords = library.notable_members.get(key)
        else:
            continue
        if keywords and ("" in keywords or not keywords.isdisjoint(instruction.labels)):
            is_notable = True
    return is_notable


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
    if body.kind not in ("module", "class"):
        yield from found
        return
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
        or rows.registers
        or (
            rows.call and (rows.call.renders or rows.call.sets_escaping or rows.call.type in library.carriers)
        )
        or (rows.attribute and (rows.attribute.shared or rows.attribute.type in library.carriers))
    )


def _has_notable_head(program: Program, unit: Unit, body: ir.Function) -> bool:
    library = program.library
    if any(
        classes.decorator_name(one).rpartition(".")[2] in library.entry_decorators for one in body.decorators
    ):
        return True
    within = names.enclosing(unit, body)
    for parameter in body.parameters:
        if parameter.name in library.users_parameters:
            return True
        hints = expressions.annotated_types(program, within, parameter.annotation)
        if any(isinstance(hint, Lib) and hint.name in library.carriers for hint in hints):
            return True
    owner = classes.class_of_method(program, unit, body) if body.parent else None
    return owner is not None and _is_handler_class(program, owner)


@remembered(on_cycle=False)
def _is_handler_class(program: Program, unit: Unit) -> bool:
    library = program.library
    return any(
        base in library.carriers or ((rows := library.behaviour(base)) is not None and bool(rows.derives))
        for base in classes.library_bases(program, unit)
    )
