"""Pins on lines that an edit rewrites. The edit knows where those lines went, so nobody need accept them."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.anchors.anchor import Status
from lsp_server.anchors.diffs import moved_lines
from lsp_server.contracts.errors import ClaimantError
from lsp_server.contracts.progress import Reporter
from lsp_server.edits.refactoring.change import moved
from lsp_server.edits.refactoring.planning import Plan
from lsp_server.edits.refactoring.revision import Revision
from lsp_server.edits.trial import Trial
from lsp_server.evidence.updating import ItemChanges, update_item
from lsp_server.evidence.view import CollectionView
from lsp_server.workspace.text import line_starts, split_lines

_INTACT = (Status.FRESH, Status.MOVED)
_EDITOR_SECONDS = 5
_PAUSE_SECONDS = 0.02


class Move(NamedTuple):
    uid: str
    revision: Revision
    first: int
    last: int


def moves_of_pins(view: CollectionView, trial: Trial, reporter: Reporter) -> list[Move]:
    """Before the edit is made. A pin that had changed already still needs a person to look at it."""
    by_path, moves = {revision.path: revision for revision in trial.revisions}, []
    try:
        for item in view.collection.items:
            place = view.place(item)
            revision = by_path.get(place.file_path or "")
            if revision and place.status in _INTACT and place.start_line and place.end_line:
                lines = _rewritten_at(revision, trial.plans, place.start_line, place.end_line)
                moves += [Move(item.uid, revision, *lines)] if lines else []
    except ClaimantError as error:
        reporter.say(f"Pins will not be updated. {error}")
    return moves


def _rewritten_at(revision: Revision, plans: Sequence[Plan], first: int, last: int) -> tuple[int, int] | None:
    """None where the lines stay as they are, or are gone. A diff could mistake one function for another."""
    before, after, starts = (
        split_lines(revision.before),
        split_lines(revision.after),
        line_starts(revision.before),
    )
    pinned = before[first - 1 : last]
    span = starts[first - 1], starts[last - 1] + len(pinned[-1])
    for plan in plans:
        if not (onward := moved(*span, plan.change.replacements.get(revision.path, ()))):
            return moved_lines(before, after, first, last)
        span = onward
    first, last = (revision.after.count("\n", 0, offset) + 1 for offset in span)
    return (first, last) if after[first - 1 : last] != pinned else None


def move_pins(view: CollectionView, moves: Sequence[Move], reporter: Reporter) -> None:
    """Moving a pin with its code is no decision, so it does not matter who asked for the edit."""
    deadline = time.monotonic() + _EDITOR_SECONDS
    for uid, revision, first, last in moves:
        try:
            # An editor says that it has made an edit before it sends the new text.
            while view.workspace.read_text(revision.path) == revision.before and time.monotonic() < deadline:
                time.sleep(_PAUSE_SECONDS)
            if view.workspace.read_text(revision.path) == revision.after:
                update_item(view.reloaded(), uid, ItemChanges(source=f"{revision.path}::{first},{last}"))
        except ClaimantError as error:
            reporter.say(f"The edit was applied, but a pin in {revision.path} was not updated. {error}")
