"""Talking to the person at the terminal, on standard error: progress, messages and questions."""

import contextlib
import os
import shutil
import sys
import threading
import time
from typing import Any

from lsp_server.contracts.errors import Cancelled, InputNeeded
from lsp_server.contracts.progress import Reporter
from lsp_server.frontends.cli.output import Part, is_terminal, paint, styled, wants_colour, write_result
from lsp_server.workspace.wording import neutralise

_QUIET_SECONDS = 0.3
_REDRAW_SECONDS = 0.1
_BAR_CELLS = 24
_ERASE_LINE = "\r\x1b[K"


def tell(*parts: Part, end: str = "\n") -> None:
    _write(paint(parts, wants_colour(sys.stderr)) + end)


def _write(text: str) -> None:
    # A closed standard error must not cost the user the result.
    with contextlib.suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(text)
        sys.stderr.flush()


class TerminalReporter(Reporter):
    def __init__(self, *, stream_as_result: bool) -> None:
        self.streamed = False
        """Whether a reply has gone to standard output."""
        self.can_ask = is_terminal(sys.stdin) and is_terminal(sys.stderr)
        self._stream_as_result = stream_as_result
        self._can_draw = is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb"
        # Work that ends at once should not flash a bar.
        self._next_draw = time.monotonic() + _QUIET_SECONDS
        self._bar_shown = False
        self._mid_reply = False
        self._said: set[str] = set()
        self._lock = threading.RLock()

    def progress(self, title: str, done: int, total: int) -> None:
        if not self._can_draw or self._mid_reply:
            return
        with self._lock:
            if done >= total:
                self._erase_bar()
            elif (now := time.monotonic()) >= self._next_draw:
                self._next_draw = now + _REDRAW_SECONDS
                filled = _BAR_CELLS * done // total
                bar = f"{neutralise(title)} {'━' * filled}{'─' * (_BAR_CELLS - filled)} {done:,}/{total:,}"
                _write(_ERASE_LINE + bar[: shutil.get_terminal_size().columns - 1])
                self._bar_shown = True

    def say(self, message: str) -> None:
        with self._lock:
            if message not in self._said:
                self._said.add(message)
                self.settle()
                tell(message)

    def stream(self, text: str) -> None:
        if not text:
            return
        with self._lock:
            self._erase_bar()
            self._mid_reply = not text.endswith("\n")
            self.streamed = self._stream_as_result
            (write_result if self._stream_as_result else _write)(neutralise(text))

    def settle(self) -> None:
        """Leave the cursor at the start of an empty line."""
        with self._lock:
            self._erase_bar()
            if self._mid_reply:
                self.stream("\n")

    def _erase_bar(self) -> None:
        if self._bar_shown:
            _write(_ERASE_LINE)
            self._bar_shown = False


def ask(question: InputNeeded) -> Any:
    """The value that the person gives the field in question."""
    *details, last_line = question.message.split("\n")
    tell(*(f"{line}\n" for line in details), styled(last_line, "bold"))
    labels = list(question.choices)
    for number, label in enumerate(labels, 1):
        tell("  ", styled(number, "cyan"), f"  {label}")
    by_answer = {label.casefold(): label for label in labels}
    by_answer |= {str(number): label for number, label in enumerate(labels, 1)}
    while True:
        tell(f"Choose 1 to {len(labels)}: " if labels else "> ", end="")
        line = sys.stdin.readline()
        if not line:
            tell()
            raise Cancelled
        answer = line.strip()
        if answer and not labels:
            return answer
        if answer.casefold() in by_answer:
            return question.choices[by_answer[answer.casefold()]]
