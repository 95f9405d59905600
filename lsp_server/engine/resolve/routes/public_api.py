"""The functions that a library offers to its users, for the setting `untrusted_public_api`."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.imports import module_names
from lsp_server.engine.resolve.program import Program, path_kind, scope, signature
from lsp_server.engine.resolve.symbols import Class, Func, Unit
from lsp_server.workspace.roles import is_production, role_of_folder, role_of_name

_CALLED_BY_USERS = ("__init__", "__new__", "__call__", "__getitem__", "__setitem__", "__delitem__")


def is_public(program: Program, unit: Unit, head: ir.Function) -> bool:
    """A function that a chosen module exports, or a public method of a class that one exports."""
    if not program.options.untrusted_public_api or head.kind != "function":
        return False
    owner, name = classes.class_of_method(program, unit, head), unit.short_name
    if owner is None:
        return _is_exported(program, unit)
    if name.startswith("_") and name not in _CALLED_BY_USERS:
        return False
    return any(
        _is_exported(program, heir)
        and (member := classes.member(program, heir, name, None)) is not None
        and member.owner == owner
        for heir in (owner, *classes.descendants(program, owner))
    )


@remembered(on_cycle=False)
def _is_exported(program: Program, unit: Unit) -> bool:
    """By its own module, or by a package above it."""
    head = signature(program, unit)
    if head is None:
        return False
    if head.parent:
        owner = classes.class_of_method(program, unit, head)
        return owner is not None and not unit.short_name.startswith("_") and _is_exported(program, owner)
    return any(
        _is_chosen(program, path) and _exports(program, Unit(path, ""), unit)
        for path in _with_packages(program, unit.path)
    )


def _exports(program: Program, module: Unit, unit: Unit) -> bool:
    own = scope(program, module)
    renamed = [name for name, found in own.bindings.items() if any(b.value == unit.short_name for b in found)]
    return any(
        (not name.startswith("_") if own.exported is None else name in own.exported)
        and not {Func(unit), Class(unit)}.isdisjoint(names.defined(program, module, name))
        for name in (unit.short_name, *renamed)
    )


def _with_packages(program: Program, path: str) -> Iterator[str]:
    yield path
    while (path := path.rpartition("/")[0]) and path_kind(program, path) == "package":
        yield f"{path}/__init__.py"


@remembered(on_cycle=False)
def _is_chosen(program: Program, path: str) -> bool:
    def is_package(folder: str) -> bool:
        return path_kind(program, folder) == "package"

    usual, *_ = spellings = module_names(program, path)
    globs = program.options.untrusted_public_api
    if not is_production(path) or role_of_folder(path, is_package) or role_of_name(path, is_package):
        return False
    if any(part.startswith("_") for part in usual.split(".")):
        return usual in globs
    # A namespace package has no `__init__.py`, so the usual name may lack its first parts.
    return any(fnmatchcase(name, glob) for name in spellings if name.endswith(usual) for glob in globs)
