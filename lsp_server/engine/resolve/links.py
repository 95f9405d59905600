"""How the code of one file refers to other code. Each answer is remembered until an edit changes it."""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.imports import body_of, resolve_module
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program, functions_of, listed, signature
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Class, Func, Lib, Namespace, Unit, Variable
from lsp_server.workspace.roles import is_test_file

_MOST_NAMESAKES = 6
_MOST_OPERANDS = 1000
_MAKERS = (Op.CALL, Op.METHOD, Op.BUILD, Op.ATTRIBUTE, Op.ITEM, Op.BINARY)
# On a receiver of unknown type, these are far more often Python's own than the workspace's.
_BUILT_IN_METHODS = frozenset(
    {name for kind in (str, bytes, list, dict, set) for name in dir(kind)} | {"read", "write", "close"}
)


class LinkKind(Enum):
    """Where two symbols are tied in several ways, the first of these is kept."""

    CALLS = "calls", "is called by", "calls", 1.0
    OVERRIDES = "overrides", "is overridden by", "inheritance", 1.0
    INHERITS = "inherits from", "is inherited by", "inheritance", 1.0
    USES = "uses", "is used by", "calls", 0.6
    MAY_CALL = "may call", "may be called by", "calls", 0.6
    HAS_MEMBER = "has the member", "is a member of", "inheritance", 0.6
    DEFINES = "defines", "is defined in", "imports", 0.4
    IMPORTS = "imports", "is imported by", "imports", 0.2

    def __init__(self, forward: str, backward: str, family: str, strength: float) -> None:
        self.forward, self.backward, self.family, self.strength = forward, backward, family, strength


class Link(NamedTuple):
    source: Unit
    target: Unit
    kind: LinkKind
    share: float = 1.0
    """Below 1 where the target is one of several methods of that name."""


_Target = tuple[Unit, LinkKind, float]
_PRECEDENCE = {kind: position for position, kind in enumerate(LinkKind)}


@remembered()
def links_from(program: Program, path: str) -> tuple[Link, ...]:
    links: dict[tuple[Unit, Unit], Link] = {}
    for name, body in functions_of(program, path).items():
        unit = Unit(path, name)
        source = symbol_of(program, unit)
        for found, kind, share in (*_declared(program, unit, body), *_referred(program, unit, body)):
            target = symbol_of(program, found)
            known = links.get((source, target))
            if source != target and (known is None or _PRECEDENCE[kind] < _PRECEDENCE[known.kind]):
                links[source, target] = Link(source, target, kind, share)
    return (*links.values(), *_from_variables(program, path))


def _from_variables(program: Program, path: str) -> Iterator[Link]:
    """What each of the module's variables is made from, as `protect = decorator_from(Middleware)`."""
    if (body := functions_of(program, path).get("")) is None:
        return
    found = references(program, Unit(path, ""), body)
    for binding in body.instructions:
        if binding.op is Op.BIND and body.instructions[binding.args[0]].op in _MAKERS:
            values = [binding.args[0]]
            for value in values:
                if body.instructions[value].op in _MAKERS and len(values) < _MOST_OPERANDS:
                    values += body.instructions[value].args
            used = dict.fromkeys(unit for value in values for unit in _definitions(found.get(value, ())))
            yield from (
                Link(Unit(path, binding.name), symbol_of(program, unit), LinkKind.USES) for unit in used
            )


def symbol_of(program: Program, unit: Unit) -> Unit:
    """The symbol that a body belongs to."""
    parts = unit.name.split(".")
    depth = 1
    while depth < len(parts):
        outer = signature(program, Unit(unit.path, ".".join(parts[:depth])))
        if outer is None or outer.kind != "class":
            break
        depth += 1
    return Unit(unit.path, ".".join(part.partition("#")[0] for part in parts[:depth] if part[:1] != "<"))


def _declared(program: Program, unit: Unit, head: ir.Function) -> Iterator[_Target]:
    around = names.enclosing(unit, head)
    for base in head.bases:
        named = base.parts[0] if base.kind == "subscript" else base
        yield from ((parent, LinkKind.INHERITS, 1) for parent in _named_in(program, around, named))
    annotations = [one.annotation for one in (*head.parameters, *head.fields)]
    for expression in (*head.decorators, *head.bases, *annotations, head.returns):
        yield from ((used, LinkKind.USES, 1) for used in _named_in(program, around, expression))
    owner = classes.class_of_method(program, unit, head) if head.parent else None
    if owner and (inherited := classes.member(program, owner, unit.short_name, owner)):
        yield from ((method, LinkKind.OVERRIDES, 1) for method in _definitions(inherited.meaning))


