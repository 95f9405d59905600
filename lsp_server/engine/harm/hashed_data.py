"""Follows what is hashed backwards through one function, to tell whether it is a password or a key."""

from typing import NamedTuple

from lsp_server.engine.checks.callees import callees_at, parameter_for
from lsp_server.engine.checks.vocabulary import CONVERSIONS, Naming, has_one_of, names_one_of
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import CALLS, Code, code_of
from lsp_server.engine.resolve.program import Program, signature
from lsp_server.engine.resolve.symbols import Func, Lib, Unit

_MADE_OF_OPERANDS = frozenset((Op.PHI, Op.CONCAT, Op.FORMAT, Op.BINARY, Op.BUILD))
_WRAPPED = frozenset(("data", "value"))
"""As in a form's `form.password.data`."""
_SALTS = ["salt", "pepper"]


class Ingredients(NamedTuple):
    """What some values are made of, besides literals and salts."""

    password: str = ""
    key: str = ""
    parameters: tuple[int, ...] = ()
    has_more: bool = False


@remembered(persistent=True)
def hashed_by(program: Program, unit: Unit, call: int, fed: tuple[int, ...], claim_type: str) -> Ingredients:
    """`fed` are the values that the hash is given afterwards."""
    code = code_of(program, unit)
    return (
        _ingredients(code, [*code.instructions[call].args[1:], *fed], claim_type) if code else Ingredients()
    )


@remembered(persistent=True)
def passed_by(
    program: Program, unit: Unit, call: int, callee: Unit, parameters: tuple[int, ...], claim_type: str
) -> Ingredients | None:
    """What a call passes for these parameters. None if the instruction only refers to the callee."""
    code, head = code_of(program, unit), signature(program, callee)
    skipped = dict(callees_at(program, unit).get(call, ())).get(Func(callee))
    if code is None or head is None or skipped is None:
        return None
    one = code.instructions[call]
    values = [
        value
        for position, (label, value) in enumerate(zip(one.labels, one.args[1:], strict=True))
        if parameter_for(head.parameters, label or position, skipped) in parameters
    ]
    return _ingredients(code, values, claim_type)


def _ingredients(code: Code, values: list[int], claim_type: str) -> Ingredients:
    rules, naming = code.program.library.kinds[claim_type].template.use, Naming(code)
    assert rules is not None
    pending, seen, found = list(dict.fromkeys(values)), set(values), Ingredients()
    for index in pending:
        if code.instructions[index].op is Op.CONSTANT and not naming.of(index):
            continue
        names = [name for name in naming.of(index) if not has_one_of(name, rules.other_purposes)]
        if password := next((name for name in names if names_one_of(name, rules.passwords)), ""):
            return Ingredients(password)
        if key := next((name for name in names if names_one_of(name, rules.keys)), ""):
            found = found._replace(key=found.key or key)
        elif any(names_one_of(name, _SALTS) for name in names):
            continue
        elif code.instructions[index].op is Op.PARAMETER:
            found = found._replace(parameters=(*found.parameters, index))
        elif (operands := _operands(code, naming, index)) is None:
            found = found._replace(has_more=True)
        else:
            pending += [operand for operand in dict.fromkeys(operands) if operand not in seen]
            seen.update(operands)
    return found


def _operands(code: Code, naming: Naming, index: int) -> tuple[int, ...] | None:
    """None where the value is more than its operands in another form."""
    one = code.instructions[index]
    if one.op is Op.BUILD and not one.args:
        return None  # It is filled later.
    if one.op in _MADE_OF_OPERANDS or one.op is Op.CONSTANT:
        return one.args
    if one.op is Op.SLICE or (one.op is Op.ATTRIBUTE and one.name in _WRAPPED):
        return one.args[:1]
    if one.op in CALLS and naming.of_callee(index) in CONVERSIONS:
        first = code.meaning(one.args[0])
        is_function = one.op is Op.CALL or (isinstance(first, Lib) and "." not in first.name)
        return one.args[is_function:]
    return None
