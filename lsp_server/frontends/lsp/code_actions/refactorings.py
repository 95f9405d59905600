"""The traces and edits that are offered on code. Each edit is checked in full only when it is chosen."""

import re
from collections.abc import Iterator
from typing import Any

from lsp_server.contracts.traces import Direction
from lsp_server.frontends.lsp.code_actions.context import REFACTOR, ActionContext, Offer
from lsp_server.frontends.lsp.prompts import Question
from lsp_server.workspace.text import split_lines

EXTRACT, INLINE, REWRITE = KINDS = ("refactor.extract", "refactor.inline", "refactor.rewrite")

_TRACES = {
    Direction.BACK: "Trace where this value comes from",
    Direction.FORWARD: "Trace where this value goes",
}


async def on_code(context: ActionContext) -> list[Offer]:
    traces = [
        context.offer(title, REFACTOR, "trace", context.selection | {"direction": direction.value})
        for direction, title in _TRACES.items()
    ]
    document, start, end = context.document, context.params.range.start, context.params.range.end
    lines, column = split_lines(document.text), document.mapper.column(start)
    words = re.finditer(r"[^\W\d]\w*", lines[start.line] if start.line < len(lines) else "")
    word = next((one for one in words if one.start() <= column <= one.end()), None)
    if word and end.line == start.line and document.mapper.column(end) <= word.end():
        return [*traces, *await _on_name(context, word)]
    if start == end:
        return traces
    extract = ("Extract function…", EXTRACT, "extract_function", "The new function's name")
    return [*traces, *_edit(context, {}, *extract)]


async def _on_name(context: ActionContext, word: re.Match[str]) -> list[Offer]:
    """Only for a name that the workspace defines, which the engine must be free to tell."""
    feed, view = context.folder.claims, context.folder.claims.view_of(context.name)
    if view is None or feed.indexing or not feed.judging.idle or not any(map(context.wants, KINDS)):
        return []
    name, line = word[0], context.params.range.start.line + 1

    def look_up() -> str | None:
        from lsp_server.edits.at_cursor import kind_of_definition

        return kind_of_definition(view.judgement, context.name, line, word.start(), name)

    if not (kind := await feed.judging.in_thread(look_up)):
        return []
    edits = [(f"Rename {name}…", REWRITE, "rename_symbol", f"The new name for {name}")]
    if kind == "function":
        edits.append((f"Inline every call of {name}", INLINE, "inline_function", ""))
    if word.string[: word.start()].split()[-1:] == ["def"]:
        edits += [
            ("Add a parameter…", REWRITE, "add_parameter", "The parameter, such as n: int = 0"),
            ("Remove a parameter…", REWRITE, "remove_parameter", "The parameter's name"),
            ("Change the return type…", REWRITE, "change_return_type", "The new return type"),
        ]
    at = {"word": name, "column": word.start()}
    return [offer for edit in edits for offer in _edit(context, at, *edit)]


def _edit(
    context: ActionContext, at: dict[str, Any], title: str, kind: str, edit: str, question: str
) -> Iterator[Offer]:
    if context.client.prompts or not question:
        ask = [Question("answer", question)] if question else []
        yield context.offer(
            f"Claimant: {title}", kind, "refactor", context.selection | at | {"type": edit}, ask
        )
