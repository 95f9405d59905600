"""Brings a memo's records up to date with the persistent answers that it has in memory."""

from lsp_server.engine.ir.memo import CYCLE, FRESH, Memo, Node
from lsp_server.engine.ir.records import NONE, Record, Records

_MOST_INLINED = 12
"""An answer that is not stored hands its reads to its readers. Past so many, they share one record."""


def record(memo: Memo) -> dict[str, bytes]:
    """Gives the rows. Suspect records that no run has asked for are dropped."""
    records = memo.records
    pending = [
        node
        for node in memo.nodes.values()
        if node.key[0].is_persistent
        and node.state is FRESH
        and not node.unstorable_cycle
        and not memo.has_valid_record(node)
    ]
    for number in records.drop_suspects(except_for={node.record for node in pending} - {NONE}):
        if node := memo.recorded.pop(number, None):
            node.record = NONE
    for node in pending:
        if node.record == NONE:
            query, arguments = node.key
            node.record = records.number_for(query.name, arguments)
            memo.recorded[node.record] = node
    flattener = _Flattener(records)
    for node in pending:
        gave_cycle: tuple[int, ...] = ()
        if CYCLE in node.seen:
            seen = zip(node.reads, node.seen, strict=True)
            gave_cycle = tuple([read.record for read, value in seen if value is CYCLE])
        records.put(node.record, node.value, flattener.flattened(node.reads), gave_cycle)
    return records.rows()


class _Flattener:
    """Follows reads through the answers that are not stored, down to records."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._known: dict[Node, tuple[int, ...]] = {}

    def flattened(self, reads: tuple[Node, ...] | list[Node]) -> tuple[int, ...]:
        known = self._known
        numbers: list[int] = []
        for read in reads:
            found = known.get(read)
            if found is None:
                found = known[read] = self._standing_for(read)
            numbers += found
        return tuple(dict.fromkeys(numbers)) if len(reads) > 1 else tuple(numbers)

    def _standing_for(self, node: Node) -> tuple[int, ...]:
        query, arguments = node.key
        if query.is_input:
            return (self._records.number_for(query.name, arguments),)
        if node.record != NONE:
            return (node.record,)
        if members := node.unstorable_cycle:
            self._known.update(dict.fromkeys(members, ()))
            reads = self.flattened([read for member in members for read in member.reads])
            whole = (self._records.add(Record(reads=reads, is_cycle=True)),) if reads else ()
            self._known.update(dict.fromkeys(members, whole))
            return whole
        self._known[node] = ()  # It may read itself.
        reads = self.flattened(node.reads)
        if len(reads) > _MOST_INLINED and len(node.readers) > 1:
            return (self._records.add(Record(reads=reads)),)
        return reads
