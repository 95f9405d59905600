"""Uses that are text and not code: strings, doctests, templates, stubs and settings."""

import ast
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from lsp_server.edits.refactoring.change import Caveat, Change
from lsp_server.edits.refactoring.codebase import Codebase, Symbol, caveat_at
from lsp_server.edits.refactoring.source import Source, is_docstring, last_name, word
from lsp_server.edits.refactoring.uses import Uses, is_in_all
from lsp_server.workspace.snapshot import kind_of

MentionKind = Literal["export", "annotation", "lookup", "blind_lookup", "example", "text"]
"""lookup: `getattr` or a dotted path that is known to reach it. blind_lookup: the same on an object of an
unknown class. text: any other string with the word."""

Holds = Callable[[Source, ast.expr], bool | None]

DOCUMENTS = (".md", ".rst", ".txt")
"""The kinds of file that doctest and pytest take examples from."""

_LOOKUPS = ("getattr", "setattr", "hasattr", "delattr", "object", "spy")
_PATCHERS = ("patch", "setattr", "delattr", "object", "spy")
_GETTERS = ("attrgetter", "methodcaller")
_PATH = re.compile(r"\w+(?:[.:]\w+)+")
_EXAMPLE = re.compile(r"\s*(?:>>>|\.\.\.) ")
_TYPE_MAKERS = ("TypeVar", "ParamSpec", "TypeVarTuple", "NewType")
_TYPE_CALLS = ("cast", "TypeVar", "ForwardRef")


class Mention(NamedTuple):
    kind: MentionKind
    source: Source
    node: ast.Constant
    offset: int

    def caveat(self, text: str) -> Caveat:
        return Caveat(self.source.path, self.source.line_at(self.offset), text)


def find_mentions(codebase: Codebase, symbol: Symbol, uses: Uses, holds: Holds) -> list[Mention]:
    """Prose in docstrings is no use, and is left out."""
    name, pattern = symbol.name, word(symbol.name)
    is_local = symbol.scope.parent is not None and not symbol.scope.is_class
    found = []
    for source in [symbol.source] if is_local else codebase.mentioning(name, Change()):
        for node in source.index.strings:
            if not pattern.search(str(node.value)) or (
                is_local and symbol.scope.node not in source.ancestors(node)
            ):
                continue
            parent = source.index.parent[node]
            offsets = [
                one.start() for one in pattern.finditer(source.text, source.start(node), source.end(node))
            ]
            if is_docstring(parent):
                offsets = [one for one in offsets if _is_in_example(source, node, one)]
                found += [Mention("example", source, node, offset) for offset in offsets]
            elif isinstance(parent, ast.JoinedStr) or not offsets:
                found.append(Mention("text", source, node, source.start(node)))
            elif kind := _kind(codebase, symbol, uses, holds, source, node):
                found += [Mention(kind, source, node, offset) for offset in offsets]
    return found


def is_patch(source: Source, node: ast.Constant, name: str) -> bool:
    """Whether a string tells a call to replace an attribute of that name."""
    call = source.index.parent[node]
    return (
        isinstance(call, ast.Call)
        and last_name(call) in _PATCHERS
        and node in call.args[:2]
        and str(node.value).rpartition(".")[2] == name
    )


def _is_in_example(source: Source, docstring: ast.Constant, offset: int) -> bool:
    """An example runs from its prompt to the next blank line."""
    paragraph = re.split(r"\n\s*\n", source.text[source.start(docstring) : offset])[-1]
    return ">>> " in paragraph


def is_example_code(mention: Mention) -> bool:
    return bool(_EXAMPLE.match(mention.source.line(mention.source.line_at(mention.offset))))


