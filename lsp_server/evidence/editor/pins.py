"""Pins as an editor shows them on the code: a lens, a hover, a diagnostic and actions."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from lsp_server.anchors.anchor import Placement, Status
from lsp_server.evidence.collection import Neighbour
from lsp_server.evidence.item import Item
from lsp_server.evidence.naming import first_line, mention
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import State
from lsp_server.workspace.wording import escape_markdown

_LONGEST_LENS = 80
_MOST_NEIGHBOURS = 2
_MOST_RELATIONS_SHOWN = 8


class Action(NamedTuple):
    title: str
    operation: str
    arguments: dict[str, Any]
    ask: str | None = None
    """The argument that a person must type."""
    value: str = ""
    """What that argument holds now."""


@dataclass(frozen=True)
class EditorPin:
    """An ambiguous or lost pin is shown where it was last recorded."""

    item: Item
    placement: Placement
    start_line: int
    end_line: int
    path: str
    """Its evidence file."""
    heading: str
    relations: tuple[Neighbour, ...]
    unrelated: tuple[tuple[str, str], ...] = field(compare=False)
    """The latest items that it has no relation with: each one's uid, and what to call it."""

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
    def name(self) -> str:
        """For a message or an action's title."""
        return _named(self.item, self.placement)

    @property
    def lens(self) -> str:
        reason = self.item.justification.strip()
        why = first_line(reason, _LONGEST_LENS) or "No reason yet"
        more = " …" * ("\n" in reason and not why.endswith("…"))
        return f"{why}{more} ({', '.join([self.item.label, *self._conditions])})"

    @cached_property
    def hover(self) -> str:
        item = self.item
        facts = [*self._conditions, item.evidence_type.label.lower(), f"{item.relevance} relevance"]
        facts += map("#{}".format, item.tags)
        paragraphs = [
            f"**Evidence {item.label}** · {escape_markdown(' · '.join(facts))}",
            _as_markdown(item.justification),
            item.context_note and f"Note: {_as_markdown(item.context_note)}",
            "\n".join(
                f"- {one.phrase} **{one.item.label}** "
                + escape_markdown(first_line(one.item.justification or one.item.title, _LONGEST_LENS))
                for one in self.relations[:_MOST_RELATIONS_SHOWN]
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
        item, name, about = self.item, self.name, {"id": self.uid}
        if item.state is State.ACTIVE:
            switch = [Action(f"Turn off {name}", "evidence.deactivate", about)]
        else:
            is_ready = item.state is State.INACTIVE or bool(item.justification)
            switch = [Action(f"Activate {name}", "evidence.activate", about)] * is_ready
        return [
            *switch,
            Action(f"Edit the reason for {name}…", "evidence.update", about, "why", item.justification),
            Action(f"Add tags to {name}…", "evidence.update", about, "add_tags"),
            *(
                Action(f"Relate {item.label} to {other}…", "evidence.relate", about | {"other": uid})
                for uid, other in self.unrelated
            ),
            Action(f"Delete {name}", "evidence.delete", about),
        ]

    @property
    def _conditions(self) -> list[str]:
        return [
            *[self.state] * (self.state is not State.ACTIVE),
            *[self.status] * (not self.status.is_intact),
        ]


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
    name = _named(item, placement)
    if placement.status is Status.CHANGED:
        return f"The code of {name} has changed since it was pinned. Does the reason still hold?"
    return f"{name} is {placement.status}. {placement.reason}"


def fixes_for(item: Item, placement: Placement) -> list[Action]:
    if trouble_with(item, placement) is None:
        return []
    name = _named(item, placement)
    fixes = [
        Action(
            f"Re-pin {name} to {place}",
            "evidence.update",
            {"id": item.uid, "source": "{}::{},{}".format(*place)},
        )
        for place in placement.candidates
    ]
    if placement.status is Status.CHANGED:
        accepting = {"ids": [item.uid], "accept": True, "renumber": False}
        fixes.append(Action(f"Accept the change to {name}", "evidence.refresh", accepting))
    return [*fixes, Action(f"Archive {name}", "evidence.archive", {"id": item.uid})]


def _shown(view: CollectionView) -> list[Item]:
    return [item for item in view.collection.in_order if item.state is not State.ARCHIVED]


def _pin(view: CollectionView, item: Item) -> EditorPin:
    placement, collection = view.place(item), view.collection
    if placement.place:
        _, start_line, end_line = placement.place
    else:
        home = view.code.source(item.anchor.file_path)
        start_line = end_line = max(min(item.anchor.start_line, len(home.lines) if home else 1), 1)
    relations = collection.neighbours(item)
    known = {item.uid, *(one.item.uid for one in relations)}
    latest = view.active[: -len(known) - _MOST_NEIGHBOURS - 1 : -1]
    unrelated = [other for other in latest if other.uid not in known][:_MOST_NEIGHBOURS]
    return EditorPin(
        item,
        placement,
        start_line,
        end_line,
        view.path_of(item),
        view.heading(item),
        tuple(relations),
        tuple((other.uid, _named(other, view.place(other))) for other in unrelated),
    )


def _named(item: Item, placement: Placement) -> str:
    return mention(item, placement, item.justification)


def _as_markdown(text: str) -> str:
    """Its lines stay lines."""
    return "  \n".join(map(escape_markdown, text.strip().split("\n")))
