"""Answering a request for code actions: real fixes first, and the rest in the order of their use."""

from collections.abc import Iterator

from lsprotocol import types

from lsp_server.frontends.lsp.code_actions import claims, evidence, refactorings
from lsp_server.frontends.lsp.code_actions.context import FIX, PIN, REFACTOR, SOURCE, ActionContext, Offer
from lsp_server.frontends.lsp.code_actions.menu import shortened
from lsp_server.frontends.lsp.code_actions.quick_fixes import quick_fixes
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.prompts import COMMAND_PREFIX
from lsp_server.frontends.lsp.reading import catch_up

KINDS = (FIX, PIN, REFACTOR, SOURCE, *refactorings.KINDS)


async def code_actions(
    folder: Folder, document: Document, params: types.CodeActionParams
) -> list[types.CodeAction]:
    context, feed = ActionContext(folder, document, params), folder.claims
    if not context.is_automatic:
        # Trying a quick fix, and finding out what a name stands for, need the engine to be free.
        await catch_up(folder, document, lambda: folder.own_files.task.idle and feed.judging.idle)
    view, here = feed.view, claims.claims_here(context)
    offers = [*_answers(context), *evidence.file_fixes(context)]
    if view:
        fixes = await quick_fixes(folder, view, context.name, here) if context.wants(FIX) else []
        offers[:0] = [Offer(fix, is_primary=True) for fix in fixes]
        offers += claims.on_claims(context, view, here)
    offers += evidence.on_lines(context)
    if not context.is_automatic and context.wants(REFACTOR) and (current := feed.view_of(context.name)):
        sinks = await folder.sinks.on_line(current, context.name, params.range.start.line + 1)
        offers += claims.on_sinks(context, sinks, here)
    if context.is_selection_meant and context.name.endswith(".py"):
        offers += await refactorings.on_code(context)
    offers += _on_workspace(context)
    return shortened(context, [offer for offer in offers if context.wants(offer.action.kind)])


def _answers(context: ActionContext) -> Iterator[Offer]:
    if choice := context.project.server.open_choice:
        for label, arguments in choice.arguments.items():
            command = types.Command(label, COMMAND_PREFIX + choice.operation, arguments=[arguments])
            yield Offer(types.CodeAction(label, FIX, command=command), is_primary=True)


def _on_workspace(context: ActionContext) -> Iterator[Offer]:
    # No root, since a file outside the editor's folders has no evidence to assemble.
    shown = {"uri": context.document.uri, "keep_options": True, "root": None}
    yield context.offer("Assemble the bundle", SOURCE, "flow.assemble", shown | {"reveal": True})
    if context.client.hears_notifications:
        yield context.offer("Copy the assembled prompt", SOURCE, "flow.assemble", shown | {"clipboard": True})
    if context.name:
        yield context.offer("Review this file with a model", SOURCE, "review", {"paths": [context.name]})
