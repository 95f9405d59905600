"""The globals that an inlined body reads, and how a call site can read the same ones."""

import ast
import builtins
import sys

from lsp_server.edits import layout
from lsp_server.edits.calls import Call
from lsp_server.edits.codebase import Codebase, Symbol
from lsp_server.edits.source import Source, dotted, is_dunder
from lsp_server.edits.typing_names import is_ready
from lsp_server.edits.uses import is_global


class Borrowing:
    def __init__(self, codebase: Codebase, symbol: Symbol) -> None:
        self._codebase, self._symbol, self._home = codebase, symbol, symbol.source
        self.imports: dict[tuple[Source, ast.stmt], dict[str, str]] = {}
        """Beside each import of the function, the statement that imports each name that is needed too."""

    def spelling(self, call: Call, node: ast.Name) -> str:
        home, source, name = self._home, call.source, node.id
        theirs, ours = source.index.scope[call.node].owner(name), home.owner(node, name)
        if source is home:
            if theirs is ours:
                return name
        elif is_dunder(name) or ours.parent:
            pass
        elif not is_global(self._codebase, home, name):
            if theirs.parent is None and not is_global(self._codebase, source, name):
                return name
        elif self._is_settled(name) and self._means_the_same(call, node):
            return name
        elif not self._symbol.scope.is_class and (module := self._module_at(call)):
            return f"{module}.{name}"
        elif (
            self._is_settled(name)
            and theirs.parent is None
            and (self._import(call, name) or self._import_standard(call, name))
        ):
            return name
        reason = f"`{name}`, which the body reads, would mean something else here"
        raise source.refusal(call.node, reason, "Rename or import it here first.")

    def _is_settled(self, name: str) -> bool:
        """A copy that an import makes stays true only if nothing assigns the name again."""
        home = self._home
        bindings = home.index.module.bindings.get(name, ())
        is_stored = self._codebase.program.listings.get(("stored", name))
        return not is_stored and all(home.index.scope[one].parent is None for one in bindings)

    def _means_the_same(self, call: Call, node: ast.Name) -> bool:
        meaning = self._codebase.meaning(self._home, node)
        is_same = bool(meaning) and self._codebase.meaning(call.source, call.node, node.id) == meaning
        return is_same and is_ready(self._codebase, call.source, call.source.statement_of(call.node), node.id)

    def _module_at(self, call: Call) -> str:
        callee = call.node.func
        if not isinstance(callee, ast.Attribute):
            return ""
        files = {self._codebase.file_of(atom) for atom in self._codebase.meaning(call.source, callee.value)}
        return dotted(callee.value) if files == {self._home.path} else ""

    def _import(self, call: Call, name: str) -> bool:
        home, source, callee = self._home, call.source, call.node.func
        if not isinstance(callee, ast.Name) or is_global(self._codebase, source, name):
            return False
        scope = source.owner(callee, callee.id)
        alias, *others = scope.bindings.get(callee.id) or [callee]
        statement = source.index.parent[alias]
        if others or not isinstance(alias, ast.alias) or not isinstance(statement, ast.ImportFrom):
            return False
        is_taken = hasattr(builtins, name) or (scope.parent is not None and name in source.index.variables)
        if is_taken or not layout.has_own_lines(source, statement, statement):
            return False
        first, *more = home.index.module.bindings.get(name) or [alias]
        origin = home.index.parent.get(first)
        is_absolute = isinstance(origin, ast.Import) or (
            isinstance(origin, ast.ImportFrom) and not origin.level
        )
        if isinstance(first, ast.alias) and not more and is_absolute and origin in home.tree.body:
            prefix = f"from {origin.module} " if isinstance(origin, ast.ImportFrom) else ""
            line = f"{prefix}import {ast.unparse(first)}"
        elif self._codebase.import_source(source, alias) == home.path:
            line = f"from {'.' * statement.level}{statement.module or ''} import {name}"
        else:
            return False
        self.imports.setdefault((source, statement), {})[name] = line
        return True

    def _import_standard(self, call: Call, name: str) -> bool:
        """A standard module can be imported at the top of any file: it starts no cycle."""
        home, source = self._home, call.source
        bindings = home.index.module.bindings.get(name, ())
        lines = {ast.unparse(home.statement_of(one)) for one in bindings}
        if (
            name not in sys.stdlib_module_names
            or lines != {f"import {name}"}
            or name in source.index.variables
        ):
            return False
        imports = (one for one in source.tree.body if isinstance(one, ast.Import | ast.ImportFrom))
        first = next((one for one in imports if getattr(one, "module", "") != "__future__"), None)
        if not first or first.lineno >= call.node.lineno or not layout.has_own_lines(source, first, first):
            return False
        if is_global(self._codebase, source, name) or self._codebase.imported_file(source.path, name):
            return False
        self.imports.setdefault((source, first), {})[name] = f"import {name}"
        return True
