"""Inheritance."""

from typing import Literal, NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.names import Meaning, defined, dotted_name, enclosing
from lsp_server.engine.resolve.names import attribute as own_attribute
from lsp_server.engine.resolve.program import Program, listed, signature
from lsp_server.engine.resolve.symbols import Atom, Class, Func, Instance, Lib, Unit

MethodKind = Literal["plain", "static", "class", "property", "setter"]

_METHOD_KINDS: dict[str, MethodKind] = {
    "staticmethod": "static",
    "classmethod": "class",
    "setter": "setter",
    "deleter": "setter",
    **dict.fromkeys(
        ("property", "cached_property", "classproperty", "getter", "hybrid_property"), "property"
    ),
}


class Member(NamedTuple):
    owner: Unit
    meaning: Meaning


@remembered(on_cycle=())
def lineage(program: Program, unit: Unit) -> tuple[Class | Lib, ...]:
    """The method resolution order, starting with the class itself."""
    head = signature(program, unit)
    lines: list[list[Class | Lib]] = []
    for base in head.bases if head else ():
        assert head is not None
        named = base.parts[0] if base.kind == "subscript" else base
        meaning = dotted_name(program, enclosing(unit, head), named.name) if named.kind == "name" else ()
        parent = next(
            (atom for atom in meaning if isinstance(atom, Class | Lib) and atom != Class(unit)), None
        )
        if isinstance(parent, Class):
            lines.append(list(lineage(program, parent.unit)))
        elif parent != Lib("object"):
            lines.append([parent or Lib(f"?.{named.name.rpartition('.')[2]}".rstrip("."))])
    if len(lines) == 1:
        return (Class(unit), *lines[0])
    return (Class(unit), *_merged([*lines, [line[0] for line in lines if line]]))


@remembered()
def member(program: Program, unit: Unit, name: str, after: Unit | None) -> Member | None:
    """The nearest definition in the workspace; with `after`, the one that `super()` finds from that class."""
    line = ancestors(program, unit)
    for owner in line[line.index(after) + 1 :] if after in line else line if after is None else ():
        if meaning := defined(program, owner, name):
            return Member(owner, meaning)
    return None


def method(program: Program, unit: Unit, name: str, after: Unit | None = None) -> Unit | None:
    """The function that `member` finds, if it is one."""
    found = member(program, unit, name, after)
    return next((one.unit for one in found.meaning if isinstance(one, Func)), None) if found else None


@remembered(on_cycle=())
def descendants(program: Program, unit: Unit) -> tuple[Unit, ...]:
    found, seen = [unit], {unit}
    for parent in found:
        for child in listed(program, "subclass", parent.short_name):
            if child not in seen and Class(parent) in lineage(program, child):
                seen.add(child)
                found.append(child)
    return tuple(found[1:])


def ancestors(program: Program, unit: Unit) -> list[Unit]:
    """The class itself, and then those of the workspace that it inherits from."""
    return [atom.unit for atom in lineage(program, unit) if isinstance(atom, Class)]


def attribute(program: Program, owner: Atom, name: str) -> Meaning:
    """As `names.attribute`, with what a class inherits."""
    if type(owner) is Class or type(owner) is Instance:
        return found.meaning if (found := member(program, owner.unit, name, None)) else ()
    return own_attribute(program, owner, name)


@remembered()
def overrides(program: Program, unit: Unit, name: str) -> Meaning:
    """What its subclasses have in the place of this member."""
    own = member(program, unit, name, None)
    others = (member(program, subclass, name, None) for subclass in descendants(program, unit))
    return tuple({atom: None for other in others if other and other != own for atom in other.meaning})


def library_bases(program: Program, unit: Unit) -> list[str]:
    return [atom.name for atom in lineage(program, unit) if isinstance(atom, Lib)]


def class_of_method(program: Program, unit: Unit, head: ir.Function) -> Unit | None:
    owner = enclosing(unit, head)
    return owner if (body := signature(program, owner)) and body.kind == "class" else None


def receiver(program: Program, unit: Unit, head: ir.Function) -> Class | Instance | None:
    """What a method's first parameter is."""
    if not (head.parameters and head.parent) or (owner := class_of_method(program, unit, head)) is None:
        return None
    kind = method_kind(head)
    return None if kind == "static" else Class(owner) if kind == "class" else Instance(owner)


def decorator_names(head: ir.Function) -> list[str]:
    """The last part of each."""
    return [decorator_name(decorator).rpartition(".")[2] for decorator in head.decorators]


def decorator_name(decorator: ir.Expression) -> str:
    """As it is written, without its arguments."""
    return decorator.parts[0].name if decorator.kind == "call" else decorator.name


def method_kind(head: ir.Function) -> MethodKind:
    for decorator in head.decorators:
        if kind := _METHOD_KINDS.get(decorator_name(decorator).rpartition(".")[2]):
            return kind
    return "plain"


@remembered(on_cycle=())
def record_fields(program: Program, unit: Unit) -> tuple[tuple[Unit, ir.Parameter], ...]:
    """The annotated variables of a class and its ancestors, each with the class that declares it."""
    fields: dict[str, tuple[Unit, ir.Parameter]] = {}
    for atom in reversed(lineage(program, unit)):
        if isinstance(atom, Class) and (head := signature(program, atom.unit)):
            fields.update({field.name: (atom.unit, field) for field in head.fields})
    return tuple(fields.values())


def _merged(lines: list[list[Class | Lib]]) -> list[Class | Lib]:
    """C3 linearisation. Where Python would refuse the order, the first base wins."""
    order: list[Class | Lib] = []
    while lines := [line for line in lines if line]:
        heads = (line[0] for line in lines if not any(line[0] in other[1:] for other in lines))
        order.append(chosen := next(heads, lines[0][0]))
        lines = [[atom for atom in line if atom != chosen] for line in lines]
    return order
