"""The actions on a selection, on the pins at the cursor, and on an evidence file."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from lsprotocol import types

from lsp_server.frontends.lsp.code_actions.context import FIX, PIN, REFACTOR, ActionContext, Offer
from lsp_server.frontends.lsp.own_file_feed import may_be_evidence
from lsp_server.frontends.lsp.prompts import SEVERITY, Question, reason

if TYPE_CHECKING:
    from lsp_server.evidence.editor.pins import Action

_MOST_STRAYS = 5


def file_fixes(context: ActionContext) -> Iterator[Offer]:
    for fixable in context.folder.own_files.diagnostics_on(context.document):
        place = fixable.diagnostic.range
        if context.touches(place.start.line + 1, place.end.line + 1):
            yield from _translated(context, fixable.fixes, FIX, [fixable.diagnostic])


def on_lines(context: ActionContext) -> Iterator[Offer]:
    if context.name and not may_be_evidence(context.document.path):
        yield from _on_selection(context) if context.is_selection_meant else ()
        yield from _on_pins(context)
        yield from _on_strays(context) if context.is_selection_meant else ()


def _on_selection(context: ActionContext) -> Iterator[Offer]:
    title, selection = "Add selection as evidence", context.selection
    pin = selection | {"auto_tag": True}
    if not context.client.prompts:
        yield context.offer(title, PIN, "evidence.draft", pin | {"reveal": True})
        return
    yield context.offer(
        title, PIN, "evidence.add", pin, [reason("Why does this code matter?")], is_primary=True
    )
    questions = [reason("What is wrong with this code?"), SEVERITY]
    yield context.offer("Record a claim on the selection…", REFACTOR, "claims.add", selection, questions)


def _on_pins(context: ActionContext) -> Iterator[Offer]:
    feed = context.folder.pins
    here = [pin for pin in feed.pins_in(context.name) if context.touches(pin.start_line, pin.end_line)]
    entry = feed.view.entries.get(context.document.path)
    for pin in here:
        shown = [one for one in (entry.diagnostics if entry else ()) if one.data == {"evidence_uid": pin.uid}]
        yield from _translated(context, pin.fixes, FIX, shown)
        yield from _translated(context, pin.actions, REFACTOR)
        which, about = f": {pin.name}" * (len(here) > 1), {"id": pin.uid}
        yield context.offer(
            f"Suggest related evidence{which}", REFACTOR, "evidence.suggest", about | {"add": True}
        )
        yield context.offer(
            f"Open the pin's file{which}", REFACTOR, "evidence.context", about | {"reveal": True}
        )


def _on_strays(context: ActionContext) -> Iterator[Offer]:
    feed = context.folder.pins
    in_this_file = [pin for pin in feed.pins_in(context.name) if pin.problem]
    troubled = {pin.uid: pin for pin in (*in_this_file, *feed.view.unplaced)}
    for pin in list(troubled.values())[:_MOST_STRAYS]:
        arguments = context.selection | {"id": pin.uid}
        yield context.offer(f"Move a pin to the selection: {pin.name}", FIX, "evidence.update", arguments)


def _translated(
    context: ActionContext, actions: Sequence["Action"], kind: str, shown: Sequence[types.Diagnostic] = ()
) -> Iterator[Offer]:
    for action in actions:
        if action.ask is None or context.client.prompts:
            prompt, is_reason = action.title.rstrip("…."), action.ask == "why"
            ask = (
                [Question(action.ask, prompt, multiline=is_reason, value=action.value)] if action.ask else []
            )
            yield context.offer(
                action.title, kind, action.operation, action.arguments, ask, shown, is_primary=kind == FIX
            )
