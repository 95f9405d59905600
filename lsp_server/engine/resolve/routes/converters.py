"""The route converters that a file registers with Werkzeug or Django."""

from collections.abc import Iterator, Mapping

from lsp_server.engine.ir import Function, Op
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.routes.values import strings
from lsp_server.engine.resolve.symbols import Class, Unit


def converters_in(program: Program, path: str, bodies: Mapping[str, Function]) -> Iterator[tuple[str, Unit]]:
    """Each name with its class. Only a file that imports something named like a converter is searched."""
    imported = [one.value for one in bodies[""].instructions if one.op is Op.IMPORT and one.value]
    if not any("converter" in str(name).lower() for name in imported):
        return
    for key, body in bodies.items():
        code = body.instructions
        for one in [one for one in code if len(one.args) == 3]:
            if one.op is Op.STORE_ITEM and code[one.args[0]].name == "converters":
                name, kind = one.args[1:]
            elif written_callee(code, one) == "register_converter":
                kind, name = one.args[1:]
            else:
                continue
            evaluator = Evaluator(program, Unit(path, key))
            units = [atom.unit for atom in evaluator.value(kind) if isinstance(atom, Class)]
            yield from ((text, unit) for text in strings(evaluator.value(name)) if text for unit in units)
