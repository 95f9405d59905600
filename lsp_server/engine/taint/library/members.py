"""A library's functions, classes and attributes as values."""

from lsp_server.engine.frameworks import forms, model_forms, orm
from lsp_server.engine.frameworks.inputs import route_parts
from lsp_server.engine.resolve.symbols import Atom, Instance, Lib, const
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import External
from lsp_server.engine.taint.domain.slots import named_place
from lsp_server.engine.taint.domain.taint import Taints, from_sources
from lsp_server.engine.taint.domain.values import ANY_TEXT, ANYTHING, UNKNOWN, Ref, Value
from lsp_server.engine.taint.library import parameters, sanitizers
from lsp_server.engine.taint.python import instances, objects, placement, sources

MAX_NAME_PARTS = 12
_PLAIN_TYPES = {"": ANYTHING, "self": ANYTHING, "str": ANY_TEXT}


def load(frame: Frame, name: str, owner: Value | None) -> Value:
    """A library's function, class, module or object, or an attribute of one of its objects."""
    behaviour = frame.library.behaviour(name)
    last = name.rpartition(".")[2]
    atoms: tuple[Atom, ...] = (Lib(name) if name.count(".") < MAX_NAME_PARTS else ANYTHING,)
    taints = objects.part_taints(frame, owner.taints, last) if owner and owner.taints else ()
    if behaviour is None:
        return Value(UNKNOWN.atoms if from_sources(taints) else atoms, taints)
    if model := behaviour.attribute:
        atoms = owner.atoms if owner and model.type == "self" else typed(model.type)
        taints = objects.part_taints(frame, frame.deep_taints(owner), last) if owner and model.flows else ()
        taints = placement.placed_in(frame.library, taints, model.place)
        if model.primitive and owner:
            taints += () if from_sources(taints) else sources.of_attribute(frame, behaviour)
            return declared_fields(frame, owner, taints, has_others=model.primitive == "declared_fields")
        if isinstance(model.shared, str):
            return objects.with_slot(frame, Value((Lib(name),)), named_place(model.shared))
        if model.is_user:
            atoms = (Instance(user),) if (user := orm.user_model(frame.program)) else (Lib(name),)
        if model.shared:
            return Value((Ref(External(named_place(name))),))
        taints = (
            sanitizers.sanitized(frame, behaviour, Arguments(), Value(atoms, taints)).taints
            if behaviour.sanitizers
            else taints
        )
    if behaviour.attribute_sources:
        atoms = atoms if model else UNKNOWN.atoms
        taints += sources.of_attribute(frame, behaviour)
        is_routed = any(row.routed for row, _ in behaviour.attribute_sources)
        if is_routed and (shape := route_parts(frame.program, frame.unit)):
            return parameters.shaped(frame, shape, taints)
    return Value(atoms, taints)


def typed(name: str) -> tuple[Atom, ...]:
    """What a row's `type` means."""
    if name.startswith("="):
        return (const(name[1:]),)
    return (_PLAIN_TYPES.get(name) or Lib(name, instance=True),)


def declared_fields(frame: Frame, form: Value, taints: Taints, *, has_others: bool = True) -> Value:
    units = [found for atom in form.atoms if (found := instances.class_of(frame, atom))]
    return parameters.shaped(
        frame,
        (model_forms.validated_data if has_others else forms.declared_data)(frame.program, units),
        taints,
    )
