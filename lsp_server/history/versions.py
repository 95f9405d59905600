"""What made a result, so that a replay that differs can name the cause."""

import platform
from functools import cache
from importlib import metadata

import lsp_server
from lsp_server.workspace.resources import policy_digest, source_digest

_PARTS = {
    "engine": ["lsp_server.engine"],
    "arbitration": ["lsp_server.claims"],
    "assembly": ["lsp_server.bundles", "lsp_server.redaction", "lsp_server.anchors"],
    "retrieval": ["lsp_server.retrieval"],
    "edits": ["lsp_server.edits"],
}


@cache
def engine_versions() -> dict[str, str]:
    return {
        "claimant": lsp_server.VERSION,
        **{part: source_digest(*packages) for part, packages in _PARTS.items()},
        "policy": policy_digest(),
        "grammar": metadata.version("tree-sitter-python"),
        "python": platform.python_version(),
    }
