"""The classes that an ORM stores, and what their columns say about who owns a record."""

from collections.abc import Iterator
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.frameworks.orm import is_model
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, function, instructions
from lsp_server.engine.resolve.routes.endpoints import Place
from lsp_server.engine.resolve.routes.evaluation import Evaluator
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.symbols import Class, Unit
from lsp_server.engine.resolve.tables import table_key

_REFERENCES = ("ForeignKey", "ForeignKeyField", "OneToOneField", "ReferenceField", "relationship")
_COLUMNS = ("Column", "mapped_column", "Field", "ForeignKey", "relationship")


class Model(NamedTuple):
    columns: frozenset[str]
    owners: tuple[str, ...]
    """The columns that name a user or a tenant."""
    is_user: bool
    parents: frozenset[str] = frozenset()
    """The models that it refers to, each as `table_key` gives it."""
    sensitive: tuple[tuple[str, Place], ...] = ()
    """The columns that a request must not set, and where each is declared."""


@remembered(persistent=True)
def model_of(program: Program, unit: Unit) -> Model | None:
    """A table that is known only from SQL has a unit without a path."""
    if not unit.path:
        return Model(frozenset(), (), has_word("user_model", unit.name))
    if not is_model(program, unit):
        return None
    ancestors = reversed(classes.ancestors(program, unit))
    bodies = {one: body for one in ancestors if (body := function(program, one))}
    columns = {
        name: (target, (one, at)) for one, body in bodies.items() for name, target, at in _columns(body)
    }
    owners = tuple(name for name, (target, _) in columns.items() if _is_owner(name, target))
    return Model(
        frozenset(columns),
        owners,
        has_word("user_model", unit.short_name),
        frozenset(table_key(one) for name, (one, _) in columns.items() if one and not name.endswith("s")),
        tuple(
            (name, at)
            for name, (_, at) in columns.items()
            if name in owners or has_word("sensitive_column", name)
        ),
    )


def _is_owner(column: str, target: str) -> bool:
    is_many = column.endswith("s")
    is_to_user = target in ("AUTH_USER_MODEL", "get_user_model") or has_word("user_model", target)
    return has_word("owner", column) or (is_to_user and not is_many)


def _columns(body: ir.Function) -> Iterator[tuple[str, str, int]]:
    """Each with the name of the model or the table that it refers to, if any, and with its instruction."""
    code = body.instructions
    yield from ((field.name, "", 0) for field in body.fields)
    for one in code:
        made = code[one.args[0]] if one.op is Op.BIND else one
        if made is not one and made.op in CALLS and written_callee(code, made).endswith(_COLUMNS):
            yield one.name, _target(code, made), one.args[0]


def _target(code: list[ir.Instruction], call: ir.Instruction) -> str:
    for label, given in zip(call.labels, (code[index] for index in call.args[1:]), strict=True):
        if label == "foreign_key" or (label in ("", "to") and written_callee(code, call) in _REFERENCES):
            parts = str(given.value).split(".") if given.op is Op.CONSTANT else [written_callee(code, given)]
            # SQLAlchemy names `table.column`, and Django `app.Model`.
            return parts[-1] if parts[-1][:1].isupper() else parts[0]
        if given.op in CALLS and written_callee(code, given) in _REFERENCES:
            return _target(code, given)
    return ""


@remembered()
def declared_records(program: Program, view: Unit) -> tuple[Unit, Place] | None:
    """The model that a generic view's `queryset` or `model` names, and where."""
    for owner in classes.ancestors(program, view):
        code = instructions(program, owner)
        for one in (one for one in code if one.op is Op.BIND and one.name in ("queryset", "model")):
            evaluator, index = Evaluator(program, owner), one.args[0]
            while code[index].op is Op.METHOD or code[index].name == "objects":
                index = code[index].args[0]
            for atom in evaluator.value(index):
                if isinstance(atom, Class) and model_of(program, atom.unit):
                    return atom.unit, (owner, one.args[0])
    return None
