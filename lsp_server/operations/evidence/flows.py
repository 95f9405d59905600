"""`flow create`, `list` and `switch`."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from lsp_server.claims.known_secrets import STORED_MASKED, masked_prose
from lsp_server.contracts.base import Contract, Result
from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.results import ProblemView
from lsp_server.evidence.vocabulary import MAX_PROSE_LENGTH, MAX_TITLE_LENGTH
from lsp_server.operations.evidence.fields import Tags
from lsp_server.operations.request import Cli, Request
from lsp_server.session import Session

_MOST_CHOICES = 20


class CreateRequest(Request):
    """Evidence that you add from now on belongs to it. Its file in ctx/flows/ is yours to edit."""

    title: Annotated[str | None, Cli.POSITIONAL] = Field(
        None, max_length=MAX_TITLE_LENGTH, description="The task, in a few words."
    )
    tags: Tags = Field(None, description="Items that share these score higher.")
    request: str = Field("", max_length=MAX_PROSE_LENGTH, description="The task in full, for the prompt.")


class SwitchRequest(Request):
    name: Annotated[str | None, Cli.POSITIONAL] = Field(
        None, description="Its slug, the start of it, or its title."
    )
    none: bool = Field(
        False, description="Have no current flow: every item is shown, and new ones belong to all."
    )


class FlowsRequest(Request):
    pass


class FlowView(Contract):
    slug: str
    title: str
    tags: list[str]
    request: str
    path: str
    current: bool
    items: int = Field(description="How many items are its own.")


class FlowChange(Result):
    message: str
    flow: FlowView | None


class FlowListing(Result):
    flows: list[FlowView]
    current: str | None
    problems: list[ProblemView]


def create(session: Session, request: CreateRequest, reporter: Reporter) -> FlowChange:
    if request.title is None:
        raise InputNeeded(
            "What is the task?", 'Give a title: claimant flow create "Fix the login".', field="title"
        )
    if not request.title.strip():
        raise ClaimantError("The title is empty.", "Name the task in a few words.", field="title")
    flows = session.collection().flows
    masker = session.secrets.masker_for_storing()
    title, task = (masked_prose(session.workspace, masker, text) for text in (request.title, request.request))
    flow = flows.create(title, request.tags or (), task)
    flows.switch(flow)
    note = f" {STORED_MASKED}" * (masker.count > 0)
    return _now_current(session, reporter, f"Created the flow {flow.slug}, and switched to it.{note}")


def switch(session: Session, request: SwitchRequest, reporter: Reporter) -> FlowChange:
    flows = session.collection().flows
    if request.none and request.name is not None:
        raise ClaimantError("Both a flow and --none are given.", "Give one of them.")
    if request.none:
        flows.switch(None)
        return FlowChange(message="There is no current flow.", flow=None)
    if request.name is None and flows.all:
        choices = {flow.slug: flow.slug for flow in flows.all} if len(flows.all) <= _MOST_CHOICES else None
        raise InputNeeded(
            "Which flow?", "Name one of those in `claimant flow list`.", field="name", choices=choices
        )
    flow = flows.named(request.name or "")
    flows.switch(flow)
    return _now_current(session, reporter, f"Switched to the flow {flow.slug}.")


def list_flows(session: Session, request: FlowsRequest, reporter: Reporter) -> FlowListing:
    view = session.collection()
    sizes = Counter(item.flow for item in view.collection.items)
    views = [
        FlowView(
            slug=flow.slug,
            title=view.masked(flow.title),
            tags=list(flow.tags),
            request=view.masked(flow.request),
            path=str(view.flows.folder / f"{flow.slug}.md"),
            current=flow == view.flow,
            items=sizes[flow.slug],
        )
        for flow in view.flows.all
    ]
    problems = list(map(ProblemView.of, view.flows.problems))
    return FlowListing(flows=views, current=view.flow_slug, problems=problems)


def _now_current(session: Session, reporter: Reporter, message: str) -> FlowChange:
    views = list_flows(session, FlowsRequest(), reporter).flows
    return FlowChange(message=message, flow=next((view for view in views if view.current), None))
