"""Code that can never run, leaving out what its author switched off on purpose."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.contracts.grades import Basis
from lsp_server.engine.checks.constants import Propagation
from lsp_server.engine.checks.observations import Note, Observation
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.folding import FOLDED, VARIES
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.exits import stops
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit

_GLUE = frozenset((Op.PHI, Op.UNDEFINED, Op.GLOBAL, Op.MAY_RAISE))
"""Their places say nothing about whether the code there runs."""
_FOLLOWED = FOLDED | {Op.PHI, Op.BUILD}
_RAISING = frozenset((Op.GLOBAL, Op.CONSTANT, Op.CALL, Op.RAISE))
_MOST_OPERANDS = 32
_SWITCHES = ("debug", "verbose", "trace", "enable", "disable", "flag", "dry_run", "mode")


class Region(NamedTuple):
    instructions: tuple[int, ...]
    cause: Note | None
    """None where the statement before it leaves on every path."""


class DeadCode(NamedTuple):
    unit: Unit
    regions: tuple[Region, ...]
    live: tuple[int, ...]
    """A `finally` body is lowered many times, and is dead only if none of its copies is among these."""


@remembered()
def dead_code(program: Program, unit: Unit) -> tuple[DeadCode, ...]:
    code = code_of(program, unit)
    if code is None:
        return ()
    instructions, blocks = code.instructions, code.body.blocks
    calls = [index for index, one in enumerate(instructions) if one.op in CALLS]
    # Most calls are used by the very next instruction, which spares a look at all the others.
    stopping = {
        index
        for index in calls
        if index not in instructions[index + 1].args and index not in code.used and _cuts_off(code, index)
    }
    tests = (last.args[0] for block in blocks if (last := instructions[block.body[-1]]).op is Op.BRANCH)
    if not (
        stopping
        or any(not block.predecessors for block in blocks[1:])
        or any(_may_be_constant(code, t) for t in tests)
    ):
        return ()
    values = Propagation(code, dict.fromkeys(_flags(code), VARIES), stopping).values
    regions = []
    seen: set[int] = set()
    for number, block in enumerate(blocks):
        if block.body[-1] in values or number in seen:
            continue
        pending = [number]
        seen.add(number)
        for member in pending:
            for successor in blocks[member].successors:
                if blocks[successor].body[0] not in values and successor not in seen:
                    seen.add(successor)
                    pending.append(successor)
        dead = [index for member in pending for index in blocks[member].body if index not in values]
        dead = [index for index in dead if _is_written(code, index)]
        cause = _cause(code, number, values, stopping)
        if dead and not _is_deliberate(code, number, dead, block.body[0] in values):
            regions.append(Region(tuple(dead), cause))
    reported = {index for region in regions for index in region.instructions}
    # `del name` leaves nothing but glue, so its other copies are known by that name.
    deleted = {instructions[index].name for index in reported if instructions[index].op is Op.UNDEFINED}
    written = (
        index
        for index in values
        if (one := instructions[index]).op not in _GLUE or (one.op is Op.UNDEFINED and one.name in deleted)
    )
    live = (index for index in written if index not in reported)
    return (DeadCode(unit, tuple(regions), tuple(sorted(live))),) if regions else ()


def report(reporting: Reporting, found: list[DeadCode]) -> Iterator[Finding]:
    span_of = reporting.program.span
    for unit, regions, live in found:
        causes = {span_of(unit, index): region.cause for region in regions for index in region.instructions}
        dead = sorted(causes)
        for span in reporting.texts.statements(unit.path, causes, [span_of(unit, index) for index in live]):
            reason = "every path before it returns, raises or jumps elsewhere"
            if cause := causes[dead[bisect_left(dead, span[:3])]]:
                reason = f"on line {reporting.span(cause).start_line}, {cause.text}"
            observation = Observation(Basis.PROVEN, f"This code never runs: {reason}", ())
            yield reporting.of_observation("dead_code", observation, span)


def _cuts_off(code: Code, index: int) -> bool:
    following = code.instructions[index + 1 : index + 3]
    is_last = len(following) == 2 and following[1].name == "implicit"
    return not is_last and stops(code, index)


def _may_be_constant(code: Code, index: int) -> bool:
    """A quick test that spares most functions the propagation. It errs towards True."""
    pending, seen = [index], {index}
    while pending and len(seen) < _MOST_OPERANDS:
        instruction = code.instructions[pending.pop()]
        operands = instruction.args
        if instruction.op is Op.CALL and code.instructions[operands[0]].name == "len":
            operands = operands[1:]
        elif instruction.op is Op.PHI:
            operands = operands[:1]  # What comes round a loop may turn out never to arrive.
        elif instruction.op not in _FOLLOWED and instruction.op is not Op.CONSTANT:
            return False
        pending += [arg for arg in operands if arg not in seen]
        seen.update(operands)
    return True


def _flags(code: Code) -> set[int]:
    """Values that are there to be edited: those of a module or a class, and a function's switches."""
    tested = {one.args[0] for one in code.instructions if one.op is Op.BRANCH}
    flags = set()
    for instruction in code.instructions:
        if instruction.op is Op.BIND:
            name, (value,) = instruction.name, instruction.args
            literal = code.instructions[value].value if code.instructions[value].op is Op.CONSTANT else None
            is_switch = isinstance(literal, bool) or (literal in (0, 1) and value in tested)
            is_setting = name.isupper() or any(word in name.lower() for word in _SWITCHES)
            if is_switch or is_setting or code.body.kind in ("module", "class"):
                flags.add(value)
    return flags


def _is_written(code: Code, index: int) -> bool:
    """Whether it stands for something in a statement, and was not added to complete the graph."""
    instruction = code.instructions[index]
    if instruction.op is Op.JUMP:
        return bool(instruction.name)
    if instruction.op is Op.CONSTANT:
        return code.instructions[index + 1].name != "implicit"
    return instruction.op is not Op.MAY_RAISE and not (
        instruction.op in (Op.RETURN, Op.RAISE) and instruction.name in ("implicit", "again")
    )


def _is_deliberate(code: Code, first_block: int, dead: list[int], follows_call: bool) -> bool:
    """A `yield` that makes a generator, a handler kept in readiness, or a guard against the impossible."""
    ops = [code.instructions[index].op for index in dead]
    block = code.body.blocks[first_block]
    if Op.YIELD in ops and set(ops) <= {Op.YIELD, Op.CONSTANT, Op.RETURN, Op.BUILD}:
        return True
    if not block.predecessors and any(code.instructions[index].name == "catches" for index in block.body):
        return True
    only_raises = ops[-1] is Op.RAISE and set(ops) <= _RAISING and ops.count(Op.CALL) <= 1
    if follows_call and (only_raises or set(ops) <= {Op.CONSTANT, Op.RETURN, Op.JUMP}):
        return True
    is_assertion = any(code.instructions[index].name in ("assert", "AssertionError") for index in dead)
    return (
        is_assertion and ops[-1] in (Op.RAISE, Op.BRANCH) and ops.count(Op.CALL) <= 1 and Op.BIND not in ops
    )


def _cause(code: Code, number: int, values: dict[int, object], stopping: set[int]) -> Note | None:
    block = code.body.blocks[number]
    for index in block.body:
        if index in stopping and index in values:
            return Note(code.unit, index, "this call never returns")
    for source in block.predecessors:
        branch = code.body.blocks[source].body[-1]
        if branch in values and code.instructions[branch].op is Op.BRANCH:
            truth = "true" if values[code.instructions[branch].args[0]] else "false"
            return Note(code.unit, branch, f"this condition is always {truth}")
    return None
