"""The rows and the words of `policy/access.toml`."""

import re
from functools import cache, lru_cache
from typing import Literal

import msgspec

from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.models.rows import Argument, Names, Row
from lsp_server.workspace.files import parse_toml
from lsp_server.workspace.resources import shipped


class GuardRow(Row):
    """A library's decorator, mixin, middleware, permission class or dependency."""

    names: Names
    exposure: Literal["user", "privileged"] = "user"
    cookie: bool = False
    """It knows the caller by a cookie."""
    unless: dict[str, bool] = {}
    """The keyword arguments with which it refuses nobody."""
    privileged_with: list[str] = []
    """The keyword arguments with which it wants a privilege."""
    writes_only: bool = False
    test: Argument | None = None
    """The function that it asks about the user."""
    raises: bool = False
    """It is called, and wraps nothing."""
    answers: bool = False
    """It is called, and says whether the caller has a privilege."""
    per_record: Argument | bool = False
    """It asks for a right to the record that the request names: always, or with one of these arguments."""


class _Libraries(Row):
    without_guards: frozenset[str]


class _File(Row):
    guard: list[GuardRow]
    libraries: _Libraries
    words: dict[str, str]


@cache
def _file() -> _File:
    text = (shipped("policy") / "access.toml").read_text(encoding="utf-8")
    return msgspec.convert(parse_toml(text, "policy/access.toml"), _File)


@cache
def _guards() -> dict[str, GuardRow]:
    return {name: row for row in _file().guard for name in spelled_out(row.names)}


def guard_row(name: str) -> GuardRow | None:
    return _guards().get(name.removesuffix("()"))


@lru_cache(maxsize=1 << 15)
def has_word(kind: str, text: str) -> bool:
    """`kind` is a key of the table `words`."""
    return _pattern(kind).search(text) is not None


@cache
def _pattern(kind: str) -> re.Pattern[str]:
    return re.compile(_file().words[kind], re.IGNORECASE)


def is_no_guard(name: str) -> bool:
    """Whether a library's decorator, middleware or base class that has no row is known to refuse nobody."""
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    if package in _file().libraries.without_guards:
        return True
    return has_word("no_guard", name) and (has_word("no_guard", last) or not has_word("guard", last))
