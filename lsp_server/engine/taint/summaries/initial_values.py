"""What a variable or a field is given at first, worked out from only the instructions that make it.

Solving the whole body that defines it would tie every function to its module, and through that to each other.
"""

from collections import defaultdict
from collections.abc import Hashable

from msgspec import Struct

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.dispatch import instructions
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import HOLDS_DATA, InitialValue
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, join, join_all
from lsp_server.engine.taint.summaries.exporting import initial_value_of

MAX_SLICE = 200
"""Operations, not counting literals. What lies further back is unknown, and may hold data."""
_LITERALS = (Op.CONSTANT, Op.BUILD)
_CHANGES = (Op.STORE_ITEM, Op.STORE_ATTRIBUTE, Op.STORE_CELL)
_MADE_HERE = (Op.BUILD, Op.CALL, Op.METHOD, Op.NEW_CELL)


class _Index(Struct, frozen=True):
    assignments: dict[Hashable, list[int]]
    """By the key of a `Definition`: the instructions whose last operand it is given."""
    changes: dict[Hashable, list[int]]
    """The statements that change a value, by its index; and a field of `self`, by its key."""
    order: dict[int, int]


def evaluate(frame: Frame, key: Hashable) -> InitialValue:
    index, code = _index(frame.program, frame.unit), frame.body.instructions
    assignments = index.assignments.get(key, [])
    chosen, is_whole = _slice(code, index, [*assignments, *index.changes.get(key, ())])
    frame.is_flow_insensitive = True
    for one in sorted(chosen, key=index.order.__getitem__):
        if code[one].op is Op.PHI:
            frame.values[one] = join_all([frame.values[operand] for operand in code[one].args])
        else:
            instructions.run(frame, (one,))
    value = join_all([frame.values[code[one].args[-1]] for one in assignments])
    return initial_value_of(frame, value if is_whole else join(value, Value(UNKNOWN.atoms, HOLDS_DATA)))


def _slice(code: list[ir.Instruction], index: _Index, pending: list[int]) -> tuple[set[int], bool]:
    chosen, room = set(pending), MAX_SLICE
    for one in pending:
        if code[one].op not in _LITERALS and (room := room - 1) < 0:
            return set(pending[: pending.index(one)]), False
        for other in (*code[one].args, *index.changes.get(one, ())):
            if other not in chosen:
                chosen.add(other)
                pending.append(other)
    return chosen, True


@remembered()
def _index(program: Program, unit: Unit) -> _Index:
    body = function(program, unit)
    code = body.instructions if body else []
    assignments: dict[Hashable, list[int]] = defaultdict(list)
    changes: dict[Hashable, list[int]] = defaultdict(list)
    used = {operand for one in code for operand in one.args}
    for number, one in enumerate(code):
        if one.op is Op.BIND or one.op is Op.STORE_GLOBAL:
            assignments[one.name].append(number)
        elif one.op in _CHANGES or (one.op is Op.METHOD and number not in used):
            target = code[one.args[0]]
            if one.op is Op.STORE_CELL and target.op is Op.NEW_CELL:
                assignments[target.name].append(number)
            if target.op in _MADE_HERE:
                changes[one.args[0]].append(number)
            elif one.op is Op.STORE_ATTRIBUTE and _is_self(code, one.args[0]):
                assignments[(one.name,)].append(number)
            elif target.op is Op.ATTRIBUTE and _is_self(code, target.args[0]):
                changes[(target.name,)].append(number)
    order = [one for block in (body.blocks if body else ()) for one in (*block.phis, *block.body)]
    return _Index(dict(assignments), dict(changes), {one: position for position, one in enumerate(order)})


def _is_self(code: list[ir.Instruction], index: int) -> bool:
    """The first parameter, which an inner function may have moved into a cell."""
    one = code[index]
    return (one.op is Op.PARAMETER and index == 0) or (
        one.op is Op.LOAD_CELL and code[one.args[0]].name == "self"
    )
