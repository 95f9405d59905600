"""The flow of a subject, and pinning a trace into any flow."""

from dataclasses import replace

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.evidence.adding import PinOptions, first_pin_notice, joined_tags, shared_pins_notice
from lsp_server.evidence.flows import FOLDER, Flow
from lsp_server.evidence.format.writing import Description
from lsp_server.evidence.gathering.plan import Plan
from lsp_server.evidence.gathering.storing import Outcome, plan_entries, store_entries
from lsp_server.evidence.item import slug
from lsp_server.evidence.pinning import Pinner
from lsp_server.evidence.results import Change
from lsp_server.evidence.view import CollectionView, changed
from lsp_server.evidence.vocabulary import MAX_TITLE_LENGTH
from lsp_server.workspace.wording import counted


def gather_flow(view: CollectionView, plan: Plan) -> tuple[Flow, Change]:
    """Makes the subject's flow or updates it, and makes it current."""
    pinner, flows = Pinner(view, at_hand=plan.judgement.snapshot), view.flows
    entries = plan_entries(pinner, plan)
    subject = pinner.prose(plan.subject)
    known = next((flow for flow in flows.all if flow.subject == subject), None)
    if known is None:
        _refuse_damaged_flow(view, plan)
    # The title and the remarks may name what is in a file that was left out.
    is_whole = len(entries) == len(plan)
    title, request = (plan.title, plan.request) if is_whole else (f"Review of {plan.subject}", plan.question)
    flow = known or flows.create(
        pinner.prose(title)[:MAX_TITLE_LENGTH], plan.tags, pinner.prose(request), subject
    )
    notice = first_pin_notice(view.workspace, view.collection)
    outcome = store_entries(view, entries, flow.slug, flow.gathered)
    # Last, since a key without an item means that a person has deleted the item.
    flows.record_gathered(flow, outcome.keys)
    flows.switch(flow)
    if known:
        message = f"Updated {view.flow_named(flow)}, and switched to it: {_in_words(outcome)}."
    else:
        message = (
            f"Gathered {counted(outcome.added, 'pin')} into {view.flow_named(flow)}, and switched to it."
        )
        notice += shared_pins_notice(view)
    return flow, changed(view, message, outcome.uids, [*plan.warnings, *pinner.warnings, *notice])


def _refuse_damaged_flow(view: CollectionView, plan: Plan) -> None:
    """It may be this subject's, and a second flow would leave people's edits behind."""
    broken = {problem.path: problem for problem in view.flows.problems}
    with_pins = {item.flow for item in view.collection.items if item.gathered}
    for flow in (one for one in view.flows.all if not one.subject and one.slug in with_pins):
        path = f"{FOLDER}/{flow.slug}.md"
        if problem := broken.get(path):
            cause = f"{path} may be this subject's flow, and cannot be read. {problem.message}"
            raise ClaimantError(cause, problem.fix, code=ErrorCode.CONFLICT)
        if flow.slug == slug(plan.title, "-"):
            fix = "Restore the file from version control, or delete it to gather anew."
            raise ClaimantError(f"{path} has lost its `subject`.", fix, code=ErrorCode.CONFLICT)


def pin_plan(view: CollectionView, plan: Plan, options: PinOptions) -> Change:
    """What is pinned already on the same lines is not pinned again."""
    pinner = Pinner(view, include_ignored=options.include_ignored, at_hand=plan.judgement.snapshot)
    entries = [
        entry._replace(about=_as_asked(entry.about, options, pinner)) for entry in plan_entries(pinner, plan)
    ]
    notice = first_pin_notice(view.workspace, view.collection)
    outcome = store_entries(view, entries, view.flow_slug, None)
    message = (
        f"Pinned the trace as {counted(outcome.added, 'pin')}."
        if outcome.added
        else "This trace is pinned already."
    )
    return changed(view, message, outcome.uids, [*pinner.warnings, *notice])


def _as_asked(about: Description, options: PinOptions, pinner: Pinner) -> Description:
    return replace(
        about,
        justification=" ".join(filter(None, (pinner.prose(options.why or ""), about.justification))),
        evidence_type=options.type or about.evidence_type,
        relevance=options.relevance or about.relevance,
        tags=joined_tags(options.tags),
        context_note=pinner.prose(options.note or ""),
    )


def _in_words(outcome: Outcome) -> str:
    counts = {
        "added": outcome.added,
        "updated": outcome.updated,
        "removed": outcome.removed,
        "kept as you left them": outcome.kept,
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "nothing has changed"
