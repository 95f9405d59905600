"""Jobs and campaigns in a terminal."""

from typing import TYPE_CHECKING

from lsp_server.claims.triage import in_order
from lsp_server.frontends.cli.output import Cell, Output, Renderer, styled
from lsp_server.frontends.cli.render.specs import claim_row, show_escalation, show_execution

if TYPE_CHECKING:
    from lsp_server.agents.jobs.campaigns import CampaignResult
    from lsp_server.agents.jobs.runner import Job
    from lsp_server.contracts.envelope import StructuredError
    from lsp_server.operations.jobs import Jobs


def show_jobs(result: "Jobs", request: object, out: Output) -> None:
    jobs = [result.job] if result.job else result.jobs
    if not jobs:
        out.line("There are no jobs.")
        return
    out.table(map(_job_row, jobs), header=["Job", "State", "Started"])
    if result.job and result.job.result:
        out.line()
        show_execution(result.job.result, request, out)


def _job_row(job: "Job") -> list[Cell]:
    progress = job.progress if job.state == "running" else None
    remark = f"{progress.stage}: {progress.done:,} of {progress.total:,}" if progress else ""
    return [job.job_id, job.state, job.started_at, _worded(job.error) if job.error else remark]


def show_campaign(result: "CampaignResult", request: object, out: Output) -> None:
    for outcome in result.repositories:
        name = styled(outcome.repo_id, ("bold green", "bold yellow", "bold red")[outcome.status])
        if outcome.error:
            out.line(name, "  ", _worded(outcome.error))
        if envelope := outcome.result:
            out.line(name, "  ", envelope.summary, "  ", styled(envelope.request_id, "dim"))
            out.table([claim_row(claim) for claim in in_order(envelope) if not claim.suppressed], indent=2)
            if envelope.escalation:
                show_escalation(envelope.escalation, out)
    out.line()
    out.line(styled(result.summary, "bold"))


def _worded(error: "StructuredError") -> str:
    return " ".join([error.message, *(fix.suggestion for fix in error.suggested_fixes)])


RENDERERS: dict[str, Renderer] = {"jobs": show_jobs, "campaign": show_campaign}
