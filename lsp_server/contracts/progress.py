"""How long work speaks to whoever is waiting for it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from lsp_server.contracts.errors import Cancelled


class Reporter:
    """Says nothing and is never cancelled. A front end overrides what it can show."""

    can_ask = False
    """Whether a person is at hand for a question that the work could also do without."""

    def progress(self, title: str, done: int, total: int) -> None:
        """A stage of the work has advanced. It has ended when `done` reaches `total`."""

    def say(self, message: str) -> None:
        """Something that the user should know, which is not part of the result."""

    def stream(self, text: str) -> None:
        """The next piece of a reply that is shown as it comes."""

    def checkpoint(self) -> None:
        """Called between steps; raises `Cancelled` when the result is no longer wanted."""

    def is_out_of_time(self) -> bool:
        """Whether to stop, and give what has been found so far."""
        return False


SILENT = Reporter()


class Cancellation(Reporter):
    """Lets the thread that started some work stop it."""

    def __init__(self, outer: Reporter = SILENT) -> None:
        self._outer = outer
        self._is_cancelled = False

    def cancel(self) -> None:
        self._is_cancelled = True

    def checkpoint(self) -> None:
        if self._is_cancelled:
            raise Cancelled
        self._outer.checkpoint()


@contextmanager
def holding(lock: "threading.Lock | threading.RLock", reporter: Reporter) -> Iterator[None]:
    """Waits for the lock in a way that can be cancelled."""
    while not lock.acquire(timeout=0.05):
        reporter.checkpoint()
    try:
        yield
    finally:
        lock.release()
