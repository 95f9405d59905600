"""Names for claims that survive line moves."""

import hashlib
import re

CLAIM_ID = re.compile(r"c_[0-9a-f]{16}")


def claim_id(claimant: str, claim_type: str, file_path: str, symbol: str, text: str, ordinal: int) -> str:
    return "c_" + short_digest(claimant, claim_type, file_path, symbol, squeezed(text), str(ordinal))


def short_digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:16]


def squeezed(text: str) -> str:
    """The text without any white space."""
    return "".join(text.split())
