"""Keeping one run's values for the next, so that a save pays only for what it changed."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

_Value = TypeVar("_Value")


class RunCache:
    """Forgets what two runs in a row have not asked for, so that it never grows."""

    def __init__(self) -> None:
        self._runs: list[dict[Hashable, tuple[Any, object]]] = [{}, {}, {}]

    def next_run(self) -> None:
        self._runs = [{}, *self._runs[:2]]

    def get(self, key: Hashable, grounds: object, make: Callable[[], _Value]) -> _Value:
        """The value last made under this key, if its grounds are equal to these. Else a new one."""
        for run in self._runs:
            known = run.get(key)
            if known is not None and (known[0] is grounds or known[0] == grounds):
                break
        else:
            known = (grounds, make())
        self._runs[0][key] = known
        return cast(_Value, known[1])
