"""What made a result, so that a replay that differs can name the cause."""

import hashlib
import platform
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

import lsp_server
from lsp_server.workspace.resources import shipped

_PACKAGE = Path(lsp_server.__file__).parent
_PARTS = {
    "engine": ("analysis",),
    "arbitration": ("arbitration", "claimants", "advice"),
    "assembly": ("bundle", "redaction", "anchors"),
    "retrieval": ("retrieval",),
    "edits": ("edits",),
}


@cache
def engine_versions() -> dict[str, str]:
    """Digests stand beside the release number, because an install from git changes without it."""
    sources = {
        part: _digest(file for folder in folders for file in (_PACKAGE / folder).rglob("*.py"))
        for part, folders in _PARTS.items()
    }
    return {
        "claimant": lsp_server.VERSION,
        **sources,
        "policy": _digest(shipped("policy").rglob("*.*")),
        "grammar": metadata.version("tree-sitter-python"),
        "python": platform.python_version(),
    }


def _digest(files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for file in sorted(files, key=Path.as_posix):
        if file.is_file():
            digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]
