"""Enough of any language's syntax to tell what a name is given: literals, brackets, calls and commas."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

Range = tuple[int, int]
"""Code point offsets: the first, and one past the last."""

LITERAL = re.compile(
    r"""(?P<prefix>(?<!\w)(?i:[bruft]{1,2})|@)?(?:(?P<long>\"{3}|'{3})(?P<text>[\s\S]{0,16384}?)(?P=long)"""
    r"""|(?P<quote>["'`])(?P<line>(?>\\[\s\S]|(?!(?P=quote))[^\\\n]){0,16384}+)(?P=quote))"""
)
_STRING_OR_COMMENT = re.compile(
    r"""\"\"\"(?>[^"\\]++|\\.|"(?!""))*+\"\"\"|'''(?>[^'\\]++|\\.|'(?!''))*+'''"""
    r"""|"(?>[^"\\\n]++|\\.)*+"|'(?>[^'\\\n]++|\\.)*+'|`[^`]{0,4096}+`|\#[^\n]*|//[^\n]*""",
    re.DOTALL,
)
_TOKEN = re.compile(
    r"(?>[ \t]|\\\n)*+"
    rf"(?:(?P<literal>{LITERAL.pattern})|(?P<comment>(?:#|//)[^\n]*)|[\w$]+|[=!]==?|=>|[\s\S])"
)
_CODE = re.compile(
    r"(?i)\.(?:py[iwx]?|wsgi|[cm]?[jt]sx?|vue|java|kts?|scala|groovy|gradle|go|rs|rb|php|cs|swift|dart|lua"
    r"|c|cc|cpp|h|hpp|pl|r|exs?|json[c5]?|ipynb|tf|tfvars|hcl)$"
)
_CONFIGURATION = re.compile(
    r"(?i)\.(?:ya?ml|ini|cfg|conf|cnf|toml|properties|env|service)(?:\.\w+)?$|rc$|(?:^|/)(?:credentials|config)$"
)
_GIVEN_A_LITERAL = re.compile(r"""=(?=[\s(]{1,80}\w{0,2}["']|["'])""")
_TARGET = re.compile(r"([ \t]*+)(?:\w++ (?=\w))?(\w++)[ \t]*(?::[^=]{1,60})?")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LINKS = frozenset({"=", ":", "==", "!=", "===", "!==", "=>"})
_MOST_TOKENS = 600
_MOST_LINKS = 4
_DEEPEST = 5
LOOK_BACK = 400


class Syntax(Enum):
    CODE = auto()
    """A value has quotes, unless it stands inside a string or a comment."""
    CONFIGURATION = auto()
    """A value needs no quotes, and runs to the end of its line."""
    TEXT = auto()
    """Scripts, markup, prose, and whatever comes without a path."""

    @classmethod
    @lru_cache(maxsize=1 << 14)
    def of(cls, path: str) -> "Syntax":
        if _CODE.search(path):
            return cls.CODE
        return cls.CONFIGURATION if _CONFIGURATION.search(path) else cls.TEXT


class Token(NamedTuple):
    text: str
    """Of a literal, its content. Of a bracketed group, the opening bracket."""
    span: Range
    prefix: str | None = None
    """None for all but a literal."""
    members: "list[Expression] | None" = None
    """What stands between a group's commas."""

    @property
    def word(self) -> str:
        """Its text, unless it is a literal."""
        return self.text if self.prefix is None else ""


Expression = list[Token]


class Text:
    def __init__(self, text: str, syntax: Syntax) -> None:
        self.text, self.syntax = text, syntax

    @cached_property
    def lowered(self) -> str:
        """With the same offsets, which `str.lower` does not keep."""
        return self.text.encode("ascii", "replace").lower().decode()

    @cached_property
    def _quoted(self) -> list[Range]:
        return [found.span() for found in _STRING_OR_COMMENT.finditer(self.text)]

    def quoted_around(self, offset: int) -> Range | None:
        """The content of the string or comment of code that holds this offset."""
        index = bisect_right(self._quoted, (offset,)) - 1 if self.syntax is Syntax.CODE else -1
        if index < 0 or self._quoted[index][1] <= offset:
            return None
        start, end = self._quoted[index]
        if self.text[start] in "#/":
            return start + 1, end
        width = 3 if self.text.startswith(('"""', "'''"), start) else 1
        return start + width, end - width

    def line_before(self, offset: int) -> str:
        return self.text[max(0, offset - LOOK_BACK) : offset].rpartition("\n")[2]

    def resolved(self, expression: Expression) -> Expression:
        """For a lone variable, the literal that it was last set to, in the same function or at the top."""
        if len(expression) != 1 or not expression[0].word.isidentifier():
            return expression
        places, offset = self._assignments.get(expression[0].word, []), expression[0].span[0]
        if not (index := bisect_left(places, (offset,))):
            return []
        position, is_local = places[index - 1]
        if is_local and (offset - position > 10 * LOOK_BACK or "def " in self.text[position:offset]):
            return []
        return self.expression_at(position)

    @cached_property
    def _assignments(self) -> dict[str, list[tuple[int, bool]]]:
        """For each variable, where it is set to a literal, and whether that line is indented."""
        places = defaultdict(list)
        for found in _GIVEN_A_LITERAL.finditer(self.text):
            if target := _TARGET.fullmatch(self.line_before(found.start())):
                places[target[2]].append((found.end(), bool(target[1])))
        return places

    def expression_at(self, offset: int, limit: int | None = None) -> Expression:
        """Up to the next comma, closing bracket or line end."""
        return self.expressions_at(offset, limit, 1)[0]

    def expressions_at(self, offset: int, limit: int | None = None, most: int = 16) -> list[Expression]:
        reader = _Reader(self.text, offset, len(self.text) if limit is None else limit)
        expressions = [reader.expression(0)]
        while reader.ended_by == "," and len(expressions) < most:
            expressions.append(reader.expression(0))
        return expressions

    def arguments_at(self, offset: int, limit: int | None = None) -> list[Expression]:
        """From just inside a bracket, or after one of its commas, up to its end."""
        return _Reader(self.text, offset, len(self.text) if limit is None else limit).members(1)


class _Reader:
    """Gives up past a few hundred tokens, so that no text takes quadratic time."""

    def __init__(self, text: str, offset: int, limit: int) -> None:
        self._text, self._offset, self._limit = text, offset, limit
        self._allowance = _MOST_TOKENS
        self.ended_by = ""

    def expression(self, depth: int) -> Expression:
        tokens: Expression = []
        links = 0
        while self._allowance > 0 and (found := _TOKEN.match(self._text, self._offset, self._limit)):
            self._offset, word = found.end(), found[0].lstrip(" \t\\\n") or "\n"
            # The pieces of a long key are not counted, since none may be left out.
            self._allowance -= not (found["literal"] or word == "\n") or depth > 1
            if found["literal"]:
                span = content_of(found)
                tokens.append(Token(self._text[slice(*span)], span, (found["prefix"] or "").lower()))
            elif word in _CLOSERS:
                self._allowance *= depth < _DEEPEST
                tokens.append(Token(word, found.span(), members=self.members(depth + 1)))
            elif word in (",", ";", ")", "]", "}") or (word == "\n" and not depth and self._is_over(tokens)):
                self.ended_by = word
                return tokens
            elif word != "\n" and not found["comment"]:
                links += word in _LINKS
                self._allowance *= links <= _MOST_LINKS
                tokens.append(Token(word, (found.end() - len(word), found.end())))
        self.ended_by = ""
        return tokens

    def members(self, depth: int) -> list[Expression]:
        members = [self.expression(depth)]
        while self.ended_by in (",", ";"):
            members.append(self.expression(depth))
        return [member for member in members if member]

    def _is_over(self, tokens: Expression) -> bool:
        """A line goes on after a `+` or before one, and where only a literal stands on the next."""
        if tokens and tokens[-1].prefix is None and tokens[-1].text in ("+", "."):
            return False
        if not tokens and self.ended_by == ",":
            return False
        following = self._text[self._offset : min(self._offset + 200, self._limit)].lstrip(" \t")
        if not tokens:
            literal = LITERAL.match(following)
            return (
                not literal or bool(literal["long"]) or following[literal.end() :].lstrip()[:1] in (":", "=")
            )
        return not following.startswith(("+ ", '+"'))


def end_of(pattern: re.Pattern[str], text: str, offset: int) -> int:
    found = pattern.match(text, offset)
    return found.end() if found else offset


def content_of(literal: re.Match[str]) -> Range:
    return literal.span("text" if literal["long"] else "line")
