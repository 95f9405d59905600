"""Finds the uses of a function by its name, so that only the files which have that name are resolved."""

from collections.abc import Iterable

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, functions_of, instructions
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.values import Closure
from lsp_server.engine.resolve.symbols import Unit


@remembered(persistent=True)
def names_in(program: Program, path: str) -> frozenset[str]:
    """The variables, attributes and imported members that a file names."""
    return frozenset().union(*map(_names_of, functions_of(program, path).values()))


@remembered(persistent=True)
def is_used_in(program: Program, path: str, wanted: Unit) -> bool:
    """Defining or importing a function is no use of it."""
    bodies = functions_of(program, path)
    spellings = with_aliases(bodies[""], [wanted.short_name]) if bodies else ()
    for key, body in bodies.items():
        code = body.instructions
        if _names_of(body).isdisjoint(spellings):
            continue
        evaluator = Evaluator(program, Unit(path, key))
        for index, one in enumerate(code):
            found = [*evaluator.called(index)] if one.op is Op.METHOD and one.name in spellings else []
            for operand in () if one.op is Op.BIND else one.args[: 1 if one.op is Op.DECORATE else None]:
                if written_name(code[undecorated(code, operand)]) in spellings:
                    found += evaluator.value(operand)
            if any(isinstance(atom, Closure) and atom.unit == wanted for atom in found):
                return True
    return False


def written_name(instruction: ir.Instruction) -> str:
    if instruction.op is Op.IMPORT:
        return str(instruction.value)
    is_definition = instruction.op is Op.FUNCTION or instruction.op is Op.CLASS
    return Unit("", instruction.name).short_name if is_definition else instruction.name


def undecorated(code: list[ir.Instruction], index: int) -> int:
    while code[index].op is Op.DECORATE:
        index = code[index].args[1]
    return index


def with_aliases(module: ir.Function, names: Iterable[str]) -> frozenset[str]:
    """Adds `b` for `from m import a as b` and for `b = m.a`."""
    wanted, code = frozenset(names), module.instructions
    return wanted.union(
        one.name
        for one in code
        if one.op is Op.BIND
        and code[one.args[0]].op in (Op.IMPORT, Op.ATTRIBUTE)
        and written_name(code[one.args[0]]) in wanted
    )


def _names_of(body: ir.Function) -> set[str]:
    return {str(one.value) if one.op is Op.IMPORT else one.name for one in body.instructions}


@remembered()
def names_read(program: Program, unit: Unit) -> frozenset[str]:
    return frozenset(map(written_name, instructions(program, unit)))


def written_callee(code: list[ir.Instruction], one: ir.Instruction) -> str:
    """The last name of what it calls, or else its own."""
    return written_name(code[one.args[0]] if one.op is Op.CALL else one)
