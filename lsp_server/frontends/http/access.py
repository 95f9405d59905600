"""What every request must pass before it is routed: the right host, and the token."""

import hmac
from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.frontends.http.failures import failure

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class AccessCheck:
    def __init__(self, app: ASGIApp, token: str, hosts: Iterable[str]) -> None:
        self._app = app
        self._token = token.encode("utf-8", "replace")
        self._hosts = {host.lower() for host in (*_LOOPBACK, *hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(scope)
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        # A web page can point its own name at this machine, but its requests still carry that name.
        host = _without_port(headers.get("host", "").lower())
        if not host or host not in {*self._hosts, *(scope.get("server") or ())[:1]}:
            fix = "Use the address shown at start, or add the name to the `http_hosts` setting."
            return failure(_forbidden("This server does not answer to that host name.", fix, "Host"))
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(
            token.strip().encode("latin-1"), self._token
        ):
            fix = "Send `Authorization: Bearer <token>`, with CLAIMANT_TOKEN or the token shown at start."
            error = _forbidden("The token is missing or wrong.", fix, "Authorization")
            return failure(error, 401, {"WWW-Authenticate": "Bearer"})
        return None


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _forbidden(message: str, fix: str, header: str) -> ClaimantError:
    return ClaimantError(message, fix, code=ErrorCode.FORBIDDEN, field=header)
