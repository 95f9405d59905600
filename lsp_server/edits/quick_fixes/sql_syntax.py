"""The places in a statement where a parameter means what a literal does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from lsp_server.edits.quick_fixes.site import Unsupported
from lsp_server.edits.quick_fixes.values import INPUT, UNKNOWN

Kind = Literal["text", "integer", "number"]

# Comments, placeholders and the escapes that only some databases know match nothing.
# A name can hold any character beyond ASCII, and so also those that stand for a value.
_TOKEN = re.compile(
    r"""\s+|'(?:[^'\\]|'')*'|"[^"\\]*"|`[^`\\]*`|[\w.\x80-\U0010ffff]+"""
    r"|<>|[<>!=]=|\|\||::|->>?|-(?!-)|/(?!\*)|[(),+*%<>=]|;(?=\s*\Z)"
)
_STATEMENTS = frozenset(("select", "insert", "update", "delete", "replace", "with"))
_CLAUSES_WITH_VALUES = frozenset(("where", "having", "on", "set", "values"))
_CLAUSES = (
    _CLAUSES_WITH_VALUES
    | _STATEMENTS - {"replace"}
    | {*("from", "join", "into", "group", "order", "limit", "offset", "window", "returning", "conflict")}
)
_EQUALITIES = frozenset(("=", "==", "<>", "!="))
_ORDERINGS = frozenset(("<", "<=", ">", ">=", "between"))
_BEFORE_TEXT = (
    _EQUALITIES | _ORDERINGS | {"like", "ilike", "glob", "||", "and", "or", "where", "then", "else"}
)
_LISTS_OF_TEXT = frozenset(("in", "lower", "upper", "trim", "coalesce"))
_AFTER_A_NUMBER = _CLAUSES | {"", ";", ")", ",", "and", "or", "union"}
_NUMERIC_FUNCTIONS = frozenset(("count", "sum", "avg", "length", "abs", "round"))
_KEY = re.compile(r"(?:\w+_|row)?id")
_NUMERIC_TYPE = re.compile(r"(?:big|small|medium)?(?:int|integer|serial)|real|float|double|numeric|decimal")
_CREATE_TABLE = re.compile(r"\bcreate\s+table\b[^(;]*\(((?:[^()]|\([^()]*\))*)\)", re.IGNORECASE)


class SqlPlace(NamedTuple):
    start: int
    end: int
    kind: Kind


@dataclass
class _Level:
    """The statement, or what stands in one pair of brackets."""

    clause: str
    opening: int = -1
    """The index of its bracket among the tokens."""
    commas: int = 0


class Statement:
    def __init__(self, text: str) -> None:
        matches = list(_TOKEN.finditer(text))
        self._text = text
        self._matches = [match for match in matches if not match[0].isspace()]
        self._tokens = [match[0].lower() for match in self._matches]
        if "".join(match[0] for match in matches) != text or self._token(0) not in _STATEMENTS:
            raise Unsupported
        self._levels: list[_Level] = []
        """For each token, the state of the brackets that it is in, or that it closes."""
        stack = [_Level("")]
        for at, token in enumerate(self._tokens):
            if token == "(":
                stack.append(_Level(stack[-1].clause, at))
            elif token in _CLAUSES:
                stack[-1].clause = token
            stack[-1].commas += token == ","
            self._levels.append(replace(stack[-1]))
            if token == ")" and stack.pop().opening < 0:
                raise Unsupported

    def places(self, numeric_columns: frozenset[str]) -> Iterator[SqlPlace]:
        """The literals with input in them that can be bound. Input anywhere else is passed over."""
        for at, match in enumerate(self._matches):
            start, end = match.span()
            is_apart = not re.search(r"\w", self._text[start - 1] + self._text[end : end + 1])
            kind: Kind | None = None
            if match[0] == INPUT:
                kind = self._number_at(at, numeric_columns)
            elif INPUT in match[0] and match[0].startswith("'") and is_apart and self._is_text_at(at):
                kind = "text"
            if kind:
                yield SqlPlace(start, end, kind)

    def _token(self, at: int) -> str:
        return self._tokens[at] if 0 <= at < len(self._tokens) else ""

    def _is_text_at(self, at: int) -> bool:
        level, before = self._levels[at], self._token(at - 1)
        # Adjacent literals are joined, and SQLite takes one before a dot for a table's name.
        if level.clause not in _CLAUSES_WITH_VALUES or self._token(at + 1).startswith(
            ("'", '"', ".", UNKNOWN)
        ):
            return False
        if before in ("(", ",") and level.opening >= 0:
            return self._is_row(level) or self._token(level.opening - 1) in _LISTS_OF_TEXT
        return before in _BEFORE_TEXT

    def _is_row(self, level: _Level) -> bool:
        is_outermost = self._levels[level.opening - 1].opening < 0
        return level.clause == "values" and is_outermost and self._token(level.opening - 1) in ("values", ",")

    def _number_at(self, at: int, numeric_columns: frozenset[str]) -> Kind | None:
        """Without quotes, input could also be meant as a list, a name, `true` or a quoted string."""
        level, before = self._levels[at], self._token(at - 1)
        if self._token(at + 1) not in _AFTER_A_NUMBER:
            return None
        if level.clause in ("limit", "offset"):
            return "integer" if before in ("limit", "offset", ",") else None
        if level.clause not in _CLAUSES_WITH_VALUES:
            return None
        if before in _ORDERINGS or (before == "and" and self._token(at - 3) == "between"):
            return "number"
        if before in _EQUALITIES and self._token(at - 2) == ")":
            return "number" if self._token(self._levels[at - 2].opening - 1) in _NUMERIC_FUNCTIONS else None
        if before in _EQUALITIES:
            column = self._token(at - 2).rpartition(".")[2]
        elif before in ("(", ",") and self._is_row(level):
            column = self._column_filled_by(at)
        else:
            return None
        return "integer" if _KEY.fullmatch(column) else "number" if column in numeric_columns else None

    def _column_filled_by(self, at: int) -> str:
        """Empty unless the statement lists as many columns as the row has values."""
        level, values = self._levels[at], self._tokens.index("values")
        if self._token(values - 1) != ")":
            return ""
        columns = self._tokens[self._levels[values - 1].opening + 1 : values - 1 : 2]
        commas = max(one.commas for one in self._levels if one.opening == level.opening)
        return columns[level.commas] if len(columns) == commas + 1 else ""


def numeric_columns(texts: Iterable[str]) -> frozenset[str]:
    """The names that are numeric in each `CREATE TABLE` of the texts that has them."""
    types: dict[str, list[str]] = defaultdict(list)
    for table in (table for text in texts for table in _CREATE_TABLE.finditer(text)):
        for column in re.sub(r"\([^()]*\)", "", table[1]).split(","):
            name, declared, *_ = [*column.lower().split(), "", ""]
            types[name].append(declared)
    return frozenset(name for name, every in types.items() if all(map(_NUMERIC_TYPE.fullmatch, every)))
