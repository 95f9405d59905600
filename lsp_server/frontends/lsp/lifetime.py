"""Ending when the editor does, without polling and without leaving workers behind."""

import asyncio
import contextlib
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from lsp_server.frontends.lsp.background import wait_for_workers

_GRACE_SECONDS = 0.5
_POLL_SECONDS = 3
_PIDFD_OPEN = 434


class Lifetime:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._ended = asyncio.Event()
        signal.signal(signal.SIGTERM, lambda *_: self.end())

    def end(self) -> None:
        """From any thread. The process goes even if its loop is stuck writing to an editor that is gone."""
        self._loop.call_soon_threadsafe(self._ended.set)
        backstop = threading.Timer(3 * _GRACE_SECONDS, _exit_now, [1])
        backstop.daemon = True
        backstop.start()

    def end_with(self, process_id: int) -> None:
        """An id that names nothing here is ignored: the editor may run outside our container."""

        def watch(wait: Callable[[], object]) -> None:
            wait()
            self.end()

        if waiter := _waiter(process_id):
            threading.Thread(target=watch, args=[waiter], name="editor", daemon=True).start()

    async def run_out(self, status: Callable[[], int]) -> NoReturn:
        """Cancelled work gets a moment to stop the programs that it has started, and to finish a write."""
        await self._ended.wait()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        wait_for_workers(_GRACE_SECONDS)
        _exit_now(status())


def _exit_now(status: int) -> NoReturn:
    # Python's own exit would wait for threads, which may be deep in an analysis.
    with contextlib.suppress(OSError, ValueError):
        sys.stderr.flush()
    os._exit(status)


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
                descriptor = _descriptor_of(process_id)
                return lambda: select.select([descriptor], [], [])
            else:  # noqa: RET505 (the type checker skips only a branch that is spelled out)
                queue = select.kqueue()
                queue.control(
                    [select.kevent(process_id, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)], 0
                )
                return lambda: queue.control(None, 1)
        except (OSError, AttributeError):
            return lambda: _poll(process_id)

    def _descriptor_of(process_id: int) -> int:
        """Pythons that are built for old systems, such as conda's, lack `os.pidfd_open` on any kernel."""
        if opener := getattr(os, "pidfd_open", None):
            return int(opener(process_id))
        import ctypes

        words = map(ctypes.c_long, (_PIDFD_OPEN, process_id, 0))
        if (descriptor := int(ctypes.CDLL(None).syscall(*words))) < 0:
            raise OSError("The kernel has no pidfd_open.")
        return descriptor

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
