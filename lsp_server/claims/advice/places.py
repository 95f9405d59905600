"""Where each value stands in the text of a JSON document."""

import json
import re
from collections.abc import Sequence

JsonPath = Sequence[str | int]

_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class Places:
    def __init__(self, text: str) -> None:
        """`text` must be valid JSON."""
        self._text = text
        self._members: dict[int, dict[str | int, tuple[int, int]]] = {}

    def span(self, path: JsonPath) -> tuple[int, int]:
        """The offsets of the value at `path`, or of the nearest value above it that exists."""
        span = (self._skip(0), len(self._text.rstrip()))
        for step in path:
            if span[0] not in self._members:
                self._members[span[0]] = self._members_at(span[0])
            if step not in self._members[span[0]]:
                break
            span = self._members[span[0]][step]
        return span

    def _members_at(self, start: int) -> dict[str | int, tuple[int, int]]:
        members: dict[str | int, tuple[int, int]] = {}
        opening, position = self._text[start], self._skip(start + 1)
        while opening in "[{" and self._text[position] not in "]}":
            name: str | int = len(members)
            if opening == "{":
                name, end = _DECODER.raw_decode(self._text, position)
                position = self._skip(end)
            _, end = _DECODER.raw_decode(self._text, position)
            members[name] = (position, end)
            position = self._skip(end)
        return members

    def _skip(self, position: int) -> int:
        gap = _BETWEEN_VALUES.match(self._text, position)
        return gap.end() if gap else position
