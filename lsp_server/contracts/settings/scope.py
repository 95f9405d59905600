"""Marks for the settings that a repository may not choose by itself."""

from enum import Enum, auto


class Scope(Enum):
    NEEDS_TRUST = auto()
    """Names a program, an endpoint or a place outside the workspace."""

    USER_ONLY = auto()
    """Read from the user's own file alone."""
