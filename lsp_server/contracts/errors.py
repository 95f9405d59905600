"""The one family of errors. Imports nothing heavy, because every start-up loads it."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any


class ErrorCode(StrEnum):
    VALIDATION = "VALIDATION_ERROR"
    NOT_FOUND = "NOT_FOUND"
    FORBIDDEN = "FORBIDDEN"
    CONFLICT = "CONFLICT"
    LIMIT = "LIMIT_EXCEEDED"
    UNAVAILABLE = "UNAVAILABLE"
    IO = "IO_ERROR"
    INPUT_NEEDED = "INPUT_NEEDED"
    CANCELLED = "CANCELLED"
    INTERNAL = "INTERNAL_ERROR"


class ClaimantError(Exception):
    """Something could not be done. The message names the cause, and `fix` the next step."""

    def __init__(
        self,
        message: str,
        fix: str = "",
        *,
        code: ErrorCode = ErrorCode.VALIDATION,
        field: str = "",
        more_fixes: Sequence[tuple[str, str]] = (),
        hint_schema: Mapping[str, Any] | None = None,
        editor_fix: str | None = None,
    ) -> None:
        """An editor shows `editor_fix` in place of fixes that are meant for the command line."""
        super().__init__(message)
        self.editor_fix = editor_fix
        self.message = message
        self.code = code
        self.fixes = [*([(field, fix)] if fix else []), *more_fixes]
        self.hint_schema = hint_schema

    def __str__(self) -> str:
        return " ".join([self.message, *(suggestion for _, suggestion in self.fixes)])

    @property
    def for_editor(self) -> str:
        return str(self) if self.editor_fix is None else f"{self.message} {self.editor_fix}".strip()


class InputNeeded(ClaimantError):
    """A person must decide. A front end that can ask does so, sets `field` and calls again."""

    def __init__(
        self, question: str, fix: str, *, field: str, choices: Mapping[str, Any] | None = None
    ) -> None:
        """`choices` maps each label to the value that it gives `field`; without it the answer is text."""
        super().__init__(question, fix, code=ErrorCode.INPUT_NEEDED, field=field, editor_fix="")
        self.field = field
        self.choices = dict(choices or {})


class Cancelled(ClaimantError):
    def __init__(self) -> None:
        super().__init__("The request was cancelled.", code=ErrorCode.CANCELLED)
