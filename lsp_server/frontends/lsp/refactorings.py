"""The edits that are offered at the cursor. The text alone decides; each is checked when it is chosen."""

import keyword
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lsprotocol import types

from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.prompts import Question
from lsp_server.workspace.text import split_lines

EXTRACT, INLINE, REWRITE = KINDS = ("refactor.extract", "refactor.inline", "refactor.rewrite")


class Refactoring(NamedTuple):
    title: str
    kind: str
    arguments: dict[str, Any]
    questions: list[Question]


def refactorings(document: Document, selection: types.Range) -> Iterator[Refactoring]:
    lines, start = split_lines(document.text), selection.start
    line = lines[start.line] if start.line < len(lines) else ""
    column = document.mapper.column(start)
    found = next(
        (one for one in re.finditer(r"[^\W\d]\w*", line) if one.start() <= column <= one.end()), None
    )
    is_within_word = start == selection.end or (
        found and selection.end.line == start.line and document.mapper.column(selection.end) <= found.end()
    )
    if not is_within_word:
        yield _offer("Extract function…", EXTRACT, "extract_function", {}, "The new function's name")
    elif found and not keyword.iskeyword(name := found[0]):
        at = {"word": name, "column": found.start()}
        yield _offer(f"Rename {name}…", REWRITE, "rename_symbol", at, f"The new name for {name}")
        if line.startswith("(", found.end()) and not line[: found.start()].rstrip().endswith("class"):
            yield _offer(f"Inline every call of {name}", INLINE, "inline_function", at)
        if line[: found.start()].split()[-1:] == ["def"]:
            yield _offer(
                "Add a parameter…", REWRITE, "add_parameter", at, "The parameter, such as n: int = 0"
            )
            yield _offer("Remove a parameter…", REWRITE, "remove_parameter", at, "The parameter's name")
            yield _offer("Change the return type…", REWRITE, "change_return_type", at, "The new return type")


def _offer(title: str, kind: str, operation: str, at: dict[str, Any], question: str = "") -> Refactoring:
    questions = [Question("answer", question)] if question else []
    return Refactoring(f"Claimant: {title}", kind, {"type": operation, **at}, questions)
