"""Making relations, and what follows from them."""

from collections.abc import Iterable, Sequence

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.collection import Collection
from lsp_server.evidence.graph import refuse_cycle
from lsp_server.evidence.item import Item, Link
from lsp_server.evidence.transaction import Transaction
from lsp_server.evidence.view import labels
from lsp_server.evidence.vocabulary import Relation, State


def new_links(
    collection: Collection, holder: Item | None, relation: Relation, names: Iterable[str]
) -> list[Link]:
    targets = [collection.named(name) for name in names]
    for target in targets if holder else ():
        assert holder
        if target.uid == holder.uid:
            raise ClaimantError(
                f"{holder.label} cannot name itself.", "Name another item.", field=relation.option
            )
        if relation is Relation.DEPENDS_ON:
            refuse_cycle(collection, holder, target)
        if relation is Relation.SUPERSEDES and (relation, holder) in collection.related(target):
            raise ClaimantError(
                f"{target.label} already supersedes {holder.label}.",
                f"First update {target.label} with --remove-supersedes {holder.evidence_id}.",
                code=ErrorCode.CONFLICT,
            )
    return [target.link(relation) for target in targets]


def archive_superseded(transaction: Transaction, links: Iterable[Link]) -> list[Item]:
    collection = transaction.collection
    targets = (
        collection.target(link) for link in dict.fromkeys(links) if link.relation is Relation.SUPERSEDES
    )
    archived = [target for target in targets if target and target.state is not State.ARCHIVED]
    for target in archived:
        transaction.set_state(target, State.ARCHIVED)
    return archived


def still_needed(collection: Collection, items: Sequence[Item]) -> list[str]:
    """A warning for each of these, no longer active, that active items depend on."""
    warnings = []
    for item in items:
        if needing := [other for other in collection.dependents(item) if other.state is State.ACTIVE]:
            verb = "depends" if len(needing) == 1 else "depend"
            warnings.append(f"{labels(needing)} still {verb} on {item.label}.")
    return warnings
