"""Chooses the aliases for what the installed libraries hold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from scripts.import_paths.named import Named
from scripts.import_paths.signatures import calls_in_rows, ways_past
from scripts.import_paths.walking import Object, walked


@dataclass
class Derived:
    aliases: dict[str, str] = field(default_factory=dict)
    """For each import path, the name that its rows have."""
    seen: set[str] = field(default_factory=set)
    """The paths of all the objects that have rows, with an alias or without."""
    installed: list[str] = field(default_factory=list)
    found: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Functions that an installed library does not have. Rows also serve its other versions."""
    faults: list[tuple[str, str]] = field(default_factory=list)
    """Sinks that an argument's keyword or position would get past, and packages that could not be read."""
    apart: set[str] = field(default_factory=set)
    """Spellings of one object that have different rows, and that no alias can join."""


def derive(named: Named, packages: Iterable[str]) -> Derived:
    derived, calls = Derived(), calls_in_rows()
    for name in sorted(packages):
        own = [call for call in calls if call.partition(".")[0] == name]
        try:
            package = walked(name, named, own)
        except Exception as error:  # A library's code may even end its process. The others are still derived.
            derived.faults.append((name, f"it could not be read: {error!r}"))
            continue
        if package is None:
            continue
        derived.installed.append(name)
        for found in package.objects:
            derived.seen.update(found.paths)
            derived.aliases.update(_aliases(named, found, derived.apart))
        for call in own:
            (derived.found if call in package.parameters else derived.absent).append(call)
            if parameters := package.parameters.get(call):
                derived.faults += [(call, way) for way in ways_past(calls[call], parameters)]
    return derived


def updated(named: Named, stored: dict[str, str], derived: Derived) -> dict[str, str]:
    """A stored path that was not seen belongs to a library, or to a version, that is not installed."""
    kept = {
        path: usual
        for path, usual in stored.items()
        if path not in derived.seen and named.has_rows(usual) and _is_free(named, path, usual)
    }
    return _unambiguous(named, kept | derived.aliases)


def _is_free(named: Named, path: str, usual: str) -> bool:
    spelling = named.aliases.of(path)
    is_usual = named.aliases.of(usual) == usual != spelling
    return is_usual and (not named.has_rows(spelling) or named.may_respell(spelling, usual))


def _aliases(named: Named, found: Object, apart: set[str]) -> Iterator[tuple[str, str]]:
    usual = min(found.names, key=lambda name: _preference(named, name))
    for path in found.paths:
        spelling = named.aliases.of(path)
        has_same_rows = spelling in found.names and named.mentions.get(spelling) == named.mentions.get(usual)
        if has_same_rows or usual.startswith(f"{spelling}."):
            continue
        if named.may_respell(spelling, usual, found.members):
            yield path, usual
        else:
            apart.add(f"{spelling} is {usual}")


def _preference(named: Named, name: str) -> tuple[bool, int, int, str]:
    return name not in named.fixed, -len(named.mentions.get(name, ())), len(name), name


def _unambiguous(named: Named, aliases: dict[str, str]) -> dict[str, str]:
    """An alias by hand may fold two modules into one, whose members of one name are different objects."""
    meanings = defaultdict(set)
    for path, usual in aliases.items():
        meanings[named.aliases.of(path)].add(usual)
    return {path: usual for path, usual in aliases.items() if len(meanings[named.aliases.of(path)]) == 1}
