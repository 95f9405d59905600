"""Which symbols each of some commits changed."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lsp_server.workspace.git import read_blobs, run_git
from lsp_server.workspace.snapshot import MAX_FILE_BYTES, kind_of

# A sweep, such as a new formatter's, says nothing of what belongs together.
_MOST_FILES = 30
_BOUNDARY = re.compile(rb"\n(?:([ \t]*)(?:(@)|(async def|def|class) +([\w\x80-\xff]+))|(?=\w))")


class FileChange(NamedTuple):
    old_path: str
    path: str
    names: list[str]
    """Of the symbols that were added or changed; the module's own lines are the empty name."""


class _Entry(NamedTuple):
    old_blob: str | None
    blob: str
    old_path: str
    path: str


class CommitReader:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._digests: dict[str | None, dict[str, int]] = {None: {}}

    def changes(self, commits: Sequence[str]) -> dict[str, list[FileChange]]:
        """Leaves out a commit with no parent here, as a shallow clone's last, and one with no Python."""
        entries: dict[str, list[_Entry]] = {}
        for commit, entry in self._entries(commits):
            entries.setdefault(commit, []).append(entry)
        small = {commit: found for commit, found in entries.items() if len(found) <= _MOST_FILES}
        blobs = {blob for found in small.values() for entry in found for blob in entry[:2]}
        unread = [blob for blob in blobs if blob and blob not in self._digests]
        self._digests.update(zip(unread, map(_digests_in, read_blobs(self._root, unread)), strict=True))
        return {
            commit: [
                FileChange(entry.old_path, entry.path, self._changed(entry) if commit in small else [])
                for entry in found
                if commit in small or entry.old_path != entry.path
            ]
            for commit, found in entries.items()
        }

    def _changed(self, entry: _Entry) -> list[str]:
        before = self._digests[entry.old_blob]
        return [name for name, digest in self._digests[entry.blob].items() if before.get(name) != digest]

    def _entries(self, commits: Sequence[str]) -> Iterator[tuple[str, _Entry]]:
        feed = "".join(f"{commit}\n" for commit in commits).encode()
        options = "--stdin", "-r", "-z", "--raw", "--find-renames", "--relative", "--diff-filter=AMR"
        output = run_git(self._root, "diff-tree", *options, feed=feed)
        fields = iter(output.decode("utf-8", "replace").split("\0")[:-1])
        commit = ""
        for field in fields:
            if not field.startswith(":"):
                commit = field
                continue
            _, mode, old_blob, blob, status = field.split()
            old_path = next(fields)
            path = next(fields) if status.startswith("R") else old_path
            if mode.startswith("100") and kind_of(path) == "python":
                yield commit, _Entry(None if status == "A" else old_blob, blob, old_path, path)


def _digests_in(source: bytes) -> dict[str, int]:
    """Of each symbol's own lines, spacing aside. Rougher than an outline, but fast enough for thousands."""
    text = b"\n" + source[:MAX_FILE_BYTES]
    own: dict[str, list[bytes]] = {}
    holders: list[tuple[int, str, bool]] = []
    name, start, is_decorated = "", 0, False
    for found in _BOUNDARY.finditer(text):
        indent, decorator, keyword, defined = found.groups(b"")
        while holders and holders[-1][0] >= len(indent):
            holders.pop()
        if holders and not holders[-1][2]:
            continue
        if not is_decorated:
            own.setdefault(name, []).append(text[start : found.start()])
            start = found.start()
        is_decorated, name = bool(decorator), ""
        if keyword:
            name = (f"{holders[-1][1]}." if holders else "") + defined.decode("utf-8", "replace")
            holders.append((len(indent), name, keyword == b"class"))
    own.setdefault(name, []).append(text[start:])
    return {name: hash(b"".join(parts).translate(None, b" \t\r\n")) for name, parts in own.items()}
