"""From what a request names to its subject in the code as it is now, and so to a plan."""

from lsp_server.claims.checker import Checker
from lsp_server.claims.inputs import Query
from lsp_server.claims.judgement import Judgement
from lsp_server.claims.naming import named
from lsp_server.claims.selection import select
from lsp_server.claims.sinks.statuses import sinks_on_line, trail_of
from lsp_server.claims.tracing import place_named, require_analysed, trace_value
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.feedback import SINK_REVIEW
from lsp_server.contracts.progress import Reporter
from lsp_server.contracts.sinks import Sink
from lsp_server.contracts.traces import Direction
from lsp_server.evidence.gathering import subjects
from lsp_server.evidence.gathering.plan import Plan


def plan_for_id(checker: Checker, name: str, reporter: Reporter) -> Plan:
    """A group stands for its worst claim, and a superseded claim for the one that won."""
    judgement, claim = next(iter(select(checker, [name], reporter).claims.values()))
    place = claim.location
    if claim.claimants == [SINK_REVIEW]:
        current = checker.current(reporter)
        sinks = sinks_on_line(current, place.file_path, place.start_line, reporter)
        return plan_for_sink(
            current, next(one for one in sinks if one.type == claim.type and one.location == place), reporter
        )
    if not judgement.entrant(claim.id).candidate.is_placed:
        cause = f"{named(claim, judgement.inputs.options)} has no place in the code as it is now."
        raise ClaimantError(cause, "Pin the code by hand.", field="claim")
    winner = judgement.rivals(claim.id)[0] if judgement.entrant(claim.id).superseded_by else claim
    return subjects.for_claim(judgement, winner, reporter)


def plan_for_sink_at(checker: Checker, text: str, reporter: Reporter) -> Plan:
    """Of several on the line, the one at the column, or else the worst."""
    place, judgement = place_named(checker.workspace, text, "sink"), checker.current(reporter)
    require_analysed(judgement, place, "sink")
    if not (sinks := sinks_on_line(judgement, place.file_path, place.start_line, reporter)):
        cause = f"There is no sink at {place.file_path}:{place.start_line}."
        raise ClaimantError(
            cause, "`claimant sinks` lists them.", code=ErrorCode.NOT_FOUND, field="sink", editor_fix=""
        )
    return plan_for_sink(
        judgement, min(sinks, key=lambda one: one.location.span[1:3] != place[1:3]), reporter
    )


def plan_for_sink(judgement: Judgement, sink: Sink, reporter: Reporter) -> Plan:
    if (claim := judgement.claim(sink.id)) and judgement.paths(sink.id):
        return subjects.for_claim(judgement, claim, reporter)
    return subjects.for_sink(judgement, sink, trail_of(judgement, sink, reporter), reporter)


def plan_for_route(checker: Checker, label: str, reporter: Reporter) -> Plan:
    return subjects.for_route(checker.current(reporter), label, reporter)


def plan_for_change(checker: Checker, revision: str, reporter: Reporter) -> Plan:
    judgement = checker.check(Query(checker.resident_mode, since=revision), reporter)
    # An assembly by a later command finds the claims about the change through it.
    checker.recent.keep_for_later_commands(judgement)
    return subjects.for_change(judgement, revision, reporter)


def plan_for_trace(checker: Checker, text: str, direction: Direction, reporter: Reporter) -> Plan:
    place, judgement = place_named(checker.workspace, text, "trace"), checker.current(reporter)
    return subjects.for_trace(
        judgement, trace_value(judgement, place, direction, reporter), direction, reporter
    )
