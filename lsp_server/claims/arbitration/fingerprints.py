"""The names and digests by which a stored decision knows its claim. None depends on a secret or on layout."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cache, cached_property
from typing import Literal, NamedTuple, Protocol

from lsp_server.claims.arbitration.canonical import CanonicalOutline, canonical_outline, outward_form
from lsp_server.claims.arbitration.definitions import Definition, definitions_named
from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.arbitration.following import Key
from lsp_server.claims.arbitration.grounds import grounds_by_function, grounds_of, lines_by_file
from lsp_server.claims.arbitration.secrecy import Secrets, form_of, masked_source
from lsp_server.claims.arbitration.statements import Outline
from lsp_server.claims.claimants.identity import short_digest
from lsp_server.claims.claimants.outside import Sources
from lsp_server.claims.claimants.per_file import per_file
from lsp_server.contracts.grades import Basis
from lsp_server.contracts.spans import PathStep, Span
from lsp_server.workspace.snapshot import SourceFile, kind_of


class Scheme(Hashable, Protocol):
    """How one format version names a subject and digests its code."""

    version: Literal[1, 2]
    sources: Sources

    def key(self, entrant: Entrant) -> Key: ...

    def sink_digest(self, entrant: Entrant) -> str: ...

    def compares(self, path: Sequence[PathStep]) -> bool:
        """Whether a record of this version would have this very path, had its code been there."""

    def compares_basis(self, recorded: Basis, entrant: Entrant) -> bool:
        """Whether a better basis than the recorded one means that the code has changed."""

    def path_digests(self, entrant: Entrant) -> list[str]: ...

    def definition_digests(self, entrant: Entrant) -> list[str]:
        """Of each function and constant that its paths name and do not pass through."""

    def source_digests(self, entrant: Entrant) -> list[str]:
        """Of the expression at which each path that it compares starts, in the order of the paths."""


def code_digests(scheme: Scheme, entrant: Entrant) -> set[str]:
    """One for the sink, each path and each definition. None depends on a file's name or a line's number."""
    return {scheme.sink_digest(entrant), *scheme.path_digests(entrant), *scheme.definition_digests(entrant)}


class Fingerprints:
    version: Literal[1, 2] = 2

    def __init__(self, entrants: Sequence[Entrant], secrets: Secrets) -> None:
        self._entrants, self._secrets, self.sources = entrants, secrets, secrets.sources
        self._keys: dict[Key, Key] = {}

    def key(self, entrant: Entrant) -> Key:
        plain = entrant.key._replace(variant="")
        if plain not in self._keys:
            self._name(self._by_symbol[plain[:3]].values())
        return self._keys[plain]._replace(variant=entrant.key.variant)

    def sink_digest(self, entrant: Entrant) -> str:
        return self._digest([entrant.subject.span], entrant)

    def compares(self, path: Sequence[PathStep]) -> bool:
        return True

    def compares_basis(self, recorded: Basis, entrant: Entrant) -> bool:
        return True

    def path_digests(self, entrant: Entrant) -> list[str]:
        return [self._digest([step.span for step in path], entrant) for path in entrant.paths]

    def definition_digests(self, entrant: Entrant) -> list[str]:
        """Kept until a file that they read changes, since every save asks for those of every verdict."""
        spans = [entrant.subject.span, *(step.span for path in entrant.paths for step in path)]
        home = self.sources(spans[0].file_path)
        known, key = _known_definitions(home) if home else {}, (entrant.key.type, spans[0])
        read: dict[str, str | None] = {}

        @cache
        def masked(path: str) -> SourceFile | None:
            source = self._masked_python(path, entrant)
            read[path] = source.digest if source else None
            return source

        if (earlier := known.get(key)) and earlier.spans == spans:
            for path in earlier.read:
                masked(path)
            if read == earlier.read:
                return earlier.digests
        known[key] = result = _Definitions(spans, read, self._definition_digests(spans, masked))
        return result.digests

    def _definition_digests(self, spans: Sequence[Span], masked: Sources) -> list[str]:
        grounds, on_paths = [], set()
        for path in lines_by_file(spans):
            if (source := masked(path)) and (real := self.sources(path)):
                places = [_place(span, real, source) for span in spans if span.file_path == path]
                by_function = grounds_by_function(_outline(source).outline, _steps(source, places))
                grounds += [(path, each) for statements in by_function.values() for each in statements]
                on_paths |= {Definition(path, at) for at in by_function if at is not None}

        @cache
        def outline(path: str) -> Outline | None:
            source = masked(path)
            return _outline(source).outline if source else None

        return [short_digest(text) for text in definitions_named(grounds, outline, on_paths)]

    def _masked_python(self, path: str, entrant: Entrant) -> SourceFile | None:
        real = self.sources(path) if kind_of(path) == "python" else None
        return real and (masked_source(real, self._secrets.ranges(path, entrant.candidate)) or real)

    def source_digests(self, entrant: Entrant) -> list[str]:
        starts = [path[0].span for path in entrant.paths if path]
        return [short_digest(form_of(self._secrets.text_at(span), span.file_path)) for span in starts]

    @cached_property
    def _by_symbol(self) -> dict[tuple[object, ...], dict[Key, Entrant]]:
        """The best claim on each subject."""
        subjects: dict[tuple[object, ...], dict[Key, Entrant]] = defaultdict(dict)
        for entrant in (*self._entrants, *(alias for each in self._entrants for alias in each.aliases)):
            subjects[entrant.key[:3]].setdefault(entrant.key._replace(variant=""), entrant)
        return subjects

    def _name(self, neighbours: Iterable[Entrant]) -> None:
        twins: dict[str, list[Entrant]] = defaultdict(list)
        has_secret = set()
        for entrant in sorted(neighbours, key=lambda entrant: entrant.subject.span):
            subject = entrant.subject
            if masked := self._secrets.name_of(subject, entrant.candidate):
                has_secret.add(masked)
            twins[masked or form_of(subject.sink_text, subject.span.file_path)].append(entrant)
        for form, alike in twins.items():
            # The engine counts only twins that are spelled alike, which would show two secrets to be equal.
            is_counted = form not in has_secret and len({entrant.subject.sink_text for entrant in alike}) == 1
            for turn, entrant in enumerate(alike):
                ordinal = entrant.key.ordinal if is_counted else turn
                plain = entrant.key._replace(variant="")
                self._keys[plain] = plain._replace(text=short_digest(form), ordinal=ordinal)

    def _digest(self, spans: Sequence[Span], entrant: Entrant) -> str:
        parts = self._secrets.kinds_in(entrant.candidate)
        for path, lines in lines_by_file(spans).items():
            if (real := self.sources(path)) is None:
                continue
            source = masked_source(real, self._secrets.ranges(path, entrant.candidate)) or real
            if kind_of(path) == "python":
                places = tuple(_place(span, real, source) for span in spans if span.file_path == path)
                parts += _python_code(source, places)
            else:
                text = "\n".join(source.lines[line - 1] for line in lines if 0 < line <= len(source.lines))
                parts.append(outward_form(text, is_python=False))
        return short_digest(*sorted(parts))


class _Definitions(NamedTuple):
    spans: list[Span]
    read: dict[str, str | None]
    """The digest of each masked file that was looked for, or None if it was absent."""
    digests: list[str]


@per_file
def _known_definitions(source: SourceFile) -> dict[tuple[str, Span], _Definitions]:
    """By the type and the sink of each claim in this file."""
    return {}


_Place = tuple[tuple[int, int], tuple[int, int]]


def _place(span: Span, real: SourceFile, masked: SourceFile) -> _Place:
    """Its start and its end. On a line with a mask the columns have moved, so all of that line is taken."""
    first, last = (slice(line - 1, line) for line in (span.start_line, span.end_line))
    start = span.start_col if real.lines[first] == masked.lines[first] else None
    end = span.end_col if real.lines[last] == masked.lines[last] else 0
    line = "".join(masked.lines[first])
    indent = len(line) - len(line.lstrip())
    return (span.start_line, max(start or 0, indent)), (
        (span.end_line, end) if end else (span.end_line + 1, 0)
    )


@per_file
def _python_code(source: SourceFile, places: tuple[_Place, ...]) -> list[str]:
    return grounds_of(_outline(source).outline, _steps(source, places))


def _steps(source: SourceFile, places: Iterable[_Place]) -> list[int]:
    starts = _outline(source).starts
    return [
        index
        for start, end in places
        if start[0] > 0
        for index in range(max(bisect_right(starts, start) - 1, 0), bisect_left(starts, end))
    ]


@per_file
def _outline(source: SourceFile) -> CanonicalOutline:
    return canonical_outline(source.text)
