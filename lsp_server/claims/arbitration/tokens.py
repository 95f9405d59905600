"""Python's tokens, each in one spelling. The same on every interpreter, and despite a syntax error."""

import re
from collections.abc import Iterator
from itertools import groupby

from lsp_server.workspace.masks import MASK, MASKS

_TOKEN = re.compile(
    r"""(?>[^\S\n]++|\\\n|\#[^\n]*+)*+
    (?: (?P<string>(?P<prefix>(?i:[bfrtu]{0,2}))(?P<quote>\"\"\"|'''|"|'))
      | (?P<number>0[xXoObB]\w+|(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9_]+)?[jJ]?)
      | (?P<other>\w+|(?:\*\*|//|<<|>>)=?|[-+*/%&|^<>!=:@]=|->|\S|\n) )""",
    re.VERBOSE,
)
_TEXT = {
    (quote, has_fields): re.compile(
        rf"(?>{escape}|(?!{quote})[^\\{stops}])*+",
        re.DOTALL,
    )
    for quote in ('"', "'", '"""', "'''")
    for has_fields, escape, braces in ((False, r"\\.", ""), (True, r"\\N\{[^}]*\}|\\[^{}]|\\|\{\{|\}\}", "{"))
    for stops in [braces + "\n" * (len(quote) == 1)]
}
_FORMAT_SPEC = re.compile(r"[^{}\n]*")
_ESCAPE = re.compile(r"\\(?:[xuU][0-9a-fA-F]{2,8}|N\{[^}]*\}|.)", re.DOTALL)
_DEEPEST_FIELD = 20

Token = tuple[str, int]
"""Its spelling and its offset. A string is spelled as `"` and its text, and a line end as itself."""


def tokens_of(text: str) -> list[Token]:
    """Adjacent strings are one. An f-string is its texts, with the tokens of each field in braces between."""
    tokens: list[Token] = []
    for is_string, run in groupby(_without_inner_line_ends(text), key=lambda token: token[0][0] == '"'):
        if is_string:
            pieces = list(run)
            tokens.append(('"' + MASKS.sub(MASK, "".join(word[1:] for word, _ in pieces)), pieces[0][1]))
        else:
            tokens += run
    return tokens


def _without_inner_line_ends(text: str) -> Iterator[Token]:
    depth = 0
    for word, offset in _Scanner(text).code(0):
        depth = max(depth + (word in ("(", "[", "{")) - (word in (")", "]", "}")), 0)
        if word != "\n" or not depth:
            yield word, offset


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text, self._offset = text, 0

    def code(self, nesting: int) -> Iterator[Token]:
        """To the end of the text or, within an f-string, of the field's expression."""
        depth = 0
        while found := _TOKEN.match(self._text, self._offset):
            word, start = found["other"], found.start(found.lastgroup or 0)
            if nesting and not depth and word in ("}", ":", ":="):
                self._offset = start
                return
            self._offset = found.end()
            if found["string"]:
                yield from self._string(found["prefix"].lower(), found["quote"], start, nesting)
            else:
                depth += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
                yield word or _number(found["number"]), start

    def _string(self, prefix: str, quote: str, start: int, nesting: int) -> Iterator[Token]:
        has_fields = ("f" in prefix or "t" in prefix) and nesting < _DEEPEST_FIELD
        while True:
            written = self._take(_TEXT[quote, has_fields])
            written = written.replace("{{", "{").replace("}}", "}") if has_fields else written
            yield (
                '"' + (written.replace("\\", "\\\\") if "r" in prefix else _ESCAPE.sub(_escape, written)),
                start,
            )
            if not (has_fields and self._text.startswith("{", self._offset)):
                break
            yield from self._field(nesting + 1)
        self._offset += len(quote) * self._text.startswith(quote, self._offset)

    def _field(self, nesting: int) -> Iterator[Token]:
        yield "{", self._offset
        self._offset += 1
        yield from self.code(nesting)
        while spec := self._take(_FORMAT_SPEC):
            yield spec, self._offset
            while self._text.startswith("{", self._offset) and nesting < _DEEPEST_FIELD:
                yield from self._field(nesting + 1)
        yield "}", self._offset
        self._offset += self._text.startswith("}", self._offset)

    def _take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self._text, self._offset)
        self._offset = found.end() if found else self._offset
        return found[0] if found else ""


def _escape(found: re.Match[str]) -> str:
    escape = found[0]
    if len(escape) > 2:
        return escape[:4].lower() + escape[4:] if escape[1] == "x" else escape.lower()
    return {"\n": "", "'": "'", '"': '"'}.get(escape[1], escape)


def _number(written: str) -> str:
    text = written.lower().replace("_", "")
    try:
        if text.startswith(("0x", "0o", "0b")) or text.isdigit():
            return str(int(text, 0))
        return repr(float(text.removesuffix("j"))) + "j" * text.endswith("j")
    except ValueError:
        return text
