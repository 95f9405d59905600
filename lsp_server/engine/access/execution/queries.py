"""What the calls of an ORM select and change.

The ORMs share most of their verbs, so a call is known by its last name and by the model that it starts from.
"""

from msgspec.structs import replace

from lsp_server.engine.access.execution.forms import open_assignment
from lsp_server.engine.access.execution.frame import Call, Frame
from lsp_server.engine.access.execution.models import model_of
from lsp_server.engine.access.execution.selections import applies, narrowed, selecting
from lsp_server.engine.access.execution.summaries import Verb
from lsp_server.engine.access.execution.values import (
    Column,
    Selection,
    Tag,
    Value,
    derived,
    without_anonymous,
)
from lsp_server.engine.access.execution.worlds import SIGNED_IN, passages
from lsp_server.engine.access.vocabulary import has_word
from lsp_server.engine.resolve.routes.values import Object
from lsp_server.engine.resolve.symbols import Class, Unit

_RAISING = frozenset(("get_or_404", "first_or_404", "one_or_404", "get_one", "one", "get_object_or_404"))
_RAISING |= {"get_list_or_404", "aget_object_or_404", "scalar_one"}
_NARROWING = _RAISING | {"filter", "filter_by", "where", "get", "aget", "get_by_id", "get_or_none", "objects"}
_NARROWING |= {"find", "find_one", "get_or_create", "update_or_create", "in_bulk"}
_STARTING = _NARROWING | {"query", "select", "update", "delete", "exec", "execute", "scalars", "scalar"}
_UNSCOPED = frozenset(("annotate", "order_by", "prefetch_related", "options", "values"))
_JOINING = frozenset(("join", "outerjoin", "select_from"))
_COUNTING = frozenset(("exists", "aexists", "count", "acount"))
_VERBS: dict[str, Verb] = {
    **dict.fromkeys(("delete", "adelete", "delete_instance", "delete_by_id", "delete_one"), "deletes"),
    **dict.fromkeys(("update", "aupdate", "save", "asave", "update_or_create", "sqlmodel_update"), "changes"),
    **dict.fromkeys(("create", "acreate", "bulk_create", "insert", "create_user"), "creates"),
}


def selections_of(frame: Frame, value: Value, index: int) -> list[Selection]:
    """A model's class, or one of its columns, stands for all of its records."""
    found = []
    for one in value.atoms:
        if type(one) is Selection:
            found.append(one)
        elif type(one) is Column:
            found.append(Selection(one.model, (frame.unit, index)))
        elif type(one) is Class and model_of(frame.program, one.unit):
            found.append(Selection(one.unit, (frame.unit, index)))
    return found


def constructed(frame: Frame, model: Unit, call: Call) -> Value:
    is_tied = bool(derived(call.arguments).tags & Tag.TIES)
    new = Selection(model, (frame.unit, call.at), is_tied=is_tied, is_new=True)
    _note_assignment(frame, call, [new])
    return replace(selecting([new], *call.arguments), falsy=0, none=0, tags=derived(call.arguments).tags)


def query_call(frame: Frame, call: Call) -> Value | None:
    """None where the call has nothing to do with a database."""
    first = call.positional[0] if call.positional else None
    if call.receiver and any(type(one) is Column for one in call.receiver.atoms):
        # As in `Note.id.in_(numbers)`.
        columns = [one for one in call.receiver.atoms if type(one) is Column]
        atoms = tuple([one if call.name == "in_" else Column(one.model, "") for one in columns])
        return replace(derived(call.arguments), atoms=atoms)
    if call.name != "raw" and call.receiver and (own := selections_of(frame, call.receiver, call.at)):
        return _on_query(frame, call, call.receiver, own)
    given = selections_of(frame, first, call.at) if first else []
    if first and call.name in ("add", "add_all", "merge") and any(one.is_new for one in given):
        for one in given:
            frame.operate("creates", call.at, one, first)
            if one.is_from_body:
                frame.operate("assigns", call.at, one, first)
        return None
    if first and given and call.name in _STARTING:
        rest = call._replace(positional=() if call.name in ("query", "select") else call.positional[1:])
        if first.selections or call.name not in _VERBS:
            return _on_query(frame, rest, first, given)
        # As `delete(Note)` makes a statement, which `where` then narrows.
        return selecting(replace(one, statement=call.name) for one in given)
    if call.receiver and (
        call.name == "populate_obj" or (call.name == "save" and call.receiver.tags & Tag.INPUT)
    ):
        _save_form(frame, call, call.receiver)
    elif call.receiver and call.name in ("delete", "save") and _may_be_record(call):
        frame.operate(_VERBS[call.name], call.at, None, *call.arguments, call.receiver)
    return None


