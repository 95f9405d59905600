"""Judging the findings in what a model replied."""

from collections.abc import Sequence

from lsp_server.claimants.models.findings import read_findings
from lsp_server.service.context import Context
from lsp_server.service.review.hearing import Hearing, claimant_named
from lsp_server.service.review.outcomes import Judged
from lsp_server.service.runs.recording import Recording, Run, Tape


def arbitrate_reply(context: Context, reply: str, claimant: str) -> Judged | None:
    """None where the reply has no list of findings."""
    if read_findings(reply) is None:
        return None
    return judge_replies(context, Run(context, "review", {"claimant": claimant_named(claimant)}), [reply], [])


def judge_replies(context: Context, run: Run, replies: Sequence[str], problems: Sequence[str]) -> Judged:
    """`run.input_spec` names the claimant."""
    run.keep("replies", {"replies": list(replies), "problems": list(problems)})
    hearing, judged = _hear(context, run, run.request_id, run.input_spec["claimant"], replies, problems)
    return hearing.close(run, judged)


def replay(context: Context, recording: Recording) -> Judged:
    log = recording.log
    return _hear(
        context, recording, log.request_id, log.input_spec["claimant"], **recording.input("replies")
    )[1]


def _hear(
    context: Context,
    tape: Tape,
    request_id: str,
    claimant: str,
    replies: Sequence[str],
    problems: Sequence[str],
) -> tuple[Hearing, Judged]:
    readings = list(filter(None, map(read_findings, replies)))
    hearing = Hearing(
        context, tape, claimant, [finding for reading in readings for finding in reading.findings]
    )
    problems = [*problems, *(problem for reading in readings for problem in reading.problems)]
    return hearing, hearing.result(request_id, problems=problems)
