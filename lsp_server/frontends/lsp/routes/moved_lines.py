"""Where a line is after edits that have not been analysed yet."""

from collections.abc import Sequence
from itertools import takewhile


class MovedLines:
    """Linear in the size of the file, since an editor asks after every few keystrokes."""

    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        self._head = head = _common_length(before, after)
        tail = _common_length(before[head:][::-1], after[head:][::-1])
        self._old, self._new = before[head : len(before) - tail], after[head : len(after) - tail]

    def now(self, line: int) -> int | None:
        """Lines count from 1. None for one that is gone, or that cannot be told from its twins."""
        old, new, index = self._old, self._new, line - 1 - self._head
        if index < 0:
            return line
        if index >= len(old):
            return line + len(new) - len(old)
        twins = [at for at, text in enumerate(new) if text == old[index]]
        if len(twins) == old.count(old[index]):
            return self._head + 1 + twins[old[:index].count(old[index])]
        is_being_typed_in = len(old) == 1 and len(new) > 0
        return line if is_being_typed_in else None


def _common_length(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
