"""Applies the guarantee that a sanitizer's row states."""

from lsp_server.engine.models.library import Behaviour
from lsp_server.engine.models.needs import Protection
from lsp_server.engine.models.rows import Sanitizer
from lsp_server.engine.taint.domain.arguments import Arguments
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import Need
from lsp_server.engine.taint.domain.taint import Taints
from lsp_server.engine.taint.domain.values import UNKNOWN, Value, constant, only_constant, pattern_of
from lsp_server.engine.taint.library import row_tests
from lsp_server.engine.taint.python import protection

_ESCAPING = "markupsafe.escape"


def sanitized(frame: Frame, behaviour: Behaviour, arguments: Arguments, result: Value) -> Value:
    if not (taints := frame.deep_taints(result)):
        return result
    trusted: Taints = ()
    for row, mask in behaviour.sanitizers:
        taints = protection.protected(frame, taints, _guarantee(frame, row, mask, arguments))
        trusted += frame.all_taints(arguments.pick(row.trusts))
    taints += frame.derived(trusted, "passed on unchecked")
    return Value(UNKNOWN.atoms if frame.pointees(result) else result.atoms, taints)


def sanitized_by(frame: Frame, name: str, taints: Taints) -> Taints:
    """As if by a call of this library function, with its default options."""
    behaviour = frame.library.behaviour(name)
    assert behaviour is not None
    return sanitized(frame, behaviour, Arguments(), Value(UNKNOWN.atoms, taints)).taints


def html_escaped(frame: Frame, taints: Taints) -> Taints:
    """As a page template or a safe string escapes what it is given."""
    return sanitized_by(frame, _ESCAPING, taints)


def _guarantee(frame: Frame, row: Sanitizer, mask: int, arguments: Arguments) -> Protection:
    outcomes = [row_tests.holds(frame, test, arguments) for test in row.unless]
    if any(may_hold for may_hold, _, _ in outcomes):
        return Protection()
    given = arguments.get(row.keeps) or constant(row.keeps_by_default)
    frame.need(given, Need.LITERAL)
    kept = pattern_of(known) if (known := only_constant(given)) else None
    found = frame.library.needs.of_row(row, mask, kept or "")
    is_certain = kept is not None and not any(is_unknown for _, _, is_unknown in outcomes)
    return found if is_certain else Protection(blocked=found.encoded | found.blocked)
