"""Reads the shipped templates and library files, and spells out the names in their rows."""

import re
from functools import cache
from typing import TypeVar

from lsp_server.engine.facts import TemplateFile
from lsp_server.engine.models.decoding import converted, parsed
from lsp_server.engine.models.library_file import LibraryFile, with_rows_of
from lsp_server.engine.models.rows import Argument, Names, Row, Template
from lsp_server.workspace.resources import shipped

MAX_ALTERNATIVES = 5000

_File = TypeVar("_File", bound=Row)
_BRACES = re.compile(r"\{([^{}]*)\}")


@cache
def shipped_templates() -> tuple[Template, ...]:
    return tuple(with_rows_of(shipped_libraries(), template) for template in _shipped("templates", Template))


@cache
def shipped_libraries() -> tuple[LibraryFile, ...]:
    return _shipped("library", LibraryFile)


def spelled_out(names: Names) -> list[str]:
    """Each name that a row means, with its `{a,b}` alternatives expanded."""
    pending = [names] if isinstance(names, str) else names[::-1]
    spelled: list[str] = []
    while pending and len(spelled) <= MAX_ALTERNATIVES:
        name = pending.pop()
        if braces := _BRACES.search(name):
            before, after = name[: braces.start()], name[braces.end() :]
            pending += [before + part.strip() + after for part in braces[1].split(",")[::-1]]
        else:
            spelled.append(name.removeprefix("builtins."))
    return spelled


def fits(patterns: Names, name: str) -> bool:
    """Whether a row's names include this one. Only a final `*` is a wildcard here."""
    exact, prefixes = _exact_and_prefixes(patterns if isinstance(patterns, str) else tuple(patterns))
    return name in exact or name.startswith(prefixes)


@cache
def _exact_and_prefixes(patterns: str | tuple[str, ...]) -> tuple[frozenset[str], tuple[str, ...]]:
    spelled = spelled_out(patterns if isinstance(patterns, str) else list(patterns))
    return frozenset(spelled), tuple(one[:-1] for one in spelled if one.endswith("*"))


def choices(argument: Argument | None) -> list[int | str]:
    return argument if isinstance(argument, list) else [] if argument is None else [argument]


def _shipped(folder: str, kind: type[_File]) -> tuple[_File, ...]:
    paths = sorted((shipped("policy") / folder).glob("*.toml"))
    files = [TemplateFile(f"policy/{folder}/{path.name}", path.read_text(encoding="utf-8")) for path in paths]
    return tuple(converted(file, parsed(file), kind) for file in files)
