"""The verdict on a bundle that is open in an editor."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.text import NotText, decode, with_newlines
from lsp_server.workspace.workspace import Workspace

_BUNDLE_START = re.compile(r'\s*\{\s*"evidence_(?:signature|version)"\s*:')
_MARKED_WIDTH = 80


@dataclass(frozen=True)
class Remark:
    """Lines count from 1, and columns count code points from 0."""

    level: Literal["error", "warning", "information"]
    message: str
    line: int = 1
    start_col: int = 0
    end_col: int = 1


def is_bundle(path: Path, text: str) -> bool:
    if path.suffix != ".json":
        return False
    return bool(_BUNDLE_START.match(text)) or (path.name == "bundle.json" and '"section_signature"' in text)


def verdict_on_opened(workspace: Workspace, path: Path, text: str) -> list[Remark]:
    """What `verify` says of the buffer: an error for each failed step, or one remark that it is intact."""
    from lsp_server.bundle.verification import verify_bytes
    from lsp_server.service.bundles.verify import trust_of

    try:
        verdict = verify_bytes(_bytes_of(path, text), path, trust_of(workspace))
    except ClaimantError as error:
        return [Remark("warning", f"The bundle was not verified. {error}")]
    if not verdict.failures:
        return [_remark("information", verdict.summary, text, None)]
    return [_remark("error", check.detail, text, check.section) for check in verdict.failures]


def _bytes_of(path: Path, text: str) -> bytes:
    """The file's own bytes if the buffer shows them, since editors add a last newline and convert others."""
    from lsp_server.workspace.documents import read_bytes

    try:
        saved = read_bytes(path)
        if with_newlines(decode(saved)).removesuffix("\n") == with_newlines(text).removesuffix("\n"):
            return saved
    except (ClaimantError, NotText):
        pass
    return text.encode("utf-8", "surrogatepass")


def _remark(level: Literal["error", "information"], message: str, text: str, section: str | None) -> Remark:
    text = with_newlines(text)
    sought = rf'"type"\s*:\s*"{section}"' if section else r'"evidence_signature"'
    found = list(re.finditer(sought, text))
    start, end = found[-1].span() if found else (0, 1)
    column = start - text.rfind("\n", 0, start) - 1
    width = len(text[start:end][:_MARKED_WIDTH].partition("\n")[0])
    return Remark(level, message, text.count("\n", 0, start) + 1, column, column + width)
