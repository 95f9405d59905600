"""Ending when the editor does, without polling and without leaving workers behind."""

import contextlib
import os
import select
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

_POLL_SECONDS = 3


def exit_now(status: int) -> NoReturn:
    """Does not wait for threads, which may be deep in an analysis. Every write of ours is atomic."""
    if multiprocessing := sys.modules.get("multiprocessing"):
        for worker in multiprocessing.active_children():
            worker.kill()
    with contextlib.suppress(OSError, ValueError):
        sys.stderr.flush()
    os._exit(status)


def exit_with(process_id: int) -> None:
    """An id that names nothing here is ignored: the editor may run outside our container."""
    wait = _waiter(process_id)

    def watch() -> None:
        if wait:
            wait()
            exit_now(1)

    threading.Thread(target=watch, name="editor", daemon=True).start()


if sys.platform == "win32":

    def _waiter(process_id: int) -> Callable[[], object] | None:
        import _winapi

        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process_id)
        except (OSError, OverflowError):
            return None
        return lambda: _winapi.WaitForSingleObject(handle, _winapi.INFINITE)

else:

    def _waiter(process_id: int) -> Callable[[], object] | None:
        if not _is_running(process_id):
            return None
        try:
            if sys.platform == "linux":
                descriptor = os.pidfd_open(process_id)
                return lambda: select.select([descriptor], [], [])
            else:  # noqa: RET505 (the type checker skips only a branch that is spelled out)
                queue = select.kqueue()
                queue.control(
                    [select.kevent(process_id, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)], 0
                )
                return lambda: queue.control(None, 1)
        except (OSError, AttributeError):
            return lambda: _poll(process_id)

    def _poll(process_id: int) -> None:
        while _is_running(process_id):
            time.sleep(_POLL_SECONDS)

    def _is_running(process_id: int) -> bool:
        try:
            os.kill(process_id, 0)
        except PermissionError:
            return True
        except (OSError, OverflowError):
            return False
        return True
