"""URIs to real paths and back. Editors spell one file in many ways, so nothing is keyed by URI."""

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pygls.uris import to_fs_path


def spelled_path(uri: str) -> Path | None:
    """The path as the editor sees it, or None for an unnamed buffer and for any other scheme."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return None
    if parts.scheme != "file":
        return None
    if os.name == "nt":
        path = to_fs_path(uri) or ""
    elif parts.netloc in ("", "localhost"):
        path = unquote(parts.path, errors="surrogateescape")
    else:
        return None
    return Path(path) if "\0" not in path and Path(path).is_absolute() else None


def real_path(uri: str) -> Path | None:
    path = spelled_path(uri)
    return Path(os.path.realpath(path)) if path else None
