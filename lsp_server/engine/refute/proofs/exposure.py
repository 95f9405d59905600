"""Whether code can reach a module's variables and functions other than by their names.

A module is closed while the workspace does nothing with it but import it and name its members.
Modules are told apart by their last names alone, since an import can mean another file than it seems to.
"""

import re
import sys
from collections.abc import Iterator
from enum import IntEnum

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.refute.proofs.development import is_development_file, sharing_a_process
from lsp_server.engine.refute.proofs.naming import (
    annotations_of,
    is_opaque,
    library_name,
    python_files_with,
    spellings,
    stem_of,
)
from lsp_server.engine.resolve.imports import resolve_module
from lsp_server.engine.resolve.names import Meaning, dotted_name, enclosing
from lsp_server.engine.resolve.program import Program, functions_of, has_errors, listed, scope
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Namespace, Unit
from lsp_server.engine.resolve.text_index import script_names, text_of, unread_file


class Access(IntEnum):
    LOAD = 1
    """It is imported by a name that is computed."""
    READ = 2
    """Members are taken by computed names, so functions can be called and containers changed."""
    WRITE = 3


_ANY_MODULE = "*"
_OWN_VARIABLES = frozenset(
    ("globals", "exec", "exec_", "eval", "execfile", "Fire", "split_settings.tools.include")
)
_MODULE_FINDERS = re.compile(
    r"__import__|\w*import_\w+|\w+_module|getmodule|module_from_spec|\w*entry_points?|load_(source|object)|locate"
    r"|resolve_name|run_path|symbol_by_name|importlib\.reload|sys\.modules"
)
_TAKES_NO_NAME = re.compile("entry_point|run_path|load_source")
_REPLACING = ("update", "setdefault")
_ANY_VARIABLES = ("__globals__", "f_globals", "f_locals")
_PLAIN_DUNDERS = ("__name__", "__doc__", "__version__", "__path__")
_TAKE_A_NAME = ("getattr", "hasattr", "setattr", "delattr", "object")
_ONLY_KEEP_A_NAME = re.compile(r"Flask|Blueprint|Quart|Sanic|Celery|get_?\w*[lL]ogger|print|format")


@remembered(persistent=True)
def exposure_of(program: Program, path: str, access: Access) -> str:
    """How code may get at least this access to the module. Empty if none can."""
    if unread := unread_file(program):
        return f"{unread} was not read, and could reach into {path}"
    stem = stem_of(path)
    if is_development_file(program, path):
        return _exposure_of_development_file(program, path, access)
    # A package leads to each module in it.
    names = (stem, *path.split("/")[:-1])
    if script := next(
        filter(None, [*map(script_names(program).get, names), _reflecting_script(program)]), ""
    ):
        return f"{script} is not analysed, and could reach into {path}"
    # As in `f"reports.{name}"`, `open("reports.py", "w")` and a notebook's `%run reports`.
    word = re.escape(stem)
    by_text = re.compile(rf"""["'.]{word}[.:](_[^_]|[{{%"'])|\b{word}\.py["']|%(run|load)\b.*\b{word}\b""")
    for other in (path, *sharing_a_process(program, python_files_with(program, stem), path)):
        if has_errors(program, other):
            return f"{other} did not parse, and could reach into {path}"
        if _reflects(program, other) or by_text.search(text_of(program, other)):
            return f"{other} reaches variables by computed names"
    exposed = _exposed_modules(program)
    for name in (_ANY_MODULE, *names):
        if name in exposed and exposed[name][0] >= access:
            return f"{exposed[name][1]} can reach into {path} by computed names"
    return ""


def opens_modules(program: Program, path: str) -> bool:
    """Whether this one file may assign the variables of any module by computed names."""
    return _reflects(program, path) or any(access is Access.WRITE for _, access in _exposed_by(program, path))


def _exposure_of_development_file(program: Program, path: str, access: Access) -> str:
    """The application does not load it, so only the file itself counts."""
    own = (_ANY_MODULE, stem_of(path))
    is_open = any(name in own and widest >= access for name, widest in _exposed_by(program, path))
    return f"{path} reaches variables by computed names" if is_open or _reflects(program, path) else ""


