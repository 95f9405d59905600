"""Room for deep recursion. Solving a call solves its callee first, however long the chain is."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

_Result = TypeVar("_Result")
_THREAD = "claimant-engine"
_STACK_BYTES = 128 << 20
_RECURSION_LIMIT = 12_000
_GC_THRESHOLD = 200_000
"""Analysis makes many lasting objects and few cycles, so frequent collections find nothing."""

_lock = threading.Lock()
_usual: list[tuple[int, tuple[int, ...]]] = []
"""The interpreter's limits, once for each analysis that is under way."""


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    if threading.current_thread().name == _THREAD:
        return work()
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            with _raised_limits():
                result = _in_one_block(work)
            future.set_result(result)
        except BaseException as error:
            future.set_exception(error)

    with _lock:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=run, name=_THREAD, daemon=True).start()
        finally:
            threading.stack_size(usual)
    return future.result()


def _in_one_block(work: Callable[[], _Result]) -> _Result:
    return work()


# CPython keeps frames in blocks of 16 KiB, and maps and unmaps one whenever a recursion crosses an edge.
# For a frame a little over 1 MiB it takes 2 MiB, and the calls below it use the rest.
_in_one_block.__code__ = _in_one_block.__code__.replace(co_stacksize=(1 << 17) + 1)


@contextmanager
def _raised_limits() -> Iterator[None]:
    with _lock:
        _usual.append(_usual[0] if _usual else (sys.getrecursionlimit(), gc.get_threshold()))
        sys.setrecursionlimit(max(_RECURSION_LIMIT, _usual[0][0]))
        gc.set_threshold(_GC_THRESHOLD)
    try:
        yield
    finally:
        with _lock:
            recursion, threshold = _usual.pop()
            if not _usual:
                sys.setrecursionlimit(recursion)
                gc.set_threshold(*threshold)
