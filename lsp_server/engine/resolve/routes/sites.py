"""Picks, by their names alone, the instructions that may register something."""

from collections.abc import Container

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.routes.mentions import undecorated, written_name
from lsp_server.engine.resolve.symbols import Unit

_APPLICATIONS = frozenset((*CALLS, Op.DECORATE))


def sites_in(body: ir.Function, wanted: Container[str], decorators: Container[str]) -> list[int]:
    """The calls and decorations that their names do not rule out."""
    code, found = body.instructions, []
    for index in [index for index, one in enumerate(code) if one.op in _APPLICATIONS]:
        one = code[index]
        callee = one if one.op is Op.METHOD else code[one.args[0]]
        if callee is one or (one.op is Op.CALL and callee.op is Op.GLOBAL):
            is_wanted = callee.name in wanted
        else:
            name = callee_name(code, callee)
            is_wanted = name in wanted or (is_decoration(code, one) and name in decorators)
        if is_wanted:
            found.append(index)
    return found


def is_decoration(code: list[ir.Instruction], one: ir.Instruction) -> bool:
    """Also where it is written out, as in `app.route("/")(index)`."""
    return one.op is Op.DECORATE or (
        one.op is Op.CALL and len(one.args) == 2 and code[one.args[0]].op in CALLS
    )


def callee_name(code: list[ir.Instruction], callee: ir.Instruction) -> str:
    if callee.op is Op.CALL:
        callee = code[callee.args[0]]
    if callee.op is Op.LOAD_CELL:
        callee = code[callee.args[0]]
    return written_name(code[undecorated(code, callee.args[1])] if callee.op is Op.DECORATE else callee)


def names_of_helper(helper: Unit) -> set[str]:
    """The names under which it may be reached: its own, and those of what makes or returns it."""
    return {part.partition("#")[0] for part in helper.name.split(".")} - {"__init__"}
