"""Which literals of an expression make up its value."""

import re
from collections.abc import Iterator
from itertools import groupby

from lsp_server.redaction.names import Hint, hint_of, is_claimed, is_secret, looks_secret
from lsp_server.redaction.syntax import Expression, Range, Token

CLAIMED_ENDINGS = tuple(
    f"_{name}"
    for name in (
        *("password", "passwd", "pwd", "passphrase", "secret", "token", "secret_key", "api_key", "apikey"),
        *("access_key", "private_key", "signing_key", "encryption_key", "jwt_key"),
    )
)
"""The `names` of the template `hardcoded_secret`, so that whatever it claims is masked without the engine."""

_CONVERTS = re.compile(
    r"(?i)field|secret(?:str|bytes|string)?|str|string|bytes?|bytearray|from(?:hex)?|of|some|unhexlify|join|quote"
    r"(?:_plus)?|\w*b(?:ase)?64\w*|atob|btoa|force_bytes|md5|sha\d+|tobytes|to_bytes"
)
_LOOKS_UP = re.compile(r"(?i)get\w*|\w*env\w*|config|setdefault|pop|fetch|lookup|var|\w*or(?:_?else)?")
_DEFAULTS = frozenset({"default", "fallback", "default_value", "defaultValue", "initial"})
_TESTS = frozenset({"==", "!=", "===", "!==", "in"})
_INTERPOLATION = re.compile(r"[$#]?\{[^{}]*\}|%(?:\(\w+\))?[sdr]")
_ESCAPED_BYTE = re.compile(r"\\x[\da-fA-F]{2}")


def secrets_of(expression: Expression, name: str, hint: Hint) -> Iterator[Range]:
    """The secrets in what is given to `name`."""
    tokens = _without_conditions(expression)
    if len(tokens) == 1 and tokens[0].word.isdigit():
        is_long = len(tokens[0].text) >= 4 and "token" not in name.lower()
        yield from [tokens[0].span] * (is_long and is_secret(name, tokens[0].text, hint))
    position = 0
    for is_text, run in groupby(tokens, key=lambda token: token.prefix is not None or token.text == "+"):
        run_tokens = list(run)
        end = position + len(run_tokens)
        if is_text:
            around = [token.text for token in tokens[max(position - 1, 0) : position] + tokens[end : end + 2]]
            if _TESTS.isdisjoint(around) and "join" not in around:
                yield from _of_pieces([token for token in run_tokens if token.prefix is not None], name, hint)
        else:
            for index in range(position, end):
                yield from _of_group(tokens[index], tokens[index - 1] if index else None, name, hint)
        position = end


def keyword_of(argument: Expression) -> tuple[str, Expression]:
    """An argument's keyword, which is empty if it has none, and its value."""
    is_named = len(argument) > 2 and argument[1].word in ("=", ":", "=>")
    return (argument[0].text, argument[2:]) if is_named else ("", argument)


def pair_in(expression: Expression) -> list[Expression]:
    """A user and a password, as in `auth=("ada", ...)`."""
    members = expression[0].members if len(expression) == 1 and expression[0].text != "{" else None
    return members if members and len(members) == 2 else []


def defaults_among(arguments: list[Expression]) -> Iterator[Expression]:
    return (value for keyword, value in map(keyword_of, arguments) if keyword in _DEFAULTS)


def _without_conditions(expression: Expression) -> Expression:
    kept: Expression = []
    is_condition = False
    for token in expression:
        if token.word in ("if", "else", "for", "lambda"):
            is_condition = token.word != "else"
        elif not is_condition:
            kept.append(token)
    return kept


def _of_pieces(pieces: list[Token], name: str, hint: Hint) -> Iterator[Range]:
    """Literals that are joined are judged as one, so that it does not matter where they are cut."""
    whole = "".join(piece.text for piece in pieces)
    fixed = _INTERPOLATION.sub("", whole)
    if fixed != whole and (any("f" in (piece.prefix or "") for piece in pieces) or not looks_secret(whole)):
        is_hidden = any(map(looks_secret, _INTERPOLATION.split(whole)))
    else:
        is_bytes = len(set(_ESCAPED_BYTE.findall(whole))) >= 6
        is_hidden = is_bytes or is_secret(name, whole, hint) or is_claimed(name, whole, CLAIMED_ENDINGS)
    if is_hidden:
        yield from (piece.span for piece in pieces)


def _of_group(group: Token, before: Token | None, name: str, hint: Hint) -> Iterator[Range]:
    if not group.members:
        return
    is_applied = before is not None and (
        before.members is not None or (before.text.isidentifier() and before.text not in ("or", "and"))
    )
    if before is None or not is_applied:
        for member in group.members:
            keyword, value = keyword_of(member)
            is_whole = group.text == "(" and len(group.members) == 1
            if not keyword:
                yield from secrets_of(
                    value, name if is_whole else "", hint if group.text != "{" else Hint.WEAK
                )
            elif keyword in _DEFAULTS or keyword == "value":
                yield from secrets_of(value, "", hint)
            elif not any(token.members for token in value) and names_an_owner(keyword):
                yield from secrets_of(value, "", Hint.WEAK)
    elif group.text == "{":
        yield from secrets_of(group.members[0], "", Hint.WEAK)
    elif group.text == "(":
        yield from _of_call(before.text, group.members, name, hint)


def _of_call(callee: str, arguments: list[Expression], name: str, hint: Hint) -> Iterator[Range]:
    positional = [value for keyword, value in map(keyword_of, arguments) if not keyword]
    given = list(defaults_among(arguments))
    if _CONVERTS.fullmatch(callee) and positional and len(positional) == 1 + (callee in ("bytes", "from")):
        given += positional[:1]
    elif _LOOKS_UP.fullmatch(callee):
        # The last of `get(section, option)` names the secret, and is not it.
        names_it = (
            len(positional) == 2 and not hint_of(positional[0][0].text) and hint_of(positional[1][0].text)
        )
        given += positional[0 if callee.lower().endswith(("or", "else")) else 1 :][-1:] * (not names_it)
    elif hint is Hint.STRONG:
        for value in positional:
            yield from secrets_of(value, "", Hint.WEAK)
    for value in given:
        yield from secrets_of(value, "", hint)


def names_an_owner(key: str) -> bool:
    """Whether this may be the `ada` of `passwords = {"ada": ...}`, and not a field of a record."""
    return not re.search(r"(?i)name|user|id$|host|url|type|mail|region|date|time|version|alg|ref$", key)
