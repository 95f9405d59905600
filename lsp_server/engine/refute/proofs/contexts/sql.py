"""SQL that every common database reads alike, and in which input can only be a value."""

import re
from collections.abc import Iterable, Iterator

from lsp_server.engine.refute.proofs.domain import NUMBERS, Hole, has_hole
from lsp_server.engine.refute.proofs.rows import allow_lists

_PASTED = r"%s|%\(\w+\)s|:[A-Za-z_]\w*"
"""Placeholders that a driver may fill in itself, before the database sees the query."""
_TOKEN = re.compile(
    rf"""
      (?P<space>\s+ | --[ ][\w ,.-]*\n)
    | (?P<string>'(?:[^'\\]|'')*')
    | (?P<name>"[\w ]+" | `[\w ]+` | \[[A-Za-z_][\w ]*\])
    | (?P<placeholder>\?\d* | \$\d+ | (?<!-)(?:{_PASTED}))
    | (?P<number>(?<![\w.'"`\]{NUMBERS}-]) [{NUMBERS}] (?![\w.'{NUMBERS}]))
    | (?P<word>\w+)
    | (?P<symbol><> | [<>!]= | \|\| | :: | %% | -(?!-) | /(?!\*) | [(),;.*+=<>])
    """,
    re.VERBOSE,
)
_PLACEHOLDER_IN_STRING = re.compile(rf"{_PASTED}|[?{{]|[%:]{Hole.WORD}")
_COMPARISONS = ("=", "<>", "!=", "<", ">", "<=", ">=", "like", "ilike")
_BEFORE_VALUE = frozenset(
    (
        *_COMPARISONS,
        "(",
        ",",
        "+",
        "-",
        "*",
        "/",
        "||",
        "and",
        "between",
        "else",
        "limit",
        "offset",
        "select",
        "then",
    )
)
_BEFORE_NEW_TABLE = ("table", "exists", "references")
_WIDENING = ("or", "xor", "union")
_RUNS_TEXT = ("exec", "execute")

Token = tuple[str, str]


def statement(pattern: str) -> str:
    """What keeps the text from being recognised as safe. Empty if nothing does."""
    tokens = _tokens(pattern)
    if tokens is None:
        return "the query has syntax that is not recognised as safe"
    allowed = allow_lists().sql
    if not tokens or tokens[0][1] not in allowed.statements | allowed.literal_statements:
        return "the text does not start as a known statement"
    return next(_obstacles(tokens), "")


def expression(pattern: str) -> str:
    return statement(f"SELECT {pattern}")


def is_self_contained(fragment: str) -> bool:
    """Whether any number of such fragments are read as two of them are."""
    words = [text for _, text in _tokens(fragment) or [("", ";")]]
    is_separate = bool(re.search(r"^[\s,]|[\s,]$", fragment))
    return is_separate and ";" not in words and words.count("(") == words.count(")")


def differ_in_logic(patterns: Iterable[str]) -> bool:
    """Whether choosing among them can lift a condition, such as the one on a row's owner."""
    return len({tuple(text for _, text in _tokens(one) or () if text in _WIDENING) for one in patterns}) > 1


def placeholders(pattern: str) -> list[str]:
    return [text for kind, text in _tokens(pattern) or () if kind == "placeholder"]


def has_pasted_placeholder(pattern: str) -> bool:
    return any(re.fullmatch(_PASTED, text) for text in placeholders(pattern))


def _tokens(pattern: str) -> list[Token] | None:
    found = [(match.lastgroup or "", match[0]) for match in _TOKEN.finditer(pattern)]
    if sum(len(text) for _, text in found) != len(pattern):
        return None
    return [(kind, text.lower()) for kind, text in found if kind != "space"]


def _obstacles(tokens: list[Token]) -> Iterator[str]:
    allowed = allow_lists().sql
    is_formatted = any(kind == "placeholder" and text[0] == "%" for kind, text in tokens)
    words: list[str] = []
    """Of the statement so far."""
    for kind, text in tokens:
        if text in _RUNS_TEXT:
            yield "the database is asked to run text"
        if text == "(" and words and re.match(r"[\w\"`\[]", words[-1]):
            before = words[-2] if len(words) > 1 else ""
            is_table = before == "into" or (words[0] == "create" and before in _BEFORE_NEW_TABLE)
            if not is_table and (before == "." or words[-1] not in allowed.keywords | allowed.functions):
                yield f"{words[-1]}() is not known to take its arguments as data"
        quoted = text.replace("%%", "") if kind == "string" else ""
        if _PLACEHOLDER_IN_STRING.search(quoted) or (is_formatted and "%" in quoted):
            yield "a placeholder inside quotes is not bound"
        if (kind == "placeholder" or has_hole(text)) and not _is_value(kind, text, words):
            yield "input is not in a place where the database takes it as a value"
        words = [] if text == ";" else [*words, text]


def _is_value(kind: str, text: str, before: list[str]) -> bool:
    if not before or before[0] not in allow_lists().sql.statements:
        return False
    if text == Hole.DIGIT_STRING:
        # Without quotes it becomes a number, and in MySQL 0 equals any text that starts with a letter.
        return before[-1] in ("limit", "offset")
    if kind != "string":
        return before[-1] in _BEFORE_VALUE
    if Hole.WORD in text and "like" in before[-1]:
        return False  # An underscore matches any character.
    # Elsewhere SQLite reads a string as the name of a table or a column.
    is_listed = before[-1] in ("(", ",") and "select" not in before and _ends_in_a_row(before)
    return Hole.HTML_ESCAPED not in text and (before[-1] in _COMPARISONS or is_listed)


def _ends_in_a_row(words: list[str]) -> bool:
    """Whether they end inside the brackets of one of the rows that follow VALUES."""
    depth = 0
    for word in words[words.index("values") + 1 :] if "values" in words else ():
        if not depth and word not in ("(", ","):
            return False
        depth += (word == "(") - (word == ")")
    return depth > 0
