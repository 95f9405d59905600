"""What each instruction does. A result of None means that control does not come back."""

from collections.abc import Callable, Iterable

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.resolve import names
from lsp_server.engine.resolve.kept_objects import TABLES
from lsp_server.engine.resolve.program import listed
from lsp_server.engine.resolve.routes.mentions import written_name
from lsp_server.engine.resolve.symbols import Class, Const, Func, Lib, Unit, Variable
from lsp_server.engine.taint.dispatch import calls, construction
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import CELL, GENERATOR, HeapObject
from lsp_server.engine.taint.domain.slots import Storage
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import distinct, identified, renamed, restated, stepped
from lsp_server.engine.taint.domain.values import (
    BOOLEAN,
    FALSE,
    NOTHING,
    UNKNOWN,
    Ref,
    Value,
    constant,
    join,
    join_all,
    only_string,
    with_taints,
)
from lsp_server.engine.taint.library import entries, keyed_stores, members, pages, parameters, sinks
from lsp_server.engine.taint.python import (
    attributes,
    containers,
    generators,
    guards,
    instances,
    objects,
    operators,
    records,
    strings,
    variables,
)
from lsp_server.engine.taint.python.url_tests import tests_only_the_joined_url
from lsp_server.engine.taint.storage import calls as storage
from lsp_server.engine.taint.storage import cursors
from lsp_server.workspace.snapshot import kind_of

_Operands = list[Value]
_Effect = Callable[[Frame, Instruction, _Operands], Value | None]


def run(frame: Frame, indices: Iterable[int]) -> bool:
    """False where control does not get past one of these."""
    values, code = frame.values, frame.body.instructions
    for index in indices:
        instruction = code[index]
        if (op := instruction.op) is Op.CONSTANT:
            value = instruction.value
            values[index] = Value((Const(value, type(value)),))
            continue
        frame.index, frame.allocated, state = index, 0, frame.state
        operands = frame.operands = []
        for one in instruction.args:  # As `Frame.read`, whose call would cost more than its work.
            operand = state.narrowed.get(one) or values[one]
            if operand.taints and state.checks:
                operand = frame.current(operand)
            operands.append(operand if operand.atoms else UNKNOWN)
        if (result := _EFFECTS[op](frame, instruction, operands)) is None:
            return False
        if result.taints:
            result = frame.bounded(result, index)
            result = with_taints(result, identified(result.taints, index))
        values[index] = result
    return True


def _call(frame: Frame, instruction: Instruction, operands: _Operands) -> Value | None:
    given = containers.gather(frame, operands[1:], instruction.labels)
    callee = frame.body.instructions[instruction.args[0]]
    if instruction.op is Op.METHOD:
        name, result = instruction.name, calls.call_method(frame, operands[0], instruction.name, given)
    elif callee.op is Op.ATTRIBUTE and not frame.pointees(operands[0]):
        # `run = cursor.execute`, then `run(query)`: the method needs its receiver.
        name, result = callee.name, calls.call_method(frame, frame.read(callee.args[0]), callee.name, given)
    else:
        name, result = written_name(callee), calls.call(frame, operands[0], given)
    if result is None:
        return None
    result = storage.after_call(frame, name, operands[0], given, result)
    if any(
        type(one) is Func and tests_only_the_joined_url(frame.program, one.unit) for one in operands[0].atoms
    ):
        return result
    return guards.url_validator(frame, name, operands[1:], result)


