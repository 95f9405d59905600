"""What the editor asks about a document while it is being read: hovers, lenses, completion, definitions."""

import asyncio
import contextlib
from collections.abc import Callable

from lsprotocol import types

from lsp_server.claims.hover import ClaimHover, describe_sinks
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.folder import Folder
from lsp_server.frontends.lsp.own_file_feed import may_be_evidence
from lsp_server.frontends.lsp.prompts import COMMAND_PREFIX
from lsp_server.frontends.lsp.routes.lenses import route_lenses

_PATIENCE_SECONDS = 1.0


async def hover(folder: Folder, document: Document, params: types.HoverParams) -> types.Hover | None:
    name, line = folder.name_of(document.path), params.position.line + 1
    await catch_up(folder, document)
    view = folder.claims.view_of(name)
    client, parts = folder.project.client, []
    formats = client.capability("textDocument.hover.contentFormat")
    is_plain = isinstance(formats, list) and "markdown" not in formats
    if view:
        marked = [
            one.claim for one in view.companions(name) if one.span.start_line <= line <= one.span.end_line
        ]
        underlined = view.underlined_at(name, params.position) if client.hover_shows_diagnostics else ()
        uri_of = None if is_plain else lambda file: folder.project.uri_of(folder.project.root / file)
        parts.append(ClaimHover(view.judgement, uri_of, underlined).on_line(name, line, marked))
        sinks = await folder.sinks.on_line(view, name, line)
        parts.append(describe_sinks(sinks, view.judgement.inputs.options))
    parts += [pin.hover for pin in folder.pins.pins_in(name) if pin.start_line <= line <= pin.end_line]
    text = "\n\n---\n\n".join(filter(None, parts))
    if not text:
        return None
    return types.Hover(
        types.MarkupContent(types.MarkupKind.PlainText if is_plain else types.MarkupKind.Markdown, text)
    )


async def code_lenses(folder: Folder, document: Document, _: types.CodeLensParams) -> list[types.CodeLens]:
    shown = folder.project.client.lenses
    pins = await _pin_lenses(folder, document) if shown["pinLenses"] else []
    return [*(await route_lenses(folder, document) if shown["routeLenses"] else []), *pins]


async def _pin_lenses(folder: Folder, document: Document) -> list[types.CodeLens]:
    name, pins = folder.name_of(document.path), folder.pins
    await folder.project.server.activity.until(lambda: pins.task.idle and not pins.is_unread)
    return [
        types.CodeLens(
            document.mapper.lines(pin.start_line, pin.start_line),
            types.Command(
                pin.lens,
                f"{COMMAND_PREFIX}evidence.context",
                arguments=[{"id": pin.uid, "root": str(folder.project.root), "reveal": True}],
            ),
        )
        for pin in pins.pins_in(name)
    ]


async def completions(
    folder: Folder, document: Document, params: types.CompletionParams
) -> list[types.CompletionItem]:
    if not may_be_evidence(document.path):
        return []
    line, mapper = params.position.line + 1, document.mapper

    def find() -> list[types.CompletionItem]:
        from lsp_server.evidence.editor.assistance import complete

        column = mapper.column(params.position)
        return [
            types.CompletionItem(
                offer.label,
                kind=types.CompletionItemKind.Value,
                detail=offer.detail or None,
                text_edit=types.TextEdit(
                    types.Range(mapper.position(line, offer.start_column), params.position), offer.label
                ),
            )
            for offer in complete(
                folder.project.session.collection(), document.path, document.text, line, column
            )
        ]

    return await folder.own_files.task.in_thread(find)


async def definitions(
    folder: Folder, document: Document, params: types.DefinitionParams
) -> list[types.Location]:
    if not may_be_evidence(document.path):
        return []
    project, line, column = folder.project, params.position.line + 1, document.mapper.column(params.position)

    def find() -> list[types.Location]:
        from lsp_server.evidence.editor.assistance import definition

        return [
            types.Location(
                project.uri_of(target.path),
                types.Range(types.Position(target.start_line - 1, 0), types.Position(target.end_line, 0)),
            )
            for target in definition(project.session.collection(), document.path, document.text, line, column)
        ]

    return await folder.own_files.task.in_thread(find)


async def catch_up(folder: Folder, document: Document, also: Callable[[], bool] = lambda: True) -> None:
    """Someone who asks just after typing means the new text. An index is too long to wait for."""
    name, claims, pins = folder.name_of(document.path), folder.claims, folder.pins

    def is_current() -> bool:
        claims_are = claims.judging.idle or not claims.depends_on(name) or claims.view_of(name) is not None
        return claims_are and (pins.task.idle or pins.are_current_in(name)) and also()

    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await folder.project.server.activity.until(lambda: claims.indexing or is_current())
