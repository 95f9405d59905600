"""Files whose text never leaves the workspace."""

from functools import lru_cache
from typing import TYPE_CHECKING

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.settings.bundles import BundleSettings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

DEFAULT_FORBIDDEN = (
    *(".env", ".env.*", ".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".git-credentials"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "**/.aws/credentials"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk", "**/.ssh/id_*"),
    *("*.env", "ssh_host_*_key", "**/.git/config"),
)


def is_forbidden(relative_path: str, settings: BundleSettings) -> bool:
    # Case is ignored because `.ENV` opens `.env` on Windows and macOS.
    return _patterns(tuple(settings.forbidden_paths)).match_file(relative_path.lower())


def refuse_forbidden(relative_path: str, settings: BundleSettings) -> None:
    if is_forbidden(relative_path, settings):
        raise ClaimantError(
            f"{relative_path} is a forbidden path: its text never enters evidence or a bundle.",
            f'If it holds no secret, add "!{relative_path}" to the setting `forbidden_paths`.',
            code=ErrorCode.FORBIDDEN,
        )


@lru_cache(maxsize=8)
def _patterns(configured: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([*DEFAULT_FORBIDDEN, *map(str.lower, configured)])
    except ValueError as error:
        raise ClaimantError(
            f"The setting `forbidden_paths` is not valid: {error}.",
            "Write each entry as a .gitignore pattern.",
            field="forbidden_paths",
        ) from error
