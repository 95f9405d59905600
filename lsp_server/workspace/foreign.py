"""Folders inside a workspace that hold someone else's code, or another branch's."""

import os
import re
from collections.abc import Callable
from pathlib import Path

FOREIGN_FOLDERS = frozenset(
    {".git", ".hg", ".svn", "__pycache__", "node_modules"}
    | {"site-packages", "dist-packages", "__pypackages__", ".eggs"}
)

# Of a virtual environment, a conda environment and a tool's cache.
_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
_STANDARD_LIBRARY = re.compile(r"(?:python|pypy)\d+\.\d+t?")
_MAX_POINTER_BYTES = 4096


def is_installed(name: str, holds: Callable[[str], bool]) -> bool:
    """`holds` says whether the folder of that name has a file or a folder."""
    # Python itself knows its library by `os.py`.
    is_library = (_STANDARD_LIBRARY.fullmatch(name) and holds("os.py")) or (
        holds("python.exe") and holds("Lib")
    )
    return bool(name in FOREIGN_FOLDERS or is_library or any(map(holds, _MARKS)))


def is_foreign(folder: str) -> bool:
    def holds(inner: str) -> bool:
        # A third of the cost of a failing `stat`, and a project can have thousands of folders.
        return os.access(f"{folder}/{inner}", os.F_OK)

    above, name = os.path.split(folder)
    return (
        is_installed(name, holds)
        or (holds(".git") and os.path.isfile(f"{folder}/.git") and _is_second_checkout(Path(folder)))  # noqa: PTH113
        or (name.startswith(".") and _is_plain_home(Path(above)))
    )


def _is_plain_home(folder: Path) -> bool:
    """Its hidden folders are programs' own, unless the user keeps them in a repository."""
    return str(folder) == os.path.realpath(os.path.expanduser("~")) and not os.path.lexists(folder / ".git")  # noqa: PTH111


def _is_second_checkout(folder: Path) -> bool:
    """Whether it is a `git worktree` of the repository that is checked out around it."""
    around = next((above for above in folder.parents if os.path.lexists(above / ".git")), None)
    if around is None:
        return False
    ours, theirs = _followed(around / ".git"), _followed(folder / ".git")
    # A bare repository has no index, and its worktrees are the only code there is.
    if not os.path.lexists(ours / "index"):
        return False
    # Git's pointers are absolute, so they lead nowhere once the whole has been moved or mounted elsewhere.
    is_stranded = theirs.parent.name == "worktrees" and os.path.lexists(ours / "worktrees" / theirs.name)
    return _shared_folder(theirs) == _shared_folder(ours) or (is_stranded and not os.path.lexists(theirs))


def _shared_folder(git_folder: Path) -> Path:
    pointer = git_folder / "commondir"
    return _followed(pointer) if os.path.lexists(pointer) else git_folder


def _followed(pointer: Path) -> Path:
    """The folder that one of git's pointer files names. A folder names itself."""
    try:
        if pointer.is_file() and pointer.stat().st_size <= _MAX_POINTER_BYTES:
            pointer = pointer.parent / os.fsdecode(pointer.read_bytes()).removeprefix("gitdir:").strip()
        return Path(os.path.realpath(pointer))
    except (OSError, ValueError):
        return pointer
