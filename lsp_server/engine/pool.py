"""The engines that stay in memory for a workspace, one for each analysis that options can ask for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from lsp_server.contracts.grades import Mode
from lsp_server.contracts.progress import Reporter, holding
from lsp_server.engine.engine import Engine
from lsp_server.engine.facts import Options, Report
from lsp_server.engine.models.catalogue import templates
from lsp_server.engine.resolve.program import Program
from lsp_server.workspace.snapshot import Snapshot

_Result = TypeVar("_Result")

_MOST_ENGINES = 3


class _Uncancellable(Reporter):
    def __init__(self, outer: Reporter) -> None:
        self._outer = outer

    def say(self, message: str) -> None:
        self._outer.say(message)


class EngineHandle:
    """One engine, for one thread at a time, with its last report."""

    def __init__(
        self, options: Options, cache_dir: Path | None = None, *, is_single_run: bool = False
    ) -> None:
        """With `is_single_run`, the process ends before it could profit from a warm solver."""
        self.cache_dir = cache_dir
        self.templates = templates(options)
        self._engine = Engine(_canonical(options), cache_dir)
        self._is_single_run = is_single_run
        self._lock = threading.RLock()
        self._last: tuple[Snapshot, Report] | None = None

    @contextmanager
    def locked(self, reporter: Reporter) -> Iterator[Engine]:
        with holding(self._lock, reporter):
            yield self._engine

    def with_program(self, snapshot: Snapshot, work: Callable[[Program], _Result]) -> _Result:
        """Names and classes, for which nothing need be analysed."""
        with self._lock:
            return self._engine.with_program(snapshot, work)

    def store(self, reporter: Reporter) -> None:
        """`reporter` can cancel the wait for the engine, but not the writing."""
        with self.locked(reporter) as engine:
            engine.store(_Uncancellable(reporter))

    @contextmanager
    def analysed(self, snapshot: Snapshot, reporter: Reporter) -> Iterator[tuple[Engine, Report]]:
        """The engine, locked, with its report on the snapshot."""
        with self.locked(reporter) as engine:
            last, self._last = self._last, None
            if last is None or last[0] != snapshot:
                last = snapshot, engine.analyse(snapshot, reporter, recall=self._is_single_run)
            # A run that the clock cut short is no answer for the next caller.
            if not any(gap.kind == "deadline" for gap in last[1].gaps):
                self._last = last
            yield engine, last[1]


class EnginePool:
    def __init__(self, cache_dir: Path, *, is_single_run: bool) -> None:
        self._cache_dir, self._is_single_run = cache_dir, is_single_run
        self._handles: dict[tuple[Options, bool], EngineHandle] = {}
        self._lock = threading.Lock()

    def handle(self, options: Options, *, use_cache: bool = True) -> EngineHandle:
        options = _canonical(options)
        with self._lock:
            handle = self._handles.pop((options, use_cache), None) or EngineHandle(
                options, self._cache_dir if use_cache else None, is_single_run=self._is_single_run
            )
            self._handles[options, use_cache] = handle
            if len(self._handles) > _MOST_ENGINES:
                del self._handles[next(iter(self._handles))]
            return handle

    def store(self, reporter: Reporter) -> None:
        """See `Engine.store`."""
        with self._lock:
            handles = list(self._handles.values())
        for handle in handles:
            handle.store(reporter)


def _canonical(options: Options) -> Options:
    """`realtime` is another name for `deep`."""
    return replace(options, mode=Mode.DEEP) if options.mode is Mode.REALTIME else options
