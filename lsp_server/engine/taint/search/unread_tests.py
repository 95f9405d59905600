"""Tests that input must pass on its way to a sink, and that the solver could draw nothing from.

Such a test may be a guard in a form that we do not know, so a path through it is not `proven`.
"""

import re
from collections import defaultdict
from functools import cached_property

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.exits import is_known_to_return, stops
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Const, Unit
from lsp_server.engine.taint.python.url_tests import tests_only_the_joined_url
from lsp_server.engine.taint.search.condition_kinds import called_name, is_lookup

_FARTHEST = 4
"""How many operations may lie between the input and a test of it."""
_VALIDATES = re.compile(r"valid|check|verif|ensure|assert|require", re.IGNORECASE)
_OBJECTS_TO = re.compile(r"invalid|unsafe|bad|blocked|banned|forbidden|dangerous|malicious|private")
_READ_BY_THE_SOLVER = frozenset(("match", "fullmatch", "search", "exists", "is_file", "is_dir", *dir(str)))
_NEGATIONS = frozenset(("not", "!=", "not in", "is not"))

_Edge = tuple[int, int]


@remembered(on_cycle=())
def unread_tests(program: Program, unit: Unit, steps: tuple[int, ...]) -> tuple[int, ...]:
    """`steps` are the instructions of this function that are on the path, in its order."""
    code = code_of(program, unit)
    if code is None:
        return ()
    found = _Passage(code, steps).unread_tests()
    # A path has no step for a parameter that holds the input as one of its elements.
    elements = [index for index, one in enumerate(code.instructions) if one.op is Op.ELEMENT]
    tests = _Passage(code, (*elements, *steps)).unread_tests() if elements else ()
    return tuple(dict.fromkeys([*found, *[test for test in tests if is_lookup(code, test)]]))


