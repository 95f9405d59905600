"""Matches what a sanitizer guarantees against what each place in a sink's text needs.

A template's first need is that of the place where input stands unless the text around it says otherwise, and
its bit is the template's own. Each further need has a bit of its own, above those of the templates.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from lsp_server.engine.models.alphabets import ASCII, alphabet_of
from lsp_server.engine.models.rows import Guarantee, Need, Template


class Protection(NamedTuple):
    """Masks of needs."""

    safe: int = 0
    """The templates to which the text can do no harm, wherever it is put."""
    encoded: int = 0
    """Met, until the text is decoded."""
    blocked: int = 0
    """Nearly met."""


class Placement(NamedTuple):
    """Text has been put into these places."""

    places: int = 0
    settled: int = 0
    """What holds afterwards, if it meets their needs."""


class Needs:
    def __init__(self, templates: dict[int, Template]) -> None:
        self._needs: dict[int, Need] = {}
        self._families: dict[int, int] = {}
        """For each template's bit, that and the bits of its places."""
        self._places: dict[str, Placement] = defaultdict(Placement)
        free = max(templates) << 1
        for own, template in templates.items():
            others = {free << number: need for number, need in enumerate(template.need[1:])}
            free <<= len(others)
            family = self._families[own] = own | sum(others)
            self._needs |= {own: template.need[0], **others} if template.need else {}
            for bit, need in others.items():
                places, settled = self._places[need.place]
                self._places[need.place] = Placement(places | bit, settled | (family if need.final else own))
        self.whole = cache(self._whole)
        self.placement = cache(self._placement)
        self.met_by = cache(self._met_by)

    def _whole(self, mask: int) -> int:
        """All the needs of each template that has one in the mask."""
        return sum(family for family in self._families.values() if family & mask)

    def _placement(self, *names: str) -> Placement:
        places = settled = 0
        for one in filter(None, map(self._places.get, names)):
            places, settled = places | one.places, settled | one.settled
        return Placement(places, settled)

    def _met_by(self, characters: frozenset[str], shapes: tuple[str, ...] = ()) -> Protection:
        """For text of these ASCII characters, which has these shapes."""
        met = nearly = 0
        for bit, need in self._needs.items():
            if _lacks_any(characters, need.without) or any(shape in need.shapes for shape in shapes):
                met |= bit
            elif _lacks_any(characters, need.nearly_without):
                nearly |= bit
        return Protection(0, met, nearly)

    def of_row(self, row: Guarantee, mask: int, kept: str = "") -> Protection:
        """A row that states no guarantee speaks for its templates as a whole."""
        if row.has_guarantee:
            found = self.met_by(characters_of(row) | frozenset(kept), tuple(row.shapes))
        else:
            found = Protection(encoded=self.whole(mask))
        scope = self.whole(mask)
        if row.partial:
            return Protection(blocked=(found.encoded | found.blocked) & scope)
        return Protection(0, found.encoded & scope, found.blocked & scope)

    def threatened_by(self, character: str) -> int:
        """The needs that a text may no longer meet once it gains this character."""
        return sum(bit for bit, need in self._needs.items() if character in "".join(need.without))


def characters_of(row: Guarantee) -> frozenset[str]:
    """The ASCII characters that the text can have."""
    listed = alphabet_of(f"[{row.only}]") if row.only else None
    return (listed.characters if listed else ASCII) - frozenset(row.without)


def _lacks_any(characters: frozenset[str], alternatives: Iterable[str]) -> bool:
    return any(map(characters.isdisjoint, alternatives))
