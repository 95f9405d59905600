"""Work that is redone whenever it is asked for, one run at a time."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

_Outcome = TypeVar("_Outcome")

_unfinished: set[Future[Any]] = set()


class Worker:
    """Threads of our own, so that slow work never takes the one that reads the protocol."""

    def __init__(self, name: str, threads: int = 1) -> None:
        self._threads = ThreadPoolExecutor(threads, name)

    async def in_thread(self, function: Callable[[], _Outcome]) -> _Outcome:
        job = self._threads.submit(function)
        _unfinished.add(job)
        job.add_done_callback(_unfinished.discard)
        return await asyncio.wrap_future(job)


def wait_for_workers(seconds: float) -> None:
    wait(_unfinished.copy(), seconds)


class SerialTask(Worker):
    """Requests that arrive before or during a run become one further run, so none is lost."""

    def __init__(
        self, name: str, work: Callable[[], Awaitable[None]], *, on_idle: Callable[[], None]
    ) -> None:
        super().__init__(name)
        self._work = work
        self._on_idle = on_idle
        self._timer: asyncio.TimerHandle | None = None
        self._running: asyncio.Task[None] | None = None
        self._due = False
        self._closed = False

    @property
    def idle(self) -> bool:
        return self._timer is None and self._running is None

    @property
    def is_requested(self) -> bool:
        """Whether a run is still to start."""
        return self._due or self._timer is not None

    def request(self, pause: float = 0) -> None:
        """Run once no request has come for `pause` seconds."""
        if self._closed:
            return
        self._forget_timer()
        if pause:
            self._timer = asyncio.get_running_loop().call_later(pause, self.request)
            return
        self._due = True
        self._running = self._running or asyncio.create_task(self._run())

    def close(self) -> None:
        self._closed = True
        self._forget_timer()
        if self._running:
            self._running.cancel()
            self._running = None
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._on_idle()

    async def _run(self) -> None:
        try:
            while self._due:
                self._due = False
                await self._work()
        finally:
            self._running = None
            self._on_idle()

    def _forget_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None


class Activity:
    """Lets a request wait for a state, and wakes it only when something has happened."""

    def __init__(self) -> None:
        self._happened = asyncio.Event()

    def notify(self) -> None:
        self._happened.set()
        self._happened = asyncio.Event()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._happened.wait()
