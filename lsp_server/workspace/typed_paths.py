"""From paths as people type them to .gitignore patterns, where many of them would match nothing."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PureWindowsPath

from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.patterns import pattern_problem

# Any other backslash stands between folders.
_ESCAPE_OR_BACKSLASH = re.compile(r"(^\\[#!]|\\ |\\\[[^\\/]*\\\])|\\")
_IN_A_HOME_FOLDER = re.compile(r"/(?:home|Users)/[^/]+/[^/*]+/.")
_NEVER_MATCHING = (
    (r"[\x00-\x1f]", "holds a control character", "Write `/` between folders: `\\n` and `\\t` are escapes."),
    (r"^#", "is a comment", "Remove it, or write `/#` for a name that starts so."),
    (r"(?:^|/)\.\.(?:/|$)", "holds `..`", "Write it from the workspace's root."),
    (r"\{[^{}]*,[^{}]*\}", "has alternatives in braces", "Write one pattern for each."),
)


def as_pattern(typed: str, root: Path, *, may_be_absolute: bool) -> str:
    """An absolute path means nothing in another clone, so a shared file may not hold one."""
    negation = "!" if typed.lstrip(" ").startswith("!") else ""
    path = _ESCAPE_OR_BACKSLASH.sub(lambda found: found[1] or "/", typed.lstrip(" ").removeprefix(negation))
    for sign, fault, fix in _NEVER_MATCHING:
        if re.search(sign, path):
            raise _refusal(typed, fault, fix)
    is_anchored = _starts_in(root, path)
    inside = None if is_anchored else _from_root(path, root)
    if inside or (not is_anchored and _is_absolute_elsewhere(path)):
        if not may_be_absolute:
            example = f", as {negation + inside!r}" if inside else ""
            raise _refusal(typed, "is an absolute path", f"Write it from the workspace's root{example}.")
        if PureWindowsPath(path).drive and os.name != "nt" and not inside:
            raise _refusal(typed, "is a path on Windows", "Write it from the workspace's root.")
    pattern = negation + (inside or _without_dots(path))
    if problem := pattern_problem(pattern):
        raise _refusal(typed, problem, "Write a simpler pattern, with `/` between folders.")
    return pattern


def with_other_readings(patterns: Iterable[str], root: Path) -> list[str]:
    """For patterns that protect: one also counts as the absolute path that it may be, and through a link."""
    readings = ((one, _from_root(one, root), _through_links(one, root)) for one in patterns)
    return [
        reading for several in readings for reading in several if reading and not pattern_problem(reading)
    ]


def as_folder(typed: str, root: Path) -> str:
    """The folder's path from the root, which is empty for the root itself."""
    path = typed.replace("\\", "/")
    return (_from_root(path, root) or _without_dots(path)).removesuffix("**").strip("/")


def _without_dots(path: str) -> str:
    """`./x` is the root's own `x`, which .gitignore writes as `/x`."""
    tidied = re.sub(r"(?:^\.(?=/|$)|/)(?:/|\.(?=/|$))*", "/", path)
    return "/**" if tidied == "/" else tidied


def _from_root(path: str, root: Path) -> str | None:
    """What an absolute path covers of the workspace, if it is such a path and covers any."""
    given = Path(os.path.expanduser(path))  # noqa: PTH111
    if not given.is_absolute() or _looks_anchored(path):
        return None
    for spelling in (given, Path(os.path.realpath(given))):
        above = list(takewhile(lambda name: name != "**", spelling.parts[: len(root.parts)]))
        if all(map(_names, above, root.parts)):
            below = "/".join(spelling.parts[len(above) :])
            return f"/{below}{'/' * path.endswith('/')}" if below else "/**"
    return None


def _through_links(pattern: str, root: Path) -> str | None:
    """The workspace knows a file by its real path, which a pattern that names a link would miss."""
    named = root / pattern.lstrip("/")
    real = Path(os.path.realpath(named))
    if real in (named, root) or not real.is_relative_to(root):
        return None
    return f"/{real.relative_to(root).as_posix()}"


def _names(pattern: str, folder: str) -> bool:
    pattern, folder = os.path.normcase(pattern), os.path.normcase(folder)
    return pattern == folder or fnmatchcase(folder, pattern)


def _is_absolute_elsewhere(path: str) -> bool:
    return bool(path.startswith("~/") or _IN_A_HOME_FOLDER.match(path) or PureWindowsPath(path).is_absolute())


def _looks_anchored(path: str) -> bool:
    """`/app/` and `/tmp/*` are patterns, wherever the workspace is."""
    leading = _leading_names(path)
    has_wildcard = re.search(r"[*?[]", "".join(leading)) and not _IN_A_HOME_FOLDER.match(path)
    return len(leading) == 1 or bool(has_wildcard)


def _starts_in(root: Path, path: str) -> bool:
    """A project in `/src/shop` may hold a `src/shop`. One in `/home/ann` hardly holds a `home/ann`."""
    leading = _leading_names(path)[: len(root.parts) - 1]
    return bool(leading) and os.path.lexists(root.joinpath(*leading))


def _leading_names(path: str) -> list[str]:
    return path.strip("/").split("/")[:2] if path.startswith("/") else []


def _refusal(typed: str, fault: str, fix: str) -> ClaimantError:
    return ClaimantError(f"{typed[:200]!r} {fault}.", fix)
