"""Functions that a decorator puts into a table or a generic function, to be looked up and called later."""

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.program import Program, functions_of, listed, signature
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Func, Unit, Variable
from lsp_server.engine.taint.domain.frame import Frame


def callees(frame: Frame) -> list[Unit]:
    """What the current call may mean, where its callee was taken from such a table."""
    code = frame.body.instructions
    call = code[frame.index]
    taken = code[call.args[0]] if call.op is Op.CALL else call
    if not (
        taken.op in (Op.ITEM, Op.ELEMENT)
        or (taken is not call and (taken.op, taken.name) == (Op.METHOD, "get"))
    ):
        return []
    tables = references(frame.program, frame.unit, frame.body).get(taken.args[0], ())
    return [unit for one in tables if isinstance(one, Variable) for unit in _registered(frame.program, one)]


def overloads(program: Program, unit: Unit) -> tuple[Unit, ...]:
    """The functions that are registered with this one, if it is a `singledispatch` function."""
    head = signature(program, unit)
    is_generic = head and any("singledispatch" in one.name for one in head.decorators)
    return _overloads(program, unit) if is_generic else ()


@remembered()
def _overloads(program: Program, generic: Unit) -> tuple[Unit, ...]:
    found = [
        unit
        for unit in listed(program, "decorated", "register")
        if (head := signature(program, unit))
        and any(
            Func(generic)
            in names.dotted_name(program, names.enclosing(unit, head), name.removesuffix(".register"))
            for name in map(classes.decorator_name, head.decorators)
            if name.endswith(".register")
        )
    ]
    return tuple(found)


@remembered()
def _registered(program: Program, table: Variable) -> tuple[Unit, ...]:
    decorators = {
        Unit(table.owner.path, key.partition(".")[0])
        for key, body in functions_of(program, table.owner.path).items()
        for one in body.instructions
        if key and (one.op is Op.STORE_ITEM or (one.op, one.name) == (Op.METHOD, "append"))
        if (body.instructions[one.args[0]].op, body.instructions[one.args[0]].name) == (Op.GLOBAL, table.name)
    }
    return tuple(
        unit
        for decorator in sorted(decorators)
        for unit in listed(program, "decorated", decorator.name)
        if (head := signature(program, unit))
        and any(
            Func(decorator)
            in names.dotted_name(program, names.enclosing(unit, head), classes.decorator_name(one))
            for one in head.decorators
        )
    )
