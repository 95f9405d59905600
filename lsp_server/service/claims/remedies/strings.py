"""A built string as its literal text and the values put into it, however it was written."""

import ast
import re
import string
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.claimants.reports.bandit_spans import parse_quietly


class Hole(NamedTuple):
    value: ast.expr
    is_text: bool = False
    """Whether the code already needs it to be a string."""

    @property
    def code(self) -> str:
        return ast.unparse(self.value)

    @property
    def is_constant(self) -> bool:
        """By the convention for names. Such a value is a part of the statement, and no data."""
        return bool(re.fullmatch(r"(?:\w+\.)*_?[A-Z][A-Z0-9_]*", self.code))


Part = str | Hole


class Unsupported(Exception):
    """Rewriting it could change what the program does."""


def parts_of(node: ast.expr) -> list[Part]:
    """Text and holes in turn, starting and ending with text, which may be empty."""
    parts: list[Part] = [""]
    for part in _parts(node):
        if isinstance(part, Hole):
            parts += [part, ""]
        else:
            parts[-1] = f"{parts[-1]}{part}"
    return parts


def _parts(node: ast.expr) -> list[Part]:
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=values):
            return [part for value in values for part in _parts(value)]
        case ast.FormattedValue(value=value, conversion=-1, format_spec=None):
            return [Hole(value)]
        case ast.FormattedValue():
            raise Unsupported
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return [*_parts(left), *_parts(right)]
        case ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Mod(), right=right):
            return _percent_parts(text, right.elts if isinstance(right, ast.Tuple) else [right])
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format")):
            return _format_parts(text, node)
    return [Hole(node, is_text=True)]


def _percent_parts(text: str, values: Sequence[ast.expr]) -> list[Part]:
    pieces = re.split(r"(%.?)", text, flags=re.DOTALL)
    fields = [field for field in pieces[1::2] if field != "%%"]
    if fields != ["%s"] * len(values) or any(isinstance(value, ast.Starred) for value in values):
        raise Unsupported
    holes = iter(values)
    return [Hole(next(holes)) if piece == "%s" else "%" if piece == "%%" else piece for piece in pieces]


def _format_parts(text: str, call: ast.Call) -> list[Part]:
    values = {str(at): value for at, value in enumerate(call.args)} | {
        str(k.arg): k.value for k in call.keywords
    }
    parts: list[Part] = []
    try:
        for at, (literal, field, spec, conversion) in enumerate(_fields(text)):
            parts.append(literal)
            if spec or conversion:
                raise Unsupported
            if field is not None:
                # Taken once only, since a second use would evaluate it twice.
                parts.append(Hole(values.pop(field or str(at))))
    except (ValueError, KeyError):
        raise Unsupported from None
    if values or any(isinstance(value, ast.Starred) for value in call.args):
        raise Unsupported
    return parts


def _fields(text: str) -> list[tuple[str, str | None, str | None, str | None]]:
    """As `Formatter.parse`, with the text around a doubled brace joined, so that each entry is one field."""
    fields, pending = [], ""
    for literal, field, spec, conversion in string.Formatter().parse(text):
        pending += literal
        if field is not None:
            fields.append((pending, field, spec, conversion))
            pending = ""
    return [*fields, (pending, None, None, None)]


def written(parts: Sequence[Part]) -> str:
    """The parts as a literal or an f-string that every supported Python reads alike."""
    holes = [part for part in parts if isinstance(part, Hole)]
    quote = '"""' if any(isinstance(part, str) and "\n" in part.strip() for part in parts) else '"'
    pieces = []
    for part in parts:
        if isinstance(part, Hole):
            if re.search(r'["\\#\n]', part.code):
                raise Unsupported
            pieces.append(f"{{{part.code}}}")
        else:
            text = "".join(
                c if c == "\n" and len(quote) > 1 else '\\"' if c == '"' else repr(c)[1:-1] for c in part
            )
            pieces.append(text.replace("{", "{{").replace("}", "}}") if holes else text)
    code = f"{'f' * bool(holes)}{quote}{''.join(pieces)}{quote}"
    module = parse_quietly(code)
    statement = module.body[0] if module else None
    if not isinstance(statement, ast.Expr) or _plain(_parts(statement.value)) != _plain(parts):
        raise Unsupported
    return code


def _plain(parts: Sequence[Part]) -> str:
    return "".join(f"\0{part.code}\0" if isinstance(part, Hole) else part for part in parts)
