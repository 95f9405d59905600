"""The globals that an inlined body reads, and how a call site can read the same ones."""

import ast
import builtins
from itertools import count

from lsp_server.edits.refactoring import checks, layout
from lsp_server.edits.refactoring.change import Change
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.constructions import Call
from lsp_server.edits.refactoring.loading import runs_on_import, would_start_cycle
from lsp_server.edits.refactoring.mentions import is_patch
from lsp_server.edits.refactoring.source import Source, dotted, is_docstring, is_dunder
from lsp_server.edits.refactoring.typing_names import is_ready
from lsp_server.edits.refactoring.uses import is_global, is_starred


class Borrowing:
    def __init__(self, codebase: Codebase, symbol: Symbol) -> None:
        self._codebase, self._symbol, self._home = codebase, symbol, symbol.source
        self.imports: dict[tuple[Source, ast.stmt], dict[str, str]] = {}
        """Above each of these statements, the line that imports each name that is needed."""
        self._settled: dict[str, bool] = {}

    def spelling(self, call: Call, node: ast.Name) -> str:
        home, source, name = self._home, call.source, node.id
        theirs, ours = source.index.scope[call.node].owner(name), home.owner(node, name)
        found: str | None = None
        if source is home:
            found = name if theirs is ours else None
        elif (is_dunder(name) and name != "__import__") or ours.parent:
            pass
        elif name not in home.index.module.bindings and not is_starred(self._codebase, home.path, name):
            is_builtin = hasattr(builtins, name) and theirs.parent is None
            found = name if is_builtin and not is_global(self._codebase, source, name) else None
        elif self._is_settled(name) and self._means_the_same(call, node):
            found = name
        elif not self._symbol.scope.is_class and (module := self._module_at(call)):
            found = f"{module}.{name}"
        elif self._is_importable(name):
            found = self._import(call, name)
        if found is None:
            reason = f"`{name}`, which the body reads, would mean something else here"
            raise source.refusal(call.node, reason, "Rename or import it here first.")
        return found

    def is_unchanged(self, default: ast.expr) -> bool:
        """Whether a default is a global that still has the value that it had at the `def`."""
        if not isinstance(default, ast.Name) or self._home.owner(default, default.id).parent:
            return False
        is_above = self._line_of(default.id) < self._symbol.functions[0].lineno
        is_looped = any(isinstance(one, ast.For | ast.While) for one in self._home.ancestors(default))
        return is_above and not is_looped and self._is_settled(default.id)

    def _is_settled(self, name: str) -> bool:
        """A copy that an import makes stays true only if nothing assigns or patches the name."""
        if name not in self._settled:
            codebase, home = self._codebase, self._home
            bindings = home.index.module.bindings.get(name, ())
            self._settled[name] = (
                not codebase.program.listings.get(("stored", name))
                and all(home.index.scope[one].parent is None for one in bindings)
                and not any(
                    is_patch(source, node, name)
                    for source in codebase.mentioning(name, Change(), within_strings=True)
                    for node in source.index.strings
                )
            )
        return self._settled[name]

    def _is_importable(self, name: str) -> bool:
        """A name that only some runs bind would fail its import, where the body might never have read it."""
        home = self._home
        statements = [home.statement_of(one) for one in home.index.module.bindings.get(name, ())]
        is_sure = not statements or any(one in home.tree.body for one in statements)
        is_either = len(statements) > 1 and not any(map(home.is_for_type_checkers, statements))
        return (is_sure or is_either) and not any(isinstance(one, ast.Delete) for one in statements)

    def _means_the_same(self, call: Call, node: ast.Name) -> bool:
        source, name = call.source, node.id
        meaning = self._codebase.meaning(self._home, node)
        is_same = bool(meaning) and self._codebase.meaning(source, call.node, name) == meaning
        # `import os.path` binds `os`, but another file's `import os` may not load the submodule.
        is_loaded = self._submodules(self._home, name) <= self._submodules(source, name)
        return (
            is_same and is_loaded and is_ready(self._codebase, source, source.statement_of(call.node), name)
        )

    @staticmethod
    def _submodules(source: Source, name: str) -> set[str]:
        return {
            one.name for one in source.index.imports if not one.asname and one.name.startswith(f"{name}.")
        }

    def _module_at(self, call: Call) -> str:
        callee = call.node.func
        if not isinstance(callee, ast.Attribute):
            return ""
        files = {
            self._codebase.resolver.file_of(atom)
            for atom in self._codebase.meaning(call.source, callee.value)
        }
        return dotted(callee.value) if files == {self._home.path} else ""

    def _import(self, call: Call, name: str) -> str | None:
        """The name that a new import gives it."""
        source = call.source
        options = (name if number == 1 else f"{name}_{number}" for number in count(1))
        local = next(one for one in options if self._is_free(source, one))
        beside = self._import_of_function(call) or self._import_of_home(call)
        place = beside or self._top_of_file(call)
        line = self._library_import(source, name) or self._import_from_home(source, beside, name)
        if not (line and self._is_settled(name) and layout.has_own_lines(source, place, place)):
            # An import just before the call starts no cycle, and sees what was patched.
            place, module = self._statement_before(call), self._codebase.resolver.module_name(self._home.path)
            is_rebound = any(
                self._home.index.scope[one].parent for one in self._home.index.module.bindings.get(name, ())
            )
            is_reachable = self._codebase.imported_file(source.path, module) == self._home.path
            is_deferred = checks.is_deferred(source, call.node, source.index.scope[place])
            if is_rebound or is_deferred or not is_reachable or runs_on_import(source, place):
                return None
            line = f"from {module} import {name}"
        if local != name:
            line = f"{line.partition(' as ')[0]} as {local}"
        self.imports.setdefault((source, place), {})[local] = line
        return local

    def _is_free(self, source: Source, name: str) -> bool:
        is_used = name in source.index.variables or hasattr(builtins, name)
        return not is_used and not is_global(self._codebase, source, name)

    def _import_of_function(self, call: Call) -> ast.ImportFrom | None:
        source, callee = call.source, call.node.func
        if not isinstance(callee, ast.Name):
            return None
        alias, *others = source.owner(callee, callee.id).bindings.get(callee.id) or [callee]
        statement = source.index.parent[alias]
        return statement if isinstance(statement, ast.ImportFrom) and not others else None

    def _import_of_home(self, call: Call) -> ast.ImportFrom | None:
        source = call.source
        for one in source.tree.body:
            is_above = isinstance(one, ast.ImportFrom) and one.lineno < call.node.lineno
            if (
                is_above
                and isinstance(one, ast.ImportFrom)
                and self._codebase.import_source(source, one.names[0]) == self._home.path
            ):
                return one
        return None

    @staticmethod
    def _statement_before(call: Call) -> ast.stmt:
        source = call.source
        around = (one for one in source.ancestors(call.node) if isinstance(one, ast.stmt))
        return next(
            (one for one in around if layout.starts_line(source, one) and not source.is_elif(one)),
            source.tree.body[0],
        )

    def _top_of_file(self, call: Call) -> ast.stmt:
        """The first import; or, if statements such as a change to the path stand among them, the last."""
        source = call.source
        above = [
            one
            for one in source.tree.body
            if source.end(one) < source.start(call.node)
            and not is_docstring(one)
            and getattr(one, "module", "") != "__future__"
        ]
        imports = [one for one in above if isinstance(one, ast.Import | ast.ImportFrom)]
        if not imports:
            return next(one for one in source.tree.body if source.end(one) >= source.end(call.node))
        return imports[0] if imports == above[: len(imports)] else imports[-1]

    def _library_import(self, source: Source, name: str) -> str | None:
        """The home's own import of something from outside the workspace, which starts no cycle."""
        codebase, home = self._codebase, self._home
        alias, *others = home.index.module.bindings.get(name) or [home.tree]
        statement = home.index.parent.get(alias)
        if others or not isinstance(alias, ast.alias) or statement not in home.tree.body:
            return None
        module = getattr(statement, "module", alias.name)
        if getattr(statement, "level", 0) or "." in alias.name:
            return None
        if any(codebase.imported_file(one.path, module) for one in (home, source)):
            return None
        prefix = f"from {module} " if isinstance(statement, ast.ImportFrom) else ""
        return f"{prefix}import {ast.unparse(alias)}"

    def _import_from_home(self, source: Source, beside: ast.ImportFrom | None, name: str) -> str | None:
        codebase, home = self._codebase, self._home
        module = codebase.resolver.module_name(home.path)
        if beside and codebase.import_source(source, beside.names[0]) == home.path:
            module = "." * beside.level + (beside.module or "")
            # In a cycle, the importer may run when only the names that it asks for are bound.
            asked = [self._line_of(alias.name) for alias in beside.names]
            if self._line_of(name) <= max(asked) or not runs_on_import(source, beside):
                return f"from {module} import {name}"
        if codebase.imported_file(source.path, module) != home.path:
            return None
        return None if would_start_cycle(codebase, source.path, home.path) else f"from {module} import {name}"

    def _line_of(self, name: str) -> int:
        bindings = self._home.index.module.bindings.get(name, ())
        return max((self._home.statement_of(one).lineno for one in bindings), default=0)
