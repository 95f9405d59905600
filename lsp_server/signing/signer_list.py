"""The signers whom the user trusts, in an OpenSSH allowed-signers file beside their own settings.

Unlike the file that `allowed_signers` names, it only names signers: it makes no bundle fail.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsp_server.contracts.errors import ClaimantError
from lsp_server.signing.public_keys import bare_key
from lsp_server.signing.ssh import BUNDLE_NAMESPACE
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import read_text
from lsp_server.workspace.locking import locked
from lsp_server.workspace.resources import user_folder

# Nothing that the file's format gives a meaning: no quote, comma, wildcard, negation, comment or line end.
_NAME = re.compile(r"\w[\w .@+'()-]{0,99}")
_LINE = re.compile(
    r'[ \t]*(?:"(?P<quoted>[^"]+)"|(?P<plain>[^\s"#]+))[ \t]+(?P<options>.*?[ \t])??'
    r"(?P<key>(?:ssh|ecdsa|sk)-\S+[ \t]+AAAA\S+)"
)


@dataclass(frozen=True)
class Signer:
    name: str
    public_key: str
    options: str = f'namespaces="{BUNDLE_NAMESPACE}"'

    @property
    def line(self) -> str:
        principal = f'"{self.name}"' if " " in self.name else self.name
        return f"{principal} {self.options} {self.public_key}"


def signers_file() -> Path:
    return user_folder("config") / "trusted_signers"


def listed_signers() -> list[Signer]:
    return [signer for line in _lines(signers_file()) if (signer := _signer_on(line))]


def add_signer(name: str, public_key: str) -> Signer:
    """A key has one name, so a new one replaces the old. A name may have several keys."""
    if not _NAME.fullmatch(name := name.strip()):
        raise ClaimantError(
            "That cannot be a signer's name.",
            "Give a name or an e-mail address of up to 100 letters, digits, spaces and . @ + - _ ' ( ), "
            "which starts with a letter or a digit.",
            field="name",
        )
    signer = Signer(name, public_key)
    _rewrite(lambda other: other.public_key == public_key, [signer.line])
    return signer


def remove_signers(signers: list[Signer]) -> None:
    _rewrite(signers.__contains__, [])


def _rewrite(is_dropped: Callable[[Signer], bool], added: list[str]) -> None:
    """Comments and other lines that were written by hand stay."""
    file = Path(os.path.realpath(signers_file()))
    with locked(file.parent):
        kept = [line for line in _lines(file) if not ((signer := _signer_on(line)) and is_dropped(signer))]
        write_atomically(file, "".join(f"{line}\n" for line in (*kept, *added)))


def _lines(file: Path) -> list[str]:
    text = read_text(file) if file.exists() else ""
    return text.removesuffix("\n").split("\n") if text else []


def _signer_on(line: str) -> Signer | None:
    found = _LINE.match(line)
    key = bare_key(found["key"]) if found else None
    if not (found and key):
        return None
    return Signer(found["quoted"] or found["plain"], key, (found["options"] or "").strip())
