"""The actions on the claims, groups and sinks at the cursor."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from lsp_server.claims.naming import type_title
from lsp_server.claims.summary import fate
from lsp_server.claims.triage import priority
from lsp_server.contracts.claims import Claim, ClaimGroup, Location
from lsp_server.contracts.sinks import Sink, SinkStatus
from lsp_server.engine.api import Options
from lsp_server.frontends.lsp.claim_view import ClaimView
from lsp_server.frontends.lsp.code_actions.context import FIX, REFACTOR, ActionContext, Offer
from lsp_server.frontends.lsp.prompts import SEVERITY, STOCK_REASONS, Question, reason
from lsp_server.workspace.wording import one_line

_MOST_CLAIMS = 5
_FATES_WITH_ACTIONS = ("stands", "baseline", "rejected")


def claims_here(context: ActionContext) -> list[Claim]:
    """The one that most needs a verdict comes first."""
    view, name = context.folder.claims.view, context.name
    if view is None or name not in view.files:
        return []
    data = [diagnostic.data for diagnostic in context.params.context.diagnostics]
    named = [datum.get("claim_id") for datum in data if isinstance(datum, dict)]
    is_current = context.folder.claims.view_of(name) is not None
    placed = [(claim, claim.location.span) for claim in view.judgement.claims_by_file.get(name, ())]
    placed += [(companion.claim, companion.span) for companion in view.companions(name)]
    meant = {
        claim.id: claim
        for claim, span in placed
        if fate(claim) in _FATES_WITH_ACTIONS
        and (claim.id in named or (is_current and context.touches(span.start_line, span.end_line)))
    }

    def urgency(claim: Claim) -> tuple[object, ...]:
        return claim.suppressed, view.judgement.verdict(claim.id) is not None, priority(claim)

    return sorted(meant.values(), key=urgency)[:_MOST_CLAIMS]


def on_claims(context: ActionContext, view: ClaimView, claims: Sequence[Claim]) -> Iterator[Offer]:
    for claim in claims:
        offers = _on_claim(context, view, claim, _which(claim, claims, view.judgement.inputs.options))
        yield from offers if claim is claims[0] else (Offer(offer.action) for offer in offers)
    groups = {group.id: group for claim in claims if (group := view.judgement.groups.of(claim.id))}
    for group in groups.values():
        yield from _on_group(context, view, group, claims, is_only=len(groups) == 1)


def _which(claim: Claim, offered: Sequence[Claim], options: Options) -> str:
    """As much as tells its actions from those of the others."""

    def names(one: Claim) -> list[str]:
        title = type_title(one.type, options)
        placed = _placed(title, one.location)
        return ["", f" ({title})", f" ({placed})", f" ({placed}: {one_line(one.message)})"]

    taken = {name for other in offered if other is not claim for name in names(other)}
    return next((name for name in names(claim) if name not in taken), f"{names(claim)[2]} {claim.id}")


def _placed(title: str, location: Location) -> str:
    return f"{title} at {location.start_line}:{location.start_col + 1}"


def _on_claim(context: ActionContext, view: ClaimView, claim: Claim, which: str) -> Iterator[Offer]:
    diagnostics, about = view.diagnostics_in(context.name, claim), {"id": claim.id}

    def offer(
        title: str, operation: str, arguments: Mapping[str, Any], *ask: Question, is_primary: bool = False
    ) -> Offer:
        return context.offer(
            title + which, FIX, operation, arguments, ask, diagnostics, is_primary=is_primary
        )

    is_judged = view.judgement.verdict(claim.id) is not None
    if is_judged:
        yield offer("Withdraw verdict", "feedback.withdraw", about, is_primary=True)
    if fate(claim) == "rejected":
        yield offer("Accept the rejected claim", "feedback.accept", about)
        return
    yield offer("Accept claim", "feedback.accept", about, is_primary=not is_judged)
    if context.client.prompts:
        wrong = reason("Why is this claim wrong?")
        yield offer("Reject claim…", "feedback.reject", about, wrong, is_primary=True)
    else:
        for stock in STOCK_REASONS:
            yield offer(f"Reject claim: {stock}", "feedback.reject", about | {"why": stock})
    yield offer("Defer claim", "feedback.defer", about)
    if context.client.prompts:
        yield offer("Change claim's severity…", "feedback.modify", about, SEVERITY, reason("Why?"))
    yield offer("Add claim as evidence", "evidence.add", {"claim": claim.id}, is_primary=True)
    yield offer("Gather a flow for the claim", "flow.gather", _gathering(context, claim.id))


def _on_group(
    context: ActionContext, view: ClaimView, group: ClaimGroup, claims: Sequence[Claim], *, is_only: bool
) -> Iterator[Offer]:
    cause = "this cause" if is_only else f"the cause {one_line(group.message)}"
    what = f"all {len(group.claim_ids):,} claims with {cause}"
    members = (claim for claim in claims if claim.id in group.claim_ids)
    here = [shown for claim in members for shown in view.diagnostics_in(context.name, claim)]
    offer = partial(context.offer, kind=FIX, diagnostics=here)
    # The claims are named one by one, so that one that joins before the user answers is not judged.
    about = {"id": group.claim_ids}
    yield offer(f"Accept {what}", operation="feedback.accept", arguments=about)
    reject = partial(offer, operation="feedback.reject")
    if context.client.prompts:
        yield reject(f"Reject {what}…", arguments=about, ask=[reason("Why are these claims wrong?")])
    else:
        for stock in STOCK_REASONS:
            yield reject(f"Reject {what}: {stock}", arguments=about | {"why": stock})
    yield offer(f"Defer {what}", operation="feedback.defer", arguments=about)


def on_sinks(context: ActionContext, sinks: Sequence[Sink], claims: Sequence[Claim]) -> Iterator[Offer]:
    """A reached one has the actions of its claim."""
    offered = {claim.id for claim in claims}
    judged_by_people = (SinkStatus.OPEN, SinkStatus.REVIEWED)
    listed = [one for one in sinks if one.status in judged_by_people and one.id not in offered]
    for sink in listed[:_MOST_CLAIMS]:
        which = f" ({_placed(type_title(sink.type, Options()), sink.location)})" * (len(listed) > 1)
        offer = partial(
            context.offer,
            kind=REFACTOR,
            arguments={"id": sink.id},
            is_primary=sink is listed[0] and not claims,
        )
        if sink.status is SinkStatus.REVIEWED:
            yield offer(f"Withdraw the sink's review{which}", operation="feedback.withdraw")
            continue
        if context.client.prompts:
            safe = reason("Why is this sink safe?")
            yield offer(f"Mark the sink as reviewed…{which}", operation="feedback.reject", ask=[safe])
        gathering = _gathering(context, sink.id)
        yield context.offer(f"Gather a flow for the open sink{which}", REFACTOR, "flow.gather", gathering)


def _gathering(context: ActionContext, claim_id: str) -> dict[str, Any]:
    """It ends at the editor's own preview, or else at the prompt's file."""
    ending = {"preview": True} if context.client.hears_notifications else {"assemble": True, "reveal": True}
    return {"claim": claim_id} | ending
