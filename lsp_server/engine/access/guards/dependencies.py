"""FastAPI's dependencies, which fill a function's parameters before it runs."""

from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.access.execution import calls, members, request
from lsp_server.engine.access.execution.frame import Call
from lsp_server.engine.access.execution.models import model_of
from lsp_server.engine.access.execution.passage import in_sequence
from lsp_server.engine.access.execution.summaries import Known
from lsp_server.engine.access.execution.values import (
    UNKNOWN,
    Function,
    Selection,
    Tag,
    Value,
    an_object,
    identity,
    static,
)
from lsp_server.engine.access.execution.worlds import UNREADABLE
from lsp_server.engine.access.execution.wrappers import arguments_of
from lsp_server.engine.access.guards.verdicts import (
    NO_GUARD,
    Verdict,
    framework_frame,
    library_verdict,
    verdict_in,
)
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import aliased, annotated_types, last_name, markers
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.routes.endpoints import Layer
from lsp_server.engine.resolve.routes.evaluation import Evaluator, written
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.routes.values import Object, Values, library_name
from lsp_server.engine.resolve.symbols import Class, Instance, Lib, Unit

_MARKERS = ("Depends", "Security")


class Dependency(NamedTuple):
    position: int
    """Of the parameter that it fills."""
    name: str
    values: Values


@remembered(on_cycle=())
def dependencies_of(program: Program, unit: Unit) -> tuple[Dependency, ...]:
    head, found = signature(program, unit), []
    for position, declared in enumerate(head.parameters if head else ()):
        assert head
        for within, marker in _markers(program, names.enclosing(unit, head), declared):
            if last_name(marker) in _MARKERS:
                given = marker.parts[1] if marker.parts[1:] else _annotated_type(declared)
                name = classes.decorator_name(given) if given else ""
                found.append(Dependency(position, name, written(program, within, given)))
    return tuple(found)


def class_dependencies(program: Program, handler: Unit) -> Iterator[Layer]:
    """Those that the variables of a method's class declare, as under `@cbv`."""
    head = signature(program, handler)
    owner = classes.class_of_method(program, handler, head) if head else None
    for unit in classes.ancestors(program, owner) if owner else ():
        evaluator = Evaluator(program, unit)
        for index, one in enumerate(evaluator.code):
            if one.op in CALLS and one.args[1:] and written_callee(evaluator.code, one) in _MARKERS:
                name = written_callee(evaluator.code, evaluator.code[one.args[1]])
                yield Layer("dependency", name, evaluator.value(one.args[1]), (unit, index))


def _annotated_type(declared: ir.Parameter) -> ir.Expression | None:
    annotation = declared.annotation
    return annotation.parts[1] if annotation and last_name(annotation) == "Annotated" else annotation


def _markers(program: Program, within: Unit, declared: ir.Parameter) -> Iterator[tuple[Unit, ir.Expression]]:
    yield from ((within, one) for one in markers(declared))
    if declared.annotation and (alias := aliased(program, within, declared.annotation)):
        yield from ((alias[0], one) for one in markers(ir.Parameter(declared.name, annotation=alias[1])))


def plain_parameter(declared: ir.Parameter) -> Value:
    """One that no dependency fills. It may be declared as a header or a cookie."""
    for marker in markers(declared):
        if last_name(marker) in ("Header", "Cookie"):
            spelled = [declared.name, *(str(one.value) for one in marker.parts[1:] if one.value)]
            if any(has_word("credential_header", one) for one in spelled):
                return identity(Tag.COOKIE * (last_name(marker) == "Cookie"))
            return request.parameter(declared).tagged(Tag.UNREAD)
    return request.parameter(declared)


@remembered(on_cycle=NO_GUARD)
def dependency_verdict(program: Program, name: str, values: Values, known: Known) -> Verdict:
    atoms = [members.callable_of(one) for one in values]
    callee = next((one for one in atoms if isinstance(one, Function | Class | Object)), None)
    if callee is None:
        return _of_library(program, name, next((one for one in atoms if isinstance(one, Lib)), None))
    verdict, given = Verdict(known=known), []
    for base in classes.library_bases(program, callee.unit) if not isinstance(callee, Function) else ():
        verdict = verdict.followed_by(_of_library(program, "", Lib(base)))
    unit = _body_of(program, callee)
    head = signature(program, unit) if unit else None
    if unit is None or head is None:
        return verdict
    filled = {one.position: one for one in dependencies_of(program, unit)}
    is_method = not isinstance(callee, Function) or callee.receiver is not None
    for position, declared in list(enumerate(head.parameters))[is_method:]:
        if inner := filled.get(position):
            verdict = verdict.followed_by(
                dependency_verdict(program, inner.name, inner.values, verdict.known)
            )
        # A dependency that takes a `token` is there to check it.
        plain = identity() if declared.name == "token" else plain_parameter(declared)
        given.append((declared.name, verdict.value if inner else plain))
    frame = framework_frame(program, verdict.known)
    target = an_object(0, (callee,)) if isinstance(callee, Function) else static((callee,))
    value = calls.invoke(frame, Call(0, name, (), tuple(given)), target)
    return verdict.followed_by(verdict_in(frame, in_sequence(frame.steps.get(0, [])).returns, value))


def _body_of(program: Program, callee: Function | Class | Object) -> Unit | None:
    if isinstance(callee, Function):
        return callee.unit
    return classes.method(program, callee.unit, "__init__" if isinstance(callee, Class) else "__call__")


def _of_library(program: Program, name: str, atom: Lib | None) -> Verdict:
    if atom and (found := library_verdict(program, library_name(atom), arguments_of(atom))):
        return found._replace(value=identity(Tag.COOKIE * bool(found.marks)))
    last = (library_name(atom) if atom else name).rpartition(".")[2]
    if has_word("identity_call", last) or has_word("identity_variable", last):
        return Verdict(UNREADABLE, value=identity())
    is_form = last.endswith("RequestForm")
    return Verdict(UNREADABLE) if has_word("guard", last) and not is_form else Verdict(value=UNKNOWN)


def record_parameter(program: Program, handler: Unit, position: int, declared: ir.Parameter) -> Value | None:
    """One whose type is a table of SQLModel's, which is filled from the body."""
    kinds = annotated_types(program, handler.module, declared.annotation)
    model = next(
        (one.unit for one in kinds if isinstance(one, Instance) and model_of(program, one.unit)), None
    )
    new = model and Selection(model, (handler, position), is_new=True, is_from_body=True)
    return an_object(Tag.INPUT, (new,)) if new else None


def takes_json(program: Program, handler: Unit) -> bool:
    """Whether a parameter is a model of Pydantic's, which is filled from a JSON body."""
    head = signature(program, handler)
    filled = {one.position for one in dependencies_of(program, handler)}
    return head is not None and any(
        base.startswith(("pydantic.", "sqlmodel.", "ninja."))
        for position, declared in enumerate(head.parameters)
        if position not in filled
        and not any(last_name(one) in ("Form", "Query") for one in markers(declared))
        for kind in annotated_types(program, names.enclosing(handler, head), declared.annotation)
        if isinstance(kind, Instance)
        for base in classes.library_bases(program, kind.unit)
    )
