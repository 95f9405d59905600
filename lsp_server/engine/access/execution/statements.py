"""Queries without a model: SQL as text, and MongoDB's documents. A table or a collection stands for one."""

import re

from lsp_server.engine.access.execution.frame import Call, Frame
from lsp_server.engine.access.execution.selections import narrowed, selecting
from lsp_server.engine.access.execution.summaries import Verb
from lsp_server.engine.access.execution.values import Items, Selection, Tag, Value, derived, without_anonymous
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve.symbols import Unit

_STATEMENT = re.compile(
    r"\s*(?:select\b.*?\bfrom|(update)|(delete)\s+from|(insert)\s+into)\s+[\"`]?(\w+)",
    re.IGNORECASE | re.DOTALL,
)
_WHERE = re.compile(r"\bwhere\b", re.IGNORECASE)
_COMPARED = re.compile(r"(\w+)\s*(?:=|\bin\b|\blike\b)", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\?|%s|\$\d+")
_RUNS_SQL = frozenset(("execute", "executemany", "exec_driver_sql", "raw", "fetch", "fetchrow", "fetch_one"))
_RUNS_SQL |= {"fetch_all", "fetchval", "query"}
_ON_DOCUMENTS: dict[str, Verb] = {
    **dict.fromkeys(("find_one", "find"), "reads"),
    **dict.fromkeys(("update_one", "update_many", "replace_one", "find_one_and_update"), "changes"),
    **dict.fromkeys(("delete_one", "delete_many", "find_one_and_delete"), "deletes"),
    "insert_one": "creates",
}


def is_sql(text: str) -> bool:
    return _STATEMENT.match(text) is not None


def statement_call(frame: Frame, call: Call) -> Value | None:
    texts = call.positional[0].texts if call.positional and call.name in _RUNS_SQL else []
    if found := next(filter(None, map(_STATEMENT.match, texts)), None):
        return _of_sql(frame, call, found)
    is_on_collection = call.name in _ON_DOCUMENTS and frame.code[call.at].op is Op.METHOD
    return _of_documents(frame, call) if is_on_collection else None


def _of_sql(frame: Frame, call: Call, found: re.Match[str]) -> Value:
    verb: Verb = "changes" if found[1] else "deletes" if found[2] else "creates" if found[3] else "reads"
    before, *after = _WHERE.split(found.string, 1)
    given = call.arguments
    if len(given) == 2 and len(given[1].atoms) == 1 and isinstance(items := given[1].atoms[0], Items):
        given = [given[0], *items.values[len(_PLACEHOLDER.findall(before)) :]]
    compared = _COMPARED.findall(after[0]) if after else []
    result = _run(frame, call, verb, found[4], compared, given if after else [])
    instruction = frame.code[call.at]
    if instruction.name == "execute" and call.at not in frame.used:
        # The rows are fetched from the cursor.
        frame.values[instruction.args[0]] = result
    return result


def _of_documents(frame: Frame, call: Call) -> Value | None:
    code, verb = frame.code, _ON_DOCUMENTS[call.name]
    collection, *given = (code[index] for index in code[call.at].args)
    is_literal = bool(given) and given[0].op is Op.BUILD and given[0].name == "dict"
    if not is_literal and (call.name == "find" or not given):
        return None
    name = str(code[collection.args[1]].value) if collection.op is Op.ITEM else collection.name
    compared = [str(code[index].value) for index in given[0].args[::2]] if is_literal else []
    result = _run(frame, call, verb, name, compared, [*call.positional[: verb != "creates"]])
    for fields in (one for one in call.positional[verb != "creates" :] if one.tags & Tag.FIELDS):
        frame.operate("assigns", call.at, result.selections[0], fields)
    return result


def _run(
    frame: Frame, call: Call, verb: Verb, table: str, columns: list[str], conditions: list[Value]
) -> Value:
    query = Selection(Unit("", table.lower()), (frame.unit, call.at), is_new=verb == "creates")
    if conditions:
        query = narrowed(
            frame, call.at, query, [(columns[0] if len(columns) == 1 else "", derived(conditions))]
        )
    if verb != "reads":
        frame.operate(verb, call.at, query, *call.arguments)
    result = selecting([query], *conditions)
    return without_anonymous(result) if any(one.tags & Tag.IDENTITY for one in conditions) else result
