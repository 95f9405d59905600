"""Errors as HTTP responses."""

import json
from collections.abc import Mapping

from starlette.responses import Response

from lsp_server.contracts.envelope import StructuredError
from lsp_server.contracts.errors import ClaimantError, ErrorCode

STATUSES = {
    ErrorCode.VALIDATION: 422,
    ErrorCode.INPUT_NEEDED: 422,
    ErrorCode.NOT_FOUND: 404,
    ErrorCode.FORBIDDEN: 403,
    ErrorCode.CONFLICT: 409,
    ErrorCode.CANCELLED: 409,
    ErrorCode.LIMIT: 413,
    # Not 503: a missing extra or model is no passing fault, and clients would retry it.
    ErrorCode.UNAVAILABLE: 424,
    ErrorCode.IO: 500,
    ErrorCode.INTERNAL: 500,
}


def failure(
    error: ClaimantError, status: int | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    body = json.dumps(StructuredError.of(error).model_dump(mode="json"))
    return Response(body, status or STATUSES[error.code], headers, "application/json")
