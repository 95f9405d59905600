"""`flow create`, `list`, `switch`, `rename`, `delete` and `restore`."""

from collections import Counter
from typing import Annotated

from pydantic import Field

from lsp_server.claims.known_secrets import STORED_MASKED, masked_prose
from lsp_server.contracts.base import Contract, Result, Undo
from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.adding import shared_pins_notice
from lsp_server.evidence.flow_deleting import PinsFate, delete_flow, restore_flow
from lsp_server.evidence.flows import Flow
from lsp_server.evidence.results import ProblemView
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import MAX_PROSE_LENGTH, MAX_TITLE_LENGTH
from lsp_server.operations.evidence.fields import Tags
from lsp_server.operations.request import Cli, Request
from lsp_server.session import Session
from lsp_server.workspace.wording import counted, one_line

_MOST_CHOICES = 20
_NAME_HELP = "Its slug or its title, or the start of either."


class CreateRequest(Request):
    """Evidence that you add from now on belongs to it. Its file in ctx/flows/ is yours to edit."""

    title: Annotated[str | None, Cli.POSITIONAL] = Field(
        None, max_length=MAX_TITLE_LENGTH, description="The task, in a few words."
    )
    tags: Tags = Field(None, description="Items that share these score higher.")
    request: str = Field("", max_length=MAX_PROSE_LENGTH, description="The task in full, for the prompt.")


class SwitchRequest(Request):
    name: Annotated[str | None, Cli.POSITIONAL] = Field(None, description=_NAME_HELP)
    none: bool = Field(
        False, description="Have no current flow: every item is shown, and new ones belong to all."
    )


class RenameRequest(Request):
    """Its slug and its file's name stay, so its items do not change."""

    name: Annotated[str, Cli.POSITIONAL] = Field(description=_NAME_HELP)
    title: Annotated[str | None, Cli.POSITIONAL] = Field(
        None, max_length=MAX_TITLE_LENGTH, description="Its new title."
    )


class DeleteRequest(Request):
    name: Annotated[str, Cli.POSITIONAL] = Field(description=_NAME_HELP)
    pins: PinsFate | None = Field(
        None, description="If it has items: delete them too, keep them in every flow, or cancel."
    )


class RestoreRequest(Request):
    name: Annotated[str | None, Cli.POSITIONAL] = Field(
        None, description="Its slug or its title. The default is the one deleted last."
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
    warnings: list[str] = []
    undo: Undo | None = None


class FlowListing(Result):
    flows: list[FlowView]
    current: str | None
    problems: list[ProblemView]


def create(session: Session, request: CreateRequest, reporter: Reporter) -> FlowChange:
    if request.title is None:
        raise InputNeeded(
            "What is the task?", 'Give a title: claimant flow create "Fix the login".', field="title"
        )
    (title, task), note = _for_storing(session, request.title, request.request)
    flows = session.collection().flows
    flow = flows.create(title, request.tags or (), task)
    flows.switch(flow)
    view = session.collection()
    message = f"Created {view.flow_named(flow)}, and switched to it.{note}"
    return FlowChange(message=message, flow=_described(view, flow), warnings=shared_pins_notice(view))


def switch(session: Session, request: SwitchRequest, reporter: Reporter) -> FlowChange:
    view = session.collection()
    flows = view.flows
    if request.none and request.name is not None:
        raise ClaimantError("Both a flow and no flow are asked for.", "Give one of them.")
    if request.none:
        flows.switch(None)
        return FlowChange(message="There is no current flow.", flow=None)
    if request.name is None and flows.all:
        choices = _by_title(view) if len(flows.all) <= _MOST_CHOICES else None
        raise InputNeeded(
            "Which flow?", "Name one of those in `claimant flow list`.", field="name", choices=choices
        )
    flow = flows.named(request.name or "")
    flows.switch(flow)
    return FlowChange(message=f"Switched to {view.flow_named(flow)}.", flow=_described(view.reloaded(), flow))


def rename(session: Session, request: RenameRequest, reporter: Reporter) -> FlowChange:
    view = session.collection()
    old = view.flows.named(request.name)
    if request.title is None:
        raise InputNeeded(f"What is the new title of {view.flow_named(old)}?", "Give it too.", field="title")
    (title,), note = _for_storing(session, one_line(request.title))
    was, old_title = view.flow_named(old), view.masked(old.title)
    view.flows.rename(old, title)
    view = view.reloaded()
    return FlowChange(
        message=f'Renamed {was} to "{title}".{note}',
        flow=_described(view, view.flows.named(old.slug)),
        undo=Undo(operation="flow.rename", arguments={"name": old.slug, "title": old_title}),
    )


def delete(session: Session, request: DeleteRequest, reporter: Reporter) -> FlowChange:
    view = session.collection()
    flow = view.flows.named(request.name)
    name, was_current = view.flow_named(flow), flow == view.flow
    items = delete_flow(view, flow, request.pins)
    if items is None:
        return FlowChange(message="Nothing was changed.", flow=_described(view, flow))
    pins, view = counted(len(items), "pin"), view.reloaded()
    fate = f" and its {pins}" if request.pins == "delete" else f", and put its {pins} in every flow"
    message = f"Deleted {name}{fate * bool(items)}."
    if was_current:
        message += f" Switched to {view.flow_named(view.flow)}." if view.flow else " No flow is current."
    return FlowChange(
        message=message + view.advice(f"`claimant flow restore {flow.slug}` undoes it."),
        flow=None,
        undo=Undo(operation="flow.restore", arguments={"name": flow.slug}),
    )


def restore(session: Session, request: RestoreRequest, reporter: Reporter) -> FlowChange:
    slug, count = restore_flow(session.collection(), request.name)
    view = session.collection()
    flow = view.flows.named(slug)
    pins = f" with {counted(count, 'pin')}" * bool(count)
    return FlowChange(message=f"Restored {view.flow_named(flow)}{pins}.", flow=_described(view, flow))


def list_flows(session: Session, request: FlowsRequest, reporter: Reporter) -> FlowListing:
    view = session.collection()
    views = [_described(view, flow) for flow in view.flows.all]
    problems = list(map(ProblemView.of, view.flows.problems))
    return FlowListing(flows=views, current=view.flow_slug, problems=problems)


def _described(view: CollectionView, flow: Flow) -> FlowView:
    return FlowView(
        slug=flow.slug,
        title=view.masked(flow.title),
        tags=list(flow.tags),
        request=view.masked(flow.request),
        path=str(view.flows.path_of(flow.slug)),
        current=flow.slug == view.flow_slug,
        items=view.collection.flow_sizes[flow.slug],
    )


def _for_storing(session: Session, title: str, *more: str) -> tuple[list[str], str]:
    """Masked, with a note to add to the message if there was a secret."""
    if not title.strip():
        raise ClaimantError("The title is empty.", "Name the task in a few words.", field="title")
    masker = session.secrets.masker_for_storing()
    texts = [masked_prose(session.workspace, masker, text) for text in (title, *more)]
    return texts, f" {STORED_MASKED}" * (masker.count > 0)


def _by_title(view: CollectionView) -> dict[str, str]:
    titles = {flow.slug: one_line(view.masked(flow.title)) for flow in view.flows.all}
    uses = Counter(titles.values())
    return {title + f" ({slug})" * (uses[title] > 1): slug for slug, title in titles.items()}
