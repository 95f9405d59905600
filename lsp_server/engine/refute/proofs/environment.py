"""Whether the workspace changes what a child process inherits: environment variables and the folder."""

from fnmatch import fnmatchcase

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.refute.proofs.development import is_development_file, sharing_a_process
from lsp_server.engine.refute.proofs.exposure import Access, exposure_of
from lsp_server.engine.refute.proofs.naming import python_files_with, spellings, stem_of
from lsp_server.engine.refute.proofs.rows import allow_lists
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.imports import resolve_module
from lsp_server.engine.resolve.program import (
    Program,
    functions_of,
    has_errors,
    instructions_of,
    path_kind,
    scope,
)
from lsp_server.engine.resolve.symbols import Lib, Unit
from lsp_server.engine.resolve.text_index import mentioning, script_names, unread_file

_VARIABLES = frozenset(("os.environ", "os.environb"))
_MOVERS = frozenset(("chdir", "fchdir", "chroot", "cd", "pushd", "install_opener", "path.Path"))
"""These change the folder, or where requests go, whatever they are given."""
_SETTERS = frozenset(("putenv", "setenv", "load_dotenv", "read_dotenv", "read_env", "set_key"))
_READING_METHODS = ("get", "copy", "items", "keys", "values", "pop")

_WRITERS = frozenset(
    {
        "write",
        "writelines",
        "write_text",
        "write_bytes",
        "save",
        "dump",
        "extract",
        "extractall",
        "urlretrieve",
    }
    | {
        f"shutil.{name}"
        for name in ("copy", "copy2", "copyfile", "copyfileobj", "copytree", "move", "unpack_archive")
    }
)


def change_of_environment(program: Program, unit: Unit) -> str:
    """How the process that runs this function may get another environment. Empty if it cannot."""
    if not is_development_file(program, unit.path):
        return _change_in_the_application(program, unit.path)
    body = functions_of(program, unit.path)[unit.name]
    # pytest's `tmpdir.chdir()` has no argument.
    is_changed = _sets_variables(program, unit, body) or _passes_computed(program, unit, _MOVERS)
    return f"{unit.short_name or unit.path} changes the environment of the process" if is_changed else ""


def writing_of_files(program: Program, unit: Unit) -> str:
    """How the function may write a file that it then runs. Empty if it writes only literals."""
    writes = _passes_computed(program, unit, _WRITERS)
    return f"{unit.short_name or unit.path} writes a file that could be run" if writes else ""


def _passes_computed(program: Program, unit: Unit, callees: frozenset[str]) -> bool:
    body = functions_of(program, unit.path)[unit.name]
    code, names = body.instructions, spellings(program, unit, body)
    return any(
        names[one.args[0] if one.op is Op.CALL else index] & callees
        and any(code[held].op is not Op.CONSTANT for held in one.args[1:])
        for index, one in enumerate(code)
        if one.op in CALLS
    )


@remembered(persistent=True)
def _change_in_the_application(program: Program, path: str) -> str:
    if unread := unread_file(program):
        return f"{unread} was not read, and could change the environment"
    for name in sorted(_VARIABLES | _MOVERS | _SETTERS):
        if script := script_names(program).get(name.removeprefix("os.")):
            return f"{script} is not analysed, and could change the environment"
    for other in sharing_a_process(program, python_files_with(program, "import"), path):
        if _changes_environment(program, other) and (other == path or not _runs_alone(program, other)):
            return f"{other} can change the environment of the process"
    return ""


@remembered()
def _runs_alone(program: Program, path: str) -> bool:
    """Whether it is a script that shares its process with no other file of the workspace."""
    if path_kind(program, path.rpartition("/")[0]) == "package" or exposure_of(program, path, Access.LOAD):
        return False
    modules = [
        *(one.name for one in instructions_of(program, path) if one.op is Op.IMPORT),
        *scope(program, Unit(path, "")).star_imports,
    ]
    imported = (resolve_module(program, path, module) for module in modules)
    is_named = any(other != path for other in mentioning(program, stem_of(path), False))
    return not is_named and all(isinstance(module, Lib) for module in imported)


@remembered(persistent=True)
def _changes_environment(program: Program, path: str) -> bool:
    for key, body in functions_of(program, path).items():
        unit = Unit(path, key)
        is_moved = any(spelled & _MOVERS for spelled in spellings(program, unit, body))
        if is_moved or _sets_variables(program, unit, body):
            return True
    return has_errors(program, path)


def _sets_variables(program: Program, unit: Unit, body: ir.Function) -> bool:
    code, names = body.instructions, spellings(program, unit, body)
    holders = {index for index, spelled in enumerate(names) if spelled & _VARIABLES}
    holders |= {index for index in range(len(code)) if _is_spelled_as_variables(code, index)}
    for index, one in enumerate(code):
        callee = names[one.args[0] if one.op is Op.CALL else index]
        if callee & _SETTERS and any(code[held].op is not Op.CONSTANT for held in one.args[1:]):
            return True
        if any(names[held] & _SETTERS and code[held].op is not Op.METHOD for held in one.args[1:]):
            return True
        if not holders.isdisjoint(one.args) and not _keeps_variables(code, one, callee, holders):
            return True
    return False


def _is_inert(key: ir.Instruction) -> bool:
    patterns = allow_lists().command.inert_variables
    return key.op is Op.CONSTANT and any(fnmatchcase(str(key.value), pattern) for pattern in patterns)


def _is_spelled_as_variables(code: list[ir.Instruction], index: int) -> bool:
    """`os` does not resolve where it comes from a star import, or from an import that may fail."""
    one = code[index]
    if one.op is Op.ATTRIBUTE:
        return f"{code[one.args[0]].name}.{one.name}" in _VARIABLES
    return one.op is Op.GLOBAL and f"os.{one.name}" in _VARIABLES


def _keeps_variables(
    code: list[ir.Instruction], user: ir.Instruction, callee: set[str], holders: set[int]
) -> bool:
    """Whether a use of `os.environ` only reads it, or sets a literal or a variable that no program obeys."""
    if user.op is Op.STORE_ITEM or (user.op, user.name) == (Op.METHOD, "setdefault"):
        given = [code[held] for held in user.args[1:]]
        is_fixed = all(one.op is Op.CONSTANT for one in given) or (
            _is_inert(given[0]) and not any(user.labels)
        )
        return is_fixed and user.args[0] in holders and holders.isdisjoint(user.args[1:])
    if user.op is Op.METHOD and user.args[0] in holders:
        return user.name in _READING_METHODS
    if user.op in CALLS:
        return (callee == {"dict"} and user.op is Op.CALL) or any(
            name.startswith("subprocess.") for name in callee
        )
    if user.op is Op.BIND:
        return code[user.args[0]].op is Op.IMPORT
    if user.op is Op.BUILD and user.labels:
        return all(label for label, held in zip(user.labels, user.args, strict=True) if held in holders)
    return user.op in (Op.ITEM, Op.COMPARE, Op.ELEMENT, Op.HAS_NEXT, Op.DELETE)
