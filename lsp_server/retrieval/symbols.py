"""What retrieval returns: a module, its variables, a class, or a function with all that it nests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from lsp_server.anchors.outline import outline
from lsp_server.engine.api import Op, Program, Unit
from lsp_server.workspace.snapshot import SourceFile

Kind = Literal["module", "class", "function", "variable"]

_ASSIGNMENT = re.compile(r"\s*(\w+)\s*(?::[^=]*)?=(?!=)")


@dataclass(frozen=True, slots=True)
class Symbol:
    unit: Unit
    kind: Kind
    start_line: int
    end_line: int
    """A module or a class ends before its first definition, since those are symbols of their own."""
    text: str
    """Every line that is its own, for searching."""
    extents: tuple[tuple[int, int], ...]
    """The whole of each definition of the name: overloads and a property's setter are one symbol."""


def symbols_in(path: str, file: SourceFile) -> list[Symbol]:
    """Each comes after the one that holds it."""
    lines = file.lines
    kinds: dict[str, Kind] = {"": "module"}
    extents = {"": [(1, max(len(lines), 1))]}
    owners = [""] * len(lines)
    for found in outline("source.py", lines):
        if kinds.get(found.name.rpartition(".")[0], "function") == "function":
            continue
        is_class = lines[found.header_line - 1].lstrip().startswith("class")
        kinds.setdefault(found.name, "class" if is_class else "function")
        extents.setdefault(found.name, []).append((found.first_line, found.last_line))
        owners[found.first_line - 1 : found.last_line] = [found.name] * (
            found.last_line - found.first_line + 1
        )
    own: dict[str, list[str]] = {name: [] for name in kinds}
    for owner, line in zip(owners, lines, strict=True):
        own[owner].append(line)

    def head(name: str) -> tuple[int, int]:
        first, last = max(reversed(extents[name]), key=lambda extent: extent[1] - extent[0])
        end = next((line - 1 for line in range(first, last + 1) if owners[line - 1 : line] != [name]), last)
        while end > first and not lines[end - 1].strip():
            end -= 1
        return first, max(end, first)

    return [
        Symbol(Unit(path, name), kind, *head(name), "\n".join(own[name]).strip(), tuple(extents[name]))
        for name, kind in kinds.items()
    ]


def variables_in(program: Program, path: str, file: SourceFile) -> Iterator[Symbol]:
    """Each name that the module assigns, at its first plain assignment. Its lines are also the module's."""
    module, seen = Unit(path, ""), set()
    body = program.peek(module)
    for index, instruction in enumerate(body.instructions if body else ()):
        name = instruction.name
        if instruction.op is not Op.BIND or name in seen or program.peek(Unit(path, name)):
            continue
        first = program.span(module, index).start_line
        assigned = _ASSIGNMENT.match("".join(file.lines[first - 1 : first]))
        if assigned and assigned[1] == name and not name.startswith("__"):
            seen.add(name)
            last = max(first, program.span(module, instruction.args[0]).end_line)
            # The value's own place leaves out brackets that only group it.
            if (
                assigned.string.rstrip().endswith("= (")
                and "".join(file.lines[last : last + 1]).strip() == ")"
            ):
                last += 1
            text = "\n".join(file.lines[first - 1 : last])
            yield Symbol(Unit(path, name), "variable", first, last, text, ((first, last),))
