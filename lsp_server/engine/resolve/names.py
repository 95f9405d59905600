"""What names, imports and their attributes stand for, as far as that needs no data flow.

Each answer is a tuple of alternatives, which is empty where nothing is known.
"""

import builtins

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.assignments import bound_in
from lsp_server.engine.resolve.bindings import COMPUTED, Binding, binding_of
from lsp_server.engine.resolve.imports import body_of, resolve_module, submodule
from lsp_server.engine.resolve.program import Program, function, name_bindings, scope, signature, star_imports
from lsp_server.engine.resolve.symbols import (
    Atom,
    Class,
    Const,
    Func,
    Lib,
    Namespace,
    Unit,
    Variable,
    const,
)

Meaning = tuple[Atom, ...]

_BUILT_IN = frozenset(name for name in dir(builtins) if not name.startswith("_")) | {
    *(
        "__import__",
        "exit",
        "quit",
        "execfile",
        "file",
        "raw_input",
        "unicode",
        "basestring",
        "long",
        "xrange",
    )
}


@remembered(on_cycle=())
def global_name(program: Program, path: str, name: str) -> Meaning:
    if found := defined(program, Unit(path, ""), name):
        return found
    return (Lib(program.library.member("", name)),) if name in _BUILT_IN else ()


def defined(program: Program, owner: Unit, name: str) -> Meaning:
    """A member of a module's or a class's own body."""
    own = name_bindings(program, owner, name)
    bindings = own.bindings
    if own.is_rebound or COMPUTED in bindings:
        return (Variable(owner, name),)
    # These lead to no other name, and so need no query of their own to end a circle.
    if len(bindings) == 1 and not (only := bindings[0]).attributes:
        if only.kind == "function":
            return (Func(Unit(owner.path, only.name)),)
        if only.kind == "class":
            return (Class(Unit(owner.path, only.name)),)
        if only.kind == "constant":
            return (Variable(owner, name),)
        if only.kind == "import" and isinstance(
            source := resolve_module(program, owner.path, only.name), Lib
        ):
            return attribute(program, source, only.value) if isinstance(only.value, str) else (source,)
    is_followed = bindings or (not owner.name and star_imports(program, owner.path))
    return _followed(program, owner, name) if is_followed else ()


@remembered(on_cycle=())
def _followed(program: Program, owner: Unit, name: str) -> Meaning:
    """Through imports and aliases, which can go round in a circle."""
    bindings = name_bindings(program, owner, name).bindings
    atoms: list[Atom] = []
    for binding in bindings:
        meaning = _bound(program, owner, binding, name)
        if binding.kind != "import" and (not meaning or isinstance(meaning[0], Const)):
            return (Variable(owner, name),)
        atoms += meaning
    if bindings or name.startswith("_"):
        return tuple(dict.fromkeys(atoms))
    for dotted in reversed(star_imports(program, owner.path)):
        source = resolve_module(program, owner.path, dotted)
        if source is None or _withholds(program, source, name):
            continue
        found = attribute(program, source, name)
        if found and (
            not isinstance(found[0], Lib) or isinstance(source, Namespace) or _has_rows(program, found[0])
        ):
            return found
    return ()


def imported(program: Program, path: str, module: str, member: ir.Constant) -> Meaning:
    source = resolve_module(program, path, module)
    if source is None:
        return ()
    if not isinstance(member, str):
        return (source,)
    # In a package's own `__init__`, `from . import x` means the submodule and not the name being bound.
    if isinstance(source, Namespace) and body_of(program, source) == Unit(path, ""):
        return (inner,) if (inner := submodule(program, source, member)) else ()
    return attribute(program, source, member)


def attribute(program: Program, owner: Atom, name: str) -> Meaning:
    """Of a class, only what its own body defines."""
    if isinstance(owner, Lib):
        return (Lib(program.library.member(owner.name, name)),)
    if isinstance(owner, Class):
        return defined(program, owner.unit, name)
    if not isinstance(owner, Namespace):
        return ()
    body = body_of(program, owner)
    if found := (defined(program, body, name) if body else ()):
        return found
    return (inner,) if (inner := submodule(program, owner, name)) else ()


def dotted_name(program: Program, within: Unit, dotted: str) -> Meaning:
    """A name as the body of `within` would read it."""
    first, *rest = dotted.split(".")
    return attributes(program, visible_name(program, within, first), rest)


def visible_name(program: Program, within: Unit, name: str) -> Meaning:
    unit = within
    while unit.name and (head := signature(program, unit)):
        if head.kind != "class":
            found = local_name(program, unit, name)
        else:
            found = (defined(program, unit, name) or None) if unit == within else None
        if found is not None:
            return found
        unit = Unit(unit.path, head.parent or "")
    return global_name(program, within.path, name)


@remembered(on_cycle=())
def local_name(program: Program, unit: Unit, name: str) -> Meaning | None:
    """None where the function has no such variable."""
    body = function(program, unit)
    if body is None or not (values := bound_in(program, unit).get(name)):
        return None
    meaning = _bound(program, unit, binding_of(body, values[0]), name) if len(values) == 1 else ()
    return meaning if meaning and not isinstance(meaning[0], Const) else (Variable(unit, name),)


def enclosing(unit: Unit, head: ir.Function) -> Unit:
    """The body in which a definition's decorators, bases and annotations are read."""
    return Unit(unit.path, head.parent or "")


def _bound(program: Program, owner: Unit, binding: Binding, name: str) -> Meaning:
    meaning: Meaning = ()
    match binding.kind:
        case "function":
            meaning = (Func(Unit(owner.path, binding.name)),)
        case "class":
            meaning = (Class(Unit(owner.path, binding.name)),)
        case "constant":
            meaning = (const(binding.value),)
        case "import":
            meaning = imported(program, owner.path, binding.name, binding.value)
        case "global" if binding.name == name and not owner.name:
            meaning = (Lib(name),) if name in _BUILT_IN else ()
        case "global":
            meaning = global_name(program, owner.path, binding.name)
    return attributes(program, meaning, binding.attributes)


def attributes(program: Program, meaning: Meaning, names: list[str] | tuple[str, ...]) -> Meaning:
    for name in names:
        meaning = tuple([found for atom in meaning for found in attribute(program, atom, name)])
    return meaning


def _withholds(program: Program, source: Namespace | Lib, name: str) -> bool:
    body = body_of(program, source) if isinstance(source, Namespace) else None
    exported = scope(program, body).exported if body else None
    return exported is not None and name not in exported


def _has_rows(program: Program, lib: Lib) -> bool:
    return program.library.behaviour(lib.name) is not None or lib.name in program.library.carriers
