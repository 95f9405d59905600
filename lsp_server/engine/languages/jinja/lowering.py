"""A page template to IR. The function "" renders the page, and each macro is a function beside it."""

from bisect import bisect_right

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.places import Places
from lsp_server.engine.languages.jinja.reader import Reader
from lsp_server.engine.languages.jinja.variables import GIVEN
from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.descriptions import describe
from lsp_server.engine.languages.python.lower_statements import StatementLowering
from lsp_server.workspace.text import line_starts, with_newlines


def lower(text: str) -> ir.Module:
    """Never raises. `imported` lists the pages that it names, and `errors` the tags that were left out."""
    text = with_newlines(text)
    reader, starts = Reader(text), line_starts(text)
    module = ir.Module({}, {}, imported=list(dict.fromkeys(reader.pages)))
    bodies = {"": ([syntax.Parameter(0, 0, GIVEN, "positional")], reader.body)}
    bodies |= {name: (macro.parameters, macro.body) for name, macro in reader.macros.items() if name}
    for key, (parameters, body) in bodies.items():
        try:
            module.functions[key], module.places[key] = _Body().lower(key, parameters, body, starts)
        except RecursionError:
            module.functions[key], module.places[key] = _Body().lower(key, parameters, [], starts)
            reader.errors.append((parameters[0].start, "the page is nested too deeply"))
    module.errors = [(bisect_right(starts, offset), reason) for offset, reason in sorted(reader.errors)]
    return module


class _Body(StatementLowering):
    """The reader has resolved every name to a variable of this body."""

    def __init__(self) -> None:
        super().__init__(Op.UNDEFINED, set())

    def lower(
        self, key: str, parameters: list[syntax.Parameter], body: list[syntax.Node], starts: list[int]
    ) -> tuple[ir.Function, Places]:
        for position, parameter in enumerate(parameters):
            self.write(parameter.name, self.emit_on_entry(Op.PARAMETER, parameter, value=position))
        self.suite(body)
        self.end(
            Op.RETURN, parameters[0], (self.emit(Op.CONSTANT, parameters[0], value=""),), name="implicit"
        )
        blocks, places = self.finish(starts)
        described = [
            ir.Parameter(p.name, p.kind, default=describe(p.default) if p.default else None)
            for p in parameters
        ]
        return ir.Function(key, "function", "" if key else None, described, self.instructions, blocks), places

    def load(self, node: syntax.Name) -> int:
        return self.read(node.name, node)

    def bind(self, name: str, value: int, at: syntax.Node) -> None:
        self.write(name, value)
        self.emit(Op.BIND, at, (value,), name.partition("#")[0])

    def unbind(self, node: syntax.Name) -> None:
        raise TypeError("a page deletes no variable")

    def define(self, node: syntax.Definition) -> int:
        raise TypeError("a macro is lowered beside its page, not in it")
