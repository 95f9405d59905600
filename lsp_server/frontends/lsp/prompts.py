"""Asking a person for text, which the protocol has no request for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lsp_server.contracts.grades import Severity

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
    choices: Mapping[str, str] = {}
    """The label of each value."""
    multiline: bool = False
    value: str = ""
    """What the field holds now."""


SEVERITY = Question("severity", "Its severity", {one.value: one.capitalize() for one in Severity})


def reason(prompt: str) -> Question:
    return Question("why", prompt, multiline=True)


def prompt_argument(
    operation: str, arguments: Mapping[str, Any], questions: Sequence[Question]
) -> dict[str, Any]:
    """The editor asks each question, adds the answers to `arguments`, and runs `command`."""
    fields: list[dict[str, Any]] = []
    for name, prompt, choices, multiline, text in questions:
        extras = {
            "choices": [{"label": label, "value": value} for value, label in choices.items()],
            "multiline": multiline,
            "value": text,
        }
        fields.append({"name": name, "prompt": prompt} | {key: one for key, one in extras.items() if one})
    return {"command": COMMAND_PREFIX + operation, "arguments": dict(arguments), "fields": fields}
