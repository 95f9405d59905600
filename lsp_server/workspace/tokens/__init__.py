"""Counting tokens as current OpenAI models do, without the network.

The vocabulary beside this file is OpenAI's, unchanged. tiktoken would otherwise download it.
"""

import gzip
from base64 import b64decode
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

TOKENIZER = "o200k_base"
VOCABULARY = Path(__file__).with_name(f"{TOKENIZER}.tiktoken.gz")

_PREFIX = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_PIECES = (
    f"{_PREFIX}{_UPPER}*{_LOWER}+{_CONTRACTION}",
    f"{_PREFIX}{_UPPER}+{_LOWER}*{_CONTRACTION}",
    r"\p{N}{1,3}",
    r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
    r"\s*[\r\n]+",
    # The first group changes no match. Without it, a million spaces overflow the regex engine's stack.
    r"(?:\s{1000}(?=\s\s))*\s+(?!\S)",
    r"\s+",
)
"""How the encoding splits text before it merges bytes."""


def count_tokens(text: str) -> int:
    """Special tokens such as `<|endoftext|>` count as the plain text that they are."""
    return len(
        _encoding().encode_ordinary(text if text.isascii() else text.encode("utf-8", "replace").decode())
    )


@cache
def _encoding() -> "Encoding":
    from tiktoken import Encoding

    with gzip.open(VOCABULARY) as file:
        ranks = {b64decode(token): int(rank) for token, rank in map(bytes.split, file)}
    encoding = Encoding(TOKENIZER, pat_str="|".join(_PIECES), mergeable_ranks=ranks, special_tokens={})
    # The encoder has its own copy, and keeps these 30 MB only so that it can be pickled.
    ranks.clear()
    return encoding
