"""Reads a template's tags into the statements that Python would need to do the same."""

from collections.abc import Callable
from dataclasses import dataclass, field

from lsp_server.engine.ir import Op
from lsp_server.engine.languages.jinja.expressions import Parser, Token
from lsp_server.engine.languages.jinja.tags import Tag, find_tags
from lsp_server.engine.languages.jinja.variables import GIVEN, Variables, library
from lsp_server.engine.languages.markup import Markup
from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.scopes import LexicalScope
from lsp_server.engine.languages.python.syntax import Node

_WRITING_STATEMENTS = {"url", "static", "trans", "translate", "firstof", "cycle", "raw", "print", "module"}
_DEEPEST = 60
_ESCAPING_OFF = ("off", "false", "False", "None", "none")


@dataclass
class _Open:
    """A tag that waits for its end tag."""

    word: str
    body: list[Node]
    escaping: str
    frames: list[dict[str, str]]
    """The scopes to go back to."""
    node: Node | None = None
    preamble: list[Node] | None = None
    """If it opens a scope, the statements that run first in it."""
    block: str = ""
    filters: list[str] = field(default_factory=list)
    writes: bool = True


class Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        tags = list(find_tags(text))
        self._markup = Markup(text, [(tag.start, tag.end, _writes(tag)) for tag in tags])
        self._words = {tag.word for tag in tags if tag.kind == "statement"}
        macros = {self._first_word(tag) for tag in tags if tag.word == "macro"}
        self._variables = Variables(macros)
        self.body: list[Node] = []
        self.macros: dict[str, syntax.Definition] = {}
        self.pages: list[str] = []
        """Those that it names with a literal."""
        self.errors: list[tuple[int, str]] = []
        self._open = [_Open("", self.body, "default", [], preamble=self.body)]
        self._parents: list[tuple[Tag, Node]] = []
        self._replaced_blocks: dict[str, bool] = {}
        for tag in tags:
            if tag.kind != "comment":
                self._read(tag)
        del self._open[1:]
        self._variables.frames = self._variables.frames[:1]
        self._render_parents()
        for name in sorted(macros - self.macros.keys()):
            self.macros[name] = _macro(0, 0, name, [])

    def _first_word(self, tag: Tag) -> str:
        return Parser(self._text, tag.inner_start, tag.inner_end, Variables(set())).peek().text

    def _read(self, tag: Tag) -> None:
        parser = Parser(self._text, tag.inner_start, tag.inner_end, self._variables)
        try:
            if tag.kind == "output":
                self._output(tag, parser)
            elif tag.word.startswith("end"):
                self._close(tag.word[3:])
            else:
                _STATEMENTS.get(tag.word, Reader._other)(self, tag, parser)
        except (SyntaxError, RecursionError):
            self.errors.append((tag.start, f"`{tag.word or '{{'}` could not be read"))
            if tag.kind == "statement" and f"end{tag.word}" in self._words and len(self._open) <= _DEEPEST:
                self._begin(tag)

    def _add(self, statement: Node) -> None:
        self._open[-1].body.append(statement)

    def _begin(self, tag: Tag, body: list[Node] | None = None, node: Node | None = None) -> _Open:
        if len(self._open) > _DEEPEST:
            raise RecursionError
        outer = self._open[-1]
        opened = _Open(
            tag.word, outer.body if body is None else body, outer.escaping, self._variables.frames, node
        )
        opened.block, opened.filters, opened.writes = outer.block, outer.filters, outer.writes
        self._open.append(opened)
        return opened

    def _begin_scope(self, tag: Tag, body: list[Node] | None = None, node: Node | None = None) -> _Open:
        opened = self._begin(tag, body, node)
        opened.preamble = opened.body
        self._variables.frames = [*self._variables.frames, {}]
        return opened

    def _close(self, word: str) -> None:
        """Tornado's and Bottle's bare `end` closes whatever is open."""
        for depth in range(len(self._open) - 1, 0, -1):
            if word in ("", self._open[depth].word):
                self._variables.frames = self._open[depth].frames
                del self._open[depth:]
                return

    def _declared(self, name: str, at: Tag | Token) -> syntax.Name:
        return syntax.Name(at.start, at.end, self._variables.declare(name, self._variables.frames[-1]))

    def _assigned(self, token: Token) -> syntax.Name:
        """The variable that an assignment in the current scope sets."""
        if local := self._variables.frames[-1].get(token.text):
            return syntax.Name(token.start, token.end, local)
        before = self._variables.read(token.text, token.start, token.end)
        name = self._declared(token.text, token)
        preamble = next(opened.preamble for opened in reversed(self._open) if opened.preamble is not None)
        if (
            preamble is not self._open[-1].body
        ):  # The assignment is under an `if`, which is last in its scope.
            preamble.insert(len(preamble) - 1, syntax.Assign(token.start, token.end, [name], before))
        return name

    def _emit(self, tag: Tag, value: Node, escaping: str = "") -> None:
        opened = self._open[-1]
        if not opened.writes:
            return
        span = tag.start, tag.end
        for name in opened.filters:
            value = syntax.Operation(*span, Op.CALL, [library("filters", name, *span), value], labels=("",))
        places = self._markup.at(tag.start)
        self._add(syntax.Operation(*span, Op.EMIT, [value], escaping or opened.escaping, labels=places))

    def _output(self, tag: Tag, parser: Parser) -> None:
        words = [token.text for token in parser.tokens[:3]]
        if words in (["block", ".", "super"], ["super", "(", ")"]):
            self._replaced_blocks[self._open[-1].block] = False
        elif words and words[:2] != ["caller", "("]:
            self._emit(tag, parser.whole(), "off" if tag.word in ("!", "raw") else "")

    def _first_of(self, tag: Tag, parser: Parser) -> None:
        values = []
        while not parser.is_done and parser.peek().text not in ("as", "noop", "context"):
            values.append(parser.filtered())
        if not values:
            raise SyntaxError
        if tag.word == "cycle":
            value: Node = syntax.Display(tag.start, tag.end, "tuple", values)
            value = syntax.Operation(tag.start, tag.end, Op.ELEMENT, [value])
        else:
            value = syntax.Logical(tag.start, tag.end, "or", values)
        if not self._assign_if_named(tag, parser, value):
            self._emit(tag, value)

    def _assign_if_named(self, tag: Tag, parser: Parser, value: Node) -> bool:
        words = [token.text for token in parser.tokens]
        if "as" not in words[:-1]:
            return False
        name = self._assigned(parser.tokens[words.index("as") + 1])
        self._add(syntax.Assign(tag.start, tag.end, [name], value))
        return True

    def _other(self, tag: Tag, parser: Parser) -> None:
        """Any other tag is a call. It escapes what it writes, as Django's simple tags do."""
        values, labels = [], []
        try:
            while not parser.is_done and parser.peek().text != "as":
                label, value = parser.keyword(), parser.filtered()
                labels.append(label)
                values.append(value)
        except SyntaxError:
            pass  # A tag can have any syntax that it likes.
        function = library("tags", tag.word, tag.start, tag.end)
        call = syntax.Operation(tag.start, tag.end, Op.CALL, [function, *values], labels=tuple(labels))
        if not self._assign_if_named(tag, parser, call):
            self._add(call)
        if tag.word.startswith("if") and f"end{tag.word}" in self._words:
            self._branch(tag, syntax.Opaque(tag.start, tag.end))

    def _ignore(self, tag: Tag, parser: Parser) -> None:
        pass

    def _do(self, tag: Tag, parser: Parser) -> None:
        self._add(parser.whole())

    def _branch(self, tag: Tag, test: Node) -> None:
        statement = syntax.If(tag.start, tag.end, [(test, [])], [])
        self._add(statement)
        self._begin(tag, statement.arms[0][1], statement)

    def _if(self, tag: Tag, parser: Parser) -> None:
        self._branch(tag, syntax.Opaque(tag.start, tag.end) if tag.word == "try" else parser.whole())

    def _else(self, tag: Tag, parser: Parser) -> None:
        opened = self._open[-1]
        if isinstance(opened.node, syntax.For):
            opened.body = opened.preamble = opened.node.otherwise
            self._variables.frames = [*opened.frames, {}]
        elif isinstance(opened.node, syntax.If) and tag.word == "else":
            opened.body = opened.node.otherwise
        elif isinstance(opened.node, syntax.If):
            test = parser.whole() if tag.word == "elif" else syntax.Opaque(tag.start, tag.end)
            opened.body = []
            opened.node.arms.append((test, opened.body))

    def _for(self, tag: Tag, parser: Parser) -> None:
        names = _names_before(parser, "in")
        iterable = parser.logical()
        last = iterable.links[-1] if isinstance(iterable, syntax.Chain) else None
        if isinstance(iterable, syntax.Chain) and getattr(last, "name", "") in ("items", "keys", "values"):
            iterable.links.append(syntax.Call(iterable.start, iterable.end, [], ()))  # Django calls it.
        statement = syntax.For(tag.start, tag.end, iterable, iterable, [], [])
        opened = self._begin_scope(tag, statement.body, statement)
        self._open[-2].body.append(statement)
        statement.target = _target([self._declared(name.text, name) for name in names])
        if parser.accept("if"):
            skip = syntax.Unary(tag.start, tag.end, "not", parser.whole())
            opened.body.append(
                syntax.If(tag.start, tag.end, [(skip, [syntax.Continue(tag.start, tag.end)])], [])
            )

    def _leave_round(self, tag: Tag, parser: Parser) -> None:
        self._add((syntax.Break if tag.word == "break" else syntax.Continue)(tag.start, tag.end))

    def _set(self, tag: Tag, parser: Parser) -> None:
        if parser.peek(1).text in (".", "["):
            target = parser.filtered()
            parser.expect("=")
            self._add(syntax.Assign(tag.start, tag.end, [target], parser.whole()))
        elif parser.peek(1).text in ("", "|"):
            # Its body is markup already, so what it writes is judged where it is written.
            empty = syntax.Value(tag.start, tag.end, "")
            self._add(syntax.Assign(tag.start, tag.end, [self._assigned(parser.name())], empty))
            self._begin_scope(tag).writes = True
        else:
            names, value = _names_before(parser, "="), parser.whole()
            self._add(syntax.Assign(tag.start, tag.end, [_target([*map(self._assigned, names)])], value))

    def _with(self, tag: Tag, parser: Parser) -> None:
        """Also the tags for translation, which name their values in the same ways."""
        if tag.word == "trans" and "endtrans" not in self._words:
            self._first_of(tag, parser)
            return
        bindings = _bindings(parser)
        self._begin_scope(tag)
        for name, value in bindings:
            self._add(syntax.Assign(tag.start, tag.end, [self._declared(name, tag)], value))

    def _autoescape(self, tag: Tag, parser: Parser) -> None:
        word = parser.peek().text
        # Tornado's has no end tag, and holds for the file.
        opened = self._begin(tag) if "endautoescape" in self._words else self._open[-1]
        opened.escaping = (
            "off" if word in _ESCAPING_OFF else "on" if word.lower() in ("on", "true") else "default"
        )

    def _filter(self, tag: Tag, parser: Parser) -> None:
        """The filters run on text that is escaped already, so only those that escape again matter."""
        opened = self._begin(tag)
        names = [token.text for token in parser.tokens if token.kind == "name"]
        opened.filters = [name for name in names if "escape" in name or "urlencode" in name] + opened.filters

    def _block(self, tag: Tag, parser: Parser) -> None:
        name = (self._text[tag.inner_start : tag.inner_end].split() or [""])[0]
        replaced = self._variables.given(f"block:{name}", tag.start, tag.end)
        body: list[Node] = []
        self._add(
            syntax.If(tag.start, tag.end, [(syntax.Unary(tag.start, tag.end, "not", replaced), body)], [])
        )
        opened = self._begin_scope(tag, body)
        opened.block, opened.writes = name, True
        self._replaced_blocks.setdefault(name, True)

    def _page(self, parser: Parser) -> Node:
        page = parser.expression()
        named = page.elements if isinstance(page, syntax.Display) else [page]
        self.pages += [
            node.value for node in named if isinstance(node, syntax.Value) and isinstance(node.value, str)
        ]
        return page

    def _extends(self, tag: Tag, parser: Parser) -> None:
        self._parents.append((tag, self._page(parser)))
        if len(self._open) == 1:
            self._open[0].writes = False

    def _render_parents(self) -> None:
        for tag, page in self._parents:
            replaced: list[Node] = []
            for name in (name for name, is_replaced in self._replaced_blocks.items() if is_replaced):
                replaced += (
                    syntax.Value(tag.start, tag.end, f"block:{name}"),
                    syntax.Value(tag.start, tag.end, True),
                )
            given = self._variables.visible(tag.start, tag.end, replaced)
            self._add(syntax.Operation(tag.start, tag.end, Op.RENDER, [page, given], "default"))

    def _include(self, tag: Tag, parser: Parser) -> None:
        page = self._page(parser)
        is_alone = parser.tokens[-1].text == "only" or [t.text for t in parser.tokens[-2:]] == [
            "without",
            "context",
        ]
        self._render(tag, page, _bindings(parser), is_alone)

    def _include_by_call(self, tag: Tag, parser: Parser) -> None:
        """Bottle's `include("page", a=b)` and `rebase`, and Tornado's `module Template("page", a=b)`."""
        if tag.word == "module" and parser.peek().text != "Template":
            self._do(tag, parser)
            return
        parser.name()
        values, labels = parser.arguments()
        if not values:
            raise SyntaxError
        if isinstance(values[0], syntax.Value) and isinstance(values[0].value, str):
            self.pages.append(values[0].value)
        bindings = [
            (label, value) for label, value in zip(labels, values, strict=True) if label.isidentifier()
        ]
        self._render(tag, values[0], bindings, is_alone=tag.word == "module")

    def _render(self, tag: Tag, page: Node, bindings: list[tuple[str, Node]], is_alone: bool) -> None:
        span = tag.start, tag.end
        entries = [node for name, value in bindings for node in (syntax.Value(*span, name), value)]
        given = (
            syntax.Display(*span, "dict", entries) if is_alone else self._variables.visible(*span, entries)
        )
        if self._open[-1].writes:
            self._add(syntax.Operation(*span, Op.RENDER, [page, given], self._open[-1].escaping))

    def _import(self, tag: Tag, parser: Parser) -> None:
        if parser.peek().kind != "string":
            return  # Tornado's imports a Python module.
        page = parser.take().text[1:-1]
        self.pages.append(page)
        words = [token.text for token in parser.tokens[2:]]
        sees_variables = words[-2:] == ["with", "context"]
        words = words[:-2] if words[-2:] in (["with", "context"], ["without", "context"]) else words
        for entry in filter(None, map(str.split, " ".join(words).split(","))):
            self._variables.imported[entry[-1]] = (
                page,
                entry[0] if tag.word == "from" else None,
                sees_variables,
            )

    def _parameters(self, parser: Parser) -> list[syntax.Parameter]:
        parameters = []
        parser.expect("(")
        while not parser.accept(")"):
            name = parser.name()
            default = parser.expression() if parser.accept("=") else None
            parameters.append(syntax.Parameter(name.start, parser.end, name.text, "either", None, default))
            parser.accept(",")
        return parameters

    def _define(self, tag: Tag, parser: Parser) -> None:
        name = parser.name().text
        macro = self.macros[name] = _macro(tag.start, tag.end, name, self._parameters(parser))
        self._begin_scope(tag, macro.body).writes = True
        self._variables.frames = [{}, {parameter.name: parameter.name for parameter in macro.parameters[1:]}]

    def _call(self, tag: Tag, parser: Parser) -> None:
        """The body runs in place, with parameters that are made from whatever the macro is given."""
        parameters = self._parameters(parser) if parser.peek().text == "(" else []
        call = parser.whole()
        self._add(call)
        self._begin_scope(tag)
        given = call.operands[2:] if isinstance(call, syntax.Operation) else []
        for parameter in parameters:
            value = syntax.Operation(tag.start, tag.end, Op.UNKNOWN, given)
            self._add(syntax.Assign(tag.start, tag.end, [self._declared(parameter.name, tag)], value))


