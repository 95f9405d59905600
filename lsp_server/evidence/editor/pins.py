"""Pins as an editor shows them on the code: a lens, a hover, a diagnostic and actions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Placement, Status
from lsp_server.evidence.item import Item
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import Relation, Relevance, State
from lsp_server.workspace.wording import escape_markdown, one_line

_LONGEST_LENS = 80
_MOST_NEIGHBOURS = 2
_MOST_RELATIONS_SHOWN = 8


class Action(NamedTuple):
    title: str
    operation: str
    arguments: dict[str, Any]
    ask: str | None = None
    """The argument that a person must type."""


@dataclass(frozen=True)
class EditorPin:
    """An ambiguous or lost pin is shown where it was last recorded."""

    item: Item
    placement: Placement
    start_line: int
    end_line: int
    path: str
    """Its evidence file."""
    relations: tuple[tuple[str, Item], ...]
    unrelated: tuple[Item, ...] = field(compare=False)
    """The latest items that it has no relation with."""

    @property
    def uid(self) -> str:
        return self.item.uid

    @property
    def evidence_id(self) -> str:
        return self.item.evidence_id

    @property
    def status(self) -> Status:
        return self.placement.status

    @property
    def state(self) -> State:
        return self.item.state

    @property
    def lens(self) -> str:
        why = one_line(self.item.justification) or "no justification yet"
        why = why if len(why) <= _LONGEST_LENS else f"{why[: _LONGEST_LENS - 1]}…"
        return f"{self.item.label}{self._condition}: {why}"

    @cached_property
    def hover(self) -> str:
        item = self.item
        facts = [
            item.evidence_type.replace("_", " "),
            f"{item.relevance} relevance",
            *map("#{}".format, item.tags),
        ]
        paragraphs = [
            f"**Evidence {item.label}**{self._condition} · {escape_markdown(' · '.join(facts))}",
            "  \n".join(map(escape_markdown, item.justification.split("\n"))),
            item.context_note and f"Note: {escape_markdown(item.context_note)}",
            "\n".join(
                f"- {phrase} **{other.label}** {escape_markdown(other.justification[:_LONGEST_LENS])}"
                for phrase, other in self.relations[:_MOST_RELATIONS_SHOWN]
            ),
            self.problem and escape_markdown(self.problem),
        ]
        return "\n\n".join(filter(None, paragraphs))

    @property
    def problem(self) -> str | None:
        return trouble_with(self.item, self.placement)

    @property
    def fixes(self) -> list[Action]:
        return fixes_for(self.item, self.placement)

    @property
    def actions(self) -> list[Action]:
        item, label, about = self.item, self.item.label, {"id": self.uid}

        def update(title: str, ask: str | None = None, **arguments: object) -> Action:
            return Action(title, "evidence.update", about | arguments, ask)

        if item.state is State.DRAFT:
            switch = [Action(f"Activate {label}", "evidence.activate", about)] if item.justification else []
        else:
            way = "off" if item.state is State.ACTIVE else "on"
            switch = [Action(f"Toggle {label} {way}", "evidence.toggle", about)]
        level = Relevance.MEDIUM if item.relevance is Relevance.HIGH else Relevance.HIGH
        return [
            *switch,
            update(f"Update the justification of {label}…", "why"),
            update(f"Add tags to {label}…", "add_tags"),
            update(f"Set the relevance of {label} to {level}", relevance=level.value),
            *(update(f"Relate {label} to {o.label} {o.name}", add_relates=[o.uid]) for o in self.unrelated),
            update(f"Relate {label} to the ids…", "add_relates"),
            update(f"Make {label} depend on the ids…", "add_depends_on"),
        ]

    @property
    def _condition(self) -> str:
        words = [
            *[self.state] * (self.state is not State.ACTIVE),
            *[self.status] * (not self.status.is_intact),
        ]
        return f" ({', '.join(words)})" if words else ""


def pins_by_file(view: CollectionView) -> dict[str, list[EditorPin]]:
    """Of every flow, in every state but archived. A pin whose file is gone is in `stray_pins` alone."""
    by_file = dict[str, list[EditorPin]]()
    for item in _shown(view):
        path = view.place(item).file_path or item.anchor.file_path
        if source := view.code.source(path):
            by_file.setdefault(source.path, []).append(_pin(view, item))
    return by_file


def unplaced_pins(view: CollectionView) -> list[EditorPin]:
    """The ambiguous and lost, which may be pinned again to any selection."""
    return [
        _pin(view, item)
        for item in _shown(view)
        if trouble_with(item, at := view.place(item)) and not at.place
    ]


def trouble_with(item: Item, placement: Placement) -> str | None:
    if (
        placement.status.is_intact
        or item.state not in (State.ACTIVE, State.DRAFT)
        or not item.anchor.file_path
    ):
        return None
    if placement.status is Status.CHANGED:
        return f"The code of {item.label} has changed since it was pinned. Does its justification still hold?"
    return f"{item.label} is {placement.status}. {placement.reason}"


def fixes_for(item: Item, placement: Placement) -> list[Action]:
    if trouble_with(item, placement) is None:
        return []
    fixes = [
        Action(
            f"Re-pin {item.label} to {place}",
            "evidence.update",
            {"id": item.uid, "source": "{}::{},{}".format(*place)},
        )
        for place in placement.candidates
    ]
    if placement.status is Status.CHANGED:
        accepting = {"ids": [item.uid], "accept": True, "renumber": False}
        fixes.append(Action(f"Accept the change to {item.label}", "evidence.refresh", accepting))
    return [*fixes, Action(f"Archive {item.label}", "evidence.archive", {"id": item.uid})]


def _shown(view: CollectionView) -> list[Item]:
    return [item for item in view.collection.items if item.state is not State.ARCHIVED]


def _pin(view: CollectionView, item: Item) -> EditorPin:
    placement, collection = view.place(item), view.collection
    if placement.place:
        _, start_line, end_line = placement.place
    else:
        home = view.code.source(item.anchor.file_path)
        start_line = end_line = max(min(item.anchor.start_line, len(home.lines) if home else 1), 1)
    relations = [(relation.phrase, other) for relation, other in collection.related(item)]
    said = {other.uid for relation, other in collection.related(item) if relation is Relation.RELATES_TO}
    relations += [
        (relation.inverse_phrase, other)
        for relation, other in collection.incoming(item)
        if not (relation is Relation.RELATES_TO and other.uid in said)
    ]
    known = {item.uid, *(other.uid for _, other in relations)}
    latest = view.active[: -len(known) - _MOST_NEIGHBOURS - 1 : -1]
    unrelated = [other for other in latest if other.uid not in known][:_MOST_NEIGHBOURS]
    return EditorPin(
        item, placement, start_line, end_line, view.path_of(item), tuple(relations), tuple(unrelated)
    )
