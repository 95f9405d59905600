"""Remembered answers that know what they were computed from.

After an input changes, each answer that might depend on it asks its old questions again, in their
old order, and is recomputed only if one comes out differently. Within a cycle every member gets
`CYCLE` for every other, whichever was asked first. So no answer depends on the order of the
questions or on earlier edits: the result always equals a cold run's.

Behind the nodes in memory lie the `Records` that an earlier process stored. A persistent query gets its
node from its record, and then depends on nothing but that the record holds.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import update_wrapper
from typing import Any, Concatenate, Final, Generic, ParamSpec, Protocol, TypeVar, cast

from msgspec import Struct

from lsp_server.engine.ir.pickling import Unreadable, own_global
from lsp_server.engine.ir.records import NONE, Arguments, Record, Records

CYCLE: Final = object()
_UNDECODED: Final = object()

FRESH, _SUSPECT, _STALE, _OPEN = "fresh", "suspect", "stale", "open"
_VERIFIED = "verified"
"""Its record holds, and nobody has needed the value yet."""
_FEW_READERS = 16


class Query(Struct, eq=False):
    compute: Callable[..., Any]
    name: str
    is_persistent: bool = False
    is_input: bool = False


Input = tuple[Callable[..., object], *Arguments]
"""A `tracked_input`, followed by its arguments."""
_Key = tuple[Query, Arguments]
_queries: dict[str, Query] = {}
_FAILURE = Query(object, "failure", is_input=True)


class Node(Struct, eq=False):
    """There are about as many as lines of code, so tuples stand in for a dict and a set."""

    key: _Key
    value: Any = None
    state: str = _STALE
    reads: "tuple[Node, ...]" = ()
    seen: tuple[Any, ...] = ()
    """What each of `reads` gave."""
    readers: "tuple[Node, ...] | set[Node]" = ()
    low: int = 0
    pinned: bool = False
    record: int = NONE
    unstorable_cycle: "list[Node] | None" = None
    """The members of its cycle, unless all are persistent. The others are computed anew by a later process,
    and would get a stored value from this one where they must get `CYCLE`."""


class Memo:
    __slots__ = (
        "_compared",
        "_failure",
        "_maybe_unused",
        "_open",
        "_owner",
        "current",
        "nodes",
        "reading",
        "recorded",
        "records",
    )

    def __init__(self, owner: object) -> None:
        self._owner = owner
        self.nodes: dict[_Key, Node] = {}
        self.current: Node | None = None
        """The answer that is being worked out."""
        self.reading: dict[Node, Any] | None = None
        """What it has read so far."""
        self._open: list[Node] = []
        self._maybe_unused: list[Node] = []
        self._compared: dict[Node, tuple[Any, Any, bool]] = {}
        self.records = Records()
        self.recorded: dict[int, Node] = {}
        """The nodes that have a record, by its number."""
        self._failure = Node((_FAILURE, ()), state=FRESH, pinned=True)
        """Read by whoever catches another query's exception, in place of the unknown cause."""

    def restore(self, records: Records) -> None:
        """The inputs must be as they were when the records were made. The memo must have none yet."""
        assert not self.records.graph
        self.records = records
        self._retry_failures()

    def forget_recorded(self, inputs: Iterable[Input]) -> None:
        """Count these inputs as changed since the records were made."""
        numbers = {self.records.find(_query_of(ask).name, tuple(arguments)) for ask, *arguments in inputs}
        self._mark_suspect([], numbers - {NONE})

    @contextmanager
    def changing(self, inputs: Iterable[Input]) -> Iterator[None]:
        """Surrounds a change to what these inputs give."""
        watched: list[tuple[_Key, Node | None, int, Any]] = []
        for ask, *rest in inputs if self.nodes or self.records.graph else ():
            key = query, arguments = _query_of(ask), tuple(rest)
            assert query.is_input
            node, number = self.nodes.get(key), self.records.find(query.name, arguments)
            if node is not None and node.state is FRESH:
                watched.append((key, node, number, node.value))
            elif number != NONE and number not in self.records.suspect:
                watched.append((key, None, number, query.compute(self._owner, *arguments)))
        yield
        nodes, numbers = [], set()
        for (query, arguments), node, number, before in watched:
            value = query.compute(self._owner, *arguments)
            if node is not None:
                node.value = value
            if value != before:
                nodes += [node] if node is not None else []
                numbers.add(number)
        self._mark_suspect(nodes, numbers - {NONE})

    def sweep(self) -> None:
        """Between runs: forget the answers that are outdated or that nothing reads any more."""
        self._compared.clear()
        while self._maybe_unused:
            node = self._maybe_unused.pop()
            is_wanted = node.pinned or node.readers or node.record != NONE
            if not (is_wanted and node.state in (FRESH, _VERIFIED)) and self.nodes.get(node.key) is node:
                del self.nodes[node.key]
                self.recorded.pop(node.record, None)
                self._forget_reads(node)
                # `Answers` may still hold the node.
                node.value, node.state, node.record = None, _STALE, NONE
        self._retry_failures()

    def _retry_failures(self) -> None:
        self._failure.value = object()
        self._mark_suspect([self._failure], {self.records.find(_FAILURE.name, ())} - {NONE})

    def _mark_suspect(self, changed: list[Node], numbers: set[int]) -> None:
        """All that depends on these inputs, in memory and in the records."""
        pending, marked = changed, self._maybe_unused
        while pending or numbers:
            while pending:
                for reader in pending.pop().readers:
                    if reader.state is FRESH:
                        reader.state = _SUSPECT
                        pending.append(reader)
                        marked.append(reader)
                        if reader.record != NONE:
                            numbers.add(reader.record)
            if numbers:
                for node in map(self.recorded.get, self.records.mark_suspect(numbers)):
                    if node is not None and node.state in (FRESH, _VERIFIED):
                        node.state = _SUSPECT
                        pending.append(node)
                        marked.append(node)
                numbers = set()

    def settle(self, node: Node, needs_value: bool = True) -> Any:
        """The answer of a node that is not fresh, or `CYCLE`."""
        caller, state = self.current, node.state
        if state is not _OPEN:
            node.unstorable_cycle = None
            if node.key[0].is_persistent and self.has_valid_record(node):
                return self._decoded(node)
            unfinished = self._open
            position = node.low = len(unfinished)
            unfinished.append(node)
            node.state, self.current = _OPEN, node
            try:
                if state is _SUSPECT and node.reads:
                    holds = self._still_holds(node)
                else:
                    holds = node.record != NONE and self._verifies_record(node)
                if not holds:
                    self._renew(node)
                if node.low == position and unfinished[-1] is not node:
                    self._note_cycle(unfinished[position:])
            except BaseException:
                for member in unfinished[position:]:
                    member.state = _STALE
                self._maybe_unused += unfinished[position:]
                del unfinished[position:]
                if self.reading is not None:
                    self.reading[self._failure] = self._failure.value
                raise
            finally:
                self.current = caller
            if node.low == position:
                while len(unfinished) > position:
                    member = unfinished.pop()
                    if member.value is _UNDECODED:
                        member.state = _VERIFIED
                        self.records.suspect.discard(member.record)
                    else:
                        member.state = FRESH
                return self._decoded(node) if node.value is _UNDECODED and needs_value else node.value
        # Still open, so by Tarjan's rule it shares a cycle with its caller.
        assert caller is not None
        caller.low = min(caller.low, node.low)
        return CYCLE

    def _note_cycle(self, members: list[Node]) -> None:
        if not all(member.key[0].is_persistent for member in members):
            for member in members:
                member.unstorable_cycle = members
                # Its record knows only a cycle of persistent answers, and so must not stand for it.
                if member.value is _UNDECODED:
                    self.current = member
                    self._renew(member)

    def has_valid_record(self, node: Node) -> bool:
        if node.record == NONE:
            query, arguments = node.key
            node.record = self.records.find(query.name, arguments)
            if node.record == NONE:
                return False
            self.recorded[node.record] = node
        return node.record not in self.records.suspect

    def _decoded(self, node: Node) -> Any:
        node.value, node.state = self.records.value(node.record), FRESH
        if node.reads:
            self._forget_reads(node)
        return node.value

    def _verifies_record(self, node: Node) -> bool:
        if holds := self._record_holds(self.records.graph[node.record]):
            self._forget_reads(node)
            node.value = _UNDECODED
        return holds

    def _record_holds(self, record: Record) -> bool:
        """As `_still_holds`. What has no key cannot be computed, so it holds only if all its reads do."""
        graph, suspect = self.records.graph, self.records.suspect
        for number in record.reads:
            if number in record.gave_cycle:
                if number not in suspect or self._recorded_answer(number)[1] is not CYCLE:
                    return False
            elif number not in suspect:
                continue
            elif (read := graph[number]).values != NONE:
                node, value = self._recorded_answer(number)
                if value is CYCLE or node.unstorable_cycle:
                    return False
                if value is not _UNDECODED and value != self.records.value(number):
                    return False
            elif read.keys == NONE and not read.is_cycle and self._record_holds(read):
                suspect.discard(number)
            else:
                return False
        return True

    def _recorded_answer(self, number: int) -> tuple[Node, Any]:
        node = self.recorded.get(number)
        if node is None:
            name, arguments = self.records.key(number)
            key = _named(name), arguments
            node = self.recorded[number] = self.nodes.setdefault(key, Node(key))
            node.record = number
        return node, node.value if node.state is FRESH else self.settle(node, needs_value=False)

    def _still_holds(self, node: Node) -> bool:
        """It stops at the first difference, so it asks nothing that computing the answer would not."""
        renewed = {}
        for read, before in zip(node.reads, node.seen, strict=True):
            value = read.value if read.state is FRESH else self.settle(read)
            if value is not before:
                if not self._is_unchanged(read, before, value):
                    return False
                renewed[read] = value
        if renewed:
            # The next check then finds the very same objects.
            node.seen = tuple(map(renewed.get, node.reads, node.seen))
        return True

    def _is_unchanged(self, read: Node, before: Any, value: Any) -> bool:
        """A large answer may have hundreds of readers, which would each compare it."""
        last = self._compared.get(read)
        if last is None or last[0] is not before or last[1] is not value:
            last = self._compared[read] = before, value, value == before
        return last[2]

    def _renew(self, node: Node) -> None:
        query, arguments = node.key
        if node.reads:
            self._forget_reads(node)
        outer = self.reading
        reading = self.reading = {}
        try:
            node.value = query.compute(self._owner, *arguments)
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

    def _forget_reads(self, node: Node) -> None:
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
    it may depend on `mode`, `source_roots`, `untrusted_local_input`, `untrusted_public_api`, `guards`
    and the models alone.
    """

    return lambda compute: _asking(compute, on_cycle, is_persistent=persistent)


def tracked_input(compute: _Query[_Owner, _Arguments, _Answer]) -> _Query[_Owner, _Arguments, _Answer]:
    """A query that reads its owner's state, and no query. That state changes only in `Memo.changing`."""
    return _asking(compute, None, is_input=True)


