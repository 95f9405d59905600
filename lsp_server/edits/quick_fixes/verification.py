"""Quick fixes, each tried on a copy of the code before it is offered."""

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from lsp_server.claims.arbitration.entrant import Entrant
from lsp_server.claims.claimants.candidate import Candidate, Origin
from lsp_server.claims.claimants.reports.bandit_spans import parse_quietly
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.summary import fate
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.progress import SILENT
from lsp_server.contracts.spans import Span
from lsp_server.edits.quick_fixes.loaders import load_safely
from lsp_server.edits.quick_fixes.shell import quote_values
from lsp_server.edits.quick_fixes.site import Rewrite, SinkCall, TextEdit, Unsupported, calls_at
from lsp_server.edits.quick_fixes.sql import bind_parameters
from lsp_server.edits.refactoring.change import Refusal
from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.engine.api import EngineHandle, EnginePool, Program, Report
from lsp_server.workspace.snapshot import kind_of
from lsp_server.workspace.text import line_starts

_REWRITERS: dict[str, Callable[[SinkCall], Rewrite]] = {
    "sql_injection": bind_parameters,
    "command_injection": quote_values,
    "unsafe_deserialization": load_safely,
}


class QuickFix(NamedTuple):
    title: str
    claim_id: str
    edits: tuple[TextEdit, ...]


class _Proposal(NamedTuple):
    rewrite: Rewrite
    callee: Span


_verified: WeakKeyDictionary[Judgement, dict[str, list[QuickFix]]] = WeakKeyDictionary()


def verified_fixes(engines: EnginePool, judgement: Judgement, claim: Claim) -> list[QuickFix]:
    """Those after which the claim is gone, no other has appeared, and no less has been analysed."""
    known = _verified.setdefault(judgement, {})
    if claim.id not in known:
        handle = engines.handle(judgement.inputs.options)
        proposal = _proposal(handle, judgement, claim)
        is_sound = proposal and _is_sound(handle, judgement, claim, proposal)
        rewrites = [proposal.rewrite] if proposal and is_sound else []
        known[claim.id] = [QuickFix(rewrite.title, claim.id, rewrite.edits) for rewrite in rewrites]
    return known[claim.id]


def _proposal(handle: EngineHandle, judgement: Judgement, claim: Claim) -> _Proposal | None:
    entrant, propose, snapshot = judgement.entrant(claim.id), _REWRITERS.get(claim.type), judgement.snapshot
    span = entrant.subject.span
    if fate(claim) not in ("stands", "baseline") or not propose or span.file_path not in snapshot.files:
        return None
    own = _engines_own(entrant)
    sink, inputs = (own.sink, [path[0].span for path in own.paths]) if own else ("", [])

    def first_rewrite(program: Program) -> _Proposal | None:
        codebase = Codebase(snapshot, program, {})
        for call in calls_at(codebase, span):
            site = SinkCall(codebase, codebase.source(span.file_path), call, sink, inputs)
            with contextlib.suppress(Unsupported, Refusal, RecursionError):
                return _Proposal(propose(site), site.span(call.func))
        return None

    if kind_of(span.file_path) != "python" or parse_quietly(snapshot.files[span.file_path].text) is None:
        return None
    return handle.with_program(snapshot, first_rewrite)


def _engines_own(entrant: Entrant) -> Candidate | None:
    candidates = (each.candidate for each in (entrant, *entrant.rivals))
    return next((one for one in candidates if one.origin is Origin.ENGINE), None)


def _is_sound(handle: EngineHandle, judgement: Judgement, claim: Claim, proposal: _Proposal) -> bool:
    entrant, (rewrite, callee) = judgement.entrant(claim.id), proposal
    path, before = callee.file_path, _tally(judgement.report)
    subject = (claim.type, path, entrant.subject.symbol)

    def clears(edits: Sequence[TextEdit]) -> bool:
        text = edited(judgement.snapshot.files[path].text, edits)
        if parse_quietly(text) is None:
            return False
        snapshot = judgement.snapshot.with_texts({path: text})
        with handle.analysed(snapshot, SILENT) as (engine, report):
            after = _tally(report)
            if after - before or len(report.gaps) > len(judgement.report.gaps):
                return False
            if _engines_own(entrant):
                return after[subject] < before[subject]
            # The engine found no path before either, so only a proof shows that the fix did anything.
            examination = engine.examine(claim.type, _callee_after(callee, edits))
            return bool(examination.proof) if examination.sinks else rewrite.removes_sink

    # Only the engine can tell free input from input that the program has checked.
    if rewrite.partial and not _engines_own(entrant):
        return False
    return clears(rewrite.edits) and not any(map(clears, rewrite.partial))


def _tally(report: Report) -> Counter[tuple[str, str, str]]:
    return Counter((f.type, f.span.file_path, f.symbol) for f in report.findings if not f.refutation)


def _callee_after(callee: Span, edits: Sequence[TextEdit]) -> Span:
    above = [edit for edit in edits if edit.span[3:] <= callee[1:3]]
    shift = sum(edit.text.count("\n") - (edit.span.end_line - edit.span.start_line) for edit in above)
    return callee._replace(start_line=callee.start_line + shift, end_line=callee.end_line + shift)


def edited(text: str, edits: Sequence[TextEdit]) -> str:
    starts = line_starts(text)
    for span, replacement in sorted(edits, reverse=True):
        start, end = starts[span.start_line - 1] + span.start_col, starts[span.end_line - 1] + span.end_col
        text = text[:start] + replacement + text[end:]
    return text
