"""Which files have a name."""

from collections.abc import Callable, Iterable

from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.resolve.program import Program


class NameIndex:
    """Its owner clears `is_current` when the program changes. It does no work until it is asked."""

    def __init__(self, program: Program, names_in: Callable[[Program, str], frozenset[str]]) -> None:
        self._program = program
        self._names_in = Answers(program, names_in)
        self._names: dict[str, frozenset[str]] = {}
        self._paths: dict[str, set[str]] = {}
        self.is_current = False

    def having(self, names: Iterable[str]) -> list[str]:
        if not self.is_current:
            self._refresh()
        found: set[str] = set()
        for name in names:
            if name not in self._paths:
                self._paths[name] = {path for path, own in self._names.items() if name in own}
            found |= self._paths[name]
        return sorted(found)

    def _refresh(self) -> None:
        files, before = self._program.python_files, self._names
        now = dict(zip(files, map(self._names_in, files), strict=True))
        changed = [path for path, names in now.items() if before.get(path) is not names]
        for path in (*changed, *(before.keys() - now.keys())):
            for name, paths in self._paths.items():
                (paths.add if name in now.get(path, ()) else paths.discard)(path)
        self._names, self.is_current = now, True
