"""A server writes its summaries to the cache while nobody waits, for the next process to start from."""

import threading
import time
from contextlib import suppress

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import Reporter
from lsp_server.frontends.memory import release_free_memory
from lsp_server.session import Session

IDLE_SECONDS = 5.0
_LONGEST_WAIT_AT_EXIT_SECONDS = 1.0


class IdleWriter:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def postpone(self) -> None:
        """Call it when work ends. It writes once that has not happened for a while."""
        with self._lock:
            self._cancel()
            self._timer = threading.Timer(IDLE_SECONDS, self._write, [0])
            self._timer.daemon = True
            self._timer.start()

    def close(self) -> None:
        """Writes now."""
        with self._lock:
            self._cancel()
        self._write(_LONGEST_WAIT_AT_EXIT_SECONDS)

    def _cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _write(self, patience: float) -> None:
        # An engine that is busy is passed over, since the end of its work starts the timer again.
        with suppress(Cancelled):
            self._session.store_summaries(_Impatient(patience))
        release_free_memory()


class _Impatient(Reporter):
    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def checkpoint(self) -> None:
        if time.monotonic() > self._deadline:
            raise Cancelled
