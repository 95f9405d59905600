"""The usual spelling of a library's name, which may be importable by several paths.

A name is spelled from left to right, one part at a time, in code, rows and aliases alike. So an alias of a
module or a class also holds for all that is in it.
"""

from collections import defaultdict
from collections.abc import Iterable

from lsp_server.engine.models.library_file import LibraryFile
from lsp_server.engine.models.loading import spelled_out

MAX_LINKS = 8
"""How many aliases may build on one another."""

_Members = dict[str, dict[str, str]]
"""For each owner, what the names of its members stand for."""


class Aliases:
    def __init__(self, files: Iterable[LibraryFile]) -> None:
        written: _Members = defaultdict(dict)
        for file in files:
            for spellings, meant in file.alias.items():
                for spelling in spelled_out(spellings):
                    owner, _, last = spelling.rpartition(".")
                    written[owner][last] = meant.replace("*", last)
        self._members: _Members = dict(written)
        self._spelled: dict[str, str] = {}
        self.has_cycle = False
        # An alias's owner may itself be an alias, and is known only once that one is in its place.
        for _ in range(MAX_LINKS):
            members = self._by_usual_owner(written)
            if members == self._members:
                break
            self._members, self._spelled = members, {}
        self.usual = {
            _joined(owner, last): self.of(meant)
            for owner, names in written.items()
            for last, meant in names.items()
        }
        """For each other spelling."""

    def member(self, owner: str, name: str) -> str:
        """The usual spelling of `owner.name`."""
        return self.of(_joined(owner, name))

    def of(self, name: str) -> str:
        """The usual spelling of a dotted name."""
        return self._spelled.get(name) or self._spell(name, MAX_LINKS)

    def _spell(self, name: str, links: int) -> str:
        if name in self._spelled:
            return self._spelled[name]
        written_owner, _, last = name.rpartition(".")
        owner = written_owner and self._spell(written_owner, links)
        member = last.removesuffix("()")
        usual = _joined(owner, member)
        meant = self._members.get("" if owner == "builtins" else owner, {}).get(member, usual)
        if meant != usual and links:
            usual = self._spell(meant, links - 1)
        elif meant != usual:
            self.has_cycle = True
        self._spelled[name] = usual + last[len(member) :]
        return self._spelled[name]

    def _by_usual_owner(self, written: _Members) -> _Members:
        """Where two aliases come to the same name, that which spells its owner as usual counts."""
        members: _Members = {}
        for owner, names in written.items():
            usual = owner and self.of(owner)
            if others := members.get(usual):
                members[usual] = others | names if usual == owner else names | others
            else:
                members[usual] = names
        return members


def _joined(owner: str, name: str) -> str:
    return f"{owner}.{name}" if owner and owner != "builtins" else name
