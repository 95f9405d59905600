"""Runs IR, so that its behaviour can be compared with Python's."""

import builtins
import operator
from itertools import chain

from lsp_server.engine.ir import Op

OPERATORS = {
    "+": operator.add,
    "+=": operator.iadd,
    "-": operator.sub,
    "*": operator.mul,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    "is": operator.is_,
    "in": lambda item, container: item in container,
}
CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "dict": lambda flat: dict(zip(flat[::2], flat[1::2], strict=True)),
}
PURE = {
    Op.CONSTANT: lambda step: step.value,
    Op.UNDEFINED: lambda step: None,
    Op.NEW_CELL: lambda step: [None],
    Op.LOAD_CELL: lambda step, cell: cell[0],
    Op.STORE_CELL: lambda step, cell, value: cell.__setitem__(0, value),
    Op.DECORATE: lambda step, decorator, definition: decorator(definition),
    Op.ITEM: lambda step, container, key: container[key],
    Op.STORE_ITEM: lambda step, container, key, value: container.__setitem__(key, value),
    Op.SLICE: lambda step, container, *bounds: container[slice(*bounds)],
    Op.UNPACK: lambda step, iterable: list(iterable)[step.value],
    Op.CALL: lambda step, callee, *arguments: callee(*arguments),
    Op.METHOD: lambda step, receiver, *arguments: getattr(receiver, step.name)(*arguments),
    Op.BINARY: lambda step, left, right: OPERATORS[step.name](left, right),
    Op.COMPARE: lambda step, left, right: OPERATORS[step.name](left, right),
    Op.UNARY: lambda step, operand: not operand if step.name == "not" else -operand,
    Op.CONCAT: lambda step, *parts: "".join(map(str, parts)),
    Op.ENTER: lambda step, manager: manager.__enter__(),
    Op.SWALLOWS: lambda step, manager: manager.__exit__(ValueError, None, None),
    # The programs raise only what their handlers catch.
    Op.UNKNOWN: lambda step: {"catches": True}[step.name],
}


class Interpreter:
    """Exceptions come only from `raise`: a MAY_RAISE always carries on."""

    def __init__(self, module, names):
        self.module = module
        self.names = vars(builtins) | names

    def run(self, key="", arguments=(), cells=()):
        function = self.module.functions[key]
        values, iterators, elements = {}, {}, {}
        previous, current = None, 0
        while True:
            block = function.blocks[current]
            if block.phis:
                edge = block.predecessors.index(previous)
                values |= {phi: values[function.instructions[phi].args[edge]] for phi in block.phis}
            way = 0
            for index in block.body:
                step = function.instructions[index]
                args = [values[arg] for arg in step.args]
                if step.op is Op.RETURN:
                    return args[0]
                if step.op is Op.RAISE and not block.successors:
                    raise ValueError
                if step.op is Op.BRANCH:
                    way = 0 if args[0] else 1
                elif step.op is Op.HAS_NEXT:
                    if previous < current:  # Entered from above, not by a back edge.
                        iterators[index] = iter(args[0])
                    elements[step.args] = next(iterators[index], self)
                    values[index] = elements[step.args] is not self
                elif step.op is Op.ELEMENT:
                    values[index] = elements[step.args]
                else:
                    values[index] = self.evaluate(function, step, args, arguments, cells)
            # A loop in `try` has a MAY_RAISE between its header and its HAS_NEXT.
            if step.op is not Op.MAY_RAISE or function.blocks[block.successors[0]].phis:
                previous = current
            current = block.successors[way]

    def evaluate(self, function, step, args, arguments, cells):
        if step.op in PURE:
            return PURE[step.op](step, *args)
        if step.op is Op.PARAMETER and step.value < len(arguments):
            return arguments[step.value]
        if step.op is Op.PARAMETER:
            parameter = function.parameters[step.value]
            return (
                cells[parameter.default_cell][0] if parameter.default_cell >= 0 else parameter.default.value
            )
        if step.op is Op.FREE:
            return cells[step.value]
        if step.op is Op.GLOBAL:
            return self.names[step.name]
        if step.op is Op.FUNCTION:
            return lambda *given: self.run(step.name, given, args)
        if step.op is Op.BUILD:
            labelled = zip(step.labels or [""] * len(args), args, strict=True)
            return CONTAINERS[step.name](list(chain(*(arg if label else [arg] for label, arg in labelled))))
        if step.op is Op.STORE_GLOBAL or (step.op is Op.BIND and function.kind == "module"):
            self.names[step.name] = args[0]
        return None
