"""Masking a text that is shown while it is still being written."""

from collections.abc import Callable

_CONTEXT = 4096


class MaskedStream:
    """Passes on whole lines, since a secret may be cut anywhere. Earlier lines help to recognise one."""

    def __init__(self, mask: Callable[[str], str], show: Callable[[str], None]) -> None:
        """`mask` must keep the number of lines."""
        self._mask, self._show = mask, show
        self._earlier = ""
        self._pending: list[str] = []

    def write(self, text: str) -> None:
        lines, line_end, rest = text.rpartition("\n")
        if line_end:
            self._pending.append(lines + line_end)
            self.flush()
        self._pending.append(rest)

    def flush(self) -> None:
        text, self._pending = self._earlier + "".join(self._pending), []
        if text != self._earlier:
            self._show(self._mask(text).split("\n", self._earlier.count("\n"))[-1])
            self._earlier = text if len(text) <= _CONTEXT else text[-_CONTEXT:].partition("\n")[2]
