"""Calls that never return, and calls that are known to."""

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit

DEPTH = 3
"""How many calls deep these analyses look. It also ends recursion."""
_LOGGING = frozenset(("debug", "info", "warning", "warn", "error", "exception", "critical", "log"))
_FILLING = frozenset(("append", "add", "extend", "update", "insert", "setdefault", "write"))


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


def is_known_to_return(code: Code, index: int) -> bool:
    instruction = code.instructions[index]
    if callee := code.callee(index):
        return not _may_raise(code.program, callee.unit)
    if name := code.library_name(index):
        return "." not in name or name.startswith(
            ("logging.", "warnings.", "list.", "dict.", "set.", "sys.std")
        )
    receiver = code.instructions[instruction.args[0]].name.lower()
    is_logged = instruction.name in _LOGGING and "log" in receiver
    return instruction.op is Op.METHOD and (is_logged or instruction.name in _FILLING)


@remembered()
def _may_raise(program: Program, unit: Unit) -> bool:
    """Whether it raises on purpose, or leaves that to a function that we do not look into."""
    code = code_of(program, unit)
    return code is None or any(
        instruction.op is Op.RAISE
        or (
            instruction.op in CALLS
            and index not in code.used
            and (code.callee(index) or not is_known_to_return(code, index))
        )
        for index, instruction in enumerate(code.instructions)
    )
