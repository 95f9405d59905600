"""The classes that an object mapper stores: their columns, and the models that these refer to."""

from typing import Literal, NamedTuple

from lsp_server.engine.frameworks.columns import closed_columns
from lsp_server.engine.ir import Function, Instruction, Op
from lsp_server.engine.ir.folding import common_start
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import alternatives, last_name
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import (
    Program,
    function,
    functions_of,
    listed,
    name_bindings,
    signature,
)
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.symbols import Class, Unit
from lsp_server.engine.resolve.tables import table_key
from lsp_server.workspace.roles import is_production

_BASES = (".Model", ".Document", ".DeclarativeBase", ".AbstractUser", ".AbstractBaseUser")
_USER_BASES = ("AbstractUser", "AbstractBaseUser", "UserMixin")
_TO_ONE = ("ForeignKey", "ForeignKeyField", "OneToOneField", "ReferenceField")
_RELATIONSHIPS = ("relationship", "Relationship")
_COLUMNS = ("Column", "mapped_column", "Field")
_FILES = ("FileField", "ImageField")
_REWRITING_METHODS = ("save", "clean", "full_clean", "before_save")
_LISTS = ("list", "List", "set", "Set", "WriteOnlyMapped", "DynamicMapped")


class Column(NamedTuple):
    """One that can hold free text."""

    kind: Literal["text", "url", "file"] = "text"
    is_checked: bool = False
    """A validator or the model's own code may refuse or rewrite what is assigned to it."""
    is_editable: bool = True
    """Whether forms that are made from the model have it."""


class Relation(NamedTuple):
    model: Unit
    is_many: bool


@remembered(on_cycle=False, persistent=True)
def is_model(program: Program, unit: Unit) -> bool:
    ancestors, bases = classes.ancestors(program, unit), classes.library_bases(program, unit)
    if any(base.endswith(_BASES) for base in bases) or any(
        name_bindings(program, one, "__tablename__").bindings for one in ancestors
    ):
        return True
    # A base that `declarative_base()` made has no name that we know.
    return any(base.startswith(("?", "sqlmodel.", "sqlalchemy.")) for base in bases) and any(
        "primary_key" in one.labels for _, body in _bodies(program, unit) for one in body.instructions
    )


def is_method(program: Program, unit: Unit) -> bool:
    """Of a model."""
    head = signature(program, unit)
    owner = classes.class_of_method(program, unit, head) if head and head.parent else None
    return owner is not None and is_model(program, owner)


@remembered(on_cycle={}, persistent=True)
def text_columns(program: Program, model: Unit) -> dict[str, Column]:
    """Empty for a class that is no model."""
    if not is_model(program, model):
        return {}
    found: dict[str, Column | None] = {}
    for owner, body in _bodies(program, model):
        code = body.instructions
        found |= {field.name: Column() for field in body.fields}
        found |= {name: _column(code, made) for name, made in _declarations(code)}
        found |= {name: None for name in found if _declared_relation(program, owner, name)}
    closed, rewritten = closed_columns(program, model), _rewritten(program, model)
    return {
        name: column._replace(is_checked=True) if name in rewritten else column
        for name, column in found.items()
        if column and name not in closed
    }


@remembered(on_cycle=frozenset(), persistent=True)
def mapped_attributes(program: Program, model: Unit) -> frozenset[str]:
    """Its columns and relations. An instance gives a value there, and not what the class was assigned."""
    bodies = _bodies(program, model) if is_model(program, model) else []
    return frozenset(
        name
        for _, body in bodies
        for name, made in _declarations(body.instructions)
        if written_callee(body.instructions, made).endswith((*_COLUMNS, *_TO_ONE, *_RELATIONSHIPS))
    )


@remembered(on_cycle=None, persistent=True)
def relation(program: Program, model: Unit, name: str) -> Relation | None:
    """What an attribute of a model's instances leads to, whichever side declares it."""
    if not is_model(program, model):
        return None
    if member := classes.member(program, model, name, None):
        return _declared_relation(program, member.owner, name)
    others = [one for one in listed(program, "reverse_relation", name) if is_production(one.path)]
    if name.endswith("_set"):
        others += filter(None, [model_named(program, name.removesuffix("_set"), model.path)])
    family = classes.ancestors(program, model)
    for other in others:
        for declared, _ in _declarations(body.instructions) if (body := function(program, other)) else ():
            if (back := _declared_relation(program, other, declared)) and back.model in family:
                return Relation(other, not back.is_many)
    return None


@remembered(on_cycle=None, persistent=True)
def model_named(program: Program, name: str, near: str) -> Unit | None:
    """The model with this name or this table. Of several, the one nearest to a file."""
    # Django starts a table's name with that of its application.
    for key in filter(None, map(table_key, (name, name.partition("_")[2]))):
        units: list[Unit] = [one for one in listed(program, "table", key) if is_production(one.path)]
        if models := [one for one in units if is_model(program, one)]:
            return max(models, key=lambda one: common_start([one.path, near]).count("/"))
    return None