def _import(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    module, member = instruction.name, str(instruction.value)
    if kind_of(frame.unit.path) != "template":
        return variables.value_of(
            frame, names.imported(frame.program, frame.unit.path, module, instruction.value)
        )
    if module.startswith("page:"):
        return pages.macro(frame, module.removeprefix("page:"), member)
    if module == "template.filters" and (own := listed(frame.program, "filter", member)):
        return Value(tuple(map(Func, own)))
    return members.load(frame, f"{module}.{member}", None)


def _bind(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    frame.variables.setdefault(instruction.name, {})[frame.index] = operands[0]
    return NOTHING


def _free(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    position = len(frame.body.parameters) + instruction.position
    given = frame.context.arguments
    if position < len(given) and frame.pointees(given[position]):
        return given[position]
    owner, name = frame.body.free[instruction.position]
    unit = Unit(frame.unit.path, owner)
    meaning = names.local_name(frame.program, unit, name)
    is_static = meaning and not isinstance(meaning[0], Variable)
    if meaning and is_static:
        value = variables.value_of(frame, meaning)
    else:
        value = objects.with_slot(
            frame, variables.initial_value(frame, unit, name), Storage(unit, False, (name,))
        )
    return frame.new(HeapObject(CELL, {0: value if value.atoms else UNKNOWN}))


def _load_cell(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    value = join_all([objects.read(frame, cell, 0) for cell in frame.pointees(operands[0])])
    return value if value.atoms else Value(UNKNOWN.atoms, value.taints + operands[0].taints)


def _store_attribute(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    sinks.check_assignment(frame, operands[0], f".{instruction.name}", UNKNOWN, operands[1])
    attributes.store(frame, operands[0], instruction.name, operands[1])
    return NOTHING


def _item(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    value = containers.item(frame, operands[0], operands[1])
    if frame.body.instructions[instruction.args[0]].name in TABLES and (key := only_string(operands[1])):
        value = records.typed(frame, value, Value(keyed_stores.kept_under(frame.program, key)))
    # A key that the table lacks raises.
    frame.establish(guards.found_in_table(frame, operands[1], operands[0]))
    return value


def _store_item(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    sinks.check_assignment(frame, operands[0], "[]", operands[1], operands[2])
    containers.store_item(frame, operands[0], operands[1], operands[2])
    return NOTHING


def _enter(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    manager = operands[0]
    value = Value((), manager.taints)
    for atom in manager.atoms:
        special = next(
            (name for name in ("__enter__", "__aenter__") if instances.defines(frame, atom, name)), None
        )
        if special:
            value = join(value, instances.call_special(frame, atom, special))
        elif isinstance(atom, Ref) and frame.deref(atom).kind == GENERATOR:
            value = join(value, containers.element(frame, Value((atom,))))
        else:
            value = join(value, Value((atom,)))
    return value


def _swallows(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    for atom in operands[0].atoms:
        if isinstance(atom, Lib) and atom.name.rstrip("()").endswith(("suppress", "raises", "assertRaises")):
            return BOOLEAN
        if instances.defines(frame, atom, "__exit__"):
            return join(FALSE, instances.call_special(frame, atom, "__exit__", UNKNOWN, UNKNOWN, UNKNOWN))
    return FALSE


def _caught(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    """What was raised since the `try` began, which is at the first of the edges into its handlers."""
    if not frame.raised:
        return UNKNOWN
    code, blocks = frame.body.instructions, frame.body.blocks
    behind = [frame.block_of[frame.index]]
    seen = set(behind)
    for number in behind:
        if code[blocks[number].body[-1]].op not in (Op.MAY_RAISE, Op.RAISE) or number == behind[0]:
            behind += [one for one in blocks[number].predecessors if one not in seen]
            seen.update(blocks[number].predecessors)
    first = min(blocks[number].body[-1] for number in behind)
    raised = [taint for index in range(first, frame.index) for taint in frame.raised.get(index, ())]
    doubt = Assumption.EXCEPTION.that("this handler catches that exception")
    caught = frame.derived(distinct(raised), "caught here", doubt)
    return Value(UNKNOWN.atoms, restated(caught, marks=Mark.IN_EXCEPTION, unmarks=Mark.OPAQUE))


def _yield(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
    entries.on_return(frame, operands[0])
    frame.yielded = join(
        frame.yielded,
        Value(
            operands[0].atoms, stepped(renamed(operands[0].taints, frame.index), frame.step("yielded here"))
        ),
    )
    return generators.sent(frame)


def _statement(effect: Callable[[Frame, Instruction, _Operands], None]) -> _Effect:
    def run(frame: Frame, instruction: Instruction, operands: _Operands) -> Value:
        effect(frame, instruction, operands)
        return NOTHING

    return run


def _inner(frame: Frame, instruction: Instruction) -> Unit:
    return Unit(frame.unit.path, instruction.name)


_EFFECTS: dict[Op, _Effect] = {
    Op.UNKNOWN: lambda f, i, o: attributes.by_position(f, o[0], i.position) if i.name == "field" else UNKNOWN,
    Op.UNDEFINED: lambda f, i, o: NOTHING,
    Op.PARAMETER: lambda f, i, o: parameters.parameter(f, i.position),
    Op.BIND: _bind,
    Op.GLOBAL: lambda f, i, o: variables.load_global(f, i.name),
    Op.STORE_GLOBAL: _statement(
        lambda f, i, o: variables.assign(f, f.unit.module, i.name, objects.stored(f, o[0]))
    ),
    Op.NEW_CELL: lambda f, i, o: f.new(HeapObject(CELL, {})),
    Op.FREE: _free,
    Op.LOAD_CELL: _load_cell,
    Op.STORE_CELL: _statement(lambda f, i, o: objects.write(f, o[0], [0], o[1])),
    Op.IMPORT: _import,
    Op.FUNCTION: lambda f, i, o: construction.closure(f, _inner(f, i), o),
    Op.CLASS: lambda f, i, o: Value((Class(_inner(f, i)),)),
    Op.DECORATE: lambda f, i, o: construction.decorate(f, o[0], o[1]),
    Op.ATTRIBUTE: lambda f, i, o: attributes.load(f, o[0], i.name),
    Op.STORE_ATTRIBUTE: _store_attribute,
    Op.ITEM: _item,
    Op.STORE_ITEM: _store_item,
    Op.DELETE: _statement(
        lambda f, i, o: containers.delete(f, o[0], o[1] if len(o) > 1 else constant(i.name))
    ),
    Op.SLICE: lambda f, i, o: containers.sliced(f, o[0], o[1:]),
    Op.CALL: _call,
    Op.METHOD: _call,
    Op.BINARY: lambda f, i, o: operators.binary(f, i.name, o[0], o[1]),
    Op.UNARY: lambda f, i, o: operators.unary(f, i.name, o[0]),
    Op.COMPARE: lambda f, i, o: operators.compare(f, i.name, o[0], o[1]),
    Op.CONCAT: lambda f, i, o: strings.concatenate(f, o),
    Op.FORMAT: lambda f, i, o: strings.formatted(f, o[0], only_string(o[1]), i.name),
    Op.BUILD: lambda f, i, o: containers.build(f, Lib(i.name, instance=True), o, i.labels),
    Op.HAS_NEXT: lambda f, i, o: BOOLEAN,
    Op.ELEMENT: lambda f, i, o: records.typed(f, containers.element(f, o[0]), cursors.row_of(f, i.args[0])),
    Op.UNPACK: lambda f, i, o: containers.unpack(f, o[0], i.position),
    Op.ENTER: _enter,
    Op.SWALLOWS: _swallows,
    Op.CAUGHT: _caught,
    Op.YIELD: _yield,
    Op.EMIT: _statement(lambda f, i, o: pages.emit(f, o[0], i)),
    Op.RENDER: lambda f, i, o: pages.include(f, o[0], o[1], i.name),
}
