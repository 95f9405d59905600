"""What a name can stand for without running anything."""

from typing import NamedTuple

from msgspec import Struct

from lsp_server.engine import ir


class Unit(NamedTuple):
    """A function, a class body or (with an empty name) a module body."""

    path: str
    name: str

    @property
    def module(self) -> "Unit":
        return Unit(self.path, "")

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2].partition("#")[0]


class Atom(Struct, frozen=True, gc=False):
    """One thing that a value may be."""


class Const(Atom, frozen=True):
    value: ir.Constant
    kind: type
    """Keeps 1, 1.0 and True apart."""


class Lib(Atom, frozen=True):
    """Something outside the workspace, by its dotted name, or an instance of the type of that name."""

    name: str
    instance: bool = False


class Namespace(Atom, frozen=True):
    """A module, package or folder of the workspace, by its path without an extension."""

    base: str


class Func(Atom, frozen=True):
    unit: Unit


class Class(Atom, frozen=True):
    unit: Unit


class Variable(Atom, frozen=True):
    """A member of a module or a class whose value only running that body gives."""

    owner: Unit
    name: str


def const(value: ir.Constant) -> Const:
    return Const(value, type(value))


class Instance(Atom, frozen=True):
    """An instance of this class or a subclass, about which nothing else is known."""

    unit: Unit
