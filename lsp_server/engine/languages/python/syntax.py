"""Python as it is meant, with the grammar's misreadings repaired.

Whatever can be chained without brackets is a flat list here, so that no walk recurses on it.
"""

from typing import Literal

from msgspec import Struct

from lsp_server.engine.ir import Constant, Op, Origin
from lsp_server.engine.languages.python.scopes import LexicalScope


class Node(Struct, gc=False):
    start: int
    end: int


# Expressions


class Name(Node):
    name: str
    """A comprehension's variable ends in `#` and a number, which sets it apart from its namesakes."""
    skips_class: bool = False


class Value(Node):
    value: Constant


class Opaque(Node):
    """A literal that the IR cannot hold."""

    name: str = ""


class Operation(Node):
    """An instruction that Python has no syntax for, as page templates need."""

    op: Op
    operands: list[Node] = []
    name: str = ""
    value: Constant = None
    labels: tuple[str, ...] = ()


class Attribute(Node):
    name: str


class Call(Node):
    arguments: list[Node]
    labels: tuple[str, ...]


class Subscript(Node):
    key: Node


class Binary(Node):
    operator: str
    right: Node


class Chain(Node):
    """Each link applies to all that comes before it, and its span starts where the chain does."""

    first: Node
    links: list[Attribute | Call | Subscript | Binary]


class Slice(Node):
    bounds: list[Node | None]


class Unary(Node):
    operator: str
    operand: Node


class Logical(Node):
    operator: str
    operands: list[Node]


class Comparison(Node):
    operands: list[Node]
    operators: list[str]


class Conditional(Node):
    arms: list[tuple[Node, Node]]
    """Each is a test and its value."""
    otherwise: Node


class Display(Node):
    kind: str
    elements: list[Node]
    """A dict's alternate between key and value, apart from those that are `Starred`."""


class Starred(Node):
    stars: str
    value: Node


class Interpolated(Node):
    parts: list[Node]


class Formatted(Node):
    value: Node
    conversion: str
    specification: Node | None


class Walrus(Node):
    target: Name
    value: Node


class Yield(Node):
    value: Node | None
    delegates: bool


class Clause(Node):
    target: Node
    iterable: Node
    conditions: list[Node]


class Comprehension(Node):
    kind: str
    results: list[Node]
    """The element, or a key and a value."""
    clauses: list[Clause]
    is_lazy: bool = False


class Parameter(Node):
    name: str
    kind: Literal["positional", "either", "keyword", "*", "**"]
    annotation: Node | None = None
    default: Node | None = None


class Definition(Node):
    """A function, a lambda or a class; `scope` says which."""

    name: Name
    scope: LexicalScope
    body: list[Node]
    parameters: list[Parameter] = []
    decorators: list[Node] = []
    bases: Call | None = None
    returns: Node | None = None
    is_async: bool = False
    origin: Origin | None = None
    """Of a function that is in no other."""
    is_unchanged: bool = False
    """Its body was not read, since the file's earlier IR has it."""


# Statements. An expression is one too.


class Assign(Node):
    targets: list[Node]
    value: Node | None
    annotation: Node | None = None


class Update(Node):
    target: Node
    operator: str
    value: Node


class Delete(Node):
    targets: list[Node]


class Import(Node):
    bindings: list[tuple[Name, str, str | None]]
    """Each is the variable, the module, and the member taken from it."""


class Return(Node):
    value: Node | None


class Raise(Node):
    operands: list[Node]


class Assert(Node):
    test: Node
    message: Node | None


class Break(Node):
    pass


class Continue(Node):
    pass


class If(Node):
    arms: list[tuple[Node, list[Node]]]
    otherwise: list[Node]


class While(Node):
    test: Node
    body: list[Node]
    otherwise: list[Node]


class For(Node):
    target: Node
    iterable: Node
    body: list[Node]
    otherwise: list[Node]


class Handler(Node):
    classes: list[Node] | None
    target: Node | None
    body: list[Node]


class Try(Node):
    body: list[Node]
    handlers: list[Handler]
    otherwise: list[Node]
    final: list[Node]
    splits_groups: bool


class With(Node):
    items: list[tuple[Node, Node | None]]
    body: list[Node]


class Case(Node):
    pattern: Node
    guard: Node | None
    body: list[Node]


class Match(Node):
    subject: Node
    cases: list[Case]


class Broken(Node):
    """A statement that could not be read, and the names that it seems to assign."""

    names: list[Name]


# Patterns. Any other node in a pattern is an expression to compare with.


class Capture(Node):
    """With neither a pattern nor a name, this is `_`."""

    pattern: Node | None
    name: Name | None


class Alternatives(Node):
    patterns: list[Node]


class SequencePattern(Node):
    patterns: list[Node]


class MappingPattern(Node):
    entries: list[tuple[Node, Node]]
    rest: Name | None


class ClassPattern(Node):
    kind: Node
    patterns: list[tuple[str, Node]]
    """Each follows its attribute's name, or "" if it is positional."""
