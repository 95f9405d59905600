"""The IR runs a generator expression where it is written. That is exact only if it is read at once."""

from lsp_server.engine import ir
from lsp_server.engine.ir import Op

_FUNCTIONS = (
    "all",
    "any",
    "dict",
    "frozenset",
    "list",
    "max",
    "min",
    "next",
    "set",
    "sorted",
    "sum",
    "tuple",
)
_METHODS = ("extend", "join", "update", "writelines")


def keeps_a_generator(body: ir.Function) -> bool:
    """Whether one may run later, when the variables that it reads have other values."""
    code = body.instructions
    lazy = {index for index, one in enumerate(code) if one.op is Op.BUILD and one.value == "lazy"}
    return bool(lazy) and any(
        not lazy.isdisjoint(one.args) and not _runs_it(code, one, one.args[0] in lazy) for one in code
    )


def _runs_it(code: list[ir.Instruction], user: ir.Instruction, is_receiver: bool) -> bool:
    if user.op is Op.METHOD:
        # Its own loop fills it by `append`.
        return user.name in ("append", "add") if is_receiver else user.name in _METHODS
    callee = code[user.args[0]]
    return user.op is Op.CALL and callee.op is Op.GLOBAL and callee.name in _FUNCTIONS
