"""Works out, backwards from a function's exits, which worlds get to a goal.

At a branch that a world can take either way, the caller chooses if input decides it, and the operator if a
setting does. A test of the caller that could not be read leaves the answer unsure.
"""

from functools import lru_cache
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.access.execution.summaries import Goal, Summary
from lsp_server.engine.access.execution.values import Tag, Value
from lsp_server.engine.access.execution.worlds import (
    ADMINISTRATOR,
    ALL_PASS,
    ALL_STOP,
    ANONYMOUS,
    WORLDS,
    Passage,
    Passages,
    administrator_for,
    both,
    either,
    switched,
    then,
)
from lsp_server.engine.ir import Op

STOPPED, ACTED, FORBIDDEN, DENIED, BY_SETTING, UNSURE, PASSED = Passage
_CHOSEN_BY_CALLER = Tag.INPUT | Tag.STORED | Tag.CSRF_TOKEN | Tag.UNREAD | Tag.CALLER


class Step(NamedTuple):
    """A call, or another instruction that some worlds may not get past."""

    returns: Passages
    view: Passages = ALL_STOP
    effect: Passages = ALL_STOP


class Trace(NamedTuple):
    """What the forward pass leaves."""

    body: ir.Function
    values: list[Value]
    worlds: list[int]
    """Those that enter each block."""
    edges: dict[tuple[int, int], int]
    """The worlds that take each."""
    steps: dict[int, list[Step]]
    """By block."""
    callees: dict[int, Summary]
    """By instruction."""
    loops: dict[int, bool]
    """For the head of each `for` loop, whether it is sure to run."""


def in_sequence(steps: list[Step]) -> Step:
    """One step that does what these do."""
    returns, view, effect = ALL_PASS, ALL_STOP, ALL_STOP
    for step in steps:
        view = either([view, both(returns, step.view)]) if step.view != ALL_STOP else view
        effect = either([effect, both(returns, step.effect)]) if step.effect != ALL_STOP else effect
        returns = both(returns, step.returns)
    return Step(returns, view, effect)


def passages_to(goal: Goal, trace: Trace) -> Passages:
    return _Search(goal, trace).run()


class _Search:
    def __init__(self, goal: Goal, trace: Trace) -> None:
        self._goal, self._trace = goal, trace
        self._blocks, self._code = trace.body.blocks, trace.body.instructions
        self._found: dict[int, Passages] = {}

    def run(self) -> Passages:
        for block in sorted({0, *(target for _, target in self._trace.edges)}, reverse=True):
            self._found[block] = self._from(block, None)
        return self._found[0]

    def _along(self, source: int, target: int) -> Passages:
        if (source, target) not in self._trace.edges:
            return ALL_STOP
        block = self._blocks[target]
        if target <= source:
            # A loop is followed once round, and then left.
            is_left = self._code[block.body[-1]].op is Op.BRANCH
            return self._found.get(block.successors[1], ALL_STOP) if is_left else ALL_STOP
        if block.phis and (tested := self._tested(block)) and tested[0] in block.phis:
            return self._from(target, self._code[tested[0]].args[block.predecessors.index(source)])
        return self._found[target]

    def _tested(self, block: ir.Block) -> tuple[int, bool] | None:
        """The value that its last instruction goes by, and whether it is negated."""
        last = self._code[block.body[-1]]
        if last.op is not Op.BRANCH and last.op is not Op.RETURN:
            return None
        index, is_negated = last.args[0], False
        while self._code[index].op is Op.UNARY and self._code[index].name == "not":
            index, is_negated = self._code[index].args[0], not is_negated
        return index, is_negated

    def _from(self, number: int, operand: int | None) -> Passages:
        """`operand` is what the tested phi is, on the edge by which the block is entered."""
        found = self._at_end(number, operand)
        for step in reversed(self._trace.steps.get(number, ())):
            found = both(step.returns, found)
            if self._goal >= Goal.VIEW:
                found = tuple(map(max, found, step.view if self._goal is Goal.VIEW else step.effect))
        worlds = self._trace.worlds[number]
        if worlds & ADMINISTRATOR or not worlds:
            return found
        # No administrator comes here, so a refusal is for who is calling, whatever else is tested on the way.
        least = STOPPED if self._goal in (Goal.FALSE, Goal.VIEW) else FORBIDDEN
        return tuple([DENIED if least <= one < DENIED else one for one in found])

    def _at_end(self, number: int, operand: int | None) -> Passages:
        block = self._blocks[number]
        last = self._code[block.body[-1]]
        sides = [self._along(number, successor) for successor in block.successors]
        if (tested := self._tested(block)) is None:
            is_forbidden = last.op is Op.RAISE and last.args and self._is_forbidden(last.args[0])
            own = (FORBIDDEN if is_forbidden else STOPPED,) * len(WORLDS)
            return sides[0] if last.op is Op.JUMP else tuple(map(max, own, own, *sides))
        index, is_negated = tested if operand is None else (operand, tested[1])
        if last.op is Op.RETURN:
            return self._returning(index, is_negated)
        if self._trace.loops.get(number):
            return sides[0]
        return self._branching(index, *(reversed(sides) if is_negated else sides))

    def _is_forbidden(self, index: int) -> bool:
        return bool(self._trace.values[index].tags & Tag.FORBIDDEN)

    def _returning(self, index: int, is_negated: bool) -> Passages:
        goal, value = self._goal, self._trace.values[index]
        passed = (PASSED,) * len(WORLDS)
        stopped = (FORBIDDEN if self._is_forbidden(index) or goal is Goal.TRUE else STOPPED,) * len(WORLDS)
        if goal is Goal.RETURN:
            return passed
        if goal is Goal.VIEW or goal is Goal.EFFECT:
            return tuple([stopped[n] if value.refusal >> n & 1 else STOPPED for n in WORLDS])
        if goal is not Goal.ANSWER:
            wants_true = (goal is Goal.TRUE) != is_negated
            return self._branching(index, *((passed, stopped) if wants_true else (stopped, passed)))
        if callee := self._trace.callees.get(index):
            return callee.passages[goal]
        if value.constants == [False]:
            return stopped  # As Socket.IO refuses a connection.
        return _outcomes(_Test(value.truthy | value.when_false, value.refusal, Tag.INPUT), passed, stopped)

    def _branching(self, index: int, if_true: Passages, if_false: Passages) -> Passages:
        if if_true == if_false:
            return if_true
        value, callee = self._trace.values[index], self._trace.callees.get(index)
        found = list(_outcomes(_test_of(value), if_true, if_false))
        if callee and callee.check:
            # The callee knows better why it may give either answer.
            for n in (n for n in WORLDS if (value.when_true & value.when_false) >> n & 1):
                goal, side = (Goal.TRUE, if_true) if if_true[n] > if_false[n] else (Goal.FALSE, if_false)
                if min(if_true[n], if_false[n]) <= DENIED < side[n]:
                    found[n] = then(callee.passages[goal][n], side[n])
        return tuple(found)


