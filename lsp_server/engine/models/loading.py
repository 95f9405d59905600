"""Reads templates and library files, and refuses a wrong one with its file, line and cause."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TypeVar

import msgspec

from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.grades import Severity
from lsp_server.engine.facts import TemplateFile
from lsp_server.engine.models.alphabets import alphabet_of
from lsp_server.engine.models.library_file import LibraryFile, with_rows_of
from lsp_server.engine.models.rows import Argument, Names, Row, Template
from lsp_server.workspace.files import parse_toml
from lsp_server.workspace.resources import shipped

MAX_TEMPLATE_CHARACTERS = 1 << 20
MAX_ALTERNATIVES = 5000

_File = TypeVar("_File", bound=Row)
_FIX = "Correct the template; docs/templates.md describes the format."
_ID = re.compile(r"[A-Za-z][\w.-]{0,63}", re.ASCII)
_PART = r"[\w*?\[\]]+(\(\))?"
_NAME = re.compile(rf"{_PART}(\.{_PART})*")
_BRACES = re.compile(r"\{([^{}]*)\}")


@cache
def shipped_templates() -> tuple[Template, ...]:
    return tuple(with_rows_of(shipped_libraries(), _decode(file, Template)) for file in _shipped("templates"))


@cache
def shipped_libraries() -> tuple[LibraryFile, ...]:
    return tuple(_decode(file, LibraryFile) for file in _shipped("library"))


def read_template(file: TemplateFile) -> Template:
    template = _decode(file, Template)
    for path, cause in _faults(template):
        raise _refusal(file, _line_of(file.text, path), cause)
    return template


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


def _shipped(folder: str) -> list[TemplateFile]:
    paths = sorted((shipped("policy") / folder).glob("*.toml"))
    return [TemplateFile(f"policy/{folder}/{path.name}", path.read_text(encoding="utf-8")) for path in paths]


def _decode(file: TemplateFile, kind: type[_File]) -> _File:
    if len(file.text) > MAX_TEMPLATE_CHARACTERS:
        raise _refusal(file, 1, f"it is longer than {MAX_TEMPLATE_CHARACTERS} characters")
    try:
        return msgspec.convert(parse_toml(file.text, file.name), kind)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        path = place.rstrip("`")
        if unknown := re.search(r"unknown field `(.*)`", cause):
            path += f".{unknown[1]}"
        cause = cause.replace("Object contains unknown field", "unknown key")
        cause = cause.replace("Object missing required field", "missing key").replace("enum value", "value")
        if path == ".severity":
            cause += f"; choose from {', '.join(Severity)}"
        cause = f"{path.lstrip('.')}: {cause}" if place else cause
        raise _refusal(file, _line_of(file.text, path), cause) from error
    except ClaimantError as error:
        line = re.search(r"at line (\d+)", str(error))
        last = file.text.rstrip().count("\n") + 1
        raise _refusal(
            file, int(line[1]) if line else last, error.message.removeprefix(file.name).strip(" :.")
        ) from error


def _faults(template: Template) -> Iterator[tuple[str, str]]:
    if not _ID.fullmatch(template.id):
        yield ".id", "the id must start with a letter and hold only letters, digits, `_`, `-` and `.`"
    if template.cwe is not None and template.cwe < 1:
        yield ".cwe", "cwe must be a positive number"
    if template.context.depth is not None and template.context.depth < 0:
        yield ".context.depth", "depth must not be negative"
    for table in ("source", "sink", "sanitizer", "flow", "condition", "pattern"):
        for index, row in enumerate(getattr(template, table)):
            keys = [key for key in ("call", "attribute", "parameter", "assign") if hasattr(row, key)]
            if not any(getattr(row, key) for key in keys):
                yield f".{table}[{index}]", f"a {table} needs {' or '.join(keys)}"
            for key in keys:
                names = spelled_out(getattr(row, key))
                if len(names) > MAX_ALTERNATIVES:
                    yield f".{table}[{index}].{key}", f"it spells more than {MAX_ALTERNATIVES} names"
                for name in (name for name in names if not _NAME.fullmatch(name)):
                    yield f".{table}[{index}].{key}", f"{name!r} is not a dotted name"
            if getattr(row, "only", "") and not _is_one_class(row.only):
                yield f".{table}[{index}].only", "it is not the inside of one `[...]`, such as `a-z0-9_`"
            for cause in _argument_faults(choices(getattr(row, "argument", 0))):
                yield f".{table}[{index}].argument", cause
    extends = any(template.id == built_in.id for built_in in shipped_templates())
    if not (extends or template.sink or template.pattern):
        yield ".id", "it has no [[sink]], so it could never report anything"


def _is_one_class(characters: str) -> bool:
    alphabet = alphabet_of(f"[{characters}]")
    return alphabet is not None and alphabet.single is not None


def _argument_faults(arguments: list[int | str]) -> Iterator[str]:
    if not arguments:
        yield "it names no argument"
    for one in arguments:
        if isinstance(one, int) and one < 0:
            yield "a position counts from 0"
        elif isinstance(one, str) and one != "*" and not one.isidentifier():
            yield f"{one!r} is no keyword; write a position without quotes"


def _line_of(text: str, path: str) -> int:
    """The line of a key such as `.sink[1].argument`, or of the nearest table that holds it."""
    lines = text.split("\n")
    found = 0
    for key, index in re.findall(r"\.([^.\[]+)(?:\[(\d+)\])?", path):
        spelling = re.compile(rf"\s*(\[+\s*{re.escape(key)}\s*\]|[\"']?{re.escape(key)}[\"']?\s*=)")
        matches = [number for number in range(found, len(lines)) if spelling.match(lines[number])]
        if matches:
            found = matches[min(int(index or 0), len(matches) - 1)]
    return found + 1


def _refusal(file: TemplateFile, line: int, cause: str) -> ClaimantError:
    return ClaimantError(f"{file.name}:{line}: {cause}.", _FIX, field="template")
