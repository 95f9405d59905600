"""What a side bar needs beside an item's fields: its relations in words, and the choices of its pickers."""

from typing import Any

from lsp_server.evidence.item import Item
from lsp_server.evidence.naming import first_line
from lsp_server.evidence.searching import matching, typed_search
from lsp_server.evidence.view import CollectionView
from lsp_server.evidence.vocabulary import EvidenceType, Relation, Relevance

_Json = dict[str, Any]


def rows(view: CollectionView, query: str) -> list[_Json]:
    """In their order, and then the deleted ones."""
    items = [*view.items, *view.deleted]
    found = {item.uid for item in (matching(view, items, typed_search(query)) if query.strip() else items)}
    described = (view.describe(item).model_dump(mode="json") for item in items)
    return [
        fields
        | {
            "heading": fields["title"],
            "type_label": item.evidence_type.label,
            "matches": item.uid in found,
            "relations": _relations(view, item),
        }
        for item, fields in zip(items, described, strict=True)
    ]


def choices() -> dict[str, list[dict[str, str]]]:
    labelled: dict[str, list[tuple[EvidenceType | Relevance | Relation, str]]] = {
        "type": [(kind, kind.label) for kind in EvidenceType if kind is not EvidenceType.LEGACY],
        "relevance": [(level, level.capitalize()) for level in Relevance],
        "relation": [(relation, relation.phrase.capitalize()) for relation in Relation],
    }
    return {
        name: [{"value": one.value, "label": label, "description": one.meaning} for one, label in members]
        for name, members in labelled.items()
    }


def _relations(view: CollectionView, item: Item) -> list[_Json]:
    return [
        {
            "relation": one.relation.value,
            "label": one.phrase,
            "uid": one.item.uid,
            "evidence_id": one.item.evidence_id,
            "other_label": first_line(one.item.justification) or first_line(view.heading(one.item)),
            "outgoing": one.is_outgoing,
        }
        for one in view.collection.neighbours(item)
    ]
