"""A function as anyone may call it, and what it then hands to its callers."""

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import signature
from lsp_server.engine.resolve.routes.handlers import handlers_of
from lsp_server.engine.resolve.symbols import Class, Func, Instance, Unit
from lsp_server.engine.taint.dispatch import guessed_calls
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import External
from lsp_server.engine.taint.domain.results import Exports, Holding
from lsp_server.engine.taint.domain.slots import Parameter, Storage
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Source, is_alias, is_argument, is_input
from lsp_server.engine.taint.domain.values import NOTHING, UNKNOWN, Ref, Value, join_all
from lsp_server.engine.taint.library import libraries
from lsp_server.engine.taint.summaries import invocation
from lsp_server.engine.taint.summaries.call_site import CallSite


def call_by_anyone(frame: Frame, body: ir.Function) -> tuple[Exports, ...]:
    """The receiver is any instance, whose fields are the class's storage. Nothing is known of the rest."""
    program, unit = frame.program, frame.unit
    inputs = [UNKNOWN] * len(body.parameters)
    owner = classes.class_of_method(program, unit, body) if body.parameters else None
    kind = classes.method_kind(body)
    if owner:
        inputs = [
            Value(UNKNOWN.atoms, guessed_calls.argument(unit, body, position))
            for position in range(len(inputs))
        ]
    if owner and kind != "static" and body.parameters[0].kind not in ("*", "**"):
        is_class = kind == "class" or unit.short_name == "__new__"
        inputs[0] = Value((Class(owner) if is_class else Ref(External(Storage(owner, True), Class(owner))),))
    is_entry = bool(handlers_of(program, unit)) or frame.library.has_users_rows
    result = invocation.apply(CallSite(frame, unit, body, inputs, None), "framework" if is_entry else "code")
    if owner and result:
        guessed_calls.store_result(frame, result)
    summary = frame.summary_of(frame.outputs.callees[-1])
    changed = [one.obj for one in summary.changes if one.slot.position or not owner] if summary else []
    taints = [
        taint for obj in (*changed, *(summary.objects if summary else ())) for taint in obj.contents().taints
    ]
    values = [result or NOTHING, Value((), (*taints, *frame.raised.get(0, ())))]
    is_given_request = any(one.name in frame.library.request_parameters for one in body.parameters)
    # What a function reads from a request that it was given, only a caller with a request can get.
    exports = _exports(frame, "", values, requests=not is_given_request)
    passes_input_on = bool(body.free and summary and summary.passes_input_on)
    return (exports._replace(passes_input_on=passes_input_on),) if passes_input_on or any(exports[1:]) else ()


def exports_of_variables(frame: Frame) -> tuple[Exports, ...]:
    """Their data reaches readers through storage, so this is only about requests, functions and instances."""
    found = (
        _exports(frame, name, [Value(one.atoms) for one in values.values()], requests=True)._replace(
            places=()
        )
        for name, values in frame.variables.items()
        if any(
            type(atom) in (Ref, Instance) or libraries.is_carrier(frame.program, atom)
            for one in values.values()
            for atom in one.atoms
        )
    )
    return tuple(one for one in found if any(one[1:]))


def store_variables(frame: Frame) -> None:
    """At the end of a body: those of a module or a class, and the cells of closures that are called later."""
    unit, body = frame.unit, frame.body
    for name, values in frame.variables.items() if body.kind in ("module", "class") else ():
        frame.store(Storage(unit, False, (name,)), join_all(values.values()), is_initial=True)
    cells = [index for index in body.blocks[0].body if body.instructions[index].op is Op.NEW_CELL]
    inner = (
        [Unit(unit.path, one.name) for one in body.instructions if one.op in (Op.FUNCTION, Op.CLASS)]
        if cells
        else []
    )
    heads = [head for one in inner if one not in frame.invoked and (head := signature(frame.program, one))]
    captured = {name for head in heads for owner, name in head.free if owner == unit.name}
    for index in cells:
        if (name := body.instructions[index].name) in captured:
            known = len(frame.outputs.flows)
            held = join_all([cell.contents() for cell in frame.pointees(frame.values[index])])
            frame.store(Storage(unit, False, (name,)), held, is_initial=True)
            # A caller that passes data has the closure itself, with that data in it.
            added = frame.outputs.flows[known:]
            frame.outputs.flows[known:] = [flow for flow in added if type(flow[0].origin) is not Parameter]


def _exports(frame: Frame, name: str, values: list[Value], *, requests: bool) -> Exports:
    pointees = list(frame.reachable(values))
    atoms = [atom for value in values for atom in value.atoms]
    atoms += [atom for obj in pointees for atom in (obj.kind, *obj.contents().atoms)]
    taints = [taint for value in values for taint in frame.deep_taints(value, into_functions=True)]
    inputs = [
        t for t in taints if type(t.origin) is Source and (is_input(t) or t.status.marks & Mark.IN_MARKUP)
    ]
    is_remote = any(not taint.status.marks & Mark.LOCAL for taint in inputs) or (
        requests and any(type(a) is not Class and libraries.is_carrier(frame.program, a) for a in atoms)
    )
    held = [*values, *[obj.contents() for obj in pointees]]
    aliased = {taint.origin for value in held for taint in value.taints if is_alias(taint)}
    places: dict[tuple[Storage, Holding], None] = dict.fromkeys(
        (taint.origin, "alias" if taint.origin in aliased else "assumed" if taint.doubted else "derived")
        for taint in taints
        if type(taint.origin) is Storage and not is_argument(taint.origin)
    )
    code = dict.fromkeys(atom.unit for atom in atoms if isinstance(atom, Func | Class | Instance))
    return Exports(name, "remote" if is_remote else "local" if inputs else "", tuple(places), tuple(code))
