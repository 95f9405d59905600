"""Giving new ids to items that two branches numbered alike."""

from collections.abc import Set
from datetime import UTC, datetime

from lsp_server.evidence.item import Item
from lsp_server.evidence.transaction import Transaction
from lsp_server.evidence.vocabulary import Relation

_UNDATED = datetime.min.replace(tzinfo=UTC)


def renumber_shared_ids(
    transaction: Transaction, only: Set[str] | None
) -> tuple[list[tuple[Item, str]], list[str]]:
    """Each item that got a new id, with that id, and a warning for each relation whose meaning is unknown.

    The oldest keeps the id, unless `only` holds the uids of those that are to give way.
    """
    collection = transaction.collection
    new_ids: dict[str, str] = {}
    for group in collection.shared_ids:
        by_claim = sorted(group, key=lambda i: (i.uid in (only or ()), i.added or _UNDATED, i.file_name))
        new_ids |= {
            item.uid: transaction.take_id() for item in by_claim[1:] if only is None or item.uid in only
        }
    moves = [(collection.by_uid[uid], new_id) for uid, new_id in new_ids.items()]
    for item, new_id in moves:
        transaction.renumber(item, new_id)

    vacated, doubts = {item.evidence_id for item, _ in moves}, []
    for holder in collection.items:
        for relation in Relation if holder.links else ():
            links = collection.current_links(holder, relation)
            if any(link.uid in new_ids for link in links):
                renamed = [
                    link._replace(evidence_id=new_ids.get(link.uid or "", link.evidence_id)) for link in links
                ]
                transaction.set_links(holder, relation, renamed)
            doubts += [
                f"{holder.file_name} names {link.evidence_id} in {relation} without a uid, so it now means "
                "the item that kept that id. Check that it is the right one."
                for link in links
                if link.uid is None and link.evidence_id in vacated
            ]
    return moves, doubts