@remembered()
def _reflecting_script(program: Program) -> str:
    named = script_names(program).items()
    return next((path for name, path in named if name == "modules" or _MODULE_FINDERS.fullmatch(name)), "")


@remembered(persistent=True)
def _reflects(program: Program, path: str) -> bool:
    for key, body in functions_of(program, path).items():
        # Outside a function, the local variables are the module's.
        wanted = _OWN_VARIABLES | ({"locals", "vars"} if not key else set())
        isolated = {body.instructions[index].args[0] for index in _isolated_execs(program, path, body)}
        spelled_as = spellings(program, Unit(path, key), body)
        ignored = isolated | _namesakes_of_globals(body)
        names = [(one, spelled_as[n]) for n, one in enumerate(body.instructions) if n not in ignored]
        # Many libraries have a method `eval` or `exec`, which cannot see its caller's variables.
        if any(
            wanted & spelled and not (one.op is Op.METHOD and one.name in ("eval", "exec"))
            for one, spelled in names
        ):
            return True
    return False


def _namesakes_of_globals(body: ir.Function) -> set[int]:
    """As in `app.jinja_env.globals.update(...)`: only its members are used, and the built-in has no such."""
    code = body.instructions
    return {
        index
        for index, one in enumerate(code)
        if (one.op, one.name) == (Op.ATTRIBUTE, "globals")
        and all(_uses_as_a_dict(user, index) for user in code if index in user.args)
    }


def _uses_as_a_dict(user: ir.Instruction, held: int) -> bool:
    is_keyed = user.op in (Op.ITEM, Op.STORE_ITEM) or (user.op is Op.METHOD and user.name in _REPLACING)
    return is_keyed and held not in user.args[1:]


def _isolated_execs(program: Program, path: str, body: ir.Function) -> list[int]:
    """The calls with which a test or a build script runs text among variables of its own."""
    code = body.instructions
    calls = [
        index
        for index, one in enumerate(code)
        if one.op is Op.CALL
        and (code[one.args[0]].op, code[one.args[0]].name) == (Op.GLOBAL, "exec")
        and len(one.args) > 2
        and sum(one.args[0] in user.args for user in code) == 1
        and all((code[held].op, code[held].args) == (Op.BUILD, ()) for held in one.args[2:])
    ]
    return calls if calls and is_development_file(program, path) else []


@remembered(persistent=True)
def _exposed_modules(program: Program) -> dict[str, tuple[Access, str]]:
    """By a module's last name, the widest access to it and a file that has it."""
    exposed: dict[str, tuple[Access, str]] = {}
    words = ("import", "__import__", *_ANY_VARIABLES)
    files = sorted({path for word in words for path in python_files_with(program, word)})
    for path in sharing_a_process(program, files, ""):
        for name, access in _exposed_by(program, path):
            if name not in exposed or exposed[name][0] < access:
                exposed[name] = access, path
    # Whoever can read a module's variables can read those that its star imports bring.
    pending = [name for name, (access, _) in exposed.items() if access >= Access.READ]
    for name in pending:
        for path in listed(program, "top_level", name):
            for module in scope(program, Unit(path, "")).star_imports:
                inner = module.rpartition(".")[2] or _ANY_MODULE
                if inner not in exposed or exposed[inner][0] < Access.READ:
                    exposed[inner] = Access.READ, exposed[name][1]
                    pending.append(inner)
    return exposed


@remembered(persistent=True)
def _exposed_by(program: Program, path: str) -> tuple[tuple[str, Access], ...]:
    scans = (_Scan(program, Unit(path, key), body) for key, body in functions_of(program, path).items())
    return tuple(sorted({found for scan in scans for found in scan.exposed()}))


