"""What the calls of an ORM, and plain SQL, select and change.

The ORMs share most of their verbs, so a call is known by its last name and by the model that it starts from.
"""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from lsp_server.engine.access.execution.forms import open_assignment
from lsp_server.engine.access.execution.frame import FRAMEWORK, Call, Frame
from lsp_server.engine.access.execution.models import model_of
from lsp_server.engine.access.execution.summaries import Verb
from lsp_server.engine.access.execution.values import (
    Column,
    Items,
    Selection,
    Tag,
    Value,
    derived,
    matching,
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
_JOINING = frozenset(("join", "outerjoin", "select_from"))
_COUNTING = frozenset(("exists", "aexists", "count", "acount"))
_VERBS: dict[str, Verb] = {
    **dict.fromkeys(("delete", "adelete", "delete_instance", "delete_by_id", "delete_one"), "deletes"),
    **dict.fromkeys(("update", "aupdate", "save", "asave", "update_or_create"), "changes"),
    **dict.fromkeys(("create", "acreate", "bulk_create", "insert", "create_user"), "creates"),
}
_STATEMENT = re.compile(
    r"\s*(?:select\b.*?\bfrom|(update)|(delete)\s+from|(insert)\s+into)\s+[\"`]?(\w+)",
    re.IGNORECASE | re.DOTALL,
)
_WHERE = re.compile(r"\bwhere\b", re.IGNORECASE)
_COMPARED = re.compile(r"(\w+)\s*(?:=|\bin\b|\blike\b)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\?|%s|\$\d+")
_RUNS_SQL = frozenset(("execute", "executemany", "exec_driver_sql", "raw", "fetch", "fetchrow", "fetch_one"))
_RUNS_SQL |= {"fetch_all", "fetchval", "query"}


def is_sql(text: str) -> bool:
    return _STATEMENT.match(text) is not None


def selecting(selections: Iterable[Selection], *operands: Value) -> Value:
    found, made = tuple(selections), derived(operands)
    tags = made.tags & ~(Tag.INPUT | Tag.FIELD_NAME | Tag.PRIVILEGE) | Tag.STORED | matching(operands)
    return Value(tags=tags, atoms=found, inputs=made.inputs, records=frozenset(found))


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
    if first and call.name in _RUNS_SQL and (texts := [one for one in first.texts if is_sql(one)]):
        return _statement(frame, call, texts[0])
    if call.receiver and any(type(one) is Column for one in call.receiver.atoms):
        # As in `Note.id.in_(numbers)`.
        columns = [one for one in call.receiver.atoms if type(one) is Column]
        atoms = tuple([one if call.name == "in_" else Column(one.model, "") for one in columns])
        return replace(derived(call.arguments), atoms=atoms)
    if call.receiver and (own := selections_of(frame, call.receiver, call.at)):
        return _on_query(frame, call, call.receiver, own)
    given = selections_of(frame, first, call.at) if first else []
    if first and call.name in ("add", "add_all", "merge") and any(one.is_new for one in given):
        for one in given:
            frame.operate("creates", call.at, one, first)
        return None
    if first and given and call.name in _STARTING:
        rest = call._replace(positional=() if call.name in ("query", "select") else call.positional[1:])
        if first.selections or call.name not in _VERBS:
            return _on_query(frame, rest, first, given)
        # As `delete(Note)` makes a statement, which `where` then narrows.
        return selecting(replace(one, statement=call.name) for one in given)
    if call.receiver and call.name in ("save", "populate_obj") and call.receiver.tags & Tag.INPUT:
        _save_form(frame, call, call.receiver)
    elif call.receiver and call.name in ("delete", "save") and _may_be_record(call):
        frame.operate(_VERBS[call.name], call.at, None, *call.arguments, call.receiver)
    return None


def _save_form(frame: Frame, call: Call, form: Value) -> None:
    """A form or a serializer changes the record that it was given, and else makes one."""
    given = sorted(derived(call.operands).records)
    for records in given:
        frame.operate("changes", call.at, records, form)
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
    operands = [query]
    if name in _NARROWING:
        conditions = [("", one) for one in call.positional] + [*call.keywords]
        conditions += [("", call.spread)] if call.spread else []
        conditions = [(label, one) for label, one in conditions if label != "defaults"]
        selections = [narrowed(frame, call.at, one, conditions) for one in selections]
        operands += [one for _, one in conditions if any(_applies(one, each) for each in selections)]
    verb = _VERBS.get(selections[0].statement if name in ("execute", "exec") else name)
    for one in selections:
        if verb:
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


def narrowed(frame: Frame, index: int, query: Selection, conditions: list[tuple[str, Value]]) -> Selection:
    for label, value in conditions:
        columns = [one for one in value.atoms if type(one) is Column]
        if len({one.model for one in columns}) > 1:
            query = replace(query, is_joined=True)
        if not _applies(value, query):
            is_meant_to_tie = value.tags & Tag.TIES or (value.records and not value.tags & Tag.INPUT)
            query = replace(query, has_void_tie=query.has_void_tie or bool(is_meant_to_tie))
            continue
        if value.tags & Tag.TIES:
            query = replace(query, is_tied=True)
        if value.inputs:
            query = replace(
                query,
                place=query.place if query.keys or frame.unit == FRAMEWORK else (frame.unit, index),
                keys=query.keys | value.inputs,
                is_direct=query.is_direct or bool(value.tags & Tag.INPUT),
                columns=query.columns.union([label] if label else (one.name for one in columns)),
            )
    if query.is_tied or query.keys:
        frame.operate("reads", index, query)
    return query


def _applies(condition: Value, query: Selection) -> bool:
    """A condition on a table that is not joined holds for every record, or for none."""
    models = {one.model for one in condition.atoms if type(one) is Column}
    return not models or query.model in models or query.is_joined


def _note_assignment(frame: Frame, call: Call, selections: list[Selection]) -> None:
    """`update(**fields)`, and its like."""
    given = [call.spread, call.keyword("defaults"), *call.positional[: call.name in ("update", "values")]]
    for fields in (one for one in given if one and one.tags & Tag.FIELDS and not one.tags & Tag.ENTRY):
        for one in selections:
            frame.operate("assigns", call.at, one, fields)


def _statement(frame: Frame, call: Call, text: str) -> Value:
    found = _STATEMENT.match(text)
    assert found
    verb: Verb = "changes" if found[1] else "deletes" if found[2] else "creates" if found[3] else "reads"
    before, *after = _WHERE.split(text, 1)
    given = call.arguments
    if len(given) == 2 and len(given[1].atoms) == 1 and isinstance(items := given[1].atoms[0], Items):
        given = [given[0], *items.values[len(_PLACEHOLDER.findall(before)) :]]
    query = Selection(Unit("", found[4].lower()), (frame.unit, call.at), is_new=verb == "creates")
    if after:
        compared = _COMPARED.findall(after[0])
        query = narrowed(frame, call.at, query, [(compared[0] if len(compared) == 1 else "", derived(given))])
    if verb != "reads":
        frame.operate(verb, call.at, query, *call.arguments)
    result = selecting([query], *given)
    if after and any(one.tags & Tag.IDENTITY for one in given):
        result = without_anonymous(result)
    instruction = frame.code[call.at]
    if call.receiver and instruction.name == "execute" and call.at not in frame.used:
        # The rows are fetched from the cursor.
        frame.values[instruction.args[0]] = result
    return result
