"""Finding the JSON in what a model wrote, which may be wrapped in prose or cut short."""

import json
import re
from dataclasses import dataclass
from typing import Any

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_MOST_LISTS_TRIED = 20
# Models put raw line ends in strings when they quote code.
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Listed:
    items: list[Any]
    is_whole: bool
    """False where the list breaks off; `items` are then those before the break."""


def list_under(key: str, text: str) -> Listed | None:
    """The list after `"key":`. Of several, the last with items counts: a model may first echo the format."""
    text = _THINKING.sub("", text)
    starts = [found.end() for found in re.finditer(rf'(?<!\\)"{re.escape(key)}"\s*:\s*\[', text)]
    lists = [_read_list(text, start) for start in starts[-_MOST_LISTS_TRIED:]]
    return next((listed for listed in reversed(lists) if listed.items), lists[-1] if lists else None)


def _read_list(text: str, position: int) -> Listed:
    items: list[Any] = []
    while True:
        gap = _BETWEEN_ITEMS.match(text, position)
        position = gap.end() if gap else position
        if text.startswith("]", position):
            return Listed(items, is_whole=True)
        try:
            item, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError):
            return Listed(items, is_whole=False)
        items.append(item)
