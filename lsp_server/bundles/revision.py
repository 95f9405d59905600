"""Which commit a bundle is about."""

from collections.abc import Mapping
from pathlib import Path

from lsp_server.workspace import git
from lsp_server.workspace.text import NotText, decode, with_newlines


def revision_of(root: Path, texts: Mapping[str, str]) -> tuple[str | None, list[str]]:
    """The commit that is checked out, and which of `texts` differ from it in more than line ends."""
    try:
        commit = git.resolve_commit(root, "HEAD")
        blobs = git.blob_ids(root, commit)
        tracked = [path for path in texts if path in blobs]
        contents = git.read_blobs(root, [blobs[path] for path in tracked])
    except git.GitError:
        return None, []
    same = {path for path, data in zip(tracked, contents, strict=True) if _text_of(path, data) == texts[path]}
    return commit, sorted(texts.keys() - same)


def _text_of(path: str, data: bytes) -> str | None:
    try:
        return with_newlines(decode(data, path))
    except NotText:
        return None
