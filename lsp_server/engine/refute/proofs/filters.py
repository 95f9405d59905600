"""Whether the page templates write a filter's result only between tags."""

import re

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.refute.proofs.development import sharing_a_process
from lsp_server.engine.resolve.program import Program, functions_of, has_errors, listed, signature
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.engine.resolve.text_index import mentioning, text_of, unread_file
from lsp_server.workspace.snapshot import kind_of


@remembered()
def is_written_only_as_text(program: Program, unit: Unit) -> bool:
    name, head = unit.short_name, signature(program, unit)
    if head is None or len(head.decorators) != 1 or listed(program, "filter", name) != (unit,):
        return False
    others = [one for one in mentioning(program, name, False) if one != unit.path]
    pages = sharing_a_process(program, others, unit.path)
    if not pages or unread_file(program) or _mentions(program, unit.path, name) != 1:
        return False
    return all(kind_of(page) == "template" and _writes_as_text(program, page, name) for page in pages)


def _writes_as_text(program: Program, page: str, name: str) -> bool:
    count = 0
    for body in functions_of(program, page).values():
        code = body.instructions
        results = {
            index
            for index, one in enumerate(code)
            if one.op is Op.CALL
            and (code[one.args[0]].name, code[one.args[0]].value) == ("template.filters", name)
        }
        users = [one for one in code if not results.isdisjoint(one.args)]
        if any(one.op is not Op.EMIT or one.labels for one in users):
            return False
        count += len(results)
    # A tag such as `{% filter name %}` leaves no call.
    return count == _mentions(program, page, name) and not has_errors(program, page)


def _mentions(program: Program, path: str, name: str) -> int:
    return len(re.findall(rf"\b{re.escape(name)}\b", text_of(program, path)))
