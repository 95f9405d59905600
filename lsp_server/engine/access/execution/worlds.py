"""The six requests that a function is run for, and how far each of them gets.

A world is one kind of caller with one kind of method. A set of worlds is a bit mask.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache

ANONYMOUS, USER, ADMINISTRATOR = 0b000011, 0b001100, 0b110000
"""A user is signed in and has no privilege. An administrator has them all."""
GET, UNSAFE = 0b010101, 0b101010
SIGNED_IN = USER | ADMINISTRATOR
EVERYONE = ANONYMOUS | SIGNED_IN
WORLDS = range(6)


class Passage(IntEnum):
    """Whether a world gets to some goal, from the worst for the caller to the best."""

    STOPPED = 0
    """For a reason that has nothing to do with who is calling."""
    ACTED = 1
    """It is stopped, after a call that may have been the work."""
    FORBIDDEN = 2
    """With a 401, a 403 or the way to the sign-in page, which so far no test of the caller explains."""
    DENIED = 3
    """Where an administrator would get there."""
    BY_SETTING = 4
    """It is denied, unless a setting switches the check off."""
    UNSURE = 5
    PASSED = 6


Passages = tuple[Passage, ...]
"""One for each world."""


@cache
def passages(passing: int, otherwise: Passage = Passage.DENIED) -> Passages:
    return tuple([Passage.PASSED if passing >> world & 1 else otherwise for world in WORLDS])


ALL_PASS = passages(EVERYONE)
ALL_STOP = passages(0, Passage.STOPPED)
ALL_ACTED = passages(0, Passage.ACTED)
ALL_FORBIDDEN = passages(0, Passage.FORBIDDEN)
UNREADABLE = passages(ADMINISTRATOR, Passage.UNSURE)


@cache
def passing(found: Passages) -> int:
    """The worlds that may get there."""
    return sum(1 << n for n in WORLDS if found[n] > Passage.DENIED)


def then(first: Passage, second: Passage) -> Passage:
    """Of one check after another."""
    return first if first <= Passage.DENIED else min(first, second)


@cache
def both(first: Passages, second: Passages) -> Passages:
    return tuple(map(then, first, second))


def either(alternatives: Iterable[Passages]) -> Passages:
    return tuple(map(max, ALL_STOP, *alternatives))


def chosen_by_setting(alternatives: Sequence[Passages]) -> Passages:
    return tuple([switched(min(found), max(found)) for found in zip(*alternatives, strict=True)])


def switched(worse: Passage, better: Passage) -> Passage:
    """Where a setting chooses between the two. One that stops everybody is no check of the caller."""
    return better if worse < Passage.DENIED or better is Passage.DENIED else max(worse, Passage.BY_SETTING)


@cache
def best(found: Passages, worlds: int) -> Passage:
    return max((found[n] for n in WORLDS if worlds >> n & 1), default=Passage.STOPPED)


def administrator_for(world: int) -> int:
    """The administrator's world with the same method."""
    return 4 + world % 2


def tells_callers_apart(worlds: int) -> bool:
    return not (worlds & 3 == worlds >> 2 & 3 == worlds >> 4)
