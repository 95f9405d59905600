"""Where None comes from, what functions do with it, and the claims that follow."""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from lsp_server.contracts.grades import Basis, Severity
from lsp_server.contracts.spans import PathStep
from lsp_server.engine import ir
from lsp_server.engine.checks.conditions import (
    NONE,
    Fact,
    Term,
    fails_several_cases,
    is_none,
    leaves,
    look_up,
    misses_fixed_key,
    selects_by_field,
    substituted,
    subterms,
    term_of,
    truth_of,
    type_tested_by,
)
from lsp_server.engine.checks.none_paths import NonePaths, Way
from lsp_server.engine.checks.none_uses import (
    all_dereferences,
    describe_use,
    is_expected_to_fail,
    may_dereference,
)
from lsp_server.engine.checks.observations import Note, Observation
from lsp_server.engine.checks.reporting import Reporting
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import CALLS, Callee, Code, code_of
from lsp_server.engine.resolve.exits import DEPTH, is_known_to_return
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Const, Unit, const
from lsp_server.workspace.roles import is_production

_MOST_WAYS = 4
_MOST_PATHS = 4
_WITH_DEFAULT = {"get": 2, "getenv": 2, "pop": 2, "next": 2, "getattr": 3}
"""Functions that return the argument at this position, counted from 1, when they find nothing."""
_PARSER = re.compile(r"(int|float|len)$|(re|json|base64)\.")
_GATE = re.compile(r"(auth|login|require|permission|_only)\w*$")
_NONE = ir.Expression("literal")
_OTHER_KIND_OF_DATA = "whether this caller ever passes the kind of data that gives None"
"""A caller mostly knows which kinds it has, so such a claim is only `heuristic`."""
_COMPUTED = frozenset((Op.PHI, *CALLS))


@remembered()
def null_dereferences(program: Program, unit: Unit) -> tuple[Observation, ...]:
    code = code_of(program, unit)
    if code is None or not may_dereference(code):
        return ()
    defaults = _optional_parameters(code)
    suspects = code.compared_with_none | defaults
    suspects.update(
        index
        for index, one in enumerate(code.instructions)
        if one.op in _COMPUTED or (one.op is Op.CONSTANT and one.value is None)
    )
    return tuple(
        Observation(
            Basis.HEURISTIC
            if unknown == _OTHER_KIND_OF_DATA
            else Basis.INFERRED
            if unknown
            else Basis.PROVEN,
            f"{f'`{name}`' if name else 'This value'} can be None when {way.path[-1].text}",
            way.path,
            ("the branches on the path can all be taken in one run",),
            (unknown,) if unknown else (),
        )
        for way, name in _failures(code, suspects, _Origins(code, DEPTH, defaults=defaults), DEPTH)
        for unknown in [way.unknown or _doubt_about_cases(way.conditions) or _doubt_about_search(way)]
    )


def report(reporting: Reporting, observations: list[Observation]) -> Iterator[Finding]:
    for span, group in reporting.by_place(observations).items():
        if not (reporting.program.options.only or is_production(span.file_path)) and _is_expected(group):
            continue
        finding = reporting.of_observation("null_deref", group[0], span)
        paths = (tuple(PathStep(reporting.span(note), note.text) for note in one.path) for one in group)
        # That a look-up can fail is often known, and accepted.
        severity = finding.severity if finding.basis is Basis.PROVEN else Severity.LOW
        finding = replace(finding, paths=tuple(dict.fromkeys(paths))[:_MOST_PATHS], severity=severity)
        yield reporting.review(finding, group) if reporting.review else finding


def _is_expected(group: list[Observation]) -> bool:
    """A test that uses what a function gives it means to fail if that is None."""
    return group[0].basis is not Basis.PROVEN or all(one.path[0].unit != one.path[-1].unit for one in group)


def none_origins(code: Code, value: int, *, from_callers: bool) -> set[int]:
    """Of the instructions that the value may come from, those that can yield None or are tested for it."""
    arguments = range(len(code.body.parameters) if from_callers else 0)
    origins = _Origins(code, DEPTH, _optional_parameters(code), arguments)
    return {
        index for index in code.through_phis({value}) if index in code.compared_with_none or origins(index)
    }


