"""Slots: the places whose data a summary takes as given, each named by an access path."""

from collections.abc import Hashable
from typing import Final, TypeVar

from msgspec import Struct

from lsp_server.engine.resolve.symbols import Unit

MAX_PATH_LENGTH = 4

# Besides attributes, keys and positions, these are steps of an access path.
ANY_KEY: Final = ("any",)
ITERATED: Final = ("iterated",)
"""An element of a sequence, or a key of a mapping."""
KEYS: Final = ("keys",)
"""A mapping's keys are a part of their own, so that checking each of them clears none of its values."""
SAME_KEY: Final = ("same",)
"""In a copy of a mapping: whichever key the copy is asked for."""
OTHER_KEYS: Final = ("other",)
"""As `SAME_KEY`, for the keys that are not known."""
MERGED: Final = "<merged>"
"""Starts the path of a place that only joins the data of many origins inside one function."""
ENTERED: Final = "<entered>"
"""Starts the path of a place that stands for an argument of a recursive call."""
RETURNED: Final = "<returned>"
"""What a method gives to the calls that may mean it. Their arguments are under their positions."""
WILDCARDS: Final = frozenset((ANY_KEY, ITERATED, KEYS, SAME_KEY))


class Parameter(Struct, frozen=True, gc=False, cache_hash=True):
    position: int
    """The closure's cells follow the parameters."""
    path: tuple[Hashable, ...] = ()

    def at(self, path: tuple[Hashable, ...]) -> "Parameter":
        return Parameter(self.position, path)


class Storage(Struct, frozen=True, gc=False, cache_hash=True):
    """A place that outlives a call: in the variables of a module, class or closure, or in any instance."""

    owner: Unit
    of_instances: bool
    path: tuple[Hashable, ...] = ()

    def at(self, path: tuple[Hashable, ...]) -> "Storage":
        return Storage(self.owner, self.of_instances, path)


Slot = Parameter | Storage
_Slot = TypeVar("_Slot", bound=Slot)


def inside(slot: _Slot, key: Hashable) -> _Slot:
    return slot.at((*slot.path, key))  # type: ignore[return-value]


def overlaps(stored: Storage, read: Storage, *, is_deep: bool) -> bool:
    """Whether reading one path of an owner gives what was stored at another."""
    if len(stored.path) > len(read.path) and not is_deep:
        return False
    return all(
        one == other or one in WILDCARDS or other in WILDCARDS
        for one, other in zip(stored.path, read.path, strict=False)
    )


def named_place(name: str) -> Storage:
    """A store outside the workspace's own variables, such as the session."""
    return Storage(Unit("", name), False)


def table_place(table: str) -> Storage:
    return named_place(f"table {table}")


def folder_place(folder: str) -> Storage:
    return named_place(f"folder {folder}")
