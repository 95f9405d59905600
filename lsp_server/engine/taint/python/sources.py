"""The input in an attribute or a variable that a row declares to be a source."""

from collections.abc import Hashable

from lsp_server.engine.models.library import UNRESOLVED, Behaviour
from lsp_server.engine.models.rows import Source
from lsp_server.engine.resolve import classes, imports
from lsp_server.engine.resolve.code import users_behaviour
from lsp_server.engine.resolve.routes.handlers import has_fixed_routes
from lsp_server.engine.resolve.symbols import Class, Namespace, Unit
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import Taints
from lsp_server.engine.taint.domain.values import ANYTHING, Value, or_unknown, with_taints
from lsp_server.engine.taint.python import instances, own_paths, protection


def of_attribute(frame: Frame, behaviour: Behaviour) -> Taints:
    return tuple(
        [
            taint
            for row, mask in behaviour.attribute_sources
            if not (row.fixed_by_route and has_fixed_routes(frame.program, frame.unit))
            for taint in of_row(frame, behaviour.name, row, mask, behaviour.name)
        ]
    )


def of_row(
    frame: Frame, name: str, row: Source, mask: int, identity: Hashable = None, doubt: str = ""
) -> Taints:
    taints = frame.source(
        name, row.trust, mask, identity, doubt or row.assumes, Mark.STRUCTURED * row.structured
    )
    taints += own_paths.as_redirect(frame, name, identity)
    if not row.has_guarantee:
        return taints
    return protection.protected(frame, taints, frame.library.needs.of_row(row, mask))


def of_member(frame: Frame, base: Value, name: str) -> Taints:
    """A user's rows may name the workspace's own modules and classes."""
    for atom in base.atoms:
        unit = atom.unit if isinstance(atom, Class) else instances.class_of(frame, atom)
        unit = imports.body_of(frame.program, atom) if isinstance(atom, Namespace) else unit
        owners = classes.ancestors(frame.program, unit) if unit else []
        for owner in owners:
            if behaviour := users_behaviour(frame.program, owner, name):
                return of_attribute(frame, behaviour)
        if atom == ANYTHING and (
            behaviour := frame.library.behaviour(f"{UNRESOLVED}.{name}", users_only=True)
        ):
            return of_attribute(frame, behaviour)
    return ()


def of_variable(frame: Frame, owner: Unit, name: str, value: Value) -> Value:
    behaviour = users_behaviour(frame.program, owner, name)
    if behaviour and (taints := of_attribute(frame, behaviour)):
        return with_taints(or_unknown(value), value.taints + taints)
    return value
