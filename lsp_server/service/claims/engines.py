"""The engines that stay in memory for a workspace, one for each set of options."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lsp_server.contracts.spans import Span
from lsp_server.engine.api import Examination, Options, Program, Report, TemplateInfo, templates
from lsp_server.service.claims.carryover import Carryover
from lsp_server.service.context import Context
from lsp_server.service.operation import FrontEnd
from lsp_server.workspace.snapshot import Snapshot
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.engine.api import Engine

_Result = TypeVar("_Result")

_MOST_ENGINES = 3
_WAIT_SECONDS = 0.05


class Seat:
    """One engine, with what is remembered of its last run."""

    def __init__(self, options: Options, cache_dir: Path | None) -> None:
        self._options, self._cache_dir = options, cache_dir
        self._lock = threading.RLock()
        self._last: tuple[Snapshot, Report] | None = None
        self.carryover = Carryover()
        self.examinations: dict[tuple[str, Span], Examination] = {}
        """Of the snapshot last analysed. Any change to any file can undo a proof."""

    @cached_property
    def templates(self) -> list[TemplateInfo]:
        return templates(self._options)

    @cached_property
    def _engine(self) -> "Engine":
        from lsp_server.engine.api import Engine

        return Engine(self._options, self._cache_dir)

    @contextlib.contextmanager
    def lent(self, context: Context) -> Iterator["Engine"]:
        """The engine, locked, for work that needs its program and no report."""
        while not self._lock.acquire(timeout=_WAIT_SECONDS):
            context.reporter.checkpoint()
        try:
            yield self._engine
        finally:
            self._lock.release()

    def with_program(self, snapshot: Snapshot, work: "Callable[[Program], _Result]") -> _Result:
        """Names and classes, for which nothing need be analysed."""
        with self._lock:
            return self._engine.with_program(snapshot, work)

    @contextlib.contextmanager
    def analysed(self, snapshot: Snapshot, context: Context) -> Iterator[tuple["Engine", Report]]:
        reporter = context.reporter
        with self.lent(context):
            last, self._last = self._last, None
            if last is None or last[0] != snapshot:
                self.examinations.clear()
                # A command ends before it could profit from a warm solver.
                recall = context.caller is FrontEnd.CLI
                last = snapshot, self._engine.analyse(snapshot, reporter, recall=recall)
            # A run that the clock cut short is no answer for the next caller.
            if not any(gap.kind == "deadline" for gap in last[1].gaps):
                self._last = last
            yield self._engine, last[1]


class _Seats:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._seats: dict[tuple[Options, bool], Seat] = {}
        self._lock = threading.Lock()

    def seat(self, options: Options, use_cache: bool) -> Seat:
        with self._lock:
            seat = self._seats.pop((options, use_cache), None)
            seat = seat or Seat(options, self._workspace.cache_dir if use_cache else None)
            self._seats[options, use_cache] = seat
            if len(self._seats) > _MOST_ENGINES:
                del self._seats[next(iter(self._seats))]
            return seat


def seat_for(context: Context, options: Options, *, use_cache: bool = True) -> Seat:
    return context.residence.kept(_Seats).seat(options, use_cache)


def analysed(
    context: Context, snapshot: Snapshot, options: Options, *, use_cache: bool = True
) -> contextlib.AbstractContextManager[tuple["Engine", Report]]:
    """The resident engine, locked, with its report on the snapshot."""
    return seat_for(context, options, use_cache=use_cache).analysed(snapshot, context)
