"""The routes that a change opened, added or removed."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from lsp_server.contracts.claims import Location
from lsp_server.contracts.grades import Exposure
from lsp_server.contracts.routes import Route, RouteChange
from lsp_server.frontends.cli.output import Cell, Output, Part, Styled, styled
from lsp_server.workspace.wording import counted, one_line

EXPOSURE_COLOURS = {
    Exposure.ANONYMOUS: "red",
    Exposure.UNKNOWN: "yellow",
    Exposure.USER: "cyan",
    Exposure.PRIVILEGED: "green",
}
_MOST_CHANGES = 30
_NO_PATH = "(path unknown)"


def show_route_changes(listed: Sequence[Mapping[str, Any]], out: Output) -> None:
    """Every opened route is shown, however many others there are."""
    changes = [RouteChange.model_validate(each) for each in listed]
    counts = {kind: len(list(group)) for kind, group in groupby(changes, key=lambda each: each.change)}
    if not counts:
        return
    verbs = {"opened": "opens", "added": "adds", "removed": "removes"}
    *first, last = (f"{verbs[kind]} {counted(count, 'route')}" for kind, count in counts.items())
    out.line(styled(f"This change {', '.join(first)}{' and ' * bool(first)}{last}:", "bold yellow"))
    shown = changes[: counts.get("opened", 0) + _MOST_CHANGES]
    out.table((_change_row(change, out) for change in shown), indent=2)
    if others := len(changes) - len(shown):
        out.line(styled(f"  … and {others:,} more, which --format json lists", "dim"))
    out.line()


def _change_row(change: RouteChange, out: Output) -> list[Cell]:
    before: list[Part] = [_who(change.exposure_before), " → "] if change.exposure_before else []
    return [
        styled(change.change, "bold red" if change.change == "opened" else ""),
        f"{','.join(change.methods)} {path_of(change)}",
        [*before, _who(change.exposure)],
        styled(change.handler if change.change == "removed" else line_of(change.location, out), "dim"),
    ]


def _who(exposure: Exposure) -> Styled:
    return styled(exposure.label, EXPOSURE_COLOURS[exposure])


def path_of(route: Route | RouteChange) -> str:
    return _NO_PATH if route.path is None else one_line(route.path)


def line_of(place: Location, out: Output) -> str:
    return one_line(f"{out.path(place.file_path)}:{place.start_line}")
