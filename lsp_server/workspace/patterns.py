"""Patterns in the syntax of .gitignore, from a repository that may be hostile."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from lsp_server.contracts.errors import ClaimantError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Matching backtracks: its time grows as the length of a path to the power of these.
MAX_STARS_IN_A_NAME = 4
MAX_STARS = 6

# A comment, which no setting may hold.
_NEXT_LIST = "#"


def pattern_problem(pattern: str) -> str | None:
    """Why the pattern cannot be used, if it cannot."""
    stars = [len(re.findall(r"\*+", name)) for name in pattern.split("/")]
    if max(stars) > MAX_STARS_IN_A_NAME or sum(stars) > MAX_STARS:
        return f"has more than {MAX_STARS_IN_A_NAME} wildcards in one name, or {MAX_STARS} in all"
    try:
        _compiled([pattern])
    except (ValueError, re.error):
        return "is not a .gitignore pattern"
    return None


def usable_patterns(patterns: Iterable[str]) -> "GitIgnoreSpec":
    """As git does, this passes over the lines that it cannot use."""
    return _compiled([pattern for pattern in patterns if not pattern_problem(pattern)])


def added_up(*lists: Sequence[str]) -> list[str]:
    """Several owners' patterns as one value, from which `separate_lists` gives each owner's back."""
    owners = dict.fromkeys(own for patterns in lists for own in separate_lists(patterns))
    return [pattern for own in owners for pattern in (_NEXT_LIST, *own)][1:]


def separate_lists(patterns: Sequence[str]) -> list[tuple[str, ...]]:
    return [tuple(own) for is_break, own in groupby(patterns, _NEXT_LIST.__eq__) if not is_break]


def _compiled(patterns: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return GitIgnoreSpec.from_lines(patterns)


@lru_cache(maxsize=256)
def path_matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    try:
        return lru_cache(maxsize=None)(GitIgnoreSpec.from_lines(patterns).match_file)
    except ValueError as error:
        raise ClaimantError(
            f"`overrides` has a wrong path pattern: {error}.", "Write it as in .gitignore.", field="overrides"
        ) from error
