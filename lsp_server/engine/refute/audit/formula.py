"""Every run of one function, as a formula that allows at least all that can really happen.

A loop is cut at its back edge and its variables start out as anything, so it stands for its last round.
Each read of an attribute, an item or a global is a new value, since something may have changed it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

import z3  # type: ignore[import-untyped]

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.refute.audit.terms import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    OTHER,
    STR,
    Formula,
    Symbolic,
    Terms,
    is_number,
    spelt,
)
from lsp_server.engine.resolve.code import CALLS, Code

RESOURCE_LIMIT = 2_000_000
"""Z3's own count of work, which unlike a timeout gives the same answer on every machine."""
_MOST_INPUTS = 8
_CONVERSIONS = {"int": INT, "ord": INT, "str": STR}
_READ_ONLY = frozenset((Op.BIND, Op.BRANCH, Op.COMPARE, Op.UNARY, Op.CONCAT, Op.FORMAT, Op.RETURN))
_MADE_OF_OPERANDS = frozenset((Op.CONCAT, Op.FORMAT, Op.BINARY, Op.UNARY, Op.SLICE, Op.ITEM))


class Answer(NamedTuple):
    is_possible: bool | None
    """None where Z3 gave up, or has only an example that rests on arithmetic which it is not told about."""
    inputs: tuple[tuple[int, str], ...] = ()
    """Instructions, each with a value for it, that together take the function there."""


