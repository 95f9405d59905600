"""Names a place in a file in a way that survives reformatting and edits elsewhere."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from tree_sitter import Node

from lsp_server.contracts.spans import Span
from lsp_server.engine.facts import Subject
from lsp_server.engine.languages.python.parsing import field, parse
from lsp_server.workspace.text import line_starts, with_newlines

_DEFINITIONS = ("function_definition", "class_definition")
_CLOSERS = frozenset(")]}")


class Subjects:
    """Parses once; each symbol that is asked about is then tokenised once."""

    def __init__(self, text: str) -> None:
        self._text = with_newlines(text)
        self._line_starts = line_starts(self._text)
        self._root = parse(self._text).root
        self._symbols: dict[str, _Tokens] = {}
        self._members: dict[int, dict[str, list[Node]]] = {}

    def at(self, span: Span) -> Subject:
        """A span that cuts through tokens is widened to hold them whole."""
        start = self._offset(span.start_line, span.start_col)
        end = max(start, self._offset(span.end_line, span.end_col))
        if marked := self._text[start:end].strip():
            start = self._text.index(marked, start)
            end = start + len(marked)
        names = []
        bodies = [self._root]
        while found := self._definition_around(bodies, start, end):
            names.append(found[0])
            bodies = [field(twin, "body") for body in bodies for twin in self._in(body).get(found[0], ())]
        symbol = ".".join(names)
        if symbol not in self._symbols:
            self._symbols[symbol] = _Tokens(self._text, bodies)
        text, ordinal = self._symbols[symbol].identify(start, end)
        return Subject(span, symbol, text or " ".join(self._text[start:end].split()), ordinal)

    def statements(self, marked: Iterable[Span], excluded: Iterable[Span]) -> list[Span]:
        """The runs of whole statements in which some `marked` span starts, and no `excluded` one does."""
        others = sorted(self._offset(span.start_line, span.start_col) for span in excluded)

        def is_clear(node: Node) -> bool:
            return bisect_left(others, node.start_byte) == bisect_left(others, node.end_byte)

        runs: list[Span] = []
        reached = 0
        for span in sorted(marked):
            start = self._offset(span.start_line, span.start_col)
            node = self._root.descendant_for_byte_range(start, start) if start >= reached else None
            first = None
            while node and node.parent and is_clear(node):
                first = node if node.parent.type in ("block", "module") else first
                node = node.parent
            if first is None:
                continue
            last, sibling = first, first.next_named_sibling
            while sibling and is_clear(sibling):
                last, sibling = last if sibling.is_extra else sibling, sibling.next_named_sibling
            reached = last.end_byte
            runs.append(Span(span.file_path, *self._position(first.start_byte), *self._position(reached)))
        return runs

    def _position(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def _offset(self, line: int, column: int) -> int:
        if line > len(self._line_starts):
            return len(self._text)
        line = max(line, 1)
        last = self._line_starts[line] - 1 if line < len(self._line_starts) else len(self._text)
        return min(self._line_starts[line - 1] + max(column, 0), last)

    def _definition_around(self, bodies: list[Node], start: int, end: int) -> tuple[str, Node] | None:
        """The definition directly in one of `bodies` whose own body holds the span."""
        for body in bodies:
            if body.start_byte <= start <= body.end_byte or body is self._root:
                node: Node | None = body.descendant_for_byte_range(start, start)
                inner = body
                while node and (child := inner.child_with_descendant(node)) and child != node:
                    inner = child
                    if inner.type in _DEFINITIONS:
                        if field(inner, "body").start_byte <= start and end <= inner.end_byte:
                            return self._name(inner), inner
                        break
        return None

    def _name(self, definition: Node) -> str:
        name = field(definition, "name")
        return self._text[name.start_byte : name.end_byte]

    def _in(self, body: Node) -> dict[str, list[Node]]:
        """The definitions directly in a body. Twins, such as a getter and its setter, share a symbol."""
        if body.id not in self._members:
            members = self._members[body.id] = {}
            pending = body.named_children[::-1]
            while pending:
                node = pending.pop()
                if node.type in _DEFINITIONS:
                    members.setdefault(self._name(node), []).append(node)
                elif node.type != "expression_statement":
                    pending += reversed(node.named_children)
        return self._members[body.id]


class _Tokens:
    """The tokens of one symbol, without those of the definitions in it."""

    def __init__(self, text: str, bodies: list[Node]) -> None:
        self._words: list[str] = []
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._positions: dict[str, list[int]] = {}
        self._quoted: list[bool] = []
        self._node_ends: dict[int, set[int]] = {}
        """For each offset at which an expression starts, where those that start there end."""
        self._matches: dict[tuple[tuple[str, ...], bool], list[int]] = {}
        pending = [(body, False) for body in reversed(bodies)]
        while pending:
            node, quoted = pending.pop()
            kind, start, end = node.type, node.start_byte, node.end_byte
            if node.is_extra or start == end:
                continue
            self._node_ends.setdefault(start, set()).add(end)
            if kind in _DEFINITIONS:
                pending += [(child, False) for child in reversed(node.children) if child.type != "block"]
            elif node.child_count and not _is_one_token(node):
                quoted = quoted or kind == "string"
                pending += [(child, quoted) for child in reversed(node.children)]
            else:
                self._add(text[start:end], start, end, quoted and kind != "string_start")
        for position, word in enumerate(self._words):
            self._positions.setdefault(word, []).append(position)

    def _add(self, word: str, start: int, end: int, quoted: bool) -> None:
        # A formatter adds and removes the comma before a closing bracket.
        if word in _CLOSERS and self._words and self._words[-1] == ",":
            for column in (self._words, self._starts, self._ends, self._quoted):
                column.pop()
        self._quoted.append(quoted and bool(self._ends) and self._ends[-1] == start)
        self._words.append(word)
        self._starts.append(start)
        self._ends.append(end)

    def identify(self, start: int, end: int) -> tuple[str, int]:
        first, after = bisect_right(self._ends, start), bisect_left(self._starts, max(end, start + 1))
        words = self._words[first:after]
        if not words:
            return "", 0
        key = tuple(words), self._is_node(first, len(words))
        if key not in self._matches:
            self._matches[key] = [
                position
                for position in self._positions[words[0]]
                if self._words[position : position + len(words)] == words
                and (not key[1] or self._is_node(position, len(words)))
            ]
        pieces = [words[0]]
        for position in range(first + 1, after):
            before, word = self._words[position - 1], self._words[position]
            is_spaced = before == "," or (_is_wordy(before[-1]) and _is_wordy(word[0]))
            pieces.append(f" {word}" if is_spaced and not self._quoted[position] else word)
        return "".join(pieces), bisect_left(self._matches[key], first)

    def _is_node(self, position: int, length: int) -> bool:
        """Whether these tokens are an expression, as `b.c` is not in `a.b.c`."""
        if position and self._words[position - 1] == ".":
            return False
        return self._ends[position + length - 1] in self._node_ends.get(self._starts[position], ())


def _is_one_token(node: Node) -> bool:
    if node.type == "string":
        return all(child.type != "interpolation" for child in node.children)
    return node.type in ("string_content", "format_specifier")


def _is_wordy(character: str) -> bool:
    return character.isalnum() or character in "_'\""
