"""Quick fixes, each tried on a copy of the code before it is offered."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lsp_server.analysis.facts import Report, Span
from lsp_server.claimants.candidate import Origin
from lsp_server.claimants.reports.bandit_spans import parse_quietly
from lsp_server.contracts.claims import Claim
from lsp_server.service.claims.engines import analysed
from lsp_server.service.claims.judgement import Judgement
from lsp_server.service.claims.remedies.loaders import load_safely
from lsp_server.service.claims.remedies.shell import quote_values
from lsp_server.service.claims.remedies.site import Remedy, Site, TextEdit, sites_at
from lsp_server.service.claims.remedies.sql import bind_parameters
from lsp_server.service.claims.remedies.strings import Unsupported
from lsp_server.service.context import Context
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.text import line_starts

_REMEDIES: dict[str, Callable[[Site], Remedy | None]] = {
    "sql_injection": bind_parameters,
    "command_injection": quote_values,
    "unsafe_deserialization": load_safely,
}


class QuickFix(NamedTuple):
    title: str
    claim_id: str
    edits: tuple[TextEdit, ...]


_verified: WeakKeyDictionary[Judgement, dict[str, list[QuickFix]]] = WeakKeyDictionary()


def verified_fixes(context: Context, judgement: Judgement, claim: Claim) -> list[QuickFix]:
    """Those after which the claim is gone, no other has appeared, and no less has been analysed."""
    known = _verified.setdefault(judgement, {})
    if claim.id not in known:
        known[claim.id] = [
            QuickFix(remedy.title, claim.id, remedy.edits)
            for site, remedy in _proposals(judgement, claim)
            if _clears(context, judgement, claim, site, remedy)
        ]
    return known[claim.id]


def _proposals(judgement: Judgement, claim: Claim) -> Iterator[tuple[Site, Remedy]]:
    entrant, propose = judgement.entrant(claim.id), _REMEDIES.get(claim.type)
    span = entrant.subject.span
    source = judgement.snapshot.files.get(span.file_path)
    if claim.suppressed or not propose or not source or kind_of(span.file_path) != "python":
        return
    for site in sites_at(span, source, entrant.candidate.sink):
        with contextlib.suppress(Unsupported, RecursionError):
            if remedy := propose(site):
                yield site, remedy
                return


def _clears(context: Context, judgement: Judgement, claim: Claim, site: Site, remedy: Remedy) -> bool:
    text = edited(site.source.text, remedy.edits)
    if parse_quietly(text) is None:
        return False
    entrant, snapshot = judgement.entrant(claim.id), judgement.snapshot.with_texts({site.file_path: text})
    with analysed(context, snapshot, judgement.inputs.options) as (engine, report):
        before, after = _tally(judgement.report), _tally(report)
        if after - before or len(report.gaps) > len(judgement.report.gaps):
            return False
        if any(each.candidate.origin is Origin.ENGINE for each in (entrant, *entrant.rivals)):
            subject = (claim.type, site.file_path, entrant.subject.symbol)
            return after[subject] < before[subject]
        # The engine found no path before either, so only a proof shows that the fix did anything.
        examination = engine.examine(claim.type, _callee_after(site, remedy.edits))
        return bool(examination.proof) if examination.sinks else remedy.removes_sink


def _tally(report: Report) -> Counter[tuple[str, str, str]]:
    return Counter((f.type, f.span.file_path, f.symbol) for f in report.findings if not f.refutation)


def _callee_after(site: Site, edits: Sequence[TextEdit]) -> Span:
    callee = site.span(site.call.func)
    above = [edit for edit in edits if edit.span[3:] <= callee[1:3]]
    shift = sum(edit.text.count("\n") - (edit.span.end_line - edit.span.start_line) for edit in above)
    return callee._replace(start_line=callee.start_line + shift, end_line=callee.end_line + shift)


def edited(text: str, edits: Sequence[TextEdit]) -> str:
    starts = line_starts(text)
    for span, replacement in sorted(edits, reverse=True):
        start, end = starts[span.start_line - 1] + span.start_col, starts[span.end_line - 1] + span.end_col
        text = text[:start] + replacement + text[end:]
    return text