def _optional_parameters(code: Code) -> set[int]:
    """Those that default to None. A method often has such a default only to match its base class."""
    if code.body.parameters and code.body.parameters[0].name in ("self", "cls"):
        return set()
    return {position for position, one in enumerate(code.body.parameters) if one.default == _NONE}


def _failures(
    code: Code, suspects: Container[int], origins: "_Origins", depth: int
) -> Iterator[tuple[Way, str]]:
    """How one of the suspects is dereferenced, here or in a callee, with the name that it has there."""
    uses = all_dereferences(code, suspects)
    passed = [
        (index, value)
        for index, instruction in enumerate(code.instructions if depth else ())
        if instruction.op in CALLS
        for value in instruction.args[1:]
        if value in suspects
    ]
    if not (uses or passed):
        return
    paths = NonePaths(code, {value for _, value in uses + passed}, origins)
    for index, value in uses if paths.maybe else ():
        if paths.maybe.at(index, value) and not is_expected_to_fail(code, index):
            use = Note(code.unit, index, describe_use(code, index, value), value)
            for way in _best(paths.ways_to(index, value)):
                # Joining a look-up's result to text is too common to report on a mere chance.
                if not (way.is_from_library and code.instructions[index].op is Op.BINARY):
                    yield way._replace(path=(*way.path, use)), code.variable_name(value)
    for index, value in passed if paths.maybe else ():
        if paths.maybe.at(index, value) and not is_expected_to_fail(code, index):
            yield from _failures_in_callee(code, paths, index, value, depth)


def _failures_in_callee(
    code: Code, paths: NonePaths, index: int, value: int, depth: int
) -> Iterator[tuple[Way, str]]:
    callee = code.callee(index)
    arguments = code.arguments(index, callee) if callee else None
    if callee is None or arguments is None:
        return
    note = Note(code.unit, index, f"it is passed to `{callee.unit.short_name}`", value)
    for position in (position for position, given in arguments.items() if given == value):
        for inner, name in _failures_given_none(code.program, callee.unit, position, depth - 1):
            conditions = _at_call(code, index, callee, inner, position)
            for way in _best(paths.ways_to(index, value, conditions)) if conditions is not None else ():
                path = (*way.path, note, *inner.path[1:])
                yield way._replace(path=path, unknown=way.unknown or inner.unknown), name


@remembered()
def _failures_given_none(
    program: Program, unit: Unit, position: int, depth: int
) -> tuple[tuple[Way, str], ...]:
    code = code_of(program, unit)
    if code is None:
        return ()
    suspects = {position, *(phi for block in code.body.blocks for phi in block.phis)}
    failures = _failures(code, suspects, _Origins(code, 0, arguments={position}, only_arguments=True), depth)
    return tuple(islice((one for one in failures if one[0].parameter == position), _MOST_WAYS))


@remembered()
def _none_returns(program: Program, unit: Unit, depth: int) -> tuple[Way, ...]:
    code = code_of(program, unit)
    if code is None or _is_stub(code):
        return ()
    returns = [(index, one.args[0]) for index, one in enumerate(code.instructions) if one.op is Op.RETURN]
    origins = _Origins(code, depth, arguments=range(len(code.body.parameters)))
    paths = NonePaths(code, {value for _, value in returns}, origins)
    return tuple(islice((way for index, value in returns for way in paths.ways_to(index, value)), _MOST_WAYS))


def _is_stub(code: Code) -> bool:
    """An empty body stands for one that is written elsewhere."""
    written = code.instructions[len(code.body.parameters) : -2]
    return code.instructions[-1].name == "implicit" and all(one.op is Op.UNKNOWN for one in written)


def _best(ways: Iterator[Way]) -> list[Way]:
    return sorted(ways, key=lambda way: (way.parameter is None, bool(way.unknown), -len(way.path)))[:1]


