"""The state of one run of a function."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.access.execution.passage import Step
from lsp_server.engine.access.execution.summaries import Goal, Known, Mark, Operation, Summary, Verb
from lsp_server.engine.access.execution.values import NOTHING, Function, Selection, Tag, Value, derived
from lsp_server.engine.access.execution.worlds import (
    ALL_ACTED,
    ALL_PASS,
    ALL_STOP,
    EVERYONE,
    Passages,
    passing,
)
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.endpoints import Place
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.symbols import Unit


class Runner(NamedTuple):
    """The two functions that all of this package's recursion goes through."""

    summarise: Callable[[Program, Function, tuple[Value, ...], Known, int], Summary]
    invoke: Callable[["Frame", "Call", Value], Value]

    def summary(
        self,
        program: Program,
        callee: Function,
        arguments: tuple[Value, ...],
        known: dict[str, Value],
        depth: int,
    ) -> Summary:
        """It is told only what it asks for, so that most callers share one run."""
        told: Known = ()
        while True:
            found = self.summarise(program, callee, arguments, told, depth)
            more = tuple(one for one in known.items() if one[0] in found.asked and one not in told)
            if not more:
                return found
            told += more


class Call(NamedTuple):
    at: int
    """The instruction."""
    name: str
    """The callee's last name, as it is written."""
    positional: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()
    spread: Value | None = None
    """What `*` and `**` pass."""
    receiver: Value | None = None

    @property
    def arguments(self) -> list[Value]:
        spread = [self.spread] if self.spread else []
        return [*self.positional, *(value for _, value in self.keywords), *spread]

    @property
    def operands(self) -> list[Value]:
        return [self.receiver, *self.arguments] if self.receiver else self.arguments

    def keyword(self, *names: str) -> Value | None:
        return next((value for name, value in self.keywords if name in names), None)


class Frame:
    def __init__(
        self,
        program: Program,
        function: Function,
        body: ir.Function,
        known: Known,
        depth: int,
        runner: Runner,
    ) -> None:
        self.program, self.function, self.unit = program, function, function.unit
        self.body, self.code = body, body.instructions
        self.runner, self.depth = runner, depth
        """How many more calls are followed."""
        self.values = [NOTHING] * len(self.code)
        self.block, self.worlds = 0, EVERYONE
        """Where the run is, and the worlds that get there."""
        self.known = dict(known)
        self.asked: set[str] = set()
        self.steps: dict[int, list[Step]] = {}
        self.callees: dict[int, Summary] = {}
        self.marks = 0
        self.operations: dict[Operation, int] = {}
        self.tied: dict[str, Place] = {}
        self.tested: set[str] = set()
        self.counted: set[Selection] = set()
        """The records of which only a counter has been changed."""
        self.tests_fields = False
        self.has_listed_field = False
        """Every way here finds the name of a field in a list."""
        self.check: Place | None = None
        self.calls: dict[Place, int] = {}
        self.privileges: set[str] = set()
        self.parts: set[str] = set()

    @cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.program, self.unit, self.function.environment)

    @cached_property
    def used(self) -> set[int]:
        return {operand for one in self.code for operand in one.args}

    def recall(self, name: str) -> Value | None:
        self.asked.add(name)
        return self.known.get(name)

    def invoke(self, call: Call, callee: Value) -> Value:
        return self.runner.invoke(self, call, callee)

    def step(
        self, returns: Passages = ALL_PASS, view: Passages = ALL_STOP, effect: Passages = ALL_STOP
    ) -> None:
        if (step := Step(returns, view, effect)) != _PLAIN:
            steps = self.steps.setdefault(self.block, [])
            steps += [step] * (steps[-1:] != [step])
            self.worlds &= passing(returns)

    def absorb(self, index: int, summary: Summary) -> None:
        """Takes over what a callee does."""
        self.callees[index] = summary
        self.marks |= summary.marks
        for operation, worlds in summary.operations:
            if worlds & self.worlds:
                self.operations[operation] = self.operations.get(operation, 0) | worlds & self.worlds
                self.calls.setdefault(operation.place, index)
                if operation.selection and operation.selection.place[0] != self.unit:
                    self.calls.setdefault(operation.selection.place, index)
        for name, place in summary.tied:
            self.tied.setdefault(name, place)
        self.tested |= summary.tested
        self.privileges |= summary.privileges
        self.parts |= summary.parts
        self.asked |= summary.asked
        self.known.update(summary.known)
        reaching = summary.passages
        if summary.check:
            self.check = self.check or (self.unit, index)
        self.step(reaching[Goal.RETURN], reaching[Goal.VIEW], reaching[Goal.EFFECT])

    def refuse(self, index: int, returns: Passages, tags: int) -> None:
        """An instruction that only some callers get past. `tags` are those of what it goes by."""
        self.note_check(index, tags)
        self.step(returns)

    def note_check(self, index: int, tags: int) -> None:
        self.check = self.check or (self.unit, index)
        self.marks |= Mark.CHECKS_COOKIE if tags & Tag.COOKIE else 0

    def note_callee(self, name: str) -> None:
        self.marks |= Mark.SIGNS_IN * has_word("signs_in", name) | Mark.VERIFIES * has_word("verifies", name)

    def tie(self, index: int, inputs: frozenset[str]) -> None:
        for name in sorted(inputs):
            self.tied.setdefault(name, (self.unit, index))

    def operate(self, verb: Verb, index: int, selection: Selection | None, *operands: Value) -> None:
        tags = derived(operands).tags
        is_own = bool(operands and selection is None and operands[0].tags & Tag.IDENTITY)
        is_filtered = verb == "assigns" and (
            self.tests_fields or any(one.tags & Tag.FILTERED for one in operands)
        )
        operation = Operation(
            verb, selection, (self.unit, index), bool(tags & Tag.INPUT), is_own, is_filtered
        )
        self.operations[operation] = self.operations.get(operation, 0) | self.worlds
        if verb not in ("reads", "reveals"):
            # A guard may well write something about the caller before it refuses.
            self.step(effect=ALL_PASS if operation.is_aimed and not tags & Tag.CALLER else ALL_ACTED)


def outermost(program: Program, known: Known, depth: int, runner: Runner) -> Frame:
    """Stands for the framework, which makes one call, at instruction 0."""
    return Frame(program, Function(FRAMEWORK), _FRAMEWORK_BODY, known, depth, runner)


FRAMEWORK = Unit("", "")
_FRAMEWORK_BODY = ir.Function("", "module", None, [], [ir.Instruction(ir.Op.UNKNOWN, (0,))], [])
_PLAIN = Step(ALL_PASS)