def _kind(
    codebase: Codebase, symbol: Symbol, uses: Uses, holds: Holds, source: Source, node: ast.Constant
) -> MentionKind | None:
    name, text, parent = symbol.name, str(node.value), source.index.parent[node]
    is_visible = Symbol(source, source.index.scope[node].owner(name), name) in uses.symbols
    if text == name and is_in_all(source, node):
        return "export" if is_visible else None
    if (
        text == name
        and isinstance(parent, ast.Call)
        and last_name(parent) in _TYPE_MAKERS
        and node in parent.args[:1]
    ):
        return "export" if is_visible else None
    if text == name and isinstance(parent, ast.Call) and last_name(parent) in _LOOKUPS:
        if node not in parent.args[1:2]:
            return "text"
        verdict = holds(source, parent.args[0])
        return "blind_lookup" if verdict is None else "lookup" if verdict else None
    if name in text.split(".") and isinstance(parent, ast.Call) and last_name(parent) in _GETTERS:
        return "blind_lookup"
    if _is_annotation(source, node):
        chains = re.findall(rf"(?<![\w.])(?:\w+\.)*{re.escape(name)}(?!\w)", text)
        own = codebase.meaning(symbol.source, symbol.bindings[0], name)
        verdicts = {
            is_visible if chain == name else bool(own) and codebase.meaning(source, node, chain) == own
            for chain in chains
        }
        return "annotation" if verdicts == {True} else "text" if True in verdicts else None
    if _PATH.fullmatch(text) and _path_reaches(codebase, symbol, source, text):
        return "lookup"
    return "text"


def _is_annotation(source: Source, node: ast.AST) -> bool:
    for outer in source.ancestors(node):
        if isinstance(outer, ast.Subscript) and last_name(outer.value) in ("Literal", "Annotated"):
            return False
        if isinstance(outer, ast.Call):
            is_first = node in outer.args[:1]
            return last_name(outer) in _TYPE_CALLS and is_first == (last_name(outer) != "TypeVar")
        if node is getattr(outer, "annotation", None) or node is getattr(outer, "returns", None):
            return True
        node = outer
    return False


def _path_reaches(codebase: Codebase, symbol: Symbol, source: Source, path: str) -> bool:
    first, *rest = re.split("[.:]", path)
    if [first, *rest].count(symbol.name) != 1 or first == symbol.name:
        return False
    resolver = codebase.resolver
    start = resolver.imported("", first) or resolver.imported(source.path, first)
    meaning = resolver.members(start, *rest[: rest.index(symbol.name) + 1])
    own = codebase.resolver.defined(codebase.unit(symbol.source, symbol.scope), symbol.name)
    return bool(meaning) and meaning == own


def examples_in(document: str) -> str:
    """Its doctests' code, with every other line left blank."""
    return "\n".join(line if _EXAMPLE.match(line) else "" for line in document.split("\n"))


def note_other_files(codebase: Codebase, symbol: Symbol, change: Change) -> None:
    """Templates, stubs, entry points, documents' examples and excluded code, none of which is edited."""
    name, path = symbol.name, symbol.source.path
    pattern, module = word(name), codebase.resolver.module_name(path).rpartition(".")[2]
    for other, text in codebase.unread.items():
        if found := pattern.search(text):
            is_use = other == f"{path}i" or re.search(
                rf"\b{re.escape(module)}\b.*\b{re.escape(name)}\b", text
            )
            if other.endswith(DOCUMENTS):
                # An example often imports from the package, and uses the name further down.
                is_use = is_use or word(codebase.resolver.module_name(path).partition(".")[0]).search(text)
            caveat = caveat_at(other, text, found.start(), f"this file names `{name}`, and is not edited")
            (change.breaking if is_use else change.unknowns).append(caveat)
    lookup = re.compile(rf"\{{[{{%][^{{}}]*\.{re.escape(name)}\b")
    for other, file in codebase.snapshot.files.items():
        if kind_of(other) == "python" or name not in file.text:
            continue
        is_template = kind_of(other) == "template"
        if found := (lookup if is_template else pattern).search(file.text):
            caveat = caveat_at(other, file.text, found.end(), f"this file names `{name}`, and is not edited")
            (change.breaking if symbol.scope.is_class == is_template else change.unknowns).append(caveat)
    for other, reason in codebase.snapshot.passed_over.items():
        change.unknowns.append(Caveat(other, 1, f"this file was not read: {reason}"))
