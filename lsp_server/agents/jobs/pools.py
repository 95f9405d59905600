"""Where a campaign's tasks run: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from lsp_server.agents.jobs.worker import failed, run_apart
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Cancellation, Reporter

CONNECT_SECONDS = 15
WORKER_WAIT_SECONDS = 60

Task = Mapping[str, Any]


def run_all(tasks: Sequence[Task], scheduler: str | None, reporter: Reporter) -> list[dict[str, Any]]:
    """The outcome of each task, in order."""
    with _on_cluster(tasks, scheduler) if scheduler else _on_this_machine(tasks) as futures:
        waiting = set(futures)
        while waiting:
            reporter.checkpoint()
            waiting = wait(waiting, timeout=0.2).not_done
            reporter.progress("Repositories", len(futures) - len(waiting), len(futures))
        return [_outcome(future) for future in futures]


def _outcome(future: Future[dict[str, Any]]) -> dict[str, Any]:
    try:
        return future.result()
    except Exception as error:
        cause = f"Its worker was lost: {type(error).__name__} {error}"[:300]
        fix = "Check that every worker has this version of Claimant, then run it again."
        return failed(ClaimantError(cause, fix, code=ErrorCode.UNAVAILABLE))


@contextmanager
def _on_this_machine(tasks: Sequence[Task]) -> Iterator[list[Future[dict[str, Any]]]]:
    cancellation = Cancellation()
    pool = ThreadPoolExecutor(os.cpu_count())  # Each thread only waits for its process.
    try:
        yield [pool.submit(run_apart, task, cancellation) for task in tasks]
    finally:
        cancellation.cancel()
        pool.shutdown(cancel_futures=True)


@contextmanager
def _on_cluster(tasks: Sequence[Task], scheduler: str) -> Iterator[list[Future[dict[str, Any]]]]:
    with _connect(scheduler) as client:
        executor = client.get_executor(pure=False)
        yield [executor.submit(run_apart, task) for task in tasks]


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        fix = "Install Claimant with its `cluster` extra."
        raise _unavailable("A cluster needs Dask, which is not installed.", fix) from None
    connect: Any = Client
    try:
        client = connect(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        fix = "Check its address, such as tcp://host:8786."
        raise _unavailable(f"Could not reach the Dask scheduler: {error}.", fix) from error
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise _unavailable("The Dask scheduler has no workers.", "Start one with `dask worker`.") from error
    return client


def _unavailable(message: str, fix: str) -> ClaimantError:
    return ClaimantError(message, fix, code=ErrorCode.UNAVAILABLE, field="scheduler")
