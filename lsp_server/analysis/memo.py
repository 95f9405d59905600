"""Remembered answers that know what they were computed from.

After an input changes, each answer that might depend on it asks its old questions again, in their
old order, and is recomputed only if one comes out differently. Within a cycle every member gets
`CYCLE` for every other, whichever was asked first. So no answer depends on the order of the
questions or on earlier edits: the result always equals a cold run's.
"""

from collections.abc import Callable
from typing import Any, Concatenate, Final, ParamSpec, Protocol, TypeVar, cast

CYCLE: Final = object()

_Key = tuple[Any, ...]


_FRESH, _SUSPECT, _STALE, _OPEN = "fresh", "suspect", "stale", "open"


class _Node:
    __slots__ = ("key", "low", "pinned", "readers", "reads", "state", "value")

    def __init__(self, key: _Key) -> None:
        self.key = key
        self.value: Any = None
        self.state = _STALE
        self.reads: dict[_Node, Any] = {}
        self.readers: set[_Node] = set()
        self.low = 0
        self.pinned = False


class Memo:
    def __init__(self, owner: object) -> None:
        self._owner = owner
        self._nodes: dict[_Key, _Node] = {}
        self._open: list[_Node] = []
        self._current: _Node | None = None
        self._maybe_unused: list[_Node] = []
        self.disturbances = 0
        """Rises whenever an answer falls under suspicion."""

    def get(self, key: _Key) -> Any:
        """The answer of `key[0](owner, *key[1:])`, or `CYCLE`."""
        node = self._nodes.get(key)
        if node is None:
            node = self._nodes[key] = _Node(key)
        value = node.value if node.state == _FRESH else self._settle(node)
        if (reader := self._current) is None:
            node.pinned = True
        else:
            reader.reads[node] = value
            node.readers.add(reader)
        return value

    def peek(self, key: _Key) -> Any:
        """An answer that an up-to-date answer has read. Looking does not keep it from being forgotten."""
        return self._nodes[key].value

    def touch(self, key: _Key) -> None:
        """Say that an input, which is an answer that asks nothing, may have changed."""
        node = self._nodes.get(key)
        if node is None or node.state != _FRESH:
            return
        before, node.value = node.value, key[0](self._owner, *key[1:])
        pending = [] if before == node.value else [node]
        while pending:
            for reader in pending.pop().readers:
                if reader.state == _FRESH:
                    reader.state = _SUSPECT
                    self.disturbances += 1
                    pending.append(reader)
                    self._maybe_unused.append(reader)

    def sweep(self) -> None:
        """Forget the answers that are outdated or that nothing reads any more."""
        while self._maybe_unused:
            node = self._maybe_unused.pop()
            in_use = node.state == _FRESH and (node.pinned or node.readers)
            if not in_use and self._nodes.get(node.key) is node:
                del self._nodes[node.key]
                self._forget_reads(node)

    def _settle(self, node: _Node) -> Any:
        caller = self._current
        if node.state != _OPEN:
            position = node.low = len(self._open)
            suspect, node.state = node.state == _SUSPECT, _OPEN
            self._open.append(node)
            self._current = node
            try:
                if not (suspect and self._still_holds(node)):
                    self._forget_reads(node)
                    node.value = node.key[0](self._owner, *node.key[1:])
            except BaseException:
                self._close(position, _STALE)
                raise
            finally:
                self._current = caller
            if node.low == position:
                self._close(position, _FRESH)
                return node.value
        # Still open, so by Tarjan's rule it shares a cycle with its caller.
        assert caller is not None
        caller.low = min(caller.low, node.low)
        return CYCLE

    def _still_holds(self, node: _Node) -> bool:
        for read, seen in node.reads.items():
            value = read.value if read.state == _FRESH else self._settle(read)
            if value is not seen and value != seen:
                return False
        return True

    def _close(self, position: int, state: str) -> None:
        for member in self._open[position:]:
            member.state = state
        if state == _STALE:
            self._maybe_unused += self._open[position:]
        del self._open[position:]

    def _forget_reads(self, node: _Node) -> None:
        for read in node.reads:
            read.readers.discard(node)
            if not read.readers:
                self._maybe_unused.append(read)
        node.reads = {}


class HasMemo(Protocol):
    memo: Memo


_Owner = TypeVar("_Owner", bound=HasMemo)
_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")
_Query = Callable[Concatenate[_Owner, _Arguments], _Answer]


def remembered(
    on_cycle: object = None,
) -> Callable[[_Query[_Owner, _Arguments, _Answer]], _Query[_Owner, _Arguments, _Answer]]:
    """Make a function of hashable, positional arguments a query. It may read only other queries."""

    def wrap(compute: _Query[_Owner, _Arguments, _Answer]) -> _Query[_Owner, _Arguments, _Answer]:
        def ask(owner: _Owner, /, *arguments: Any) -> Any:
            value = owner.memo.get((compute, *arguments))
            return on_cycle if value is CYCLE else value

        ask.__dict__["compute"] = compute
        return cast("_Query[_Owner, _Arguments, _Answer]", ask)

    return wrap


def touch(owner: HasMemo, query: Callable[..., object], *arguments: object) -> None:
    owner.memo.touch((query.__dict__["compute"], *arguments))


def peek(owner: HasMemo, query: Callable[..., _Answer], *arguments: object) -> _Answer:
    return cast(_Answer, owner.memo.peek((query.__dict__["compute"], *arguments)))
