"""Ruff marks the telling part of an expression or a statement, where Bandit mostly marks all of it."""

import ast
from fnmatch import fnmatchcase

from lsp_server.claims.claimants.per_file import per_file
from lsp_server.claims.claimants.reports.bandit_spans import Node, nodes_around, span_of_node
from lsp_server.contracts.spans import Span
from lsp_server.workspace.snapshot import SourceFile

_MARKED_BY_BANDIT: dict[str, tuple[type[Node], ...]] = {
    "ruff:S101": (ast.Assert,),
    "ruff:S10[45678]": (ast.expr, ast.keyword),
    "ruff:S11[02]": (ast.ExceptHandler,),
    "ruff:S4??": (ast.Import, ast.ImportFrom),
    "ruff:S608": (ast.expr,),
    "*": (ast.Call,),
}


def as_bandit_marks(claimant: str, span: Span, source: SourceFile | None) -> Span:
    """The span that Bandit's finding has, once placed, where Ruff's finding of that rule has this one."""
    return _bandits_span(source, claimant, span) if source else span


@per_file
def _bandits_span(source: SourceFile, claimant: str, span: Span) -> Span:
    kinds = next(kinds for pattern, kinds in _MARKED_BY_BANDIT.items() if fnmatchcase(claimant, pattern))
    around = nodes_around(span, source)
    node = next((one for one in around if isinstance(one, kinds)), None)
    if isinstance(node, ast.keyword):
        node = node.value
    elif claimant == "ruff:S105" and len(around) > 1 and isinstance(around[1], ast.Assign):
        node = next((one.slice for one in around[1].targets if isinstance(one, ast.Subscript)), node)
    return span_of_node(node, span.file_path, source) if node else span
