"""Which of the workspace's files a report's paths mean."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from lsp_server.claims.claimants.reports.report import ToolReport

_IS_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|[A-Za-z][A-Za-z0-9+.-]+://")
_IN_A_LIBRARY = re.compile(
    r"(?:^|/)(?:site-packages|dist-packages|node_modules|lib/python[0-9.]+|pkg/mod|\.cargo|\.m2)/"
    r"|^/usr/(?:local/)?(?:include|lib|lib64|go)/"
)


def workspace_paths(
    report: ToolReport, root: Path, files: Collection[str], report_folder: str = ""
) -> dict[str, str]:
    """A path that means no file maps to a tidy form of itself.

    A report from another checkout has that checkout's folder in front of its absolute paths. The
    relative ones may start above the workspace, or in the report's own folder.
    """
    by_run: dict[int, set[str]] = defaultdict(set)
    for entry in report.entries:
        if entry.region:
            by_run[entry.run].add(entry.region.path)
    checkouts = {_checkout(paths, root, files) for paths in by_run.values()} - {""}
    prefixes = sorted(checkouts, key=len, reverse=True)
    above = _folders_above(set().union(*by_run.values()), root, files)

    def meaning(path: str) -> str:
        tidy = posixpath.normpath(path)
        if (inside := _under_root(tidy, root)) is not None:
            return inside
        if _IS_ABSOLUTE.match(tidy):
            return next((tidy.removeprefix(each) for each in prefixes if tidy.startswith(each)), tidy)
        readings = (tidy.removeprefix(above), tidy, posixpath.normpath(posixpath.join(report_folder, tidy)))
        return next((reading for reading in readings if reading in files), readings[0])

    return {path: meaning(path) for path in _paths_in(report)}


def _paths_in(report: ToolReport) -> set[str]:
    paths = {entry.region.path for entry in report.entries if entry.region}
    paths |= {region.path for entry in report.entries for steps in entry.paths for region, _ in steps}
    return paths | {path for path, _ in report.unread if path} | report.texts.keys()


def _under_root(path: str, root: Path) -> str | None:
    prefix = root.as_posix().rstrip("/") + "/"
    is_ours = path.startswith(prefix) or (root.drive and path.lower().startswith(prefix.lower()))
    return path[len(prefix) :] if is_ours else None


def _checkout(reported: Collection[str], root: Path, files: Collection[str]) -> str:
    """The folder that one run saw the workspace in, if that was not this one."""
    absolute = [posixpath.normpath(path) for path in reported if _IS_ABSOLUTE.match(path)]
    foreign = [path for path in absolute if _under_root(path, root) is None]
    votes = Counter(prefix for path in foreign for prefix in _prefixes(path, files))
    return _best(votes, than=len(absolute) - len(foreign))


def _folders_above(reported: Collection[str], root: Path, files: Collection[str]) -> str:
    """The end of the workspace's own path, where relative paths start with it, as in a monorepo."""
    relative = [posixpath.normpath(path) for path in reported if not _IS_ABSOLUTE.match(path)]
    own = f"{root.as_posix()}/"
    votes = Counter(
        prefix for path in relative for prefix in _prefixes(path, files) if own.endswith(f"/{prefix}")
    )
    return _best(votes, than=sum(path in files for path in relative))


def _prefixes(path: str, files: Collection[str]) -> Iterator[str]:
    """Each start of the path that leaves the name of one of the files."""
    parts = path.split("/")[:64]
    for cut in range(1, len(parts)):
        prefix = "/".join(parts[:cut]) + "/"
        if _IN_A_LIBRARY.search(prefix):
            return
        if "/".join(parts[cut:]) in files:
            yield prefix


def _best(votes: Counter[str], *, than: int) -> str:
    # A prefix must explain more than the paths do as they stand, or a deleted `old/app.py` would be `app.py`.
    prefix = min(votes, key=lambda each: (-votes[each], len(each), each), default="")
    return prefix if votes[prefix] > than else ""
