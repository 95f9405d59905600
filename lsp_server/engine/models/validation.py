"""The faults of a user's rows that their types do not show."""

import re
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

from msgspec.structs import FieldInfo, fields

from lsp_server.engine.models.alphabets import alphabet_of
from lsp_server.engine.models.backtracking import is_exponential
from lsp_server.engine.models.call_rows import Model, Rendering
from lsp_server.engine.models.decoding import Fault, Key, choose_from
from lsp_server.engine.models.entry_rows import Entry
from lsp_server.engine.models.library_file import LibraryFile
from lsp_server.engine.models.loading import (
    MAX_ALTERNATIVES,
    choices,
    shipped_libraries,
    shipped_templates,
    spelled_out,
)
from lsp_server.engine.models.rows import (
    Argument,
    Condition,
    Flow,
    Guarantee,
    Names,
    Pattern,
    Row,
    Sanitizer,
    Sink,
    Source,
    Template,
)
from lsp_server.engine.models.setting_rows import Setting, SettingTest

MAX_PARTS = 16

_ID = re.compile(r"[A-Za-z][\w.-]{0,63}", re.ASCII)
_PART = r"[\w*?\[\]]+(\(\))?"
_NAME = re.compile(rf"{_PART}(\.{_PART}){{0,{MAX_PARTS - 1}}}")
_EXACT_NAME = re.compile(rf"\w+(\.\w+){{0,{MAX_PARTS - 1}}}")
_SUBJECTS = ("call", "attribute", "parameter", "assign")
_NAME_KEYS = (*_SUBJECTS, "decorator", "class_decorator", "base", "dependency", "imports", "records")
_AS_IMPORTED = "Write it as it is imported, such as `shop.db.run`."


def template_faults(template: Template, known: Collection[Template]) -> Iterator[Fault]:
    """`known` has the shipped templates and the user's."""
    if not _ID.fullmatch(template.id):
        yield Fault(
            ("id",), "the id must start with a letter and hold only letters, digits, `_`, `-` and `.`"
        )
    if template.cwe is not None and template.cwe < 1:
        yield Fault(("cwe",), "cwe must be a positive number")
    for key, row in rows_in(template):
        yield from _row_faults(key, row, known)
        if isinstance(row, Sink | Pattern) and row.type not in ("", template.id):
            fix = "Remove it, or move the row to a file without an `id`."
            yield Fault((*key, "type"), f"a row of this template cannot be for {row.type}", fix)


def library_faults(file: LibraryFile, known: Collection[Template]) -> Iterator[Fault]:
    for key, row in rows_in(file):
        if isinstance(row, Sink | Pattern):
            yield from _type_faults(key, row, known)
        yield from _row_faults(key, row, known)
    for name in spelled_out(file.closed_types):
        if not name.isidentifier():
            yield Fault(("closed_types",), f"{name!r} is no plain name", "Write only a type's last name.")
    for spellings, meant in file.alias.items():
        names = spelled_out(spellings)
        if len(names) > MAX_ALTERNATIVES:
            yield Fault(("alias", spellings), f"it spells more than {MAX_ALTERNATIVES} names", "Split it.")
        for name in (*names, meant.removesuffix(".*")):
            if not _EXACT_NAME.fullmatch(name):
                yield Fault(
                    ("alias", spellings), f"{name!r} is not a dotted name without globs", _AS_IMPORTED
                )


def rows_in(value: object, key: Key = ()) -> Iterator[tuple[Key, Row]]:
    """A row, and all the rows that it holds."""
    if isinstance(value, Row):
        yield key, value
        for field in _fields_of(type(value)):
            yield from rows_in(getattr(value, field.name), (*key, field.encode_name))
    elif isinstance(value, list):
        for index, held in enumerate(value):
            yield from rows_in(held, (*key, index))


def names_in(row: Row) -> list[str]:
    """Of the functions, classes and attributes that it is about."""
    return [name for key in _NAME_KEYS for name in spelled_out(getattr(row, key, []))]


def _row_faults(key: Key, row: Row, known: Collection[Template]) -> Iterator[Fault]:
    if isinstance(row, Source | Sink | Sanitizer | Flow | Condition | Pattern | Model):
        subjects = [subject for subject in _SUBJECTS if hasattr(row, subject)]
        if not any(getattr(row, subject) for subject in subjects):
            yield Fault(key, f"a {key[-2]} needs {' or '.join(subjects)}", "Say what the row is about.")
    for field in _fields_of(type(row)):
        for cause, fix in _value_faults(field, getattr(row, field.name), known):
            yield Fault((*key, field.encode_name), cause, fix)
    if isinstance(row, Guarantee):
        yield from _guarantee_faults(key, row, known)
    if isinstance(row, Sink | Model) and row.place:
        places = {need.place for template in known for need in template.need} - {""}
        if row.place not in places:
            yield Fault((*key, "place"), f"there is no place {row.place!r}", choose_from(row.place, places))
    if isinstance(row, Model):
        yield from _model_faults(key, row)
    if isinstance(row, SettingTest):
        yield from _setting_faults(key, row, known)
    if isinstance(row, Entry):
        yield from _entry_faults(key, row)
    if isinstance(row, Rendering) and not choices(row.template):
        yield Fault((*key, "template"), "it names no argument")


