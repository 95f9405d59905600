"""Evidence as annotated source."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from lsp_server.contracts.claims import Evidence
from lsp_server.frontends.cli.output import Output, Part, display_width, styled
from lsp_server.workspace.wording import neutralise, one_line

_MOST_LINES = 4
_LEAD = 24
"""How much of a line that is too long is kept before the marked part."""


def show_steps(steps: Sequence[Evidence], out: Output, colour: str, *, home: str) -> None:
    """The last step is marked in `colour`. Files are named only if the path leaves the file `home`."""
    excerpt = _Excerpt(out, gutter=len(str(max(step.location.end_line for step in steps))) + 2)
    travels = any(step.location.file_path != home for step in steps)
    visits = groupby(enumerate(steps, 1), lambda pair: pair[1].location.file_path)
    for visit, (path, group) in enumerate(visits):
        here = list(group)
        if travels:
            place = f"{out.path(path)}:{here[0][1].location.start_line}"
            excerpt.row("", "├─" if visit else "╭─", styled(place, "cyan"))
        rows = [_shown(line) for _, step in here for line in _lines(step) if line.strip()]
        excerpt.margin = min((len(row) - len(row.lstrip(" ")) for row in rows), default=0)
        excerpt.last_row = None
        for number, step in here:
            note = f"{number}. {one_line(step.note)}" if len(steps) > 1 else one_line(step.note)
            excerpt.step(step, note, *(("^", f"bold {colour}") if number == len(steps) else ("─", "blue")))


def excerpt_of(evidence: Evidence, width: int) -> list[str]:
    """Its first lines, without their common indent."""
    lines = textwrap.dedent("\n".join(map(_shown, _lines(evidence)))).splitlines()
    width = max(width, 2 * _LEAD)
    return [line if len(line) <= width else line[: width - 1] + "…" for line in lines]


@dataclass
class _Excerpt:
    out: Output
    gutter: int
    margin: int = 0
    last_row: tuple[int, str] | None = None

    def row(self, number: int | str, rule: str, *parts: Part) -> None:
        self.out.line(styled(f"{number:>{self.gutter}} {rule}", "dim"), " " * bool(parts), *parts)

    def step(self, step: Evidence, note: str, mark: str, style: str) -> None:
        place, lines = step.location, _lines(step)
        if not lines:
            self.row(place.start_line, "│", styled("(not shown) ", "dim"), styled(note, style))
            return
        if self.last_row and place.start_line not in (self.last_row[0], self.last_row[0] + 1):
            self.row("", "┆")
        is_cut = place.end_line - place.start_line >= len(lines)
        for number, line in enumerate(lines, place.start_line):
            start = place.start_col if number == place.start_line else len(line) - len(line.lstrip())
            end = place.end_col if number == place.end_line and place.end_col else len(line.rstrip())
            text, lead, width = self._fitted(line, start, end)
            if (number, text) != self.last_row:
                self.row(number, "│", text)
            self.last_row = (number, text)
            is_last = number == place.start_line + len(lines) - 1
            marks = " " * lead + mark * max(width, 1) + "…" * (is_last and is_cut)
            if not (is_last and note):
                if line.strip():
                    self.row("", "│", styled(marks, style))
            elif len(marks) + display_width(note) < self._room:
                self.row("", "│", styled(f"{marks} {note}", style))
            else:
                self.row("", "│", styled(marks, style))
                self.row(
                    "", "│", styled(" " * max(min(lead, self._room - display_width(note)), 0) + note, style)
                )

    @property
    def _room(self) -> int:
        return max(self.out.width - self.gutter - 4, 2 * _LEAD)

    def _fitted(self, line: str, start: int, end: int) -> tuple[str, int, int]:
        """The line as it is shown, with the cells before the marked part and in it."""
        before, marked, after = _shown(line[:start]), _shown(line[start:end]), _shown(line[max(start, end) :])
        before = before[self.margin :] if not before[: self.margin].strip() else before
        if len(before) + len(marked) > self._room and len(before) > _LEAD:
            before = "…" + before[-_LEAD:]
        text = (before + marked + after).rstrip()
        if len(text) > self._room:
            text = text[: self._room - 1] + "…"
        return text, display_width(before), display_width(marked[: self._room - len(before)])


def _lines(step: Evidence) -> list[str]:
    is_withheld = not step.content or step.content.startswith("sha256:")
    return [] if is_withheld else step.content.split("\n")[:_MOST_LINES]


def _shown(text: str) -> str:
    return neutralise(text).replace("\t", "    ")
