"""Builds one function's CFG and puts its variables into pruned SSA form, for any front end.

A read that its own block cannot answer yields a placeholder: a negative number that stands for
"this variable on entry to that block". Once the graph is whole, each placeholder becomes the one
value that reaches it, or a phi. So no instruction is ever renumbered, and nothing recurses.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Protocol, cast

from msgspec import Struct

from lsp_server.engine.ir import Block, Constant, Instruction, Op
from lsp_server.engine.ir.places import Places, packed

_FEW_BLOCKS = 64
"""Within so many, walking up the dominators one by one is as quick as skipping."""
_MOST_PREDECESSORS, _JOINED_AT_ONCE = 48, 16


class Located(Protocol):
    """Offsets in code points from the start of the file."""

    start: int
    end: int


class Draft(Struct, eq=False):
    """A block under construction."""

    body: list[int] = []
    phis: list[int] = []
    predecessors: list["Draft"] = []
    successors: list["Draft"] = []
    variables: dict[str, int] = {}
    dominator: "Draft" = cast("Draft", None)
    """The nearest. If nothing leads here, the block before in the text, whose variables it borrows."""
    skip: "Draft" = cast("Draft", None)
    """A farther dominator, so chosen that any is reached in logarithmic time (skew-binary jump pointers)."""
    depth: int = 0
    serial: int = 0
    """Counts blocks as they are started, which is after their predecessors, back edges aside."""
    caught: tuple[str, ...] = ()
    index: int = -1
    is_header: bool = False
    """Whether it starts a loop, and so gains predecessors after it is filled."""
    loop: int = 0
    """The serial number of the nearest header whose loop it may be in."""
    join_level: int = 0
    """How many rounds of `_join_predecessors` made it."""


class Builder:
    def __init__(self, unbound: Op = Op.UNDEFINED) -> None:
        """`unbound` is what a variable reads as before it is assigned: UNDEFINED or GLOBAL."""
        self.instructions: list[Instruction] = []
        self.entry = self.block = Draft()
        self.entry.skip = self.entry
        self.caught: tuple[str, ...] = ()
        """For the blocks that are started from now on."""
        self._unbound = unbound
        self._located: list[Located] = []
        self._drafts = [self.entry]
        self._prologue: list[int] = []
        self._placeholders: list[tuple[Draft, str, Located]] = []
        self._waiting: list[Instruction] = []
        self._writes: dict[str, list[int]] = {}
        """The serial numbers of the blocks that assign each variable."""
        self._temporaries = 0

    def emit(
        self,
        op: Op,
        at: Located,
        args: tuple[int, ...] = (),
        name: str = "",
        value: Constant = None,
        labels: tuple[str, ...] = (),
    ) -> int:
        index = len(self._located)
        instruction = Instruction(op, args, name, value, labels)
        self.instructions.append(instruction)
        self._located.append(at)
        self.block.body.append(index)
        if args and self._placeholders:
            for arg in args:
                if arg < 0:
                    self._waiting.append(instruction)
                    break
        return index

    def emit_on_entry(self, op: Op, at: Located, name: str = "", value: Constant = None) -> int:
        self._prologue.append(len(self._located))
        self.instructions.append(Instruction(op, (), name, value))
        self._located.append(at)
        return self._prologue[-1]

    def temporary(self) -> str:
        self._temporaries += 1
        return f"<{self._temporaries}>"

    def write(self, variable: str, value: int) -> None:
        self.block.variables[variable] = value
        self._writes.setdefault(variable, []).append(self.block.serial)

    def read(self, variable: str, at: Located) -> int:
        value = self.block.variables.get(variable)
        return self._leaving(self.block, variable, at) if value is None else value

    def start(self, block: Draft) -> None:
        dominator = block.predecessors[0] if block.predecessors else self.block
        for other in block.predecessors:
            while other is not dominator:
                if other.serial > dominator.serial:
                    other = other.skip if other.skip.serial >= dominator.serial else other.dominator
                else:
                    dominator = dominator.dominator
        block.dominator, block.serial, block.caught = dominator, len(self._drafts), self.caught
        far = dominator.skip
        block.skip = far.skip if dominator.depth - far.depth == far.depth - far.skip.depth else dominator
        block.depth, block.loop = dominator.depth + 1, block.serial if block.is_header else dominator.loop
        self._drafts.append(block)
        self.block = block

    @property
    def is_void(self) -> bool:
        """Whether nothing leads to the current block and nothing is in it, as after a `return`."""
        block = self.block
        return not block.predecessors and not block.body and block is not self.entry

    def end(self, op: Op, at: Located, args: tuple[int, ...], *successors: Draft, name: str = "") -> None:
        """Ends the current block. The caller starts the next."""
        self.emit(op, at, args, name)
        for successor in successors:
            self.block.successors.append(successor)
            successor.predecessors.append(self.block)
            if len(successor.predecessors) > _MOST_PREDECESSORS:
                self._join_predecessors(successor, at)

    def _join_predecessors(self, target: Draft, at: Located) -> None:
        """Through a tree of empty blocks. Else each variable of a long `try` has an operand for each line."""
        group, current = target.predecessors[-_JOINED_AT_ONCE:], self.block
        if group[0].join_level == group[-1].join_level:
            del target.predecessors[-_JOINED_AT_ONCE:]
            join = Draft(predecessors=group, join_level=group[0].join_level + 1)
            for source in group:
                source.successors[source.successors.index(target)] = join
            self.start(join)
            self.end(Op.JUMP, at, (), target)
            self.block = current

    def jump(self, target: Draft, at: Located) -> None:
        if not self.is_void:
            self.end(Op.JUMP, at, (), target)

    def start_loop(self, at: Located) -> Draft:
        header = Draft()
        header.is_header = True
        self.end(Op.JUMP, at, (), header)
        self.start(header)
        return header

    def finish(self, line_starts: list[int]) -> tuple[list[Block], Places]:
        """The blocks, and the places of the instructions."""
        order = self._reverse_postorder()
        reachable = len(order)
        order += [draft for draft in self._drafts if draft.index < 0 and draft.body]
        for index, draft in enumerate(order):
            draft.index = index
        if self._placeholders:
            self._place_phis(reachable)
        self.entry.body[:0] = self._prologue
        blocks = [
            Block(tuple(d.phis), tuple(d.body), _indices(d.predecessors), _indices(d.successors), d.caught)
            for d in order
        ]
        for draft in self._drafts:  # Without their cycles they are freed at once, not by the collector.
            draft.successors.clear()
            draft.predecessors.clear()
        self.entry.skip = cast("Draft", None)
        return blocks, _places(self._located, line_starts)

    def _reverse_postorder(self) -> list[Draft]:
        order = []
        self.entry.index = 0
        if not self.entry.successors:
            return [self.entry]
        stack = [(self.entry, reversed(self.entry.successors))]
        while stack:
            for successor in stack[-1][1]:
                if successor.index < 0:
                    successor.index = 0
                    stack.append((successor, reversed(successor.successors)))
                    break
            else:
                order.append(stack.pop()[0])
        order.reverse()
        return order

    def _leaving(self, block: Draft, variable: str, at: Located) -> int:
        """The variable's value at the end of the block so far."""
        first, writes = block, self._writes.get(variable, ())
        while (value := block.variables.get(variable)) is None:
            if block.depth > _FEW_BLOCKS and (above := _farthest_unwritten(block, writes)) is not block:
                block = above
                continue
            # Within a loop that its dominator is not in, a later write can come round to it.
            if block.predecessors and block.loop <= block.dominator.serial:
                following = bisect_right(writes, block.dominator.serial)
                if (
                    len(block.predecessors) == 1
                    or following == len(writes)
                    or writes[following] >= block.serial
                ):
                    block = block.dominator
                    continue
            if block is self.entry:
                value = self.emit_on_entry(self._unbound, at, variable)
            else:
                self._placeholders.append((block, variable, at))
                value = -len(self._placeholders)
            block.variables[variable] = value
            break
        first.variables[variable] = value
        return value

    def _place_phis(self, reachable: int) -> None:
        self._close_loops()
        operands: dict[int, list[int]] = {}
        deciding: dict[int, list[int]] = {}
        for position, (block, variable, at) in enumerate(self._placeholders, 1):  # It grows as we go.
            sources = block.predecessors or [block.dominator]
            values = [self._leaving(source, variable, at) for source in sources]
            operands[-position] = deciding[-position] = values
            if len(values) > 1 and 0 <= block.index < reachable:
                # What an unreachable predecessor would bring is no reason for a phi.
                deciding[-position] = [v for v, s in zip(values, sources, strict=True) if s.index < reachable]
        same = _Equivalence()
        order = sorted(deciding, key=lambda placeholder: self._placeholders[~placeholder][0].index)
        same.remove_trivial({placeholder: deciding[placeholder] for placeholder in order})
        phis: dict[int, int] = {}
        for instruction in self._waiting:  # So does this: only the phis that something uses are made.
            args = [same.find(arg) for arg in instruction.args]
            for position, arg in enumerate(args):
                if arg < 0:
                    if arg not in phis:
                        phis[arg] = self._add_phi(arg, operands[arg])
                    args[position] = phis[arg]
            instruction.args = tuple(args)

    def _close_loops(self) -> None:
        """Now that all back edges are known, a block after a loop is known to be outside it."""
        loops = [(0, len(self._drafts))]
        for draft in self._drafts:
            if draft.is_header:
                loops.append((draft.serial, max(draft.serial, *[one.serial for one in draft.predecessors])))
            while loops[-1][1] < draft.serial:
                loops.pop()
            draft.loop = loops[-1][0]

    def _add_phi(self, placeholder: int, operands: list[int]) -> int:
        block, _, at = self._placeholders[~placeholder]
        phi = Instruction(Op.PHI, tuple(operands))
        block.phis.append(len(self.instructions))
        self.instructions.append(phi)
        self._located.append(at)
        self._waiting.append(phi)
        return block.phis[-1]


