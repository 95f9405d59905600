"""The class of an instance, and the members that it defines or inherits."""

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program, scope
from lsp_server.engine.resolve.symbols import Atom, Class, Instance, Unit
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.values import UNKNOWN, Ref, Value

HAS_MIXIN = "<another base>"


def class_of(frame: Frame, atom: Atom) -> Unit | None:
    """The class of an instance."""
    kind = frame.deref(atom).kind if isinstance(atom, Ref) else None
    return kind.unit if isinstance(kind, Class) else atom.unit if isinstance(atom, Instance) else None


def defines(frame: Frame, atom: Atom, name: str) -> bool:
    unit = class_of(frame, atom)
    return unit is not None and classes.member(frame.program, unit, name, None) is not None


def call_special(frame: Frame, atom: Atom, name: str, *given: Value) -> Value:
    return frame.call_method(Value((atom,)), name, Arguments(list(given))) or UNKNOWN


def inherited_name(frame: Frame, unit: Unit, name: str) -> str | None:
    """The library's name for a member that a class does not define itself."""
    spellings = [frame.library.member(base, name) for base in classes.library_bases(frame.program, unit)]
    known = (one for one in spellings if (found := frame.library.behaviour(one)) and not found.guessed)
    return next(known, spellings[0] if spellings else None)


@remembered(on_cycle=frozenset())
def redefined(program: Program, unit: Unit) -> frozenset[str]:
    """The members and fields that a subclass defines, or gets from another base."""
    own = set(classes.lineage(program, unit))
    names: set[str] = set()
    for subclass in classes.descendants(program, unit):
        for base in classes.lineage(program, subclass):
            if isinstance(base, Class) and base not in own:
                found = scope(program, base.unit)
                names.update(found.bindings, found.assigners)
                if Class(unit) not in classes.lineage(program, base.unit):
                    names.add(HAS_MIXIN)
    return frozenset(names)
