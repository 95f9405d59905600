"""Calls a function of the workspace: solves it for these arguments, and applies its summary."""

from msgspec.structs import replace

from lsp_server.engine.ir import Function
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import users_behaviour
from lsp_server.engine.resolve.names import enclosing
from lsp_server.engine.resolve.program import signature
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.flow import (
    binding,
    effort,
    exchange,
    expressions,
    libraries,
    objects,
    sinks,
    solver,
    variables,
)
from lsp_server.engine.taint.flow.arguments import Arguments
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.heap import Thing
from lsp_server.engine.taint.flow.results import LAST_DEPTH, Context, Outputs, Slot, Summary
from lsp_server.engine.taint.flow.taint import Mark, Step, is_input, restated, stepped
from lsp_server.engine.taint.flow.values import UNKNOWN, Ref, Value, with_taints

Outcome = Value | None
"""None where the call never returns."""
_MOST_SHAPES = 5
"""For how many shapes of its arguments one call is solved, as the rounds of a loop change them."""
_UNROLLED = 1
"""How many calls deeper a function's call of itself is followed."""


def invoke(
    frame: Frame, unit: Unit, arguments: Arguments, closure: Thing | None = None, doubt: str = ""
) -> Outcome:
    """Calls a function of the workspace."""
    head = signature(frame.program, unit)
    if head is None:
        return libraries.unmodelled(frame, f"{UNRESOLVED}.{unit.short_name}", arguments)
    frame.outputs.calls.setdefault(frame.index, True)
    cells = [closure.fields.get(number, UNKNOWN) for number in range(len(head.free))] if closure else []
    behaviour = users_behaviour(frame.program, unit, "") if frame.library.has_users_rows else None
    if behaviour is None:
        return _apply(frame, unit, head, arguments, cells, doubt)
    seen = _as_rows_see_it(frame, unit, head, arguments)
    sinks.check_call(frame, behaviour, seen)
    result = _apply(frame, unit, head, arguments, cells, doubt)
    return libraries.after_call(frame, behaviour, seen, result or UNKNOWN)


def _apply(
    frame: Frame, unit: Unit, head: Function, arguments: Arguments, cells: list[Value], doubt: str
) -> Outcome:
    program, own = frame.program, frame.context
    inputs = [*binding.bind(frame, unit, head, arguments, cells), *cells]
    taints = [taint for value in inputs for taint in frame.deep_taints(value, into_functions=True)]
    has_input = any(map(is_input, taints))
    depth = min(own.depth + 1, LAST_DEPTH)
    earlier = frame.followed.setdefault((frame.index, unit), [])
    exported = None
    if (
        own.fuel != 0
        and len(earlier) < _MOST_SHAPES
        and effort.is_worth_following(frame, unit, taints, bool(doubt))
    ):
        literals = has_input or effort.needs_literals(frame, unit)
        exported = exchange.Exporter(
            frame, as_arguments=True, depth=depth, doubted=bool(doubt), literals=literals
        )
    if not (exported and effort.is_affordable(frame, unit, picture := exported.picture(inputs))):
        frame.outputs.calls[frame.index] = not has_input
        # What earlier rounds of a loop found there still holds.
        for outputs in earlier[-1:]:
            frame.outputs.add(outputs)
        return _unseen(frame, unit, head, arguments, inputs)
    frame.invoked.add(unit)
    context = Context(
        picture,
        max(frame.budget.spare_calls - (depth > 1) if has_input else own.spare_calls - 1, 0),
        depth,
        own.fuel - 1 if own.fuel is not None else _UNROLLED if unit == frame.unit else None,
        frame.escapes,
    )
    solution = solver.solve(program, unit, context)
    context = solution.context if solution and solution.context else context
    step = Step(frame.unit, frame.index, f"passed to {_title(unit)}", doubt)
    outputs = Outputs(callees=[(unit, context)])
    for number, slot in enumerate(exported.slots):
        outputs.flows += [(taint, Slot(unit, context, number)) for taint in stepped(slot, step)]
    frame.outputs.add(outputs)
    if not earlier or earlier[-1].callees != outputs.callees:
        earlier.append(outputs)
    earlier[-1] = outputs
    if solution is None and own.fuel is None:
        solution = solver.solve(program, unit, replace(context, fuel=1 if has_input else 0))
    if solution is None or solution.failure:
        return _unseen(frame, unit, head, arguments, inputs)
    frame.costs[unit, context] = solution.cost
    variables.forget_assignments(frame)
    importer = exchange.Importer(frame, exported, solution.summary, step, is_repeated=len(earlier) > 1)
    value = _returned(frame, importer, solution.summary, inputs)
    return value and expressions.with_hint(program, enclosing(unit, head), head.returns, value)


def _returned(frame: Frame, importer: exchange.Importer, summary: Summary, inputs: list[Value]) -> Outcome:
    frame.may_raise(importer.taints(summary.raised))
    if summary.value is None:
        return None
    importer.apply()
    for position, shape in summary.grown:
        for grown in frame.things(importer.value(shape)):
            target = objects.as_object(frame, inputs[position])
            for ref in [atom for atom in target.atoms if isinstance(atom, Ref)]:
                frame.put(ref, exchange.absorbed(frame.thing(ref), grown))
    frame.computed.update(summary.value.atoms)
    return importer.value(summary.value)


def _unseen(frame: Frame, unit: Unit, head: Function, arguments: Arguments, inputs: list[Value]) -> Value:
    """A call whose body is not looked at: its result may hold whatever it was given."""
    for value in inputs:
        objects.unsettle(frame, value)
    variables.forget_assignments(frame)
    doubt = f"{_title(unit)} returns what it is given"
    taints = frame.derived(frame.all_taints(arguments.values()), f"through {_title(unit)}", doubt)
    if not (head.returns and head.returns.name == "str"):
        taints = restated(taints, marks=Mark.OPAQUE)
    return expressions.with_hint(
        frame.program, enclosing(unit, head), head.returns, with_taints(UNKNOWN, taints)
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
