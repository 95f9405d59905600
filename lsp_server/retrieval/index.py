"""All that retrieval keeps between requests, brought up to date one changed file at a time."""

from collections.abc import Sequence
from pathlib import Path

from lsp_server.analysis.engine import Engine
from lsp_server.analysis.facts import Options
from lsp_server.analysis.program.imports import module_names
from lsp_server.analysis.program.program import Program
from lsp_server.analysis.program.symbols import Unit
from lsp_server.contracts.progress import Reporter
from lsp_server.retrieval.graph import Graph
from lsp_server.retrieval.links import Link, links_from
from lsp_server.retrieval.model import Model
from lsp_server.retrieval.symbols import Symbol, symbols_in, variables_in
from lsp_server.retrieval.vectors import Vectors
from lsp_server.retrieval.words import FullText
from lsp_server.workspace.snapshot import Snapshot, kind_of


class Index:
    """Not for use by two threads at once."""

    def __init__(self, root: Path, cache_dir: Path | None) -> None:
        self._root, self._cache_dir = root, cache_dir
        self._state: tuple[str, Options] | None = None
        self._outlined: dict[str, tuple[str, list[Symbol]]] = {}
        self._text: FullText | None = None
        self._vectors: tuple[str, Vectors] | None = None
        self.graph = Graph({}, {}, ())
        self.gaps: dict[str, str] = {}
        """The files whose ties may be missing, each with the cause."""

    def is_of(self, snapshot: Snapshot, options: Options) -> bool:
        return self._state == (snapshot.id, options)

    def update(self, engine: Engine, snapshot: Snapshot, reporter: Reporter) -> None:
        engine.with_program(snapshot, lambda program: self._build(program, snapshot, reporter))
        self._state = snapshot.id, engine.options

    def matches(self, text: str, reporter: Reporter) -> dict[Unit, float]:
        self._text = self._text or FullText()
        self._text.update(self.graph.files, reporter)
        return self._text.search(text)

    def similarities(
        self, model: str, seeds: Sequence[Unit], query: str, reporter: Reporter
    ) -> dict[Unit, float]:
        if self._vectors is None or self._vectors[0] != model:
            self._vectors = model, Vectors(Model(model, self._root, reporter), self._cache_dir)
        return self._vectors[1].similarities(self.graph, seeds, query, reporter)

    def _build(self, program: Program, snapshot: Snapshot, reporter: Reporter) -> None:
        paths = sorted(path for path in snapshot.files if kind_of(path) == "python")
        outlined, gaps = {}, {}
        links: list[Link] = []
        for done, path in enumerate(paths, 1):
            reporter.checkpoint()
            file, known = snapshot.files[path], self._outlined.get(path)
            if known is None or known[0] != file.digest:
                known = file.digest, [*symbols_in(path, file), *variables_in(program, path, file)]
            outlined[path] = known
            links += links_from(program, path)
            if (module := program.modules.get(path)) and module.errors:
                gaps[path] = f"line {module.errors[0][0]} does not parse"
            reporter.progress("Linking symbols", done, len(paths))
        modules = {path: module_names(program, path)[0] for path in paths}
        self._outlined, self.gaps = outlined, gaps
        self.graph = Graph({path: symbols for path, (_, symbols) in outlined.items()}, modules, links)
