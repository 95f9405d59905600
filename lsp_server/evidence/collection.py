"""The items of a workspace at one moment, and how they name each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.closure import dependencies_first
from lsp_server.evidence.format.reading import DERIVED, derived_uid
from lsp_server.evidence.item import Item, Link, Problem, split_file_name
from lsp_server.evidence.vocabulary import Relation, id_named

_SHORTEST_UID_PREFIX = 5


def by_rank(item: Item) -> tuple[int, str]:
    return item.rank, item.file_name


class Neighbour(NamedTuple):
    relation: Relation
    item: Item
    is_outgoing: bool

    @property
    def phrase(self) -> str:
        return self.relation.phrase_for(is_outgoing=self.is_outgoing)


class Collection:
    def __init__(self, items: Iterable[Item], problems: Iterable[Problem] = ()) -> None:
        self.problems = sorted(problems)
        self.by_uid: dict[str, Item] = {}
        self.by_id: defaultdict[str, list[Item]] = defaultdict(list)
        # A file that was copied brings its uid along. The original, whose name still shows it, keeps it.
        for item in sorted(
            items, key=lambda item: (f"_{item.uid[1:5]}." not in item.file_name, by_rank(item))
        ):
            if item.uid in self.by_uid:
                item = replace(item, uid=derived_uid(item.file_name))
            self.by_uid[item.uid] = item
        self.items = sorted(self.by_uid.values(), key=by_rank)
        for item in self.items:
            self.by_id[item.evidence_id].append(item)

    @cached_property
    def in_order(self) -> list[Item]:
        """As they are listed and read: by position, each after what it depends on."""
        return self.after_dependencies([i.uid for i in sorted(self.items, key=lambda item: item.position)])

    def after_dependencies(self, uids: Sequence[str]) -> list[Item]:
        """`uids` has every item."""
        turns = {uid: turn for turn, uid in enumerate(uids)}
        ordered = dependencies_first(
            uids, lambda uid: sorted(self.dependency_uids(uid), key=turns.__getitem__)
        )
        return [self.by_uid[uid] for uid in ordered]

    @cached_property
    def taken_ids(self) -> frozenset[str]:
        """With those of broken files, which will be mended."""
        broken = (split_file_name(problem.path.rpartition("/")[2])[0] for problem in self.problems)
        return frozenset(self.by_id).union(filter(None, broken))

    @cached_property
    def flow_sizes(self) -> Counter[str | None]:
        return Counter(item.flow for item in self.items)

    @property
    def shared_ids(self) -> list[list[Item]]:
        return [items for items in self.by_id.values() if len(items) > 1]

    def matching(self, name: str) -> list[Item]:
        """By id, uid, the start of a uid, or file name."""
        if evidence_id := id_named(name):
            return list(self.by_id.get(evidence_id, ()))
        if name in self.by_uid:
            return [self.by_uid[name]]
        file_name = name.replace("\\", "/").rpartition("/")[2]
        is_prefix = len(name) >= _SHORTEST_UID_PREFIX
        return [i for i in self.items if i.file_name == file_name or (is_prefix and i.uid.startswith(name))]

    def named(self, name: str) -> Item:
        found = self.matching(name)
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(f"{item.uid} ({item.name})" for item in found)
            raise ClaimantError(
                f"{len(found)} items answer to {name}: {choices}.",
                "Name one by its uid, or renumber them with `claimant evidence refresh`.",
                editor_fix="Refresh the pins to renumber them.",
                code=ErrorCode.CONFLICT,
            )
        for problem in self.problems if id_named(name) else ():
            if problem.is_fatal and split_file_name(problem.path.rpartition("/")[2])[0] == id_named(name):
                raise ClaimantError(f"{problem.path}:{problem.line}: {problem.message}", problem.fix)
        raise ClaimantError(
            f"There is no evidence {name}.",
            "See what there is with `claimant evidence list`.",
            code=ErrorCode.NOT_FOUND,
            editor_fix="It may have been deleted.",
        )

    def all_named(self, names: Iterable[str]) -> list[Item]:
        return list({item.uid: item for item in map(self.named, names)}.values())

    def target(self, link: Link) -> Item | None:
        """A link with a uid does not fall back on its id, which may be another item's by now."""
        if link.uid in self.by_uid:
            return self.by_uid[link.uid]
        holders = self.by_id.get(link.evidence_id, [])
        if link.uid:
            # Unless it was made from the name of a file that has since been renamed.
            holders = [item for item in holders if link.uid[0] == item.uid[0] == DERIVED]
        return holders[0] if len(holders) == 1 else None

    def related(self, item: Item) -> list[tuple[Relation, Item]]:
        found = {(link.relation, to.uid): to for link in item.links if (to := self.target(link))}
        return [(relation, other) for (relation, uid), other in found.items() if uid != item.uid]

    def incoming(self, item: Item) -> list[tuple[Relation, Item]]:
        return self._incoming.get(item.uid, [])

    def dependencies(self, item: Item) -> list[Item]:
        return [other for relation, other in self.related(item) if relation is Relation.DEPENDS_ON]

    def dependency_uids(self, uid: str) -> list[str]:
        return [other.uid for other in self.dependencies(self.by_uid[uid])]

    def neighbours(self, item: Item) -> list[Neighbour]:
        """Both ways. `relates_to` has no direction, so a pair has it once."""
        outgoing = [Neighbour(relation, other, True) for relation, other in self.related(item)]
        said = {one.item.uid for one in outgoing if one.relation is Relation.RELATES_TO}
        return outgoing + [
            Neighbour(relation, other, False)
            for relation, other in self.incoming(item)
            if not (relation is Relation.RELATES_TO and other.uid in said)
        ]

    def dependents(self, item: Item) -> list[Item]:
        return [other for relation, other in self.incoming(item) if relation is Relation.DEPENDS_ON]

    def current_links(self, item: Item, relation: Relation) -> list[Link]:
        """As they would be written now. One whose item cannot be found stays as it is."""
        links = (link for link in item.links if link.relation is relation)
        return [target.link(relation) if (target := self.target(link)) else link for link in links]

    @cached_property
    def _incoming(self) -> dict[str, list[tuple[Relation, Item]]]:
        incoming: dict[str, list[tuple[Relation, Item]]] = {}
        for item in self.items:
            for relation, other in self.related(item):
                incoming.setdefault(other.uid, []).append((relation, item))
        return incoming
