"""How a spec's limits choose the depth of its run, and end it in time."""

import time
from typing import Literal

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.grades import Mode
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.specs import AnalyzeSpec, EditSpec, Spec
from lsp_server.engine.api import AUDITED_NULL_DEREF

Route = Literal["fast", "deep"]

_MOST_PATHS_ON_THE_FAST_ROUTE = 100
_LEAST_TIME_MS = {Mode.QUICK: 0, Mode.REALTIME: 0, Mode.DEEP: 1000, Mode.AUDIT: 5000}
_GRACE_SECONDS = 0.25
_LEAST_WRAP_UP_SECONDS = 1
_WRAP_UP_SHARE = 0.25


def route_of(spec: Spec) -> Route:
    if isinstance(spec, AnalyzeSpec):
        return "deep" if mode_of(spec) in (Mode.DEEP, Mode.AUDIT) else "fast"
    return "deep" if isinstance(spec, EditSpec) and not spec.dry_run else "fast"


def wanted_mode(spec: AnalyzeSpec) -> Mode:
    if spec.template_id == AUDITED_NULL_DEREF:
        return Mode.AUDIT
    is_small = spec.limits.max_paths <= _MOST_PATHS_ON_THE_FAST_ROUTE
    return spec.params.mode or (Mode.REALTIME if is_small else Mode.DEEP)


def mode_of(spec: AnalyzeSpec) -> Mode:
    """The deepest mode, up to the one wanted, that the time limit leaves room for."""
    modes = list(Mode)
    allowed = modes[: modes.index(wanted_mode(spec)) + 1]
    return [mode for mode in allowed if _LEAST_TIME_MS[mode] <= spec.limits.timeout_ms][-1]


def lowered_mode_note(spec: Spec) -> list[str]:
    if not isinstance(spec, AnalyzeSpec) or (mode := mode_of(spec)) is (wanted := wanted_mode(spec)):
        return []
    return [f"The mode is {mode}, because {wanted} needs a limits.timeout_ms of {_LEAST_TIME_MS[wanted]}."]


class OutOfTime(ClaimantError):
    def __init__(self) -> None:
        super().__init__("The time limit has passed.", "Raise limits.timeout_ms.", code=ErrorCode.LIMIT)


class TimedReporter(Reporter):
    """Asks the engine to stop at the limit with what it has, and stops it outright a little later."""

    def __init__(self, outer: Reporter, timeout_ms: float) -> None:
        self._outer = outer
        self._deadline = time.monotonic() + timeout_ms / 1000
        self._grace = _GRACE_SECONDS
        self._wrap_up = max(_LEAST_WRAP_UP_SECONDS, timeout_ms / 1000 * _WRAP_UP_SHARE)

    def progress(self, title: str, done: int, total: int) -> None:
        self._outer.progress(title, done, total)

    def say(self, message: str) -> None:
        self._outer.say(message)

    def is_out_of_time(self) -> bool:
        if time.monotonic() <= self._deadline:
            return False
        self._grace = self._wrap_up  # Whoever asks is stopping, and needs time to write up what it has.
        return True

    def checkpoint(self) -> None:
        self._outer.checkpoint()
        if time.monotonic() > self._deadline + self._grace:
            raise OutOfTime
