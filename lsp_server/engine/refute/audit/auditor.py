"""Drops the paths that no run can take, and gives an example for the rest.

Each function on a path is judged alone. A flow is dropped only if no run at all brings anything but
literals to where it ends, so the other routes that the solver merged into it are ruled out with it.
A claim is refuted only if that holds at the sink itself, since values that we do not follow may reach it.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby

from lsp_server.contracts.grades import Basis
from lsp_server.contracts.spans import Span
from lsp_server.engine.checks.nulls import none_origins
from lsp_server.engine.checks.observations import Observation
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.generators import keeps_a_generator
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.models.loading import choices
from lsp_server.engine.refute.audit.formula import Answer, Runs
from lsp_server.engine.refute.audit.terms import Formula
from lsp_server.engine.resolve.code import CALLS, Code
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Class, Func, Lib, Namespace, Unit
from lsp_server.engine.taint.domain.results import CalleeInput, Flow, Hit, Key, Store
from lsp_server.engine.taint.domain.taint import PASSED, Source, Taint
from lsp_server.engine.taint.search.paths import Path, find_paths
from lsp_server.engine.taint.search.reachability import Reach, Search
from lsp_server.engine.taint.search.segments import Filter

_Leg = tuple[Unit, int, tuple[int, ...], int | None]
"""A function, the instruction where data leaves it, the operands that may carry it, and its source there."""

_ASSUMED = (
    "no object redefines comparison with a literal",
    "nothing else fills or empties an argument between two tests of it",
)
_OTHER_VALUES = "what else reaches the sink: Z3 rules out the paths shown, but not every other value"
_LONGEST_QUOTE = 60


class Auditor:
    """For one run of the analysis."""

    def __init__(self, program: Program, texts: Texts) -> None:
        self._program, self._texts = program, texts
        self._runs: dict[Unit, Runs] = {}
        self._verdicts: dict[_Leg, bool | None] = {}
        self._legs: dict[tuple[Unit, int], list[_Leg]] = {}
        self._feasible: set[tuple[int, Span]] = set()

    def sift(self, search: Search, reach: Reach, paths: list[Path]) -> list[Path]:
        """The feasible paths; and for a sink that has none, those that it had, for `review` to refute."""
        feasible = paths
        asked: set[tuple[Unit, int]] = set()
        while ends := {end for path in feasible for end in _ends(path)} - asked:
            asked |= ends
            feasible = find_paths(search.run(Filter(partial(self._may_be_taken, asked, reach))))
        self._feasible = {self._sink(path) for path in feasible}
        return feasible + [path for path in paths if self._sink(path) not in self._feasible]

    def review(self, finding: Finding, paths: list[Path]) -> Finding:
        if self._sink(paths[0]) not in self._feasible:
            return self._without_a_path(finding, [path.hit for path in paths])
        answers = []
        for end in _ends(paths[0]):
            leg = next((leg for leg in self._legs.get(end, ()) if self._verdicts[leg] is not False), None)
            if leg and self._verdicts[leg]:
                answers.append((leg[0], self._runs[leg[0]].example(self._goals(leg), leg[1])))
            elif leg:
                answers.append((leg[0], Answer(None)))
        return self._illustrated(finding, answers)

    def review_null(self, finding: Finding, observations: list[Observation]) -> Finding:
        blocked = []
        for observation in observations:
            answers = [
                (note, self._example_of_none(note.unit, note.instruction, note.carries, position > 0))
                for position, note in enumerate(note for note in observation.path if note.carries is not None)
                if note.carries is not None
            ]
            impossible = [note[:2] for note, answer in answers if answer.is_possible is False]
            if not impossible:
                return self._illustrated(finding, [(note.unit, answer) for note, answer in answers])
            blocked += impossible
        return self._refuted(finding, "None", blocked)

    def _without_a_path(self, finding: Finding, hits: list[Hit]) -> Finding:
        legs = [(hit.unit, hit.index, _carriers(self._code(hit.unit), hit.index, hit), None) for hit in hits]
        if all(self._is_possible(leg) is False for leg in legs):
            return self._refuted(finding, "input", [leg[:2] for leg in legs])
        basis = Basis.INFERRED if finding.basis is Basis.PROVEN else finding.basis
        return replace(finding, basis=basis, unknowns=(*finding.unknowns, _OTHER_VALUES))

    def _example_of_none(self, unit: Unit, index: int, value: int, is_called: bool) -> Answer:
        try:
            runs = self._runs_of(unit)
            origins = none_origins(self._code(unit), value, from_callers=is_called)
            return runs.example(
                [runs.reaches(index), runs.is_none(value), runs.comes_from(value, origins)], index
            )
        except RecursionError:
            return Answer(None)

    def _sink(self, path: Path) -> tuple[int, Span]:
        return path.hit.bit, self._program.span(path.hit.unit, path.hit.index)

    def _code(self, unit: Unit) -> Code:
        return Code(self._program, unit, self._program.modules[unit.path].functions[unit.name])

    def _runs_of(self, unit: Unit) -> Runs:
        if unit not in self._runs:
            self._program.reporter.checkpoint()
            self._runs[unit] = Runs(self._code(unit))
        return self._runs[unit]

    def _may_be_taken(self, asked: set[tuple[Unit, int]], reach: Reach, key: Key, flow: Flow) -> bool:
        taint, target = flow
        if isinstance(target, Store) or (end := _end_of(taint, target)) not in asked or end[0] != key.unit:
            return True
        return self._is_possible(self._leg(end, taint, target, reach)) is not False

    def _leg(self, end: tuple[Unit, int], taint: Taint, target: Hit | CalleeInput, reach: Reach) -> _Leg:
        unit, index = end
        origin = taint.origin
        is_own = isinstance(origin, Source) and origin.unit == unit and not _is_recursive(unit, reach)
        return (
            unit,
            index,
            _carriers(self._code(unit), index, target),
            origin.index if isinstance(origin, Source) and is_own else None,
        )

    def _is_possible(self, leg: _Leg) -> bool | None:
        unit = leg[0]
        if self._program.modules[unit.path].functions[""].kind != "module":
            return True  # A page's operators are not Python's.
        if keeps_a_generator(self._code(unit).body):
            return True
        if leg not in self._verdicts:
            try:
                self._verdicts[leg] = self._runs_of(unit).is_possible(self._goals(leg))
            except RecursionError:
                self._verdicts[leg] = None
            self._legs.setdefault(leg[:2], []).append(leg)
        return self._verdicts[leg]

    def _goals(self, leg: _Leg) -> list[Formula]:
        unit, index, carriers, source = leg
        runs = self._runs[unit]
        goals = [runs.reaches(index)]
        if carriers and source != index:
            goals.append(runs.may_hold_input(carriers))
        if source is not None and not runs.is_in_loop(source):
            goals.append(runs.reaches(source))
        return goals

    def _refuted(self, finding: Finding, what: str, places: Iterable[tuple[Unit, int]]) -> Finding:
        spans = sorted({self._program.span(*place) for place in places})
        lines = ", ".join(dict.fromkeys(f"{span.file_path}:{span.start_line}" for span in spans))
        proof = f"Z3 shows that the conditions under which {what} would reach {lines} cannot all hold"
        return replace(finding, refutation=proof, assumptions=_ASSUMED)

    def _illustrated(self, finding: Finding, answers: list[tuple[Unit, Answer]]) -> Finding:
        if any(answer.is_possible is None for _, answer in answers):
            gave_up = "whether the path can be taken: Z3 reached its limit, or cannot do their arithmetic"
            return replace(finding, unknowns=(*finding.unknowns, gave_up))
        examples = []
        for unit, group in groupby(answers, key=lambda pair: pair[0]):
            inputs = dict(pair for _, answer in group for pair in answer.inputs)
            if inputs:
                values = ", ".join(f"`{self._name(unit, index)}` {value}" for index, value in inputs.items())
                examples.append(f"in {unit.name or unit.path}, {values}")
        example = "; ".join(examples) or "any input"
        kept = (one for one in finding.assumptions if "branches on the path" not in one)
        return replace(finding, assumptions=(*kept, f"a satisfying input, from Z3: {example}"))

    def _name(self, unit: Unit, index: int) -> str:
        code = self._code(unit)
        is_phi = code.instructions[index].op is Op.PHI
        name = code.variable_name(index) or (
            "" if is_phi else " ".join(self._texts.at(self._program.span(unit, index)).split())
        )
        return name if len(name) <= _LONGEST_QUOTE else f"{name[: _LONGEST_QUOTE - 3]}..."


def _ends(path: Path) -> list[tuple[Unit, int]]:
    """The places at which it may leave a function: each step, and the sink."""
    return list(
        dict.fromkeys([*((step.unit, step.index) for step in path.steps), (path.hit.unit, path.hit.index)])
    )


def _end_of(taint: Taint, target: Hit | CalleeInput) -> tuple[Unit, int]:
    """The sink, or the call. A call that stands nowhere in the code ends at no instruction."""
    if isinstance(target, Hit):
        return target.unit, target.index
    call = next((step for step in reversed(taint.trace) if step.note.startswith(PASSED)), None)
    return (call.unit, call.index) if call else (target.callee.unit, -1)


def _is_recursive(unit: Unit, reach: Reach) -> bool:
    """If so, input that it reads can come from another of its runs."""
    pending = [key for key in reach.outlines if key.unit == unit and key.context.caller != "anyone"]
    seen: set[Key] = set()
    while pending:
        outline = reach.outlines.get(pending.pop())
        fresh = [key for key in (outline.callees if outline else ()) if key not in seen]
        seen.update(fresh)
        pending += fresh
    return any(callee == unit for callee, _ in seen)


def _carriers(code: Code, index: int, target: Hit | CalleeInput) -> tuple[int, ...]:
    """The operands that may bring the data. Empty where it may come some other way."""
    instruction = code.instructions[index]
    if instruction.op not in CALLS:
        return instruction.args if instruction.op is Op.RETURN and isinstance(target, Hit) else ()
    first, *arguments = instruction.args
    if isinstance(target, CalleeInput):
        callee = code.callee(index)
        is_plain = callee is not None and callee.unit == target.callee.unit and not callee.head.free
        is_static = is_plain and isinstance(code.meaning(first), Func | Namespace | Class)
        # A default that is left to stand may hold input.
        takes_all = callee is not None and len(arguments) + callee.takes_receiver >= len(
            callee.head.parameters
        )
        return tuple(arguments) if is_static and takes_all else ()
    called = code.called(index)
    is_direct = called == Lib(target.name) or (
        instruction.name and target.name.endswith(f".{instruction.name}")
    )
    rows = code.program.library.behaviour(target.name)
    if not is_direct or rows is None or {"*", "**"}.intersection(instruction.labels):
        return ()
    wanted = {one for sink, bit in rows.sinks if bit & target.bit for one in choices(sink.argument)}
    # These rows name the first of several arguments that matter.
    is_formatted = rows.call is not None and rows.call.primitive == "format_markup"
    if is_formatted or any(sink.part == "arguments" for sink, _ in rows.sinks):
        wanted.add("*")
    if wanted & {"*", "self"}:
        return (first, *arguments) if "self" in wanted else tuple(arguments)
    labelled = enumerate(zip(instruction.labels, arguments, strict=True))
    return tuple(value for position, (label, value) in labelled if (label or position) in wanted)
