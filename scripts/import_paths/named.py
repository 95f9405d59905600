"""The names of libraries that the policy files and the engine's code mention."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from lsp_server.engine.models.aliases import Aliases
from lsp_server.engine.models.library_file import LibraryFile
from lsp_server.engine.models.loading import spelled_out

Mention = tuple[int, str]
"""The number of a key of a row, and the rest of the name that it has after the mentioned part."""

_NAME = re.compile(r"[A-Za-z_]\w*(\.[\w*\[\]]+(\(\))?)+")
_IN_CODE = re.compile(r'"([A-Za-z_]\w*(?:\.\w+)+)"')
_PROSE = ("bad", "good", "like", "blocklist", "alias")
# The engine spells the names under these keys as usual when it loads them. It takes all others as written.
_RESPELLED = {
    *(f"{table}.call" for table in ("sink", "pattern", "sanitizer", "condition", "flow", "model")),
    *("sink.assign", "pattern.assign", "model.attribute"),
}


class Named:
    def __init__(self, checkout: Path, generated: Path) -> None:
        paths = sorted(set(checkout.glob("policy/**/*.toml")) - {generated})
        files = {path: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}
        self.aliases = Aliases(LibraryFile(alias=file.get("alias", {})) for file in files.values())
        """Those that are written by hand."""
        self.mentions: dict[str, set[Mention]] = defaultdict(set)
        """For each name in its usual spelling, and for each module or class that holds one."""
        self.fixed: set[str] = set()
        """The names that must keep their spelling, since something compares them as they are written."""
        self.packages: set[str] = set()
        self._models: set[int] = set()
        self._globs: dict[int, list[str]] = defaultdict(list)
        keys = [
            (key if path.parent.name in ("library", "templates") else f"{path.stem}.{key}", names)
            for path, file in files.items()
            for key, names in _keys(file, "")
        ]
        keys.append(("alias", sorted({*self.aliases.usual.values()})))
        for number, (key, names) in enumerate(keys):
            self._add(number, key, names)
        self.packages.update(spelling.partition(".")[0] for spelling in self.aliases.usual)
        for module in checkout.glob("lsp_server/engine/**/*.py"):
            for name in _IN_CODE.findall(module.read_text(encoding="utf-8")):
                self.fixed.update(owner for owner, _ in _owners(name))
        self._classes = sorted(
            {head for globs in self._globs.values() for head in map(_class_glob, globs) if head}
        )

    def last_names(self, package: str) -> set[str]:
        """How the names end that lead into a package, or into the one that it stands for."""
        starts = (f"{package}.", f"{self.aliases.of(package)}.")
        return {
            name.rpartition(".")[2]
            for name in (*self.mentions, *self.aliases.usual)
            if name.startswith(starts)
        }

    def has_rows(self, name: str) -> bool:
        return name in self.mentions or any(fnmatchcase(name, glob) for glob in self._classes)

    def may_respell(self, name: str, usual: str, members: Collection[str] = ()) -> bool:
        """Whether everything that is said of `name` still holds once it is spelled as `usual`."""
        if name in self.fixed or self._modelled(name) & self._modelled(usual):
            return False
        return all(
            _covers(globs, usual, members) or not _covers(globs, name, members)
            for globs in self._globs.values()
        )

    def _modelled(self, name: str) -> set[str]:
        """A name has one model, so two cannot be merged."""
        return {rest for number, rest in self.mentions.get(name, ()) if number in self._models}

    def _add(self, number: int, key: str, names: list[str]) -> None:
        if key.startswith("model.") and key in _RESPELLED:
            self._models.add(number)
        for name in filter(_NAME.fullmatch, spelled_out(names)):
            self.packages.add(name.partition(".")[0])
            # A model for all of a package gives way to one for a name, so it stands in no alias's way.
            if "*" in name and (number not in self._models or _class_glob(name)):
                self._globs[number].append(name)
            for owner, rest in _owners(name if "*" in name else self.aliases.of(name)):
                self.mentions[owner].add((number, rest))
                if key not in _RESPELLED or "*" in name:
                    self.fixed.add(owner)


def _keys(value: object, key: str) -> Iterator[tuple[str, list[str]]]:
    """Each key that holds text, by its path without the indices."""
    if isinstance(value, dict):
        table = f"{key}." if key else ""
        table = f"shaped {table}" if "like" in value else table
        for inner, held in value.items():
            if inner not in _PROSE:
                yield from _keys(held, table + inner)
            if "." in inner:
                yield key, [inner]
    elif isinstance(value, list):
        yield key, [one for one in value if isinstance(one, str)]
        for one in value:
            yield from () if isinstance(one, str) else _keys(one, key)
    elif isinstance(value, str):
        yield key, [value]


def _owners(name: str) -> Iterator[tuple[str, str]]:
    """The name and all that holds it, as far as they can be imported, each with the rest."""
    for part in re.finditer(r"[^.(]+", name):
        if not part[0].isidentifier():
            return
        yield name[: part.end()], name[part.end() :]


def _class_glob(glob: str) -> str:
    """Of `a.*Signer.sign`, the part that names some of a module's members and not all."""
    head = re.match(r"[\w.]+\.(\w+\*\w*|\*\w+)", glob)
    return head[0] if head else ""


def _covers(globs: list[str], name: str, members: Collection[str]) -> bool:
    for glob in globs:
        last = glob.rpartition(".")[2]
        if fnmatchcase(name, glob) or (last in members and fnmatchcase(f"{name}.{last}", glob)):
            return True
    return False
