"""Calls a function of the workspace: finds its summary for these arguments, and applies it."""

from msgspec.structs import replace

from lsp_server.engine.ir import Function, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import users_behaviour
from lsp_server.engine.resolve.names import enclosing
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import HeapObject
from lsp_server.engine.taint.domain.results import MAX_SIZE, Caller, Key, Need, Summary
from lsp_server.engine.taint.domain.slots import Parameter
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    PASSED,
    Step,
    is_alias,
    restated,
)
from lsp_server.engine.taint.domain.values import NOTHING, UNKNOWN, Value, join, with_taints
from lsp_server.engine.taint.library import libraries, sinks
from lsp_server.engine.taint.python import binding, declared_types, expressions, objects, variables
from lsp_server.engine.taint.summaries import refinement
from lsp_server.engine.taint.summaries.applying import Application
from lsp_server.engine.taint.summaries.call_site import CallSite
from lsp_server.engine.taint.summaries.specialisation import Specialiser
from lsp_server.workspace.snapshot import kind_of

MAX_REFINEMENTS = 3
"""How often a summary may be specialised further, as knowing one thing shows the need for another."""
_RECURSIVE_PATH = 1


def invoke(
    frame: Frame, unit: Unit, arguments: Arguments, closure: HeapObject | None = None, doubt: str = ""
) -> Value | None:
    """None where the call never returns."""
    head = signature(frame.program, unit)
    if head is None:
        return libraries.unmodelled(frame, f"{UNRESOLVED}.{unit.short_name}", arguments)
    frame.outputs.calls.setdefault(frame.index, True)
    cells = [closure.fields.get(number, UNKNOWN) for number in range(len(head.free))] if closure else []
    behaviour = users_behaviour(frame.program, unit, "") if frame.library.has_users_rows else None
    seen = _as_rows_see_it(frame, unit, head, arguments) if behaviour else arguments
    if behaviour:
        sinks.check_call(frame, behaviour, seen)
    inputs = [*binding.bind(frame, unit, head, arguments, cells), *cells]
    step = Step(frame.unit, frame.index, f"{PASSED} {_title(unit)}", doubt)
    result = apply(CallSite(frame, unit, head, inputs, step))
    return libraries.after_call(frame, behaviour, seen, result or UNKNOWN) if behaviour else result


def apply(site: CallSite, caller: Caller = "code") -> Value | None:
    frame, unit, head = site.frame, site.callee, site.head
    if frame.is_in_cycle_with(unit):
        frame.is_recursive = True
        site.inputs = [_without_long_paths(frame, value) for value in site.inputs]
    callee, summary = _specialised(site, caller)
    frame.invoked[unit] = MAX_SIZE if summary is None else 0 if site.is_page else summary.size
    frame.outputs.callees.append(callee)
    variables.forget_assignments(frame)
    if summary is None:
        value: Value | None = _widened(site, callee)
    else:
        site.pass_data(callee, summary.inputs)
        application = Application(site, callee, summary, frame.provisional_traces.get(callee))
        is_coarse = frame.is_coarse or (frame.rounds_are_coarse and callee in frame.provisional_traces)
        value = application.coarse_result() if is_coarse else application.result()
        if callee in frame.widened_callees:
            value = join(value or NOTHING, _widened(site, callee))
    value = value and declared_types.as_annotated(frame, head.returns, value)
    return value and expressions.with_hint(frame.program, enclosing(unit, head), head.returns, value)


def _specialised(site: CallSite, caller: Caller) -> tuple[Key, Summary | None]:
    frame = site.frame
    # Without the name, it would stand for every member of the object that it hands the look-up to.
    needs: dict[Parameter, int] = (
        {Parameter(1): Need.LITERAL} if site.callee.short_name == "__getattr__" else {}
    )
    marks: dict[Parameter, int] = {}
    key = _key(site, caller, needs, marks)
    summary = frame.summary_of(key)
    for _ in range(MAX_REFINEMENTS):
        frame.spend(4)
        if summary is None or not summary.needs or not refinement.learn(site, summary, needs, marks):
            break
        if (closer := _key(site, caller, needs, marks)) == key:
            break
        key, summary = closer, frame.summary_of(closer)
    return key, summary


