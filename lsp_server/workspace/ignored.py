"""Whether git keeps a file out of commits."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from lsp_server.workspace.git import try_git
from lsp_server.workspace.listing import is_ignored, read_ignores


def is_git_ignored(root: Path, path: str) -> bool:
    """A tracked file is not. Where git cannot say, the `.gitignore` files do, since it may come later."""
    # From the nearest folder, so that a submodule answers for its own files.
    folder = next(root / parent for parent in PurePosixPath(path).parents if (root / parent).is_dir())
    if try_git(folder, "rev-parse", "--git-dir") is None:
        return bool(ignored_without_git(root, [path]))
    asked = {(folder, f"./{(root / path).relative_to(folder).as_posix()}"), (root, f"./{path}")}
    return any(try_git(where, "check-ignore", "--quiet", "--", name) is not None for where, name in asked)


def ignored_without_git(root: Path, paths: Iterable[str]) -> set[Path]:
    """Those that the `.gitignore` files above them match. A folder's path ends in `/`."""
    patterns = cache(lambda prefix: read_ignores(root / prefix / ".gitignore"))

    def is_matched(path: str) -> bool:
        prefixes = [*(path[: at + 1] for at in reversed(range(len(path) - 1)) if path[at] == "/"), ""]
        files = [prefix for prefix in prefixes if os.path.isfile(f"{root}/{prefix}.gitignore")]  # noqa: PTH113
        return is_ignored(path, [(prefix, patterns(prefix)) for prefix in files])

    return {root / path for path in paths if is_matched(path)}
