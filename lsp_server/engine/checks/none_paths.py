"""Finds a path through one function on which a value is None where it is used.

The search goes backwards from the use to the entry, gathering the conditions that it passes. It gives
up a path when they contradict each other, and also when a test on it may be tied to the None in a way
that we cannot see: programs lean on such ties all the time, so those paths are nearly always false.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from lsp_server.engine.checks.conditions import (
    Applied,
    Fact,
    Term,
    can_hold,
    is_none,
    leaves,
    stated,
    substituted,
    subterms,
    term_of,
    truth_of,
    type_tested_by,
)
from lsp_server.engine.checks.maybe_none import MaybeNone
from lsp_server.engine.checks.none_uses import is_selective, may_vet
from lsp_server.engine.checks.observations import Note
from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.exits import is_known_to_return, stops

_STEPS_PER_USE = 150
_STEPS_PER_FUNCTION = 600
_FOUND = -1
_COMBINATION = "whether a caller gives this combination of arguments"


class Way(NamedTuple):
    """How a value comes to be None, or how a function comes to return or to use None."""

    path: tuple[Note, ...]
    conditions: frozenset[Fact] = frozenset()
    unknown: str = ""
    """What had to be assumed."""
    parameter: int | None = None
    """Set where the None is whatever the caller passes there."""
    is_from_library: bool = False
    outlasts_loop: bool = False
    """The None is still there after a loop that could have replaced it."""


class _State(NamedTuple):
    block: int
    holder: int
    """The value that has to be None, until its origin is found."""
    facts: frozenset[Fact]
    guards: frozenset[Fact] = frozenset()
    """The tests that could have steered the None away from its use, and that nothing has explained yet."""
    inputs: frozenset[Term] = frozenset()
    """Where a call gives the None, what it is given. A test of one of these may foretell its result."""
    is_raising: bool = False
    tested: Term | None = None
    """Where a test finds the None, the value. An earlier test of it may have kept None away."""
    way: Way = Way(())


class _BlockScan:
    """What the search asks about a block. It can come to a long one many times."""

    def __init__(self, code: Code, block: int) -> None:
        self._code, body = code, code.body.blocks[block].body
        self.positions = {index: position for position, index in enumerate(body)}
        self.first_stop = next((self.positions[index] for index in body if stops(code, index)), len(body))
        self._users: dict[int, list[int]] = {}
        for index in body:
            for arg in code.instructions[index].args:
                self._users.setdefault(arg, []).append(index)
        self._vettings: dict[int, int] = {}

    def first_vetting(self, value: int) -> int:
        """The position of the first instruction that a None may not get past."""
        if value not in self._vettings:
            users = (index for index in self._users.get(value, ()) if may_vet(self._code, index, value))
            self._vettings[value] = next(map(self.positions.__getitem__, users), len(self.positions))
        return self._vettings[value]


class NonePaths:
    def __init__(self, code: Code, wanted: set[int], origins: Callable[[int], Sequence[Way]]) -> None:
        """Follows the values in `wanted`. `origins` says how an instruction's own result can be None."""
        self._code, self._blocks, self._instructions = code, code.body.blocks, code.instructions
        self._origins = origins
        self._steps_left = _STEPS_PER_FUNCTION
        self._scans: dict[int, _BlockScan] = {}
        self.maybe = MaybeNone(code, wanted, origins)

    def ways_to(self, use: int, value: int, conditions: frozenset[Fact] = frozenset()) -> Iterator[Way]:
        """One for each origin. Its conditions are those on the parameters; its path stops before `use`."""
        if not (self._steps_left and self.maybe.at(use, value)):
            return
        number = self._code.block_of[use]
        facts = conditions | {is_none(term_of(self._code, value))}
        pending = [_State(number, value, facts)] if can_hold(facts) else []
        before: int | None = self._scan(number).positions[use]
        seen, finished = set(), set()
        for _ in range(min(_STEPS_PER_USE, self._steps_left)):
            if not pending:
                return
            self._steps_left -= 1
            state = pending.pop()
            origin = state.way.path[0] if state.holder == _FOUND else None
            if origin in finished or (key := (*state[:-1], origin)) in seen:
                continue
            seen.add(key)
            tops, before = self._through_block(state, before), None
            for top in tops:
                if top.block:
                    pending += self._into_predecessors(top, number)
                elif top.holder == _FOUND and top.way.path[0] not in finished and (way := _finish(top)):
                    finished.add(way.path[0])
                    yield way

    def _scan(self, block: int) -> _BlockScan:
        if block not in self._scans:
            self._scans[block] = _BlockScan(self._code, block)
        return self._scans[block]

    def _through_block(self, state: _State, before: int | None) -> list[_State]:
        scan = self._scan(state.block)
        end = len(scan.positions) if before is None else before
        if scan.first_vetting(state.holder) < end or (not state.is_raising and scan.first_stop < end):
            return []
        states = [state]
        if scan.positions.get(state.holder, end) < end:
            states = [found for way in self._origins(state.holder) if (found := self._at_origin(state, way))]
        parameters = len(self._code.body.parameters)

        def is_from_before(term: Term) -> bool:
            return all(leaf < parameters or scan.positions.get(leaf, end) >= end for leaf in leaves(term))

        return [
            one._replace(facts=frozenset(fact for fact in one.facts if is_from_before(fact[0])))
            for one in states
            if all(is_from_before(term) for term, _ in one.guards)
        ]

    def _at_origin(self, state: _State, way: Way) -> _State | None:
        facts, guards, inputs = state.facts | way.conditions, state.guards, state.inputs
        if (call := self._instructions[state.holder]).op in CALLS:
            inputs = frozenset(
                term_of(self._code, arg) for arg in call.args if _is_input(self._instructions[arg])
            )
            if any(not inputs.isdisjoint(subterms(term)) for term, _ in guards):
                return None
            facts, guards = facts | guards, frozenset()
        if not can_hold(facts | guards):
            return None
        merged = way._replace(
            path=way.path + state.way.path,
            unknown=way.unknown or state.way.unknown,
            outlasts_loop=state.way.outlasts_loop and call.op is Op.CONSTANT,
        )
        return state._replace(holder=_FOUND, facts=facts, guards=guards, inputs=inputs, way=merged)

    def _into_predecessors(self, state: _State, use_block: int) -> Iterator[_State]:
        block = self._blocks[state.block]
        is_head = state.block <= max(block.predecessors)
        # The last one yielded is tried first, and the way into a loop is shorter than the way round it.
        for position, source in reversed(list(enumerate(block.predecessors))):
            operands = {phi: self._instructions[phi].args[position] for phi in block.phis}
            holder, maybe = (
                operands.get(state.holder, state.holder),
                self.maybe.on_edge.get((source, state.block)),
            )
            if maybe is None or not (holder == _FOUND or holder in maybe or holder in self.maybe.anywhere):
                continue
            if source >= state.block and state.guards:
                continue  # The same test in an earlier round would seem to explain the guard.
            facts, guards = state.facts, state.guards
            if operands:
                terms = {phi: term_of(self._code, arg) for phi, arg in operands.items()}
                facts, guards = substituted(facts, terms), substituted(guards, terms)
            if is_head and source < state.block:
                facts = _before_first_round(facts)
            last = self._instructions[self._blocks[source].body[-1]]
            is_raising = last.op is Op.MAY_RAISE and self._blocks[source].successors[1] == state.block
            attempted = self._blocks[self._blocks[source].successors[0]]
            if is_raising and any(holder in self._instructions[index].args for index in attempted.body):
                continue  # Whether it raises may depend on the value.
            moved = _State(source, holder, facts, guards, state.inputs, is_raising, state.tested, state.way)
            if is_raising and is_selective(attempted):
                moved = self._needing_one_exception(moved)
            if self._leaves_loop(source, state.block) and (
                state.holder in operands or holder in self._blocks[source].phis
            ):
                moved = moved._replace(way=moved.way._replace(outlasts_loop=True))
            for taken in (
                self._over_branch(moved, state.block, use_block) if last.op is Op.BRANCH else [moved]
            ):
                if (taken.facts, taken.guards) == (state.facts, state.guards):
                    yield taken
                elif can_hold(taken.facts | taken.guards):
                    yield _explained(taken)

    def _leaves_loop(self, source: int, target: int) -> bool:
        """Whether this edge is taken when a `for` loop has run out."""
        block = self._blocks[source]
        last = self._instructions[block.body[-1]]
        is_loop = last.op is Op.BRANCH and self._instructions[last.args[0]].op is Op.HAS_NEXT
        return is_loop and block.successors[1] == target

    def _over_branch(self, state: _State, target: int, use_block: int) -> Iterator[_State]:
        code, block = self._code, self._blocks[state.block]
        branch, truth = block.body[-1], block.successors[0] == target
        (condition,) = self._instructions[branch].args
        test = self._instructions[condition]
        if test.op is Op.HAS_NEXT:
            yield self._over_loop_test(state, branch, term_of(code, test.args[0]), truth)
            return
        if test.op in (Op.SWALLOWS, Op.UNKNOWN):
            expects_error = any(self._blocks[source].caught != block.caught for source in block.predecessors)
            otherwise = self._instructions[self._blocks[block.successors[1]].body[0]]
            if truth and test.name == "catches" and otherwise.op is not Op.RAISE:
                yield self._needing_one_exception(state)  # Only the last handler can be a catch-all.
            elif test.op is Op.UNKNOWN or expects_error or not truth:
                yield state
            return
        if truth and "TYPE_CHECKING" in (test.name, test.value):
            return
        fact = stated(term_of(code, condition), truth)
        if state.holder == _FOUND:
            parts = set(subterms(fact[0]))
            is_excluded = state.tested in parts and _may_exclude_none(fact, state.tested)
            if state.inputs.isdisjoint(parts) and not is_excluded:
                yield state._replace(facts=state.facts | {fact})
            return
        holder, is_literal = term_of(code, state.holder), self._instructions[state.holder].op is Op.CONSTANT
        is_about_holder = not is_literal and holder in subterms(fact[0])
        if is_about_holder and _may_exclude_none(fact, holder):
            return
        if not (is_literal or is_about_holder or holder == state.holder):
            # A deep term is cut short inside the condition, and then not recognised there.
            whole = stated(term_of(code, condition, whole=state.holder), truth)
            if state.holder in leaves(whole[0]) and _may_exclude_none(whole, state.holder):
                return
        if (is_about_holder or is_literal) and self._may_stop_in(target):
            return
        if fact == is_none(holder) and not is_literal and not self._instructions[branch].name:
            found = Note(code.unit, branch, "this test finds it to be None")
            way = _after(found, state.way)
            if self._is_parameter(holder) and any(leaves(term) - {holder} for term, _ in state.facts):
                way = way._replace(unknown=_COMBINATION)
            yield state._replace(holder=_FOUND, tested=holder, way=way)
        state = state._replace(
            way=_after(Note(code.unit, branch, f"this is {str(truth).lower()}"), state.way)
        )
        if (
            is_literal
            or is_about_holder
            or not self._can_avoid(block.successors[truth], use_block, state.block)
        ):
            yield state._replace(facts=state.facts | {fact})
        else:
            yield state._replace(guards=state.guards | {fact})

    def _is_parameter(self, term: Term) -> bool:
        return isinstance(term, int) and term < len(self._code.body.parameters)

    def _needing_one_exception(self, state: _State) -> _State:
        if state.holder == _FOUND or self._instructions[state.holder].op not in (Op.PHI, Op.CONSTANT):
            return state
        unknown = "whether that exception can be raised before the value is set"
        return state._replace(way=state.way._replace(unknown=unknown))

    def _over_loop_test(self, state: _State, branch: int, iterable: Term, truth: bool) -> _State:
        """Only the earliest round's outcome is kept, for `_before_first_round`."""
        test = Applied(Op.HAS_NEXT, str(branch), (iterable,))
        state = state._replace(facts=(state.facts - {(test, not truth)}) | {(test, truth)})
        if truth and state.holder != _FOUND and self._instructions[state.holder].op is Op.PHI:
            return state._replace(guards=state.guards | {stated(iterable, True)})
        return state

    def _may_stop_in(self, arm: int) -> bool:
        """Whether an arm ends in a call that we cannot see into, such as `self.fail()`."""
        block = self._blocks[arm]
        if len(block.predecessors) > 1:
            return False
        last = None
        while True:
            last = block.body[-2] if len(block.body) > 1 else last
            if self._instructions[block.body[-1]].op is not Op.MAY_RAISE:
                break
            block = self._blocks[block.successors[0]]
        if last is None or self._instructions[last].op not in CALLS or last in self._code.used:
            return False
        return not is_known_to_return(self._code, last)

    def _can_avoid(self, start: int, use_block: int, branching: int) -> bool:
        pending, seen = [start], {start, use_block}
        while pending and start != use_block:
            number = pending.pop()
            block = self._blocks[number]
            may_raise = self._instructions[block.body[-1]].op is Op.MAY_RAISE
            successors = block.successors[:1] if may_raise else block.successors
            if not successors or number == branching:
                return True
            pending += [successor for successor in successors if successor not in seen]
            seen.update(successors)
        return False