def _key(site: CallSite, caller: Caller, needs: dict[Parameter, int], marks: dict[Parameter, int]) -> Key:
    frame, is_page = site.frame, site.is_page
    cleared = Mark.DECLARED_SAFE if is_page and not _may_be_declared_safe(site) else 0
    # Most decorators only keep the function, and one summary then serves all that they decorate.
    binds_functions = frame.body.instructions[frame.index].op is not Op.DECORATE
    specialiser = Specialiser(frame, needs, marks, binds_functions=binds_functions, cleared=cleared)
    context = specialiser.context(
        site.head, site.inputs, _owner(frame.program, site.callee), binds_types=_binds_types(site)
    )
    if is_page or caller != "code":
        context = replace(context, caller=caller, escapes=frame.escapes or not is_page, cleared=cleared)
    return Key(site.callee, context)


def _binds_types(site: CallSite) -> bool:
    """Before the callee's summary asks for them. For a long one that would cost more than it saves."""
    if site.frame.is_in_cycle_with(site.callee):
        return False
    return refinement.is_tiny(site) or site.has_input


def _may_be_declared_safe(site: CallSite) -> bool:
    """Only a page can declare a value safe, and few pass one on."""
    frame = site.frame
    return kind_of(frame.unit.path) == "template" and (
        not frame.context.cleared
        or any(taint.status.marks & Mark.DECLARED_SAFE for taint in frame.all_taints(site.inputs))
    )


def _widened(site: CallSite, callee: Key) -> Value:
    """For a call that has no summary: whatever it was given may go to its sinks, and into its result."""
    frame, unit, returns = site.frame, site.callee, site.head.returns
    site.pass_data(callee, [(Parameter(position), "below") for position in range(len(site.inputs))])
    for value in site.inputs:
        objects.havoc(frame, value)
    doubt = Assumption.LIMIT.that(f"{_title(unit)} returns what it is given")
    taints = frame.derived(frame.all_taints(site.inputs), f"through {_title(unit)}", doubt)
    return with_taints(
        UNKNOWN, taints if returns and returns.name == "str" else restated(taints, marks=Mark.OPAQUE)
    )


def _as_rows_see_it(frame: Frame, unit: Unit, head: Function, arguments: Arguments) -> Arguments:
    """Without self, and with each argument under both its position and its name."""
    is_method = classes.class_of_method(frame.program, unit, head) and classes.method_kind(head) != "static"
    skipped = 1 if is_method and arguments.positional else 0
    seen = Arguments(
        arguments.positional[skipped:], dict(arguments.keywords), arguments.more, arguments.more_keywords
    )
    seen.receiver = arguments.positional[0] if skipped else None
    for position, parameter in enumerate(head.parameters[skipped:]):
        if parameter.kind in ("either", "positional") and position < len(seen.positional):
            seen.keywords[parameter.name] = seen.positional[position]
        elif parameter.kind == "either":
            seen.positional.append(seen.keywords.get(parameter.name, UNKNOWN))
    return seen


def _title(unit: Unit) -> str:
    if not unit.name:
        return unit.path
    parts = [part.partition("#")[0] for part in unit.name.split(".")]
    return f"{parts[-2] if parts[-1] == '__init__' and len(parts) > 1 else parts[-1]}()"


def _without_long_paths(frame: Frame, value: Value) -> Value:
    """Recursion into the parts of an argument would lengthen its access paths in every round."""
    long = [taint for taint in value.taints if is_alias(taint) and len(taint.origin.path) >= _RECURSIVE_PATH]  # type: ignore[union-attr]
    if not long:
        return value
    others = [taint for taint in value.taints if taint not in long]
    return with_taints(value, (*others, *frame.widened(tuple(long))))


@remembered()
def _owner(program: Program, unit: Unit) -> Unit | None:
    head = signature(program, unit)
    return (
        classes.class_of_method(program, unit, head)
        if head and classes.method_kind(head) not in ("static", "class")
        else None
    )
