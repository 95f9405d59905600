"""Who mentions each function, class and variable of the whole program."""

from collections import defaultdict
from collections.abc import Hashable

from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.taint.search.mentions import Mentions, mentions_in


class MentionIndex:
    """Those of all files, kept up to date."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._mentions_in = Answers(program, mentions_in)
        self._by_file: dict[str, Mentions] = {}
        self._mentioners: dict[Hashable, set[Unit]] = defaultdict(set)

    def notable(self) -> list[Unit]:
        return [unit for found in self._by_file.values() for unit in found.notable]

    def of(self, mentioned: Hashable) -> set[Unit]:
        return self._mentioners.get(mentioned) or set()

    def refresh(self) -> None:
        program = self._program
        for done, path in enumerate([*self._by_file.keys() - program.modules.keys(), *program.python_files]):
            old = self._by_file.get(path)
            new = self._mentions_in(path) if path in program.modules else None
            if new is old:
                continue
            for key, units in old.mentions.items() if old else ():
                self._mentioners[key].difference_update(units)
                if not self._mentioners[key]:
                    del self._mentioners[key]
            for key, units in new.mentions.items() if new else ():
                self._mentioners[key].update(units)
            if new:
                self._by_file[path] = new
            else:
                del self._by_file[path]
            if done % 64 == 0:
                program.reporter.checkpoint()
