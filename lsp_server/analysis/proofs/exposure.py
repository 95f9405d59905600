"""Whether code can reach a module's variables and functions other than by their names.

A module is closed while the workspace does nothing with it but import it and name its members.
"""

import re
from collections.abc import Iterator
from enum import IntEnum

from lsp_server.analysis import ir
from lsp_server.analysis.ir import Op
from lsp_server.analysis.memo import remembered
from lsp_server.analysis.program.imports import resolve_module
from lsp_server.analysis.program.names import Meaning, dotted_name, enclosing
from lsp_server.analysis.program.program import Program, functions_of, has_errors, scope
from lsp_server.analysis.program.references import references
from lsp_server.analysis.program.symbols import Lib, Namespace, Unit
from lsp_server.analysis.program.wording import mentioning, script_names, unread_file
from lsp_server.workspace.snapshot import kind_of


class Access(IntEnum):
    READ = 1
    """Members are taken by computed names, so functions can be called and containers changed."""
    WRITE = 2


_ANY_MODULE = "*"
_OWN_VARIABLES = frozenset(("globals", "exec", "eval", "execfile", "fire.Fire"))
_MODULE_FINDERS = re.compile(
    r"__import__|sys\.modules|importlib\.(import_module|reload|__import__|util\.module_from_spec)"
    r"|inspect\.getmodule|pkgutil\.resolve_name|pydoc\.locate|.*\.import_string"
)
_ANY_VARIABLES = ("__globals__", "f_globals")
_PLAIN_DUNDERS = ("__name__", "__file__", "__doc__", "__version__", "__path__")
_TAKE_A_NAME = ("getattr", "hasattr", "setattr", "delattr", "object")


@remembered()
def exposure_of(program: Program, path: str, access: Access) -> str:
    """How code may get at least this access to the module. Empty if none can."""
    if unread := unread_file(program):
        return f"{unread} was not read, and could reach into {path}"
    stem = stem_of(path)
    if script := script_names(program).get(stem):
        return f"{script} is not analysed, and could reach into {path}"
    for other in python_files_with(program, stem):
        if has_errors(program, other):
            return f"{other} did not parse, and could reach into {path}"
    exposed = _exposed_modules(program)
    # A package leads to each module in it.
    for name in (_ANY_MODULE, stem, *path.split("/")[:-1]):
        if name in exposed and exposed[name][0] >= access:
            return f"{exposed[name][1]} can reach into {path} by computed names"
    return f"{path} reaches its own variables by computed names" if _reflects(program, path) else ""