def _save_form(frame: Frame, call: Call, form: Value) -> None:
    """A form or a serializer changes the record that it was given, and else makes one."""
    given = sorted(derived(call.operands).records)
    for records in given:
        frame.operate("changes", call.at, records, form.tagged(Tag.INPUT))
    if not given and form.tags & Tag.BODY:
        frame.operate("creates", call.at, None, form)
    for one in form.atoms:
        if isinstance(one, Object) and (assignment := open_assignment(frame.program, one.unit)):
            frame.operations[assignment] = frame.worlds


def _may_be_record(call: Call) -> bool:
    subject = call.positional[0] if call.positional and call.name == "delete" else call.receiver
    return subject is not None and bool(subject.tags & (Tag.STORED | Tag.IDENTITY))


def _on_query(frame: Frame, call: Call, query: Value, selections: list[Selection]) -> Value:
    name = call.name
    if name in _JOINING:
        selections = [replace(one, is_joined=True) for one in selections]
    # A method that is given the caller, and that is not resolved, is most likely a scope.
    is_scope = name not in _NARROWING and name not in _VERBS and name not in _UNSCOPED
    if name == "none" or (is_scope and derived(call.arguments).tags & Tag.TIES):
        selections = [replace(one, is_tied=True) for one in selections]
    operands = [query]
    if name in _NARROWING:
        conditions = [("", one) for one in call.positional] + [*call.keywords]
        conditions += [("", call.spread)] if call.spread else []
        conditions = [(label, one) for label, one in conditions if label != "defaults"]
        selections = [narrowed(frame, call.at, one, conditions) for one in selections]
        operands += [one for _, one in conditions if any(applies(one, each) for each in selections)]
    verb = _VERBS.get(selections[0].statement if name in ("execute", "exec") else name)
    for one in selections:
        if verb and not (name == "save" and one in frame.counted):
            frame.operate("creates" if one.is_new else verb, call.at, one, *operands, *call.arguments)
    if verb or name in ("get_or_create", "values"):
        _note_assignment(frame, call, selections)
    if verb == "creates":
        return constructed(frame, selections[0].model, call._replace(spread=None))
    result = selecting(selections, *operands)
    # To show what belongs to a record is to show something of that record.
    result = replace(result, records=result.records.union(*(one.records for one in operands[1:])))
    is_by_credential = any(one.tags & (Tag.UNREAD | Tag.CALLER) and not one.records for one in operands[1:])
    is_sign_in = is_by_credential and has_word("user_model", selections[0].model.short_name)
    if is_sign_in or any(one.tags & Tag.IDENTITY for one in operands):
        result = without_anonymous(result)
    if name in _RAISING and result.tags & Tag.TIES:
        frame.tie(call.at, result.inputs)
        if result.tags & Tag.IDENTITY:
            frame.refuse(call.at, passages(SIGNED_IN), result.tags)
    return replace(result, atoms=(), records=frozenset()) if name in _COUNTING else result


def _note_assignment(frame: Frame, call: Call, selections: list[Selection]) -> None:
    """`update(**fields)`, and its like."""
    given = [call.spread, call.keyword("defaults"), *call.positional[: call.name in ("update", "values")]]
    for fields in (one for one in given if one and one.tags & Tag.FIELDS and not one.tags & Tag.ENTRY):
        for one in selections:
            frame.operate("assigns", call.at, one, fields)
