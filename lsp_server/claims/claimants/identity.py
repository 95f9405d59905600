"""Names for claims that survive line moves."""

import hashlib
import re

from lsp_server.workspace.text import squeezed

CLAIM_ID = re.compile(r"c_[0-9a-f]{16}")


def claim_id(claimant: str, claim_type: str, file_path: str, symbol: str, text: str, ordinal: int) -> str:
    return "c_" + short_digest(claimant, claim_type, file_path, symbol, squeezed(text), str(ordinal))


def short_digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:16]
