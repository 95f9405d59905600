"""What people call a pin: by its reason, or else by its place."""

from collections.abc import Sequence

from lsp_server.anchors.anchor import Placement
from lsp_server.evidence.item import Item
from lsp_server.workspace.wording import one_line

LONGEST_LABEL = 200
_LONGEST_QUOTE = 50


def first_line(text: str, longest: int = LONGEST_LABEL) -> str:
    line = one_line(text.strip().partition("\n")[0])
    if len(line) <= longest:
        return line
    start = line[: longest - 1]
    words = start.rpartition(" ")[0]
    return f"{words if 2 * len(words) > longest else start}…"


def place_of(item: Item, placement: Placement) -> str:
    """A lost or ambiguous pin has no lines, and still names the file that it was last in."""
    if placement.place is None:
        return item.anchor.file_path
    path, first, last = placement.place
    return f"{path}:{first}" + f"-{last}" * (last != first)


def mention(item: Item, placement: Placement, reason: str) -> str:
    """Such as `"Accepts a missing user" (E100)`. `reason` is the item's, as it may be shown."""
    place = one_line(place_of(item, placement))
    if not (quote := first_line(reason, _LONGEST_QUOTE).rstrip(".")):
        return f"{place} ({item.label})" if place else item.label
    return f'"{quote}" ({item.label}{f", {place}" if place and not placement.place else ""})'


def step_reason(what: str, number: int, count: int, notes: Sequence[str], *, has_ends: bool) -> str:
    """What tells a step from the others comes first, since a side bar shows little more.

    `has_ends` is for a path that is known to go from a source to a sink.
    """
    said = "; ".join(notes)
    if count == 1:
        return f"{what}: {said}" if said else what
    step = f"step {number} of {count}"
    end = {1: "Source", count: "Sink"}.get(number) if has_ends else None
    start, aside = (end, f"{what}, {step}") if end else (step.capitalize(), what)
    return f"{start}: {said} ({aside})" if said else f"{start} ({aside})"