class _Test(NamedTuple):
    true: int
    false: int
    tags: int


def _test_of(value: Value) -> _Test:
    # A record that no input selects is as good as a setting.
    tags = value.tags & (Tag.INHERITED if value.inputs else Tag.INHERITED & ~Tag.STORED)
    return _Test(value.when_true, value.when_false, tags)


@lru_cache(maxsize=1 << 12)
def _outcomes(test: _Test, if_true: Passages, if_false: Passages) -> Passages:
    return tuple([_outcome(world, test, if_true, if_false) for world in WORLDS])


def _outcome(world: int, test: _Test, if_true: Passages, if_false: Passages) -> Passage:
    true, false, tags = test
    if (true & false) >> world & 1:
        return _undecided(world, tags, *sorted((if_true[world], if_false[world])))
    taken, other, worlds = (if_true, if_false, false) if true >> world & 1 else (if_false, if_true, true)
    administrator = administrator_for(world)
    if taken[world] < DENIED and worlds >> administrator & 1:
        if ANONYMOUS >> world & 1:
            is_refused = other[administrator] > STOPPED
        else:
            # A user may be given other work, and a wrong `privileged` would lower real claims.
            is_refused = other[administrator] > DENIED and taken[world] is not ACTED
        return DENIED if is_refused or taken[world] is FORBIDDEN else taken[world]
    return taken[world]


def _undecided(world: int, tags: int, worse: Passage, better: Passage) -> Passage:
    if better <= DENIED or worse is better:
        return better
    if not tags & _CHOSEN_BY_CALLER:
        return UNSURE if tags & Tag.ROUTE and worse >= DENIED else switched(worse, better)
    if worse > DENIED or tags & Tag.CSRF_TOKEN:
        return better
    if ANONYMOUS >> world & 1:
        is_of_session = tags & Tag.COOKIE and tags & Tag.UNREAD
        may_be_check = (
            tags & Tag.CALLER or is_of_session or (worse is FORBIDDEN and tags & (Tag.INPUT | Tag.UNREAD))
        )
    else:
        may_be_check = worse is FORBIDDEN and tags & (Tag.PRIVILEGE | Tag.UNREAD)
    return min(better, UNSURE) if may_be_check else better
