"""The OpenAPI description, derived from the operation table."""

import re
from collections.abc import Sequence
from http import HTTPStatus
from typing import Any

from pydantic.json_schema import models_json_schema

from lsp_server import VERSION
from lsp_server.contracts.envelope import StructuredError
from lsp_server.frontends.http.failures import STATUSES
from lsp_server.operations.operation import Operation


def method_and_path(operation: Operation) -> tuple[str, str]:
    method, _, path = (operation.route or "").partition(" ")
    return method, path


def describe(operations: Sequence[Operation]) -> dict[str, Any]:
    references, definitions = models_json_schema(
        [
            (StructuredError, "serialization"),
            *((operation.request_type, "validation") for operation in operations),
            *((operation.result_type, "serialization") for operation in operations),
        ],
        ref_template="#/components/schemas/{model}",
    )
    refusals = {
        str(status): _body(references[StructuredError, "serialization"], HTTPStatus(status).phrase)
        for status in sorted({401, *STATUSES.values()})
    }
    paths: dict[str, dict[str, Any]] = {}
    for operation in operations:
        method, path = method_and_path(operation)
        result = _body(references[operation.result_type, "serialization"], "The result")
        described: dict[str, Any] = {
            "operationId": operation.name.replace(".", "_"),
            "summary": operation.summary,
            "parameters": [
                {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                for name in re.findall(r"{(\w+)}", path)
            ],
            "responses": {"200": result, **refusals},
        }
        if method != "GET":
            request = _body(references[operation.request_type, "validation"], "The request")
            described["requestBody"] = {"required": True, **request}
        paths.setdefault(path, {})[method.lower()] = described
    return {
        "openapi": "3.1.0",
        "info": {"title": "Claimant", "version": VERSION},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _body(schema: dict[str, Any], description: str) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
