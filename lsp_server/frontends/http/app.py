"""One route for each operation that HTTP offers."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from functools import cache
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.frontends.http.access import AccessCheck
from lsp_server.frontends.http.failures import failure
from lsp_server.frontends.http.openapi import describe, method_and_path
from lsp_server.frontends.idle import IdleWriter
from lsp_server.frontends.unattended import LoggingReporter, run_unattended
from lsp_server.operations.operation import Operation
from lsp_server.operations.table import offered_by
from lsp_server.session import Session
from lsp_server.signing.strict_json import parse_json
from lsp_server.workspace.workspace import Workspace

MAX_BODY_BYTES = 1024 * 1024
DESCRIPTION_PATH = "/rfc/openapi.json"


def create_app(workspace: Workspace, token: str, host: str = "127.0.0.1") -> FastAPI:
    session = Session(workspace, FrontEnd.HTTP)
    operations = [operation for operation in offered_by(FrontEnd.HTTP) if operation.route]
    idle_writer = IdleWriter(session)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(idle_writer):
            yield

    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=lifespan)
    for operation in operations:
        method, path = method_and_path(operation)
        app.add_route(path, _endpoint(session, operation, idle_writer), [method])
    description = cache(lambda: describe(operations))
    app.add_route(DESCRIPTION_PATH, lambda _: JSONResponse(description()), ["GET"])
    app.add_exception_handler(HTTPException, _no_such_route)
    app.add_middleware(AccessCheck, token=token, hosts=[host, *workspace.settings.http_hosts])
    return app


def _endpoint(
    session: Session, operation: Operation, idle_writer: IdleWriter
) -> Callable[[Request], Awaitable[Response]]:
    def respond(body: bytes | None, path_arguments: dict[str, Any]) -> Response:
        arguments = {} if body is None else parse_json(body, "The request body")
        if not isinstance(arguments, dict):
            raise ClaimantError("The request body is not a JSON object.", f"See {DESCRIPTION_PATH}.")
        result = run_unattended(session, operation, arguments | path_arguments, LoggingReporter())
        return Response(result.model_dump_json(), media_type="application/json")

    async def endpoint(request: Request) -> Response:
        try:
            body = await _body(request) if request.method == "POST" else None
            return await run_in_threadpool(respond, body, request.path_params)
        except ClaimantError as error:
            return failure(error)
        finally:
            idle_writer.postpone()

    return endpoint


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > MAX_BODY_BYTES:
                raise ClaimantError(
                    f"The request body is over {MAX_BODY_BYTES >> 20} MiB.",
                    "Split it into several requests.",
                    code=ErrorCode.LIMIT,
                )
    except ClientDisconnect:
        raise Cancelled from None
    return bytes(body)


def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    missing = ClaimantError(
        f"There is no such {request.method} route.",
        f"GET {DESCRIPTION_PATH} lists the routes.",
        code=ErrorCode.NOT_FOUND,
    )
    return failure(missing, error.status_code, error.headers)
