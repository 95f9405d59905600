"""Where earlier commands found secrets, so that only text that has changed is searched again."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from lsp_server.redaction.syntax import Range
from lsp_server.workspace.resources import source_digest

_ENTRY = "last command"
_Scans = dict[str, list[Range]]
"""Offsets, by the digest of a text and of the kind of search."""

_open: list[tuple[_Scans, _Scans]] = []
"""Inside `scans_kept_in`: those that were stored, and those that were used since."""


def scanned(kind: str, text: str, scan: Callable[[], list[Range]]) -> list[Range]:
    """What `scan` gives. It must depend on nothing but `kind` and `text`."""
    if not (innermost := _open[-1:]):
        return scan()
    stored, used = innermost[0]
    key = hashlib.sha256(f"{kind}\0{text}".encode("utf-8", "surrogatepass")).hexdigest()
    if key not in used:
        used[key] = [(start, end) for start, end in stored[key]] if key in stored else scan()
    return list(used[key])


@contextmanager
def scans_kept_in(cache_dir: Path) -> Iterator[None]:
    """For one command. What it has no use for is forgotten, so the cache does not grow."""
    from lsp_server.workspace.cache import DiskCache

    cache = DiskCache(
        cache_dir, "secret_scans", f"{source_digest('lsp_server.redaction')} {_scanner_stamp()}"
    )
    stored: _Scans = json.loads(cache.get(_ENTRY) or b"{}")
    used: _Scans = {}
    _open.append((stored, used))
    try:
        yield
    finally:
        _open.pop()
    if not used.keys() <= stored.keys():
        cache.write([(_ENTRY, "", json.dumps(used).encode())])


def _scanner_stamp() -> object:
    """Changes when the scanner is installed anew. Asking for its version would load it."""
    spec = find_spec("kingfisher_sdk")
    return spec and spec.origin and (spec.origin, os.stat(spec.origin).st_ctime_ns)  # noqa: PTH116