class _Passage:
    """The part of a path that lies in one function."""

    def __init__(self, code: Code, steps: tuple[int, ...]) -> None:
        self._code, self._instructions, self._blocks = code, code.instructions, code.body.blocks
        self._steps, self._end = steps, steps[-1]
        self._chain = self._between(steps)
        # A test of one field says nothing of another.
        self._carriers = self._chain - {
            self._instructions[one].args[0] for one in self._chain if self._takes_a_field(one)
        }

    def unread_tests(self) -> tuple[int, ...]:
        """Those that each bar every way, or else the first of those that do so between them."""
        here: list[int] = []
        tests: dict[_Edge, int] = {}
        harmless: set[_Edge] = set()
        for number, block in enumerate(self._blocks if self._carriers else ()):
            for call in [one for one in block.body if self._validates(one) or self._looks_up(one)]:
                if number == self._code.block_of[self._end] and call < self._end:
                    here.append(call)
                tests.update({(number, onward): call for onward in block.successors})
            if (last := self._instructions[block.body[-1]]).op is Op.BRANCH:
                for truth, arm in zip((True, False), block.successors, strict=True):
                    if self._is_unread(last.args[0], truth):
                        tests[number, arm] = last.args[0]
                    elif self._is_empty(last.args[0], truth):
                        harmless.add((number, arm))
        if not tests or not self._must_take({*harmless, *tests}) or self._must_take(harmless):
            return tuple(here)
        alone = [test for edge, test in tests.items() if self._must_take(harmless | {edge})]
        return tuple(dict.fromkeys(here + alone)) or (min(tests.values()),)

    def _between(self, steps: tuple[int, ...]) -> set[int]:
        """The values that are made from a step and that the last step is made from."""
        users: dict[int, list[int]] = defaultdict(list)
        added: dict[int, list[int]] = defaultdict(list)
        for one in self._instructions:
            if one.op is Op.METHOD and one.name in ("append", "add"):
                added[one.args[0]] += one.args[1:]
        pending = [self._end]
        for index in pending:
            for operand in (*self._instructions[index].args, *added.get(index, ())):
                if operand not in users:
                    pending.append(operand)
                users[operand].append(index)
        chain = list(users.keys() & steps)
        for index in chain:
            chain += [user for user in dict.fromkeys(users.get(index, ())) if user not in chain]
        return set(chain) - {self._end}

    def _takes_a_field(self, index: int) -> bool:
        one = self._instructions[index]
        return one.op in (Op.ITEM, Op.ATTRIBUTE) or (one.op is Op.METHOD and one.name in ("get", "getlist"))

    def _is_about_input(self, index: int, distance: int = _FARTHEST) -> bool:
        if index in self._carriers:
            return True
        one = self._instructions[index]
        # A test of the URL that the input is joined to is a known mistake, and no test of the input.
        if (
            not distance
            or index == self._end
            or (one.op in CALLS and called_name(self._code, index) == "urljoin")
        ):
            return False
        return any(self._is_about_input(operand, distance - 1) for operand in one.args)

    def _is_unread(self, index: int, truth: bool) -> bool:
        """Whether this outcome of the condition may mean that the input was found acceptable."""
        code, test = self._code, self._instructions[index]
        if index in self._chain or not self._is_about_input(index):
            return False
        truth ^= test.op in (Op.UNARY, Op.COMPARE) and test.name in _NEGATIONS
        if test.op is Op.UNARY:
            return self._is_unread(test.args[0], truth)
        if code.is_comparison_with_none(test):
            return self._is_unread(test.args[0], not truth)
        if test.op in (Op.COMPARE, Op.BINARY):
            is_likeness = test.name in ("==", "!=", "in", "not in", "&")
            is_unread = self._has_unknown(test.args) or any(map(self._is_verdict, test.args))
            return truth and is_likeness and is_unread
        if test.op not in CALLS:
            # The solver forgets which value a variable is a part of where two assignments meet.
            return test.op is Op.ATTRIBUTE and self._instructions[test.args[0]].op is Op.PHI
        name = called_name(self._code, index)
        if name in ("len", "bool") and len(test.args) == 2:
            return self._is_unread(test.args[1], truth)
        if name == "get" and test.op is Op.METHOD:
            return (
                truth
                and len(test.args) == 2
                and is_lookup(code, index)
                and self._is_about_input(test.args[1])
            )
        if name in ("startswith", "endswith"):
            return truth and self._has_unknown(test.args)
        return truth != bool(_OBJECTS_TO.search(name)) and not self._is_understood(index)

    def _is_verdict(self, index: int) -> bool:
        """The status that a call such as `check_files(names)` answers with."""
        return (
            self._instructions[index].op in CALLS
            and index not in self._chain
            and bool(_VALIDATES.search(called_name(self._code, index)))
            and not self._is_understood(index)
        )

    def _is_empty(self, index: int, truth: bool) -> bool:
        test = self._instructions[index]
        if self._code.is_comparison_with_none(test):
            return test.args[0] in self._carriers and truth != (test.name in _NEGATIONS)
        if (test.op, test.name) == (Op.UNARY, "not"):
            return self._is_empty(test.args[0], not truth)
        return index in self._carriers and not truth

    def _has_unknown(self, operands: tuple[int, ...]) -> bool:
        return not all(self._is_about_input(one) or self._is_literal(one) for one in operands)

    def _is_literal(self, index: int) -> bool:
        one = self._instructions[index]
        if one.op is Op.BUILD:
            return all(map(self._is_literal, one.args))
        return isinstance(self._code.meaning(index), Const)

    def _is_understood(self, call: int) -> bool:
        if name := self._code.library_name(call):
            behaviour = self._code.program.library.behaviour(name)
            if "." not in name or (behaviour and not behaviour.guessed):
                return True
        if (callee := self._code.callee(call)) and tests_only_the_joined_url(self._code.program, callee.unit):
            return True
        one = self._instructions[call]
        return one.op is Op.METHOD and one.name in _READ_BY_THE_SOLVER

    def _validates(self, index: int) -> bool:
        """A statement such as `validate(name)`, which objects by raising."""
        return (
            self._instructions[index].op in CALLS
            and index not in self._code.used
            and bool(_VALIDATES.search(called_name(self._code, index)))
            and self._is_about_input(index)
            and not is_known_to_return(self._code, index)
        )

    def _looks_up(self, index: int) -> bool:
        """A look-up that raises for an unknown key, as its name or the handler around it shows."""
        code, call = self._code, self._instructions[index]
        if call.op not in CALLS or index in self._steps or self._carriers.isdisjoint(call.args[1:]):
            return False
        name = called_name(code, index)
        if name.endswith("_or_404"):
            return True
        return (
            name != "get"
            and is_lookup(code, index)
            and not code.library_name(index)
            and self._is_caught(index)
        )

    def _is_caught(self, call: int) -> bool:
        """Whether the call stands in a `try` that has a handler, and no handler goes on to the last step."""
        block = self._blocks[self._code.block_of[call]]
        edges = [self._blocks[one] for one in block.predecessors]
        pending = [one.successors[1] for one in edges if self._instructions[one.body[-1]].op is Op.MAY_RAISE]
        for number in pending:
            if number not in self._dead_ends:
                pending += [one for one in self._blocks[number].successors if one not in pending]
        handled = [self._instructions[one].op for number in pending for one in self._blocks[number].body]
        return Op.CAUGHT in handled and self._code.block_of[self._end] not in pending

    def _must_take(self, edges: set[_Edge]) -> bool:
        """Whether the input needs one of these to get to the last step, or into a variable on the way."""
        reached, pending, taken = {0}, [0], set()
        for number in pending:
            for onward in () if number in self._dead_ends else self._blocks[number].successors:
                if (number, onward) in edges:
                    continue
                taken.add((number, onward))
                if onward not in reached:
                    reached.add(onward)
                    pending.append(onward)
        if self._code.block_of.get(self._end, 0) not in reached:
            return True
        return any(ways and taken.isdisjoint(ways) for ways in map(self._edges_into, self._chain))

    @cached_property
    def _dead_ends(self) -> set[int]:
        """The blocks with a call such as `abort(400)`."""
        calls = (index for index, one in enumerate(self._instructions) if one.op in CALLS)
        return {self._code.block_of[index] for index in calls if stops(self._code, index)}

    def _edges_into(self, value: int) -> list[_Edge]:
        if (phi := self._instructions[value]).op is not Op.PHI:
            return []
        number = self._code.block_of[value]
        sources = zip(self._blocks[number].predecessors, phi.args, strict=True)
        return [(source, number) for source, operand in sources if operand in self._chain]
