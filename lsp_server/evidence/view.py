"""The collection as one request sees it: a flow's items, where their code is now, and their scores."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, lru_cache

from lsp_server.anchors.anchor import Anchor, Placement, Status
from lsp_server.anchors.locator import Locator, View
from lsp_server.claims.known_secrets import KnownSecrets, files_with_secrets, in_pin
from lsp_server.contracts.base import Undo
from lsp_server.contracts.callers import FrontEnd
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.flows import Flow, Flows
from lsp_server.evidence.format.document import Encoding
from lsp_server.evidence.format.reading import read_item
from lsp_server.evidence.format.writing import default_title, has_default_title
from lsp_server.evidence.item import FOLDER, Item, Problem
from lsp_server.evidence.naming import first_line, mention, place_of
from lsp_server.evidence.personal import Deletion, Personal
from lsp_server.evidence.results import AnchorView, Change, ItemView, UndoableChange
from lsp_server.evidence.scoring import Score, recency_of, score
from lsp_server.evidence.store import EvidenceStore
from lsp_server.evidence.vocabulary import Relation, State
from lsp_server.redaction.masker import Masker
from lsp_server.workspace.clock import now, timestamp
from lsp_server.workspace.wording import counted, one_line

_MOST_NAMED = 3


class CollectionView:
    def __init__(
        self,
        store: EvidenceStore,
        locator: Locator,
        secrets: KnownSecrets,
        caller: FrontEnd,
        flow: str | None = None,
        *,
        all_flows: bool = False,
    ) -> None:
        self.workspace = store.workspace
        self.store, self.secrets, self.caller = store, secrets, caller
        self._locator = locator
        self._flow_name = flow
        self._all_flows = all_flows

    def reloaded(self) -> "CollectionView":
        """The current flow's items as they are now. A view keeps what it has read."""
        return CollectionView(self.store, self._locator, self.secrets, self.caller)

    @cached_property
    def collection(self) -> Collection:
        return self.store.load()

    @cached_property
    def flows(self) -> Flows:
        return Flows(self.workspace)

    @cached_property
    def flow(self) -> Flow | None:
        return self.flows.named(self._flow_name) if self._flow_name else self.flows.current

    @property
    def flow_slug(self) -> str | None:
        return self.flow.slug if self.flow else None

    @cached_property
    def items(self) -> list[Item]:
        return self._in_flow(self.collection.in_order)

    @cached_property
    def active(self) -> list[Item]:
        return [item for item in self.items if item.state is State.ACTIVE]

    @property
    def deleted(self) -> list[Item]:
        gone = (d for d in self._personal.deletions() if d.uid not in self.collection.by_uid)
        return self._in_flow(filter(None, map(self.deleted_item, gone)))

    @property
    def problems(self) -> list[Problem]:
        return [*self.collection.problems, *self.flows.problems]

    @cached_property
    def code(self) -> View:
        return self._locator.view()

    def place(self, item: Item) -> Placement:
        return self.code.locate(item.anchor)

    def heading(self, item: Item) -> str:
        """Not masked. One that no person wrote names the symbol and the file that its code has now."""
        place = self.place(item).place if has_default_title(item) else None
        if not (place and (source := self.code.source(place.file_path))):
            return item.title
        symbol = source.name_around(place.start_line, place.end_line)
        return one_line(default_title(Anchor(*place, "", symbol)))

    def named(self, item: Item) -> str:
        return mention(item, self.place(item), self.masked(item.justification))

    def listed(self, items: Sequence[Item]) -> str:
        """Each by name, or how many if they are more than a message can hold."""
        if len(items) > _MOST_NAMED:
            return counted(len(items), "pin")
        names = list(map(self.named, items))
        return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))

    def flow_named(self, flow: Flow) -> str:
        return f'the flow "{one_line(self.masked(flow.title))}"'

    def advice(self, for_terminal: str, for_editor: str = "") -> str:
        """A next step, to be added to a message."""
        text = for_editor if self.caller is FrontEnd.LSP else for_terminal
        return text and f" {text}"

    def score(self, item: Item, *, recency: bool = True) -> Score:
        recent = recency_of(self.last_used(item), self._now) if recency else None
        return score(self.collection, item, self.flow, recent)

    def last_used(self, item: Item) -> datetime | None:
        return max(filter(None, (item.last_used, self._uses.get(item.uid))), default=None)

    def record_use(self, items: Iterable[Item]) -> None:
        self._personal.record_use(items)

    def deleted_item(self, deletion: Deletion) -> Item | None:
        text = Encoding.read(deletion.data)[1]
        item = read_item(deletion.file_name, text, self.workspace.root).item
        return item and replace(item, uid=deletion.uid, state=State.DELETED)

    def path_of(self, item: Item) -> str:
        return self._folder + item.file_name

    def describe(self, item: Item, *, tokens: bool = False) -> ItemView:
        placement, last_used = self.place(item), self.last_used(item)
        ids: dict[str, list[str]] = {relation.value: [] for relation in Relation}
        for link in item.links:
            ids[link.relation].append((self.collection.target(link) or link).evidence_id)
        reason, heading = self.masked(item.justification), self.masked(self.heading(item))
        return ItemView(
            evidence_id=item.evidence_id,
            uid=item.uid,
            name=item.name,
            label=first_line(reason) or first_line(heading) or item.label,
            title=heading,
            place=place_of(item, placement),
            file=f"{FOLDER}/{item.file_name}",
            path=self.path_of(item),
            evidence_type=item.evidence_type,
            relevance=item.relevance,
            state=item.state,
            justification=reason,
            tags=list(item.tags),
            context_note=self.masked(item.context_note),
            flow=item.flow,
            claim_id=item.claim_id,
            added=timestamp(item.added) if item.added else None,
            last_used=timestamp(last_used) if last_used else None,
            source_uri=item.source_uri,
            span=item.span,
            content_digest=item.content_digest,
            score=self.score(item).total,
            tokens=_tokens(item.justification, _code_of(item, placement)) if tokens else None,
            anchor=AnchorView(
                status=placement.status,
                file_path=placement.file_path,
                start_line=placement.start_line,
                end_line=placement.end_line,
                reason=placement.reason,
            ),
            left_out=None,
            **ids,
        )

    def masked(self, text: str) -> str:
        """What a person wrote into a file, as it may be shown. The editor shows the file itself anyway."""
        return self._masker.prose(text) if text and self.caller is not FrontEnd.LSP else text

    @cached_property
    def _masker(self) -> Masker:
        masker = Masker(self.secrets.reported(), secrets=self.workspace.settings.mask_secrets)
        items = self.collection.items
        written = [f"{item.title} {item.justification} {item.context_note} {item.notes}" for item in items]
        written += [f"{flow.title} {flow.request}" for flow in self.flows.all]
        masker.learn_about(" ".join(written), files_with_secrets(self.workspace))
        return masker

    def _in_flow(self, items: Iterable[Item]) -> list[Item]:
        if self.flow is None or self._all_flows:
            return list(items)
        return [item for item in items if item.flow in (None, self.flow.slug)]

    @cached_property
    def _folder(self) -> str:
        return f"{self.store.folder}{os.sep}"

    @cached_property
    def _personal(self) -> Personal:
        return Personal(self.workspace)

    @cached_property
    def _uses(self) -> dict[str, datetime]:
        return self._personal.last_used()

    @cached_property
    def _now(self) -> datetime:
        return now()


def changed(view: CollectionView, message: str, uids: Iterable[str], warnings: Iterable[str] = ()) -> Change:
    """Reports on the files as they were written, by reading them again."""
    view = view.reloaded()
    items = filter(None, map(view.collection.by_uid.get, uids))
    return Change(message=message, evidence=list(map(view.describe, items)), warnings=list(warnings))


def undoable(
    view: CollectionView,
    message: str,
    uids: Iterable[str],
    warnings: Iterable[str] = (),
    undo: Undo | None = None,
) -> UndoableChange:
    return UndoableChange(**dict(changed(view, message, uids, warnings)), undo=undo)


def _code_of(item: Item, placement: Placement) -> str:
    """Masked, since a count of tokens would hint at a secret's length."""
    if placement.status is not Status.CHANGED:
        return item.anchor.text
    return Masker(in_pin(item.anchor, placement)).fragment(placement.text, placement.file_path or "").text


@lru_cache(maxsize=20_000)
def _tokens(justification: str, code: str) -> int:
    from lsp_server.workspace.tokens import count_tokens

    return count_tokens(f"{justification}\n{code}")
