"""Keeping a server from holding memory that it has freed. Only glibc's allocator needs the help."""

import sys
from contextlib import suppress

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Otherwise each thread has its own, and none can reuse what the engine's has freed."""
    _call("mallopt", _M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """There are tens of megabytes after an index, or after the tokenizer has loaded."""
    _call("malloc_trim", 0)


def _call(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError, OSError):
            getattr(ctypes.CDLL(None), function)(*arguments)
