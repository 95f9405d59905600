"""`evidence add`, `draft` and `template`."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from lsp_server.anchors.anchor import Anchor
from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.item import FOLDER, Link, new_uid
from lsp_server.evidence.tagging import likely_type, suggested_tags
from lsp_server.evidence.vocabulary import MAX_ID, EvidenceType, Relation, Relevance, State, clean_tags
from lsp_server.evidence.writing import Description
from lsp_server.service.context import Context
from lsp_server.service.evidence.desk import Desk, changed, labels
from lsp_server.service.evidence.fields import (
    FlowName,
    Ids,
    IncludeIgnored,
    OptionalRelevance,
    OptionalType,
    Prose,
    Tags,
    Title,
    Why,
)
from lsp_server.service.evidence.pinning import Pinner
from lsp_server.service.evidence.relating import archive_superseded, new_links, still_needed
from lsp_server.service.evidence.results import Change
from lsp_server.service.messages import Cli, Metavar, Request, Short

_SOURCE_HELP = (
    "FILE, FILE::FIRST,LAST, FILE::FIRST (to the end), FILE:FIRST-LAST or FILE::Class.method, then any #tags."
)


class _PinFields(Request):
    why: Why = None
    tags: Tags = Field(default=None, description="Labels to find and filter it by.")
    relevance: OptionalRelevance = Field(
        default=None, description="How much it matters. The default is medium."
    )
    note: Prose = Field(default=None, description="What else a reader should know.")
    title: Title = None
    rank: int | None = Field(
        default=None, ge=0, le=MAX_ID, description="Its id, in place of the next free one."
    )
    relates: Ids = Field(default=None, description="Items that it is connected with.")
    depends_on: Ids = Field(default=None, description="Items that must be read before it.")
    supports: Ids = Field(default=None, description="Items that it backs up.")
    contradicts: Ids = Field(default=None, description="Items that it conflicts with.")
    supersedes: Ids = Field(default=None, description="Items that it replaces. They are archived.")
    auto_tag: bool = Field(
        default=False,
        description="Suggest tags, and a type and relevance, from the path, code, reason and related items.",
    )
    accept_tags: bool | None = Field(default=None, description="Answer the question that --auto-tag asks.")
    flow: FlowName = None
    include_ignored: IncludeIgnored = None


class DraftRequest(_PinFields):
    """A draft enters no bundle. It becomes active when its file is saved with a justification."""

    source: Annotated[str | None, Cli.POSITIONAL, Cli.PATH] = Field(default=None, description=_SOURCE_HELP)
    type: Annotated[OptionalType, Short("-t")] = Field(
        default=None, description="The kind of evidence. The default follows from the path."
    )


class AddRequest(DraftRequest):
    """Writes one file under ctx/evidence/, which holds a copy of the code with its secrets masked."""

    claim: Annotated[str | None, Metavar("CLAIM_ID")] = Field(
        default=None, description="In place of a source: pin each step of this claim's path."
    )


class TemplateRequest(_PinFields):
    """Sets the type, its tag and its relevance, and asks for what is not given."""

    name: Annotated[OptionalType, Cli.POSITIONAL] = Field(
        default=None, description="bug, feature, context, test, config, docs, dependency or example."
    )
    source: Annotated[str | None, Cli.POSITIONAL, Cli.PATH] = Field(default=None, description=_SOURCE_HELP)


class Drafted(Change):
    path: str = Field(description="The draft's file, absolute.")
    line: int = Field(description="From 0: where the justification is typed.")
    column: int


def add(context: Context, request: AddRequest) -> Change:
    if request.claim is None:
        return _pin(context, request, State.ACTIVE)
    if request.source is not None:
        raise ClaimantError("Both a source and a claim are given.", "Give one of them.", field="claim")
    from lsp_server.service.evidence.claim_paths import pin_claim

    return pin_claim(context, request.claim, request)


def draft(context: Context, request: DraftRequest) -> Drafted:
    change = _pin(context, request, State.DRAFT)
    path = change.evidence[0].path
    lines = (context.workspace.stored(change.evidence[0].file)).read_text("utf-8").split("\n")
    line = next(number for number, text in enumerate(lines) if text.startswith("justification:"))
    return Drafted(**dict(change), path=path, line=line, column=len("justification: "))


def template(context: Context, request: TemplateRequest) -> Change:
    kind = request.name
    if kind is None:
        choices = {f"{k.short_name}: {k.meaning}": k for k in EvidenceType if k is not EvidenceType.LEGACY}
        names = ", ".join(k.short_name for k in choices.values())
        raise InputNeeded("Which template?", f"Name one of {names}.", field="name", choices=choices)
    if request.source is None:
        raise InputNeeded("Which code? (such as app/db.py::10,14)", "Give it after the name.", field="source")
    if request.why is None:
        pinner = Pinner(Desk(context), include_ignored=request.include_ignored)
        pinner.pin(pinner.selector(request.source))
        raise InputNeeded(kind.question, "Say it with --why.", field="why")
    if context.reporter.can_ask and request.tags is None:
        raise InputNeeded(f"Tags beside {kind.short_name}? (a,b or - for none)", "Give --tags.", field="tags")
    if context.reporter.can_ask and request.relates is None and Desk(context).collection.items:
        raise InputNeeded("Related items? (110,120 or - for none)", "Give --relates.", field="relates")
    filled = {
        "type": kind,
        "tags": [kind.short_name, *(request.tags or ())],
        "relevance": request.relevance or _usual_relevance(kind),
    }
    return _pin(context, DraftRequest.parse(request.model_dump(exclude={"name"}) | filled), State.ACTIVE)


def requested_links(collection: Collection, request: DraftRequest) -> list[Link]:
    names = {relation: getattr(request, relation.option) or () for relation in Relation}
    return [link for relation in Relation for link in new_links(collection, None, relation, names[relation])]


def first_pin_notice(context: Context, collection: Collection) -> list[str]:
    workspace = context.workspace
    if collection.taken_ids or workspace.store != workspace.root:
        return []
    return [
        f"Evidence files in {FOLDER}/ quote your code and are meant to be committed, so secrets in them are "
        "masked. To keep them out of this repository, use --store DIR."
    ]


def joined_tags(*groups: tuple[str, ...] | list[str] | None) -> tuple[str, ...]:
    try:
        return clean_tags(tag for group in groups for tag in group or ())
    except ValueError as error:
        raise ClaimantError(f"There are too many tags: {error}.", "Give fewer.", field="tags") from None


def _pin(context: Context, request: DraftRequest, state: State) -> Change:
    if request.source is None:
        raise ClaimantError("There is nothing to pin.", f"Give a source: {_SOURCE_HELP}", field="source")
    desk = Desk(context, request.flow)
    pinner = Pinner(desk, include_ignored=request.include_ignored)
    selector = pinner.selector(request.source)
    anchor = pinner.pin(selector)
    requested_links(desk.collection, request)
    if state is State.ACTIVE and request.why is None:
        fix = "Say it with --why, or keep the span for later with `claimant evidence draft`."
        raise InputNeeded("Why does this code matter?", fix, field="why")
    why = request.why if request.why and request.why.strip() else ""
    if state is State.ACTIVE and not why:
        fix = "Say in a few words why this code matters, or keep it for later with `claimant evidence draft`."
        raise ClaimantError("The justification is empty.", fix, field="why")
    about = Description(
        justification=pinner.prose(why),
        evidence_type=request.type or likely_type(anchor.file_path),
        relevance=request.relevance or Relevance.MEDIUM,
        state=state,
        title=pinner.prose(request.title or ""),
        tags=joined_tags(request.tags, selector.tags),
        context_note=pinner.prose(request.note or ""),
        flow=desk.flow_slug,
    )
    if request.auto_tag:
        about = _with_suggestions(desk, request, anchor, about)
    twins = [i for i in desk.active if i.anchor.text == anchor.text and desk.place(i).place == anchor.place]

    uid = new_uid()
    with desk.store.changing() as transaction:
        collection = transaction.collection
        links, evidence_id = requested_links(collection, request), transaction.take_id(request.rank)
        transaction.create(evidence_id, uid, anchor, about, links)
        archived = archive_superseded(transaction, links) if state is State.ACTIVE else []
    warnings = [*pinner.warnings, *still_needed(collection, archived), *first_pin_notice(context, collection)]
    if twins := [twin for twin in twins if twin not in archived]:
        warnings.append(f"These lines are also pinned as {labels(twins)}.")
    message = f"{'Pinned' if state is State.ACTIVE else 'Drafted'} {anchor.place} as E{evidence_id}."
    message += f" Archived {labels(archived)}." if archived else ""
    return changed(context, message, [uid, *(item.uid for item in archived)], warnings)


def _with_suggestions(desk: Desk, request: DraftRequest, anchor: Anchor, about: Description) -> Description:
    kind = request.type or likely_type(anchor.file_path, about.justification)
    related = filter(None, map(desk.collection.target, requested_links(desk.collection, request)))
    tags = joined_tags(list(about.tags), suggested_tags(anchor.file_path, anchor.text, kind, related))
    if (
        (suggested := tags[len(about.tags) :])
        and request.accept_tags is None
        and desk.context.reporter.can_ask
    ):
        question = f"Suggested tags: {', '.join(suggested)}. Accept?"
        choices = {"Yes": True, "No": False}
        raise InputNeeded(question, "Give --accept-tags.", field="accept_tags", choices=choices)
    return replace(
        about,
        evidence_type=kind,
        relevance=request.relevance or _usual_relevance(kind),
        tags=about.tags if request.accept_tags is False else tags,
    )


def _usual_relevance(kind: EvidenceType) -> Relevance:
    return Relevance.HIGH if kind is EvidenceType.BUG_INVESTIGATION else Relevance.MEDIUM
