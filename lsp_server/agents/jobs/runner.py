"""Running jobs in this process, in such a way that another process can tell when it has died."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import Field

from lsp_server.contracts.base import Contract
from lsp_server.contracts.envelope import ResultEnvelope, StructuredError
from lsp_server.contracts.errors import Cancelled, ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.history.recording import History
from lsp_server.history.records import Record, Records
from lsp_server.workspace.clock import timestamp

MOST_UNFINISHED = 64
UNFINISHED = ("queued", "running", "cancelling")

_MOST_LISTED = 100
_AT_ONCE = 2
_BEAT_SECONDS = 0.25
_SILENT_FOR_TOO_LONG_SECONDS = 600

_Work = Callable[[Reporter], ResultEnvelope]


class Progress(Contract):
    stage: str
    done: int
    total: int


class Job(Contract):
    job_id: str
    state: Literal["queued", "running", "cancelling", "succeeded", "failed", "cancelled"]
    started_at: str
    progress: Progress | None = None
    result: ResultEnvelope | None = Field(default=None, description="`list` leaves it out.")
    error: StructuredError | None = None


class JobRunner:
    def __init__(self, history: History) -> None:
        self._history = history
        self._folder = history.workspace.state_dir / "jobs"
        self._places = threading.Semaphore(MOST_UNFINISHED)
        self._turns = threading.Semaphore(_AT_ONCE)

    def start(self, work: _Work) -> tuple[str, threading.Thread]:
        records = self._records
        if not self._places.acquire(blocking=False):
            cause = f"{MOST_UNFINISHED} jobs have not finished yet."
            raise ClaimantError(cause, "Wait for one, or cancel one.", code=ErrorCode.LIMIT)
        job = _RunningJob(records, f"job_{secrets.token_hex(8)}")
        # The system lets go of this lock however the process ends.
        lock = FileLock(self._lock_file(job.id), thread_local=False)
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire()
            records.add(Record(job.id, job.state, job.body))
        except (OSError, ClaimantError) as error:
            self._leave(lock)
            raise ClaimantError(f"Could not start a job: {error}", code=ErrorCode.IO) from error
        thread = threading.Thread(target=self._run, args=(work, job, lock), daemon=True)
        thread.start()
        return job.id, thread

    def cancel(self, job_id: str) -> None:
        if not self._records.move(job_id, "queued", "cancelling"):
            self._records.move(job_id, "running", "cancelling")

    def find(self, job_id: str) -> Job:
        if (record := self._records.find(job_id)) is None:
            raise ClaimantError(
                f"There is no job {job_id}." if job_id else "job_id is required.",
                'Use the id that the action "start" gave; "list" shows them.',
                code=ErrorCode.NOT_FOUND if job_id else ErrorCode.VALIDATION,
                field="job_id",
            )
        return self._described(record)

    def latest(self) -> list[Job]:
        """Without their results."""
        jobs = map(self._described, self._records.latest(_MOST_LISTED))
        return [job.model_copy(update={"result": None}) for job in jobs]

    @property
    def _records(self) -> Records:
        return self._history.log.records("job")

    def _described(self, record: Record) -> Job:
        if record.state in UNFINISHED and self._is_abandoned(record):
            lost = ClaimantError(
                "The process that ran this job has ended.", "Start it again.", code=ErrorCode.UNAVAILABLE
            )
            self._records.move(record.id, record.state, "failed", record.body | _failure(lost))
            record = self._records.find(record.id) or record
        shown = {name: value for name, value in record.body.items() if name in Job.model_fields}
        return Job.model_validate({"job_id": record.id, "state": record.state, **shown})

    def _is_abandoned(self, record: Record) -> bool:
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

    def _run(self, work: _Work, job: "_RunningJob", lock: Any) -> None:
        try:
            job.end(*self._outcome(work, job))
        except ClaimantError:
            lock.release()  # Its file stays, so that the next poll finds the job abandoned.
            logging.getLogger("claimant").exception("Could not store the end of %s", job.id)
            self._places.release()
        else:
            self._leave(lock)

    def _outcome(self, work: _Work, job: "_RunningJob") -> tuple[str, dict[str, Any]]:
        try:
            while not self._turns.acquire(timeout=_BEAT_SECONDS):
                job.checkpoint()
            try:
                job.move("running")
                return "succeeded", {"result": work(job).model_dump(mode="json")}
            finally:
                self._turns.release()
        except Cancelled:
            return "cancelled", {}
        except ClaimantError as error:
            return "failed", _failure(error)
        except Exception as error:
            logging.getLogger("claimant").exception("%s failed", job.id)
            cause = f"The job failed with {type(error).__name__}, which is a fault in Claimant."
            return "failed", _failure(ClaimantError(cause, "Please report it.", code=ErrorCode.INTERNAL))

    def _leave(self, lock: Any) -> None:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
        self._places.release()

    def _lock_file(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.lock"


def _failure(error: ClaimantError) -> dict[str, Any]:
    return {"error": StructuredError.of(error).model_dump(mode="json")}


class _RunningJob(Reporter):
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
