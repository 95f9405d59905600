"""The stored form of a memo: a numbered dependency graph, with keys and values that are decoded on demand.

A record says: while everything that it read has its stored value, so has it. Records are kept as named rows
of bytes, each of a few kilobytes, so that a small change rewrites few:

    queries      the names of the queries, whose positions number them
    free         the record numbers that can be used again
    graph N      the records numbered from N * 512
    readers N    for each of them, the records that read it
    keys N       for one query, the arguments and record numbers of the keys that hash to one bucket
    values N     some values of one query, by record number
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, count, takewhile
from typing import Any, TypeVar
from zlib import crc32

import msgspec
from msgspec import Struct

from lsp_server.engine.ir import pickling

Arguments = tuple[Hashable, ...]
_Row = TypeVar("_Row")

NONE = -1
_ROW_NAMES = ("queries", "free", "graph ", "readers ", "keys ", "values ")
_BUCKETS = 128
_RECORDS_PER_ROW = 512
_BYTES_PER_ROW = 16384
"""Of values. One pickle for each value repeats its classes; a larger one decodes what nobody needs."""


class Record(Struct, array_like=True, omit_defaults=True, gc=False):
    """An input has only `keys`. Without those, it stands for answers that are not stored themselves."""

    keys: int = NONE
    reads: tuple[int, ...] = ()
    """In the order in which they were asked."""
    values: int = NONE
    gave_cycle: tuple[int, ...] = ()
    """Those of `reads` that gave `CYCLE`."""
    is_cycle: bool = False
    """It stands for a whole cycle, whose reads have no one order."""

    @property
    def is_only_for_readers(self) -> bool:
        return self.values == NONE and bool(self.reads or self.keys != NONE)


_FREE = Record()


class Records:
    def __init__(self, rows: Mapping[str, bytes] | None = None) -> None:
        self._rows = {name: row for name, row in (rows or {}).items() if name.startswith(_ROW_NAMES)}
        self.graph: list[Record] = []
        for row in takewhile(self._rows.__contains__, (f"graph {row}" for row in count())):
            self.graph += _decoded(self._rows[row], list[Record])
        self.suspect: set[int] = set()
        """The records that are not known to hold. Of an input, it means that it has changed."""
        self._queries: list[str] = pickling.loads(self._rows["queries"]) if self.graph else []
        self._first_rows = {name: number * _BUCKETS for number, name in enumerate(self._queries)}
        self._keys: dict[int, dict[Arguments, int]] = {}
        self._arguments: dict[int, Arguments] = {}
        self._values: dict[int, dict[int, Any]] = {}
        self._readers: dict[int, list[int]] = _Readers(self._rows)
        self._free: list[int] = pickling.loads(self._rows["free"]) if self.graph else []
        self._new_values: dict[str, dict[int, Any]] = defaultdict(dict)
        self._former_reads: dict[int, tuple[int, ...]] = {}
        """Of each record that the update under way has changed."""
        self._changed_keys: set[int] = set()
        self._changed_values: set[int] = set()

    def find(self, query: str, arguments: Arguments) -> int:
        first = self._first_rows.get(query)
        if first is None:
            return NONE
        return self._keys_in(first + _bucket(_first_string(arguments))).get(arguments, NONE)

    def arguments_of(self, query: str, about: str | None) -> list[Arguments]:
        if (first := self._first_rows.get(query)) is None:
            return []
        if about is None:
            return [key for bucket in range(_BUCKETS) for key in self._keys_in(first + bucket)]
        return [key for key in self._keys_in(first + _bucket(about)) if _first_string(key) == about]

    def key(self, number: int) -> tuple[str, Arguments]:
        row = self.graph[number].keys
        if number not in self._arguments:
            keys = self._keys_in(row)
            self._arguments.update(zip(keys.values(), keys, strict=True))
        return self._queries[row // _BUCKETS], self._arguments[number]

    def value(self, number: int) -> Any:
        return self._values_in(self.graph[number].values)[number]

    def mark_suspect(self, numbers: set[int]) -> set[int]:
        """These records, and all that read them. Gives those that were not suspect before."""
        readers, suspect = self._readers, self.suspect
        marked = numbers - suspect
        suspect |= marked
        while numbers := set(chain.from_iterable(map(readers.__getitem__, numbers))) - suspect:
            suspect |= numbers
            marked |= numbers
        return marked

    def drop_suspects(self, except_for: set[int]) -> set[int]:
        """The first step of an update. The caller must `put` the records that it excepts."""
        dropped = self.suspect - except_for
        self._drop(dropped)
        self.suspect, self._arguments = set(), {}
        return dropped

    def _drop(self, numbers: set[int]) -> None:
        graph = self.graph
        for row in {graph[number].keys for number in numbers} - {NONE}:
            self._keys[row] = {key: n for key, n in self._keys_in(row).items() if n not in numbers}
            self._changed_keys.add(row)
        for number in numbers:
            if (row := graph[number].values) != NONE:
                del self._values_in(row)[number]
                self._changed_values.add(row)
            self._former_reads.setdefault(number, graph[number].reads)
            graph[number] = _FREE
        self._free += numbers

    def number_for(self, query: str, arguments: Arguments) -> int:
        """The key's record, which is added if there is none."""
        first = self._first_rows.get(query)
        if first is None:
            first = self._first_rows[query] = len(self._queries) * _BUCKETS
            self._queries.append(query)
        row = first + _bucket(_first_string(arguments))
        unused = self._free[-1] if self._free else len(self.graph)
        number = self._keys_in(row).setdefault(arguments, unused)
        if number == unused:
            self.add(Record(row))
            self._changed_keys.add(row)
        return number

    def add(self, record: Record) -> int:
        if self._free:
            number = self._free.pop()
            self.graph[number] = record
        else:
            number = len(self.graph)
            self.graph.append(record)
        self._former_reads.setdefault(number, ())
        return number

    def put(self, number: int, value: object, reads: tuple[int, ...], gave_cycle: tuple[int, ...]) -> None:
        record = self.graph[number]
        self._former_reads.setdefault(number, record.reads)
        record.reads, record.gave_cycle = reads, gave_cycle
        if record.values == NONE:
            self._new_values[self._queries[record.keys // _BUCKETS]][number] = value
        else:
            values = self._values_in(record.values)
            if values[number] is not value:
                self._changed_values.add(record.values)
            values[number] = value

    def rows(self) -> dict[str, bytes]:
        """The last step of an update, which encodes what has changed."""
        unused = (row for row in count() if f"values {row}" not in self._rows)
        for values in self._new_values.values():
            self._add_values(list(values.items()), unused)
        changed: set[int] = set()
        read_differently: set[int] = set()
        while self._former_reads:
            changed |= self._former_reads.keys()
            gained, lost = self._update_readers()
            read_differently.update(gained, lost)
            self._drop({n for n in lost if not self._readers[n] and self.graph[n].is_only_for_readers})
        for row in self._changed_keys:
            self._encode(f"keys {row}", self._keys[row])
        for row in self._changed_values:
            self._encode(f"values {row}", self._values[row])
        for row, numbers in _rows_of(changed):
            self._rows[f"graph {row}"] = msgspec.msgpack.encode(self.graph[numbers.start : numbers.stop])
        for row, numbers in _rows_of(read_differently):
            self._rows[f"readers {row}"] = msgspec.msgpack.encode([*map(self._readers.__getitem__, numbers)])
        self._rows.update(queries=pickling.dumps(self._queries), free=pickling.dumps(self._free))
        for table in (self._new_values, self._changed_keys, self._changed_values, self._readers):
            table.clear()
        return self._rows

    def _update_readers(self) -> tuple[Iterable[int], Iterable[int]]:
        """Gives the records that have gained one, and those that have lost one."""
        gained: dict[int, list[int]] = defaultdict(list)
        lost: dict[int, set[int]] = defaultdict(set)
        for number, before in self._former_reads.items():
            now = self.graph[number].reads
            for read in set(now).difference(before) if before else now:
                gained[read].append(number)
            for read in set(before).difference(now) if before else ():
                lost[read].add(number)
        self._former_reads.clear()
        for read, numbers in lost.items():
            self._readers[read] = [reader for reader in self._readers[read] if reader not in numbers]
        for read, readers in gained.items():
            self._readers[read] += readers
        return gained, lost

    def _add_values(self, values: list[tuple[int, Any]], unused_rows: Iterator[int]) -> None:
        """How many go into a row follows from the size of the row before."""
        start, length = 0, 4
        while part := dict(values[start : start + length]):
            row = next(unused_rows)
            self._values[row] = part
            content = self._rows[f"values {row}"] = pickling.dumps(part)
            for number in part:
                self.graph[number].values = row
            start += length
            length = max(1, min(2 * length, length * _BYTES_PER_ROW // len(content)))

    def _encode(self, name: str, table: Mapping[Any, Any]) -> None:
        if table:
            self._rows[name] = pickling.dumps(table)
        else:
            self._rows.pop(name, None)

    def _keys_in(self, row: int) -> dict[Arguments, int]:
        keys = self._keys.get(row)
        if keys is None:
            content = self._rows.get(f"keys {row}")
            keys = self._keys[row] = pickling.loads(content) if content else {}
        return keys

    def _values_in(self, row: int) -> dict[int, Any]:
        values = self._values.get(row)
        if values is None:
            values = self._values[row] = pickling.loads(self._rows[f"values {row}"])
        return values


class _Readers(dict[int, list[int]]):
    def __init__(self, rows: Mapping[str, bytes]) -> None:
        self._rows = rows

    def __missing__(self, number: int) -> list[int]:
        ((row, numbers),) = _rows_of([number])
        content = self._rows.get(f"readers {row}")
        readers = _decoded(content, list[list[int]]) if content else [[] for _ in numbers]
        self.update(zip(numbers, readers, strict=True))
        return self[number]


def _rows_of(numbers: Iterable[int]) -> Iterator[tuple[int, range]]:
    """The rows that hold these records, each with all the numbers that it holds."""
    for row in {number // _RECORDS_PER_ROW for number in numbers}:
        yield row, range(row * _RECORDS_PER_ROW, (row + 1) * _RECORDS_PER_ROW)


def _decoded(content: bytes, kind: type[_Row]) -> _Row:
    try:
        return msgspec.msgpack.decode(content, type=kind)
    except msgspec.DecodeError as error:
        raise pickling.Unreadable(str(error)) from error


def _first_string(value: object) -> str:
    """For most keys this is a file's path, so that the keys that one edit needs lie together."""
    while not isinstance(value, str):
        if isinstance(value, tuple) and value:
            value = value[0]
        elif isinstance(value, Struct) and value.__struct_fields__:
            value = getattr(value, value.__struct_fields__[0])
        else:
            return ""
    return value


@lru_cache(maxsize=1 << 16)
def _bucket(text: str) -> int:
    return crc32(text.encode("utf-8", "surrogatepass")) % _BUCKETS