class _Origins:
    """Says how an instruction's own result can be None."""

    def __init__(
        self,
        code: Code,
        depth: int,
        defaults: Container[int] = (),
        arguments: Container[int] = (),
        only_arguments: bool = False,
    ) -> None:
        """Of the parameters, `defaults` may be left out, and `arguments` are supposed to be given None."""
        self._code, self._depth = code, depth
        self._defaults, self._arguments, self._only_arguments = defaults, arguments, only_arguments
        self._calls: dict[int, list[Way]] = {}

    def __call__(self, index: int) -> list[Way]:
        code = self._code
        if index in self._arguments:
            note = Note(code.unit, index, "it is None here")
            return [Way((note,), frozenset([is_none(index)]), parameter=index)]
        if self._only_arguments:
            return []
        if index in self._defaults:
            return [
                Way(
                    (Note(code.unit, index, "its default is None"),), unknown="whether a caller leaves it out"
                )
            ]
        if code.instructions[index].op in CALLS:
            if index not in self._calls:
                callee = code.callee(index)
                ways = self._from_callee(index, callee) if callee else _from_library(code, index)
                self._calls[index] = [] if ways and not callee and self._is_known_key(index) else ways
            return self._calls[index]
        if not code.is_literal_none(index):
            return []
        is_implicit = code.instructions[index + 1].name == "implicit"
        if is_implicit and _may_end_in_failure(code, index):
            return []
        return [Way((Note(code.unit, index, "this can end without `return`" if is_implicit else "None"),))]

    def _is_known_key(self, index: int) -> bool:
        """Whether it asks for a key that this function has put there."""
        receiver, *keys = self._code.instructions[index].args
        return bool(keys) and (receiver, term_of(self._code, keys[0])) in self._stored_keys

    @cached_property
    def _stored_keys(self) -> set[tuple[int, Term]]:
        code, stored = self._code, set[tuple[int, Term]]()
        receivers = {one.args[0] for one in code.instructions if one.op in CALLS}
        for index, one in enumerate(code.instructions):
            if one.op is Op.STORE_ITEM and one.args[0] in receivers:
                stored.add((one.args[0], term_of(code, one.args[1])))
            elif one.op is Op.BUILD and index in receivers:
                stored.update((index, term_of(code, key)) for key in one.args[::2])
        return stored

    def _from_callee(self, index: int, callee: Callee) -> list[Way]:
        code = self._code
        if not self._depth:
            return []
        # What a method without arguments returns can depend on a state that its caller knows.
        is_getter = callee.takes_receiver and len(code.instructions[index].args) == 1
        note = Note(code.unit, index, f"`{callee.unit.short_name}` returns None")
        doubt = _doubt_about(code, index, callee)
        if doubt and len(code.instructions[index].args) == 1 and _is_behind_a_gate(code):
            return []
        return [
            way._replace(
                path=(*way.path, note),
                conditions=conditions,
                parameter=None,
                unknown=way.unknown or doubt or _doubt_about_arguments(way.conditions, conditions),
            )
            for way in _none_returns(code.program, callee.unit, self._depth - 1)
            if not (is_getter and any(0 in leaves(term) for term, _ in way.conditions))
            and (conditions := _at_call(code, index, callee, way, None)) is not None
        ]


def _doubt_about(code: Code, index: int, callee: Callee) -> str:
    """Why a None that the callee can return may never come to this call. Empty if there is no such doubt."""
    given, name = code.instructions[index].args[1:], callee.unit.short_name
    if not given and _branches(code.program, callee.unit):
        # As with `current_user()` behind a login: a decorator or a caller has seen to that state.
        return f"whether the state that `{name}` reads can be such here"
    is_fixed = all(code.instructions[one].op is Op.CONSTANT for one in given)
    if is_fixed and _branches(code.program, callee.unit) and _parses_arguments(code.program, callee.unit):
        return f"whether `{name}` returns None for these literals"
    return ""


def _doubt_about_cases(conditions: frozenset[Fact]) -> str:
    return "whether a value comes that fits none of the cases" if fails_several_cases(conditions) else ""


def _doubt_about_search(way: Way) -> str:
    """As with `next(found, None)`, the author often knows that the item is there."""
    return "whether the loop ever finds nothing" if way.outlasts_loop else ""


def _doubt_about_arguments(in_callee: frozenset[Fact], conditions: frozenset[Fact]) -> str:
    """`conditions` are the callee's, in the caller's terms."""
    if any(map(selects_by_field, in_callee)):
        return _OTHER_KIND_OF_DATA
    if any(map(misses_fixed_key, conditions - in_callee)):
        return "whether the table ever lacks this key"
    if any(truth and type_tested_by(term) is not None for term, truth in conditions):
        return "whether the argument can be of the type that gives None"
    return _doubt_about_cases(conditions)


