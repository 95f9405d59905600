"""The few files around an open one, which can be judged long before a whole workspace is.

Imports are read by pattern. That only chooses files: the engine still resolves them itself.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from lsp_server.workspace.snapshot import Snapshot, kind_of

# About a tenth of a second of analysis.
_NEIGHBOUR_CHARACTERS = 60_000
# A workspace up to this size is judged whole in about a second.
_SMALL_WORKSPACE_CHARACTERS = 400_000
_IMPORT = re.compile(
    r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+(?:\(([^()]{0,4000})\)|([^\n#;]{0,4000}))", re.MULTILINE
)
_IMPORTED_NAME = re.compile(r"(?:^|,)\s*([\w.]+)")


def is_worth_a_preview(snapshot: Snapshot) -> bool:
    return sum(len(file.text) for file in snapshot.files.values()) > _SMALL_WORKSPACE_CHARACTERS


def neighbourhood(snapshot: Snapshot, paths: Sequence[str]) -> Snapshot:
    """The files, then what they import, what imports them, and further imports, while there is room."""
    modules = _Modules(snapshot)
    opened = [path for path in paths if path in snapshot.files]
    chosen = {path: snapshot.files[path] for path in opened}
    waiting = deque(near for path in opened for near in modules.imported_by(path))
    waiting.extend(near for path in opened for near in modules.importers_of(path))
    room = _NEIGHBOUR_CHARACTERS
    while waiting:
        path = waiting.popleft()
        if path not in chosen and len(snapshot.files[path].text) <= room:
            chosen[path] = snapshot.files[path]
            room -= len(chosen[path].text)
            waiting.extend(modules.imported_by(path))
    # Without its packages, a module would have another name than in the whole workspace.
    for path in list(chosen):
        while path := path.rpartition("/")[0]:
            if package := snapshot.files.get(f"{path}/__init__.py"):
                chosen[f"{path}/__init__.py"] = package
    return Snapshot(dict(sorted(chosen.items())))


class _Modules:
    def __init__(self, snapshot: Snapshot) -> None:
        self._texts = {path: file.text for path, file in snapshot.files.items() if kind_of(path) == "python"}
        self._by_last_name = defaultdict(list)
        for path in self._texts:
            self._by_last_name[_module(path).rpartition("/")[2]].append(path)

    def imported_by(self, path: str) -> Iterator[str]:
        for statement in _IMPORT.finditer(self._texts[path]):
            origin, names = statement[1], _IMPORTED_NAME.findall(statement[2] or statement[3] or "")
            if origin is not None:
                names = [
                    origin,
                    *(origin + name if origin.endswith(".") else f"{origin}.{name}" for name in names),
                ]
            for name in names:
                yield from self._resolve(name, path)

    def importers_of(self, path: str) -> Iterator[str]:
        """Nearest first, as far as they can be found quickly."""
        name = _module(path).rpartition("/")[2]
        mentions = [other for other, text in self._texts.items() if name in text]
        room = _SMALL_WORKSPACE_CHARACTERS
        for other in sorted(mentions, key=lambda other: -_shared_folders(other, path)):
            if (room := room - len(self._texts[other])) < 0:
                return
            if path in self.imported_by(other):
                yield other

    def _resolve(self, name: str, importer: str) -> Iterator[str]:
        dots, wanted = len(name) - len(name.lstrip(".")), name.lstrip(".").replace(".", "/")
        if dots:
            wanted = "/".join(filter(None, [*importer.split("/")[:-dots], wanted]))
        for path in self._by_last_name.get(wanted.rpartition("/")[2], ()):
            root = _module(path).removesuffix(wanted)
            is_source_root = root.endswith("/") and f"{root}__init__.py" not in self._texts
            if root == "" or (not dots and is_source_root):
                yield path


def _module(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__")


def _shared_folders(path: str, other: str) -> int:
    pairs = zip(path.split("/")[:-1], other.split("/")[:-1], strict=False)
    return next((index for index, (a, b) in enumerate([*pairs, ("", "/")]) if a != b))
