"""A bundle or a prompt that is open in an editor: recognising it, and the verdict on it."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.text import decode_lossily, with_newlines
from lsp_server.workspace.wording import one_line
from lsp_server.workspace.workspace import Workspace

_BUNDLE_START = re.compile(r'\s*\{\s*"evidence_(?:signature|version)"\s*:')
_BUNDLE_KEY = re.compile(r'"(?:evidence_signature|evidence_version|section_signature)"')
_MARKED_WIDTH = 80

_Level = Literal["error", "warning", "information"]


@dataclass(frozen=True)
class BundleDiagnostic:
    """Lines count from 1, and columns count code points from 0."""

    level: _Level
    message: str
    line: int = 1
    start_col: int = 0
    end_col: int = 1
    unknown_key: str | None = None
    """The fingerprint of a signer whom the user could trust."""


class ShownBytes(NamedTuple):
    data: bytes
    are_saved: bool


def is_bundle(path: Path, text: str) -> bool:
    if path.suffix != ".json":
        return False
    return bool(_BUNDLE_START.match(text)) or (path.name == "bundle.json" and '"section_signature"' in text)


def is_prompt(path: Path) -> bool:
    return path.suffix.lower() == ".mdctx"


def is_bundle_output(path: Path, text: str | None = None) -> bool:
    """Whether someone may take it for a prompt, a bundle or its signature, however damaged it is."""
    name = path.name.lower()
    if is_prompt(path) or name.endswith(".json.sig") or (name.endswith(".json") and "bundle" in name):
        return True
    text = decode_lossily(_saved(path) or b"") if text is None else text
    return (name.endswith(".json") or text.lstrip().startswith("{")) and bool(_BUNDLE_KEY.search(text))


def bundle_of(path: Path) -> Path:
    """The bundle that a prompt or a signature belongs to. Any other file is the bundle itself."""
    if path.name.endswith(".json.sig"):
        return path.with_suffix("")
    if not is_prompt(path):
        return path
    namesake = path.with_name(f"{path.stem.replace('prompt', 'bundle')}.json")
    if os.path.lexists(namesake):
        return namesake
    beside = sorted(filter(is_bundle_output, path.parent.glob("*.json")))
    if len(beside) == 1:
        return beside[0]
    raise ClaimantError(
        f"There {'are several bundles' if beside else 'is no bundle'} beside {path}, so it was not verified.",
        f"Put its bundle there as {namesake.name}.",
        code=ErrorCode.NOT_FOUND,
        field="bundle",
    )


def name_of(workspace: Workspace, path: Path) -> str:
    root = workspace.root
    return one_line(path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path))


def verdict_on_opened(workspace: Workspace, path: Path, text: str) -> list[BundleDiagnostic]:
    """What `verify` says of the buffer: an error for each failed step, or one remark on it and its signer."""
    from lsp_server.bundles.verification import verify_bytes
    from lsp_server.signing.signers import trusted_signers

    try:
        verdict = verify_bytes(bytes_shown(path, text).data, path, trusted_signers(workspace))
    except ClaimantError as error:
        return [BundleDiagnostic("warning", f"The bundle was not verified. {error.for_editor}")]
    if verdict.level == "warning":
        return [replace(_diagnostic("warning", verdict.summary, text, None), unknown_key=verdict.fingerprint)]
    if not verdict.failures:
        return [_diagnostic("information", verdict.summary, text, None)]
    return [_diagnostic("error", check.detail, text, check.section) for check in verdict.failures]


def bytes_shown(path: Path, text: str) -> ShownBytes:
    """The file's own bytes if the buffer shows them, since editors add a last newline and convert others."""

    def evened(spelling: str) -> str:
        return with_newlines(spelling).removesuffix("\n")

    saved = _saved(path)
    if saved is not None and evened(decode_lossily(saved)) == evened(text):
        return ShownBytes(saved, are_saved=True)
    return ShownBytes(text.encode("utf-8", "surrogatepass"), are_saved=False)


def _saved(path: Path) -> bytes | None:
    try:
        return read_bytes(path)
    except ClaimantError:
        return None


def _diagnostic(level: _Level, message: str, text: str, section: str | None) -> BundleDiagnostic:
    text = with_newlines(text)
    sought = rf'"type"\s*:\s*"{section}"' if section else r'"evidence_signature"'
    found = list(re.finditer(sought, text))
    start, end = found[-1].span() if found else (0, 1)
    column = start - text.rfind("\n", 0, start) - 1
    width = len(text[start:end][:_MARKED_WIDTH].partition("\n")[0])
    return BundleDiagnostic(level, message, text.count("\n", 0, start) + 1, column, column + width)
