"""Who is giving a verdict or making a claim."""

import getpass

from lsp_server.workspace.git import try_git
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