def _referred(program: Program, unit: Unit, body: ir.Function) -> Iterator[_Target]:
    found = references(program, unit, body)
    receivers = {one.args[0] for one in body.instructions if one.op is Op.METHOD or one.op is Op.ATTRIBUTE}
    for index, instruction in enumerate(body.instructions):
        op, meaning = instruction.op, found.get(index, ())
        if op is Op.CALL:
            if body.instructions[instruction.args[0]].op is not Op.METHOD:
                yield from _called(program, found.get(instruction.args[0], ()))
        elif op is Op.METHOD:
            meaning = meaning or _member_by_type(program, unit, body, found, index)
            yield from _called(program, meaning) if meaning else _namesakes(program, unit, body, index)
        elif op is Op.IMPORT:
            yield from _imported(program, unit.path, instruction.name, meaning)
        elif body.kind == "function" or body.kind == "lambda":
            if op is Op.ATTRIBUTE and not meaning:
                meaning = _member_by_type(program, unit, body, found, index)
            share = 0.5 if index in receivers else 1
            yield from ((used, LinkKind.USES, share) for used in _definitions(meaning))


def _called(program: Program, meaning: Meaning) -> Iterator[_Target]:
    for atom in meaning:
        if isinstance(atom, Func | Class):
            yield atom.unit, LinkKind.CALLS, 1
        if isinstance(atom, Class) and (maker := classes.member(program, atom.unit, "__init__", None)):
            yield from ((method, LinkKind.CALLS, 1) for method in _definitions(maker.meaning))


def _imported(program: Program, path: str, module: str, meaning: Meaning) -> Iterator[_Target]:
    yield from ((unit, LinkKind.IMPORTS, 1) for unit in _definitions(meaning))
    for atom in (*meaning, resolve_module(program, path, module)):
        if isinstance(atom, Namespace) and (body := body_of(program, atom)):
            yield body, LinkKind.IMPORTS, 1


def _member_by_type(
    program: Program, unit: Unit, body: ir.Function, found: dict[int, Meaning], index: int
) -> Meaning:
    instruction = body.instructions[index]
    owners = _classes_of(program, unit, body, found, instruction.args[0])
    members = (classes.member(program, owner, instruction.name, None) for owner in owners)
    return tuple(atom for member in members if member for atom in member.meaning)


def _classes_of(
    program: Program, unit: Unit, body: ir.Function, found: dict[int, Meaning], index: int
) -> Iterator[Unit]:
    """What a value is an instance of, where an annotation or a constructor says so."""
    value = body.instructions[index]
    if value.op is Op.ENTER:
        value = body.instructions[index := value.args[0]]
    if value.op is Op.PARAMETER:
        yield from _annotated(program, names.enclosing(unit, body), body.parameters[index].annotation)
    elif value.op is Op.CALL or value.op is Op.METHOD:
        for atom in found.get(value.args[0] if value.op is Op.CALL else index, ()):
            if isinstance(atom, Class):
                yield atom.unit
            elif isinstance(atom, Func) and (head := signature(program, atom.unit)):
                yield from _annotated(program, names.enclosing(atom.unit, head), head.returns)


def _annotated(program: Program, within: Unit, annotation: ir.Expression | None) -> Iterator[Unit]:
    # A `list[Order]` is no Order.
    if annotation and (annotation.kind != "subscript" or annotation.parts[0].name.endswith("Optional")):
        yield from _named_in(program, within, annotation)


def _namesakes(program: Program, unit: Unit, body: ir.Function, index: int) -> Iterator[_Target]:
    name = body.instructions[index].name
    if name in _BUILT_IN_METHODS or _is_from_library(program, unit, body, index):
        return
    owners = listed(program, "method", name)
    if len(owners) <= _MOST_NAMESAKES:
        for owner in owners:
            if is_test_file(unit.path) or not is_test_file(owner.path):
                yield Unit(owner.path, f"{owner.name}.{name}"), LinkKind.MAY_CALL, 1 / len(owners)


def _is_from_library(program: Program, unit: Unit, body: ir.Function, index: int) -> bool:
    """Whether a chain such as `sqlite3.connect(path).cursor().execute` starts outside the workspace."""
    while (value := body.instructions[index]).op in (Op.METHOD, Op.ATTRIBUTE, Op.CALL, Op.ENTER):
        index = value.args[0]
    meaning = names.global_name(program, unit.path, value.name) if value.op is Op.GLOBAL else ()
    return any(isinstance(atom, Lib) for atom in meaning)


def _named_in(program: Program, within: Unit, expression: ir.Expression | None) -> Iterator[Unit]:
    if expression is None:
        return
    # An annotation may be quoted.
    dotted = expression.name if expression.kind == "name" else expression.value
    if isinstance(dotted, str) and dotted:
        yield from _definitions(names.dotted_name(program, within, dotted))
    for part in expression.parts[:1] if expression.kind == "call" else expression.parts:
        yield from _named_in(program, within, part)


def _definitions(meaning: Meaning) -> list[Unit]:
    variables = [atom for atom in meaning if isinstance(atom, Variable) and not atom.owner.name]
    defined = [atom.unit for atom in meaning if isinstance(atom, Func | Class)]
    return defined + [Unit(variable.owner.path, variable.name) for variable in variables]