def _asking(
    compute: _Query[_Owner, _Arguments, _Answer], on_cycle: object, **kind: bool
) -> _Query[_Owner, _Arguments, _Answer]:
    name = f"{compute.__module__}:{compute.__qualname__}"
    query = _queries[name] = Query(compute, name, **kind)

    # A large program asks half a million times, so a known answer costs no further call.
    def ask(owner: _Owner, /, *arguments: Any) -> Any:
        memo, key = owner.memo, (query, arguments)
        node = memo.nodes.get(key)
        if node is None:
            node = memo.nodes[key] = Node(key)
        value = node.value if node.state is FRESH else memo.settle(node)
        if (reading := memo.reading) is None:
            node.pinned = True
        else:
            reading[node] = value
        return on_cycle if value is CYCLE else value

    update_wrapper(ask, compute).__dict__["query"] = query
    return cast("_Query[_Owner, _Arguments, _Answer]", ask)


def _query_of(ask: Callable[..., object]) -> Query:
    query: Query = ask.__dict__["query"]
    return query


def _named(name: str) -> Query:
    """Its module may not have been imported yet."""
    if name not in _queries and own_global(*name.split(":")) is None:
        raise Unreadable(f"there is no query {name}")
    return _queries[name]


class Answers(Generic[_Answer]):
    """Asks one query about many things, run after run, at a third of the cost. Not for use in a query."""

    def __init__(self, owner: HasMemo, query: Callable[..., _Answer], *other_arguments: Hashable) -> None:
        self._owner, self._query, self._others = owner, query, other_arguments
        self._nodes: dict[Hashable, Node] = {}

    def __call__(self, first_argument: Hashable) -> _Answer:
        node = self._nodes.get(first_argument)
        if node is not None and node.state is FRESH:
            answer: _Answer = node.value
            return answer
        arguments = (first_argument, *self._others)
        answer = self._query(self._owner, *arguments)
        self._nodes[first_argument] = self._owner.memo.nodes[_query_of(self._query), arguments]
        return answer


def is_known(owner: HasMemo, query: Callable[..., object], *arguments: Hashable) -> bool:
    """Whether some answer, in memory or in the records, may have read it."""
    memo, asked = owner.memo, _query_of(query)
    return (asked, arguments) in memo.nodes or memo.records.find(asked.name, arguments) != NONE


def recorded_arguments(
    owner: HasMemo, query: Callable[..., object], about: str | None = None
) -> list[Arguments]:
    """All that the records have for a query, or those whose first string, such as a path, is `about`."""
    return owner.memo.records.arguments_of(_query_of(query).name, about)
