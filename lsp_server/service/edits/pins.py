"""Pins on lines that an edit rewrites. The edit knows where those lines went, so nobody need accept them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lsp_server.anchors.anchor import Status
from lsp_server.contracts.errors import ClaimantError
from lsp_server.edits.revision import Revision
from lsp_server.service.context import Context
from lsp_server.service.evidence.desk import Desk
from lsp_server.service.operation import FrontEnd

_INTACT = (Status.FRESH, Status.MOVED)


class Pin(NamedTuple):
    uid: str
    revision: Revision
    start_line: int
    end_line: int


def pins_in(context: Context, revisions: Sequence[Revision]) -> list[Pin]:
    """One that had changed before the edit still needs a person to look at it."""
    by_path = {revision.path: revision for revision in revisions}
    pins = []
    try:
        desk = Desk(context)
        for item in desk.collection.items:
            place = desk.place(item)
            if place.status in _INTACT and place.file_path in by_path and place.start_line and place.end_line:
                pins.append(Pin(item.uid, by_path[place.file_path], place.start_line, place.end_line))
    except ClaimantError as error:
        context.reporter.say(f"Pins will not be updated. {error}")
    return pins


def follow(context: Context, pins: Sequence[Pin]) -> None:
    """Moving a pin with its code is no decision, so it does not matter who asked for the edit."""
    context = replace(context, caller=FrontEnd.PYTHON)
    for uid, revision, start_line, end_line in pins:
        first, last = revision.line_after(start_line), revision.line_after(end_line)
        if first is None or last is None:
            continue
        old = revision.before.split("\n")[start_line - 1 : end_line]
        try:
            is_rewritten = revision.after.split("\n")[first - 1 : last] != old
            if is_rewritten and context.workspace.read_text(revision.path) == revision.after:
                context.run("evidence.update", {"id": uid, "source": f"{revision.path}::{first},{last}"})
        except ClaimantError as error:
            context.reporter.say(
                f"The edit was applied, but a pin in {revision.path} was not updated. {error}"
            )
