"""Runs a function once, in all worlds at a time. A loop is followed once round, so this proves nothing."""

from itertools import permutations

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.access.execution import calls, conditions, containers, decorators, members, responses
from lsp_server.engine.access.execution.frame import Call, Frame, Runner
from lsp_server.engine.access.execution.passage import Trace, passages_to
from lsp_server.engine.access.execution.summaries import Goal, Known, Mark, Summary
from lsp_server.engine.access.execution.values import (
    NOTHING,
    UNKNOWN,
    Function,
    Items,
    Tag,
    Value,
    an_object,
    constant,
    derived,
    joined,
    static,
)
from lsp_server.engine.access.execution.worlds import (
    ALL_PASS,
    ALL_STOP,
    EVERYONE,
    Passage,
    Passages,
    either,
    passages,
    passing,
    tells_callers_apart,
)
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import names
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.routes.mentions import written_callee, written_name
from lsp_server.engine.resolve.symbols import Class, Unit

DEPTH = 5
"""How many calls deep a handler or a guard is followed. It also ends recursion."""
_STORES = (Op.STORE_ATTRIBUTE, Op.STORE_ITEM, Op.STORE_CELL)
_LISTED_SIDES = {"in": 0, "==": 0, "not in": 1, "!=": 1}
_SILENT = frozenset((Op.BIND, Op.PARAMETER, Op.NEW_CELL, Op.FREE, Op.JUMP, Op.MAY_RAISE, Op.UNDEFINED))


@remembered(on_cycle=Summary())
def summarise(
    program: Program, callee: Function, arguments: tuple[Value, ...], known: Known, depth: int
) -> Summary:
    body = function(program, callee.unit)
    if body is None:
        return Summary()
    frame = Frame(program, callee, body, known, depth, RUNNER)
    frame.values[: len(arguments)] = arguments
    return _Run(frame).summary(known)


RUNNER = Runner(summarise, calls.invoke)


