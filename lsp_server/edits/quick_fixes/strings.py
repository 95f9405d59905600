"""A built string as its literal text and the expressions put into it, however it was written."""

import ast
import re
import string
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from lsp_server.claims.claimants.reports.bandit_spans import parse_quietly
from lsp_server.edits.quick_fixes.site import Unsupported


class Hole(NamedTuple):
    value: ast.expr
    joining: Literal["+", "str", "format"]
    """How it becomes text. The three differ for None, numbers and enums, so a rewrite keeps it."""

    @property
    def code(self) -> str:
        return ast.unparse(self.value)


Part = str | Hole


def parts_of(node: ast.expr) -> list[Part]:
    """Anything that builds no string is one hole."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.JoinedStr(values=values):
            return [part for value in values for part in parts_of(value)]
        case ast.FormattedValue(value=value, conversion=conversion, format_spec=None) if conversion == -1:
            return [Hole(value, "format")]
        case ast.FormattedValue(value=value, conversion=conversion, format_spec=None) if conversion == ord(
            "s"
        ):
            return [Hole(value, "str")]
        case ast.FormattedValue():
            raise Unsupported
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return [*parts_of(left), *parts_of(right)]
        case ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Mod(), right=right):
            return _percent_parts(text, right.elts if isinstance(right, ast.Tuple) else [right])
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format")):
            return _format_parts(text, node)
    return [Hole(node, "+")]


def _percent_parts(text: str, values: Sequence[ast.expr]) -> list[Part]:
    pieces = re.split(r"(%.?)", text, flags=re.DOTALL)
    fields = [field for field in pieces[1::2] if field != "%%"]
    if fields != ["%s"] * len(values) or any(isinstance(value, ast.Starred) for value in values):
        raise Unsupported
    holes = iter(values)
    return [
        Hole(next(holes), "str") if piece == "%s" else "%" if piece == "%%" else piece for piece in pieces
    ]


def _format_parts(text: str, call: ast.Call) -> list[Part]:
    values = {str(at): value for at, value in enumerate(call.args)} | {
        str(k.arg): k.value for k in call.keywords
    }
    parts: list[Part] = []
    try:
        for literal, field, spec, conversion in string.Formatter().parse(text):
            parts.append(literal)
            if spec or conversion:
                raise Unsupported
            if field is not None:
                position = sum(isinstance(part, Hole) for part in parts)
                # Taken once only, since a second use would evaluate it twice.
                parts.append(Hole(values.pop(field or str(position)), "format"))
    except (ValueError, KeyError):
        raise Unsupported from None
    if values or any(isinstance(value, ast.Starred) for value in call.args):
        raise Unsupported
    return parts


def called(function: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(function), list(arguments), [])


def written(parts: Sequence[Part]) -> str:
    """The parts as literals, f-strings and sums that every supported Python reads alike."""
    terms: list[str] = []
    for is_added, group in groupby(parts, lambda part: isinstance(part, Hole) and part.joining == "+"):
        run = list(group)
        terms += [_operand(part) for part in run if isinstance(part, Hole)] if is_added else [_literal(run)]
    code = " + ".join(terms)
    module = parse_quietly(code)
    statement = module.body[0] if module else None
    if not isinstance(statement, ast.Expr) or _plain(parts_of(statement.value)) != _plain(parts):
        raise Unsupported
    return code


def _operand(hole: Hole) -> str:
    is_atom = isinstance(hole.value, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    return hole.code if is_atom else f"({hole.code})"


def _literal(parts: Sequence[Part]) -> str:
    has_holes = any(isinstance(part, Hole) for part in parts)
    quote = '"""' if "\n" in _plain(parts).strip() else '"'
    pieces = []
    for part in parts:
        if isinstance(part, Hole):
            if re.search(r'["\\#\n]', part.code):
                raise Unsupported
            pieces.append(f"{{{part.code}{'!s' * (part.joining == 'str')}}}")
        else:
            text = "".join(
                c if c == "\n" and len(quote) > 1 else '\\"' if c == '"' else repr(c)[1:-1] for c in part
            )
            pieces.append(text.replace("{", "{{").replace("}", "}}") if has_holes else text)
    return f"{'f' * has_holes}{quote}{''.join(pieces)}{quote}"


def _plain(parts: Sequence[Part]) -> str:
    return "".join(f"\0{part.joining} {part.code}\0" if isinstance(part, Hole) else part for part in parts)
