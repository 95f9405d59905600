"""Which facts about the whole program the next round of solving assumes.

Mostly those that the last round found. But where a budget runs out, more knowledge can hide what less had
shown, and the rounds go in a circle. From then on facts are only added, so the end depends on the start.
"""

from collections.abc import Hashable
from typing import Any

Facts = dict[Hashable, Any]

_FREE_ROUNDS = 8


class Assumptions:
    def __init__(self) -> None:
        self.facts: Facts = {}
        self._found: Facts = {}
        self._this_run: list[Facts] = []
        self.is_from_nothing = True
        self.only_adds = False

    def end_run(self) -> None:
        """A run that is cancelled goes on in the next, or frequent saves could keep it from ever ending."""
        self._this_run, self.is_from_nothing, self.only_adds = [], False, False

    def follow(self, found: Facts) -> bool:
        """Takes in a round. False if the run must start again from nothing, to end where a cold one does."""
        if found == self._found:
            return True
        self.only_adds |= found in self._this_run or len(self._this_run) >= _FREE_ROUNDS
        if not self.is_from_nothing and (self.only_adds or self.facts != self._found):
            return False
        self._this_run.append(found)
        self._found, self.facts = found, _united(self.facts, found) if self.only_adds else found
        return True


def _united(first: Facts, second: Facts) -> Facts:
    both = {
        key: tuple(sorted({*first[key], *value}, key=repr))
        for key, value in second.items()
        if isinstance(first.get(key), tuple)
    }
    return first | second | both
