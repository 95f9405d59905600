"""Reads tree-sitter's expressions into `syntax`, noting in the current scope each name that they use."""

import unicodedata
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from lsp_server.engine.languages.python import literals, syntax
from lsp_server.engine.languages.python.parsing import field, parts
from lsp_server.engine.languages.python.read_strings import parse_backticks, read_string
from lsp_server.engine.languages.python.scopes import LexicalScope

_BITWISE = ("|", "^", "&")  # Loosest first. The grammar has the last two the wrong way round.
_LINKS = frozenset(("attribute", "call", "subscript", "binary_operator"))
_KEYWORDS = {"true": True, "false": False, "none": None}
_COMPREHENSIONS = {"set_comprehension": "set", "dictionary_comprehension": "dict"}
_DISPLAYS = {"list": "list", "list_pattern": "list", "set": "set"}


class ExpressionReader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.scope = LexicalScope("module")
        self.renamed: dict[str, str] = {}
        """The variables of the comprehensions that are being read."""
        self.comprehensions = 0
        self._alias: Node | None = None

    def expression(self, node: Node) -> syntax.Node:
        return _READERS.get(node.type, ExpressionReader._unknown)(self, node)

    def optional(self, node: Node | None) -> syntax.Node | None:
        return None if node is None else self.expression(node)

    def word(self, node: Node) -> str:
        word = self.text[node.start_byte : node.end_byte]
        return word if word.isascii() else unicodedata.normalize("NFKC", word)

    def name(self, node: Node) -> syntax.Name:
        start, end = node.start_byte, node.end_byte
        name = self.text[start:end]
        if not name.isascii():
            name = self.word(node)
        if self.renamed:
            name = self.renamed.get(name, name)
            if self.scope.kind == "class" and "#" not in name:
                self.scope.wanted_inside.add(name)
                return syntax.Name(start, end, name, skips_class=True)
        self.scope.used.add(name)
        return syntax.Name(start, end, name)

    def bound_name(self, node: Node) -> syntax.Name:
        name = self.name(node)
        self.scope.bind(name.name)
        return name

    def target(self, node: Node) -> syntax.Node:
        target = self.expression(node)
        for name in names_in(target):
            self.scope.bind(name.name)
        return target

    def element(self, node: Node) -> syntax.Node:
        """An expression that may be starred. The grammar binds the star of `*a.b()` to `a` alone."""
        value = _READERS.get(node.type, ExpressionReader._unknown)(self, node)
        start = node.start_byte
        if self.text[start] != "*":
            return value
        splat = node
        while splat.child_count and splat.children[0].child_count:
            splat = splat.children[0]
        if splat != node:
            _move_start(value, start, parts(splat)[0].start_byte)
        return syntax.Starred(start, node.end_byte, "**" if self.text[start + 1] == "*" else "*", value)

    def sequence(self, nodes: list[Node], whole: Node) -> syntax.Node:
        """One expression, or the tuple that commas among the children of `whole` make of `nodes`."""
        comma = whole.child_count > 1 and nodes[-1].next_sibling
        if len(nodes) == 1 and not (comma and comma.type == ","):
            return self.expression(nodes[0])
        end = comma.end_byte if comma and comma.type == "," else nodes[-1].end_byte
        return syntax.Display(nodes[0].start_byte, end, "tuple", [self.element(node) for node in nodes])

    def aliased(self, node: Node) -> tuple[syntax.Node, syntax.Node | None]:
        """Both sides of `value as target`. The grammar binds `as` to the last operand of a conditional."""
        self._alias = None
        value = self.expression(node)
        alias: Node | None = self._alias
        if alias is None:
            return value, None
        if value.end > alias.end_byte - 1:
            value.end = parts(alias)[0].end_byte
        return value, self.target(parts(field(alias, "alias"))[0])

    def annotation(self, node: Node | None) -> syntax.Node | None:
        """Annotations are never evaluated, so they use no variable."""
        if node is None:
            return None
        scope, self.scope = self.scope, LexicalScope("function")
        annotation = self.element(node)
        self.scope = scope
        return annotation

    def arguments(self, node: Node, start: int) -> syntax.Call:
        if node.type == "generator_expression":
            return syntax.Call(start, node.end_byte, [self.expression(node)], ("",))
        values, labels = [], []
        value: syntax.Node
        for child in node.named_children:
            kind = child.type
            if kind == "identifier":
                label, value = "", self.name(child)
            elif child.is_extra:
                continue
            elif kind == "keyword_argument":
                label, value = self.word(field(child, "name")), self.expression(field(child, "value"))
            else:
                label, value = "", self.element(child)
                if isinstance(value, syntax.Starred):
                    label, value = value.stars, value.value
            labels.append(label)
            values.append(value)
        return syntax.Call(start, node.end_byte, values, tuple(labels))

    def builtin_call(self, name: str, node: Node, arguments: list[syntax.Node], *labels: str) -> syntax.Node:
        start, end = node.start_byte, node.end_byte
        call = syntax.Call(start, end, arguments, ("",) * (len(arguments) - len(labels)) + labels)
        return syntax.Chain(start, end, syntax.Name(start, min(end, start + len(name)), name), [call])

    def parameters(self, node: Node | None) -> list[syntax.Parameter]:
        """Read in the enclosing scope, where defaults are evaluated."""
        parameters: list[syntax.Parameter] = []
        starred = False
        for child in parts(node) if node else ():
            kind = child.type
            if kind == "identifier":
                span = child.start_byte, child.end_byte
                parameters.append(
                    syntax.Parameter(*span, self.word(child), "keyword" if starred else "either")
                )
                continue
            if kind == "positional_separator":
                for earlier in parameters:
                    earlier.kind = "positional"
                continue
            if kind == "keyword_separator":
                starred = True
                continue
            parameter = syntax.Parameter(
                child.start_byte, child.end_byte, "", "keyword" if starred else "either"
            )
            name = child
            if kind in ("typed_parameter", "default_parameter", "typed_default_parameter"):
                name = child.children[0]
                parameter.annotation = self.annotation(child.child_by_field_name("type"))
                parameter.default = self.optional(child.child_by_field_name("value"))
            if name.type in ("list_splat_pattern", "dictionary_splat_pattern"):
                parameter.kind = "*" if name.type == "list_splat_pattern" else "**"
                name, starred = parts(name)[0], True
            parameter.name = f".{len(parameters)}" if name.type == "tuple_pattern" else self.word(name)
            parameters.append(parameter)
        return parameters

    def _unknown(self, node: Node) -> syntax.Node:
        return syntax.Opaque(node.start_byte, node.end_byte, "..." if node.type == "ellipsis" else "")

    def _keyword(self, node: Node) -> syntax.Node:
        return syntax.Value(node.start_byte, node.end_byte, _KEYWORDS[node.type])

    def _number(self, node: Node) -> syntax.Node:
        start, end = node.start_byte, node.end_byte
        return literals.number(start, end, self.text[start:end])

    def _string(self, node: Node) -> syntax.Node:
        if self.text[node.start_byte] != "`":
            return read_string(node, self.text, self.expression)
        inner = parse_backticks(node, self.text)
        return self.builtin_call("repr", node, [self.expression(inner) if inner else self._unknown(node)])

    def _inner(self, node: Node) -> syntax.Node:
        node = parts(node)[0]
        while node.type == "parenthesized_expression":
            node = parts(node)[0]
        return self.expression(node)

    def _as_pattern(self, node: Node) -> syntax.Node:
        self._alias = node
        return self._inner(node)

    def _chain(self, node: Node) -> syntax.Node:
        start, end = node.start_byte, node.end_byte
        spine = []
        while (kind := node.type) in _LINKS:
            if kind == "binary_operator" and field(node, "operator").type in _BITWISE:
                break
            children = node.children
            spine.append((kind, node, children[-1]))
            node = children[0]
        first = (
            self._bitwise(node)
            if kind == "binary_operator"
            else _READERS.get(kind, ExpressionReader._unknown)(self, node)
        )
        links: list[syntax.Attribute | syntax.Call | syntax.Subscript | syntax.Binary] = []
        for kind, node, last in reversed(spine):
            if kind == "attribute":
                name = self.text[last.start_byte : (name_end := last.end_byte)]
                links.append(syntax.Attribute(start, name_end, name if name.isascii() else self.word(last)))
            elif kind == "call":
                links.append(self.arguments(last, start))
            elif kind == "subscript":
                links.append(syntax.Subscript(start, last.end_byte, self._key(parts(node)[1:], node)))
            else:
                operator = field(node, "operator").type
                links.append(syntax.Binary(start, last.end_byte, operator, self.expression(last)))
        if isinstance(first, syntax.Chain):  # So `(a.b)()` calls a method, as `a.b()` does.
            links[:0] = first.links
            first = first.first
        return syntax.Chain(start, end, first, links) if links else first

    def _key(self, nodes: list[Node], whole: Node) -> syntax.Node:
        if len(nodes) == 1 and self.text[nodes[0].start_byte] == "*":
            return syntax.Display(nodes[0].start_byte, nodes[0].end_byte, "tuple", [self.element(nodes[0])])
        return self.sequence(nodes, whole)

    def _bitwise(self, node: Node) -> syntax.Node:
        operands: list[tuple[str, Node]] = []
        pending = [("", node)]
        while pending:
            before, node = pending.pop()
            if node.type == "binary_operator" and (operator := field(node, "operator").type) in _BITWISE:
                pending += [(operator, field(node, "right")), (before, field(node, "left"))]
            else:
                operands.append((before, node))
        return self._group(operands, 0)

    def _group(self, operands: list[tuple[str, Node]], level: int) -> syntax.Node:
        if len(operands) == 1:
            return self.expression(operands[0][1])
        groups = [[operands[0]]]
        for operand in operands[1:]:
            if operand[0] == _BITWISE[level]:
                groups.append([])
            groups[-1].append(operand)
        first = self._group(groups[0], level + 1)
        start = operands[0][1].start_byte
        links: list[syntax.Attribute | syntax.Call | syntax.Subscript | syntax.Binary] = [
            syntax.Binary(start, group[-1][1].end_byte, _BITWISE[level], self._group(group, level + 1))
            for group in groups[1:]
        ]
        return syntax.Chain(start, links[-1].end, first, links) if links else first

    def _slice(self, node: Node) -> syntax.Node:
        bounds: list[syntax.Node | None] = [None, None, None]
        position = 0
        for child in node.children:
            if child.type == ":":
                position += 1
            elif not child.is_extra:
                bounds[position] = self.expression(child)
        return syntax.Slice(node.start_byte, node.end_byte, bounds)

    def _unary(self, node: Node) -> syntax.Node:
        operator, operand = node.children[0].type, self.expression(field(node, "argument"))
        if operator == "-" and isinstance(operand, syntax.Value) and isinstance(operand.value, int | float):
            return syntax.Value(node.start_byte, node.end_byte, -operand.value)
        return syntax.Unary(node.start_byte, node.end_byte, operator, operand)

    def _logical(self, node: Node) -> syntax.Node:
        logical = syntax.Logical(node.start_byte, node.end_byte, field(node, "operator").type, [])
        pending = [node]
        while pending:
            node = pending.pop()
            if node.type == "boolean_operator" and field(node, "operator").type == logical.operator:
                pending += [field(node, "right"), field(node, "left")]
            else:
                logical.operands.append(self.expression(node))
        return logical

    def _comparison(self, node: Node) -> syntax.Node:
        operators = [child.type.replace("<>", "!=") for child in node.children_by_field_name("operators")]
        operands = [self.expression(child) for child in parts(node)]
        return syntax.Comparison(node.start_byte, node.end_byte, operands, operators)

    def _conditional(self, node: Node) -> syntax.Node:
        start, end = node.start_byte, node.end_byte
        assigned = None
        arms: list[tuple[syntax.Node, syntax.Node]] = []
        while node.type == "conditional_expression":
            value, test, node = parts(node)
            if not arms and value.type == "named_expression":  # `x := a if b else c` assigns the whole.
                assigned, value = self.bound_name(field(value, "name")), field(value, "value")
            if not arms:
                first = value.start_byte
            arms.append((self.expression(test), self.expression(value)))
        conditional = syntax.Conditional(first, end, arms, self.expression(node))
        return syntax.Walrus(start, end, assigned, conditional) if assigned else conditional

    def _walrus(self, node: Node) -> syntax.Node:
        target = self.bound_name(field(node, "name"))
        return syntax.Walrus(node.start_byte, node.end_byte, target, self.expression(field(node, "value")))

    def _yield(self, node: Node) -> syntax.Node:
        self.scope.is_generator = True
        value = self.optional(next(iter(parts(node)), None))
        delegates = any(child.type == "from" for child in node.children)
        return syntax.Yield(node.start_byte, node.end_byte, value, delegates)

    def _display(self, node: Node) -> syntax.Node:
        kind, children = node.type, parts(node)
        if kind in ("tuple_pattern", "tuple") and len(children) == 1 and not _has_comma(node):
            return self.expression(children[0])
        elements = [self.element(child) for child in children]
        return syntax.Display(node.start_byte, node.end_byte, _DISPLAYS.get(kind, "tuple"), elements)

    def _entry(self, node: Node) -> list[syntax.Node]:
        if node.type != "pair":
            return [self.element(node)]
        return [self.expression(field(node, "key")), self.expression(field(node, "value"))]

    def _dictionary(self, node: Node) -> syntax.Node:
        elements = [element for child in parts(node) for element in self._entry(child)]
        return syntax.Display(node.start_byte, node.end_byte, "dict", elements)

    def _comprehension(self, node: Node) -> syntax.Node:
        result, *rest = parts(node)
        outer = self.renamed
        self.comprehensions += 1
        suffix = f"#{self.comprehensions}"
        clauses: list[syntax.Clause] = []
        for child in rest:
            if child.type == "if_clause":
                clauses[-1].conditions.append(self._inner(child))
                continue
            iterable = self.sequence(parts(child)[1:], child)
            left = field(child, "left")
            names = [name.name.partition("#")[0] for name in names_in(self.annotation(left))]
            self.renamed = self.renamed | {name: name + suffix for name in names}
            clauses.append(syntax.Clause(child.start_byte, child.end_byte, self.target(left), iterable, []))
        results = self._entry(result)
        self.renamed = outer
        kind = _COMPREHENSIONS.get(node.type, "list")
        is_lazy = node.type == "generator_expression"
        return syntax.Comprehension(node.start_byte, node.end_byte, kind, results, clauses, is_lazy)

    def _lambda(self, node: Node) -> syntax.Node:
        start, end = node.start_byte, node.end_byte
        parameters = self.parameters(node.child_by_field_name("parameters"))
        outer, renamed = self.scope, self.renamed
        scope = self.scope = LexicalScope("lambda")
        for parameter in parameters:
            scope.bind(parameter.name)
        self.renamed = {name: new for name, new in renamed.items() if name not in scope.bound}
        body = self.unpacked_parameters(node)
        result = field(node, "body")
        body.append(syntax.Return(result.start_byte, result.end_byte, self.expression(result)))
        self.scope, self.renamed = outer, renamed
        outer.wanted_inside |= scope.wanted()
        return syntax.Definition(start, end, syntax.Name(start, end, "<lambda>"), scope, body, parameters)

    def unpacked_parameters(self, definition: Node) -> list[syntax.Node]:
        """Python 2's `def f((a, b))` as an assignment from the parameter `.0`."""
        node = definition.child_by_field_name("parameters")
        if (
            node is None
            or self.text.find("(", node.start_byte + (definition.type != "lambda"), node.end_byte) < 0
        ):
            return []
        assignments: list[syntax.Node] = []
        for position, child in enumerate(parts(node)):
            name = child.children[0] if child.type == "default_parameter" else child
            if name.type == "tuple_pattern":
                span = name.start_byte, name.end_byte
                assignments.append(
                    syntax.Assign(*span, [self.target(name)], syntax.Name(*span, f".{position}"))
                )
        return assignments

    def _type_operation(self, node: Node) -> syntax.Node:
        """In an annotation the grammar has other names for `a[b]`, `a | b` and `a.b`."""
        start, end = node.start_byte, node.end_byte
        left, right = parts(node)
        link: syntax.Attribute | syntax.Subscript | syntax.Binary
        if node.type == "generic_type":
            link = syntax.Subscript(start, end, self._key(parts(right), right))
        elif node.type == "union_type":
            link = syntax.Binary(start, end, "|", self.expression(right))
        else:
            link = syntax.Attribute(start, end, self.word(right))
        return syntax.Chain(start, end, self.expression(left), [link])


