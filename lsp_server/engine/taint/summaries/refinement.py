"""Decides which of a summary's needs a call meets. Each may mean solving many functions again."""

from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.program import Program, function
from lsp_server.engine.resolve.symbols import Lib, Unit
from lsp_server.engine.taint.domain.assumptions import Assumption
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.results import MAX_SIZE, Need, Summary
from lsp_server.engine.taint.domain.slots import Parameter
from lsp_server.engine.taint.domain.status import Mark
from lsp_server.engine.taint.domain.taint import is_input
from lsp_server.engine.taint.domain.values import NONE, UNKNOWN, Text, Value, only_string
from lsp_server.engine.taint.library import sinks
from lsp_server.engine.taint.summaries.call_site import CallSite
from lsp_server.engine.taint.summaries.specialisation import known_marks

_TINY, _SMALL, _LARGE = 48, 192, 768
"""In instructions. A tiny function is worked out for its literals, as if it were inlined."""
_EVERY = ~0
_ABOUT_MARKS = Need.UNTRUSTED | Need.COMPARED | Need.RESOLVED_PATH


def learn(site: CallSite, summary: Summary, needs: dict[Parameter, int], marks: dict[Parameter, int]) -> bool:
    """Adds what the summary needs and this call can tell. What only a caller can tell becomes a need here."""
    frame, has_learnt, worthwhile = site.frame, False, _worthwhile(site, summary)
    compared: list[Parameter] = []
    for slot, asked in summary.needs:
        if asked & Need.SINK:
            frame.need(site.value(slot), asked & (Need.TYPE | Need.TEXT | Need.SINK))
        met = (
            worthwhile
            if worthwhile == _EVERY
            else worthwhile | _decisive(site, summary, slot, asked, worthwhile)
        )
        if asked & ~met & Need.TEXT and summary.is_near_a_sink and _is_known_text(site.value(slot)):
            site.assume(
                Assumption.UNKNOWN_TEXT.that("the text that is passed here does not make the rest safe")
            )
        if not (need := asked & met & ~Need.SINK):
            continue
        value = site.value(slot)
        if need & _ABOUT_MARKS and (known := known_marks(frame, value, need) & ~marks.get(slot, 0)):
            if known & Mark.UNTRUSTED and not need & Need.UNTRUSTED:
                compared.append(slot)
                known &= ~Mark.UNTRUSTED
            if known:
                marks[slot], has_learnt = marks.get(slot, 0) | known, True
        if need & Need.SUBCLASS:
            frame.need_subclass(value)
        if (need := need & ~_ABOUT_MARKS) & ~Need.ALWAYS:
            frame.need(value, need & ~Need.SUBCLASS)
            if value.atoms and value.atoms != UNKNOWN.atoms and need & ~needs.get(slot, 0):
                needs[slot], has_learnt = needs.get(slot, 0) | need, True
    for slot in compared if len(compared) > 1 else ():
        marks[slot], has_learnt = marks.get(slot, 0) | Mark.UNTRUSTED, True
    return has_learnt


def is_tiny(site: CallSite) -> bool:
    return _length_class(site.frame.program, site.callee) <= _TINY


def _worthwhile(site: CallSite, summary: Summary) -> int:
    """The needs that are met for every slot, by the data that the call passes and the size of the callee."""
    frame, data, size = site.frame, site.all_data, summary.size
    if site.has_input:
        return ~Need.VALUE & ~Need.COMPARED if _is_long(site) else _EVERY
    if size <= _TINY and summary.value != NONE and frame.index in frame.users:
        return _EVERY
    if data and (site.is_page or (size <= _SMALL and any(map(is_input, data)))):
        return _EVERY
    may_get_input = any(
        type(t.origin) is Parameter and (t.origin.position or not frame.is_method) for t in data
    )
    if may_get_input and size <= _LARGE:
        is_near_a_sink = summary.is_near_a_sink or any(
            need & Need.SINK and need & Need.TEXT for _, need in summary.needs
        )
        return _EVERY if is_near_a_sink else ~Need.VALUE
    if size <= _TINY:
        return ~Need.VALUE
    return _ABOUT_MARKS & ~Need.COMPARED if size < MAX_SIZE else 0


def _decisive(site: CallSite, summary: Summary, slot: Parameter, asked: int, worthwhile: int) -> int:
    """The needs of one slot without which a call or a sink would be missed."""
    if asked & Need.PAGE or (asked & Need.ALWAYS and (summary.size <= _LARGE or worthwhile & Need.TYPE)):
        return ~Need.SUBCLASS
    met = 0
    if asked & Need.PROPERTY and not _is_long(site):
        met |= Need.PROPERTY | Need.TYPE
    if asked & Need.TYPE and site.all_data and _is_modelled(site.frame, site.value(slot)):
        met |= Need.TYPE
    if asked & Need.SINK and sinks.fits_a_shape(site.frame, site.value(slot)):
        met |= Need.TEXT
    return met


def _is_modelled(frame: Frame, value: Value) -> bool:
    """Whether it is a library's function or object. There are few kinds of them, and so few contexts."""
    kinds = (*value.atoms, *[obj.kind for obj in frame.pointees(value)])
    return any(
        type(kind) is Lib
        and (
            not kind.instance or ("." in kind.name and kind.name.partition(".")[0] in frame.library.with_rows)
        )
        for kind in kinds
    )


def _is_known_text(value: Value) -> bool:
    return bool(only_string(value)) or Text in map(type, value.atoms)


def _is_long(site: CallSite) -> bool:
    return _length_class(site.frame.program, site.callee) > _LARGE


@remembered(persistent=True)
def _length_class(program: Program, unit: Unit) -> int:
    """The first bound that its own instructions are within, so that most edits leave it."""
    body = function(program, unit)
    length = len(body.instructions) if body else 0
    return next((bound for bound in (_TINY, _LARGE) if length <= bound), MAX_SIZE)
