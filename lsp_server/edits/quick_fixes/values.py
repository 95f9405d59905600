"""What text an expression can give, and how much of that text is the program's own."""

import ast
import re
from collections.abc import Iterable, Sequence
from enum import Flag, auto
from functools import reduce
from itertools import product
from math import prod
from operator import or_
from typing import NamedTuple

from lsp_server.anchors.sightings import text_at
from lsp_server.claims.claimants.reports.bandit_spans import parse_quietly
from lsp_server.contracts.spans import Span
from lsp_server.edits.quick_fixes.definitions import callers, definitions, function_of
from lsp_server.edits.quick_fixes.site import SinkCall, Unsupported, library_names
from lsp_server.edits.quick_fixes.strings import Hole, parts_of
from lsp_server.edits.refactoring.scopes import Function, defaults_of
from lsp_server.edits.refactoring.source import Source, dotted, last_name

# Characters for private use, which stand in a text for a part that is not a literal.
INPUT, NUMBER, UNKNOWN = "\ue000", "\ue001", "\ue002"
MOST_TEXTS = 64

CASE_AND_SPACE_METHODS = frozenset(("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title"))


class Type(Flag):
    TEXT = auto()
    NONE = auto()
    NUMBER = auto()
    TEXT_TABLE = auto()
    """Such as `request.args`, whose items are all text."""
    ANY = auto()


# What a source holds, by its last name.
_SOURCE_TYPES = {
    **dict.fromkeys(("args", "form", "values", "cookies", "headers", "environ", "argv"), Type.TEXT_TABLE),
    **dict.fromkeys(("GET", "POST", "COOKIES", "query_params", "match_info"), Type.TEXT_TABLE),
    **dict.fromkeys(("json", "get_json", "data", "cleaned_data", "validated_data", "post"), Type.ANY),
    **dict.fromkeys(("payload", "view_args", "path_params", "kwargs", "body", "get_data"), Type.ANY),
    **dict.fromkeys(("files", "FILES", "query", "getenv", "referrer"), Type.ANY),
    **dict.fromkeys(("input", "path", "url", "get_argument", "get_query_argument"), Type.TEXT),
}


class Value(NamedTuple):
    texts: frozenset[str]
    """Each that `str` may make of it."""
    types: Type

    @property
    def has_input(self) -> bool:
        return any(INPUT in text for text in self.texts)

    @property
    def is_text(self) -> bool:
        return self.types == Type.TEXT


_NUMBER = Value(frozenset({NUMBER}), Type.NUMBER)
_NONE = Value(frozenset({"None"}), Type.NONE)


