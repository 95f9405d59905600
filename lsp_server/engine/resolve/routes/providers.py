"""Dependencies that an application provides by name, as in Litestar's `dependencies={"db": Provide(db)}`."""

from collections.abc import Iterator

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.conventions import imports_fit
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.routes.values import Closure, strings
from lsp_server.engine.resolve.symbols import Unit

_TABLE, _HOLDER = "dependencies", "Provide"


def providers_in(
    program: Program, path: str, bodies: dict[str, ir.Function]
) -> Iterator[tuple[str, tuple[Unit, ...]]]:
    """Each name, with the functions that are known to provide it."""
    entries = program.library.entries
    if not any(entry.has_named_dependencies and imports_fit(program, path, entry) for entry in entries):
        return
    for key, body in bodies.items():
        evaluator = Evaluator(program, Unit(path, key))
        for name, value in _items(body.instructions):
            given = evaluator.value(value)
            units = tuple(one.unit for one in given if isinstance(one, Closure))
            yield from ((text, units) for text in strings(evaluator.value(name)) if text)


def _items(code: list[ir.Instruction]) -> Iterator[tuple[int, int]]:
    """The keys and values of the dicts of dependencies."""
    tables = {one.args[0] for one in code if (one.op, one.name) == (Op.BIND, _TABLE)}
    tables.update(one.args[1 + one.labels.index(_TABLE)] for one in code if _TABLE in one.labels)
    for index, one in enumerate(code):
        is_dict = (one.op, one.name) == (Op.BUILD, "dict") and not one.labels
        items = zip(one.args[::2], one.args[1::2], strict=True) if is_dict else ()
        for name, value in [(one.args[1], one.args[2])] if one.op is Op.STORE_ITEM else items:
            if written_callee(code, code[value]) == _HOLDER and len(code[value].args) > 1:
                yield name, code[value].args[1]
            elif index in tables:
                yield name, value
