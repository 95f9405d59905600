"""Changing one of the user's own settings, and nothing else in their file."""

import os
from pathlib import Path

import tomlkit
from tomlkit.exceptions import TOMLKitError

from lsp_server.contracts.errors import ClaimantError
from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import MAX_TOML_BYTES, parse_toml, read_bytes, read_text
from lsp_server.workspace.locking import locked
from lsp_server.workspace.settings import users_settings_file


def set_users_setting(key: str, value: str | None) -> None:
    """None removes it. Comments, order and line ends stay."""
    # Dotfile managers link the file, and replacing the link would cut it off.
    file = Path(os.path.realpath(users_settings_file()))
    with locked(file.parent):
        before = read_text(file, MAX_TOML_BYTES) if file.exists() else ""
        wanted = {name: held for name, held in parse_toml(before, str(file)).items() if name != key}
        if value is not None:
            wanted[key] = value
        after = _edited(before, key, value)
        if after is None or parse_toml(after, str(file)) != wanted:
            raise ClaimantError(
                f"Could not change `{key}` in {file} without changing other settings.", "Edit it by hand."
            )
        if after != before:
            has_crlf = file.exists() and b"\r\n" in read_bytes(file)
            write_atomically(file, after.replace("\n", "\r\n") if has_crlf else after)


def _edited(text: str, key: str, value: str | None) -> str | None:
    try:
        document = tomlkit.parse(text)
    except TOMLKitError:
        return None
    if value is None:
        document.pop(key, None)
    elif key in document:
        document[key] = value
    else:
        # At the top, where it cannot fall into a table or come between one and its comment.
        return tomlkit.dumps({key: value}) + text
    return tomlkit.dumps(document)