class _Run:
    def __init__(self, frame: Frame) -> None:
        self._frame, self._code, self._values = frame, frame.code, frame.values
        self._blocks = frame.body.blocks
        self._edges: dict[tuple[int, int], int] = {}
        self._worlds: list[int] = []
        self._loops: dict[int, bool] = {}
        self._cells: dict[int, Value] = {}
        self._returned: list[tuple[Value, int]] = []
        self._listing: set[tuple[int, int]] = set()
        """The edges on which the name of a field has been found in a list."""
        self._record_tests: dict[int, frozenset[str]] = {}
        self._returning = 0
        self._may_refuse = False

    def summary(self, known: Known) -> Summary:
        frame = self._frame
        for number, block in enumerate(self._blocks):
            frame.block = number
            frame.worlds = self._enter(number, block) if number else EVERYONE
            self._worlds.append(frame.worlds)
            for index in block.body:
                if not frame.worlds:
                    break
                if (one := self._code[index]).op not in _SILENT:
                    self._values[index] = self._value(index, one)
            if frame.worlds:
                self._leave(number, block)
        for number, inputs in self._record_tests.items():
            frame.tested |= inputs if any(map(self._refuses, self._blocks[number].successors)) else set()
        value = joined(self._returned) if self._returned else NOTHING
        return Summary(
            value,
            self._passages(value),
            frame.marks,
            tuple(frame.operations.items()),
            tuple(sorted(frame.tied.items())),
            frozenset(frame.tested),
            tuple(one for one in frame.known.items() if one not in known),
            frame.check,
            tuple(frame.calls.items()) if frame.function.is_handler else (),
            frozenset(frame.privileges),
            frozenset(frame.parts),
            frozenset(frame.asked),
        )

    def _passages(self, value: Value) -> tuple[Passages, ...]:
        frame = self._frame
        steps = [step for found in frame.steps.values() for step in found]
        has_view = any(step.view != ALL_STOP for step in steps)
        has_effect = any(step.effect != ALL_STOP for step in steps)
        is_plain = all(
            Passage.FORBIDDEN not in step.returns and len(set(step.returns)) == 1 for step in steps
        )
        if is_plain and not (
            frame.check or self._may_refuse or any(Passage.UNSURE in one.returns for one in steps)
        ):
            effect = either(step.effect for step in steps) if has_effect else ALL_STOP
            worlds = self._returning, value.when_true, value.when_false, EVERYONE * has_view
            found = [ALL_PASS if one == EVERYONE else passages(one, Passage.STOPPED) for one in worlds]
            return (
                *found,
                effect,
                either([effect, passages(value.truthy | value.when_false, Passage.STOPPED)]),
            )
        trace = Trace(
            frame.body, self._values, self._worlds, self._edges, frame.steps, frame.callees, self._loops
        )
        skipped = {Goal.VIEW: not has_view, Goal.EFFECT: not has_effect}
        if frame.function.is_handler:
            skipped = {goal: goal is not Goal.ANSWER for goal in Goal}
        return tuple([ALL_STOP if skipped.get(goal) else passages_to(goal, trace) for goal in Goal])

    def _enter(self, number: int, block: ir.Block) -> int:
        arriving = self._arriving(number)
        worlds = 0
        for one in arriving:
            worlds |= one
        taken = ((source, number) for source, one in zip(block.predecessors, arriving, strict=True) if one)
        self._frame.has_listed_field = bool(self._listing) and self._listing.issuperset(taken)
        if self._frame.has_listed_field:
            self._listing.update((number, successor) for successor in block.successors)
        for phi in block.phis if worlds else ():
            self._join(phi, arriving)
            if max(block.predecessors) >= number:
                # Later rounds may give it any truth.
                self._values[phi] = replace(
                    derived([self._values[phi]]), atoms=tuple(self._values[phi].selections)
                )
        return worlds

    def _leave(self, number: int, block: ir.Block) -> None:
        frame, last = self._frame, self._code[block.body[-1]]
        sides = [frame.worlds] * len(block.successors)
        if last.op is Op.BRANCH:
            test = self._values[last.args[0]]
            sides = [frame.worlds & test.when_true, frame.worlds & test.when_false]
            if self._code[last.args[0]].op is Op.HAS_NEXT:
                self._loops[number] = not test.when_false
            else:
                self._note_test(block.body[-1], test)
                self._note_field_test(number, self._code[last.args[0]])
        for successor, worlds in zip(block.successors, sides, strict=True):
            if worlds:
                self._edges[number, successor] = worlds
                if successor <= number:
                    self._go_round(successor, worlds)

    def _go_round(self, head: int, worlds: int) -> None:
        """What one round has made is there for the code after the loop."""
        block = self._blocks[head]
        if head in self._loops:
            leaving = head, block.successors[1]
            self._edges[leaving] = self._edges.get(leaving, 0) | worlds
        for phi in block.phis:
            self._join(phi, self._arriving(head))

    def _arriving(self, number: int) -> list[int]:
        """The worlds that come from each of the block's predecessors."""
        return [self._edges.get((source, number), 0) for source in self._blocks[number].predecessors]

    def _join(self, phi: int, arriving: list[int]) -> None:
        operands = (self._values[operand] for operand in self._code[phi].args)
        self._values[phi] = joined(list(zip(operands, arriving, strict=True)))

    def _note_test(self, index: int, test: Value) -> None:
        frame = self._frame
        if test.tags & Tag.CSRF_TOKEN:
            frame.marks |= Mark.CHECKS_CSRF
        if test.tags & Tag.CALLER or _tells_callers_apart(test):
            frame.note_check(index, test.tags)
        if test.tags & Tag.MATCHED:
            frame.tie(index, frozenset() if self._only_logs() else test.inputs)
        elif test.tags & Tag.STORED and test.tags & Tag.PRIVILEGE:
            frame.tested |= test.inputs
        elif test.tags & Tag.STORED and test.inputs and not self._tests_existence(self._code[index].args[0]):
            self._record_tests[frame.block] = test.inputs

    def _only_logs(self) -> bool:
        """Whether one side of this branch leaves a message, and then goes on as the other does."""
        for side, other in permutations(self._blocks[self._frame.block].successors):
            code = [self._code[index] for index in self._blocks[side].body]
            calls = [written_callee(self._code, one) for one in code if one.op in CALLS]
            if self._blocks[side].successors == (other,) and calls and not self._blocks[other].phis:
                return all(one.op not in _STORES for one in code) and all(
                    has_word("message_call", one) for one in calls
                )
        return False

    def _tests_existence(self, index: int) -> bool:
        one = self._code[index]
        is_with_none = one.op is Op.COMPARE and self._values[one.args[1]].constants == [None]
        return bool(self._values[one.args[0] if is_with_none else index].selections)

    def _refuses(self, number: int) -> bool:
        last = self._code[self._blocks[number].body[-1]]
        if last.op is Op.RAISE or any(not passing(one.returns) for one in self._frame.steps.get(number, ())):
            return True
        return last.op is Op.RETURN and bool(self._values[last.args[0]].tags & Tag.FORBIDDEN)

    def _note_field_test(self, number: int, test: ir.Instruction) -> None:
        is_test = test.op is Op.COMPARE or test.name in ("startswith", "endswith")
        if is_test and self._values[test.args[0]].tags & Tag.FIELD_NAME:
            self._frame.tests_fields = True
            if test.name in _LISTED_SIDES:
                self._listing.add((number, self._blocks[number].successors[_LISTED_SIDES[test.name]]))

    def _value(self, index: int, one: ir.Instruction) -> Value:
        frame, values = self._frame, self._values
        match one.op:
            case Op.CONSTANT:
                return constant(one.value)
            case Op.GLOBAL:
                return members.global_value(frame.program, frame.unit.path, one.name)
            case Op.ATTRIBUTE:
                return calls.read_attribute(frame, index, values[one.args[0]], one.name)
            case Op.METHOD:
                return calls.method_call(frame, self._call(index, one, one.name), values[one.args[0]])
            case Op.CALL:
                call = self._call(index, one, written_name(self._code[one.args[0]]))
                return calls.invoke(frame, call, values[one.args[0]])
            case Op.BRANCH:
                return NOTHING
            case Op.COMPARE:
                return conditions.compared(frame, index, one.name, values[one.args[0]], values[one.args[1]])
            case Op.UNARY if one.name == "not":
                return conditions.negated(values[one.args[0]])
            case Op.ITEM:
                return members.item(frame, index, values[one.args[0]], values[one.args[1]])
            case Op.BUILD:
                return containers.built(one, [values[part] for part in one.args])
            case Op.CONCAT | Op.BINARY:
                return containers.combined(frame, one, [values[part] for part in one.args])
            case Op.RETURN | Op.YIELD:
                return self._return(index, one, values[one.args[0]])
            case Op.RAISE if one.args:
                self._raise(one.args[0])
            case Op.STORE_ATTRIBUTE:
                members.store_attribute(frame, index, values[one.args[0]], one.name, values[one.args[1]])
            case Op.STORE_ITEM:
                self._store_item(index, one)
            case Op.HAS_NEXT:
                return containers.has_next(values[one.args[0]])
            case Op.ELEMENT:
                return members.element(values[one.args[0]])
            case Op.UNPACK:
                return members.at_position(values[one.args[0]], one.position)
            case Op.ENTER:
                return decorators.entered(frame, index, values[one.args[0]])
            case Op.SWALLOWS:
                return constant(False)
            case Op.IMPORT:
                meaning = names.imported(frame.program, frame.unit.path, one.name, one.value)
                return members.named(frame.program, meaning, written_name(one))
            case Op.STORE_CELL:
                earlier = self._cells.get(one.args[0], NOTHING)
                self._cells[one.args[0]] = joined([(values[one.args[1]], EVERYONE), (earlier, EVERYONE)])
            case Op.LOAD_CELL:
                return self._cell(one.args[0]) or static(frame.evaluator.value(index))
            case Op.FUNCTION:
                return self._function(one)
            case Op.CLASS:
                return an_object(0, (Class(Unit(frame.unit.path, one.name)),))
            case Op.DECORATE:
                return self._decorated(index, values[one.args[0]], values[one.args[1]])
        return derived(values[operand] for operand in one.args)

    def _call(self, index: int, one: ir.Instruction, name: str) -> Call:
        positional: list[Value] = []
        keywords, spread = [], []
        for label, operand in zip(one.labels, one.args[1:], strict=True):
            value = self._values[operand]
            if label == "*" and len(value.atoms) == 1 and isinstance(items := value.atoms[0], Items):
                positional += items.values
            elif label in ("*", "**"):
                spread.append((value, EVERYONE))
            elif label:
                keywords.append((label, value))
            else:
                positional.append(value)
        return Call(index, name, tuple(positional), tuple(keywords), joined(spread) if spread else None)

    def _return(self, index: int, one: ir.Instruction, value: Value) -> Value:
        frame = self._frame
        if denial := responses.of_text(value):
            value = self._values[one.args[0]] = denial
        if one.op is Op.RETURN:
            self._returning |= frame.worlds
        if (one.op is Op.YIELD) == frame.body.is_generator:
            self._returned.append((value, frame.worlds))
        self._may_refuse |= bool(value.tags & Tag.FORBIDDEN)
        if value.tags & Tag.CALLER and _tells_callers_apart(value):
            frame.note_check(index, value.tags)
        if frame.function.is_handler:
            for records in sorted(value.records):
                frame.operate("reveals", index, records)
        return UNKNOWN

    def _raise(self, index: int) -> None:
        # `raise PermissionDenied` makes no call that would say what it is.
        if has_word("forbidden", written_name(self._code[index])):
            self._values[index] = self._values[index].tagged(Tag.FORBIDDEN)
        self._may_refuse |= bool(self._values[index].tags & Tag.FORBIDDEN)

    def _store_item(self, index: int, one: ir.Instruction) -> None:
        container, key, value = (self._values[operand] for operand in one.args)
        if container.tags & Tag.SESSION:
            is_identity = any(has_word("session_key", text) for text in key.texts)
            self._frame.marks |= Mark.SIGNS_IN * is_identity
        elif container.tags & (Tag.REQUEST | Tag.CONTEXT) or container.tags & Tag.ENTRY:
            name = next(iter(key.texts), "")
            owner = an_object(Tag.CONTEXT)
            members.store_attribute(
                self._frame, index, owner, "=" * bool(container.tags & Tag.ENTRY) + name, value
            )
        elif not (container.tags & conditions.KEYED or container.refusal):
            is_fields = key.tags & Tag.FIELD_NAME and not self._frame.tests_fields
            self._values[one.args[0]] = derived([container, value]).tagged(Tag.FIELDS if is_fields else 0)

    def _cell(self, index: int) -> Value | None:
        cell, captured = self._code[index], self._frame.function.cells
        found = self._cells.get(index) or (
            captured[cell.position] if cell.op is Op.FREE and captured else None
        )
        return found if found is not NOTHING else None

    def _function(self, one: ir.Instruction) -> Value:
        frame = self._frame
        cells = tuple([self._cell(cell) or NOTHING for cell in one.args])
        is_view = any(cell.tags & Tag.VIEW for cell in cells)
        made = Function(Unit(frame.unit.path, one.name), frame.function.environment, cells)
        return an_object(Tag.VIEW * is_view | derived(cells).tags & Tag.CALLER, (made,))

    def _decorated(self, index: int, decorator: Value, definition: Value) -> Value:
        if not definition.tags & Tag.VIEW:
            return definition
        made = calls.invoke(self._frame, Call(index, "", (definition,)), decorator)
        return made if made.tags & Tag.VIEW else definition


def _tells_callers_apart(value: Value) -> bool:
    return tells_callers_apart(value.when_true) or tells_callers_apart(value.when_false)