class Values:
    """Follows only the operations that leave input as it came. Escaping or joining it is not among them."""

    def __init__(self, site: SinkCall) -> None:
        self._site, self._codebase = site, site.codebase
        self._known: dict[ast.AST, Value | None] = {}

    def of(self, node: ast.expr) -> Value | None:
        try:
            return self._value(self._site.source, node)
        except Unsupported:
            return None

    def _value(self, source: Source, node: ast.AST) -> Value:
        if node not in self._known:
            # A value that is made from itself finds this entry, and so is not known.
            self._known[node] = None
            self._known[node] = self._evaluate(source, node)
        if (value := self._known[node]) is None or len(value.texts) > MOST_TEXTS:
            raise Unsupported
        return value

    def _evaluate(self, source: Source, node: ast.AST) -> Value:
        match node:
            case ast.Constant(value=None):
                return _NONE
            case ast.Constant(value=str(text)) if not re.search(f"[{INPUT}-{UNKNOWN}]", text):
                return Value(frozenset({text}), Type.TEXT)
            case ast.Constant(value=int() | float() as number):
                return Value(frozenset({str(number)}), Type.NUMBER)
            case ast.Dict(keys=[]):
                return Value(frozenset(), Type.ANY)
            case ast.Await(value=inner) | ast.NamedExpr(value=inner):
                return self._value(source, inner)
            case ast.IfExp(body=body, orelse=orelse):
                return _either(self._value(source, one) for one in (body, orelse))
            case ast.BoolOp(op=ast.Or(), values=[*firsts, last]):
                return _either(
                    [*(_if_true(self._value(source, one)) for one in firsts), self._value(source, last)]
                )
            case ast.JoinedStr() | ast.BinOp() | ast.Call(func=ast.Attribute(attr="format")):
                return self._joined(source, node)
            case ast.arg():
                return self._parameter(source, node)
            case ast.Attribute() | ast.Call() if self._is_source(source, node):
                return _input(_SOURCE_TYPES[last_name(node)])
            case ast.Subscript(value=holder, slice=ast.Slice()):
                return _only_input(self._value(source, holder))
            case ast.Subscript(value=holder):
                return _item(self._value(source, holder))
            case ast.Attribute(value=holder) if not self._is_module(source, holder):
                _only_input(self._value(source, holder))
                return _input(Type.ANY)
            case ast.Call() if result := self._library_call(source, node):
                return result
        return self._defined(source, node)

    def _defined(self, source: Source, node: ast.AST) -> Value:
        return _either(self._value(*one) for one in definitions(self._codebase, source, node))

    def _joined(self, source: Source, node: ast.expr) -> Value:
        parts, choices = parts_of(node), []
        for part in parts:
            value = self._value(source, part.value if isinstance(part, Hole) else ast.Constant(part))
            if isinstance(part, Hole) and part.joining == "+" and Type.NUMBER in value.types:
                raise Unsupported
            choices.append(value.texts)
        is_surely_text = any(isinstance(part, str) or part.joining != "+" for part in parts)
        return Value(_concatenated(choices), Type.TEXT if is_surely_text else Type.ANY)

    def _library_call(self, source: Source, call: ast.Call) -> Value | None:
        functions = library_names(self._codebase, source, call.func)
        function = functions.pop().removeprefix("builtins.") if len(functions) == 1 else ""
        match function, call:
            case "int" | "float" | "len", _:
                return _NUMBER
            case "str", ast.Call(args=[only], keywords=[]):
                return Value(self._value(source, only).texts, Type.TEXT)
            case "os.path.basename", ast.Call(args=[only]):
                return Value(_only_input(self._value(source, only)).texts, Type.TEXT)
            case "os.path.join", ast.Call(args=[folder, name]):
                starts = self._value(source, folder).texts
                ends = _only_input(self._value(source, name)).texts
                # An absolute name replaces the folder.
                return Value(_concatenated([starts, frozenset("/"), ends]) | ends, Type.TEXT)
            case _, ast.Call(func=ast.Attribute(value=holder, attr="get"), args=[_, *default], keywords=[]):
                fallback = self._value(source, default[0]) if default else _NONE
                return _either([_item(self._value(source, holder)), fallback])
            case _, ast.Call(func=ast.Attribute(value=holder, attr=method), args=[], keywords=[]):
                if method in CASE_AND_SPACE_METHODS:
                    value = self._value(source, holder)
                    texts = frozenset(getattr(text, method)() for text in _not_none(value).texts)
                    return Value(texts, Type.ANY if Type.ANY in value.types else Type.TEXT)
        return None

    def _parameter(self, source: Source, parameter: ast.arg) -> Value:
        function = function_of(source, parameter)
        found = callers(self._codebase, source, function)
        declared = _declared_type(function, parameter)
        is_routed = any(
            span.file_path == source.path
            and source.line_start(span.start_line) + span.start_col == source.start(parameter)
            for span in self._site.inputs
        )
        # A linter reports a function that nothing in the workspace calls.
        is_entry = not (found.calls or found.values or self._site.inputs or parameter.arg in ("self", "cls"))
        if not is_routed and not is_entry:
            is_routed_number = declared is Type.NUMBER and function.decorator_list and not found.calls
            return _NUMBER if is_routed_number else self._defined(source, parameter)
        values = [_NUMBER if declared is Type.NUMBER else _input(declared)]
        if default := defaults_of(function.args).get(parameter.arg):
            values.append(self._default(source, default))
        return _either([*values, self._defined(source, parameter)] if found.calls else values)

    def _default(self, source: Source, default: ast.expr) -> Value:
        """FastAPI's markers, such as `Query("tea")`, hold the real one."""
        if not (isinstance(default, ast.Call) and last_name(default) in ("Query", "Form", "Path", "Header")):
            return self._value(source, default)
        given = [*default.args[:1], *(one.value for one in default.keywords if one.arg == "default")]
        real = [self._value(source, one) for one in given if ast.unparse(one) != "..."]
        return _either(real)

    def _is_source(self, source: Source, node: ast.expr) -> bool:
        """By its code, since Python 3.11 misplaces some nodes within f-strings."""
        has_default = isinstance(node, ast.Call) and (
            node.args[1:] or any(one.arg == "default" for one in node.keywords)
        )
        if last_name(node) not in _SOURCE_TYPES or has_default:
            return False
        statement, start = source.statement_of(node), re.escape(ast.unparse(node))
        return any(
            span.file_path == source.path
            and statement.lineno <= span.start_line <= (statement.end_lineno or 0)
            and re.match(rf"(?:await )?{start}(?!\w)", self._code_at(span))
            for span in self._site.inputs
        )

    def _is_module(self, source: Source, node: ast.expr) -> bool:
        return any(map(self._codebase.resolver.file_of, self._codebase.meaning(source, node)))

    def _code_at(self, span: Span) -> str:
        code = text_at(span, self._codebase.snapshot.files[span.file_path])
        parsed = parse_quietly(f"({code})")
        return ast.unparse(parsed) if parsed else code


def _declared_type(function: Function, parameter: ast.arg) -> Type:
    """By the converter of its route, or else by its annotation."""
    routes = " ".join(map(ast.unparse, function.decorator_list))
    if converter := re.search(rf"<(?:(\w+):)?{parameter.arg}>", routes):
        name = converter[1] or "string"
    else:
        name = dotted(parameter.annotation) if parameter.annotation else ""
    if name in ("int", "float"):
        return Type.NUMBER
    return Type.TEXT if name in ("str", "string", "path") else Type.ANY


def _input(types: Type) -> Value:
    return Value(frozenset({INPUT}), types)


def _either(values: Iterable[Value]) -> Value:
    every = list(values)
    texts = frozenset(text for value in every for text in value.texts)
    return Value(texts, reduce(or_, (value.types for value in every), Type(0)))


def _not_none(value: Value) -> Value:
    return Value(value.texts - _NONE.texts, value.types & ~Type.NONE) if Type.NONE in value.types else value


def _if_true(value: Value) -> Value:
    value = _not_none(value)
    return Value(value.texts - {""}, value.types)


def _only_input(value: Value) -> Value:
    """For an operation that None does not survive."""
    value = _not_none(value)
    if not value.texts <= {INPUT}:
        raise Unsupported
    return value


def _item(holder: Value) -> Value:
    return _input(Type.TEXT if _only_input(holder).types == Type.TEXT_TABLE else Type.ANY)


def _concatenated(choices: Sequence[frozenset[str]]) -> frozenset[str]:
    if prod(map(len, choices)) > MOST_TEXTS:
        raise Unsupported
    return frozenset("".join(texts) for texts in product(*choices))
