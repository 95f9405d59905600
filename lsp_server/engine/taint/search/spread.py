"""Solves the functions where input starts, then whatever mentions something that turned out to give input.

Some facts span the whole program: what holds input between calls, and what returns it. Solving assumes them
and finds them, so it is repeated until the two agree.
"""

import operator
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from lsp_server.engine.ir.memo import Answers, History
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import OutOfTime, Program, listed
from lsp_server.engine.resolve.symbols import Unit, Variable
from lsp_server.engine.taint.flow import solver, strings
from lsp_server.engine.taint.flow.containers import METHODS as CONTAINER_METHODS
from lsp_server.engine.taint.flow.results import SIZES, Solution
from lsp_server.engine.taint.flow.taint import Home, Shared, Status, is_as_harmful
from lsp_server.engine.taint.search.assumptions import Assumptions, Facts
from lsp_server.engine.taint.search.closures import Closures, Solutions
from lsp_server.engine.taint.search.loudness import Gift, gifts
from lsp_server.engine.taint.search.paths import Paths, find_paths
from lsp_server.engine.taint.search.survey import Survey, survey

MAX_ROUNDS = 24
MAX_NAMESAKES = 6


@dataclass
class Outcome:
    solutions: Solutions = field(default_factory=dict)
    telling: Solutions = field(default_factory=dict)
    """Those of them that have more to say than a summary."""
    paths: Paths = field(default_factory=Paths)
    is_settled: bool = False
    is_out_of_time: bool = False


