"""What follows from conditions alone, with no context at hand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Literal

from lsp_server.claims.advice.matcher import as_list, equal, holds, is_among
from lsp_server.claims.advice.policy import Condition

When = Mapping[str, Condition]
Shape = Literal["single", "list", "unknown"]
ShapeOf = Callable[[str], Shape]
"""Whether a `when` key reads one value or a list, which decides what a list condition means."""

_MOST_CASES = 256


def implies(narrow: When, broad: When, shape_of: ShapeOf) -> bool:
    """Whether `broad` holds in every context where `narrow` does."""
    return all(key in narrow and _implies(narrow[key], broad[key], shape_of(key)) for key in broad)


def can_both_hold(one: When, other: When, shape_of: ShapeOf) -> bool:
    """A key of unknown shape is taken to read one value, so that a doubt raises no alarm."""
    return all(_agree(one[key], other[key], shape_of(key)) for key in one.keys() & other.keys())


def covering(when: When, earlier: Sequence[When], shape_of: ShapeOf) -> list[int]:
    """The earlier conditions that, between them, hold wherever `when` does; none if they do not."""
    relevant = [(index, other) for index, other in enumerate(earlier) if other.keys() <= when.keys()]
    cases = list(islice(_cases(when, shape_of), _MOST_CASES + 1))
    found = set()
    for case in cases if len(cases) <= _MOST_CASES else [when]:
        index = next((index for index, other in relevant if implies(case, other, shape_of)), None)
        if index is None:
            return []
        found.add(index)
    return sorted(found)


def _cases(when: When, shape_of: ShapeOf) -> Iterator[When]:
    """`when`, split at each "one of"."""
    options = [
        condition if isinstance(condition, list) and shape_of(key) == "single" else [condition]
        for key, condition in when.items()
    ]
    return (dict(zip(when, case, strict=True)) for case in product(*options))


def _implies(narrow: Condition, broad: Condition, shape: Shape) -> bool:
    if isinstance(narrow, dict) or isinstance(broad, dict):
        return isinstance(narrow, dict) and isinstance(broad, dict) and holds(broad, narrow)
    as_one_of, as_all_present = holds(narrow, as_list(broad)), holds(broad, as_list(narrow))
    return (as_one_of or shape == "list") and (as_all_present or shape == "single")


def _agree(one: Condition, other: Condition, shape: Shape) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return all(equal(one[key], other[key]) for key in one.keys() & other.keys())
    if isinstance(one, dict) or isinstance(other, dict):
        return False
    return shape == "list" or any(is_among(value, as_list(other)) for value in as_list(one))
