"""Carries what long work says from its thread to the editor, and cancellation the other way."""

import asyncio
import time
import uuid
from collections.abc import Callable
from typing import Any

from lsprotocol import types

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.progress import Reporter
from lsp_server.frontends.lsp.client import Client

_SECONDS_BETWEEN_REPORTS = 0.2


class EditorReporter(Reporter):
    """For one piece of work. Made, begun and ended on the event loop; called from any thread."""

    def __init__(
        self,
        client: Client,
        title: str,
        *,
        on_say: Callable[[str], None],
        on_stream: Callable[[str], None] = lambda _: None,
        token: int | str | None = None,
    ) -> None:
        self._client = client
        self._title = title
        self._on_say = on_say
        self._on_stream = on_stream
        self._token = token
        self._loop = asyncio.get_running_loop()
        # Work that ends at once, as most saves do, shows no progress bar.
        self._next_report = time.monotonic() + 2 * _SECONDS_BETWEEN_REPORTS
        self._begun = self._shown = self._ended = self._cancelled = False

    def progress(self, title: str, done: int, total: int) -> None:
        if (now := time.monotonic()) >= self._next_report:
            self._next_report = now + _SECONDS_BETWEEN_REPORTS
            self._loop.call_soon_threadsafe(self._report, title, done, total)

    def say(self, message: str) -> None:
        self._loop.call_soon_threadsafe(self._on_say, message)

    def stream(self, text: str) -> None:
        self._loop.call_soon_threadsafe(self._on_stream, text)

    def checkpoint(self) -> None:
        if self._ended or self._cancelled:
            raise Cancelled

    def cancel(self) -> None:
        self._cancelled = True

    def begin(self) -> None:
        if self._begun or self._ended:
            return
        self._begun = True
        if self._token is not None:
            self._show()
        elif self._client.capability("window.workDoneProgress"):
            self._token = uuid.uuid4().hex
            params = types.WorkDoneProgressCreateParams(self._token)
            created = self._client.request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params)
            created.add_done_callback(self._show_if_created)

    def end(self) -> None:
        """Also cancels the work, if it is still running."""
        if self._shown and not self._ended:
            self._send({"kind": "end"})
        self._ended = True

    def _show_if_created(self, reply: "asyncio.Future[Any]") -> None:
        if not reply.cancelled() and reply.result() is not False:
            self._show()

    def _show(self) -> None:
        self._shown = True
        self._send({"kind": "begin", "title": self._title, "percentage": 0})
        if self._ended:
            self._send({"kind": "end"})

    def _report(self, stage: str, done: int, total: int) -> None:
        self.begin()
        if self._shown and not self._ended:
            percentage = min(100 * done // total, 100) if total else 0
            self._send({"kind": "report", "message": f"{stage} {done}/{total}", "percentage": percentage})

    def _send(self, value: dict[str, Any]) -> None:
        assert self._token is not None
        self._client.protocol.notify(types.PROGRESS, types.ProgressParams(self._token, value))
