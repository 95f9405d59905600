"""The workspace's functions and constants that some statements name, found through the imports' text.

A rejection often rests on a check that is written elsewhere, and must lapse when that check changes.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from lsp_server.claims.arbitration.statements import Outline, Statement

Outlines = Callable[[str], Outline | None]

_MOST_HOPS = 3
_CHAIN = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*")
_IMPORTED = re.compile(r"([\w.]+|\*)(?: as (\w+))?")


class Definition(NamedTuple):
    file_path: str
    at: int
    """The index of its first statement."""


def definitions_named(
    statements: Iterable[tuple[str, Statement]], outlines: Outlines, known: Collection[Definition]
) -> list[str]:
    """The text of each, and of those that they name in turn. The statements come with their files."""
    texts, seen, waiting = [], set(known), list(statements)
    given = set(waiting)
    for _ in range(_MOST_HOPS):
        chains = {(path, chain) for path, statement in waiting for chain in _chains(statement)}
        found = {each for path, chain in chains for each in _resolve(path, chain, outlines, _MOST_HOPS)}
        waiting = []
        for definition in found - seen:
            block = _block(definition, outlines)
            if (definition.file_path, block[0]) in given:
                continue
            texts.append("\n".join(" ".join(statement.tokens) for statement in block))
            waiting += [(definition.file_path, statement) for statement in block]
        seen |= found
    return texts


def _code(statement: Statement) -> str:
    """Without its strings, and with each dotted name in one piece."""
    words = " ".join(token for token in statement.tokens if '"' not in token)
    return re.sub(r" ?\. ?(?!import\b| )", ".", words)


def _chains(statement: Statement) -> list[str]:
    return _CHAIN.findall(_code(statement))


def _resolve(path: str, chain: str, outlines: Outlines, hops: int) -> Iterator[Definition]:
    outline = outlines(path)
    if outline is None:
        return
    first, *rest = chain.split(".")
    statements = outline.statements
    indexes = sorted({index for name in (first, *rest[:1], "*") for index in outline.may_bind.get(name, ())})
    is_class = first in ("self", "cls") or any(
        statements[at].tokens[:2] == ("class", first) for at in indexes
    )
    for index in indexes:
        statement = statements[index]
        is_method = statement.parent is not None and statements[statement.parent].tokens[0] == "class"
        if is_class:
            is_meant = is_method and rest[:1] == [_defined_by(statement)]
        else:
            is_meant = statement.parent is None and _defined_by(statement) == first
        if is_meant:
            yield Definition(path, index)
        elif hops and statement.tokens[0] in ("import", "from"):
            for target in _imported_as(statement, first):
                yield from _in_module(path, ".".join([target, *rest]), outlines, hops - 1)


def _defined_by(statement: Statement) -> str | None:
    tokens = statement.tokens[statement.tokens[0] == "async" :]
    if len(tokens) < 3:
        return None
    return tokens[1] if tokens[0] == "def" else tokens[0] if tokens[1] in ("=", ":") else None


def _imported_as(statement: Statement, name: str) -> Iterator[str]:
    """The dotted names that an import may bind to this name."""
    tokens = statement.tokens
    if "import" not in tokens:
        return
    cut = tokens.index("import")
    module = "".join(tokens[1:cut])
    prefix = module if module.endswith(".") or not module else f"{module}."
    for imported, alias in _IMPORTED.findall(_code(statement._replace(tokens=tokens[cut + 1 :]))):
        if alias == name:
            yield prefix + imported
        elif not alias and imported.partition(".")[0] in (name, "*"):
            yield prefix + name


def _in_module(importer: str, dotted: str, outlines: Outlines, hops: int) -> Iterator[Definition]:
    """Any folder above the importer may be a source root, and the nearest counts."""
    parts = dotted.lstrip(".").split(".")
    folders = posixpath.dirname(importer).split("/")
    roots = [folders[:depth] for depth in range(len(folders), -1, -1)]
    level = len(dotted) - len(dotted.lstrip("."))
    for root in roots[level - 1 : level] if level else [*roots, ["src"]]:
        for cut in range(len(parts) - 1, -1 if level else 0, -1):
            module = posixpath.join("", *root, *parts[:cut])
            for file in (f"{module}.py", posixpath.join(module, "__init__.py")):
                if outlines(file):
                    yield from _resolve(file, ".".join(parts[cut:]), outlines, hops)
                    return


def _block(definition: Definition, outlines: Outlines) -> list[Statement]:
    outline = outlines(definition.file_path)
    statements = outline.statements if outline else []
    end = definition.at + 1
    while (
        end < len(statements) and (parent := statements[end].parent) is not None and parent >= definition.at
    ):
        end += 1
    # A docstring says nothing about what the code does.
    return [statement for statement in statements[definition.at : end] if statement.tokens != ('"',)]
