"""Changing a request that an endpoint refused, by as little as will do."""

import re
from collections.abc import Mapping
from typing import Any

# As OpenAI, Azure, vLLM, llama.cpp and LM Studio word it.
_TOO_LONG = re.compile(r"context[ _](?:length|size|window|too long)|prompt is too long", re.IGNORECASE)
_ABOUT_THE_SCHEMA = re.compile(r"response_format|json_schema|structured output", re.IGNORECASE)
_ABOUT_THE_SYSTEM_ROLE = re.compile(r"support 'system'|system role", re.IGNORECASE)


def is_about_length(complaint: str) -> bool:
    return bool(_TOO_LONG.search(complaint))


def adapted(request: Mapping[str, Any], complaint: str) -> dict[str, Any] | None:
    """The next request to try, or None. The schema goes only if it is named, or nothing else is left."""
    if "max_tokens" in request and "max_completion_tokens" in complaint:
        # It is not sent first, because servers that do not know it ignore it.
        return _without(request, "max_tokens") | {"max_completion_tokens": request["max_tokens"]}
    if "temperature" in request and "temperature" in complaint.lower():
        return _without(request, "temperature")
    first, *rest = request["messages"]
    if rest and first["role"] == "system" and _ABOUT_THE_SYSTEM_ROLE.search(complaint):
        joined = {"role": "user", "content": f"{first['content']}\n\n{rest[0]['content']}"}
        return {**request, "messages": [joined, *rest[1:]]}
    suspects = ["response_format"] if _ABOUT_THE_SCHEMA.search(complaint) else []
    suspects += ["temperature", "response_format"]
    return next((_without(request, name) for name in suspects if name in request), None)


def _without(request: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in request.items() if key != name}
