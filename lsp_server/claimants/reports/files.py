"""Which of the workspace's files a report's paths mean."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from lsp_server.claimants.reports.report import Report

_IS_ABSOLUTE = re.compile(r"/|[A-Za-z]:/|[A-Za-z][A-Za-z0-9+.-]+://")
_LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages", "node_modules"})


def paths_in(report: Report) -> set[str]:
    paths = {entry.region.path for entry in report.entries if entry.region}
    paths |= {region.path for entry in report.entries for steps in entry.paths for region, _ in steps}
    return paths | {path for path, _ in report.unread if path}


def workspace_paths(
    reported: Iterable[str], root: Path, files: Collection[str], report_folder: str = ""
) -> dict[str, str]:
    """A path that means no file maps to a tidy form of itself.

    A report from another checkout has that checkout's folder in front of every path, and one
    that was made in a subfolder lacks that folder.
    """
    own_prefix = root.as_posix().rstrip("/") + "/"
    found, strangers = {}, {}
    for path in reported:
        tidy = posixpath.normpath(path)
        is_ours = tidy.startswith(own_prefix) or (root.drive and tidy.lower().startswith(own_prefix.lower()))
        found[path] = tidy[len(own_prefix) :] if is_ours else tidy
        beside_report = posixpath.normpath(posixpath.join(report_folder, tidy))
        if is_ours or found[path] in files:
            continue
        if not _IS_ABSOLUTE.match(path) and beside_report in files:
            found[path] = beside_report
        else:
            strangers[path] = tidy
    votes: Counter[str] = Counter()
    for tidy in strangers.values():
        parts = tidy.split("/")[:64]
        if _LIBRARY_FOLDERS.isdisjoint(parts):
            cuts = (cut for cut in range(1, len(parts)) if "/".join(parts[cut:]) in files)
            votes.update("/".join(parts[:cut]) + "/" for cut in cuts)
    # A prefix must explain more than the paths do as they stand, or a deleted `old/app.py` would be `app.py`.
    prefix = min(votes, key=lambda each: (-votes[each], len(each)), default="")
    if (
        prefix
        and votes[prefix] > len(found) - len(strangers)
        and (_IS_ABSOLUTE.match(prefix) or prefix == f"{root.name}/")
    ):
        found |= {path: tidy.removeprefix(prefix) for path, tidy in strangers.items()}
    return found
