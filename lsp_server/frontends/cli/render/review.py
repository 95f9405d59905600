"""The verdicts on a model's findings in a terminal."""

from typing import TYPE_CHECKING

from lsp_server.frontends.cli.output import Output, Renderer, styled
from lsp_server.frontends.cli.render.runs import place_of, step_rows
from lsp_server.frontends.cli.render.specs import show_replay_hint

if TYPE_CHECKING:
    from lsp_server.agents.review.outcomes import Judged

_STYLES = {"confirmed": "bold red", "refuted": "bold green", "ungrounded": "dim", "unchecked": "bold yellow"}


def show_outcomes(result: "Judged", request: object, out: Output) -> None:
    claims = {claim.id: claim for claim in result.claims}
    for outcome in result.outcomes:
        claim = claims[outcome.claim_id]
        title = f" {claim.type} at {place_of(claim.location, out)}  "
        out.line(styled(outcome.status, _STYLES[outcome.status]), title, styled(claim.id, "dim"))
        out.table(
            [[styled(claim.claimants[0], "dim"), claim.message], [styled("claimant", "dim"), outcome.detail]],
            indent=2,
        )
        path = [
            step
            for step in result.evidences
            if outcome.confirmed_by in step.claim_ids and step.path_index == 0
        ]
        out.table(step_rows(path, out), indent=4)
        out.line()
    for claim in result.claims:
        if claim.location.file_path == "<generated>":
            out.line(styled(f"{claim.confidence_basis} {claim.type}", "bold"), "  ", styled(claim.id, "dim"))
            out.table([[text] for text in (claim.message, *claim.proof_obligation.unknowns)], indent=2)
            out.line()
    out.line(styled(result.summary, "bold"))
    show_replay_hint(result, out)


RENDERERS: dict[str, Renderer] = {"claims.submit": show_outcomes, "review": show_outcomes}
