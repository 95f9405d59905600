"""The basis and the severity that one path earns."""

from typing import NamedTuple

from lsp_server.contracts.grades import Basis, Severity
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.taint.domain.assumptions import MOSTLY_WRONG, Assumption, kind_of_doubt
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.search.paths import Path

_ABOUT_THE_ENDS = frozenset((Assumption.DECLARED, Assumption.GUESSED_SINK))
"""They say what a source or a sink is, and do not add to the doubt that the data gets there."""
_LOCAL = ", but the source is local"
_SETTING = ", but as one of the application's settings"


class Grade(NamedTuple):
    basis: Basis
    severity: Severity
    lowered_because: str
    """The end of the claim's message."""
    assumptions: frozenset[Assumption]


def grade(program: Program, path: Path) -> Grade:
    doubts = filter(None, [*[step.doubt for step in path.steps], path.hit.doubt])
    kinds = frozenset(map(kind_of_doubt, doubts))
    if path.status.marks & Mark.WHOLE_OBJECT:
        kinds |= {Assumption.WHOLE_OBJECT}
    return Grade(_basis(program, path, kinds), *_severity(program, path), kinds)


def is_local(program: Program, path: Path) -> bool:
    return path.source.trust == "local" and not program.options.untrusted_local_input


def _basis(program: Program, path: Path, kinds: frozenset[Assumption]) -> Basis:
    is_vague = path.status.marks & Mark.WIDENED and sum(bool(step.doubt) for step in path.steps) > 1
    is_unlikely = is_vague or len(kinds - _ABOUT_THE_ENDS) > 1 or not kinds.isdisjoint(MOSTLY_WRONG)
    if is_unlikely or is_local(program, path) or path.status.blocked & path.hit.bit:
        return Basis.HEURISTIC
    return Basis.INFERRED if kinds else Basis.PROVEN


def _severity(program: Program, path: Path) -> tuple[Severity, str]:
    template = program.library.by_bit[path.hit.bit]
    if path.hit.minor:
        most, reason = Severity.LOW, f", but {path.hit.minor}"
    elif template.configurable and path.status.marks & Mark.SETTING:
        most, reason = Severity.LOW, _SETTING
    elif path.source.trust == "local" and not template.source:
        most, reason = Severity.HIGH if program.options.untrusted_local_input else Severity.MEDIUM, _LOCAL
    else:
        return template.severity, ""
    return (most, reason) if most.rank < template.severity.rank else (template.severity, "")
