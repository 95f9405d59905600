"""The named places of storage that a function may read, found without solving it."""

import re
from collections.abc import Iterator

from lsp_server.engine.ir import Instruction, Op
from lsp_server.engine.languages import sql
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.resolve.program import Program, imports_of
from lsp_server.engine.resolve.routes.mentions import written_callee
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.domain.slots import Storage, inside, named_place, table_place
from lsp_server.engine.taint.storage import folders, tables

_MAPPINGS = frozenset(("session", "config"))
_CACHE = re.compile(r"cache|redis|^r$|^rds$", re.IGNORECASE)
_OF_REDIS = frozenset(
    spelled_out("{aget,getdel,hget,hgetall,hvals,lrange,lindex,lpop,rpop,blpop,brpop,smembers,spop}")
)
_NAMES = folders.OPENING | {"read_text", "read_bytes"}


def places_read(program: Program, unit: Unit, code: list[Instruction]) -> Iterator[Storage]:
    has_cache = any(map(_CACHE.search, imports_of(program, unit.path)))
    for index, one in enumerate(code):
        if (op := one.op) is Op.CONSTANT:
            if type(one.value) is str and len(one.value) > 12 and sql.is_statement(one.value):
                yield from tables.places_selected(program, unit.path, one.value)
        elif op is Op.ITEM:
            yield from _of_mapping(code, one)
        elif op is Op.METHOD or op is Op.CALL:
            name = written_callee(code, one)
            if name in _NAMES:
                path = folders.path_operand(code, index)
                if path is not None and (place := folders.place_of(code, path)):
                    yield place.at(())
            elif op is Op.METHOD and name in tables.READING_DOCUMENTS:
                yield table_place(tables.collection_name(code, index))
            elif op is Op.METHOD and one.args[1:]:
                yield from _of_mapping(code, one)
                if name in _OF_REDIS or (
                    name == "get" and (has_cache or _CACHE.search(code[one.args[0]].name))
                ):
                    yield named_place("cache")


def _of_mapping(code: list[Instruction], read: Instruction) -> Iterator[Storage]:
    name, key = code[read.args[0]].name, code[read.args[1]].value
    if name in _MAPPINGS and type(key) is str:
        yield inside(named_place(name), key)
