"""Whether the workspace changes what a child process inherits: environment variables and the folder."""

from lsp_server.analysis import ir
from lsp_server.analysis.ir import Op
from lsp_server.analysis.memo import remembered
from lsp_server.analysis.program.imports import resolve_module
from lsp_server.analysis.program.program import Program, functions_of, has_errors, path_kind
from lsp_server.analysis.program.references import references
from lsp_server.analysis.program.symbols import Lib, Unit
from lsp_server.analysis.program.wording import mentioning, script_names, unread_file
from lsp_server.analysis.proofs.exposure import (
    Access,
    defaults_of,
    exposure_of,
    library_name,
    python_files_with,
    stem_of,
)

_VARIABLES = ("os.environ", "os.environb")
_SETTERS = ("os.putenv", "os.chdir", "os.fchdir", "os.chroot", "contextlib.chdir")
_LOADER = "dotenv.load_dotenv"
_READING_METHODS = ("get", "copy", "items", "keys", "values", "pop")


@remembered()
def change_of_environment(program: Program, path: str) -> str:
    """How the process that runs this file may get another environment. Empty if it cannot."""
    if unread := unread_file(program):
        return f"{unread} was not read, and could change the environment"
    for name in (*_VARIABLES, *_SETTERS, _LOADER):
        last = name.rpartition(".")[2]
        if script := script_names(program).get(last):
            return f"{script} is not analysed, and could change the environment"
        for other in python_files_with(program, last):
            if _changes_environment(program, other) and (other == path or not _runs_alone(program, other)):
                return f"{other} can change the environment of the process"
    return ""


@remembered()
def _runs_alone(program: Program, path: str) -> bool:
    """Whether it is a script that shares its process with no other file of the workspace."""
    if path_kind(program, path.rpartition("/")[0]) == "package" or exposure_of(program, path, Access.LOAD):
        return False
    code = (one for body in functions_of(program, path).values() for one in body.instructions)
    imported = (resolve_module(program, path, one.name) for one in code if one.op is Op.IMPORT)
    is_named = any(other != path for other in mentioning(program, stem_of(path), False))
    return not is_named and all(isinstance(module, Lib) for module in imported)


@remembered()
def _changes_environment(program: Program, path: str) -> bool:
    for key, body in functions_of(program, path).items():
        code, meanings = body.instructions, references(program, Unit(path, key), body)
        named = {index: library_name(meaning) for index, meaning in meanings.items()}
        holders = {index for index, name in named.items() if name in _VARIABLES}
        if any(name in _SETTERS for name in named.values()):
            return True
        if any(library_name(one) in _VARIABLES for one in defaults_of(program, Unit(path, key), body)):
            return True
        for index, one in enumerate(code):
            callee = named.get(one.args[0] if one.op is Op.CALL else index, "")
            if callee == _LOADER and any(code[held].op is not Op.CONSTANT for held in one.args[1:]):
                return True
            if not holders.isdisjoint(one.args) and not _keeps_variables(code, one, callee, holders):
                return True
    return has_errors(program, path)


def _keeps_variables(
    code: list[ir.Instruction], user: ir.Instruction, callee: str, holders: set[int]
) -> bool:
    """Whether a use of `os.environ` only reads it, or sets a literal."""
    if user.op is Op.STORE_ITEM or (user.op, user.name) == (Op.METHOD, "setdefault"):
        return user.args[0] in holders and all(code[held].op is Op.CONSTANT for held in user.args[1:])
    if user.op is Op.METHOD and user.args[0] in holders:
        return user.name in _READING_METHODS
    if user.op in (Op.CALL, Op.METHOD):
        return callee == "dict" or callee.startswith("subprocess.")
    if user.op is Op.BIND:
        return code[user.args[0]].op is Op.IMPORT
    if user.op is Op.BUILD and user.labels:
        return all(label for label, held in zip(user.labels, user.args, strict=True) if held in holders)
    return user.op in (Op.ITEM, Op.COMPARE, Op.ELEMENT, Op.HAS_NEXT, Op.DELETE)