def names_in(target: syntax.Node | None) -> list[syntax.Name]:
    """The variables that assigning to `target` binds."""
    if isinstance(target, syntax.Name):
        return [target]
    if isinstance(target, syntax.Starred):
        return names_in(target.value)
    if isinstance(target, syntax.Display):
        return [name for element in target.elements for name in names_in(element)]
    return []


def _has_comma(node: Node) -> bool:
    return any(child.type == "," for child in node.children)


def _move_start(node: syntax.Node, old: int, new: int) -> None:
    while node.start == old:
        node.start = new
        if isinstance(node, syntax.Chain):
            for link in node.links:
                link.start = max(link.start, new)
            node = node.first
        elif isinstance(node, syntax.Logical | syntax.Comparison):
            node = node.operands[0]
        elif isinstance(node, syntax.Conditional):
            node = node.arms[0][1]


def by_node_type(table: dict[str, Callable[[Any, Node], Any]]) -> dict[str, Callable[[Any, Node], Any]]:
    return {kind: reader for kinds, reader in table.items() for kind in kinds.split()}


_READERS: dict[str, Callable[[ExpressionReader, Node], syntax.Node]] = by_node_type(
    {
        "identifier": ExpressionReader.name,
        "true false none": ExpressionReader._keyword,
        "integer float": ExpressionReader._number,
        "string concatenated_string": ExpressionReader._string,
        "parenthesized_expression parenthesized_list_splat await type": ExpressionReader._inner,
        "list_splat dictionary_splat list_splat_pattern splat_type": ExpressionReader._inner,
        "as_pattern": ExpressionReader._as_pattern,
        "attribute call subscript binary_operator": ExpressionReader._chain,
        "slice": ExpressionReader._slice,
        "unary_operator not_operator": ExpressionReader._unary,
        "boolean_operator": ExpressionReader._logical,
        "comparison_operator": ExpressionReader._comparison,
        "conditional_expression": ExpressionReader._conditional,
        "named_expression": ExpressionReader._walrus,
        "yield": ExpressionReader._yield,
        "list set tuple expression_list list_pattern tuple_pattern pattern_list": ExpressionReader._display,
        "dictionary": ExpressionReader._dictionary,
        "list_comprehension set_comprehension": ExpressionReader._comprehension,
        "dictionary_comprehension generator_expression": ExpressionReader._comprehension,
        "lambda": ExpressionReader._lambda,
        "generic_type union_type member_type": ExpressionReader._type_operation,
    }
)
