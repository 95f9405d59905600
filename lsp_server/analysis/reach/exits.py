"""Calls that never return."""

from lsp_server.analysis import ir
from lsp_server.analysis.ir import Op
from lsp_server.analysis.memo import remembered
from lsp_server.analysis.program.program import Program
from lsp_server.analysis.program.symbols import Unit
from lsp_server.analysis.reach.code import CALLS, Code, code_of

DEPTH = 3
"""How many calls deep these analyses look. It also ends recursion."""


def stops(code: Code, index: int, depth: int = DEPTH) -> bool:
    """Whether this is a call, made as a statement, that certainly does not return."""
    return (
        code.instructions[index].op in CALLS and index not in code.used and _never_yields(code, index, depth)
    )


def _never_yields(code: Code, index: int, depth: int) -> bool:
    if model := code.model(code.library_name(index)):
        return model.never_returns
    callee = code.callee(index) if depth else None
    return callee is not None and never_returns(code.program, callee.unit, depth - 1)


@remembered()
def never_returns(program: Program, unit: Unit, depth: int) -> bool:
    code = code_of(program, unit)
    if code is None:
        return False
    if code.body.returns and code.body.returns.name.rpartition(".")[2] in ("NoReturn", "Never"):
        return True
    pending, seen = [0], {0}
    while pending:
        block = code.body.blocks[pending.pop()]
        last = code.instructions[block.body[-1]]
        calls = [index for index in block.body if code.instructions[index].op in CALLS]
        if calls:
            is_returned = last.op is Op.RETURN and last.args == (calls[-1],)
            if (is_returned or calls[-1] not in code.used) and _never_yields(code, calls[-1], depth):
                continue
        if last.op is Op.RETURN or (last.op is Op.RAISE and _is_placeholder(code, last)):
            return False
        successors = block.successors
        if (
            last.op is Op.BRANCH
            and (test := code.instructions[last.args[0]]).op is Op.CONSTANT
            and not last.name
        ):
            successors = (successors[0 if test.value else 1],)
        pending += [successor for successor in successors if successor not in seen]
        seen.update(successors)
    return True


def _is_placeholder(code: Code, raising: ir.Instruction) -> bool:
    """A body that raises NotImplementedError stands for one that will return."""
    error = code.instructions[raising.args[0]] if raising.args else raising
    named = code.instructions[error.args[0]] if error.op is Op.CALL else error
    return named.name in ("NotImplementedError", "NotImplemented")
