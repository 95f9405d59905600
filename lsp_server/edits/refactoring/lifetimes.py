"""Variables whose object cleans up when it is freed, and so notices which function holds it."""

import ast
import re
from collections.abc import Iterable, Iterator

from lsp_server.edits.refactoring.codebase import Codebase
from lsp_server.edits.refactoring.receivers import types_of
from lsp_server.edits.refactoring.source import Source
from lsp_server.engine.api import Class, Lib, Type

_CLOSED_WHEN_FREED = re.compile(r"open|tempfile\.\w+|socket\.socket|zipfile\.ZipFile")


def owners_of_resources(codebase: Codebase, source: Source, nodes: Iterable[ast.AST]) -> Iterator[ast.Name]:
    """The names among `nodes` that are assigned such an object. A `with` ends its own, so it is left out."""
    for node in nodes:
        parent = source.index.parent.get(node)
        if (
            isinstance(node, ast.Name)
            and isinstance(parent, ast.Assign | ast.AnnAssign | ast.NamedExpr)
            and isinstance(parent.value, ast.Call)
            and isinstance(node.ctx, ast.Store)
            and any(_cleans_up(codebase, kind) for kind in types_of(codebase, source, parent.value))
        ):
            yield node


def _cleans_up(codebase: Codebase, kind: Type) -> bool:
    if isinstance(kind.atom, Class):
        return codebase.resolver.definer(kind.atom.unit, "__del__") is not None
    return isinstance(kind.atom, Lib) and bool(_CLOSED_WHEN_FREED.fullmatch(kind.atom.name))
