"""Starting the HTTP server."""

import os
import secrets
import socket
import sys
from contextlib import suppress
from importlib.util import find_spec

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.workspace.workspace import Workspace


def main(workspace: Workspace, host: str, port: int) -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise ClaimantError(
            "`claimant serve` needs FastAPI and uvicorn, which are not installed.",
            "Install Claimant with its `http` extra.",
            code=ErrorCode.UNAVAILABLE,
        )
    import uvicorn

    from lsp_server.frontends.http.app import create_app

    # Taken out of the environment, so that no tool or test command inherits it.
    chosen = os.environ.pop("CLAIMANT_TOKEN", "").strip()
    token = chosen or secrets.token_urlsafe(32)
    app = create_app(workspace, token, host)
    with _listen(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        lines = [f"Serving {workspace.root} at http://{name}:{listener.getsockname()[1]}/rfc/"]
        lines.append("The token is CLAIMANT_TOKEN." if chosen else f"Authorization: Bearer {token}")
        print(*lines, sep="\n", file=sys.stderr, flush=True)
        config = uvicorn.Config(
            app, log_level="warning", proxy_headers=False, server_header=False, timeout_graceful_shutdown=5
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError, TypeError) as error:
        raise ClaimantError(
            f"Could not listen on {host}:{port}: {getattr(error, 'strerror', None) or error}.",
            "Choose another with --host or --port.",
            code=ErrorCode.UNAVAILABLE,
        ) from error
    # asyncio leaves Nagle's algorithm on for a socket made this way, which delays each reply by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
