"""Anchors in a workspace: its files as they are now, and what is already known about them."""

import os
import stat
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from lsp_server.anchors.anchor import Anchor, Placement, Status
from lsp_server.anchors.capture import capture
from lsp_server.anchors.elsewhere import family_of, has_bearing
from lsp_server.anchors.pattern import Pattern
from lsp_server.anchors.search import locate
from lsp_server.anchors.source import Source
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.listing import Listing
from lsp_server.workspace.stamps import settled_stamp
from lsp_server.workspace.text import with_newlines
from lsp_server.workspace.workspace import Workspace

# These quote pinned code, and must never be taken for it.
_OWN_FOLDERS = ("ctx/", "build/bundle.json")
_OWN_SUFFIX = ".evidence.md"
_MOST_REMEMBERED = 50_000
_MOST_INDEXED_CHARACTERS = 600_000

_Family = tuple[str, str]
"""The files between which code can move: those of one language in one clone."""


@dataclass(frozen=True)
class _Answer:
    """A placement, with the versions of the files that it rests on."""

    pattern: Pattern
    placement: Placement
    sources: dict[str, Source | None]
    relatives: Sequence[Source] | None


class View:
    """One look at the files: each is read at most once. For one thread."""

    def __init__(
        self,
        read: Callable[[str], Source | None],
        listing: Callable[[], Listing],
        answers: dict[Anchor, _Answer],
        families: dict[_Family, Sequence[Source]],
    ) -> None:
        self._read, self._answers, self._known_families = read, answers, families
        self._list = cache(listing)
        self._sources: dict[str, Source | None] = {}
        self._families: dict[_Family, Sequence[Source]] = {}

    def source(self, path: str) -> Source | None:
        if path not in self._sources:
            self._sources[path] = self._read(path) if path else None
        return self._sources[path]

    def relatives(self, path: str) -> Sequence[Source]:
        listing = self._list()
        family = family_of(path), listing.clone_of(path)
        if family not in self._families:
            members = [
                other
                for other in listing.paths
                if (family_of(other), listing.clone_of(other)) == family
                and not (other.startswith(_OWN_FOLDERS) or other.endswith(_OWN_SUFFIX))
            ]
            sources = [found for other in members if (found := self.source(other)) and found.path == other]
            # An unchanged family stays the same object, so that answers about it are checked at a glance.
            if self._known_families.get(family) != sources:
                self._known_families[family] = sources
            known = self._known_families[family]
            self._families[family] = known if known == sources else sources
        return self._families[family]

    def capture(
        self, path: str, start_line: int, end_line: int, shown: str | None = None, survey: bool = True
    ) -> Anchor:
        """`shown` is the whole file with its secrets masked. `survey` looks for look-alikes everywhere."""
        source = self.source(path)
        if source is None:
            raise ClaimantError(
                f"{path} cannot be read as text.", "Check the path.", code=ErrorCode.NOT_FOUND
            )
        if not 1 <= start_line <= end_line <= len(source.lines):
            raise ClaimantError(
                f"{path} has no lines {start_line} to {end_line}.",
                f"Choose lines from 1 to {len(source.lines)}.",
            )
        return capture(self, source, start_line, end_line, shown=shown, survey=survey)

    def locate(self, anchor: Anchor) -> Placement:
        home = anchor.file_path
        if home and self.source(home) is None and self._list().lacks(home):
            # Its code has not moved, so whatever resembles it elsewhere is other code.
            return Placement(Status.LOST, reason=f"{home} is not checked out, so it cannot be followed.")
        known = self._answers.get(anchor)
        if known and self._still_holds(known):
            return known.placement
        pattern, tracker = known.pattern if known else Pattern(anchor), _ReadTracker(self)
        placement = locate(pattern, tracker)
        if len(self._answers) >= _MOST_REMEMBERED:
            self._answers.clear()
        self._answers[anchor] = _Answer(pattern, placement, tracker.sources, tracker.family)
        return placement

    def _still_holds(self, answer: _Answer) -> bool:
        if any(self.source(path) is not source for path, source in answer.sources.items()):
            return False
        pattern, then = answer.pattern, answer.relatives
        if then is None or then is (now := self.relatives(pattern.anchor.file_path)):
            return True
        if any(has_bearing(pattern, source) for source in set(then).symmetric_difference(now)):
            return False
        self._answers[pattern.anchor] = replace(answer, relatives=now)
        return True


class _ReadTracker:
    """Notes which files a search looks at."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.sources: dict[str, Source | None] = {}
        self.family: Sequence[Source] | None = None

    def source(self, path: str) -> Source | None:
        found = self.sources[path] = self._view.source(path)
        return found

    def relatives(self, path: str) -> Sequence[Source]:
        self.family = self._view.relatives(path)
        return self.family


class Locator:
    """Needs no lock: its tables only ever gain whole, immutable entries, each checked before use."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._readings: dict[str, tuple[object, Source | None]] = {}
        self._answers: dict[Anchor, _Answer] = {}
        self._families: dict[_Family, Sequence[Source]] = {}

    def view(self) -> View:
        buffers = self._workspace.buffers
        indexed = [source for _, source in self._readings.copy().values() if source and source.is_indexed]
        if sum(len(source.text) for source in indexed) > _MOST_INDEXED_CHARACTERS:
            for source in indexed:
                source.drop_indexes()

        def listing() -> Listing:
            listed = self._workspace.listing()
            # A buffer may be on a file that is left out, such as one in another worktree.
            unsaved = (path for path in buffers if not os.path.lexists(self._workspace.root / path))
            return listed._replace(paths=sorted({*listed.paths, *unsaved}))

        return View(lambda path: self._read(path, buffers), listing, self._answers, self._families)

    @staticmethod
    def of_texts(texts: Mapping[str, str]) -> View:
        def read(path: str) -> Source | None:
            return Source(path, with_newlines(texts[path])) if path in texts else None

        return View(read, lambda: Listing(sorted(texts), []), {}, {})

    def _read(self, path: str, buffers: Mapping[str, str]) -> Source | None:
        stamp: object = buffers.get(path)
        file, is_link = f"{self._workspace.root}/{path}", False
        if stamp is None:
            try:
                status = os.lstat(file)
                if is_link := stat.S_ISLNK(status.st_mode):
                    status = os.stat(file)  # noqa: PTH116
            except (OSError, ValueError):
                self._readings.pop(path, None)
                return None
            if not stat.S_ISREG(status.st_mode):
                return None
            stamp = settled_stamp(status)
        known_stamp, source = self._readings.get(path, (None, None))
        if stamp is not None and stamp == known_stamp:
            return source
        try:
            text = self._workspace.read_text(path)
            real_path = self._workspace.relative(path) if is_link else path
            if source is None or (source.path, source.text) != (real_path, text):
                source = Source(real_path, text)
        except ClaimantError:
            source = None
        self._readings[path] = (stamp, source)
        return source
