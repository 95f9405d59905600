"""Where variables and attributes are given their values."""

from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, function, functions_of, scope
from lsp_server.engine.resolve.symbols import Unit


class Store(NamedTuple):
    unit: Unit
    receiver: int
    value: int
    owner: Unit | None
    """The class around it, where the receiver is `self` or `cls`."""


def values_of(program: Program, owner: Unit, name: str) -> list[tuple[Unit, int]]:
    """Each value that a variable gets, also through `global` and `nonlocal`, with the body that has it."""
    own = [(owner, value) for value in bound_in(program, owner).get(name, ())]
    return own + _bound_from_within(program, owner.path).get((owner.name, name), [])


@remembered()
def bound_in(program: Program, unit: Unit) -> dict[str, list[int]]:
    """The values that a body's own parameters and statements give to each of its variables."""
    if (body := function(program, unit)) is None:
        return {}
    bound = {parameter.name: [position] for position, parameter in enumerate(body.parameters)}
    for one in body.instructions:
        if one.op is Op.BIND:
            bound.setdefault(one.name, []).append(one.args[0])
    return bound


@remembered()
def _bound_from_within(program: Program, path: str) -> dict[tuple[str, str], list[tuple[Unit, int]]]:
    """By the key of the variable's owner, and its name."""
    found: dict[tuple[str, str], list[tuple[Unit, int]]] = {}
    has_rebound = bool(scope(program, Unit(path, "")).rebound)
    for key, body in functions_of(program, path).items():
        for one in body.instructions if key and (body.free or has_rebound) else ():
            if one.op is Op.STORE_GLOBAL:
                found.setdefault(("", one.name), []).append((Unit(path, key), one.args[0]))
            elif one.op is Op.STORE_CELL and (cell := body.instructions[one.args[0]]).op is Op.FREE:
                found.setdefault(body.free[cell.position], []).append((Unit(path, key), one.args[1]))
    return found


@remembered()
def attribute_stores(program: Program, path: str) -> dict[str, list[Store]]:
    """By the attribute's name."""
    stores: dict[str, list[Store]] = {}
    functions = functions_of(program, path)
    for key, body in functions.items():
        for one in body.instructions:
            if one.op is Op.STORE_ATTRIBUTE:
                is_own = _variable_name(body, one.args[0]) in ("self", "cls")
                owner = class_around(program, Unit(path, key)) if is_own else None
                stores.setdefault(one.name, []).append(
                    Store(Unit(path, key), one.args[0], one.args[1], owner)
                )
    return stores


def class_around(program: Program, unit: Unit) -> Unit | None:
    """The unit itself, if it is a class."""
    while unit.name and (body := function(program, unit)):
        if body.kind == "class":
            return unit
        unit = Unit(unit.path, body.parent or "")
    return None


def cell_of(unit: Unit, body: ir.Function, load: ir.Instruction) -> tuple[Unit, str]:
    """The owner and the name of the variable that a LOAD_CELL reads."""
    cell = body.instructions[load.args[0]]
    owner, name = body.free[cell.position] if cell.op is Op.FREE else (unit.name, cell.name)
    return Unit(unit.path, owner), name


def _variable_name(body: ir.Function, index: int) -> str:
    if index < len(body.parameters):
        return body.parameters[index].name
    read = body.instructions[index]
    return cell_of(Unit("", body.name), body, read)[1] if read.op is Op.LOAD_CELL else ""