class _Scan:
    """Follows the values of one function that may be modules."""

    def __init__(self, program: Program, unit: Unit, body: ir.Function) -> None:
        self._program, self._unit, self._body, self._code = program, unit, body, body.instructions
        self._meanings = references(program, unit, body)
        self._spellings = spellings(program, unit, body)
        self._holders: dict[int, list[str]] = {}

    def exposed(self) -> Iterator[tuple[str, Access]]:
        for part in annotations_of(self._body):
            meaning = dotted_name(self._program, enclosing(self._unit, self._body), part.name)
            names = (
                self._imported_by(stem_of(self._unit.path))
                if is_opaque(part)
                else self._modules_meant(meaning)
            )
            yield from ((name, Access.WRITE) for name in names)
        isolated = _isolated_execs(self._program, self._unit.path, self._body)
        for index, one in enumerate(self._code):
            if index not in isolated:
                yield from self._exposed_at_once(index, one)
            if names := self._modules_given_by(index, one):
                self._holders[index] = names
        for one in self._code if self._holders else ():
            for place, held in enumerate(one.args):
                if held in self._holders and (access := self._access(one, place)):
                    yield from ((name, access) for name in self._holders[held])

    def _exposed_at_once(self, index: int, one: ir.Instruction) -> Iterator[tuple[str, Access]]:
        if (one.name if one.op is Op.ATTRIBUTE else one.value) in _ANY_VARIABLES:
            yield _ANY_MODULE, Access.WRITE
        elif one.op is Op.IMPORT and resolve_module(self._program, self._unit.path, one.name) is None:
            # The import is ambiguous, so its uses cannot be found.
            yield str(one.value or one.name).rpartition(".")[2], Access.WRITE
        elif name := self._module_found_by(index, one):
            is_replaced = one.op is Op.STORE_ITEM or one.name in _REPLACING or "init_globals" in one.labels
            yield name, Access.WRITE if is_replaced else Access.LOAD
        elif one.op in (Op.CALL, Op.METHOD):
            yield from ((name, Access.WRITE) for name in self._modules_opened_by(one))
        if self._hands_on_a_finder(one):
            yield _ANY_MODULE, Access.WRITE

    def _modules_opened_by(self, call: ir.Instruction) -> Iterator[str]:
        callee, given = self._callee(call), [self._code[held] for held in call.args[1:]]
        text = str(given[0].value) if given and given[0].op is Op.CONSTANT else ""
        if any(map(_is_own_name, given)) and not _ONLY_KEEP_A_NAME.fullmatch(callee):
            yield stem_of(self._unit.path)
        if call.op is Op.CALL and (callee == "execfile" or (callee == "exec" and not text)):
            yield _ANY_MODULE  # It may run any file of the workspace.
        if callee == "multiple":  # Of `mock.patch`.
            yield text.rpartition(".")[2]

    def _hands_on_a_finder(self, user: ir.Instruction) -> bool:
        is_import = user.op is Op.BIND and self._code[user.args[0]].op is Op.IMPORT
        if is_import or user.op in (Op.COMPARE, Op.BRANCH, Op.PHI, Op.HAS_NEXT, Op.ELEMENT):
            return False
        is_first_used = user.op in (Op.CALL, Op.METHOD, Op.ITEM, Op.STORE_ITEM, Op.DELETE)
        handed = (held for held in user.args[is_first_used:] if self._code[held].op is not Op.METHOD)
        return any(map(self._is_finder, handed))

    def _modules_given_by(self, index: int, one: ir.Instruction) -> list[str]:
        if one.op is Op.GLOBAL and self._is_submodule(one.name):
            return [one.name]
        if one.op is not Op.METHOD and index in self._meanings:
            return self._modules_meant(self._meanings[index])
        if name := self._module_found_by(index, one):
            return [name]
        if one.op is Op.ATTRIBUTE and one.name == "module":
            return [_ANY_MODULE]
        if one.op is Op.ATTRIBUTE and one.args[0] in self._holders:
            return [one.name]
        if one.op is Op.CALL and self._callee(one) == "getattr" and len(one.args) > 2:
            owners, member = self._holders.get(one.args[1], []), self._code[one.args[2]]
            if owners and member.op is Op.CONSTANT:
                return [str(member.value)]
            return [name for owner in owners for name in (owner, *self._imported_by(owner))]
        return self._modules_spelled_to(index, one) if one.op in (Op.CALL, Op.METHOD) else []

    def _is_submodule(self, name: str) -> bool:
        """Importing a module also makes it a variable of its package."""
        folder, _, file = self._unit.path.rpartition("/")
        paths = (f"{folder}/{name}.py", f"{folder}/{name}/__init__.py")
        return file == "__init__.py" and any(text_of(self._program, path) for path in paths)

    def _modules_spelled_to(self, index: int, call: ir.Instruction) -> list[str]:
        """Any library function that is given a module's name may give that module."""
        meaning = self._meanings.get(index if call.op is Op.METHOD else call.args[0], ())
        name = library_name(meaning)
        if not name or name.partition(".")[0] in sys.stdlib_module_names or "." not in name:
            return []
        written = (self._code[held] for held in call.args[1:])
        names = (str(one.value).rpartition(".")[2] for one in written if one.op is Op.CONSTANT)
        return [name for name in names if listed(self._program, "top_level", name)]

    def _modules_meant(self, meaning: Meaning) -> list[str]:
        names = [atom.base.rpartition("/")[2] for atom in meaning if isinstance(atom, Namespace)]
        parts = library_name(meaning).split(".")
        if parts == ["__main__"] or "" in names:
            return [_ANY_MODULE]
        is_library = parts[0] in sys.stdlib_module_names or parts[0] in self._program.library.packages
        return names + (
            [parts[-1]] if listed(self._program, "top_level", parts[-1]) and not is_library else []
        )

    def _imported_by(self, module: str) -> Iterator[str]:
        for path in listed(self._program, "top_level", module):
            for bindings in scope(self._program, Unit(path, "")).bindings.values():
                yield from (str(b.value or b.name).rpartition(".")[2] for b in bindings if b.kind == "import")

    def _module_found_by(self, index: int, one: ir.Instruction) -> str:
        """The last name of the module that an instruction looks up or replaces at run time, if it does."""
        if one.op not in (Op.CALL, Op.METHOD, Op.ITEM, Op.STORE_ITEM):
            return ""
        is_result = self._code[one.args[0]].op is Op.METHOD
        if not (self._is_finder(index) or (self._is_finder(one.args[0]) and not is_result)):
            return ""
        takes_a_name = (
            len(one.args) > 1 and not any(one.labels[:1]) and not _TAKES_NO_NAME.search(self._callee(one))
        )
        wanted = self._code[one.args[1]] if takes_a_name else None
        if wanted and _is_own_name(wanted):
            return stem_of(self._unit.path)
        name = re.split("[.:]", str(wanted.value))[-1] if wanted and wanted.op is Op.CONSTANT else ""
        return _ANY_MODULE if name in ("", "__main__") else name

    def _access(self, user: ir.Instruction, place: int) -> Access | None:
        """What an instruction can do to the module that is its operand, beyond naming a member."""
        if place == 0 and user.op is Op.CALL:
            return Access.READ  # What was found is a member, then.
        if place == 0 and user.op in (Op.ATTRIBUTE, Op.METHOD, Op.STORE_ATTRIBUTE):
            return _access_through(user.name)
        if user.op is Op.BIND:
            return None if self._is_followed(user) else Access.WRITE
        if user.op in (Op.BRANCH, Op.COMPARE):
            return None
        if user.op in (Op.CALL, Op.METHOD) and place == 1 and len(user.args) > 2:
            member = self._code[user.args[2]]
            if self._callee(user) in _TAKE_A_NAME and member.op is Op.CONSTANT:
                return _access_through(str(member.value))
            if user.op is Op.CALL and self._callee(user) in ("getattr", "hasattr"):
                return Access.READ
        return Access.WRITE

    def _is_followed(self, assignment: ir.Instruction) -> bool:
        """Whether each read of the variable is known to give the module."""
        if self._body.kind != "module":
            return self._body.kind != "class"
        own, name = scope(self._program, self._unit), assignment.name
        is_import = self._code[assignment.args[0]].op is Op.IMPORT
        return is_import and len(own.bindings[name]) == 1 and name not in own.rebound

    def _is_finder(self, index: int) -> bool:
        return any(map(_MODULE_FINDERS.fullmatch, self._spellings[index]))

    def _callee(self, call: ir.Instruction) -> str:
        callee = self._code[call.args[0]]
        return call.name or (str(callee.value) if callee.op is Op.IMPORT else callee.name)


def _access_through(member: str) -> Access | None:
    return Access.WRITE if member.startswith("__") and member not in _PLAIN_DUNDERS else None


def _is_own_name(instruction: ir.Instruction) -> bool:
    return (instruction.op, instruction.name) == (Op.GLOBAL, "__name__")
