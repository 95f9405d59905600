"""Remembered answers that know what they were computed from.

After an input changes, each answer that might depend on it asks its old questions again, in their
old order, and is recomputed only if one comes out differently. Within a cycle every member gets
`CYCLE` for every other, whichever was asked first. So no answer depends on the order of the
questions or on earlier edits: the result always equals a cold run's.
"""

from collections.abc import Callable, Hashable
from typing import Any, Concatenate, Final, Generic, ParamSpec, Protocol, TypeVar, cast

from msgspec import Struct

CYCLE: Final = object()

_Key = tuple[Callable[..., Any], tuple[Any, ...]]
"""What computes the answer, and its arguments."""

_FRESH, _SUSPECT, _STALE, _OPEN = "fresh", "suspect", "stale", "open"
_FEW_READERS = 16


class _Node(Struct, eq=False):
    """There are about as many as lines of code, so tuples stand in for a dict and a set."""

    key: _Key
    value: Any = None
    state: str = _STALE
    reads: "tuple[_Node, ...]" = ()
    seen: tuple[Any, ...] = ()
    """What each of `reads` gave."""
    readers: "tuple[_Node, ...] | set[_Node]" = ()
    low: int = 0
    pinned: bool = False


class _Version(Struct, eq=False):
    value: Any
    reads: tuple[_Node, ...]
    seen: tuple[Any, ...]


class History:
    """The former answers of one query, for when its inputs go through much the same changes again."""

    def __init__(self, query: Callable[..., object], on_reuse: Callable[[tuple[Any, ...]], None]) -> None:
        self.compute = query.__dict__["compute"]
        self.on_reuse = on_reuse
        self._older: dict[_Key, list[_Version]] = {}
        self._newer: dict[_Key, list[_Version]] = {}

    def age(self) -> None:
        """Forget what has not been of use since the last call."""
        self._older, self._newer = self._newer, {}

    def clear(self) -> None:
        self._older, self._newer = {}, {}

    def note(self, node: _Node) -> None:
        versions = self._newer.setdefault(node.key, [])
        if not any(version.value is node.value for version in versions):
            versions.append(_Version(node.value, node.reads, node.seen))

    def others(self, node: _Node) -> list[_Version]:
        versions = (*self._older.get(node.key, ()), *self._newer.get(node.key, ()))
        return [version for version in versions if version.value is not node.value]


class Memo:
    __slots__ = ("_maybe_unused", "_open", "_owner", "current", "disturbances", "history", "nodes", "reading")

    def __init__(self, owner: object) -> None:
        self._owner = owner
        self.nodes: dict[_Key, _Node] = {}
        self.current: _Node | None = None
        """The answer that is being worked out."""
        self.reading: dict[_Node, Any] | None = None
        """What it has read so far."""
        self._open: list[_Node] = []
        self._maybe_unused: list[_Node] = []
        self.disturbances = 0
        """Rises whenever an answer falls under suspicion."""
        self.history: History | None = None

    def touch(self, key: _Key) -> None:
        """Say that an input, which is an answer that asks nothing, may have changed."""
        node = self.nodes.get(key)
        if node is None or node.state is not _FRESH:
            return
        before, node.value = node.value, key[0](self._owner, *key[1])
        pending = [] if before == node.value else [node]
        while pending:
            for reader in pending.pop().readers:
                if reader.state is _FRESH:
                    reader.state = _SUSPECT
                    self.disturbances += 1
                    pending.append(reader)
                    self._maybe_unused.append(reader)

    def sweep(self) -> None:
        """Forget the answers that are outdated or that nothing reads any more."""
        while self._maybe_unused:
            node = self._maybe_unused.pop()
            in_use = node.state is _FRESH and (node.pinned or node.readers)
            if not in_use and self.nodes.get(node.key) is node:
                del self.nodes[node.key]
                self._forget_reads(node)
                node.value, node.state = None, _STALE  # `Answers` or a history may still hold the node.

    def settle(self, node: _Node) -> Any:
        """The answer of a node that is not fresh, or `CYCLE`."""
        caller, state = self.current, node.state
        if state is not _OPEN:
            unfinished = self._open
            position = node.low = len(unfinished)
            unfinished.append(node)
            node.state, self.current = _OPEN, node
            try:
                if not (state is _SUSPECT and self._still_holds(node)):
                    self._renew(node, state)
            except BaseException:
                for member in unfinished[position:]:
                    member.state = _STALE
                self._maybe_unused += unfinished[position:]
                del unfinished[position:]
                raise
            finally:
                self.current = caller
            if node.low == position:
                while (member := unfinished.pop()) is not node:
                    member.state = _FRESH
                node.state = _FRESH
                return node.value
        # Still open, so by Tarjan's rule it shares a cycle with its caller.
        assert caller is not None
        caller.low = min(caller.low, node.low)
        return CYCLE

    def _still_holds(self, node: _Node) -> bool:
        """It stops at the first difference, so it asks nothing that computing the answer would not."""
        for read, before in zip(node.reads, node.seen, strict=True):
            value = read.value if read.state is _FRESH else self.settle(read)
            if value is not before and value != before:
                return False
        return True

    def _renew(self, node: _Node, state: str) -> None:
        compute, arguments = node.key
        history = self.history if self.history and self.history.compute is compute else None
        if history and state is _SUSPECT:
            history.note(node)
        if node.reads:
            self._forget_reads(node)
        outer = self.reading
        reading = self.reading = {}
        try:
            if not (history and self._reuses(node, history, reading)):
                node.value = compute(self._owner, *arguments)
        finally:
            self.reading = outer
            if reading:
                node.reads, node.seen = tuple(reading), tuple(reading.values())
                for read in reading:
                    readers = read.readers
                    if isinstance(readers, set):
                        readers.add(node)
                    else:
                        read.readers = (*readers, node) if len(readers) < _FEW_READERS else {*readers, node}
        if history:
            history.note(node)

    def _reuses(self, node: _Node, history: History, reading: dict[_Node, Any]) -> bool:
        for version in history.others(node):
            for read, before in zip(version.reads, version.seen, strict=True):
                if read.state is not _FRESH:
                    # It may have been swept since, and another have taken its place.
                    read = self.nodes.get(read.key) or self.nodes.setdefault(read.key, _Node(read.key))
                value = reading[read] = read.value if read.state is _FRESH else self.settle(read)
                if value is not before and value != before:
                    break
            else:
                node.value = version.value
                history.on_reuse(node.key[1])
                return True
        return False

    def _forget_reads(self, node: _Node) -> None:
        for read in node.reads:
            readers = read.readers
            if isinstance(readers, set):
                readers.discard(node)
            else:
                read.readers = tuple([reader for reader in readers if reader is not node])
            if not read.readers:
                self._maybe_unused.append(read)
        node.reads = node.seen = ()


