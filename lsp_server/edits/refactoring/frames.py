"""Functions that look at who called them, and so notice a frame more or less."""

import ast
from collections.abc import Sequence

from lsp_server.edits.refactoring import checks
from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.edits.refactoring.receivers import callees_of
from lsp_server.edits.refactoring.source import Source, last_name
from lsp_server.engine.api import Func

_SIGNS = ("stacklevel", "_getframe", "currentframe", "stack(")


def refuse_calls_that_count_frames(
    codebase: Codebase, source: Source, nodes: Sequence[ast.AST], *, least_level: int
) -> None:
    """A warning whose `stacklevel` is below `least_level` would still name the same file."""
    for call in (node for node in checks.walk(nodes) if isinstance(node, ast.Call)):
        for callee in (kind.atom for kind in callees_of(codebase, source, call)):
            text = codebase.snapshot.files[callee.unit.path].text if isinstance(callee, Func) else ""
            scope = (
                isinstance(callee, Func)
                and any(map(text.__contains__, _SIGNS))
                and codebase.scope(callee.unit)
            )
            if scope and any(_looks_up(node, least_level) for node in ast.walk(scope.node)):
                reason = f"`{last_name(call)}` looks at the function that calls it"
                raise source.refusal(call, reason, "Leave that call in place.")


def _looks_up(node: ast.AST, least_level: int) -> bool:
    if isinstance(node, ast.keyword) and node.arg == "stacklevel":
        level = getattr(node.value, "value", None)
        return not isinstance(level, int) or level >= least_level
    return checks.reads_frames(node)
