"""Whether anything in the workspace could change what a name stands for, or call a function unseen."""

import re
from collections.abc import Iterator
from functools import cache

from lsp_server.analysis import ir
from lsp_server.analysis.ir import Op
from lsp_server.analysis.program.imports import body_of
from lsp_server.analysis.program.program import Program
from lsp_server.analysis.program.references import references
from lsp_server.analysis.program.symbols import Namespace, Unit
from lsp_server.workspace.snapshot import Snapshot, kind_of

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
_READING_METHODS = frozenset(("get", "keys", "values", "items", "index", "count"))

Use = tuple[Unit, int]


class Tampering:
    def __init__(self, program: Program, snapshot: Snapshot) -> None:
        self._program = program
        self._snapshot = snapshot
        self._unread = [
            path for path in (*snapshot.excluded, *snapshot.passed_over) if kind_of(path) == "python"
        ]
        self.of_name = cache(self._of_name)
        self._mentioning = cache(self._files_mentioning)

    def _of_name(self, path: str, name: str) -> str:
        """Why a name of that file, or an attribute so called, may be rebound. Empty if it cannot be."""
        if self._unread:
            return f"{self._unread[0]} was not read, and could change `{name}`"
        own = self._program.modules[path]
        if name in own.rebound:
            return f"a function rebinds `{name}`"
        if own.star_imports:
            return f"a star import could replace `{name}`"
        for other in self._mentioning(name):
            module = self._program.modules[other]
            if module.errors:
                return f"{other} did not parse, and mentions `{name}`"
            for _, _, one in _instructions(other, module):
                is_stored = one.op in (Op.STORE_ATTRIBUTE, Op.DELETE) and one.name == name
                is_named = (
                    one.op is Op.CONSTANT
                    and isinstance(one.value, str)
                    and one.value.rpartition(".")[2] == name
                )
                if is_stored or ((is_named or name in one.labels) and _may_patch(module)):
                    return f"{other} may assign `{name}`"
        stem = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        for other in sorted(
            {
                path,
                *self._mentioning(stem),
                *self._mentioning("modules"),
                *self._mentioning("import_module"),
                *self._writers_of_any_module(path, stem),
            }
        ):
            if self._reflects(other, is_own=other == path):
                return f"{other} can assign variables by computed names"
        return ""

    def of_library(self, dotted: str) -> str:
        """Why a library's function may have been replaced."""
        last = dotted.rpartition(".")[2]
        stores = self._program.listings.get(("stored", last))
        return f"{min(stores)} may assign `{last}`" if stores else ""

    def is_only_read(self, path: str, name: str) -> bool:
        """Whether a module's container is used for nothing but looking things up, and only in its file."""
        if self.is_used_unseen(path, name):
            return False
        for key, body in self._program.modules[path].functions.items():
            holders = {
                n for n, one in enumerate(body.instructions) if one.op is Op.GLOBAL and one.name == name
            }
            holders |= {
                one.args[0] for one in body.instructions if not key and one.op is Op.BIND and one.name == name
            }
            for one in body.instructions:
                if any(
                    index in holders and not _only_reads(one, place, name, body)
                    for place, index in enumerate(one.args)
                ):
                    return False
        return True

    def direct_calls(self, unit: Unit, *, is_method: bool) -> list[Use] | None:
        """Every call of a function, or None if it may also be called in a way that does not show."""
        name, path = unit.short_name, unit.path
        module = self._program.modules[path]
        twins = [key for key in module.functions if Unit(path, key).short_name == name]
        if len(twins) > 1 or self.of_name(path, name) or self.is_used_unseen(path, name):
            return None
        calls = []
        for key, body in module.functions.items():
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

    def is_used_unseen(self, path: str, name: str) -> bool:
        """Whether another file may use the name, or a default or an annotation does."""
        heads = self._program.modules[path].functions.values()
        if name.startswith("__") and any(
            re.search(rf"\w{name}\b", file.text) for file in self._snapshot.files.values()
        ):
            return True  # Outside its class, `__run` is spelled `_Class__run`.
        for _, _, one in _instructions(path, self._program.modules[path]):
            if (one.op, one.value) == (Op.IMPORT, name) or (one.op, one.name) == (Op.ATTRIBUTE, name):
                return True
        declared = [one for head in heads for one in (*head.parameters, *head.fields)]
        if any(_names(part, name) for one in declared for part in (one.default, one.annotation)):
            return True
        stem = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        if any(other != path for other in self._mentioning(name)):
            return True
        importers = (self._program.modules[other] for other in self._mentioning(stem) if other != path)
        return any(
            one.op is Op.GLOBAL and one.name == "getattr"
            for module in importers
            for _, _, one in _instructions("", module)
        )

    def _writers_of_any_module(self, path: str, stem: str) -> list[str]:
        """Once a module is handed on as a value, it can reach a function that never names it."""
        for other in self._mentioning(stem):
            for key, body in self._program.modules[other].functions.items():
                holders = {
                    index
                    for index, meaning in references(self._program, Unit(other, key), body).items()
                    for atom in meaning
                    if isinstance(atom, Namespace) and body_of(self._program, atom) == Unit(path, "")
                }
                for one in body.instructions if holders else ():
                    is_plain = one.op in (Op.ATTRIBUTE, Op.METHOD) or (one.op, one.name) == (Op.BIND, stem)
                    if not holders.isdisjoint(one.args[is_plain:]):
                        return [
                            file
                            for word in ("setattr", "vars", "__dict__")
                            for file in self._mentioning(word)
                        ]
        return []

    def _files_mentioning(self, word: str) -> tuple[str, ...]:
        whole = re.compile(rf"\b{re.escape(word)}\b")
        files = self._snapshot.files
        return tuple(
            path
            for path in sorted(self._program.modules)
            if kind_of(path) == "python" and word in files[path].text and whole.search(files[path].text)
        )

    def _reflects(self, path: str, *, is_own: bool) -> bool:
        for key, body in self._program.modules[path].functions.items():
            code = body.instructions
            for one in code:
                if one.op in (Op.GLOBAL, Op.ATTRIBUTE) and one.name in _REFLECTION:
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


def _instructions(path: str, module: ir.Module) -> Iterator[tuple[Unit, int, ir.Instruction]]:
    for key, body in module.functions.items():
        unit = Unit(path, key)
        for index, instruction in enumerate(body.instructions):
            yield unit, index, instruction


def _names(expression: ir.Expression | None, name: str) -> bool:
    return expression is not None and (
        name in expression.name.split(".") or any(_names(part, name) for part in expression.parts)
    )


def _may_patch(module: ir.Module) -> bool:
    """Whether a file has a way to assign by a name in a string."""
    ways = ("setattr", "patch", "object", "multiple", "__setattr__", *_REFLECTION)
    return any(one.name in ways for _, _, one in _instructions("", module))


def _only_reads(user: ir.Instruction, place: int, name: str, body: ir.Function) -> bool:
    if user.op is Op.BIND:
        return body.kind == "function" or (body.kind == "module" and user.name == name)
    if user.op is Op.METHOD:
        return user.name in _READING_METHODS if place == 0 else user.name == "join"
    return user.op in (Op.COMPARE, Op.ELEMENT, Op.HAS_NEXT, Op.BRANCH) or (user.op is Op.ITEM and place == 0)
