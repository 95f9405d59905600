"""Searching items as their rows show them: at today's place, under today's heading, and masked."""

from collections.abc import Sequence
from dataclasses import replace

from lsp_server.contracts.errors import ClaimantError
from lsp_server.evidence.item import Item
from lsp_server.evidence.query import Test, mentions, parse_query
from lsp_server.evidence.view import CollectionView


def matching(view: CollectionView, items: Sequence[Item], test: Test) -> list[Item]:
    return [item for item in items if test(_as_shown(view, item))]


def typed_search(query: str) -> Test:
    """For a search box, where `execute(` is text to look for and no fault of syntax."""
    as_text = mentions(query)
    try:
        as_query = parse_query(query, words_as_text=True)
    except ClaimantError:
        return as_text
    return lambda item: as_text(item) or as_query(item)


def _as_shown(view: CollectionView, item: Item) -> Item:
    path, first, last = view.place(item).place or (item.anchor.file_path, 0, 0)
    return replace(
        item,
        title=view.masked(view.heading(item)),
        justification=view.masked(item.justification),
        context_note=view.masked(item.context_note),
        anchor=replace(item.anchor, file_path=path, start_line=first, end_line=last),
    )
