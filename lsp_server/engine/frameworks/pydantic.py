"""Validation against annotations, as Pydantic does it and the frameworks that are built on it."""

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.frameworks.closed_types import is_closed_type
from lsp_server.engine.frameworks.shapes import Closed, Doubt, Items, Record, Shape, Text, Validator, either
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import (
    aliased,
    alternatives,
    annotated_types,
    head_name,
    last_name,
    markers,
)
from lsp_server.engine.resolve.program import Program, scope, signature
from lsp_server.engine.resolve.symbols import Class, Func, Lib, Unit, Variable

_DEEPEST_RECORD = 3
_OF_NAMED_FIELDS = ("validator", "field_validator")
_OF_VALUES = ("AfterValidator", "PlainValidator")
_OF_ALL_FIELDS = ("root_validator", "model_validator")
_PACKAGES_OF_TEXT_TYPES = ("pydantic.", "pathlib.", "os.PathLike")
_PLACES = frozenset(
    (
        *("Query", "Path", "Header", "Cookie", "Form", "File", "Body"),
        *("FromQuery", "FromPath", "FromHeader", "FromCookie"),
        *("JSONBody", "MsgPackBody", "MultipartBody", "URLEncodedBody", "RequestBody"),
    )
)
"""As in Ninja's `Query[Filters]` and Litestar's `FromQuery[str]`, they only say where the value is found."""


def validated(program: Program, within: Unit, declared: ir.Parameter, text: Text, depth: int = 0) -> Shape:
    """What is left of `text` once it has been checked against the annotation."""
    for marker in markers(declared):
        if last_name(marker).endswith("Validator"):
            named = names.dotted_name(program, within, marker.parts[-1].name)
            units = (
                [one.unit for one in named if isinstance(one, Func)]
                if last_name(marker) in _OF_VALUES
                else []
            )
            text = _after_validators(program, text, declared.name, units)
        for label, part in zip(marker.labels, marker.parts[1:], strict=False):
            if label in ("pattern", "regex") and isinstance(part.value, str):
                text = replace(text, matches=(*text.matches, (part.value, "search")))
    if declared.annotation is None:
        return text
    if is_closed_type(program, within, declared.annotation):
        return Closed()
    if depth < _DEEPEST_RECORD and (alias := aliased(program, within, declared.annotation)):
        return validated(program, alias[0], ir.Parameter(declared.name, annotation=alias[1]), text, depth + 1)
    options = [_as_type(program, within, one, text, depth) for one in alternatives(declared.annotation)]
    return either(options or [text])


@remembered(on_cycle=frozenset())
def closed_fields(program: Program, record: Unit) -> frozenset[str]:
    """The fields in which the class's constructor leaves no free text."""
    if not any(base.startswith("pydantic.") for base in classes.library_bases(program, record)):
        return frozenset()
    return frozenset(
        field.name
        for owner, field in classes.record_fields(program, record)
        if field.annotation and is_closed_type(program, owner, field.annotation)
    )


def _as_type(program: Program, within: Unit, annotation: ir.Expression, text: Text, depth: int) -> Shape:
    meaning = names.dotted_name(program, within, head_name(annotation))
    kind = meaning[0] if meaning else None
    if isinstance(kind, Class) and depth < _DEEPEST_RECORD and classes.record_fields(program, kind.unit):
        return _record(program, kind.unit, text, depth)
    if annotation.kind == "subscript" and len(annotation.parts) == 2:
        element = ir.Parameter("", annotation=annotation.parts[1])
        if last_name(annotation) in _PLACES:
            return validated(program, within, element, text, depth)
        if not _is_framework_object(program, within, annotation):
            return Items(validated(program, within, element, text, depth + 1))
    if last_name(annotation).lower() == "dict":
        # A validator's loop over the keys would be taken for a test of the values.
        return replace(text, types=(Lib("dict", instance=True),), validators=())
    if not isinstance(kind, Variable) and (types := annotated_types(program, within, annotation)):
        is_text = isinstance(kind, Class) or (
            isinstance(kind, Lib) and kind.name.startswith(_PACKAGES_OF_TEXT_TYPES)
        )
        return replace(text, types=types) if is_text else Closed(types)
    return replace(text, types=(Lib("str", instance=True),)) if annotation.name in ("str", "bytes") else text


def _is_framework_object(program: Program, within: Unit, annotation: ir.Expression) -> bool:
    """As `RunContext[Settings]` is, and `deque[str]` is not."""
    return any(
        isinstance(one, Lib) and not one.name.startswith(("collections.", "pydantic."))
        for one in annotated_types(program, within, annotation)
    )


def _record(program: Program, unit: Unit, text: Text, depth: int) -> Record:
    checked, fields = _fields_with_validators(program, unit), []
    for owner, field in classes.record_fields(program, unit):
        is_checked = any(name in (field.name, "*") for name, _ in checked)
        units = [validator for name, validator in checked if name == field.name]
        own = _after_validators(program, text, field.name, units) if is_checked else text
        fields.append((field.name, validated(program, owner, field, own, depth + 1)))
    return Record(unit, tuple(fields))


def _after_validators(program: Program, text: Text, name: str, units: list[Unit]) -> Text:
    doubt = Doubt("validated here", f"the validator of `{name}` admits harmful input")
    validators = [
        Validator(unit, given[0])
        for unit in units
        if (head := signature(program, unit))
        and (given := [one.name for one in head.parameters if one.name not in ("cls", "self")])
    ]
    return replace(text, validators=(*text.validators, *validators), doubts=(*text.doubts, doubt))


@remembered(on_cycle=())
def _fields_with_validators(program: Program, record: Unit) -> tuple[tuple[object, Unit], ...]:
    """Each name, where "*" stands for all, with its validator."""
    by_name = {
        name: owner._replace(name=binding.name)
        for owner in reversed(classes.ancestors(program, record))
        for name, bindings in scope(program, owner).bindings.items()
        for binding in bindings
        if binding.kind == "function"
    }
    found: list[tuple[object, Unit]] = []
    for unit in by_name.values():
        for decorator in head.decorators if (head := signature(program, unit)) else ():
            name = classes.decorator_name(decorator).rpartition(".")[2]
            wraps = any(part.value == "wrap" for part in decorator.parts[1:])
            if name in _OF_ALL_FIELDS or (wraps and name in _OF_NAMED_FIELDS):
                found.append(("*", unit))
            elif name in _OF_NAMED_FIELDS:
                found += [(part.value, unit) for part in decorator.parts[1:]]
    return tuple(found)
