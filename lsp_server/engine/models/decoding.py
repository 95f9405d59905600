"""Turns a file's text into rows, and refuses a wrong file with its line, the cause and the next step."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec import inspect

from lsp_server.contracts.errors import ClaimantError
from lsp_server.engine.facts import TemplateFile
from lsp_server.engine.models.rows import Row, Template
from lsp_server.workspace.files import parse_toml

MAX_FILE_CHARACTERS = 1 << 20

Key = tuple[str | int, ...]
"""Where a value is in a file, such as `("sink", 1, "argument")`."""

_File = TypeVar("_File", bound=Row)
_MOST_CHOICES_SHOWN = 12
_HEADER = re.compile(r"\s*\[\[?\s*([\w.\"' -]+?)\s*\]\]?\s*(#.*)?")


class Fault(NamedTuple):
    key: Key
    cause: str
    fix: str = ""


def parsed(file: TemplateFile) -> dict[str, Any]:
    if len(file.text) > MAX_FILE_CHARACTERS:
        raise refusal(file, Fault((), f"it is longer than {MAX_FILE_CHARACTERS} characters", "Split it."))
    try:
        return parse_toml(file.text, file.name)
    except ClaimantError as error:
        stated = re.search(r"at line (\d+)", str(error))
        line = int(stated[1]) if stated else file.text.rstrip().count("\n") + 1
        cause = error.message.removeprefix(file.name).strip(" :.")
        raise _refusal_at(file, line, cause, "") from error


def converted(file: TemplateFile, table: dict[str, Any], kind: type[_File]) -> _File:
    try:
        return msgspec.convert(table, kind)
    except msgspec.ValidationError as error:
        raise refusal(file, _explained(str(error), kind)) from error


def refusal(file: TemplateFile, fault: Fault) -> ClaimantError:
    return _refusal_at(file, _line_of(file.text, fault.key), fault.cause, fault.fix)


def choose_from(wrong: str, choices: Iterable[str]) -> str:
    """The next step after a word that is none of these."""
    listed = sorted(set(choices))
    if len(listed) <= _MOST_CHOICES_SHOWN:
        return f"Choose from {', '.join(listed)}."
    return f"Try {', '.join(difflib.get_close_matches(wrong, listed, n=3, cutoff=0))}."


def _refusal_at(file: TemplateFile, line: int, cause: str, fix: str) -> ClaimantError:
    fix = f"{fix or 'Correct that line.'} docs/templates.md and docs/libraries.md describe the format."
    return ClaimantError(f"{file.name}:{line}: {cause}.", fix, field="template")


def _explained(error: str, kind: type[Row]) -> Fault:
    cause, _, place = error.partition(" - at `$")
    key: Key = tuple(name or int(index) for name, index in re.findall(r"\.(\w+)|\[(\d+)\]", place))
    types = _types_at(inspect.type_info(kind), key)
    fix = ""
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        cause, fix = f"unknown key `{unknown[1]}`", _instead_of(unknown[1], key, types, kind)
        key += (unknown[1],)
    elif missing := re.fullmatch(r"Object missing required field (`.*`)", cause):
        cause, fix = f"missing key {missing[1]}", "Add it."
    elif invalid := re.fullmatch(r"Invalid enum value (.*)", cause, re.DOTALL):
        cause, fix = f"invalid value {invalid[1]}", choose_from(invalid[1], _values_of(types))
    elif cause == "Expected `array`, got `object`" and len(key) == 1:
        fix = f"Write [[{key[0]}]], with two brackets."
    elif cause == "Expected `str`, got `object`" and key == ("alias",):
        fix = "Put a name that has dots in quotes."
    shown = place.strip(".`").removesuffix("[...]")
    return Fault(key, f"{shown}: {cause}" if shown else cause, fix)


def _instead_of(unknown: str, table: Key, types: list[inspect.Type], kind: type[Row]) -> str:
    if table and unknown in kind.__struct_encode_fields__:
        return "Move it above the file's first table."
    if not table and unknown in Template.__struct_encode_fields__:
        return "Only a template has this key, so give the file an `id`."
    if not table and unknown in ("alias", "model", "entry", "records", "closed_types"):
        return "Only a library file has this key, so move it to a file without an `id`."
    structs = [one for one in types if isinstance(one, inspect.StructType)]
    return choose_from(unknown, (field.encode_name for struct in structs for field in struct.fields))


def _types_at(outer: inspect.Type, key: Key) -> list[inspect.Type]:
    if isinstance(outer, inspect.UnionType):
        return [found for one in outer.types for found in _types_at(one, key)]
    if not key:
        return [outer]
    if isinstance(outer, inspect.CollectionType):
        return _types_at(outer.item_type, key[1:])
    fields = outer.fields if isinstance(outer, inspect.StructType) else ()
    return [found for one in fields if one.encode_name == key[0] for found in _types_at(one.type, key[1:])]


def _values_of(types: list[inspect.Type]) -> Iterator[str]:
    for one in types:
        if isinstance(one, inspect.LiteralType):
            yield from map(str, one.values)
        elif isinstance(one, inspect.EnumType):
            yield from (member.value for member in one.cls)


def _line_of(text: str, key: Key) -> int:
    """That of the key, or of the nearest table that holds it."""
    lines = text.split("\n")
    headers = {n: found[1] for n, line in enumerate(lines) if (found := _HEADER.fullmatch(line.rstrip()))}
    tables = [n for n, name in headers.items() if key and name.strip("\"'") == key[0]]
    start = 0
    if tables:
        index = key[1] if len(key) > 1 and isinstance(key[1], int) else 0
        start, key = tables[min(index, len(tables) - 1)], key[1:]
    end = next((n for n, name in headers.items() if n > start and "." not in name), len(lines))
    for name in (re.escape(part) for part in key if isinstance(part, str)):
        spelling = re.compile(rf"(^|[\s{{,])[\"']?{name}[\"']?\s*=|^\s*\[.*\.{name}\]")
        start = next((n for n in range(start, end) if spelling.search(lines[n].partition("#")[0])), start)
    return start + 1
