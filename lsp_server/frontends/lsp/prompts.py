"""Asking a person for text, which the protocol has no request for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

COMMAND_PREFIX = "claimant."
PROMPT_COMMAND = "claimant.prompt"

STOCK_REASONS = ("The input is trusted", "The value is checked elsewhere", "This is test or example code")
"""Why a claim is wrong, for an editor with no text prompt."""


class OpenChoice(NamedTuple):
    """A question that the editor could not show, and whose answers are code actions instead."""

    operation: str
    arguments: Mapping[str, Mapping[str, Any]]
    """The whole command's, by the label of each answer."""


class Question(NamedTuple):
    name: str
    prompt: str
    choices: Sequence[str] = ()


def prompt_argument(
    operation: str, arguments: Mapping[str, Any], questions: Sequence[Question]
) -> dict[str, Any]:
    """The editor asks each question, adds the answers to `arguments`, and runs `command`."""
    fields: list[dict[str, Any]] = []
    for name, prompt, choices in questions:
        listed = [{"label": choice.replace("_", " "), "value": choice} for choice in choices]
        fields.append({"name": name, "prompt": prompt} | ({"choices": listed} if listed else {}))
    return {"command": COMMAND_PREFIX + operation, "arguments": dict(arguments), "fields": fields}