@remembered(on_cycle=None, persistent=True)
def model_of_manager(program: Program, manager: Unit) -> Unit | None:
    """Of a subclass of Django's `Manager` or `QuerySet`: the only model in its file that names it."""
    if not any(base.endswith(("Manager", "QuerySet")) for base in classes.library_bases(program, manager)):
        return None
    users = [
        Unit(manager.path, key)
        for key, body in functions_of(program, manager.path).items()
        if body.kind == "class" and any(one.name == manager.name for one in body.instructions)
    ]
    models = [one for one in users if is_model(program, one)]
    return models[0] if len(models) == 1 else None


@remembered(on_cycle=None)
def user_model(program: Program) -> Unit | None:
    """The model of whoever is signed in, if only one can be."""
    units = {one for base in _USER_BASES for one in listed(program, "subclass", base)}
    models = [one for one in units if is_production(one.path) and is_model(program, one)]
    return models[0] if len(models) == 1 else None


def _bodies(program: Program, model: Unit) -> list[tuple[Unit, Function]]:
    """The farthest ancestor first."""
    owners = reversed(classes.ancestors(program, model))
    return [(one, body) for one in owners if (body := function(program, one))]


def _declarations(code: list[Instruction]) -> list[tuple[str, Instruction]]:
    bound = [(one.name, code[one.args[0]]) for one in code if one.op is Op.BIND]
    return [(name, made) for name, made in bound if made.op in CALLS]


def _option(code: list[Instruction], call: Instruction, keyword: str) -> object:
    given = zip(call.labels, call.args[1:], strict=True)
    return next((code[index].value for label, index in given if label == keyword), None)


def _column(code: list[Instruction], made: Instruction) -> Column | None:
    kind = written_callee(code, made)
    types = [written_callee(code, code[one]) for one in made.args[1:]]
    if not kind.endswith(_COLUMNS) or "choices" in made.labels or "Enum" in types or "ForeignKey" in types:
        return None
    is_checked = "validators" in made.labels or kind == "EmailField"
    return Column(
        "file" if kind.endswith(_FILES) else "url" if kind == "URLField" else "text",
        is_checked,
        _option(code, made, "editable") is not False,
    )


def _rewritten(program: Program, model: Unit) -> set[str]:
    """The columns that a hook of the model assigns, or that `@validates` names."""
    found: set[str] = set()
    for owner, body in _bodies(program, model):
        for key in [one.name for one in body.instructions if one.op is Op.FUNCTION]:
            method = Unit(owner.path, key)
            if method.short_name in _REWRITING_METHODS and (hook := function(program, method)):
                found.update(one.name for one in hook.instructions if one.op is Op.STORE_ATTRIBUTE)
            for decorator in head.decorators if (head := signature(program, method)) else ():
                if last_name(decorator) == "validates":
                    found.update(str(one.value) for one in decorator.parts[1:])
    return found


@remembered(on_cycle=None)
def _declared_relation(program: Program, owner: Unit, name: str) -> Relation | None:
    body = function(program, owner)
    made = dict(_declarations(body.instructions)).get(name) if body else None
    if body is None or made is None:
        return None
    kind = written_callee(body.instructions, made)
    if not kind.endswith((*_TO_ONE, *_RELATIONSHIPS, "ManyToManyField")):
        return None
    annotation = next((one.annotation for one in body.fields if one.name == name), None)
    is_many = not kind.endswith(_TO_ONE)
    if kind.endswith(_RELATIONSHIPS):
        has_key = bool(name_bindings(program, owner, f"{name}_id").bindings)
        is_many = (
            name.endswith("s") and not has_key and _option(body.instructions, made, "uselist") is not False
        )
    target = _named_by_argument(program, owner, body, made)
    while annotation and (kinds := alternatives(annotation)):
        is_many |= last_name(kinds[0]) in _LISTS
        annotation = kinds[0].parts[-1] if kinds[0].kind == "subscript" else None
        target = target or (None if annotation else model_named(program, last_name(kinds[0]), owner.path))
    return Relation(target, is_many) if target else None


def _named_by_argument(program: Program, owner: Unit, body: Function, call: Instruction) -> Unit | None:
    for label, index in zip(call.labels, call.args[1:], strict=True):
        if label in ("", "to", "model", "argument"):
            given = body.instructions[index]
            if given.name == "AUTH_USER_MODEL":
                return user_model(program)
            if isinstance(given.value, str) and given.op is Op.CONSTANT:
                last = given.value.rpartition(".")[2]
                return owner if last == "self" else model_named(program, last, owner.path)
            meaning: names.Meaning = references(program, owner, body).get(index, ())
            return next((atom.unit for atom in meaning if isinstance(atom, Class)), None)
    return None
