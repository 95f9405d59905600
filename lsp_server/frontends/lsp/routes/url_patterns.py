"""Whether a URL's path fits a route's pattern, in any framework's notation.

A pattern may be a regular expression from the workspace, so it never goes to `re`, which backtracks.
pydantic's engine (Rust's `regex`) takes linear time, and refuses an expression that compiles too large.
"""

import re
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

_LONGEST = 1000
_SEGMENT = "[^/]+"
_CONVERTERS = {
    "int": "-?[0-9]+",
    "float": r"-?[0-9]+(?:\.[0-9]+)?",
    "uuid": "[0-9a-fA-F-]{32,36}",
    "slug": "[-a-zA-Z0-9_]+",
    "path": ".*",
}
_PLACEHOLDER = (
    r"<(?:(?P<converter>\w+)(?:\((?P<options>[^()]*)\))?:)?\w+>"
    r"|\{[^\W\d]\w*(?::(?P<constraint>(?:[^{}]|\{[^{}]*\})*))?\}"
)
_PLAIN_TOKEN = re.compile(rf"(?P<placeholder>{_PLACEHOLDER})|.", re.S)
_REGEX_TOKEN = re.compile(
    # Rust's engine has no look-around and no back-reference, so those are widened.
    r"(?P<assertion>\(\?<?[=!](?:\\.|[^()\\]|\([^()]*\))*\)|[$^]|\\[AZ])"
    r"|(?P<reference>\(\?P=\w+\)|\\[1-9])"
    r"|(?P<group>\(\?P<\w+>)"
    r"|\[\^?\]?(?:\\.|[^\]\\])*\]|\\."
    rf"|(?P<placeholder>{_PLACEHOLDER})|.",
    re.S,
)
_REGEX_SYNTAX = re.compile(r"[\\^$*+?(\[|]")
_FIXED_START = re.compile(r"[\w/-]*")
_VARIABLE_PART = re.compile(rf"\(.*?\)|\[.*?\]|\\\w|{_PLACEHOLDER}")


def fits(pattern: str, path: str) -> bool:
    """A slash at the end does not count, since most frameworks redirect from one form to the other."""
    if len(pattern) > _LONGEST or not _may_fit(pattern, path):
        return False
    bare = path.rstrip("/")
    return any(reading.isinstance_python(one) for reading in _readings(pattern) for one in (bare, f"{bare}/"))


def fixed_characters(pattern: str) -> int:
    """How much of a URL the pattern spells out. A catch-all spells out none."""
    return sum(map(str.isalnum, _VARIABLE_PART.sub("", pattern[:_LONGEST])))


def _may_fit(pattern: str, path: str) -> bool:
    """Saves compiling most patterns. The last fixed character may be optional."""
    fixed = _FIXED_START.match(pattern)
    return not fixed or "|" in pattern or path.startswith(fixed[0][:-1])


@lru_cache(maxsize=512)
def _readings(pattern: str) -> list[SchemaValidator]:
    """A route does not say whether its `+` or `(` is plain text, so both readings are tried."""
    expressions = [_PLAIN_TOKEN.sub(_plain_token, pattern)]
    if _REGEX_SYNTAX.search(pattern):
        expressions.append(_REGEX_TOKEN.sub(_regex_token, pattern))
    return [validator for expression in expressions if (validator := _compiled(expression))]


def _compiled(expression: str) -> SchemaValidator | None:
    try:
        schema = core_schema.str_schema(pattern=f"^/?(?:{expression})$", regex_engine="rust-regex")
        return SchemaValidator(schema)
    except (SchemaError, UnicodeError):
        return None


def _plain_token(token: re.Match[str]) -> str:
    return _placeholder(token) if token["placeholder"] else _literal(token[0])


def _regex_token(token: re.Match[str]) -> str:
    if token["assertion"]:
        return ""
    if token["reference"]:
        return _SEGMENT
    if token["group"]:
        # A prefix and the pattern that it includes may use one name, which a single expression cannot.
        return "(?:"
    return _placeholder(token) if token["placeholder"] else token[0]


def _placeholder(token: re.Match[str]) -> str:
    if token["converter"] == "any" and token["options"]:
        choices = (_literal(choice.strip(" '\"")) for choice in token["options"].split(","))
        return f"(?:{'|'.join(choices)})"
    constraint = token["constraint"]
    if constraint and not constraint.isidentifier():
        return f"(?:{_REGEX_TOKEN.sub(_regex_token, constraint)})"
    return _CONVERTERS.get(token["converter"] or constraint, _SEGMENT)


def _literal(text: str) -> str:
    return "".join(one if one.isalnum() else f"\\x{{{ord(one):x}}}" for one in text)