class Spread:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._assumptions = Assumptions()
        self._history = History(solver.solve, on_reuse=lambda key: program.newly_solved.add(key))
        self._consulted: set[Hashable] = set()
        self._gifts: dict[Unit, tuple[Solution, dict[str, Gift]]] = {}
        self._searched: tuple[list[Solution], Paths] = ([], Paths())
        self._closures = Closures(program)
        self._survey_of = Answers(program, survey)
        self._surveys: dict[str, Survey] = {}
        self._mentioners: dict[Hashable, set[Unit]] = defaultdict(set)

    def run(self, routes: Mapping[Hashable, object]) -> Outcome:
        program = self._program
        self._refresh_surveys()
        given: Facts = dict(routes)
        functions = sum(program.function_counts.values())
        given["size", None] = sum(functions > size for size in SIZES)
        for key, value in given.items():
            program.learn(key, value)
        while (outcome := self._rounds(given)) is None:
            self._assumptions = Assumptions()
            program.assume(given)
        if not outcome.is_out_of_time:
            self._end_run()
        return outcome

    def _end_run(self) -> None:
        """A program whose rounds went in a circle will start from nothing again, and repeat most of them."""
        if self._assumptions.only_adds:
            self._history.age()
        elif self._assumptions.is_from_nothing:
            self._history.clear()
        self._program.memo.history = None
        self._assumptions.end_run()

    def _rounds(self, given: Facts) -> Outcome | None:
        """None where only a run from no facts is sure to end as a cold one does."""
        program, outcome = self._program, Outcome()
        program.memo.history = self._history if self._assumptions.is_from_nothing else None
        for _ in range(MAX_ROUNDS):
            outcome, facts = Outcome(), dict(given)
            assumed, disturbances = dict(program.facts), program.memo.disturbances
            self._consulted = set()
            try:
                self._solve_all(outcome.solutions, facts)
            except OutOfTime:
                outcome.is_out_of_time = True
            outcome.telling = {key: one for key, one in outcome.solutions.items() if one.is_telling}
            outcome.paths = self._paths(outcome.telling)
            if outcome.is_out_of_time:
                break
            if not self._assumptions.follow(facts | _lasting_facts(outcome)):
                return None
            program.assume(self._assumptions.facts)
            changed = {
                key
                for key in assumed.keys() | program.facts.keys()
                if assumed.get(key) != program.facts.get(key)
            }
            matters = any(
                key in self._consulted or key[0] == "shared" for key in changed if isinstance(key, tuple)
            )
            if not matters and program.memo.disturbances == disturbances:
                outcome.is_settled = True
                break
        return outcome

    def _paths(self, solutions: Solutions) -> Paths:
        """Most edits change no flow, and then no path."""
        flowing = {key: solution for key, solution in solutions.items() if solution.outputs.flows}
        before, paths = self._searched
        is_same = len(before) == len(flowing) and all(map(operator.is_, before, flowing.values()))
        if not (is_same and paths.still_holds(self._program)):
            paths = find_paths(self._program, flowing)
        self._searched = (list(flowing.values()), paths)
        return paths

    def _refresh_surveys(self) -> None:
        program = self._program
        for done, path in enumerate([*self._surveys.keys() - program.modules.keys(), *program.python_files]):
            old = self._surveys.get(path)
            new = self._survey_of(path) if path in program.modules else None
            if new is old:
                continue
            for key, units in old.mentions.items() if old else ():
                self._mentioners[key].difference_update(units)
                if not self._mentioners[key]:
                    del self._mentioners[key]
            for key, units in new.mentions.items() if new else ():
                self._mentioners[key].update(units)
            if new:
                self._surveys[path] = new
            else:
                del self._surveys[path]
            if done % 64 == 0:
                program.reporter.checkpoint()

    def _solve_all(self, solutions: Solutions, facts: Facts) -> None:
        program, generic = self._program, solver.generic(self._program)
        roots = {unit for found in self._surveys.values() for unit in found.notable}
        for key, value in program.facts.items():
            roots.update(self._stirred_by(key, value))
        pending = sorted(roots)
        try:
            for done, unit in enumerate(pending):
                if done % 32 == 0:
                    program.reporter.progress("Following data", done, len(pending))
                solution = solver.solve(program, unit, generic)
                assert solution is not None
                solutions |= self._closures.of((unit, generic), solution)
                for key in self._loud_keys(unit, solution, facts):
                    more = self._mentioners.get(key, set()) - roots
                    roots |= more
                    pending += sorted(more)
            self._gifts = {unit: known for unit, known in self._gifts.items() if unit in roots}
            self._closures.end_round(roots)
        finally:
            program.reporter.progress("Following data", len(pending), len(pending))

    def _stirred_by(self, key: Any, value: Any) -> Iterable[Unit]:
        """The functions that a fact from the round before makes worth solving."""
        if key[0] != "shared":
            return ()
        _, owner, of_instances = key
        names = {shared.home.path[0] for shared in value}
        if of_instances:
            readers = {unit for name in names for unit in self._mentioners.get(name, ())}
            return readers.intersection(self._with_methods(owner)) | self._mentioners.get(owner, set())
        return [unit for name in names for unit in self._mentioners.get(Variable(owner, name), ())]

    def _with_methods(self, unit: Unit) -> list[Unit]:
        module, body = self._program.modules.get(unit.path), self._program.peek(unit)
        if module is None or body is None:
            return []
        if body.kind != "class":
            return [unit]
        return [Unit(unit.path, key) for key, inner in module.functions.items() if inner.parent == unit.name]

    def _loud_keys(self, unit: Unit, solution: Solution, facts: Facts) -> list[Hashable]:
        """What to follow up, now that `unit` is solved. Notes in `facts` what the solver should know."""
        program = self._program
        body = program.peek(unit)
        if body is None:
            return []
        is_body = body.kind in ("module", "class")
        is_given_request = not program.library.request_parameters.keys().isdisjoint(
            [one.name for one in body.parameters]
        )
        if self._gifts.get(unit, (None,))[0] is not solution:
            self._gifts[unit] = (
                solution,
                gifts(program, solution, is_body=is_body, is_given_request=is_given_request),
            )
        loud = [name for name, gift in self._gifts[unit][1].items() if self._is_loud(gift)]
        if is_body:
            return [Variable(unit, name) for name in loud]
        keys: list[Hashable] = []
        parent = Unit(unit.path, body.parent or "")
        if body.free and solution.outputs.passes_input_on:
            # A wrapper that reads input: whatever it decorates may receive it.
            _note(program, facts, ("reads", unit))
            while parent.name and (outer := program.peek(parent)) and outer.kind != "class":
                keys.append(parent)
                parent = Unit(unit.path, outer.parent or "")
        if not loud:
            return keys
        _note(program, facts, ("loud", unit))
        keys.append(unit)
        if owner := classes.class_of_method(program, unit, body):
            name = unit.short_name
            for heir in () if is_given_request else (owner, *classes.descendants(program, owner)):
                _note(program, facts, ("holds", heir))
                keys.append(heir)
            if len(listed(program, "method", name)) <= MAX_NAMESAKES and name not in _COMMON_METHODS:
                _note(program, facts, ("loud", name))
                keys.append(name)
        return keys

    def _is_loud(self, gift: Gift) -> bool:
        self._consulted.update(gift.loud_if)
        return gift.is_loud or any(key in self._program.facts for key in gift.loud_if)


_COMMON_METHODS = CONTAINER_METHODS | strings.METHODS | {"__init__", "__call__"}


def _note(program: Program, facts: Facts, key: Hashable) -> None:
    facts[key] = True
    program.learn(key, True)


def _most_harmful(places: Iterable[Shared]) -> list[Shared]:
    """What is safer than something else in the same place adds no claim, and would crowd out what does."""
    held: dict[Home, list[Status]] = defaultdict(list)
    for place in places:
        held[place.home].append(place.status)
    return [
        Shared(home, status)
        for home, statuses in held.items()
        for status in statuses
        if not any(other != status and is_as_harmful(other, status) for other in statuses)
    ]


def _lasting_facts(outcome: Outcome) -> Facts:
    facts: Facts = {}
    shared: dict[Hashable, list[Shared]] = defaultdict(list)
    for place in _most_harmful(outcome.paths.shared):
        shared["shared", place.home.owner, place.home.of_instances].append(place)
    facts.update({key: tuple(sorted(places, key=repr)) for key, places in shared.items()})
    return facts
