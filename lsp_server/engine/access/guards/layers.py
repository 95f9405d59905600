"""Runs a layer as its framework would."""

from functools import reduce

from lsp_server.engine.access.execution import calls, decorators, members, request
from lsp_server.engine.access.execution.frame import Call, Frame
from lsp_server.engine.access.execution.passage import in_sequence
from lsp_server.engine.access.execution.summaries import Goal, Known, Mark
from lsp_server.engine.access.execution.values import (
    UNKNOWN,
    VIEW,
    Function,
    Tag,
    Value,
    an_object,
    identity,
    static,
)
from lsp_server.engine.access.execution.worlds import (
    ADMINISTRATOR,
    ALL_PASS,
    EVERYONE,
    SIGNED_IN,
    UNREADABLE,
    Passages,
    both,
    either,
    passages,
)
from lsp_server.engine.access.execution.wrappers import (
    arguments_of,
    declared_exposure,
    listed_values,
)
from lsp_server.engine.access.guards.dependencies import dependency_verdict
from lsp_server.engine.access.guards.verdicts import (
    NO_GUARD,
    Verdict,
    framework_frame,
    library_verdict,
    verdict_in,
)
from lsp_server.engine.access.vocabulary import is_no_guard
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes.endpoints import LayerKind
from lsp_server.engine.resolve.routes.values import Arguments, Closure, Object, Values, library_name
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Unit

OBJECT_PERMISSION = "<object>"
"""Stands for all inputs, but only in a handler that has it asked."""
_UNREAD = Verdict(UNREADABLE)
_SIGNED_IN = Verdict(passages(SIGNED_IN))


class Combination(Atom, frozen=True):
    """REST framework's permissions, joined by `&` or `|`."""

    operator: str
    parts: tuple[Values, ...]


@remembered(on_cycle=NO_GUARD)
def layer_verdict(program: Program, kind: LayerKind, name: str, values: Values, known: Known) -> Verdict:
    if declared := _declared(program, name, values):
        return declared._replace(value=identity())
    if kind == "dependency":
        return dependency_verdict(program, name, values, known)
    frame = framework_frame(program, known)
    if kind == "wrapper":
        return verdict_in(frame, decorators.wrapped_by(frame, name, static(values)))
    if kind == "authenticator" and len(alternatives := listed_values(values)) > 1:
        values = (Combination("|", tuple(alternatives)),)
    if values and isinstance(combination := values[0], Combination):
        found = [layer_verdict(program, kind, name, one, known) for one in combination.parts]
        every = reduce(Verdict.followed_by, found)
        return (
            every._replace(passages=either(one.passages for one in found))
            if combination.operator == "|"
            else every
        )
    own = [one for one in map(members.callable_of, values) if isinstance(one, Function | Class | Object)]
    if not own:
        verdict = _of_library(program, name, values)
        # To be an authenticator is to refuse the anonymous.
        return _SIGNED_IN if kind == "authenticator" and verdict in (NO_GUARD, _UNREAD) else verdict
    if isinstance(first := own[0], Function):
        return _of_function(frame, kind, first)
    assert isinstance(first, Class | Object)
    return _of_class(frame, kind, first)


def _declared(program: Program, name: str, values: Values) -> Verdict | None:
    if not program.options.guards:
        return None
    subjects: list[Unit | str] = [
        name,
        *(one.unit for one in values if isinstance(one, Closure | Class | Object)),
    ]
    exposure = next(filter(None, (declared_exposure(program, one) for one in subjects)), None)
    return exposure and Verdict(passages(SIGNED_IN if exposure == "user" else ADMINISTRATOR))


def _of_library(program: Program, name: str, values: Values) -> Verdict:
    for atom in (one for one in values if isinstance(one, Lib)):
        found = library_verdict(program, library_name(atom), arguments_of(atom))
        return found or (NO_GUARD if is_no_guard(library_name(atom)) else _UNREAD)
    return NO_GUARD if is_no_guard(name) else _UNREAD


def _of_function(frame: Frame, kind: LayerKind, function: Function) -> Verdict:
    callee, head = an_object(0, (function,)), signature(frame.program, function.unit)
    parameters = [one.name for one in head.parameters] if head else []
    if kind == "hook" and parameters[:1] == ["endpoint"]:
        # Flask gives these to a `url_value_preprocessor`.
        given = request.part(frame, request.REQUEST, "endpoint") or UNKNOWN, request.ENTRY
        return verdict_in(frame, run(frame, callee, Goal.RETURN, *given))
    if kind != "middleware":
        return verdict_in(frame, run(frame, callee, Goal.FALSE if kind == "hook" else Goal.TRUE))
    if len(parameters) == 1:
        return verdict_in(frame, decorators.wrapped_by(frame, "", callee))
    return verdict_in(frame, run(frame, callee, Goal.VIEW, request.REQUEST, VIEW))


def _of_class(frame: Frame, kind: LayerKind, given: Class | Object) -> Verdict:
    program, bases = frame.program, classes.library_bases(frame.program, given.unit)
    instance = an_object(0, (given if isinstance(given, Object) else Object(given.unit),))
    if kind == "middleware":
        instance = calls.invoke(frame, Call(0, "", (VIEW,)), static((Class(given.unit),)))
        methods = {"process_request": Goal.FALSE, "process_view": Goal.FALSE}
        methods |= dict.fromkeys(("__call__", "dispatch", "resolve"), Goal.VIEW)
    else:
        methods = dict.fromkeys(("has_permission", "authenticate", "__call__"), Goal.TRUE)
    found, is_read = ALL_PASS, False
    for name, goal in methods.items():
        if classes.member(program, given.unit, name, None):
            given_first = (request.REQUEST, VIEW) if name == "dispatch" else ()
            given_first = (request.REQUEST, identity()) if name == "authenticate" else given_first
            method = members.attribute(frame, 0, instance, name)
            found, is_read = both(found, run(frame, method, goal, *given_first)), True
    if kind == "authenticator" and (not is_read or any(base.startswith("ninja.security") for base in bases)):
        frame.marks |= Mark.CHECKS_COOKIE * any("Cookie" in base or "Session" in base for base in bases)
        found = both(passages(SIGNED_IN), found)
    verdict = verdict_in(frame, found)
    if classes.member(program, given.unit, "has_object_permission", None):
        verdict = verdict._replace(tied=(*verdict.tied, (OBJECT_PERMISSION, None)))
    for base in bases if not is_read or kind == "middleware" else ():
        inherited = library_verdict(program, base, Arguments())
        verdict = verdict.followed_by(inherited or (NO_GUARD if is_no_guard(base) else _UNREAD))
    return verdict


def run(frame: Frame, callee: Value, goal: Goal, *given: Value) -> Passages:
    """Calls it with what a framework passes. The other parameters are filled by their names."""
    frame.steps.clear()
    frame.callees.clear()
    frame.worlds = EVERYONE
    calls.invoke(frame, Call(0, "", given, spread=request.ENTRY), callee)
    if goal is Goal.VIEW:
        return decorators.reaching_view(frame)
    summary, steps = frame.callees.get(0), frame.steps.get(0, [])
    if summary is None:
        return in_sequence(steps).returns
    if summary.value.tags & Tag.MATCHED and summary.check:
        frame.tied |= dict.fromkeys(sorted(summary.value.inputs), summary.check)
    # Any step before the call's own is that of the function's decorators.
    before = [one for one in steps if one.returns is not summary.passages[Goal.RETURN]]
    return both(in_sequence(before).returns, summary.passages[goal])