def stem_of(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")[2]


def python_files_with(program: Program, word: str) -> list[str]:
    return [path for path in mentioning(program, word, False) if kind_of(path) == "python"]


def library_name(meaning: Meaning | None) -> str:
    return meaning[0].name if meaning and len(meaning) == 1 and isinstance(meaning[0], Lib) else ""


@remembered()
def _reflects(program: Program, path: str) -> bool:
    for key, body in functions_of(program, path).items():
        # Outside a function, the local variables are the module's.
        wanted = _OWN_VARIABLES | ({"locals", "vars"} if not key else set())
        meanings = references(program, Unit(path, key), body)
        if any(library_name(meaning) in wanted for meaning in meanings.values()):
            return True
        if any(one.op is Op.ATTRIBUTE and one.name == "f_locals" for one in body.instructions):
            return True
    return False


@remembered()
def _exposed_modules(program: Program) -> dict[str, tuple[Access, str]]:
    """By a module's last name, the widest access to it and a file that has it."""
    exposed: dict[str, tuple[Access, str]] = {}
    for path in dict.fromkeys(
        path
        for word in ("import", "__import__", *_ANY_VARIABLES)
        for path in python_files_with(program, word)
    ):
        for name, access in _exposed_by(program, path):
            if name not in exposed or exposed[name][0] < access:
                exposed[name] = access, path
    return exposed


@remembered()
def _exposed_by(program: Program, path: str) -> tuple[tuple[str, Access], ...]:
    functions = functions_of(program, path).items()
    return tuple(
        sorted({one for key, body in functions for one in _exposed_in(program, Unit(path, key), body)})
    )


def _exposed_in(program: Program, unit: Unit, body: ir.Function) -> Iterator[tuple[str, Access]]:
    code, meanings = body.instructions, references(program, unit, body)
    for parameter in body.parameters:
        if parameter.default and parameter.default.kind == "name":
            meaning = dotted_name(program, enclosing(unit, body), parameter.default.name)
            yield from ((name, Access.WRITE) for name in _module_names(meaning))
    holders: dict[int, list[str]] = {}
    for index, one in enumerate(code):
        if one.op is Op.ATTRIBUTE and one.name in _ANY_VARIABLES:
            yield _ANY_MODULE, Access.WRITE
        elif one.op is Op.IMPORT and resolve_module(program, unit.path, one.name) is None:
            # The import is ambiguous, so its uses cannot be found.
            yield str(one.value or one.name).rpartition(".")[2], Access.WRITE
        elif one.op is not Op.METHOD and (names := _module_names(meanings.get(index, ()))):
            holders[index] = names
        elif name := _module_found_by(code, meanings, index, unit.path):
            holders[index] = [name]
            if one.op is Op.STORE_ITEM:
                yield name, Access.WRITE
    for index, one in enumerate(code if holders else ()):
        for place, held in enumerate(one.args):
            if held in holders and (access := _access(program, unit, body, index, place)):
                yield from ((name, access) for name in holders[held])


def _module_names(meaning: Meaning) -> list[str]:
    return [atom.base.rpartition("/")[2] or _ANY_MODULE for atom in meaning if isinstance(atom, Namespace)]


def _module_found_by(code: list[ir.Instruction], meanings: dict[int, Meaning], index: int, path: str) -> str:
    """The last name of the module that an instruction looks up or replaces at run time, if it does."""
    one = code[index]
    if one.op not in (Op.CALL, Op.METHOD, Op.ITEM, Op.STORE_ITEM):
        return ""
    finders = (library_name(meanings.get(held)) for held in (index, one.args[0]))
    if not any(map(_MODULE_FINDERS.fullmatch, finders)):
        return ""
    wanted = code[one.args[1]] if len(one.args) > 1 else None
    if wanted and (wanted.op, wanted.name) == (Op.GLOBAL, "__name__"):
        return stem_of(path)
    is_written = wanted and wanted.op is Op.CONSTANT and isinstance(wanted.value, str)
    return re.split("[.:]", str(wanted.value))[-1] if wanted and is_written else _ANY_MODULE


def _access(program: Program, unit: Unit, body: ir.Function, index: int, place: int) -> Access | None:
    """What an instruction can do to the module that is its operand, beyond naming a member."""
    code = body.instructions
    user = code[index]
    if place == 0 and user.op in (Op.ATTRIBUTE, Op.METHOD, Op.STORE_ATTRIBUTE):
        return Access.WRITE if user.name.startswith("__") and user.name not in _PLAIN_DUNDERS else None
    if user.op is Op.BIND:
        return None if _is_followed(program, unit, body, user) else Access.WRITE
    if user.op in (Op.BRANCH, Op.COMPARE):
        return None
    if user.op in (Op.CALL, Op.METHOD) and place == 1 and len(user.args) > 2:
        callee = user.name or code[user.args[0]].name
        if callee in _TAKE_A_NAME and code[user.args[2]].op is Op.CONSTANT:
            return None
        if callee in ("getattr", "hasattr") and user.op is Op.CALL:
            return Access.READ
    return Access.WRITE


def _is_followed(program: Program, unit: Unit, body: ir.Function, assignment: ir.Instruction) -> bool:
    """Whether each read of the variable is known to give the module."""
    if body.kind != "module":
        return body.kind != "class"
    own = scope(program, unit)
    is_import = body.instructions[assignment.args[0]].op is Op.IMPORT
    return is_import and len(own.bindings[assignment.name]) == 1 and assignment.name not in own.rebound
