"""All that retrieval keeps between requests, brought up to date one changed file at a time."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import Engine, Options, Program, Resolver, Unit, links_from
from lsp_server.retrieval.graph import Graph
from lsp_server.retrieval.history import GitHistory
from lsp_server.retrieval.identifiers import Identifiers
from lsp_server.retrieval.model import Model
from lsp_server.retrieval.saved import Linked, Outlines, SavedGraph
from lsp_server.retrieval.symbols import symbols_in, variables_in
from lsp_server.retrieval.vectors import Vectors
from lsp_server.retrieval.words import FullText
from lsp_server.workspace.snapshot import Snapshot, kind_of


class Index:
    """Not for use by two threads at once."""

    def __init__(self, root: Path, cache_dir: Path | None) -> None:
        self._root, self._cache_dir = root, cache_dir
        self._saved = SavedGraph(cache_dir)
        self._state: tuple[str, Options] | None = None
        self._outlined: Outlines = {}
        self._text: FullText | None = None
        self._identifiers = Identifiers()
        self._vectors: tuple[str, Vectors] | None = None
        self.history = GitHistory(root, cache_dir)
        self.graph = Graph({}, {}, ())
        self.gaps: dict[str, str] = {}
        """The files whose links may be missing, each with the cause."""

    def is_of(self, snapshot: Snapshot, options: Options) -> bool:
        return self._state == (snapshot.id, options)

    def update(self, engine: Engine, snapshot: Snapshot, reporter: Reporter) -> None:
        """Only a process's first graph comes from the disk or goes to it. Later ones are quick to make."""
        state, linked, is_first = (snapshot.id, engine.options), None, self._state is None
        if is_first:
            self._outlined, linked = self._saved.read(state, reporter)
        if linked is None:
            linked = engine.with_program(snapshot, lambda program: self._link(program, snapshot, reporter))
            if is_first:
                self._saved.write(state, self._outlined, linked, reporter)
        files = {path: symbols for path, (_, symbols) in self._outlined.items()}
        self.graph = Graph(files, linked.modules, linked.links)
        self.gaps, self._state = linked.gaps, state

    def matches(self, text: str, reporter: Reporter) -> dict[Unit, float]:
        self._text = self._text or FullText()
        self._text.update(self.graph.files, reporter)
        return self._text.search(text)

    def shared_identifiers(self, seeds: Sequence[Unit], others: Iterable[Unit]) -> dict[Unit, float]:
        self._identifiers.update(self.graph.files)
        return self._identifiers.cosines(seeds, others)

    def similarities(
        self, model: str, seeds: Sequence[Unit], query: str, reporter: Reporter
    ) -> dict[Unit, float]:
        if self._vectors is None or self._vectors[0] != model:
            self._vectors = model, Vectors(Model(model, self._root, reporter), self._cache_dir)
        return self._vectors[1].similarities(self.graph, seeds, query, reporter)

    def _link(self, program: Program, snapshot: Snapshot, reporter: Reporter) -> Linked:
        paths = sorted(path for path in snapshot.files if kind_of(path) == "python")
        resolver = Resolver(program)
        outlined, linked = {}, Linked({path: resolver.module_name(path) for path in paths}, [], {})
        for done, path in enumerate(paths, 1):
            reporter.checkpoint()
            file, known = snapshot.files[path], self._outlined.get(path)
            if known is None or known[0] != file.digest:
                symbols = symbols_in(path, file)
                taken = {symbol.unit for symbol in symbols}
                symbols += [one for one in variables_in(program, path, file) if one.unit not in taken]
                known = file.digest, symbols
            outlined[path] = known
            linked.links.extend(links_from(program, path))
            if (module := program.modules.get(path)) and module.errors:
                linked.gaps[path] = f"line {module.errors[0][0]} does not parse"
            reporter.progress("Linking symbols", done, len(paths))
        self._outlined = outlined
        return linked
