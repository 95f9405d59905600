"""The one place where columns change units. Everything else counts code points."""

from typing import Literal

ColumnUnit = Literal["utf-8", "utf-16", "utf-32"]


def to_units(line: str, code_points: int, unit: ColumnUnit) -> int:
    """The column, in `unit`, of the character that `code_points` others precede."""
    before = line[:code_points]
    if unit == "utf-32" or before.isascii():
        return len(before)
    if unit == "utf-8":
        return len(before.encode("utf-8", "surrogatepass"))
    return len(before.encode("utf-16-le", "surrogatepass")) // 2


def to_code_points(line: str, units: int, unit: ColumnUnit) -> int:
    """The inverse of `to_units`. A column inside a character means its start; past the end, the end."""
    if unit == "utf-32" or line.isascii():
        return min(units, len(line))
    for index, character in enumerate(line):
        units -= to_units(character, 1, unit)
        if units < 0:
            return index
    return len(line)
