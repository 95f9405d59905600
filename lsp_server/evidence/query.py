"""The query language of `evidence find`.

query  = both ("|" both)*
both   = term ("+"? term)*
term   = "(" query ")" | '"' text '"' | field ":" value | word+
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.item import Item
from lsp_server.evidence.vocabulary import relevance_named, state_named, type_named

MAX_QUERY_LENGTH = 2000
MAX_NESTING = 16

Test = Callable[[Item], bool]

_TOKEN = re.compile(
    r'\s*(?:(?P<operator>[+|()])|(?:(?P<field>[A-Za-z]+):(?=[^\s+|()]))?(?:"(?P<quoted>[^"]*)"|(?P<word>[^\s+|()"]+)))'
)
_SYNTAX = 'Write a tag, a+b, a|b, type:NAME, relevance:LEVEL, state:NAME, file:PATH, tag:NAME or "some text".'


class _Token(NamedTuple):
    kind: str
    """An operator, `word`, `text`, `any` for both, or a field's name with its colon."""
    text: str


def parse_query(query: str, *, words_as_text: bool = False) -> Test:
    """A bare word is a tag, a type or a relevance. With `words_as_text` it is also any text of a row."""
    if len(query) > MAX_QUERY_LENGTH:
        raise ClaimantError(
            f"The query is over {MAX_QUERY_LENGTH:,} characters.", "Shorten it.", code=ErrorCode.LIMIT
        )
    tokens = _tokens(query.strip())[::-1]
    if words_as_text:
        tokens = [token._replace(kind="any") if token.kind == "word" else token for token in tokens]
    test = _either(tokens, 0)
    if tokens:
        raise _refusal("has a ) that closes nothing")
    return test


def mentions(text: str) -> Test:
    wanted = _plain(text)
    return lambda item: any(wanted in _plain(shown) for shown in _row(item))


def _row(item: Item) -> tuple[str, ...]:
    kind, place = (
        item.evidence_type,
        str(item.anchor.place) if item.anchor.end_line else item.anchor.file_path,
    )
    tags = map("#{}".format, item.tags)
    return item.justification, item.context_note, item.title, place, item.label, kind.label, *tags


def _tokens(query: str) -> list[_Token]:
    tokens, position = [], 0
    while position < len(query):
        found = _TOKEN.match(query, position)
        if found is None:
            raise _refusal("has a quote that is not closed")
        kind = "text" if found["word"] is None else "word"
        kind = found["operator"] or (f"{found['field'].lower()}:" if found["field"] else kind)
        tokens.append(_Token(kind, found["word"] or found["quoted"] or ""))
        position = found.end()
    return tokens


def _either(tokens: list[_Token], depth: int) -> Test:
    tests = [_both(tokens, depth)]
    while _take(tokens, "|"):
        tests.append(_both(tokens, depth))
    return lambda item: any(test(item) for test in tests)


def _both(tokens: list[_Token], depth: int) -> Test:
    tests = [_term(tokens, depth)]
    while _take(tokens, "+") or (tokens and tokens[-1].kind not in ("|", ")")):
        tests.append(_term(tokens, depth))
    return lambda item: all(test(item) for test in tests)


def _term(tokens: list[_Token], depth: int) -> Test:
    if not tokens or tokens[-1].kind in ("+", "|", ")"):
        raise _refusal("lacks a term")
    kind, text = tokens.pop()
    if kind == "(":
        if depth == MAX_NESTING:
            raise _refusal(f"nests more than {MAX_NESTING} deep")
        test = _either(tokens, depth + 1)
        if not _take(tokens, ")"):
            raise _refusal("has a ( that is not closed")
        return test
    if kind == "any":
        as_word, as_text = _word(text), mentions(text)
        return lambda item: as_word(item) or as_text(item) or item.state == text.lower()
    if kind != "word":
        return _field(kind, text)
    words = [text]
    while tokens and tokens[-1].kind == "word":
        words.append(tokens.pop().text)
    if len(words) == 1:
        return _word(text)
    # A shell strips the quotes from "token validation", so several bare words are text as well.
    phrase, each = mentions(" ".join(words)), [_word(word) for word in words]
    return lambda item: phrase(item) or all(test(item) for test in each)


def _word(word: str) -> Test:
    level = "medium" if word.lower() == "med" else word.lower()
    return lambda item: (
        item.has_tag(word) or level in (item.relevance, item.evidence_type, item.evidence_type.short_name)
    )


def _field(kind: str, text: str) -> Test:
    try:
        match kind:
            case "text" | "text:":
                return mentions(text)
            case "tag:":
                return lambda item: item.has_tag(text)
            case "file:":
                return lambda item: text in item.anchor.file_path
            case "type:":
                evidence_type = type_named(text)
                return lambda item: item.evidence_type is evidence_type
            case "relevance:":
                relevance = relevance_named(text)
                return lambda item: item.relevance is relevance
            case "state:":
                state = state_named(text)
                return lambda item: item.state is state
    except ValueError as error:
        raise ClaimantError(f"In the query, {error}.", field="query") from None
    raise _refusal(f"has the unknown field {kind.rstrip(':')}")


def _take(tokens: list[_Token], operator: str) -> bool:
    return bool(tokens and tokens[-1].kind == operator and tokens.pop())


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _refusal(fault: str) -> ClaimantError:
    return ClaimantError(f"The query {fault}.", _SYNTAX, field="query")
