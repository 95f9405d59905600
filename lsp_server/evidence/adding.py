"""Adding one span to the collection."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from lsp_server.anchors.anchor import Anchor
from lsp_server.contracts.errors import ClaimantError, InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.format.writing import Description
from lsp_server.evidence.item import FOLDER, Link, new_uid
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.relating import archive_superseded, still_needed
from lsp_server.evidence.results import Change
from lsp_server.evidence.tagging import likely_type, suggested_tags
from lsp_server.evidence.view import CollectionView, changed
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance, State, clean_tags
from lsp_server.workspace.workspace import Workspace


@dataclass(frozen=True)
class PinOptions:
    """What a person or an agent says about a new item. What is None gets its default."""

    why: str | None = None
    type: EvidenceType | None = None
    relevance: Relevance | None = None
    tags: Sequence[str] = ()
    note: str | None = None
    title: str | None = None
    rank: int | None = None
    relations: Mapping[Relation, Sequence[str]] = field(default_factory=dict)
    auto_tag: bool = False
    accept_tags: bool | None = None
    include_ignored: bool | None = None

    def links(self, collection: Collection) -> list[Link]:
        named = self.relations.items()
        return [collection.named(name).link(relation) for relation, names in named for name in names]


def first_pin_notice(workspace: Workspace, collection: Collection) -> list[str]:
    if collection.taken_ids or workspace.store != workspace.root:
        return []
    return [
        f"Evidence files in {FOLDER}/ quote your code and are meant to be committed, so secrets in them are "
        "masked. The `store` setting keeps them out of this repository."
    ]


def shared_pins_notice(view: CollectionView) -> list[str]:
    """For a new flow."""
    shared = [item for item in view.collection.items if item.flow is None and item.state is State.ACTIVE]
    if not shared:
        return []
    belong, them = ("belongs", "it") if len(shared) == 1 else ("belong", "them")
    notice = f"{view.listed(shared)} {belong} to no flow, and so will enter this flow's bundles too."
    how = f"To keep {them} out, move {them} to another flow"
    return [notice + view.advice(f"{how} with `claimant evidence move ID --flow FLOW`.", f"{how}.")]


def joined_tags(*groups: Sequence[str] | None) -> tuple[str, ...]:
    try:
        return clean_tags(tag for group in groups for tag in group or ())
    except ValueError as error:
        raise ClaimantError(f"There are too many tags: {error}.", "Give fewer.", field="tags") from None


def add_item(
    view: CollectionView, source: str, options: PinOptions, state: State, reporter: Reporter
) -> Change:
    pinner = Pinner(view, include_ignored=options.include_ignored)
    selector = pinner.selector(source)
    anchor = pinner.pin(selector)
    options.links(view.collection)
    if state is State.ACTIVE and options.why is None:
        fix = "Say it with --why, or keep the span for later with `claimant evidence draft`."
        raise InputNeeded("Why does this code matter?", fix, field="why")
    why = options.why if options.why and options.why.strip() else ""
    if state is State.ACTIVE and not why:
        fix = "Say in a few words why this code matters, or keep it for later with `claimant evidence draft`."
        raise ClaimantError(
            "The justification is empty.", fix, field="why", editor_fix="Say why this code matters."
        )
    about = Description(
        justification=pinner.prose(why),
        evidence_type=options.type or likely_type(anchor.file_path),
        relevance=options.relevance or Relevance.MEDIUM,
        state=state,
        title=pinner.prose(options.title or ""),
        tags=joined_tags(options.tags, selector.tags),
        context_note=pinner.prose(options.note or ""),
        flow=view.flow_slug,
    )
    if options.auto_tag:
        about = _with_suggestions(view, options, anchor, about, reporter)
    twins = [i for i in view.active if i.anchor.text == anchor.text and view.place(i).place == anchor.place]

    uid = new_uid()
    with view.store.changing() as transaction:
        collection = transaction.collection
        links, evidence_id = options.links(collection), transaction.take_id(options.rank)
        transaction.create(evidence_id, uid, anchor, about, links)
        archived = archive_superseded(transaction, links) if state is State.ACTIVE else []
    warnings = [
        *pinner.warnings,
        *still_needed(view, collection, archived),
        *first_pin_notice(view.workspace, collection),
    ]
    if twins := [twin for twin in twins if twin not in archived]:
        warnings.append(f"These lines are also pinned as {view.listed(twins)}.")
    message = f"{'Pinned' if state is State.ACTIVE else 'Drafted'} {anchor.place} as E{evidence_id}."
    message += f" Archived {view.listed(archived)}." if archived else ""
    return changed(view, message, [uid, *(item.uid for item in archived)], warnings)


def _with_suggestions(
    view: CollectionView, options: PinOptions, anchor: Anchor, about: Description, reporter: Reporter
) -> Description:
    kind = options.type or likely_type(anchor.file_path, about.justification)
    related = filter(None, map(view.collection.target, options.links(view.collection)))
    tags = joined_tags(list(about.tags), suggested_tags(anchor, about.justification, related))
    if (suggested := tags[len(about.tags) :]) and options.accept_tags is None and reporter.can_ask:
        question = f"Suggested tags: {', '.join(suggested)}. Accept?"
        choices = {"Yes": True, "No": False}
        raise InputNeeded(question, "Give --accept-tags.", field="accept_tags", choices=choices)
    return replace(
        about,
        evidence_type=kind,
        relevance=options.relevance or usual_relevance(kind),
        tags=about.tags if options.accept_tags is False else tags,
    )


def usual_relevance(kind: EvidenceType) -> Relevance:
    return Relevance.HIGH if kind is EvidenceType.BUG_INVESTIGATION else Relevance.MEDIUM
