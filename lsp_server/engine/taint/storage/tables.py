"""SQL tables and collections of documents, by table and column.

Any call that is given a statement is taken to run it, so an application's own wrappers need no model.
"""

import re
from collections.abc import Hashable

from lsp_server.engine.frameworks import orm
from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.languages import sql
from lsp_server.engine.resolve.code import CALLS
from lsp_server.engine.resolve.program import Program, instructions_of
from lsp_server.engine.resolve.symbols import Const, Lib
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.slots import SAME_KEY, Storage, inside, table_place
from lsp_server.engine.taint.domain.values import (
    NOTHING,
    UNKNOWN,
    Text,
    Value,
    constant,
    join,
    join_all,
    pattern_of,
)
from lsp_server.engine.taint.python import containers, objects, records
from lsp_server.engine.taint.storage import cursors

READING_DOCUMENTS = frozenset(("find", "find_one", "find_one_or_404"))
DOCUMENT_NAMES = READING_DOCUMENTS | {"insert_one", "insert_many", "replace_one", "update_one", "update_many"}
_GIVES_A_ROW = re.compile(r"one|first|single|row$")
_GIVES_A_VALUE = re.compile(r"val(ue)?$|scalar$")
_GIVES_TEXT = frozenset(("text", "SQL", "dedent", "format", "str", "append", "join", "replace"))


def after_call(frame: Frame, name: str, arguments: Arguments, result: Value) -> Value:
    """For a call of any name."""
    if name.startswith("execute"):
        cursors.keep(frame, None)
    for position, value in enumerate(() if name in _GIVES_TEXT else arguments.positional[:2]):
        for found in _statements(frame, value, position):
            if isinstance(found, sql.Write):
                _write(frame, found, _parameters(frame, name, arguments, position, found))
            else:
                result = _read(frame, found, name, arguments, result)
    return result


def of_documents(frame: Frame, name: str, arguments: Arguments, result: Value) -> Value:
    """MongoDB's collections are attributes or items of a database."""
    if not (collection := collection_name(frame.body.instructions, frame.index)):
        return result
    place = table_place(collection)
    if name in READING_DOCUMENTS:
        document = objects.with_slot(frame, UNKNOWN, place)
        return (
            join(result, document)
            if name != "find"
            else records.typed(frame, result, records.query(frame, document))
        )
    document = arguments.get(0 if name.startswith("insert") else 1) or UNKNOWN
    if name.startswith("update"):
        document = containers.item(frame, document, constant("$set"))
    elif name.endswith("many"):
        document = containers.element(frame, document)
    frame.store(place, document, step=frame.step(f"stored in {collection}"))
    return result


def collection_name(code: list[Instruction], call: int) -> str:
    owner = code[code[call].args[0]] if code[call].op is Op.METHOD else code[call]
    name = code[owner.args[1]].value if owner.op is Op.ITEM else owner.op is Op.ATTRIBUTE and owner.name
    # A string's `find` is given text, and a collection's a filter.
    is_search = code[call].name == "find" and any(code[one].op is Op.CONSTANT for one in code[call].args[1:2])
    return name if isinstance(name, str) and not is_search else ""


def places_selected(program: Program, path: str, text: str) -> list[Storage]:
    found = sql.statement(text)
    columns = found.columns if isinstance(found, sql.Read) else ()
    return [_place(program, path, column.table) for column in columns if column]


def _statements(frame: Frame, value: Value, position: int) -> list[sql.Write | sql.Read]:
    if type(value.atoms[0]) is Lib and value.atoms[0].name.endswith(".text()"):
        code = frame.body.instructions
        made = code[code[frame.index].args[min(1 + position, len(code[frame.index].args) - 1)]]
        value = frame.values[made.args[1]] if made.op in CALLS and made.args[1:] else value
    if type(value.atoms[0]) not in (Const, Text):
        return []
    texts = [text for atom in value.atoms if (text := pattern_of(atom)) and sql.is_statement(text)]
    return [found for text in texts if (found := sql.statement(text))]


def _parameters(frame: Frame, name: str, arguments: Arguments, position: int, statement: sql.Write) -> Value:
    """As one sequence or mapping, however the driver takes those that follow the statement."""
    later = arguments.positional[position + 1 :]
    given = later[0] if later else arguments.get(["params", "parameters", "args", "values", "vars"])
    if given is None:
        return objects.mapping(frame, dict(arguments.keywords.items()))
    if "many" in name or name in ("execute_values", "execute_batch"):
        return containers.element(frame, given)
    is_spread = len(later) > 1 and (statement.is_numbered or not frame.pointees(given))
    return objects.sequence(frame, later) if is_spread else given


def _write(frame: Frame, statement: sql.Write, parameters: Value) -> None:
    model, table = orm.model_named(frame.program, statement.table, frame.unit.path), statement.table
    schema = _created_in(frame.program, frame.unit.path).get(table, ())
    for column, parameter in statement.columns:
        value = containers.item(frame, parameters, constant(parameter))
        key = schema[column] if isinstance(column, int) and column < len(schema) else column
        if model:
            records.write(frame, model, key, value)
            continue
        # Whichever column is read of a table that has only one, it is this one.
        is_only = isinstance(key, int) and statement.width == 1
        place = table_place(table) if is_only else inside(table_place(table), key)
        step = frame.step(f"stored in {table}.{key}" if isinstance(key, str) else f"stored in {table}")
        frame.store(place, Value(UNKNOWN.atoms, frame.deep_taints(value)), step=step)


def _read(frame: Frame, statement: sql.Read, name: str, arguments: Arguments, result: Value) -> Value:
    row = _row(frame, statement)
    cursors.keep(frame, row)
    if frame.index not in frame.users:
        return result
    if _GIVES_A_VALUE.search(name):
        return join(result, containers.item(frame, row, constant(0)))
    if _GIVES_A_ROW.search(name) or any(map(_GIVES_A_ROW.fullmatch, arguments.keywords)):
        return records.typed(frame, result, row)
    kind = next((atom for atom in result.atoms if type(atom) is Lib), records.QUERY)
    return records.typed(frame, result, records.query(frame, row, kind))


def _row(frame: Frame, statement: sql.Read) -> Value:
    """Drivers give a column by its position, its key or its attribute."""
    fields: dict[Hashable, Value] = {}
    others = NOTHING
    for position, selected in enumerate(statement.columns):
        if selected is None:
            fields[position] = UNKNOWN
            continue
        place = _place(frame.program, frame.unit.path, selected.table)
        if selected.column != "*":
            value = objects.with_slot(frame, UNKNOWN, inside(place, selected.column))
            fields |= {position: value, selected.label: value}
        elif schema := _created_in(frame.program, frame.unit.path).get(selected.table):
            for offset, column in enumerate(schema, position):
                fields[offset] = fields[column] = objects.with_slot(frame, UNKNOWN, inside(place, column))
        else:
            others = join_all([others, objects.with_slot(frame, UNKNOWN, inside(place, SAME_KEY))])
    return records.row(frame, fields, others)


def _place(program: Program, path: str, table: str) -> Storage:
    model = orm.model_named(program, table, path)
    return Storage(model, True) if model else table_place(table)


@remembered(on_cycle={}, persistent=True)
def _created_in(program: Program, path: str) -> dict[str, tuple[str, ...]]:
    texts = [one.value for one in instructions_of(program, path) if isinstance(one.value, str)]
    return {name: columns for text in texts for name, columns in sql.created_tables(text).items()}
