"""Who gets past one layer, and what it leaves for the next."""

from typing import NamedTuple

from lsp_server.contracts.grades import Exposure
from lsp_server.engine.access.execution.frame import FRAMEWORK, Frame, outermost
from lsp_server.engine.access.execution.interpreter import DEPTH, RUNNER
from lsp_server.engine.access.execution.summaries import Known, Mark
from lsp_server.engine.access.execution.values import UNKNOWN, Value
from lsp_server.engine.access.execution.worlds import ALL_PASS, ANONYMOUS, USER, Passage, Passages, best, both
from lsp_server.engine.access.execution.wrappers import is_per_record, passages_of, row_for
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.endpoints import Place
from lsp_server.engine.resolve.routes.values import Arguments

_LAYER_DEPTH = 3 * DEPTH
"""Permissions are often built from other permissions, and there are few layers to follow."""
_BY_SETTING = "a setting can switch it off"
_UNREAD = "it may check the caller, in a way that could not be read"


class Verdict(NamedTuple):
    passages: Passages = ALL_PASS
    marks: int = 0
    known: Known = ()
    tied: tuple[tuple[str, Place | None], ...] = ()
    """The inputs that it tests against the caller. `*` stands for all."""
    privileges: frozenset[str] = frozenset()
    value: Value = UNKNOWN
    """What a dependency gives."""
    parts: frozenset[str] = frozenset()

    def followed_by(self, other: "Verdict") -> "Verdict":
        return Verdict(
            both(self.passages, other.passages),
            self.marks | other.marks,
            tuple(dict(self.known + other.known).items()),
            self.tied + other.tied,
            self.privileges | other.privileges,
            other.value,
            self.parts | other.parts,
        )


NO_GUARD = Verdict()


def framework_frame(program: Program, known: Known, depth: int = _LAYER_DEPTH) -> Frame:
    return outermost(program, known, depth, RUNNER)


def verdict_in(frame: Frame, passages: Passages, value: Value = UNKNOWN) -> Verdict:
    known = tuple(one for one in frame.known.items() if not one[0].startswith("<"))
    tied = tuple((name, None if place[0] == FRAMEWORK else place) for name, place in frame.tied.items())
    return Verdict(
        passages, frame.marks, known, tied, frozenset(frame.privileges), value, frozenset(frame.parts)
    )


def library_verdict(program: Program, name: str, arguments: Arguments) -> Verdict | None:
    """None for a name without a row."""
    if (row := row_for(program, name)) is None:
        return None
    tied = (("*", None),) * is_per_record(row, arguments)
    return Verdict(passages_of(row, arguments) or ALL_PASS, Mark.CHECKS_COOKIE * row.cookie, tied=tied)


def exposure_of(passages: Passages, methods: int) -> tuple[Exposure, str]:
    """For the widest of the methods, which are given as worlds. With what it depends on."""
    anonymous, user = best(passages, ANONYMOUS & methods), best(passages, USER & methods)
    if anonymous is Passage.DENIED:
        return Exposure.PRIVILEGED if user is Passage.DENIED else Exposure.USER, ""
    if anonymous is Passage.BY_SETTING:
        if user is not Passage.PASSED:
            return Exposure.UNKNOWN, "a setting decides who gets past it"
        return Exposure.USER, _BY_SETTING
    return (Exposure.UNKNOWN, _UNREAD) if anonymous is Passage.UNSURE else (Exposure.ANONYMOUS, "")