def _macro(start: int, end: int, name: str, parameters: list[syntax.Parameter]) -> syntax.Definition:
    parameters = [syntax.Parameter(start, end, GIVEN, "positional"), *parameters]
    return syntax.Definition(
        start, end, syntax.Name(start, end, name), LexicalScope("function"), [], parameters
    )


def _names_before(parser: Parser, word: str) -> list[Token]:
    names = []
    while not parser.accept(word):
        if not (parser.accept(",") or parser.accept("(") or parser.accept(")")):
            names.append(parser.name())
    if not names:
        raise SyntaxError
    return names


def _target(names: list[syntax.Name]) -> Node:
    return names[0] if len(names) == 1 else syntax.Display(names[0].start, names[-1].end, "tuple", [*names])


def _bindings(parser: Parser) -> list[tuple[str, Node]]:
    """Each `name=value` and `value as name` in the rest of the tag."""
    bindings = []
    while not parser.is_done:
        if name := parser.keyword():
            bindings.append((name, parser.expression()))
        elif not any(map(parser.accept, (",", "and", "with", "count"))):
            value = parser.filtered()
            if parser.accept("as"):
                bindings.append((parser.name().text, value))
    return bindings


_STATEMENTS: dict[str, Callable[[Reader, Tag, Parser], None]] = {
    word: read
    for words, read in {
        "raw print": Reader._output,
        "firstof cycle translate": Reader._first_of,
        "load plural pluralize finally whitespace comment": Reader._ignore,
        "do": Reader._do,
        "if while try": Reader._if,
        "elif else empty except": Reader._else,
        "for": Reader._for,
        "break continue": Reader._leave_round,
        "set": Reader._set,
        "with trans blocktrans blocktranslate": Reader._with,
        "autoescape": Reader._autoescape,
        "filter apply": Reader._filter,
        "block": Reader._block,
        "extends": Reader._extends,
        "include": Reader._include,
        "render module": Reader._include_by_call,
        "import from": Reader._import,
        "macro": Reader._define,
        "call": Reader._call,
    }.items()
    for word in words.split()
}


def _writes(tag: Tag) -> bool:
    return tag.kind == "output" or (tag.kind == "statement" and tag.word in _WRITING_STATEMENTS)
