"""From the fields of a request to options and arguments."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import click
from pydantic import BaseModel, BeforeValidator
from pydantic.fields import FieldInfo

from lsp_server.operations.request import Cli, Metavar, Request, Short

_Mark = TypeVar("_Mark")
_SEQUENCES = (list, tuple, set, frozenset)


@dataclass(frozen=True)
class Parameter:
    """One field of a request, as the command line sees it."""

    key: str
    field: FieldInfo

    def has(self, mark: Cli) -> bool:
        return mark in self._marks

    @property
    def flag(self) -> str:
        return "--" + self.key.replace("_", "-")

    @property
    def spelling(self) -> str:
        """What the user types for it, or sees in the usage line."""
        return self._metavar or self.key.upper() if self.has(Cli.POSITIONAL) else self.flag

    @property
    def is_path(self) -> bool:
        return self.has(Cli.PATH) or self.has(Cli.FINDS_ROOT)

    @property
    def is_list(self) -> bool:
        return not self.has(Cli.JSON_FILE) and any(_base(kind) in _SEQUENCES for kind in self._kinds)

    @property
    def is_mapping(self) -> bool:
        return not self.has(Cli.JSON_FILE) and [_base(kind) for kind in self._kinds] == [dict]

    @property
    def is_inline_json(self) -> bool:
        is_structure = all(_base(kind) is dict or _is_subclass(kind, BaseModel) for kind in self._item_kinds)
        return is_structure and not self.has(Cli.JSON_FILE) and not self.is_mapping

    @cached_property
    def choices(self) -> list[str]:
        """Every value that it takes, or none if it is open."""
        values: list[object] = []
        for kind in self._item_kinds:
            if get_origin(kind) is Literal:
                values += get_args(kind)
            elif _is_subclass(kind, Enum):
                values += [member.value for member in kind]
            else:
                return []
        return list(dict.fromkeys(map(str, values))) if all(isinstance(v, str) for v in values) else []

    @property
    def default(self) -> str:
        """The default as one would type it, or nothing where it goes without saying."""
        value = self.field.default
        return str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""

    def to_click(self) -> click.Parameter:
        required = self.field.is_required()
        if self.has(Cli.POSITIONAL):
            shown = self.spelling + ("..." if self.is_list else "")
            return click.Argument(
                [self.key],
                type=self._click_type,
                required=required,
                nargs=-1 if self.is_list else 1,
                metavar=shown if required else f"[{shown}]",
            )
        short = [mark.flag for mark in self._marked(Short)]
        if self._kinds == [bool]:
            flag = self.flag if self.field.default is False else f"{self.flag}/--no-{self.flag[2:]}"
            return click.Option([*short, flag, self.key], is_flag=True, default=None, help=self.help)
        return click.Option(
            [*short, self.flag, self.key],
            type=self._click_type,
            required=required,
            multiple=self.is_list or self.is_mapping,
            metavar=self._metavar or self._usual_metavar,
            help=self.help,
        )

    @property
    def help(self) -> str:
        remarks = [self.field.description or ""]
        if self.choices and (self.has(Cli.POSITIONAL) or self._parses_itself):
            remarks.append(f"One of {', '.join(self.choices)}.")
        if self.has(Cli.JSON_FILE):
            remarks.append("A JSON file, or - for standard input.")
        if (self.is_list or self.is_mapping) and not self.has(Cli.POSITIONAL):
            remarks.append("Repeat it, or use commas." if self.has(Cli.COMMA_SEPARATED) else "Repeatable.")
        if self.default:
            remarks.append(f"Default: {self.default}." if self.default != "." else 'Default: ".".')
        return " ".join(filter(None, remarks))

    @property
    def _parses_itself(self) -> bool:
        """Whether it takes spellings that its type does not list, such as `a,b` or an abbreviation."""
        return self.has(Cli.COMMA_SEPARATED) or bool(self._marked(BeforeValidator))

    @property
    def _click_type(self) -> "click.ParamType[Any]":
        if self.is_path or self.has(Cli.JSON_FILE):
            return click.Path(readable=False)
        if self._parses_itself:
            return click.STRING
        if self.choices:
            return click.Choice(self.choices)
        if self._item_kinds == [int]:
            return click.INT
        return click.FLOAT if self._item_kinds == [float] else click.STRING

    @property
    def _metavar(self) -> str | None:
        return next((mark.name for mark in self._marked(Metavar)), None)

    @property
    def _usual_metavar(self) -> str | None:
        if self.has(Cli.JSON_FILE):
            return "FILE"
        if self.has(Cli.PATH_OR_NAME):
            return "ID|FILE"
        if self.is_mapping:
            return "KEY=VALUE"
        if self.choices and self._parses_itself:
            return self.key.rpartition("_")[2].upper()
        return "JSON" if self.is_inline_json else None

    def _marked(self, kind: type[_Mark]) -> list[_Mark]:
        return [mark for mark in self._marks if isinstance(mark, kind)]

    @cached_property
    def _marks(self) -> list[object]:
        # pydantic lifts the marks of the outermost type only, so `Marked | None` keeps its own.
        inner = [kind for kind in get_args(self.field.annotation) if get_origin(kind) is Annotated]
        return [*self.field.metadata, *(mark for kind in inner for mark in get_args(kind)[1:])]

    @cached_property
    def _kinds(self) -> list[Any]:
        return list(_alternatives(self.field.annotation))

    @cached_property
    def _item_kinds(self) -> list[Any]:
        items = [(get_args(kind) or (str,))[0] if _base(kind) in _SEQUENCES else kind for kind in self._kinds]
        return list(dict.fromkeys(kind for item in items for kind in _alternatives(item)))


def parameters_of(request: type[Request]) -> dict[str, Parameter]:
    every = [Parameter(field.alias or name, field) for name, field in request.model_fields.items()]
    return {parameter.key: parameter for parameter in every if not parameter.has(Cli.HIDDEN)}


def description_of(request: type[Request]) -> str:
    return inspect.cleandoc(request.__doc__ or "")


def _alternatives(annotation: Any) -> Iterator[Any]:
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif origin in (Union, UnionType):
        for member in get_args(annotation):
            yield from _alternatives(member)
    elif annotation is not NoneType:
        yield annotation


def _base(kind: Any) -> Any:
    return get_origin(kind) or kind


def _is_subclass(kind: Any, parent: type) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, parent)
