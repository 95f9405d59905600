"""The common ground of every model."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError


class Contract(BaseModel):
    """An immutable value that refuses unknown fields."""

    # Validators are built on first use, so that a command pays only for the models that it touches.
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, validate_by_name=True, serialize_by_alias=True
    )


class Result(Contract):
    """What an operation answers with."""

    def exit_status(self) -> int:
        """0: fine. 1: the answer is no. 2: a part that was asked for could not be done."""
        return 0


class Undo(Contract):
    """The operation that takes a change back."""

    operation: str
    arguments: dict[str, Any]


def field_problems(error: ValidationError) -> list[tuple[str, str]]:
    """Each refused field as a dotted name, with what is wrong with it."""
    return [
        (".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, "))
        for problem in error.errors(include_url=False)
    ]
