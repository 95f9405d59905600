"""What git's history says about the code that belongs with some symbols."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import sqrt
from pathlib import Path

from lsp_server.contracts.progress import Reporter
from lsp_server.engine.api import Unit
from lsp_server.retrieval.commits import CommitReader, FileChange
from lsp_server.workspace.cache import DiskCache
from lsp_server.workspace.git import resolve_commit, run_git

_MOST_COMMITS = 1500
_READ_AT_ONCE = 50
_MOST_KEPT = 500
# Ages are counted in commits. One of this age counts half as much as the latest.
_HALF_WEIGHT_AGE = 10
_FILE_HALF_LIFE = 500


@dataclass(frozen=True)
class CoChanges:
    """The strongest of each kind. A commit counts less the older and the larger it is."""

    commits: int = 0
    """How many were found that changed symbols."""
    together: list[tuple[Unit, float, int]] = field(default_factory=list)
    """What changed with a seed: its weight, and in how many commits."""
    files: dict[str, float] = field(default_factory=dict)
    """The other files that changed with a seed, as shares of 1."""
    lately: list[tuple[Unit, float]] = field(default_factory=list)
    """What changed of late, with a seed or not."""


class GitHistory:
    """Not for use by two threads at once."""

    def __init__(self, root: Path, cache_dir: Path | None) -> None:
        self._root = root
        self._cache = DiskCache(cache_dir, "commits", "1", renews=True)
        self._tip: str | None = None
        self._changed: list[list[Unit]] = []
        """By each commit, the latest first, under the paths that the files have at the tip."""
        self._lately: list[tuple[Unit, float]] = []

    def co_changes(self, revision: str, seeds: Collection[Unit], reporter: Reporter) -> CoChanges:
        """From `revision` and its ancestors alone. Raises `GitError` where they cannot be read."""
        if (tip := resolve_commit(self._root, revision)) != self._tip:
            self._move_to(tip, reporter)
        wanted = set(seeds)
        together: dict[Unit, float] = defaultdict(float)
        files: dict[str, float] = defaultdict(float)
        counts: Counter[Unit] = Counter()
        for age, units in enumerate(self._changed):
            if wanted.isdisjoint(units):
                continue
            others = [unit for unit in units if unit not in wanted]
            counts.update(others)
            for unit in others:
                together[unit] += 1 / sqrt(len(others)) / (1 + age / _HALF_WEIGHT_AGE)
            paths = {unit.path for unit in others} - {seed.path for seed in seeds}
            for path in sorted(paths):
                files[path] += 0.5 ** (age / _FILE_HALF_LIFE) / len(paths)
        total = sum(files.values())
        return CoChanges(
            len(self._changed),
            [(unit, weight, counts[unit]) for unit, weight in Counter(together).most_common(_MOST_KEPT)],
            {path: weight / total for path, weight in Counter(files).most_common(_MOST_KEPT)},
            self._lately,
        )

    def _move_to(self, tip: str, reporter: Reporter) -> None:
        listed = run_git(self._root, "rev-list", "--no-merges", f"--max-count={_MOST_COMMITS}", tip, "--")
        renamed: dict[str, str] = {}
        changed = []
        for changes in self._read(listed.decode().split(), reporter):
            now = [renamed.get(change.path, change.path) for change in changes]
            units = [Unit(path, name) for path, one in zip(now, changes, strict=True) for name in one.names]
            renamed.update(zip((change.old_path for change in changes), now, strict=True))
            changed += [units] * bool(units)
        lately: dict[Unit, float] = defaultdict(float)
        for age, units in enumerate(changed):
            for unit in units:
                lately[unit] += 1 / sqrt(max(len(units), 2)) / (2 + age)
        self._tip, self._changed = tip, changed
        self._lately = [*Counter(lately).most_common(_MOST_KEPT)]

    def _read(self, commits: Sequence[str], reporter: Reporter) -> list[list[FileChange]]:
        known = self._cache.read(dict.fromkeys(commits, ""), reporter)
        missing = [commit for commit in commits if commit not in known]
        reader = CommitReader(self._root)
        for start in range(0, len(missing), _READ_AT_ONCE):
            reporter.checkpoint()
            batch = missing[start : start + _READ_AT_ONCE]
            changes = reader.changes(batch)
            made = {commit: json.dumps(changes.get(commit, [])).encode() for commit in batch}
            self._cache.write([(commit, "", content) for commit, content in made.items()], reporter)
            known |= made
            reporter.progress("Reading the history", start + len(batch), len(missing))
        return [[FileChange(*change) for change in json.loads(known[commit])] for commit in commits]
