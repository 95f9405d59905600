"""Which columns a simple SQL statement writes or reads. Anything more involved has none."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_NAME = r"""["`\[]?\w+["`\]]?"""
_QUALIFIED = rf"(?:{_NAME}\.)?({_NAME})"
_FLAGS = re.IGNORECASE | re.DOTALL
_START = re.compile(r"\s*(select|insert|replace|update)\s", _FLAGS)
_INSERT = re.compile(
    rf"\s*\w+\s+(?:or\s+\w+\s+|ignore\s+)?into\s+{_QUALIFIED}\s*(?:\(([^)]*)\))?\s*values\s*\(", _FLAGS
)
_UPDATE = re.compile(rf"\s*update\s+(?:or\s+\w+\s+)?{_QUALIFIED}\s+set\s", _FLAGS)
_SELECT = re.compile(r"\s*select\s+(?:distinct\s+)?(.*?)\s+(from\s.*)", _FLAGS)
_CREATE = re.compile(rf"create\s+table\s+(?:if\s+not\s+exists\s+)?{_QUALIFIED}\s*\(", _FLAGS)
_KEYWORDS = "where|join|inner|left|right|cross|natural|on|using|order|group|limit|union"
_TABLE = re.compile(rf"\b(?:from|join)\s+{_QUALIFIED}(?:\s+(?:as\s+)?(?!(?:{_KEYWORDS})\b)(\w+))?", _FLAGS)
_SELECTED = re.compile(rf"(?:({_NAME})\.)?({_NAME}|\*)(?:\s+(?:as\s+)?({_NAME}))?", _FLAGS)
_PLACEHOLDER = re.compile(r"\?|%s|%\((\w+)\)s|(?<!:)[:@]([A-Za-z_]\w*)|[$:](\d+)")
_TOKEN = re.compile(r"'[^']*'|[(),]|\b(?:where|returning)\b", _FLAGS)


class Written(NamedTuple):
    column: str | int
    """A position where the statement names no columns."""
    parameter: str | int


class Write(NamedTuple):
    table: str
    columns: tuple[Written, ...]
    width: int
    """How many values it gives, bound or not."""
    is_numbered: bool
    """Its placeholders are `$1`, `$2` and so on, whose drivers take each parameter as an argument."""


class Selected(NamedTuple):
    label: str
    """Its name in the result. `*` stands for all the columns of a table."""
    table: str
    column: str


class Read(NamedTuple):
    columns: tuple[Selected | None, ...]
    """None for an expression."""


def is_statement(text: str) -> bool:
    return _START.match(text) is not None


@lru_cache(maxsize=2048)
def statement(text: str) -> Write | Read | None:
    if found := _INSERT.match(text):
        values = _items(text[found.end() :])
        columns: Sequence[str | int] = (
            [*map(_plain, found[2].split(","))] if found[2] else [*range(len(values))]
        )
        return Write(_plain(found[1]), _bound(columns, values), len(values), "$1" in text)
    if found := _UPDATE.match(text):
        pairs = [item.partition("=") for item in _items(text[found.end() :])]
        names = [_plain(name) for name, _, _ in pairs]
        return Write(
            _plain(found[1]), _bound(names, [value for _, _, value in pairs]), len(pairs), "$1" in text
        )
    if (found := _SELECT.match(text)) and (tables := _TABLE.findall(found[2])):
        by_alias = {_plain(alias or name): _plain(name) for name, alias in tables}
        return Read(tuple(_selected(item.strip(), by_alias) for item in _items(found[1])))
    return None


def created_tables(text: str) -> dict[str, tuple[str, ...]]:
    """The columns of each table that a script creates, in order."""
    return {
        _plain(found[1]): tuple(
            _plain(item.split()[0]) for item in _items(text[found.end() :]) if item.strip()
        )
        for found in _CREATE.finditer(text)
    }


def _items(text: str) -> list[str]:
    """Of a list with commas, which ends at an unmatched bracket or at the next clause."""
    items, start, depth = list[str](), 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth < 0 or (depth == 0 and token[0].isalpha()):
            return [*items, text[start : token.start()]]
        if depth == 0 and token[0] == ",":
            items.append(text[start : token.start()])
            start = token.end()
    return [*items, text[start:]]


def _bound(columns: Sequence[str | int], values: list[str]) -> tuple[Written, ...]:
    """A parameter that passes through a function of the database is not stored as it is."""
    found, position = [], 0
    for column, value in zip(columns, values, strict=False):
        if whole := _PLACEHOLDER.fullmatch(value.partition("::")[0].strip().rstrip(";")):
            found.append(
                Written(column, whole[1] or whole[2] or (int(whole[3]) - 1 if whole[3] else position))
            )
        position += len(_PLACEHOLDER.findall(re.sub("'[^']*'", "", value)))
    return tuple(found)


def _selected(item: str, tables: dict[str, str]) -> Selected | None:
    if (found := _SELECTED.fullmatch(item)) is None:
        return None
    table = tables.get(_plain(found[1] or "")) or next(iter(tables.values()))
    return Selected((found[3] or found[2]).strip('"`[]'), table, _plain(found[2]))


def _plain(name: str) -> str:
    return name.strip().strip('"`[]').lower()
