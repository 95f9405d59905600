"""The files of a commit, with those of the submodules that are checked out."""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from lsp_server.contracts.errors import ErrorCode
from lsp_server.workspace import git

_Answer = TypeVar("_Answer")


class CommitFiles:
    """Asks git only for the contents that are wanted, since a partial clone lacks most."""

    def __init__(self, root: Path, commit: str, is_wanted: Callable[[str], bool] = lambda _: True) -> None:
        self._commits: dict[Path, str] = {}
        self._blobs: dict[str, tuple[Path, str]] = {}
        self._add(root, "", commit)
        self.paths = frozenset(filter(is_wanted, self._blobs))

    def sizes(self, paths: Iterable[str]) -> dict[str, int]:
        return self._ask(git.blob_sizes, paths)

    def contents(self, paths: Iterable[str]) -> dict[str, bytes]:
        return self._ask(git.read_blobs, paths)

    def _add(self, repository: Path, prefix: str, commit: str) -> None:
        self._commits[repository] = commit
        with git.explaining_gaps(repository, commit):
            entries = git.tree_entries(repository, commit)
        for path, (mode, object_id) in entries.items():
            if mode.startswith("100"):
                self._blobs[prefix + path] = repository, object_id
            elif mode == git.SUBMODULE_MODE and _is_checked_out(submodule := repository / path):
                _require(submodule, prefix + path, object_id)
                self._add(submodule, f"{prefix}{path}/", object_id)

    def _ask(
        self, ask: Callable[[Path, list[str]], list[_Answer]], paths: Iterable[str]
    ) -> dict[str, _Answer]:
        by_repository: Mapping[Path, list[str]] = defaultdict(list)
        for path in sorted(paths):
            by_repository[self._blobs[path][0]].append(path)
        answers: dict[str, _Answer] = {}
        for repository, own in by_repository.items():
            with git.explaining_gaps(repository, self._commits[repository]):
                answers |= zip(own, ask(repository, [self._blobs[path][1] for path in own]), strict=True)
        return answers


def _is_checked_out(submodule: Path) -> bool:
    """A tree can name `..`, or a path through a link."""
    return os.path.realpath(submodule) == str(submodule) and os.path.lexists(submodule / ".git")


def _require(submodule: Path, name: str, commit: str) -> None:
    if not git.has_commit(submodule, commit):
        raise git.GitError(
            f"The submodule {name} lacks its commit {commit[:10]}.",
            f"Run `git -C {shlex.quote(str(submodule))} fetch origin {commit}`.",
            code=ErrorCode.NOT_FOUND,
        )
