"""SSH public keys: finding one in text or in a signature, and what OpenSSH says of it."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path

from lsp_server.workspace.processes import Finished, TimedOut, find_program, run_process
from lsp_server.workspace.wording import one_line

_KEY = re.compile(r"((?:ssh|ecdsa|sk)-[a-z0-9@.-]+)[ \t]+(AAAA[A-Za-z0-9+/]+={0,2})(?:[ \t].*)?")
_DESCRIPTION = re.compile(r"\d+ (SHA256:[A-Za-z0-9+/]{43}) (.*) \(([\w-]+)\)")
_SECONDS = 5
_MOST_COMMENT_CHARACTERS = 80
# The magic word and the version of OpenSSH's PROTOCOL.sshsig, which the signer's key follows.
_SIGNATURE_HEADER_BYTES = 10


@dataclass(frozen=True)
class KeyFacts:
    fingerprint: str
    comment: str
    kind: str
    """Such as ED25519."""


def bare_key(line: str) -> str | None:
    """The type and the key without the comment, if the text is one line of a `.pub` file."""
    found = _KEY.fullmatch(line.strip())
    return f"{found[1]} {found[2]}" if found else None


def key_of_signature(armored: bytes) -> str | None:
    """The key that the signature says it was made with. That it was is for ssh-keygen to check."""
    try:
        blob = _first_string(base64.b64decode(armored.split(b"-----")[2])[_SIGNATURE_HEADER_BYTES:])
        return bare_key(f"{_first_string(blob).decode()} {base64.b64encode(blob).decode()}")
    except (ValueError, IndexError):
        return None


def _first_string(data: bytes) -> bytes:
    """RFC 4251, section 5."""
    return data[4 : 4 + int.from_bytes(data[:4])]


def facts_of(key: Path | str) -> KeyFacts | None:
    """Of a key's file, or of a public key's line. A passphrase is never asked for."""
    if isinstance(key, Path):
        finished = ask_openssh("ssh-keygen", "-l", "-f", str(key)) if key.is_file() else None
    else:
        finished = ask_openssh("ssh-keygen", "-l", "-f", "-", feed=f"{key}\n".encode(errors="replace"))
    found = _DESCRIPTION.fullmatch(finished.output.decode(errors="replace").strip()) if finished else None
    if found is None:
        return None
    comment = "" if found[2] == "no comment" else one_line(found[2])[:_MOST_COMMENT_CHARACTERS]
    return KeyFacts(found[1], comment, found[3])


def ask_openssh(name: str, *arguments: str, feed: bytes = b"") -> Finished | None:
    """None if the program is not installed or does not answer."""
    if (program := find_program(name)) is None:
        return None
    try:
        return run_process([program, *arguments], feed=feed, seconds=_SECONDS, own_session=True)
    except (TimedOut, OSError, ValueError):
        return None
