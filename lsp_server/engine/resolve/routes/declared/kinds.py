"""Which row describes a value as a router."""

from lsp_server.engine.models.loading import fits
from lsp_server.engine.models.routers import RouterRow, router_rows, short
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.declared.atoms import Member, Traced
from lsp_server.engine.resolve.routes.values import Object, Super
from lsp_server.engine.resolve.symbols import Atom, Class, Lib, Unit


def row_of(program: Program, atom: Atom | None) -> RouterRow | None:
    rows = router_rows()
    if isinstance(atom, Super):
        atom = atom.receiver
    if isinstance(atom, Object):
        return row_of_class(program, atom.unit)
    if isinstance(atom, Member):
        row = row_of(program, atom.owner)
        return row if row and fits(row.same, atom.attribute) else None
    if isinstance(atom, Traced):
        if isinstance(called := atom.called, Member) and called.attribute in rows.makers:
            owner = row_of(program, called.owner)
            return next(
                (row for row in rows.makers[called.attribute] if owner and fits(row.on, owner.name)), None
            )
        return None if isinstance(called, Member) else rows.constructors.get(short(atom.callee))
    return rows.constructors.get(short(atom.name)) if isinstance(atom, Lib) and atom.instance else None


def row_of_class(program: Program, unit: Unit) -> RouterRow | None:
    constructors = router_rows().constructors
    return next(
        filter(None, (constructors.get(short(one)) for one in classes.library_bases(program, unit))), None
    )


def makes_router(program: Program, callee: Atom) -> bool:
    if isinstance(callee, Class):
        return row_of_class(program, callee.unit) is not None
    return type(callee) is Lib and short(callee.name) in router_rows().constructors
