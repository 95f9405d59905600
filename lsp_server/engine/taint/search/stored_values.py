"""Whether the application can write what a stored source reads. If it cannot, nor can an attacker."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lsp_server.engine.ir import Function, Op
from lsp_server.engine.ir.memo import Answers, remembered
from lsp_server.engine.resolve.program import Program, function, functions_of
from lsp_server.engine.resolve.tables import declared_tables, table_key
from lsp_server.engine.taint.domain.taint import Source
from lsp_server.workspace.roles import is_production

_COMPUTED = ""
"""Stands for a table whose name is not written out."""
_TABLE = r"""\s+(?:or\s+\w+\s+)?(?:into\s+)?["`\[]?(?:\w+["`\]]?\.["`\[]?)?(\w*)"""
_READ = re.compile(rf"\bselect\b.*?\bfrom{_TABLE}|\bjoin{_TABLE}", re.IGNORECASE | re.DOTALL)
_WRITTEN = re.compile(
    rf"\b(?:(?:insert|replace|merge)(?=\s+(?:or|into)\b)|update(?=\s+(?:\S+\s+set\b|\Z))){_TABLE}",
    re.IGNORECASE,
)
_SAVING_METHODS = frozenset(
    ("save", "create", "get_or_create", "update_or_create", "bulk_create", "bulk_update", "commit", "flush")
) | {"insert_one", "insert_many", "update_one", "update_many", "replace_one"}
_SAVING_BASES = ("ModelForm", "ModelAdmin", "ModelViewSet", "ModelSerializer", "CreateView", "UpdateView")
_OFFLINE = re.compile(r"(^|/)(management/commands|scripts?)/")
"""Code that an operator runs, and no request."""


class _Writes(NamedTuple):
    tables: frozenset[str] = frozenset()
    saves_objects: bool = False
    classes: frozenset[str] = frozenset()
    """The names that a mapper may give to the tables of its classes, without case, `_` or a plural."""


class StoredValues:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._writes_in = Answers(program, _writes_in)
        self._writes: _Writes | None = None

    def forget(self) -> None:
        """Call it after the program has changed."""
        self._writes = None

    def can_be_written(self, source: Source) -> bool:
        """A query that names its tables needs a write to one of them. Any other source needs any write."""
        writes = self._writes = self._writes or self._all_writes()
        body = function(self._program, source.unit)
        read = _tables(_READ, [body] if body else [])
        if not read or _COMPUTED in read:
            return bool(writes.tables) or writes.saves_objects
        names = {table_key(part) for table in read for part in (table, table.partition("_")[2]) if part}
        is_mapped = writes.saves_objects and not writes.classes.isdisjoint(names)
        return is_mapped or not writes.tables.isdisjoint({*read, _COMPUTED})

    def _all_writes(self) -> _Writes:
        paths = [one for one in self._program.python_files if is_production(one) and not _OFFLINE.search(one)]
        each = list(map(self._writes_in, paths))
        return _Writes(
            frozenset(table for one in each for table in one.tables),
            any(one.saves_objects for one in each),
            frozenset(name for one in each for name in one.classes),
        )


@remembered(on_cycle=_Writes(), persistent=True)
def _writes_in(program: Program, path: str) -> _Writes:
    bodies = list(functions_of(program, path).values())
    classes = [body for body in bodies if body.kind == "class" and body.bases]
    saves = any(base.name.endswith(_SAVING_BASES) for body in classes for base in body.bases) or any(
        one.op is Op.METHOD and one.name in _SAVING_METHODS for body in bodies for one in body.instructions
    )
    names = [body.name.rpartition(".")[2] for body in classes]
    names += [name for body in classes for name in declared_tables(body)]
    return _Writes(_tables(_WRITTEN, bodies), saves, frozenset(map(table_key, names)))


def _tables(statement: re.Pattern[str], bodies: Iterable[Function]) -> frozenset[str]:
    texts = [one.value for body in bodies for one in body.instructions if one.op is Op.CONSTANT]
    found = [
        match
        for text in texts
        if isinstance(text, str) and len(text) > 6
        for match in statement.finditer(text)
    ]
    return frozenset("".join(filter(None, match.groups())).lower() for match in found)