def _farthest_unwritten(block: Draft, writes: Sequence[int]) -> Draft:
    """The farthest dominator, within the same loop, after which nothing before the block writes."""
    earlier = bisect_left(writes, block.serial)
    first = max(writes[earlier - 1] if earlier else 0, block.loop)
    while block.serial > first and block.dominator.serial >= first:
        block = block.skip if block.skip.serial >= first else block.dominator
    return block


def _indices(drafts: list[Draft]) -> tuple[int, ...]:
    return tuple([draft.index for draft in drafts])


def _places(located: list[Located], line_starts: list[int]) -> Places:
    places: list[int] = []
    line = first = after = 0
    for at in located:
        start, end = at.start, at.end
        if not first <= start < after:
            line = bisect_right(line_starts, start)
            first = line_starts[line - 1]
            after = line_starts[line] if line < len(line_starts) else first
        if end < after:
            places += (line, start - first, line, end - first)
        else:
            last = bisect_right(line_starts, end)
            places += (line, start - first, last, end - line_starts[last - 1])
    return packed(places)


class _Equivalence:
    """Which placeholders stand for the same value as another."""

    def __init__(self) -> None:
        self._replaced: dict[int, int] = {}

    def find(self, value: int) -> int:
        replaced = self._replaced
        root = value
        while root in replaced:
            root = replaced[root]
        while value != root:
            replaced[value], value = root, replaced[value]
        return root

    def remove_trivial(self, operands: dict[int, list[int]]) -> None:
        """Given the placeholders in the order of their blocks, this takes a pass for each level of loops."""
        pending = list(operands)
        while pending:
            kept = []
            for placeholder in pending:
                values = set(map(self.find, operands[placeholder]))
                values.discard(placeholder)
                if len(values) == 1:
                    self._replaced[placeholder] = values.pop()
                else:
                    kept.append(placeholder)
            pending = kept if len(kept) < len(pending) else []
