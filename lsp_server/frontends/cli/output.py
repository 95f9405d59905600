"""What renderers write to. Whatever passes through `line` or `table` cannot drive the terminal."""

import json
import os
import re
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

from lsp_server.workspace.wording import counted as counted
from lsp_server.workspace.wording import neutralise as neutralise

if TYPE_CHECKING:
    from lsp_server.workspace.workspace import Workspace

# What could drive a terminal, and `json.dumps` leaves as it is.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLE_CODES = {
    "bold": "1", "dim": "2", "italic": "3", "underline": "4",
    "red": "31", "green": "32", "yellow": "33", "blue": "34", "magenta": "35", "cyan": "36",
}  # fmt: skip


class Styled(NamedTuple):
    text: str
    style: str


Part = str | Styled
Cell = Part | list[Part]
Renderer = Callable[[Any, Any, "Output"], None]
"""Takes an operation's result, its request, and where to write."""


def styled(text: object, style: str) -> Styled:
    """`style` is any of bold, dim, italic, underline and a colour, separated by spaces."""
    return Styled(str(text), style)


def display_width(text: str) -> int:
    """How many terminal cells the text takes."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def as_json(value: object) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and not stream.closed and stream.isatty()


def wants_colour(stream: TextIO | None) -> bool:
    if stream is None or os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR", "0") not in ("", "0"):
        return True
    return is_terminal(stream) and os.environ.get("TERM") != "dumb"


def paint(parts: Iterable[Part], colour: bool) -> str:
    if not colour:
        return neutralise("".join([part.text if isinstance(part, Styled) else str(part) for part in parts]))
    painted = []
    for part in parts:
        text, style = part if isinstance(part, Styled) else (str(part), "")
        codes = ";".join(_STYLE_CODES[name] for name in style.split())
        text = neutralise(text)
        painted.append(f"\x1b[{codes}m{text}\x1b[0m" if codes and text else text)
    return "".join(painted)


class Output:
    """Gathers a result's text, so that a failure half way prints and overwrites nothing."""

    def __init__(self, workspace: "Workspace", stream: TextIO | None, *, streamed: bool = False) -> None:
        """`stream` is where the text is bound, or None for a file."""
        self.workspace = workspace
        self.streamed = streamed
        """Whether a reply has already been shown piece by piece."""
        self._on_terminal = is_terminal(stream)
        self._colour = wants_colour(stream)
        self.width = shutil.get_terminal_size().columns if self._on_terminal else 120
        self._pieces: list[str] = []
        self._paths: dict[str | Path, str] = {}
        self.notes: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def line(self, *parts: Part) -> None:
        self._pieces.append(paint(parts, self._colour) + "\n")

    def table(self, rows: Iterable[Sequence[Cell]], header: Sequence[str] = (), indent: int = 0) -> None:
        titles: list[Sequence[Cell]] = [[styled(title, "bold") for title in header]] if header else []
        grid = [[_on_one_line(cell) for cell in row] for row in (*titles, *rows)]
        widths: dict[int, int] = {}
        for row in grid:
            for column, cell in enumerate(row):
                widths[column] = max(widths.get(column, 0), _cell_width(cell))
        for row in grid:
            parts: list[Part] = [" " * indent]
            for column, cell in enumerate(row):
                parts += [*cell, " " * (widths[column] - _cell_width(cell) + 2)]
            self._pieces.append(paint(parts, self._colour).rstrip(" ") + "\n")

    def document(self, text: str) -> None:
        """Text in a format of its own, which a file or a pipe gets exactly."""
        ending = "\n" if text and not text.endswith("\n") else ""
        self._pieces.append((neutralise(text) if self._on_terminal else text) + ending)

    def json(self, value: object) -> None:
        self._pieces.append(as_json(value))

    def note(self, text: str) -> None:
        """A message for standard error, shown after the result."""
        self.notes.append(text)

    def path(self, path: str | Path) -> str:
        """A path that is absolute or relative to the root, as one would type it from the current folder."""
        if path not in self._paths:
            absolute, here = self.workspace.root / path, Path.cwd()
            is_below = absolute.is_relative_to(here)
            self._paths[path] = absolute.relative_to(here).as_posix() if is_below else str(absolute)
        return self._paths[path]


def write_result(text: str) -> None:
    """Write to standard output. A reader that has left, as `head` does, is no fault."""
    if sys.stdout is None:
        return
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        abandon_stdout()
        if not isinstance(error, BrokenPipeError):
            raise


def abandon_stdout() -> None:
    """Python flushes once more as it exits, and would complain then."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _on_one_line(cell: Cell) -> list[Styled]:
    parts = [part if isinstance(part, Styled) else styled(part, "") for part in _parts_of(cell)]
    return [Styled(re.sub(r"[\n\t]", " ", text), style) for text, style in parts]


def _parts_of(cell: Cell) -> list[Part]:
    return cell if isinstance(cell, list) else [cell]


def _cell_width(cell: list[Styled]) -> int:
    return display_width(paint(cell, colour=False))
