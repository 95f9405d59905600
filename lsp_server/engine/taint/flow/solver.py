"""Solves one function for one context."""

from collections.abc import Hashable

from msgspec.structs import replace

from lsp_server.contracts.errors import Cancelled
from lsp_server.engine.facts import GapKind
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, function, signature
from lsp_server.engine.resolve.symbols import Class, Unit
from lsp_server.engine.taint.flow import exchange, generators, walk
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.results import Context, Outputs, Picture, Solution, Summary, budget_of
from lsp_server.engine.taint.flow.taint import Home
from lsp_server.engine.taint.flow.values import UNKNOWN, Ref, Value, join_all

_STEPS_IN_A_SOLUTION = 200


def generic(program: Program, fuel: int | None = None) -> Context:
    """Called by anyone, with anything."""
    return Context(None, budget_of(program).spare_calls, 0, fuel)


@remembered()
def solve(program: Program, unit: Unit, context: Context) -> Solution | None:
    """None for a caller that is in a cycle with it."""
    program.checkpoint()
    program.solved += 1
    program.newly_solved.add((unit, context))
    body = function(program, unit)
    if body is None:
        return Solution(Summary(UNKNOWN))
    frame = Frame(program, unit, body, context)
    if context.arguments:
        frame.inputs = list(context.arguments.values)
        frame.state.things = dict(enumerate(context.arguments.things))
    walked = walk.Walk(frame)
    failure: tuple[GapKind, str]
    try:
        walked.run()
        return _conclude(frame, walked)
    except walk.OutOfSteps:
        failure = ("budget", "it needs more steps than the mode allows")
    except RecursionError:
        failure = ("budget", "its calls nest too deeply")
    except Cancelled:
        raise
    except Exception as error:
        # One function must not take the rest of the analysis down with it.
        if program.strict:
            raise
        failure = ("internal", f"{type(error).__name__}: {error}")
    return Solution(Summary(UNKNOWN), outputs=walked.outputs(), failure=failure)


def _conclude(frame: Frame, walked: "walk.Walk") -> Solution:
    end = walked.exit()
    frame.state = end.state.copy() if end else frame.state
    frame.outputs, frame.index, frame.allocated = (
        Outputs(),
        len(frame.body.instructions) - 1,
        frame.budget.steps,
    )
    value = end.values[0] if end else None
    if frame.body.is_generator:
        value = generators.made(frame)
    given = frame.context.arguments.things if frame.context.arguments else ()
    summary = (
        Summary(None, raised=frame.raised_from(0))
        if value is None
        else exchange.summary_of(frame, value, given)
    )
    members = _members(frame) if frame.context.arguments is None else {}
    outputs = walked.outputs()
    outputs.add(frame.outputs)
    return Solution(
        summary,
        members,
        1 << ((frame.spent() + 1 + walked.steps // _STEPS_IN_A_SOLUTION).bit_length() - 1),
        frame.context,
        outputs,
    )


def _members(frame: Frame) -> dict[Hashable, Picture]:
    body = frame.body
    members: dict[Hashable, Picture] = {}
    inner = [
        Unit(frame.unit.path, one.name) for one in body.instructions if one.op in (Op.FUNCTION, Op.CLASS)
    ]
    if body.kind in ("module", "class") or inner:
        for name, values in frame.variables.items():
            members[name] = _picture(frame, join_all(values.values()))
    for index, instruction in enumerate(body.instructions):
        if instruction.op is Op.NEW_CELL:
            picture = _picture(
                frame, join_all([cell.contents() for cell in frame.things(frame.values[index])])
            )
            cell = (frame.unit.name, instruction.name)
            readers = [
                unit for unit in inner if (head := signature(frame.program, unit)) and cell in head.free
            ]
            # A closure that was called here has been solved with what the variable held at that moment.
            members[instruction.name] = (
                _without_data(picture) if frame.invoked.issuperset(readers) else picture
            )
    owner = classes.class_of_method(frame.program, frame.unit, body) if body.parameters else None
    own = frame.values[0].atoms[0] if owner and frame.values[0].atoms else None
    if owner and isinstance(own, Ref) and frame.thing(own).kind == Class(owner):
        for key, value in frame.thing(own).fields.items():
            frame.share(Home(owner, True, (key,)), value)
            picture = _picture(frame, value)
            members[(key,)] = picture if frame.unit.short_name == "__init__" else _without_data(picture)
    return members


def _picture(frame: Frame, value: Value) -> Picture:
    return exchange.Exporter(frame).picture([value])


def _without_data(picture: Picture) -> Picture:
    def bare(value: Value) -> Value:
        return Value(value.atoms)

    things = [
        replace(
            one,
            fields={key: bare(value) for key, value in one.fields.items()},
            rest=bare(one.rest),
            keys=bare(one.keys),
        )
        for one in picture.things
    ]
    return Picture(tuple(map(bare, picture.values)), tuple(things))
