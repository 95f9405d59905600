"""Which calls are worth solving for their own arguments.

Input whose path is certain is always followed. All else has a limit, or the solver would wander
through every layer of a large program.
"""

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.resolve.classes import Member
from lsp_server.engine.resolve.program import Program, fact, function, listed
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Func, Lib, Unit
from lsp_server.engine.taint.flow.frame import Frame
from lsp_server.engine.taint.flow.results import LAST_DEPTH, WIDENING_DEPTH, Picture
from lsp_server.engine.taint.flow.taint import Mark, Taint, is_input
from lsp_server.workspace.snapshot import kind_of

_SIZES = (80, 300)
"""The most instructions in a function that one spare call, and two, will pay for."""
_SINK_DISTANCE = 3
_SMALL_ARGUMENTS = 14
_LEAST_SOLVES = 16
_OVERSPENT = 4
"""At so many times its budget, a function follows only the calls that hold a sink themselves."""
_FEW = 3
_MANY = 24
_UNCERTAIN = Mark.STORED | Mark.LOCAL | Mark.DOUBTED


def is_worth_following(frame: Frame, unit: Unit, taints: list[Taint], is_guess: bool) -> bool:
    program, context = frame.program, frame.context
    if kind_of(unit.path) == "template":
        return True
    has_input = any(map(is_input, taints))
    overspent = frame.spent() // max(frame.budget.solves >> context.depth, _LEAST_SOLVES)
    if overspent and not has_input:
        return overspent < _OVERSPENT and bool(fact(program, ("loud", unit)))
    if overspent:
        return is_near_sink(program, unit, _SINK_DISTANCE if overspent < _OVERSPENT else 0)
    if has_input and frame.budget.is_thrifty and context.depth:
        is_short = context.depth < WIDENING_DEPTH and _price(program, unit) == 1 and not is_guess
        return is_short or is_near_sink(program, unit, _SINK_DISTANCE)
    if has_input:
        is_certain = not is_guess and any(not (t.doubted or t.status.marks & _UNCERTAIN) for t in taints)
        if is_certain or context.depth < WIDENING_DEPTH - 1 or is_near_sink(program, unit, _SINK_DISTANCE):
            return True
    is_constructing = unit.short_name == "__init__" and 0 < context.depth < WIDENING_DEPTH + 2 * (
        not frame.budget.is_thrifty
    )
    if _price(program, unit) <= max(context.spare_calls, is_constructing):
        return True
    return not (frame.budget.is_thrifty and context.depth >= WIDENING_DEPTH) and bool(
        fact(program, ("loud", unit))
    )


def needs_literals(frame: Frame, unit: Unit) -> bool:
    """Without input, a call's strings and numbers matter where a plain function may fold or hand them on."""
    is_first = frame.context.spare_calls == frame.budget.spare_calls or frame.context.depth == 1
    return (is_first and _price(frame.program, unit) == 1) or (
        not frame.context.depth and bool(fact(frame.program, ("loud", unit)))
    )


def is_affordable(frame: Frame, unit: Unit, arguments: Picture) -> bool:
    """Deep down, large objects take ever new shapes, and each shape would be solved anew."""
    depth = frame.context.depth
    if depth < WIDENING_DEPTH or sum(1 + len(thing.fields) for thing in arguments.things) <= _SMALL_ARGUMENTS:
        return True
    return kind_of(unit.path) == "template" or is_near_sink(
        frame.program, unit, 0 if depth == LAST_DEPTH else 2
    )


def likeliest(frame: Frame, candidates: list[Member]) -> list[Member]:
    """Of many methods that a call may mean, those that can matter."""
    if len(candidates) <= _FEW:
        return candidates
    units = [(one, first.unit) for one in candidates if isinstance(first := one.meaning[0], Func)]
    matter = [
        one
        for one, unit in units
        if is_near_sink(frame.program, unit, 1) or fact(frame.program, ("loud", unit))
    ]
    return [one for one in candidates if one in matter or frame.context.depth < WIDENING_DEPTH - 1][:_MANY]


@remembered(on_cycle=len(_SIZES) + 1)
def _price(program: Program, unit: Unit) -> int:
    body = function(program, unit)
    return 1 + sum(len(body.instructions) > size for size in _SIZES) if body else 1


@remembered(on_cycle=False)
def is_near_sink(program: Program, unit: Unit, distance: int) -> bool:
    has_sink, callees = _calls(program, unit)
    for callee in callees if distance and not has_sink else ():
        if is_near_sink(program, callee, distance - 1):
            return True
    return has_sink


@remembered(on_cycle=(False, ()))
def _calls(program: Program, unit: Unit) -> tuple[bool, tuple[Unit, ...]]:
    """Whether the function calls something named like a sink, and the functions that it calls by name."""
    body = function(program, unit)
    if body is None:
        return False, ()
    found = references(program, unit, body)
    names, callees = [], []
    for index, call in enumerate(body.instructions):
        if call.op in (Op.CALL, Op.METHOD):
            meaning = found.get(index if call.op is Op.METHOD else call.args[0], ())
            names += [atom.name for atom in meaning if isinstance(atom, Lib)] or [f"{UNRESOLVED}.{call.name}"]
            callees += [atom.unit for atom in meaning if isinstance(atom, Func)]
            if not meaning and len(owners := listed(program, "method", call.name)) == 1:
                callees.append(Unit(owners[0].path, f"{owners[0].name}.{call.name}"))
    behaviours = [program.library.behaviour(name) for name in names]
    return any(one and one.sinks for one in behaviours), tuple(dict.fromkeys(callees))
