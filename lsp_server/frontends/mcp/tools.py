"""The operations as MCP tools."""

import json
from typing import Any

import mcp_types as types
from pydantic import Field
from pydantic.json_schema import GenerateJsonSchema

from lsp_server.operations.operation import Operation
from lsp_server.operations.request import Request

NEXT_PAGE = "next_page"

_DESCRIBES_SPECS = "execute"


class NextPageRequest(Request):
    cursor: str = Field(description="The `next_cursor` of the page before.")


def tool_name(operation: Operation) -> str:
    return operation.name.replace(".", "_")


def tool_for(operation: Operation) -> types.Tool:
    return _tool(tool_name(operation), operation.summary, operation.request_type, operation.effect)


def next_page_tool() -> types.Tool:
    return _tool(
        NEXT_PAGE, "Read the next page of a result that has a `next_cursor`.", NextPageRequest, "reads"
    )


def _tool(name: str, summary: str, request_type: type[Request], effect: str) -> types.Tool:
    schema = request_type.model_json_schema(schema_generator=_Untitled)
    if "spec" in schema["properties"] and name != _DESCRIBES_SPECS:
        # The schema of specs costs some 2,500 tokens, so a model is shown it once.
        schema["properties"]["spec"] = {"type": "object", "description": f"As for `{_DESCRIBES_SPECS}`."}
        definitions = schema.pop("$defs")
        schema |= {"$defs": definitions} if '"$ref"' in json.dumps(schema) else {}
    details = schema.pop("description", "")
    return types.Tool(
        name=name,
        description=f"{summary}\n\n{details}".strip(),
        input_schema=schema,
        annotations=types.ToolAnnotations(
            read_only_hint=effect == "reads", destructive_hint=effect == "destroys", open_world_hint=False
        ),
    )


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, and every tool's schema is in the model's context on every turn."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False
