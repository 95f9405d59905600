"""Running jobs in this process, in such a way that another process can tell when it has died."""

import logging
import secrets
import threading
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from lsp_server.audit.records import Record, Records
from lsp_server.contracts.envelope import StructuredError
from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.service.context import Context
from lsp_server.service.specs.running import run_prepared
from lsp_server.service.specs.validation import Prepared
from lsp_server.workspace.clock import timestamp
from lsp_server.workspace.workspace import Workspace

MOST_UNFINISHED = 64
UNFINISHED = ("queued", "running", "cancelling")

_AT_ONCE = 2
_BEAT_SECONDS = 0.25
_SILENT_FOR_TOO_LONG_SECONDS = 600


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.state_dir / "jobs"
        self._places = threading.Semaphore(MOST_UNFINISHED)
        self._turns = threading.Semaphore(_AT_ONCE)

    def start(self, context: Context, records: Records, prepared: Prepared) -> tuple[str, threading.Thread]:
        if not self._places.acquire(blocking=False):
            cause = f"{MOST_UNFINISHED} jobs have not finished yet."
            raise ClaimantError(cause, "Wait for one, or cancel one.", code=ErrorCode.LIMIT)
        job = _Job(records, f"job_{secrets.token_hex(8)}")
        # The system lets go of this lock however the process ends.
        lock = FileLock(self._lock_file(job.id), thread_local=False)
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
            records.add(Record(job.id, job.state, job.body))
        except (OSError, ClaimantError) as error:
            self._leave(lock)
            raise ClaimantError(f"Could not start a job: {error}", code=ErrorCode.IO) from error
        thread = threading.Thread(target=self._run, args=(context, prepared, job, lock), daemon=True)
        thread.start()
        return job.id, thread

    def is_abandoned(self, record: Record) -> bool:
        file = self._lock_file(record.id)
        if not file.exists():
            # It runs on another machine that shares the database, or its process has ended in good order.
            return bool(time.time() - record.body["beat_at"] > _SILENT_FOR_TOO_LONG_SECONDS)
        try:
            with FileLock(file, timeout=0):
                pass
        except Timeout:
            return False
        file.unlink(missing_ok=True)
        return True

    def _run(self, context: Context, prepared: Prepared, job: "_Job", lock: Any) -> None:
        try:
            job.end(*self._outcome(replace(context, reporter=job), prepared, job))
        except ClaimantError:
            lock.release()  # Its file stays, so that the next poll finds the job abandoned.
            logging.getLogger("claimant").exception("Could not store the end of %s", job.id)
            self._places.release()
        else:
            self._leave(lock)

    def _outcome(self, context: Context, prepared: Prepared, job: "_Job") -> tuple[str, dict[str, Any]]:
        try:
            while not self._turns.acquire(timeout=_BEAT_SECONDS):
                job.checkpoint()
            try:
                job.move("running")
                prepared = replace(prepared, repository=replace(prepared.repository, reporter=job))
                return "succeeded", {"result": run_prepared(context, prepared).model_dump(mode="json")}
            finally:
                self._turns.release()
        except Cancelled:
            return "cancelled", {}
        except ClaimantError as error:
            return "failed", failure(error)
        except Exception as error:
            logging.getLogger("claimant").exception("%s failed", job.id)
            cause = f"The job failed with {type(error).__name__}, which is a fault in Claimant."
            return "failed", failure(ClaimantError(cause, "Please report it.", code=ErrorCode.INTERNAL))

    def _leave(self, lock: Any) -> None:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
        self._places.release()

    def _lock_file(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.lock"


def failure(error: ClaimantError) -> dict[str, Any]:
    return {"error": StructuredError.of(error).model_dump(mode="json")}


class _Job(Reporter):
    """Writes its progress to the log now and then, and learns there that it was cancelled."""

    def __init__(self, records: Records, job_id: str) -> None:
        self.id = job_id
        self.state = "queued"
        self.body: dict[str, Any] = {"started_at": timestamp(), "beat_at": time.time()}
        self._records = records

    def progress(self, title: str, done: int, total: int) -> None:
        self.body["progress"] = {"stage": title, "done": done, "total": total}

    def checkpoint(self) -> None:
        if abs(time.time() - self.body["beat_at"]) > _BEAT_SECONDS:
            self.move(self.state)

    def move(self, state: str) -> None:
        if not self._records.move(self.id, self.state, state, self.body | {"beat_at": time.time()}):
            raise Cancelled
        self.state, self.body["beat_at"] = state, time.time()

    def end(self, state: str, outcome: dict[str, Any]) -> None:
        """A cancellation that came too late does not hide what the job did."""
        for before in (self.state, "cancelling"):
            if self._records.move(self.id, before, state, self.body | outcome):
                return
