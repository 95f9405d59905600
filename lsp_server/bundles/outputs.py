"""The files that an assembly leaves."""

from pathlib import Path

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.signing.sealed_files import write_signed
from lsp_server.signing.ssh import signature_path
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.text import decode_lossily

BUNDLE_FILE = "bundle.json"
PROMPT_FILE = "prompt.mdctx"
REPORT_START = '<!doctype html>\n<html lang="en" data-generator="claimant">'

_BYTE_EXACT = [f"/{name} -text".encode() for name in (PROMPT_FILE, BUNDLE_FILE, f"{BUNDLE_FILE}.sig")]


def write_outputs(folder: Path, prompt: str, bundle: bytes, signature: bytes | None) -> None:
    """After a kill the folder holds the old outputs, the new ones, or a mix that verification refuses."""
    _refuse_to_replace_a_stranger(folder / BUNDLE_FILE)
    companions = _attributes(folder / ".gitattributes")
    if prompt:
        companions[folder / PROMPT_FILE] = prompt.encode()
    write_signed(folder / BUNDLE_FILE, bundle, signature, companions)


def output_paths(folder: Path) -> tuple[Path, Path, Path]:
    """The prompt, the bundle and the signature."""
    return folder / PROMPT_FILE, folder / BUNDLE_FILE, signature_path(folder / BUNDLE_FILE)


def is_output(text: str) -> bool:
    """Whether the text is a bundle or an HTML report."""
    return text.startswith(('{"evidence_signature":"', REPORT_START))


def _refuse_to_replace_a_stranger(file: Path) -> None:
    """Other tools write a `build/bundle.json` too."""
    if file.is_symlink() or not file.is_file():
        return
    existing = decode_lossily(read_bytes(file))
    if '"evidence_' not in existing and not '{"evidence_'.startswith(existing):
        raise ClaimantError(
            f"{file} is not a Claimant bundle, so it was not replaced.",
            "Move it away, or choose another folder with --out.",
            code=ErrorCode.CONFLICT,
            field="out",
            editor_fix="Move it away, and try again.",
        )


def _attributes(file: Path) -> dict[Path, bytes]:
    """The user's own attributes, with those that stop git from converting our line ends."""
    existing = read_bytes(file) if file.is_file() and not file.is_symlink() else b""
    missing = [line + b"\n" for line in _BYTE_EXACT if line not in existing.splitlines()]
    separator = b"\n" if existing and not existing.endswith(b"\n") else b""
    return {file: existing + separator + b"".join(missing)} if missing else {}
