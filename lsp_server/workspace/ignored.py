"""Whether git keeps a file out of commits."""

from pathlib import Path, PurePosixPath

from lsp_server.workspace.git import try_git
from lsp_server.workspace.listing import is_ignored, read_ignores


def is_git_ignored(root: Path, path: str) -> bool:
    """A tracked file is not. Where git cannot say, the `.gitignore` files do, since it may come later."""
    parents = list(reversed(PurePosixPath(path).parents))
    # From the nearest folder, so that a submodule answers for its own files.
    folder = next(root / parent for parent in reversed(parents) if (root / parent).is_dir())
    if try_git(folder, "rev-parse", "--git-dir") is None:
        files = [
            ("" if parent == parents[0] else f"{parent}/", root / parent / ".gitignore") for parent in parents
        ]
        ignores = [(prefix, read_ignores(file)) for prefix, file in reversed(files) if file.is_file()]
        return is_ignored(path, ignores)
    asked = {(folder, f"./{(root / path).relative_to(folder).as_posix()}"), (root, f"./{path}")}
    return any(try_git(where, "check-ignore", "--quiet", "--", name) is not None for where, name in asked)
