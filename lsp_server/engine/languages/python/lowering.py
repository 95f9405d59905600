"""Python to IR: each function, class body and module body, and where its variables live."""

from bisect import bisect_right
from itertools import accumulate

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.places import Places
from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.descriptions import describe
from lsp_server.engine.languages.python.lower_statements import StatementLowering
from lsp_server.engine.languages.python.read_statements import Reader
from lsp_server.engine.languages.python.reuse import Earlier, KeyChanged
from lsp_server.engine.languages.python.scopes import LexicalScope
from lsp_server.workspace.text import with_newlines


def lower(text: str, earlier: ir.Module | None = None) -> ir.Module:
    """Never raises: what cannot be read is left out, and listed in `errors`.

    `earlier`, the IR of any other text, only saves time.
    """
    text, reusable = with_newlines(text), Earlier(earlier)
    reader = Reader(text, reusable)
    name = syntax.Name(0, 0, "")
    file = _File(reader, reusable)
    try:
        _Body(file, syntax.Definition(0, len(text), name, reader.scope, reader.body), "", None).lower()
    except KeyChanged:
        return lower(text)
    except RecursionError:
        file = _File(reader, reusable)
        file.errors = [(0, "the file is nested too deeply")]
        _Body(file, syntax.Definition(0, len(text), name, LexicalScope("module"), []), "", None).lower()
    order = [key for key in file.keys if key in file.functions]
    return ir.Module(
        {key: file.functions[key] for key in order},
        {key: file.places[key] for key in order},
        list(dict.fromkeys(reader.star_imports)),
        list(dict.fromkeys(reader.imported)),
        sorted(file.rebound),
        sorted(file.stored_attributes),
        [(bisect_right(file.line_starts, offset), reason) for offset, reason in sorted(file.errors)],
        {key: file.origins[key] for key in order if key in file.origins},
    )


class _File:
    def __init__(self, reader: Reader, earlier: Earlier) -> None:
        self.line_starts = list(
            accumulate([len(line) + 1 for line in reader.text.split("\n")[:-1]], initial=0)
        )
        self.earlier = earlier
        self.rebound = set(reader.rebound)
        self.errors = reader.errors
        self.functions: dict[str, ir.Function] = {}
        self.places: dict[str, Places] = {}
        self.origins: dict[str, ir.Origin] = {}
        self.stored_attributes: set[str] = set()
        self.keys = [""]
        """Outer before inner, and otherwise as they are met."""
        self._twins: dict[str, int] = {}

    def new_key(self, parent: str, name: str) -> str:
        key = f"{parent}.{name}" if parent else name
        count = self._twins[key] = self._twins.get(key, 0) + 1
        self.keys.append(key if count == 1 else f"{key}#{count}")
        return self.keys[-1]

    def lower_with_origin(self, node: syntax.Definition, key: str, parent: "_Body") -> ir.Function:
        assert node.origin
        line = bisect_right(self.line_starts, node.start)
        if node.is_unchanged:
            self.keys.pop()
            for function, places in self.earlier.moved(node.origin, key, line):
                self.keys.append(function.name)
                self.functions[function.name], self.places[function.name] = function, places
            self.stored_attributes.update(node.origin.stored_attributes)
            self.origins[key] = replace(node.origin, line=line)
            return self.functions[key]
        others, errors = self.stored_attributes, len(self.errors)
        own = self.stored_attributes = set()
        try:
            function = _Body(self, node, key, parent).lower()
        finally:
            self.stored_attributes = others
            others |= own
        if errors == len(self.errors):
            self.origins[key] = replace(node.origin, line=line, stored_attributes=tuple(sorted(own)))
        return function


