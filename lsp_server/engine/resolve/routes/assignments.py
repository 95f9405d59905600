"""Where a function assigns each variable and field, and adds to each of its containers."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Unit

ADDS_ONE = ("append", "add", "insert")
ADDS_MANY = ("extend", "update")


class Assignments(NamedTuple):
    variables: dict[str, list[int]]
    """The values that each is given."""
    fields: dict[str, list[int]]
    additions: dict[int, list[int]]
    """By the container's value, the instructions that add to it."""
    returned: list[int]


@remembered()
def assignments(program: Program, unit: Unit) -> Assignments:
    variables, fields, additions = defaultdict(list), defaultdict(list), defaultdict(list)
    returned = []
    body = function(program, unit)
    for position, parameter in enumerate(body.parameters if body else ()):
        variables[parameter.name].append(position)
    for index, one in enumerate(body.instructions if body else ()):
        if one.op is Op.BIND or one.op is Op.STORE_GLOBAL:
            variables[one.name].append(one.args[0])
        elif one.op is Op.STORE_CELL and body and (cell := body.instructions[one.args[0]].name).endswith(")"):
            variables[cell].append(one.args[1])  # A nested function's default, which no statement binds.
        elif one.op is Op.STORE_ATTRIBUTE:
            fields[one.name].append(one.args[1])
        elif one.op is Op.STORE_ITEM or (
            one.op is Op.METHOD and one.name in (*ADDS_ONE, *ADDS_MANY) and len(one.args) > 1
        ):
            additions[one.args[0]].append(index)
        elif one.op is Op.RETURN and not one.name:
            returned.append(one.args[0])
    return Assignments(dict(variables), dict(fields), dict(additions), returned)


def last_values(program: Program, unit: Unit, name: str) -> list[int]:
    """Those that a variable may hold when the body ends."""
    body, given = function(program, unit), assignments(program, unit)
    if body is None:
        return []
    code = body.instructions
    ends = [
        (number, block.body[-1])
        for number, block in enumerate(body.blocks)
        if code[block.body[-1]].op is Op.RETURN
    ]
    found = [one.args[0] for one in reaching(body, ends, lambda one: one.op is Op.BIND and one.name == name)]
    # What is added after two branches have met is added to their join, which no statement binds.
    joins = [
        at for at in given.additions if code[at].op is Op.PHI and not set(code[at].args).isdisjoint(found)
    ]
    return [*sorted(found), *joins]


def reaching(
    body: ir.Function, uses: list[tuple[int, int]], is_store: Callable[[ir.Instruction], bool]
) -> Iterator[ir.Instruction]:
    """The last store on each path to one of these instructions, each of which comes with its block."""
    pending = [(number, body.blocks[number].body.index(index)) for number, index in uses]
    seen: set[int] = set()
    for number, end in pending:
        block = body.blocks[number]
        if store := next(
            filter(is_store, (body.instructions[at] for at in reversed(block.body[:end]))), None
        ):
            yield store
        else:
            pending += [(one, len(body.blocks[one].body)) for one in block.predecessors if one not in seen]
            seen.update(block.predecessors)