class HasMemo(Protocol):
    memo: Memo


_Owner = TypeVar("_Owner", bound=HasMemo)
_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")
_Query = Callable[Concatenate[_Owner, _Arguments], _Answer]


def remembered(
    on_cycle: object = None, *, persistent: bool = False
) -> Callable[[_Query[_Owner, _Arguments, _Answer]], _Query[_Owner, _Arguments, _Answer]]:
    """Make a function of hashable, positional arguments a query. It may read only other queries.

    A `persistent` answer is kept on disk. Its arguments and its value hold only plain built-in values, and
    the engine's own Structs, NamedTuples, dataclasses and enums, which must compare by value. Of the options
    it may depend on `mode`, `source_roots`, `untrusted_local_input` and the models, and on no other.
    """

    def wrap(compute: _Query[_Owner, _Arguments, _Answer]) -> _Query[_Owner, _Arguments, _Answer]:
        # A large program asks half a million times, so a known answer costs no further call.
        def ask(owner: _Owner, /, *arguments: Any) -> Any:
            memo, key = owner.memo, (compute, arguments)
            node = memo.nodes.get(key)
            if node is None:
                node = memo.nodes[key] = _Node(key)
            value = node.value if node.state is _FRESH else memo.settle(node)
            if (reading := memo.reading) is None:
                node.pinned = True
            else:
                reading[node] = value
            return on_cycle if value is CYCLE else value

        ask.__dict__.update(compute=compute, persistent=persistent)
        return cast("_Query[_Owner, _Arguments, _Answer]", ask)

    return wrap


class Answers(Generic[_Answer]):
    """Asks one query about many things, run after run, at a third of the cost. Not for use in a query."""

    def __init__(self, owner: HasMemo, query: Callable[..., _Answer], *other_arguments: object) -> None:
        self._owner, self._query, self._others = owner, query, other_arguments
        self._nodes: dict[Hashable, _Node] = {}

    def __call__(self, first_argument: Hashable) -> _Answer:
        node = self._nodes.get(first_argument)
        if node is not None and node.state is _FRESH:
            answer: _Answer = node.value
            return answer
        arguments = (first_argument, *self._others)
        answer = self._query(self._owner, *arguments)
        self._nodes[first_argument] = self._owner.memo.nodes[self._query.__dict__["compute"], arguments]
        return answer


def touch(owner: HasMemo, query: Callable[..., object], *arguments: object) -> None:
    owner.memo.touch((query.__dict__["compute"], arguments))


def is_known(owner: HasMemo, query: Callable[..., object], *arguments: object) -> bool:
    return (query.__dict__["compute"], arguments) in owner.memo.nodes


def peek(owner: HasMemo, query: Callable[..., _Answer], *arguments: object) -> _Answer:
    """An answer that an up-to-date answer has read. Looking does not keep it from being forgotten."""
    answer: _Answer = owner.memo.nodes[query.__dict__["compute"], arguments].value
    return answer