class _Body(StatementLowering):
    def __init__(self, file: _File, node: syntax.Definition, key: str, parent: "_Body | None") -> None:
        scope = node.scope
        self._is_function = scope.kind in ("function", "lambda")
        super().__init__(Op.UNDEFINED if self._is_function else Op.GLOBAL, file.stored_attributes)
        self._file, self._node, self._key, self._scope = file, node, key, scope
        self._parent_key = parent._key if parent else None
        self._globals = scope.globals if parent else file.rebound
        shared = scope.shared()
        self._own = scope.own() - shared - self._globals
        """The variables in SSA."""
        self._settled: dict[str, int] = {}
        """Those that are assigned once, in the entry block, and so need no phi anywhere."""
        self._defined: dict[int, ir.Function | None] = {}
        """By offset. A `finally` body is lowered more than once, but the functions in it are not."""
        self._cells: dict[str, int] = {}
        self._owners: dict[str, str] = {}
        """The key of the body that made each cell."""
        for position, parameter in enumerate(node.parameters):
            self.emit_on_entry(Op.PARAMETER, parameter, value=position)
        self._free: list[tuple[str, str]] = []
        if parent and parent._cells:
            for name in sorted(scope.wanted() & parent._cells.keys()):
                self._add_free(parent._owners[name], name)
        for name in sorted(shared):
            self._add_cell(name)

    def _add_free(self, owner: str, name: str) -> int:
        self._cells[name] = self.emit_on_entry(Op.FREE, self._node.name, value=len(self._free))
        self._owners[name] = owner
        self._free.append((owner, name))
        return len(self._free) - 1

    def _add_cell(self, name: str) -> None:
        self._cells[name] = self.emit_on_entry(Op.NEW_CELL, self._node.name, name)
        self._owners[name] = self._key

    def lower(self, default_cells: dict[str, str] | None = None) -> ir.Function:
        node, scope = self._node, self._scope
        parameters = []
        for position, parameter in enumerate(node.parameters):
            self._store(parameter.name, position, parameter)
            parameters.append(_described(parameter.name, parameter.annotation, parameter.default))
            parameters[-1].kind = parameter.kind
            if default_cells and parameter.name in default_cells:
                cell = default_cells[parameter.name]
                parameters[-1].default_cell = self._add_free(self._parent_key or "", cell)
        self.suite(node.body)
        if not self.is_void:
            self.end(Op.RETURN, node.name, (self.emit(Op.CONSTANT, node.name),), name="implicit")
        blocks, self._file.places[self._key] = self.finish(self._file.line_starts)
        function = self._file.functions[self._key] = ir.Function(
            self._key,
            scope.kind,
            self._parent_key,
            parameters,
            self.instructions,
            blocks,
            self._free,
            [*map(describe, node.decorators)],
            _bases(node.bases) if node.bases else [],
            _fields(node.body, are_aliases=scope.kind == "module")
            if scope.kind in ("class", "module")
            else [],
            describe(node.returns, is_type=True) if node.returns else None,
            scope.is_generator,
            node.is_async,
        )
        return function

    def load(self, node: syntax.Name) -> int:
        name = node.name
        if name in self._own and not node.skips_class:
            value = self._settled.get(name)
            return self.read(name, node) if value is None else value
        if name in self._cells:
            return self.emit(Op.LOAD_CELL, node, (self._cells[name],))
        return self.emit(Op.GLOBAL, node, (), name)

    def bind(self, name: str, value: int, at: syntax.Node) -> None:
        self._store(name, value, at)
        if self._is_function:
            self.emit(Op.BIND, at, (value,), name.partition("#")[0])
        elif "#" not in name and (name in self._own or self._scope.kind == "module"):
            self.emit(Op.BIND, at, (value,), name)

    def unbind(self, node: syntax.Name) -> None:
        self._store(node.name, self.emit(Op.UNDEFINED, node, (), node.name), node)

    def _store(self, name: str, value: int, at: syntax.Node) -> None:
        if name in self._own:
            self.write(name, value)
            if self.block is self.entry and self._scope.bound[name] == 1:
                self._settled[name] = value
        elif name in self._cells:
            self.emit(Op.STORE_CELL, at, (self._cells[name], value))
        elif name in self._globals:
            self.emit(Op.STORE_GLOBAL, at, (value,), name)

    def define(self, node: syntax.Definition) -> int:
        decorators = [*map(self.value, node.decorators)]
        arguments = zip(node.bases.arguments, node.bases.labels, strict=True) if node.bases else ()
        for base, label in arguments:
            value = self.value(base)
            if label:
                self.emit(Op.UNKNOWN, base, (value,), "kept")
        defaults = {
            parameter.name: (self.value(parameter.default), parameter)
            for parameter in node.parameters
            if parameter.default and not isinstance(parameter.default, syntax.Value)
        }
        if node.start not in self._defined:
            is_nested = self._is_function or node.scope.kind == "lambda"
            self._defined[node.start] = self._lower_inner(node, list(defaults) if is_nested else [])
        function = self._defined[node.start]
        at = node if node.scope.kind == "lambda" else node.name
        if function is None:
            return self.emit(Op.UNKNOWN, at, (), "broken")
        if function.kind == "class":
            value = self.emit(Op.CLASS, at, (), function.name)
        else:
            cells = tuple([self._cells[name] for _, name in function.free])
            for parameter in (one for one in function.parameters if one.name in defaults):
                default, place = defaults[parameter.name]
                if parameter.default_cell >= 0:
                    self.emit(Op.STORE_CELL, place, (cells[parameter.default_cell], default))
                else:
                    self.emit(Op.UNKNOWN, place, (default,), "kept")
            value = self.emit(Op.FUNCTION, at, cells, function.name)
        for written in reversed(node.decorators):
            value = self.emit(Op.DECORATE, written, (decorators.pop(), value))
        return value

    def _lower_inner(self, node: syntax.Definition, defaults: list[str]) -> ir.Function | None:
        key = self._file.new_key(self._key, node.name.name)
        cells = {name: f"{key.rpartition('.')[2]}({name})" for name in defaults}
        for cell in cells.values():
            self._add_cell(cell)
        try:
            if node.origin:
                return self._file.lower_with_origin(node, key, self)
            return _Body(self._file, node, key, self).lower(cells)
        except RecursionError:
            if self._is_function:
                raise
            self._file.keys[:] = self._file.keys[: self._file.keys.index(key)]
            self._file.errors.append((node.start, f"`{node.name.name}` is nested too deeply"))
            return None


def _described(name: str, annotation: syntax.Node | None, default: syntax.Node | None) -> ir.Parameter:
    return ir.Parameter(
        name,
        annotation=describe(annotation, is_type=True) if annotation else None,
        default=describe(default) if default else None,
    )


def _bases(call: syntax.Call) -> list[ir.Expression]:
    written = zip(call.arguments, call.labels, strict=True)
    return [
        ir.Expression("other") if label else describe(base) for base, label in written if label in ("", "*")
    ]


def _fields(body: list[syntax.Node], *, are_aliases: bool) -> list[ir.Parameter]:
    return [
        _described(target.name, statement.annotation, statement.value)
        for statement in body
        if isinstance(statement, syntax.Assign)
        and statement.annotation
        and are_aliases == (isinstance(statement.value, syntax.Opaque) and statement.value.name == "type")
        and isinstance(target := statement.targets[0], syntax.Name)
    ]
