"""Instances of an ORM's models. What is assigned to a column of one, every query for that model may give."""

from collections.abc import Hashable

from lsp_server.engine.frameworks import model_forms, orm
from lsp_server.engine.resolve.symbols import Atom, Instance, Lib, Unit
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import TUPLE, HeapObject
from lsp_server.engine.taint.domain.slots import ANY_KEY, Storage
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import (
    Source,
    is_under_same_key,
    projected,
    restated,
    stepped,
    under_key,
)
from lsp_server.engine.taint.domain.values import ANYTHING, NOTHING, UNKNOWN, Value, with_taints

QUERY = Lib("orm.Query", instance=True)
"""The kind of a query or a list of records whose library is not known. Its methods go by their names."""
_SHOWN = {"object": model_forms.model_of_view, "instance": model_forms.model_of_form}
_ANY_COLUMN = Assumption.WHOLE_OBJECT.that("it is stored in this column, and not in another")
_CHECKED = Assumption.VALIDATOR.that("the column's validator admits harmful input")


def query(frame: Frame, element: Value, kind: Atom = QUERY) -> Value:
    return frame.new(HeapObject(kind, {}, rest=element))


def row(frame: Frame, fields: dict[Hashable, Value], others: Value = NOTHING) -> Value:
    """A tuple whose fields have names too. `others` stands for those whose names are not known."""
    length = None if others.atoms else sum(type(key) is int for key in fields)
    return frame.new(HeapObject(TUPLE, fields, others, length=length))


def related(frame: Frame, model: Unit, name: Hashable) -> Value:
    """The records that an attribute leads to: a model's relation, or the subject of a view or a form."""
    program = frame.program
    if name in _SHOWN and (shown := _SHOWN[str(name)](program, model)):
        return Value((Instance(shown),))
    relation = orm.relation(program, model, name) if type(name) is str else None
    if relation is None:
        return NOTHING
    record = Value((Instance(relation.model),))
    return query(frame, record) if relation.is_many else record


def typed(frame: Frame, value: Value, records: Value) -> Value:
    """The value, now known to be one of these."""
    if not records.atoms:
        return value
    others = [atom for atom in value.atoms if atom != ANYTHING and type(atom) is not Lib]
    # What the records hold stays in its columns, where a library's row has passed it on as a whole.
    held = {taint.origin for taint in frame.deep_taints(records) if type(taint.origin) is Storage}
    taints = [taint for taint in value.taints if taint.origin not in held]
    return Value(tuple(dict.fromkeys([*records.atoms, *others])), (*taints, *records.taints))


def write(frame: Frame, model: Unit, key: Hashable, value: Value, *, is_checked: bool = False) -> None:
    """Under `ANY_KEY`, the value is a mapping's: each column gets the item of its name."""
    columns = orm.text_columns(frame.program, model)
    if key == ANY_KEY:
        firm = [one for one in value.taints if is_under_same_key(one) or type(one.origin) is Source]
        others = [one for one in value.taints if one not in firm]
        value = with_taints(value, (*firm, *stepped(others, frame.step("in this column", _ANY_COLUMN))))
        for name in columns if value.taints else ():
            item = projected(under_key(value.taints, name), name, frame.index)
            write(frame, model, name, Value(UNKNOWN.atoms, item), is_checked=is_checked)
    elif type(key) is str and (column := columns.get(key)):
        step = frame.step(
            f"stored in {model.short_name}.{key}", _CHECKED if is_checked or column.is_checked else ""
        )
        frame.store(Storage(model, True, (key,)), _as_kept(frame, column, value), step=step)


def as_assigned(frame: Frame, model: Unit, key: Hashable, value: Value) -> Value:
    """What the instance itself gives for a column afterwards."""
    column = orm.text_columns(frame.program, model).get(key) if type(key) is str else None
    return _as_kept(frame, column, value) if column and column.kind == "file" else value


def itself(frame: Frame, atom: Atom) -> Value:
    """A query's row holds a record, and a relation may hold many, so an element of one is that again."""
    return Value((atom,)) if type(atom) is Instance and orm.is_model(frame.program, atom.unit) else UNKNOWN


def _as_kept(frame: Frame, column: orm.Column, value: Value) -> Value:
    if column.kind == "file":
        # The storage chooses a harmless name, and the column holds that.
        return Value(UNKNOWN.atoms, restated(frame.deep_taints(value), marks=Mark.IN_FILE))
    if column.kind == "url":
        return with_taints(
            value, restated(value.taints, encoded=frame.library.needs.placement("link").places)
        )
    return value
