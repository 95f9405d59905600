"""Noticing that a server cut a prompt to fit its context window, which Ollama and LM Studio do unasked.

The only sign is the count of prompt tokens in the answer. Another tokenizer or a prompt cache can lower
that count too, so a doubtful one is tested: a server that cuts counts no more for a longer prompt.
"""

import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lsp_server.workspace.tokens import count_tokens

Message = Mapping[str, str]

_DOUBTFUL_SHARE = 0.9
"""Of our own count. Other tokenizers mostly count code higher than ours does."""
_IMPOSSIBLE_SHARE = 0.6
_WINDOW_STEPS = (1000, 1024)
_WINDOW_SLACK = 8
_PADDING_TOKENS = 256


def prompt_tokens_in(completion: Mapping[str, Any]) -> int | None:
    """How many tokens of the prompt the server says that it had, cached ones included."""
    count = _number(completion, "usage", "prompt_tokens")
    cached = max(
        _number(completion, "usage", "prompt_tokens_details", "cached_tokens"),
        _number(completion, "usage", "cache_read_input_tokens"),
        _number(completion, "timings", "cache_n"),
    )
    # OpenAI's count includes the cached tokens. One that is lower than they are cannot.
    return (count + cached if cached > count else count) or None


def truncation(
    messages: Sequence[Message], counted: int | None, recount: Callable[[Sequence[Message]], int | None]
) -> str:
    """What was cut, in a sentence, or nothing. `recount` has the server count other messages."""
    if counted is None:
        return ""
    sent = sum(count_tokens(message["content"]) for message in messages)
    if counted >= _DOUBTFUL_SHARE * sent and not _is_a_window_size(counted):
        return ""
    again = recount(_padded(messages))
    has_not_grown = again is not None and abs(again - counted) < _PADDING_TOKENS / 4
    read = max(counted, again or 0)
    if has_not_grown or read < _IMPOSSIBLE_SHARE * sent:
        size = f", of about {sent:,}" if sent > read else ""
        return f"The model's server cut the prompt to {read:,} tokens{size}."
    return ""


def _is_a_window_size(count: int) -> bool:
    return count > _WINDOW_SLACK and any(
        (count + _WINDOW_SLACK) % step <= 2 * _WINDOW_SLACK for step in _WINDOW_STEPS
    )


def _padded(messages: Sequence[Message]) -> list[Message]:
    """Longer, and with a start that no cache has seen."""
    first, *rest = messages
    padding = secrets.token_hex(4) + " the" * _PADDING_TOKENS
    return [{**first, "content": f"{padding}\n{first['content']}"}, *rest]


def _number(value: Any, *keys: str) -> int:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, int) and value > 0 else 0
