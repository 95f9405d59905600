"""The fingerprints of format version 1, by which its verdicts and baselines are still matched.

They are never written, because they depend on secrets and on a formatter's brackets.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

from lsp_server.anchors.sightings import text_at
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.arbitration.grounds import grounds_of, lines_by_file
from lsp_server.claims.arbitration.statements import outline_of
from lsp_server.claims.claimants.identity import short_digest
from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.claimants.per_file import per_file
from lsp_server.contracts.grades import Basis
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.workspace.snapshot import SourceFile, kind_of
from lsp_server.workspace.text import squeezed

_MOST_STEPS = 8


class FingerprintsV1:
    version: Literal[1, 2] = 1

    def __init__(self, sources: Sources) -> None:
        self.sources = sources

    def key(self, entrant: Entrant) -> Key:
        return entrant.key._replace(text=_text_digest(entrant.key.text))

    def sink_digest(self, entrant: Entrant) -> str:
        return self._digest([entrant.subject.span])

    def compares(self, path: Sequence[PathStep]) -> bool:
        """Its engine found other paths through shared state, and chose others among long ones."""
        return len(path) <= _MOST_STEPS and not any(step.is_shared for step in path)

    def compares_basis(self, recorded: Basis, entrant: Entrant) -> bool:
        """That engine also assumed steps that are now resolved."""
        return not entrant.paths or (recorded is not Basis.INFERRED and self.compares(entrant.paths[0]))

    def path_digests(self, entrant: Entrant) -> list[str]:
        return [self._digest(step.span for step in path) for path in filter(self.compares, entrant.paths)]

    def definition_digests(self, entrant: Entrant) -> list[str]:
        return []

    def source_digests(self, entrant: Entrant) -> list[str]:
        paths = [path for path in entrant.paths if path and self.compares(path)]
        starts = [(path[0].span, self.sources(path[0].span.file_path)) for path in paths]
        return [_text_digest(text_at(span, source) if source else "") for span, source in starts]

    def _digest(self, spans: Iterable[Span]) -> str:
        parts: list[str] = []
        for path, lines in lines_by_file(spans).items():
            if source := self.sources(path):
                parts += (_python_code if kind_of(path) == "python" else _plain_code)(source, lines)
        return short_digest(*sorted(parts))


@lru_cache(maxsize=1 << 15)
def _text_digest(text: str) -> str:
    return short_digest(squeezed(text).replace("'", '"'))


def _plain_code(source: SourceFile, lines: tuple[int, ...]) -> list[str]:
    return ["".join(squeezed(source.lines[line - 1]) for line in lines if 0 < line <= len(source.lines))]


@per_file
def _python_code(source: SourceFile, lines: tuple[int, ...]) -> list[str]:
    outline = outline_of(source)
    return grounds_of(outline, (index for index in map(outline.index_at, lines) if index is not None))
