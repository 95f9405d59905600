"""Parses what is inside one tag. The grammar is Jinja's, with Django's `filter:argument` and `list.0`."""

import re
from typing import NamedTuple

from lsp_server.engine.ir import Op
from lsp_server.engine.languages.jinja.variables import Variables, library
from lsp_server.engine.languages.python import literals, syntax
from lsp_server.engine.languages.python.syntax import Node

_TOKEN = re.compile(
    r"""(?P<string>[ubr]?(?:'(?>[^'\\]|\\.)*+'|"(?>[^"\\]|\\.)*+"))
      |(?P<number>(?<=\.)\d+\b|\d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?\b)|(?P<name>\w+)
      |(?P<mark>\*\*|//|[=!<>]=|\S)""",
    re.DOTALL | re.VERBOSE,
)
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "none": None, "None": None}
_KEYWORDS = frozenset(("and", "or", "not", "in", "is", "if", "else", "for", "as"))
_COMPARISONS = frozenset(("==", "!=", "<", "<=", ">", ">=", "in"))
_ARITHMETIC = (("+", "-"), ("~",), ("*", "/", "//", "%"), ("**",))  # Loosest first.
_CLOSING = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


class Parser:
    """Its methods raise SyntaxError where the tag is not as they expect."""

    def __init__(self, text: str, start: int, end: int, variables: Variables) -> None:
        found = _TOKEN.finditer(text, start, end)
        self.tokens = [Token(token.lastgroup or "", token[0], *token.span()) for token in found]
        self._stop = Token("end", "", end, end)
        self._position = 0
        self._brackets = 0
        self._variables = variables

    def peek(self, ahead: int = 0) -> Token:
        position = self._position + ahead
        return self.tokens[position] if position < len(self.tokens) else self._stop

    def take(self) -> Token:
        if self.is_done:
            raise SyntaxError
        self._position += 1
        return self.tokens[self._position - 1]

    def accept(self, *words: str) -> bool:
        """Moves past these words, if they come next."""
        if any(self.peek(ahead).text != word for ahead, word in enumerate(words)):
            return False
        self._position += len(words)
        return True

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise SyntaxError

    def name(self) -> Token:
        if self.peek().kind != "name":
            raise SyntaxError
        return self.take()

    @property
    def is_done(self) -> bool:
        return self._position >= len(self.tokens)

    @property
    def end(self) -> int:
        """Of the last token taken."""
        return self.tokens[self._position - 1].end

    def whole(self) -> Node:
        """The rest of the tag. What is beyond the grammar is some value made from the variables in it."""
        first = self._position
        try:
            value = self.expressions()
            if self.is_done:
                return value
        except SyntaxError:
            pass
        self._position = len(self.tokens)
        tokens = self.tokens[first:]
        operands = [
            self._variables.read(token.text, token.start, token.end)
            for before, token in zip([self._stop, *tokens], tokens, strict=False)
            if token.kind == "name" and token.text not in _KEYWORDS and before.text not in (".", "|")
        ]
        return syntax.Operation(
            tokens[0].start if tokens else self._stop.start, self._stop.end, Op.UNKNOWN, operands
        )

    def expressions(self) -> Node:
        start = self.peek().start
        values = [self.expression()]
        while self.accept(",") and not self.is_done:
            values.append(self.expression())
        return values[0] if len(values) == 1 else syntax.Display(start, self.end, "tuple", values)

    def expression(self) -> Node:
        start = self.peek().start
        value = self.logical()
        arms = []
        while self.accept("if"):
            arms.append((self.logical(), value))
            value = self.logical() if self.accept("else") else syntax.Value(start, self.end, "")
        return syntax.Conditional(start, self.end, arms, value) if arms else value

    def logical(self, operator: str = "or") -> Node:
        start = self.peek().start
        operands: list[Node] = []
        while not operands or self.accept(operator):
            operands.append(self.logical("and") if operator == "or" else self._negation())
        return operands[0] if len(operands) == 1 else syntax.Logical(start, self.end, operator, operands)

    def _negation(self) -> Node:
        start = self.peek().start
        if self.accept("not"):
            operand = self._negation()
            return syntax.Unary(start, self.end, "not", operand)
        operands, operators = [self._arithmetic(0)], []
        while (negated := self.accept("not", "in")) or self.peek().text in _COMPARISONS:
            operators.append("not in" if negated else self.take().text)
            operands.append(self._arithmetic(0))
        return syntax.Comparison(start, self.end, operands, operators) if operators else operands[0]

    def _arithmetic(self, level: int) -> Node:
        if level == len(_ARITHMETIC):
            return self.filtered()
        start = self.peek().start
        first = self._arithmetic(level + 1)
        links: list[syntax.Binary] = []
        while self.peek().text in _ARITHMETIC[level]:
            operator, right = self.take().text, self._arithmetic(level + 1)
            links.append(syntax.Binary(start, self.end, operator, right))
        if not links:
            return first
        if links[0].operator == "~":
            return syntax.Interpolated(start, self.end, [first, *(link.right for link in links)])
        return syntax.Chain(start, self.end, first, [*links])

    def filtered(self) -> Node:
        start = self.peek().start
        if self.peek().text in ("-", "+"):
            operator, operand = self.take().text, self._postfix()
            value: Node = syntax.Unary(start, self.end, operator, operand)
        else:
            value = self._postfix()
        while self.peek().text in ("|", "is"):
            value = self._filter(value, start) if self.take().text == "|" else self._test(value, start)
        return value

    def _filter(self, value: Node, start: int) -> Node:
        name = self.name()
        arguments: list[Node] = []
        labels: list[str] = []
        if self.peek().text == "(":
            arguments, labels = self.arguments()
        elif not self._brackets and self.accept(":"):
            sign = self.accept("-")
            argument = self._postfix()
            arguments, labels = [syntax.Unary(name.end, self.end, "-", argument) if sign else argument], [""]
        function = library("filters", name.text, name.start, name.end)
        return syntax.Operation(start, self.end, Op.CALL, [function, value, *arguments], labels=("", *labels))

    def _test(self, value: Node, start: int) -> Node:
        negated = self.accept("not")
        name = self.name()
        if name.text in _CONSTANTS:
            constant = syntax.Value(name.start, name.end, _CONSTANTS[name.text])
            return syntax.Comparison(start, self.end, [value, constant], ["is not" if negated else "is"])
        arguments: list[Node] = []
        labels: list[str] = []
        if self.peek().text == "(":
            arguments, labels = self.arguments()
        elif self.peek().kind in ("name", "string", "number") and self.peek().text not in _KEYWORDS:
            arguments, labels = [self._postfix()], [""]
        function = library("tests", name.text, name.start, name.end)
        call = syntax.Operation(start, self.end, Op.CALL, [function, value, *arguments], labels=("", *labels))
        return syntax.Unary(start, self.end, "not", call) if negated else call

    def arguments(self) -> tuple[list[Node], list[str]]:
        values, labels = [], []
        self._open("(")
        while not self._closes(")"):
            labels.append(self.take().text if self.peek().text in ("*", "**") else self.keyword())
            values.append(self.expression())
            self._separator(")")
        return values, labels

    def keyword(self) -> str:
        """The name in `name=`, if that comes next."""
        if self.peek().kind != "name" or self.peek(1).text != "=":
            return ""
        self._position += 2
        return self.peek(-2).text

    def _open(self, bracket: str) -> None:
        self.expect(bracket)
        self._brackets += 1

    def _closes(self, bracket: str) -> bool:
        closes = self.accept(bracket)
        self._brackets -= closes
        return closes

    def _separator(self, bracket: str) -> None:
        if self.peek().text != bracket:
            self.expect(",")

    def _postfix(self) -> Node:
        start = self.peek().start
        chain = syntax.Chain(start, start, self._primary(), [])
        while self.peek().text in (".", "(", "["):
            if self.peek().text == "(":
                values, labels = self.arguments()
                chain.links.append(syntax.Call(start, self.end, values, tuple(labels)))
            elif self.peek().text == "[":
                key = self._key()
                chain.links.append(syntax.Subscript(start, self.end, key))
            elif self.take() and self.peek().kind == "number":
                index = self._primary()
                chain.links.append(syntax.Subscript(start, self.end, index))
            else:
                name = self.name()
                chain.links.append(syntax.Attribute(start, name.end, name.text))
        chain.end = self.end
        return chain if chain.links else chain.first

    def _key(self) -> Node:
        self._open("[")
        start = self.peek().start
        bounds: list[Node | None] = [None]
        while not self._closes("]"):
            if self.accept(":") and len(bounds) < 3:
                bounds.append(None)
            else:
                bounds[-1] = self.expressions()
        if len(bounds) == 1 and bounds[0]:
            return bounds[0]
        return syntax.Slice(start, self.end, [*bounds, None, None][:3])

    def _primary(self) -> Node:
        if self.peek().text in _CLOSING:
            return self._display()
        kind, text, start, end = self.take()
        if kind == "number":
            return literals.number(start, end, text)
        if kind == "string":
            prefix = text[0] * text[0].isalpha()
            return literals.string(start, end, literals.unescape(text[len(prefix) + 1 : -1], prefix))
        if kind != "name" or text in _KEYWORDS:
            raise SyntaxError
        if text in _CONSTANTS:
            return syntax.Value(start, end, _CONSTANTS[text])
        if self._variables.local(text):
            return self._variables.read(text, start, end)
        return self._free(text, start, end)

    def _free(self, name: str, start: int, end: int) -> Node:
        is_member = self.peek().text == "." and self.peek(2).text == "("
        if not is_member and self.peek().text != "(":
            return self._variables.read(name, start, end)
        macro = self._variables.macro(name, self.peek(1).text if is_member else None, start, end)
        if macro is None:
            return (
                self._variables.read(name, start, end) if is_member else library("globals", name, start, end)
            )
        self._position += 2 * is_member
        values, labels = self.arguments()
        return syntax.Operation(start, self.end, Op.CALL, [*macro, *values], labels=("", *labels))

    def _display(self) -> Node:
        _, bracket, start, _ = self.peek()
        self._open(bracket)
        elements = []
        while not self._closes(_CLOSING[bracket]):
            elements.append(self.expression())
            if bracket == "{":
                self.expect(":")
                elements.append(self.expression())
            self._separator(_CLOSING[bracket])
        if bracket == "(" and len(elements) == 1 and self.peek(-2).text != ",":
            return elements[0]
        return syntax.Display(start, self.end, {"(": "tuple", "[": "list", "{": "dict"}[bracket], elements)