def _value_faults(field: FieldInfo, value: Any, known: Collection[Template]) -> Iterator[tuple[str, str]]:
    if field.name in _NAME_KEYS and field.type == Names:
        names = spelled_out(value)
        if len(names) > MAX_ALTERNATIVES:
            yield f"it spells more than {MAX_ALTERNATIVES} names", "Use a glob."
        yield from (
            (f"{name!r} is not a dotted name", _AS_IMPORTED) for name in names if not _NAME.fullmatch(name)
        )
    elif field.type in (Argument, Argument | None, int | str, list[int]):
        if field.name == "argument" and not choices(value):
            yield "it names no argument", "Give a position, a keyword or both."
        yield from _argument_faults(choices(value))
    elif field.type in (int, int | None) and (value or 0) < 0:
        yield f"{field.name} must not be negative", ""
    elif field.name == "harmless":
        types = {template.id for template in known}
        yield from (
            (f"there is no claim type {one!r}", choose_from(one, types)) for one in value if one not in types
        )


def _argument_faults(arguments: list[int | str]) -> Iterator[tuple[str, str]]:
    for one in arguments:
        if isinstance(one, int) and one < 0:
            yield "a position counts from 0", ""
        elif isinstance(one, str) and one != "*" and not one.isidentifier():
            yield f"{one!r} is no keyword; write a position without quotes", ""


def _type_faults(key: Key, row: Sink | Pattern, known: Collection[Template]) -> Iterator[Fault]:
    pathless = {one.id for one in shipped_templates() if not one.sink} if isinstance(row, Sink) else set()
    types = {template.id for template in known} - pathless
    if not row.type:
        fix = "Name the row's claim type, or give the file an `id` to make it a template."
        yield Fault(key, f"missing key `id` for the file, or `type` for this {key[0]}", fix)
    elif row.type in pathless:
        yield Fault(
            (*key, "type"), f"{row.type} follows no input, so it has no sinks", "Write a [[pattern]]."
        )
    elif row.type not in types:
        yield Fault((*key, "type"), f"there is no claim type {row.type!r}", choose_from(row.type, types))


def _guarantee_faults(key: Key, row: Guarantee, known: Collection[Template]) -> Iterator[Fault]:
    if row.only and ((alphabet := alphabet_of(f"[{row.only}]")) is None or alphabet.single is None):
        yield Fault((*key, "only"), "it is not the inside of one `[...]`, such as `a-z0-9_`")
    shapes = {shape for template in known for need in template.need for shape in need.shapes}
    for shape in (shape for shape in row.shapes if shape not in shapes):
        yield Fault((*key, "shapes"), f"no place needs the shape {shape!r}", choose_from(shape, shapes))


def _model_faults(key: Key, model: Model) -> Iterator[Fault]:
    if model.type and not model.type.startswith("=") and not _NAME.fullmatch(model.type):
        yield Fault((*key, "type"), f"{model.type!r} is not a dotted name", _AS_IMPORTED)
    for subject in ("call", "attribute") if model.primitive else ():
        primitives = _primitives(subject)
        if getattr(model, subject) and model.primitive not in primitives:
            cause = f"there is no primitive {model.primitive!r} for this {subject}"
            yield Fault((*key, "primitive"), cause, choose_from(model.primitive, primitives))
    if model.sets_page_global:
        for cause, fix in _argument_faults(choices(model.sets_page_global[0])):
            yield Fault((*key, "sets_page_global"), cause, fix)


def _setting_faults(key: Key, row: SettingTest, known: Collection[Template]) -> Iterator[Fault]:
    if row.matches and alphabet_of(row.matches) is None:
        yield Fault((*key, "matches"), "it is no regular expression")
    elif row.matches and is_exponential(row.matches):
        yield Fault(
            (*key, "matches"), "it can backtrack for exponential time", "Remove the nested repetition."
        )
    if isinstance(row, Setting):
        types = {template.id for template in known}
        if row.type not in types:
            yield Fault((*key, "type"), f"there is no claim type {row.type!r}", choose_from(row.type, types))
        if not (row.name or row.call):
            yield Fault(key, "a setting needs name or call", "Say what the row is about.")


def _entry_faults(key: Key, entry: Entry) -> Iterator[Fault]:
    shipped = [one for file in shipped_libraries() for one in file.entry if one.name == entry.name]
    # The engine looks for a few frameworks' handlers by itself.
    if not _names_handlers(entry) and all(map(_names_handlers, shipped)):
        yield Fault(key, "this entry finds no handler", "Give it a `decorator`, a `call` or a `base`.")
    if entry.request and not _NAME.fullmatch(entry.request):
        yield Fault((*key, "request"), f"{entry.request!r} is not a dotted name", _AS_IMPORTED)
    if entry.first_parameter and not entry.request:
        yield Fault((*key, "first_parameter"), "it has no `request`", "Name the parameter's type.")
    if entry.returns == "variables" and entry.renders is None:
        yield Fault((*key, "returns"), "variables need a page", "Say in `renders` where it is named.")


def _names_handlers(entry: Entry) -> bool:
    keys = [field.name for field in _fields_of(Entry) if field.type in (Names, list[Names])]
    return any(getattr(entry, key) for key in keys if key not in ("imports", "dependency"))


@cache
def _primitives(subject: str) -> frozenset[str]:
    """The solver has those that the shipped rows use."""
    models = [model for file in shipped_libraries() for model in file.model if getattr(model, subject)]
    return frozenset(model.primitive for model in models) - {""}


_fields_of = cache(fields)
