"""The names that a function's text gives to its values."""

from lsp_server.engine import ir
from lsp_server.engine.ir import Op


def name_of(body: ir.Function, index: int) -> str:
    """Of the variable or the attribute that a value is read from, or of the function that gives it."""
    one = body.instructions[index]
    match one.op:
        case Op.PARAMETER:
            return body.parameters[index].name
        case Op.CALL | Op.LOAD_CELL:
            return name_of(body, one.args[0])
        case Op.FREE:
            return body.free[one.position][1]
        case Op.IMPORT:
            return str(one.value or one.name)
    return one.name if one.op in (Op.GLOBAL, Op.ATTRIBUTE, Op.METHOD, Op.NEW_CELL) else ""


def receiver_name(body: ir.Function, call: int) -> str:
    one = body.instructions[call]
    return name_of(body, one.args[0]) if one.op is Op.METHOD else ""
