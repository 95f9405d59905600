"""Binding the values of a query as parameters."""

import ast
import re
from collections.abc import Sequence

from lsp_server.analysis.facts import Span
from lsp_server.claimants.sightings import text_at
from lsp_server.service.claims.remedies.site import Remedy, Site, TextEdit
from lsp_server.service.claims.remedies.strings import Hole, Part, Unsupported, parts_of, written

# The `paramstyle` of each driver.
_PLACEHOLDERS = {
    **dict.fromkeys(("sqlite3", "aiosqlite", "apsw", "duckdb", "pyodbc"), "?"),
    **dict.fromkeys(
        ("psycopg", "psycopg2", "aiopg", "pymysql", "MySQLdb", "mysql", "aiomysql", "django"), "%s"
    ),
}
_HOLE = "\0"
_QUOTED_OR_HOLE = re.compile(r"""('(?:[^']|'')*'|"[^"]*"|`[^`]*`|\0)""")
_BEFORE_A_VALUE = re.compile(
    r"(?:[=<>]|\b(?:like|ilike|limit|offset|between)|\bbetween\s+\S+\s+and|\bvalues\s*\((?:[^()]*,)?)\s*$",
    re.IGNORECASE,
)
_AFTER_A_VALUE = re.compile(r"[\s,);]|$")
_BEFORE_A_TYPED_LITERAL = re.compile(
    r"(?:\w|\b(?:interval|date|time|timestamp|as|from|into|join|table|by|escape)\s+)$", re.IGNORECASE
)
_STATEMENT = re.compile(r"\s*(?:select|insert|update|delete|replace|with)\b", re.IGNORECASE)


def bind_parameters(site: Site) -> Remedy | None:
    call = site.call
    is_query = isinstance(call.func, ast.Attribute) and call.func.attr in ("execute", "raw")
    if not is_query or len(call.args) != 1 or call.keywords or not (found := site.built(call.args[0])):
        return None
    query, between = found
    if site.holds_comment(query):
        return None
    parts, values = _bound(parts_of(query), _placeholder(site))
    if not values or not _can_wait(values, between):
        return None
    codes = [value.code if isinstance(value, Hole) else written(value) for value in values]
    parameters = f", ({', '.join(codes)}{',' * (len(codes) == 1)})"
    argument, end = site.span(call.args[0]), site.span(call)
    # A bracket of the argument's own would turn the two arguments into one tuple.
    if len(re.findall(r"\)", _tail(site, argument, end))) != 1:
        return None
    title = "Bind the value as a SQL parameter" if len(codes) == 1 else "Bind the values as SQL parameters"
    if query is call.args[0]:
        return Remedy(title, (TextEdit(argument, written(parts) + parameters),))
    after = Span(site.file_path, argument.end_line, argument.end_col, argument.end_line, argument.end_col)
    return Remedy(title, (TextEdit(site.span(query), written(parts)), TextEdit(after, parameters)))


def _tail(site: Site, argument: Span, call: Span) -> str:
    return text_at(call._replace(start_line=argument.end_line, start_col=argument.end_col), site.source)


def _placeholder(site: Site) -> str:
    if known := _PLACEHOLDERS.get(site.sink.partition(".")[0]):
        return known
    libraries = {name.partition(".")[0] for name in site.imports.values()}
    styles = {_PLACEHOLDERS[library] for library in libraries & _PLACEHOLDERS.keys()}
    if len(styles) != 1 or libraries & {"sqlalchemy", "flask_sqlalchemy", "asyncpg"}:
        raise Unsupported
    return styles.pop()


def _bound(parts: Sequence[Part], placeholder: str) -> tuple[list[Part], list[Hole | list[Part]]]:
    holes = iter([part for part in parts if isinstance(part, Hole)])
    text = "".join(_HOLE if isinstance(part, Hole) else part.replace(_HOLE, "\\") for part in parts)
    pieces = _QUOTED_OR_HOLE.split(text)
    if (
        not _STATEMENT.match(text)
        or "\\" in text
        or re.search(r"""['"`?#]|--|/\*|;\s*\S""", "".join(pieces[::2]))
    ):
        raise Unsupported
    query: list[Part] = []
    values: list[Hole | list[Part]] = []
    for at, piece in enumerate(pieces):
        before, after = "".join(pieces[:at]), "".join(pieces[at + 1 :])
        if _HOLE not in piece:
            query.append(piece.replace("%", "%%") if placeholder == "%s" else piece)
        elif piece == _HOLE:
            hole = next(holes)
            is_value = _BEFORE_A_VALUE.search(before) and _AFTER_A_VALUE.match(after) and not hole.is_constant
            query.append(placeholder if is_value else hole)
            values += [hole] * bool(is_value)
        elif piece[0] == "'" and not _BEFORE_A_TYPED_LITERAL.search(before):
            inner = re.split(f"({_HOLE})", piece[1:-1].replace("''", "'"))
            value: list[Part] = [next(holes) if each == _HOLE else each for each in inner if each]
            values.append(value[0] if len(value) == 1 and isinstance(value[0], Hole) else value)
            query.append(placeholder)
        else:
            raise Unsupported
    return query, values


def _can_wait(values: Sequence[Hole | list[Part]], between: Sequence[ast.stmt]) -> bool:
    """Whether the values are the same at the call as where the query was built."""
    parts = [part for value in values for part in ([value] if isinstance(value, Hole) else value)]
    holes = [part.value for part in parts if isinstance(part, Hole)]
    nodes = [node for statement in between for node in ast.walk(statement)]
    rebound = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    return not between or all(isinstance(hole, ast.Name) and hole.id not in rebound for hole in holes)
