"""Whether anything in the workspace could change what a name stands for, or call a function unseen."""

from collections.abc import Iterator
from itertools import chain

from lsp_server.analysis import ir
from lsp_server.analysis.ir import Op
from lsp_server.analysis.memo import remembered
from lsp_server.analysis.program.imports import body_of
from lsp_server.analysis.program.program import Program, function, functions_of, has_errors, listed, scope
from lsp_server.analysis.program.references import references
from lsp_server.analysis.program.symbols import Namespace, Unit
from lsp_server.analysis.program.wording import mentioning, unread_file
from lsp_server.workspace.snapshot import kind_of

_REFLECTION = frozenset(
    (
        "globals",
        "vars",
        "locals",
        "exec",
        "eval",
        "execfile",
        "__dict__",
        "__globals__",
        "f_globals",
        "modules",
    )
)
_PATCHING = _REFLECTION | {"setattr", "patch", "object", "multiple", "__setattr__"}
_READING_METHODS = frozenset(("get", "keys", "values", "items", "index", "count"))

Use = tuple[Unit, int]


@remembered()
def of_name(program: Program, path: str, name: str) -> str:
    """Why a name of that file, or an attribute so called, may be rebound. Empty if it cannot be."""
    if unread := unread_file(program):
        return f"{unread} was not read, and could change `{name}`"
    own = scope(program, Unit(path, ""))
    if name in own.rebound:
        return f"a function rebinds `{name}`"
    if own.star_imports:
        return f"a star import could replace `{name}`"
    return _assignment_of(program, name) or _assignment_by_computed_name(program, path)


def of_library(program: Program, dotted: str) -> str:
    """Why a library's function may have been replaced."""
    last = dotted.rpartition(".")[2]
    stores = listed(program, "stored", last)
    return f"{stores[0]} may assign `{last}`" if stores else ""


@remembered()
def is_only_read(program: Program, path: str, name: str) -> bool:
    """Whether a module's container is used for nothing but looking things up, and only in its file."""
    if is_used_unseen(program, path, name):
        return False
    for key, body in functions_of(program, path).items():
        code = body.instructions
        holders = {n for n, one in enumerate(code) if one.op is Op.GLOBAL and one.name == name}
        holders |= {one.args[0] for one in code if not key and one.op is Op.BIND and one.name == name}
        for one in code if holders else ():
            if any(
                index in holders and not _only_reads(one, place, name, body)
                for place, index in enumerate(one.args)
            ):
                return False
    return True


@remembered()
def direct_calls(program: Program, unit: Unit, is_method: bool) -> list[Use] | None:
    """Every call of a function, or None if it may also be called in a way that does not show."""
    name, path = unit.short_name, unit.path
    functions = functions_of(program, path)
    twins = [key for key in functions if Unit(path, key).short_name == name]
    if len(twins) > 1 or is_used_unseen(program, path, name) or of_name(program, path, name):
        return None
    calls = []
    for key, body in functions.items():
        code = body.instructions
        holders = {
            n
            for n, one in enumerate(code)
            if (one.op, one.name) in ((Op.GLOBAL, name), (Op.FUNCTION, unit.name))
        }
        for index, one in enumerate(code):
            is_called_method = is_method and one.op is Op.METHOD and one.name == name
            if is_called_method or (one.op is Op.CALL and one.args[0] in holders and not is_method):
                calls.append((Unit(path, key), index))
                if not holders.isdisjoint(one.args[1:]):
                    return None
            elif (
                (one.op in (Op.ATTRIBUTE, Op.METHOD, Op.NEW_CELL) and one.name == name)
                or (one.op is Op.CONSTANT and one.value == name)
                or (one.op is Op.GLOBAL and one.name in ("getattr", "dir", "methodcaller", "attrgetter"))
                or (not holders.isdisjoint(one.args) and (one.op is not Op.BIND or one.name != name))
            ):
                return None
    return calls


@remembered()
def is_used_unseen(program: Program, path: str, name: str) -> bool:
    """Whether another file may use the name, or a default or an annotation does."""
    if any(other != path for other in mentioning(program, name, False)):
        return True
    if name.startswith("__") and mentioning(program, name, True):
        return True  # Outside its class, `__run` is spelled `_Class__run`.
    for one in _instructions(program, path):
        if (one.op, one.value) == (Op.IMPORT, name) or (one.op, one.name) == (Op.ATTRIBUTE, name):
            return True
    heads = functions_of(program, path).values()
    declared = [one for head in heads for one in (*head.parameters, *head.fields)]
    if any(_names(part, name) for one in declared for part in (one.default, one.annotation)):
        return True
    return any(
        other != path and _uses_getattr(program, other) for other in _python_with(program, _stem(path))
    )


