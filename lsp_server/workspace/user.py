"""Who is using Claimant on this machine."""

import getpass
import secrets

from lsp_server.workspace.atomic import write_atomically
from lsp_server.workspace.files import read_bytes
from lsp_server.workspace.git import try_git
from lsp_server.workspace.locking import locked
from lsp_server.workspace.resources import user_folder
from lsp_server.workspace.wording import one_line
from lsp_server.workspace.workspace import Workspace


def user_id(workspace: Workspace) -> str:
    """As their commits name them, since what they say is committed."""
    return _configured(workspace, "user.email") or _login()


def user_name(workspace: Workspace) -> str:
    return _configured(workspace, "user.name") or _login()


def _configured(workspace: Workspace, key: str) -> str:
    return one_line(try_git(workspace.root, "config", "--get", key) or "")[:200]


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):
        return "unknown"


def personal_key() -> bytes:
    """Stays on this machine, so that nobody else can check a guess against what it hashes."""
    file = user_folder("state") / "feedback" / "export.key"
    with locked(file.parent):
        if not file.exists():
            write_atomically(file, secrets.token_hex(32), private=True)
        return read_bytes(file)
