"""`flow gather`."""

from typing import Annotated

from pydantic import Field

from lsp_server.bundles.results import AssembleResult
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.gathering.finding import (
    plan_for_change,
    plan_for_id,
    plan_for_route,
    plan_for_sink_at,
)
from lsp_server.evidence.gathering.flows import gather_flow
from lsp_server.evidence.results import Change
from lsp_server.operations.bundles.assemble import AssembleRequest, assemble
from lsp_server.operations.request import Cli, Metavar, Request
from lsp_server.session import Session


class GatherRequest(Request):
    """Pins the functions on the path, the route with its guards, the validators, the models and the tests.

    Give one subject. Gathering it again updates its flow, and keeps what people have edited.
    """

    claim: Annotated[str | None, Metavar("ID")] = Field(
        default=None, description="A claim's id, or a sink's."
    )
    route: Annotated[str | None, Metavar('"METHOD PATH"')] = Field(
        default=None, max_length=2000, description="A route, as `routes` prints it."
    )
    sink: Annotated[str | None, Cli.PATH, Metavar("FILE:LINE")] = Field(
        default=None, description="The sink on this line."
    )
    since: Annotated[str | None, Metavar("REV")] = Field(
        default=None, description="What has changed since the merge base with this revision."
    )
    assemble: bool = Field(default=False, description="Then assemble the flow, as `flow assemble` does.")


class GatherResult(Change):
    flow: str
    assembly: AssembleResult | None = Field(default=None, description="Where it was asked for.")


def gather(session: Session, request: GatherRequest, reporter: Reporter) -> GatherResult:
    checker = session.checker
    if sum(one is not None for one in (request.claim, request.route, request.sink, request.since)) != 1:
        raise ClaimantError(
            "A flow has one subject.",
            "Give one of --claim, --route, --sink and --since.",
            editor_fix="Choose one claim, route, sink or revision.",
        )
    if request.claim is not None:
        plan = plan_for_id(checker, request.claim, reporter)
    elif request.route is not None:
        plan = plan_for_route(checker, request.route, reporter)
    elif request.sink is not None:
        plan = plan_for_sink_at(checker, request.sink, reporter)
    else:
        plan = plan_for_change(checker, request.since or "", reporter)
    flow, change = gather_flow(session.collection(), plan)
    assembly = assemble(session, AssembleRequest(flow=flow.slug), reporter) if request.assemble else None
    return GatherResult(**dict(change), flow=flow.slug, assembly=assembly)
