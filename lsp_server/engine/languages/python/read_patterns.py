"""Reads the patterns of a `match` statement."""

from tree_sitter import Node

from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.read_expressions import ExpressionReader

_PUNCTUATION = frozenset("()[]{}")


def read_case_pattern(reader: ExpressionReader, clause: Node) -> syntax.Node:
    nodes = [child for child in clause.children if child.type == "case_pattern"]
    patterns = [_pattern(reader, [node]) for node in nodes]
    if any(child.type == "," for child in clause.children):
        return syntax.SequencePattern(nodes[0].start_byte, nodes[-1].end_byte, patterns)
    return patterns[0]


def _split(nodes: list[Node], separator: str) -> list[list[Node]]:
    groups: list[list[Node]] = [[]]
    for node in nodes:
        if node.type == separator:
            groups.append([])
        elif not node.is_extra and node.type not in _PUNCTUATION:
            groups[-1].append(node)
    return [group for group in groups if group]


def _pattern(reader: ExpressionReader, nodes: list[Node]) -> syntax.Node:
    """`nodes` are one pattern: a single node, or a minus sign and a number."""
    node = nodes[-1]
    start, end = nodes[0].start_byte, node.end_byte
    children = [child for child in node.children if not child.is_extra]
    match node.type:
        case "case_pattern":
            return _pattern(reader, children)
        case "_":
            return syntax.Capture(start, end, None, None)
        case "dotted_name" if len(children) == 1:
            return syntax.Capture(start, end, None, reader.bound_name(children[0]))
        case "dotted_name":
            return _dotted(reader, node)
        case "as_pattern":
            return syntax.Capture(start, end, _pattern(reader, children[:1]), reader.bound_name(children[-1]))
        case "splat_pattern":
            name = None if reader.word(children[1]) == "_" else reader.bound_name(children[1])
            return syntax.Starred(start, end, children[0].type, syntax.Capture(start, end, None, name))
        case "union_pattern":
            return syntax.Alternatives(start, end, [_pattern(reader, one) for one in _split(children, "|")])
        case "list_pattern" | "tuple_pattern":
            patterns = [_pattern(reader, one) for one in _split(children, ",")]
            if node.type == "tuple_pattern" and len(children) == 3:
                return patterns[0]
            return syntax.SequencePattern(start, end, patterns)
        case "dict_pattern":
            return _mapping(reader, node)
        case "class_pattern":
            arguments = [_argument(reader, one[0]) for one in _split(children[1:], ",")]
            return syntax.ClassPattern(start, end, _dotted(reader, children[0]), arguments)
        case "complex_pattern":
            return syntax.Opaque(start, end, "number")
    value = reader.expression(node)
    if len(nodes) > 1 and isinstance(value, syntax.Value) and isinstance(value.value, int | float):
        return syntax.Value(start, end, -value.value)
    return value


def _dotted(reader: ExpressionReader, node: Node) -> syntax.Node:
    first, *rest = [child for child in node.children if child.type == "identifier"]
    name = reader.name(first)
    if not rest:
        return name
    chain = syntax.Chain(name.start, node.end_byte, name, [])
    chain.links += [syntax.Attribute(name.start, word.end_byte, reader.word(word)) for word in rest]
    return chain


def _mapping(reader: ExpressionReader, node: Node) -> syntax.Node:
    mapping = syntax.MappingPattern(node.start_byte, node.end_byte, [], None)
    for entry in _split(node.children, ","):
        sides = [_pattern(reader, side) for side in _split(entry, ":")]
        if isinstance(sides[0], syntax.Starred) and isinstance(sides[0].value, syntax.Capture):
            mapping.rest = sides[0].value.name
        else:
            mapping.entries.append((sides[0], sides[1]))
    return mapping


def _argument(reader: ExpressionReader, node: Node) -> tuple[str, syntax.Node]:
    inner = node.children[0]
    if inner.type == "keyword_pattern":
        keyword, value = _split(inner.children, "=")
        return reader.word(keyword[0]), _pattern(reader, value)
    if inner.type == "as_pattern":  # The grammar reads `a=b as c` as `(a=b) as c`.
        attribute, pattern = _argument(reader, inner.children[0])
        name = reader.bound_name(inner.children[-1])
        return attribute, syntax.Capture(pattern.start, node.end_byte, pattern, name)
    return "", _pattern(reader, [node])
