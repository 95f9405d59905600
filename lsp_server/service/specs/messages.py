"""What the operations on specs have in common."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PrivateAttr

from lsp_server.contracts.envelope import ResultEnvelope
from lsp_server.contracts.specs import Spec
from lsp_server.service.messages import Cli, Metavar, Request, Result


def _unwrapped(value: object) -> object:
    """A file may hold a whole HTTP request, `{"spec": ...}`, or the spec alone."""
    return value["spec"] if isinstance(value, dict) and value.keys() == {"spec"} else value


# Parsed later than the request, by code that can say how to repair it.
RawSpec = Annotated[dict[str, Any], BeforeValidator(_unwrapped, json_schema_input_type=Spec)]
Identifier = Annotated[str, Field(pattern=r"^[\w:.-]{1,100}$")]


class SpecRequest(Request):
    spec: Annotated[RawSpec, Cli.POSITIONAL, Cli.JSON_FILE, Metavar("SPEC.json")] = Field(
        description="An analyze, retrieve or edit spec."
    )
    session_id: Identifier | None = Field(
        default=None, description="Run on this session's snapshot. The spec then needs no scope."
    )


class ExecuteRequest(SpecRequest):
    """Exits with 1 on an escalation or where `check` would, and with 2 if it ran out of time."""

    show_suppressed: bool = Field(
        default=False, description="Show suppressed claims too. JSON always has them."
    )


class Executed(ResultEnvelope, Result):
    """The result of a spec."""

    _status: int = PrivateAttr(default=0)

    @classmethod
    def of(cls, envelope: ResultEnvelope, status: int) -> "Executed":
        executed = cls.model_construct(**dict(envelope))
        executed._status = status
        return executed

    def exit_status(self) -> int:
        return self._status
