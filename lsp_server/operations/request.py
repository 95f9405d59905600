"""The base of every request, and the marks from which the command line is derived."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError

from lsp_server.contracts.base import Contract, field_problems
from lsp_server.contracts.errors import ClaimantError


class Cli(Enum):
    """Marks for `Annotated` request fields. An unmarked field `min_basis` is the option `--min-basis`."""

    POSITIONAL = auto()
    COMMA_SEPARATED = auto()
    """A list that may also be written `a,b`."""
    PATH = auto()
    """Starts with a path. The command line makes it absolute; elsewhere it is relative to the root."""
    PATH_OR_NAME = auto()
    """A `PATH` if there is such a file, else left as it is."""
    FINDS_ROOT = auto()
    """A `PATH` from which the workspace is looked for upward, in place of the current folder."""
    JSON_FILE = auto()
    """A JSON value, which the command line reads from the named file, or from standard input for `-`."""
    HIDDEN = auto()
    """Not offered on the command line."""


@dataclass(frozen=True)
class Short:
    """A one-letter spelling of an option, such as `-t`."""

    flag: str


@dataclass(frozen=True)
class Metavar:
    """What the help calls a value, such as `REV`."""

    name: str


class Request(Contract):
    @classmethod
    def parse(cls, arguments: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(arguments)
        except ValidationError as error:
            problems = field_problems(error)
            fields = {field.alias or name: field for name, field in cls.model_fields.items()}
            raise ClaimantError(
                f"The request is not valid: {', '.join(name or 'arguments' for name, _ in problems)}.",
                more_fixes=[(name, f"{name or 'arguments'}: {problem}.") for name, problem in problems],
                hint_schema={
                    "required_fields": [name for name, field in fields.items() if field.is_required()],
                    "optional_fields": [name for name, field in fields.items() if not field.is_required()],
                },
            ) from error


Identifier = Annotated[str, Field(pattern=r"^[\w:.-]{1,100}$")]
