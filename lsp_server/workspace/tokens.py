"""Counting tokens as current OpenAI models do, without the network."""

from collections.abc import Callable
from functools import cache

TOKENIZER = "o200k_base"


def count_tokens(text: str) -> int:
    """Special tokens such as `<|endoftext|>` count as the plain text that they are."""
    return _counter()(text if text.isascii() else text.encode("utf-8", "replace").decode())


@cache
def _counter() -> Callable[[str], int]:
    # The package's public wrapper builds its vocabulary again in Python, and refuses long texts.
    from bpe_openai._bindings import tokenizer_for_encoding  # type: ignore[import-untyped]

    counter: Callable[[str], int] = tokenizer_for_encoding(TOKENIZER).count
    return counter