def _is_behind_a_gate(code: Code) -> bool:
    """Whether a decorator such as `@login_required` sees to some state before the function runs."""
    return any(_GATE.search(classes.decorator_name(one)) for one in code.body.decorators)


@remembered()
def _branches(program: Program, unit: Unit) -> bool:
    code = code_of(program, unit)
    return code is not None and any(one.op in (Op.BRANCH, Op.MAY_RAISE) for one in code.instructions)


@remembered()
def _parses_arguments(program: Program, unit: Unit) -> bool:
    """Whether it hands its arguments to methods or conversions that we do not evaluate."""
    code = code_of(program, unit)
    if code is None:
        return False
    given = {number for number, one in enumerate(code.body.parameters) if one.name not in ("self", "cls")}
    receivers = code.through_phis({one.args[0] for one in code.instructions if one.op is Op.METHOD})
    return not given.isdisjoint(receivers) or any(
        one.op in CALLS and not given.isdisjoint(one.args) and _PARSER.match(code.library_name(index))
        for index, one in enumerate(code.instructions)
    )


def _may_end_in_failure(code: Code, implicit_none: int) -> bool:
    """Whether a function that returns values ends in a call that we cannot see into, such as `fail()`."""
    last = implicit_none - 1
    if last < 0 or code.instructions[last].op not in CALLS or is_known_to_return(code, last):
        return False
    return any(one.op is Op.RETURN and not one.name for one in code.instructions)


def _from_library(code: Code, index: int) -> list[Way]:
    instruction, name = code.instructions[index], code.library_name(index)
    last = name.rpartition(".")[2] or instruction.name
    model = code.model(name)
    may_be_none = bool(model and model.may_be_none) or (
        bool(name) and name in _listed_in_template(code.program)
    )
    if last in _WITH_DEFAULT:
        default = dict(zip(instruction.labels, instruction.args[1:], strict=True)).get("default")
        if default is None and instruction.labels.count("") == _WITH_DEFAULT[last]:
            default = instruction.args[_WITH_DEFAULT[last]]
        if default is not None or "*" in instruction.labels:
            may_be_none = default is not None and code.is_literal_none(default)
    if not may_be_none:
        return []
    name = name.removeprefix("dict.")
    note = Note(code.unit, index, f"`{name or last}` can return None")
    return [Way((note,), unknown=f"whether `{name or last}` ever finds nothing here", is_from_library=True)]


@remembered()
def _listed_in_template(program: Program) -> frozenset[str]:
    return frozenset(spelled_out(program.library.kinds["null_deref"].template.names))


def _at_call(code: Code, index: int, callee: Callee, way: Way, passed: int | None) -> frozenset[Fact] | None:
    """A callee's conditions in the caller's terms. None if they need a None that is not seen here."""
    arguments = code.arguments(index, callee)
    if arguments is None:
        return None if way.conditions else frozenset()
    if any(_needs_other_option(code, index, callee, fact) for fact in way.conditions):
        return None
    terms: dict[int, Term] = {position: term_of(code, value) for position, value in arguments.items()}
    for position, parameter in enumerate(callee.head.parameters):
        if position not in terms and parameter.default and parameter.default.kind == "literal":
            terms[position] = const(parameter.default.value)
        is_seen = position == passed or (position in terms and isinstance(terms[position], Const))
        if is_none(position) in way.conditions and not is_seen:
            return None
    return substituted((fact for fact in way.conditions if leaves(fact[0]) <= terms.keys()), terms)


def _needs_other_option(code: Code, index: int, callee: Callee, fact: Fact) -> bool:
    """Whether the callee's condition is about an item of its `**kwargs`, and this call decides against it."""
    call, parameters = code.instructions[index], callee.head.parameters
    if not parameters or parameters[-1].kind != "**":
        return False
    keywords = dict(zip(call.labels, call.args[1:], strict=True))
    for part in subterms(fact[0]):
        table, key, *default = look_up(part) or (None, None)
        if table == len(parameters) - 1 and isinstance(key, Const) and isinstance(key.value, str):
            given = term_of(code, keywords[key.value]) if key.value in keywords else next(iter(default), NONE)
            if isinstance(given, Const) and truth_of(fact[0], part, given.value) == (not fact[1]):
                return True
    return False
