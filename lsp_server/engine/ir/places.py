"""Where a function's instructions stand. They are packed, as lists take four times the memory."""

from array import array
from collections.abc import Sequence

Places = bytes
"""Four numbers for each instruction: line, column, end line, end column."""


def packed(numbers: list[int]) -> Places:
    return array("i", numbers).tobytes()


def place_of(places: Places, index: int) -> list[int]:
    return memoryview(places).cast("i")[4 * index : 4 * index + 4].tolist()


def lines_of(places: Places) -> tuple[Sequence[int], Sequence[int]]:
    """The instructions' first lines, and their last."""
    numbers = array("i", places)
    return numbers[::4], numbers[2::4]


def shifted(places: Places, lines: int) -> Places:
    if not lines:
        return places
    numbers = array("i", places).tolist()
    numbers[::2] = [number + lines for number in numbers[::2]]
    return packed(numbers)