@remembered()
def _assignment_of(program: Program, name: str) -> str:
    for other in _python_with(program, name):
        if has_errors(program, other):
            return f"{other} did not parse, and mentions `{name}`"
        if name in _assignable(program, other):
            return f"{other} may assign `{name}`"
    return ""


@remembered()
def _assignment_by_computed_name(program: Program, path: str) -> str:
    near = _python_with(program, _stem(path))
    suspects = {path, *near, *_python_with(program, "modules"), *_python_with(program, "import_module")}
    if reason := _first_to_reflect(program, suspects, path):
        return reason
    # Once a module is handed on as a value, it can reach a function that never names it.
    if not any(Unit(path, "") in _modules_handed_on(program, other) for other in near):
        return ""
    writers = {file for word in ("setattr", "vars", "__dict__") for file in _python_with(program, word)}
    return _first_to_reflect(program, writers, path)


def _first_to_reflect(program: Program, files: set[str], own: str) -> str:
    found = next((other for other in sorted(files) if _reflects(program, other, other == own)), None)
    return f"{found} can assign variables by computed names" if found else ""


@remembered()
def _assignable(program: Program, path: str) -> frozenset[str]:
    """The attributes that a file assigns; and all that it spells, if it has a way to assign by a string."""
    code = list(_instructions(program, path))
    names = {one.name for one in code if one.op in (Op.STORE_ATTRIBUTE, Op.DELETE)}
    if not _PATCHING.isdisjoint([one.name for one in code]):
        texts = (one.value for one in code if one.op is Op.CONSTANT and isinstance(one.value, str))
        names.update([text.rpartition(".")[2] for text in texts], *[one.labels for one in code])
    return frozenset(names)


@remembered()
def _uses_getattr(program: Program, path: str) -> bool:
    return any(one.op is Op.GLOBAL and one.name == "getattr" for one in _instructions(program, path))


@remembered()
def _modules_handed_on(program: Program, path: str) -> frozenset[Unit]:
    return frozenset().union(
        *[_handed_on_by(program, Unit(path, key)) for key in functions_of(program, path)]
    )


@remembered()
def _handed_on_by(program: Program, unit: Unit) -> tuple[Unit, ...]:
    body = function(program, unit)
    if body is None:
        return ()
    holders = {
        index: modules
        for index, meaning in references(program, unit, body).items()
        if (modules := [body_of(program, atom) for atom in meaning if isinstance(atom, Namespace)])
    }
    return tuple(
        module
        for one in (body.instructions if holders else ())
        for index in one.args[one.op in (Op.ATTRIBUTE, Op.METHOD) :]
        for module in holders.get(index, ())
        if module and (one.op, one.name) != (Op.BIND, _stem(module.path))
    )


@remembered()
def _reflects(program: Program, path: str, is_own: bool) -> bool:
    for key, body in functions_of(program, path).items():
        code = body.instructions
        for one in code:
            if one.name in _REFLECTION and one.op in (Op.GLOBAL, Op.ATTRIBUTE):
                # `eval` and `locals` reach only their own file; `self.__dict__` is no module's.
                is_local = one.name in ("globals", "exec", "eval", "execfile", "locals")
                is_instance = (
                    one.op is Op.ATTRIBUTE
                    and one.args[0] == 0
                    and [first.name for first in body.parameters[:1]] == ["self"]
                    and one.name == "__dict__"
                )
                if not is_instance and (is_own or not is_local) and (one.name != "locals" or not key):
                    return True
            if one.op is Op.CALL and code[one.args[0]].name == "setattr" and len(one.args) > 2:
                is_self = one.args[1] == 0 and body.parameters and body.parameters[0].name == "self"
                if code[one.args[2]].op is not Op.CONSTANT and (is_own or not is_self):
                    return True
    return False


def _python_with(program: Program, word: str) -> list[str]:
    return [path for path in mentioning(program, word, False) if kind_of(path) == "python"]


def _stem(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def _instructions(program: Program, path: str) -> Iterator[ir.Instruction]:
    return chain.from_iterable([body.instructions for body in functions_of(program, path).values()])


def _names(expression: ir.Expression | None, name: str) -> bool:
    return expression is not None and (
        name in expression.name.split(".") or any(_names(part, name) for part in expression.parts)
    )


def _only_reads(user: ir.Instruction, place: int, name: str, body: ir.Function) -> bool:
    if user.op is Op.BIND:
        return body.kind == "function" or (body.kind == "module" and user.name == name)
    if user.op is Op.METHOD:
        return user.name in _READING_METHODS if place == 0 else user.name == "join"
    return user.op in (Op.COMPARE, Op.ELEMENT, Op.HAS_NEXT, Op.BRANCH) or (user.op is Op.ITEM and place == 0)
