"""`policy match`."""

from typing import Annotated, Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from lsp_server.advice.consulting import advice_of, violations_in
from lsp_server.advice.guards import Violation
from lsp_server.advice.matcher import matches, near_misses, ranked
from lsp_server.contracts.claims import Advice
from lsp_server.contracts.grades import Severity
from lsp_server.service.context import Context
from lsp_server.service.messages import Cli, Metavar, Request, Result
from lsp_server.service.policy.naming import PolicyFile, named_policy


class MatchRequest(Request):
    """Rules are tried from top to bottom, and the first whose conditions all hold wins."""

    file: PolicyFile
    context: Annotated[dict[str, Any], Cli.POSITIONAL, Cli.JSON_FILE] = Field(
        description="The facts that the conditions read."
    )
    top: Annotated[int | None, Metavar("N")] = Field(
        default=None, ge=1, description="Also list the N best matches, by severity and then closeness."
    )


class RankedMatch(Advice):
    severity: Severity
    closeness: float


class Matched(Result, Advice):
    matches: list[RankedMatch] | None = None
    violations: list[Violation] | None = None

    @model_serializer(mode="wrap")
    def _plain_unless_asked(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = serialise(self)
        return {
            key: value for key, value in fields.items() if value is not None or key in Advice.model_fields
        }


def match(context: Context, request: MatchRequest) -> Matched:
    policies = [named_policy(context, request.file)]
    found = list(matches(policies, request.context))
    for typed, wanted in near_misses(policies[0], request.context).items():
        context.reporter.say(f"The context has {typed!r}, which does not match the policy's {wanted!r}.")
    broken = violations_in(policies, request.context)
    for violation in broken:
        context.reporter.say(f"{violation.guard_id} (revise): {violation.message}")
    first = advice_of(policies, found[0] if found else None)
    if request.top is None:
        return Matched(**dict(first))
    best = [
        RankedMatch(**dict(advice_of(policies, each)), severity=each.rule.severity, closeness=closeness)
        for each, closeness in ranked(found, request.context)[: request.top]
    ]
    return Matched(**dict(first), matches=best, violations=broken)