def _after(note: Note, way: Way) -> Way:
    return way._replace(path=(note, *way.path))


def _is_input(instruction: Instruction) -> bool:
    if instruction.op is Op.CONSTANT:
        return isinstance(instruction.value, str) and instruction.value.isidentifier()  # As a key is.
    return instruction.op not in (Op.GLOBAL, Op.IMPORT, Op.FUNCTION)


def _finish(state: _State) -> Way | None:
    """A guard is harmless if it tests plain parameters, which the caller chooses one by one."""
    way = state.way._replace(conditions=state.facts | state.guards)
    if any(
        isinstance(part, Applied) and part.op is not Op.COMPARE
        for term, _ in state.guards
        for part in subterms(term)
    ):
        return None
    if state.guards and not way.unknown:
        return way._replace(unknown=_COMBINATION)
    return way


def _explained(state: _State) -> _State:
    """Without the facts that go without saying, and the guards that the facts decide."""
    facts = frozenset(fact for fact in state.facts if truth_of(fact[0]) is None)
    guards = frozenset((term, truth) for term, truth in state.guards if can_hold(facts | {(term, not truth)}))
    return state._replace(facts=facts, guards=guards)


def _before_first_round(facts: frozenset[Fact]) -> frozenset[Fact]:
    """A loop has a first round if what it goes over is not empty."""
    return frozenset(
        stated(term.operands[0], truth)
        if isinstance(term, Applied) and term.op is Op.HAS_NEXT
        else (term, truth)
        for term, truth in facts
    )


def _may_exclude_none(fact: Fact, value: Term) -> bool:
    """Whether it tests the value in a way that None may not pass, as `is_valid(value)` does."""
    term, truth = fact
    return truth if type_tested_by(term) is not None else truth_of(term, value, None) != truth
