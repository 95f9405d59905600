"""Files whose text never leaves the workspace."""

import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.settings import BundleSettings
from lsp_server.workspace.patterns import separate_lists

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

DEFAULT_FORBIDDEN = (
    *(".env", ".env.*", ".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "**/.aws/credentials"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk", "**/.ssh/id_*"),
    *("*.env", "ssh_host_*_key", "**/.git/config"),
)


def is_forbidden(relative_path: str, settings: BundleSettings) -> bool:
    """A negation lets in what the defaults or its own list forbid, and never what another list does."""
    path, lists = _folded(relative_path), separate_lists(settings.forbidden_paths)
    return any(_patterns(own).match_file(path) for own in lists) or all(
        _patterns((*DEFAULT_FORBIDDEN, *own)).match_file(path) for own in lists or [()]
    )


def refuse_forbidden(relative_path: str, settings: BundleSettings) -> None:
    if is_forbidden(relative_path, settings):
        raise ClaimantError(
            f"{relative_path} is a forbidden path: its text never enters evidence or a bundle.",
            f'If it holds no secret, add "!{relative_path}" to each `forbidden_paths` that covers it.',
            code=ErrorCode.FORBIDDEN,
        )


def _folded(path: str) -> str:
    """`.ENV` opens `.env` on Windows and macOS, which also has two spellings of `é`."""
    return unicodedata.normalize("NFC", path).lower()


@lru_cache(maxsize=32)
def _patterns(configured: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(map(_folded, configured))
    except ValueError as error:
        raise ClaimantError(
            f"The setting `forbidden_paths` is not valid: {error}.",
            "Write each entry as a .gitignore pattern.",
            field="forbidden_paths",
        ) from error
