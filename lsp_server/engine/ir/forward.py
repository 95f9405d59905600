"""Drives a forward analysis over one function's CFG.

Blocks are visited in a weak topological order: reverse postorder, except that each loop's blocks stand
together. A loop is repeated until its head is stable, and only then is the code after it visited. A state
is released when the block that it leads to is visited, so only the frontier is ever in memory.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from lsp_server.engine import ir

State = TypeVar("State")
_Fact = TypeVar("_Fact")

_FEW_PREDECESSORS = 8


class Loop(NamedTuple):
    head: int
    steps: list["int | Loop"]
    """Its blocks and inner loops in order, starting with `head`."""


class ForwardAnalysis(ABC, Generic[State]):
    """A state is never None, and includes the values for the phis of the block that it leads to.

    What other instructions yield need not be in it: in SSA, a value cannot change unless the state at the
    head of a loop around it does. What the last visit of a block recorded holds at the fixed point.
    """

    def __init__(self, body: ir.Function) -> None:
        self.body = body
        self._steps = weak_topological_order(body.blocks)
        self._at_head: dict[int, tuple[State, int]] = {}
        self._predecessor_positions: dict[int, dict[int, int]] = {}

    @abstractmethod
    def transfer(self, block: int, state: State) -> Iterable[tuple[int, State]]:
        """Visits a block. Gives each successor that can be taken, with the state on the edge to it."""

    @abstractmethod
    def join(self, first: State, second: State) -> State:
        """Of two states that lead to the same block."""

    def widen(self, head: int, before: State, after: State, repeats: int) -> State | None:
        """The state for another round of a loop, or None if `before` covers `after` and the loop is done.

        The last round started from `before`, and its back edges carry `after`. The loop has been repeated
        `repeats` times. A domain of infinite height must widen as that grows, or give up by raising.
        """
        joined = self.join(before, after)
        return None if joined == before else joined

    def skip(self, block: int) -> None:
        """No state reaches this block of a loop in this round, though one may have in an earlier round."""
        return

    def run(self, entry: State) -> None:
        arrived = {0: entry}
        for step in self._steps:
            if isinstance(step, Loop):
                self._repeat(step, arrived)
                self._at_head.clear()
            elif (state := arrived.pop(step, None)) is not None:
                self._send(self.transfer(step, state), arrived)
        assert not arrived, "a loop is entered elsewhere than at its head"

    def phi_operands(self, source: int, target: int) -> list[int]:
        """For each phi of `target`, the value that it takes on the edge from `source`."""
        block = self.body.blocks[target]
        if not block.phis:
            return []
        if len(block.predecessors) <= _FEW_PREDECESSORS:
            position = block.predecessors.index(source)
        else:
            if target not in self._predecessor_positions:
                self._predecessor_positions[target] = {one: n for n, one in enumerate(block.predecessors)}
            position = self._predecessor_positions[target][source]
        instructions = self.body.instructions
        return [instructions[phi].args[position] for phi in block.phis]

    def live(self, facts: dict[int, _Fact], block: int) -> dict[int, _Fact]:
        """A copy without the values that nothing uses from this block on, which keeps states small."""
        if not facts:
            return {}
        positions, last_uses = self._liveness
        position = positions[block]
        return {value: fact for value, fact in facts.items() if last_uses[value] >= position}

    def _send(self, edges: Iterable[tuple[int, State]], arrived: dict[int, State]) -> None:
        for successor, state in edges:
            known = arrived.get(successor)
            arrived[successor] = state if known is None else self.join(known, state)

    def _repeat(self, loop: Loop, outside: dict[int, State]) -> None:
        head = loop.head
        state, repeats = outside.pop(head, None), 0
        if state is not None and head in self._at_head:
            # To start an inner loop afresh in each outer round would take exponential time.
            earlier, repeats = self._at_head[head]
            state = self.join(earlier, state)
        while True:
            arrived = {} if state is None else {head: state}
            for step in loop.steps:
                if isinstance(step, Loop):
                    self._repeat(step, arrived)
                elif (reaching := arrived.pop(step, None)) is None:
                    self.skip(step)
                else:
                    self._send(self.transfer(step, reaching), arrived)
            if state is None:
                return
            after = arrived.pop(head, None)
            if after is None or (widened := self.widen(head, state, after, repeats)) is None:
                break
            state, repeats = widened, repeats + 1
        self._at_head[head] = state, repeats
        # What is left are the edges by which the last round leaves the loop.
        self._send(arrived.items(), outside)

    @cached_property
    def _liveness(self) -> tuple[dict[int, int], list[int]]:
        """Each block's position in the order, and for each value the last position that may use it."""
        blocks, instructions = self.body.blocks, self.body.instructions
        positions: dict[int, int] = {}
        defined, last_uses = [-1] * len(instructions), [-1] * len(instructions)
        loops: list[tuple[int, list[int]]] = []

        def scan(steps: Sequence[int | Loop]) -> None:
            for step in steps:
                if isinstance(step, Loop):
                    loops.append((len(positions), []))
                    scan(step.steps)
                    use(loops.pop()[1])
                    continue
                block, positions[step] = blocks[step], len(positions)
                for index in (*block.phis, *block.body):
                    defined[index] = positions[step]
                use([arg for index in block.body for arg in instructions[index].args])
                for successor in block.successors:
                    use(self.phi_operands(step, successor))

        def use(values: list[int]) -> None:
            for value in values:
                last_uses[value] = len(positions) - 1
            if loops:
                # What comes from before a loop is used again in its next round.
                start, from_before = loops[-1]
                from_before += [value for value in values if defined[value] < start]

        scan(self._steps)
        return positions, last_uses


def weak_topological_order(blocks: Sequence[ir.Block]) -> Sequence[int | Loop]:
    """Of the blocks that the entry leads to. Front ends make only loops that are entered at their head."""
    reachable, heads = len(blocks), []
    for number in range(1, reachable):
        sources = blocks[number].predecessors
        if not sources or min(sources) >= number:
            reachable = number
            break
        if max(sources) >= number:
            heads.append(number)
    if not heads:
        return range(reachable)
    loops: dict[int, Loop] = {}
    enclosing: dict[int, int] = {}
    for head in reversed(heads):
        pending = [source for source in blocks[head].predecessors if head <= source < reachable]
        if not pending:
            continue
        members = [head]
        while pending:
            member = pending.pop()
            while member in enclosing:
                member = enclosing[member]
            if head < member < reachable:
                enclosing[member] = head
                members.append(member)
                pending += blocks[member].predecessors
        loops[head] = Loop(head, [loops.get(member, member) for member in sorted(members)])
    return [loops.get(number, number) for number in range(reachable) if number not in enclosing]