class Runs:
    def __init__(self, code: Code) -> None:
        self._code, self._blocks, self._instructions = code, code.body.blocks, code.instructions
        self._terms = Terms()
        self._values: dict[int, Symbolic] = {}
        self._inputs: dict[int, Symbolic] = {}
        """The values that nothing here decides."""
        self._truths: dict[int, Formula] = {}
        self._descents: dict[tuple[int, frozenset[int]], Formula] = {}
        self._well_typed: list[Formula] = []
        """What an example should satisfy, though a proof may not rely on it."""
        self._exact: list[Formula] = []
        """What an example must satisfy: arithmetic on floats is not worked out, so it would be made up."""
        self._users: dict[int, list[Instruction]] = defaultdict(list)
        for instruction in self._instructions:
            for arg in instruction.args:
                self._users[arg].append(instruction)
        self._reached = {0: self._terms.true}
        self._edges: dict[tuple[int, int], Formula] = {}
        for number, block in enumerate(self._blocks):
            if number:
                self._reached[number] = self._named(
                    self._terms.any_of(list(self._ways_into(number).values()))
                )
            if len(block.successors) == 2:
                last = self._instructions[block.body[-1]]
                # An assertion decides nothing, since it can be switched off.
                is_tested = last.op is Op.BRANCH and not last.name
                taken = self._truth(last.args[0]) if is_tested else self._terms.either_way()
                if last.name == "assert":
                    self._well_typed.append(taken == self._truth(last.args[0]))
                for successor, side in zip(block.successors, (taken, z3.Not(taken)), strict=True):
                    self._edges[number, successor] = z3.And(self._reached[number], side)
            elif block.successors:
                self._edges[number, block.successors[0]] = self._reached[number]

    def reaches(self, index: int) -> Formula:
        return self._reached[self._code.block_of[index]]

    def is_in_loop(self, index: int) -> bool:
        start = self._code.block_of[index]
        pending, seen = [start], set()
        while pending:
            fresh = [block for block in self._blocks[pending.pop()].successors if block not in seen]
            seen.update(fresh)
            pending += fresh
        return start in seen

    def is_none(self, index: int) -> Formula:
        return self._value(index).kind == NONE

    def may_hold_input(self, values: Iterable[int]) -> Formula:
        """False only where each is made of literals alone."""
        known: dict[int, Formula] = {}

        def of(index: int) -> Formula:
            if index not in known:
                instruction = self._instructions[index]
                if instruction.op in _MADE_OF_OPERANDS or (instruction.op, instruction.name) == (
                    Op.BUILD,
                    "tuple",
                ):
                    known[index] = self._terms.any_of([of(arg) for arg in instruction.args])
                elif instruction.op is Op.PHI and not self._is_carried_round(index):
                    known[index] = self._terms.any_of(
                        [z3.And(way, of(arg)) for way, arg in self._operands(index)]
                    )
                else:
                    known[index] = self._terms.false if instruction.op is Op.CONSTANT else self._terms.true
            return known[index]

        return self._terms.any_of([of(value) for value in values])

    def comes_from(self, index: int, origins: Collection[int]) -> Formula:
        """Whether the value is the result of one of these instructions."""
        if index in origins or self._instructions[index].op is not Op.PHI:
            return self._terms.true if index in origins else self._terms.false
        if self._is_carried_round(index):
            return self._terms.true
        if (key := (index, frozenset(origins))) not in self._descents:
            ways = [z3.And(way, self.comes_from(arg, origins)) for way, arg in self._operands(index)]
            self._descents[key] = self._terms.any_of(ways)
        return self._descents[key]

    def is_possible(self, goals: Collection[Formula]) -> bool | None:
        outcome = self._solver(goals).check()
        return None if outcome == z3.unknown else bool(outcome == z3.sat)

    def example(self, goals: Collection[Formula], target: int) -> Answer:
        """With values for what the branches before `target` test."""
        solver = self._solver(goals)
        if (outcome := solver.check()) != z3.sat:
            return Answer(None if outcome == z3.unknown else False)
        solver.add(*self._exact)
        if self._exact and solver.check() != z3.sat:
            return Answer(None)
        model = solver.model()
        wished: set[int] = set()
        wishes = [z3.And(self._terms.true, *self._well_typed)]
        while wishes:
            for wish in wishes:
                solver.push()
                solver.add(wish)
                if solver.check() == z3.sat:
                    model = solver.model()
                else:
                    solver.pop()
            tested = self._tested_before(target, model)
            wishes = [
                wish for index in tested if index not in wished for wish in self._wishes(index, tested[index])
            ]
            wished.update(tested)
        return Answer(True, tuple((index, self._shown(index, tested[index], model)) for index in tested))

    def _wishes(self, index: int, is_compared: bool) -> list[Formula]:
        """Best first: an example should be of the type that the code expects, not empty, and easy to read."""
        terms, value = self._terms, self._inputs[index]
        if not is_compared:
            return [value.kind == BOOL, value.whole == 1]
        users = (user for user in self._users[index] if user.op in (Op.COMPARE, Op.BINARY))
        beside = (self._instructions[arg].value for user in users for arg in user.args)
        is_numeric = any(isinstance(literal, int | float) for literal in beside)
        kinds = (INT, FLOAT, STR, NONE) if is_numeric else (STR, INT, NONE)
        return [*(value.kind == kind for kind in kinds), *terms.readable(value)]

    def _shown(self, index: int, is_compared: bool, model: z3.ModelRef) -> str:
        value = self._inputs[index]
        if is_compared:
            return f"is {spelt(model, value) or 'some object'}"
        if z3.is_true(model.eval(value.kind == NONE, model_completion=True)):
            return "is None"
        truth = self._terms.truth(value, self._truths.get(index, self._terms.true))
        return "is true" if z3.is_true(model.eval(truth, model_completion=True)) else "is false"

    def _tested_before(self, target: int, model: z3.ModelRef) -> dict[int, bool]:
        """The inputs that the branches on the model's path test, and whether for more than their truth."""

        def is_taken(way: Formula) -> bool:
            return bool(z3.is_true(model.eval(way, model_completion=True)))

        pending: list[tuple[int, bool]] = []
        number = self._code.block_of[target]
        while number:
            number = next(source for source, way in self._ways_into(number).items() if is_taken(way))
            pending += [(arg, False) for arg in self._instructions[self._blocks[number].body[-1]].args]
        tested: dict[int, bool] = {}
        for index, is_compared in pending:
            instruction = self._instructions[index]
            if index in self._inputs:
                if instruction.op not in (Op.HAS_NEXT, Op.UNKNOWN, Op.SWALLOWS):
                    tested[index] = is_compared or tested.get(index, False)
                continue
            operands = instruction.args
            if instruction.op is Op.PHI:
                operands = tuple(arg for way, arg in self._operands(index) if is_taken(way))
            elif instruction.name != "not" and not self._code.is_comparison_with_none(instruction):
                is_compared = True
            pending += [(arg, is_compared) for arg in operands if (arg, is_compared) not in pending]
        return dict(sorted(tested.items())[:_MOST_INPUTS])

    def _solver(self, goals: Collection[Formula]) -> z3.Solver:
        solver = z3.Solver(ctx=self._terms.context)
        solver.set("rlimit", RESOURCE_LIMIT)
        solver.add(*self._terms.axioms, *goals)
        return solver

    def _named(self, formula: Formula) -> Formula:
        name = self._terms.either_way()
        self._terms.axioms.append(name == formula)
        return name

    def _ways_into(self, number: int) -> dict[int, Formula]:
        return {
            source: self._edges[source, number]
            for source in self._blocks[number].predecessors
            if source < number
        }

    def _is_carried_round(self, phi: int) -> bool:
        number = self._code.block_of[phi]
        return max(self._blocks[number].predecessors, default=number) >= number

    def _operands(self, phi: int) -> list[tuple[Formula, int]]:
        number = self._code.block_of[phi]
        sources = zip(self._blocks[number].predecessors, self._instructions[phi].args, strict=True)
        return [(self._edges[source, number], arg) for source, arg in sources]

    def _truth(self, index: int) -> Formula:
        if index not in self._truths or not self._stays_as_it_is(index):
            self._truths[index] = self._terms.either_way()
        return self._terms.truth(self._value(index), self._truths[index])

    def _stays_as_it_is(self, index: int) -> bool:
        """Whether, if it is a container, nothing that this function does can fill or empty it."""
        op = self._instructions[index].op
        rows = self._code.program.library.behaviour(self._code.library_name(index)) if op in CALLS else None
        # What any other call gives may be a container that other code holds too.
        is_own = bool(rows and rows.call_sources) or (
            op is Op.PARAMETER and self._calls_only_known_functions()
        )
        return is_own and all(user.op in _READ_ONLY or user.name == "+" for user in self._users[index])

    def _calls_only_known_functions(self) -> bool:
        calls = (index for index, one in enumerate(self._instructions) if one.op in CALLS)
        return all(self._code.program.library.behaviour(self._code.library_name(index)) for index in calls)

    def _value(self, index: int) -> Symbolic:
        if index not in self._values:
            value = self._worked_out(index)
            if value is None:
                kind = _CONVERSIONS.get(self._called(index))
                value = self._inputs[index] = (
                    self._terms.anything() if kind is None else self._terms.of_kind(kind)
                )
            self._values[index] = value
        return self._values[index]

    def _called(self, index: int) -> str:
        instruction = self._instructions[index]
        return (
            self._code.library_name(index)
            if instruction.op is Op.CALL and not any(instruction.labels)
            else ""
        )

    def _worked_out(self, index: int) -> Symbolic | None:
        terms, instruction = self._terms, self._instructions[index]
        args, name = instruction.args, instruction.name
        match instruction.op:
            case Op.CONSTANT:
                return terms.constant(instruction.value)
            case Op.PHI if not self._is_carried_round(index):
                (_, first), *rest = self._operands(index)
                value = self._value(first)
                for way, arg in rest:
                    value = terms.choose(way, self._value(arg), value)
                return value
            case Op.UNARY if name == "not":
                return terms.boolean(z3.Not(self._truth(args[0])))
            case Op.UNARY if name == "-":
                return self._arithmetic(index, "-", terms.constant(0), self._value(args[0]))
            case Op.COMPARE:
                return terms.boolean(self._compared(name, *args))
            case Op.BINARY:
                return self._arithmetic(index, name.removesuffix("="), *map(self._value, args))
            case Op.BUILD | Op.FUNCTION | Op.CLASS:
                return terms.of_kind(OTHER)
            case Op.CONCAT | Op.FORMAT:
                return terms.of_kind(STR)
            case Op.METHOD if name in ("startswith", "endswith") and instruction.labels == ("",):
                return terms.affixed(name, self._value(args[0]), self._value(args[1]))
            case Op.CALL if len(args) == 2 and self._called(index) == "len":
                return terms.length(self._value(args[1]))
            case Op.CALL if len(args) == 2 and self._called(index) == "bool":
                return terms.boolean(self._truth(args[1]))
        return None

    def _arithmetic(self, index: int, operator: str, left: Symbolic, right: Symbolic) -> Symbolic:
        is_computed = z3.And(self.reaches(index), z3.Or(is_number(left), is_number(right)), left.kind != STR)
        self._exact.append(z3.Implies(is_computed, self._terms.is_exact(operator, left, right)))
        return self._terms.arithmetic(operator, left, right)

    def _compared(self, operator: str, first: int, second: int) -> Formula:
        terms, left, right = self._terms, self._value(first), self._value(second)
        if operator in ("<", "<=", ">", ">="):
            self._well_typed.append(z3.Or(left.kind == right.kind, z3.And(is_number(left), is_number(right))))
            left, right = (right, left) if operator[0] == ">" else (left, right)
            return terms.less(left, right, or_equal=operator.endswith("="))
        if operator in ("in", "not in"):
            built = self._instructions[second]
            is_fixed = built.op is Op.BUILD and not built.labels and built.name != "dict"
            if is_fixed and (built.name == "tuple" or len(self._users[second]) == 1):
                holds = terms.any_of([terms.equal(left, self._value(arg)) for arg in built.args])
            else:
                holds = terms.contains(right, left)
        else:
            relation: Callable[[Symbolic, Symbolic], Formula] = (
                terms.equal if "=" in operator else terms.identical
            )
            holds = relation(left, right)
        return z3.Not(holds) if operator in ("not in", "!=", "is not") else holds
