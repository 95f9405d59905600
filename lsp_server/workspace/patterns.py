"""Patterns in the syntax of .gitignore, from a repository that may be hostile."""

import re
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Matching backtracks: its time grows as the length of a path to the power of these.
MAX_STARS_IN_A_NAME = 4
MAX_STARS = 6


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


def _compiled(patterns: list[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return GitIgnoreSpec.from_lines(patterns)
