"""Judging a snapshot: the engine's claims and everyone else's, through arbitration."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from lsp_server.advice.adviser import Adviser
from lsp_server.arbitration.arbiter import Facts, arbitrate, judged_claim
from lsp_server.arbitration.entrant import Entrant
from lsp_server.arbitration.following import Files
from lsp_server.arbitration.refutation import Examine
from lsp_server.claimants.candidate import Candidate
from lsp_server.claimants.engine import engine_candidate
from lsp_server.claimants.outside import Sources, outside_candidate, plain_subject
from lsp_server.contracts.claims import Claim
from lsp_server.contracts.spans import Span
from lsp_server.contracts.submissions import OutsideClaim
from lsp_server.engine.api import Examination, Report, Subject, wanted_types, with_deep_stack
from lsp_server.service.claims.carryover import Carryover
from lsp_server.service.claims.engines import Seat, seat_for
from lsp_server.service.claims.inputs import Inputs
from lsp_server.service.claims.judgement import Judgement
from lsp_server.service.context import Context
from lsp_server.workspace.snapshot import Snapshot, SourceFile, kind_of
from lsp_server.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lsp_server.engine.api import Engine

_MOST_RECENT = 3
_NOTHING_KNOWN = Examination()


class Recent:
    """The inputs of the last few judgements, newest first, so that a claim that was shown can be found."""

    def __init__(self, workspace: Workspace) -> None:
        self.inputs: tuple[Inputs, ...] = ()

    def add(self, inputs: Inputs) -> None:
        def kind(each: Inputs) -> object:
            return each.options, [submission.name for submission in each.submissions]

        self.inputs = (inputs, *(each for each in self.inputs if kind(each) != kind(inputs)))[:_MOST_RECENT]


def judge(
    context: Context, snapshot: Snapshot, inputs: Inputs, *, use_cache: bool = True, resident: bool = True
) -> Judgement:
    """Reads nothing but its arguments.

    `resident=False` is for a part of a workspace: the engine is thrown away, and nothing is
    refuted, since a file that is left out could undo the proof.
    """
    seat = seat_for(context, inputs.options, use_cache=use_cache) if resident else Seat(inputs.options, None)
    wanted = wanted_types(inputs.options) if inputs.options.only else None
    adviser, carryover = Adviser.of(inputs.policies), seat.carryover
    cache_dir = context.workspace.cache_dir if use_cache and resident else None
    present = {*inputs.present_files, *snapshot.passed_over, *snapshot.excluded}

    def hear(engine: "Engine", report: Report) -> Judgement:
        carryover.next_run()
        sources = _sources(snapshot, inputs, carryover)
        ours = [carryover.get((f.type, f.span), f, partial(engine_candidate, f)) for f in report.findings]
        subject_at = partial(_subject_at, engine, snapshot, sources)
        theirs = [
            [_candidate(said, sources, subject_at, carryover) for said in submission.claims]
            for submission in inputs.submissions
        ]
        facts = Facts(
            files=Files(sources, is_gone=lambda path: path not in present),
            examine=_examiner(context, engine, snapshot, seat),
            input_types={template.id for template in seat.templates if template.follows_input and resident},
            wanted_types=wanted,
        )
        ruling = arbitrate([*ours, *(each for group in theirs for each in group)], facts, inputs)
        claims = {entrant: _claim(entrant, adviser, carryover) for entrant in ruling.entrants}
        return Judgement(snapshot, inputs, report, ruling, claims, theirs, sources, adviser.notes, cache_dir)

    with seat.analysed(snapshot, context) as (engine, report):
        # One thread of the engine's serves every proof, where each would otherwise start its own.
        judgement = with_deep_stack(partial(hear, engine, report))
    if resident:
        context.residence.kept(Recent).add(inputs)
    return judgement


def _sources(snapshot: Snapshot, inputs: Inputs, carryover: Carryover) -> Sources:
    others = {
        path: carryover.get(("file", path), text, partial(SourceFile.of, text))
        for path, text in inputs.other_files.items()
        if path not in snapshot.files
    }
    return {**snapshot.files, **others}.get


def _is_analysed(snapshot: Snapshot, path: str) -> bool:
    return path in snapshot.files and kind_of(path) == "python"


def _subject_at(engine: "Engine", snapshot: Snapshot, sources: Sources, span: Span) -> Subject:
    source = sources(span.file_path)
    if source is None or _is_analysed(snapshot, span.file_path):
        return engine.subject_at(span)
    return plain_subject(span, source)


def _examiner(context: Context, engine: "Engine", snapshot: Snapshot, seat: Seat) -> Examine:
    types = {template.id for template in seat.templates}

    def examine(claim_type: str, span: Span) -> Examination:
        if claim_type not in types or not _is_analysed(snapshot, span.file_path):
            return _NOTHING_KNOWN
        if (claim_type, span) not in seat.examinations:
            context.reporter.checkpoint()
            seat.examinations[claim_type, span] = engine.examine(claim_type, span)
        return seat.examinations[claim_type, span]

    return examine


def _candidate(
    said: OutsideClaim, sources: Sources, subject_at: Callable[[Span], Subject], carryover: Carryover
) -> Candidate:
    place = said.location
    files = (place.file_path, *(step.location.file_path for path in said.paths for step in path))
    key = (said.claimant, place.file_path, place.start_line, place.start_col, said.message)
    grounds = (said, *map(sources, files))
    return carryover.get(key, grounds, partial(outside_candidate, said, sources, subject_at))


def _claim(entrant: Entrant, adviser: Adviser, carryover: Carryover) -> Claim:
    def make() -> Claim:
        claim = judged_claim(entrant)
        if entrant.void or entrant.superseded_by:
            return claim
        sinks = (each.candidate.sink for each in (entrant, *entrant.rivals))
        return claim.model_copy(update={"advice": adviser.advise(claim, next(filter(None, sinks), ""))})

    outcome = (
        *(entrant.candidate, adviser, entrant.suppression_reason, entrant.severity, entrant.confidence),
        *(
            entrant.assumptions,
            entrant.unknowns,
            entrant.is_new,
            *(rival.candidate for rival in entrant.rivals),
        ),
    )
    return carryover.get(entrant.candidate.claim.id, outcome, make)
