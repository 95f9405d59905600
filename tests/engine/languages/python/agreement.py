"""Holds the lowering to CPython's own parser.

Each side lists the file's operations, with their operators, literals and exact spans; since spans nest,
equal lists mean equal trees. The compiler's symbol table says which variables each function shares.
"""

import ast
import symtable
import warnings

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.places import place_of
from lsp_server.workspace.positions import to_code_points
from lsp_server.workspace.text import split_lines

NAMES = "Add Sub Mult MatMult Div FloorDiv Mod Pow LShift RShift BitOr BitXor BitAnd USub UAdd Invert"
NAMES += " Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn"
SIGNS = "+,-,*,@,/,//,%,**,<<,>>,|,^,&,-,+,~,==,!=,<,<=,>,>=,is,is not,in,not in"
OPERATORS = dict(zip(NAMES.split(), SIGNS.split(","), strict=True))
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
UNEVALUATED = {"annotation", "returns", "type_params", "pattern"}


def parsed(text):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text), symtable.symtable(text, "file", "exec")


def disagreements(text, module):
    tree, table = parsed(text)
    expected = Expected(text, tree)
    found = {event for key in module.functions for event in _events(module, key)}
    invented = {event for event in found - expected.events if not expected.allows(event)}
    return [
        *(f"line {line}: {reason}" for line, reason in module.errors),
        *(f"missing {event}" for event in sorted(expected.events - found, key=str)),
        *(f"invented {event}" for event in sorted(invented, key=str)),
        *_scope_disagreements(table, module),
    ]


def _events(module, key):
    function, places = module.functions[key], module.places[key]
    for index, step in enumerate(function.instructions):
        span = tuple(place_of(places, index))
        if step.op in (Op.CALL, Op.METHOD):
            yield span, "call", step.name, step.labels
        elif step.op in (Op.ATTRIBUTE, Op.BINARY, Op.COMPARE) or (step.op is Op.UNARY and step.name != "not"):
            yield span, step.op.name.lower(), step.name
        elif step.op in (Op.ITEM, Op.SLICE):
            yield span, step.op.name.lower()
        elif step.op is Op.CONSTANT and step.value not in (None, ""):
            yield span, "constant", repr(step.value)
        elif step.op is Op.BIND:
            yield (), "bind", step.name
        elif step.op in (Op.STORE_ATTRIBUTE, Op.STORE_ITEM):
            yield (), "store", step.name
        elif step.op is Op.IMPORT:
            yield (), "import", step.name, step.value
        elif step.op is Op.CONCAT:
            yield span, "concat"
    if function.kind in ("function", "lambda"):
        signature = tuple((p.name, p.kind, p.default is not None) for p in function.parameters)
        yield (), "signature", signature, function.is_async, len(function.decorators)


class Expected:
    def __init__(self, text, tree):
        self.lines = split_lines(text)
        self.events = set()
        self.loose = []
        """Spans in which the lowering adds operations of its own."""
        self.optional = set()
        self.methods = set()
        pending = [tree]
        while pending:
            pending += self.visit(pending.pop())

    def allows(self, event):
        span = event[0]
        if not span:
            return event in self.optional
        return any(
            outer[:2] <= span[:2] and span[2:] <= outer[2:] and fits(event, outer)
            for outer, fits in self.loose
        )

    def span(self, node):
        start = to_code_points(self.lines[node.lineno - 1], node.col_offset, "utf-8")
        end = to_code_points(self.lines[node.end_lineno - 1], node.end_col_offset, "utf-8")
        return node.lineno, start, node.end_lineno, end

    def expect(self, node, *what):
        self.events.add((self.span(node) if node else (), *what))

    def allow_inside(self, node):
        self.loose.append((self.span(node), lambda event, outer: True))

    def allow_at(self, node):
        self.loose.append((self.span(node), lambda event, outer: event[0] == outer))

    def visit(self, node):
        """Notes what the node should lower to, and returns the nodes in it that are evaluated."""
        match node:
            case ast.Expr(value=ast.Constant(value=str())):
                self.allow_inside(node)
                return []
            case ast.AnnAssign(value=None):
                return []
            case ast.Constant():
                self.constant(node, node.value)
            case ast.UnaryOp(op=ast.USub()) if (number := _number(node)) is not None:
                self.constant(node, number)
                return []
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Invert()):
                self.expect(node, "unary", OPERATORS[type(node.op).__name__])
            case ast.BinOp():
                self.binary(node)
            case ast.AugAssign():
                self.expect(node, "binary", OPERATORS[type(node.op).__name__] + "=")
                self.allow_at(node.target)
            case ast.Compare():
                for operator in node.ops:
                    self.expect(node, "compare", OPERATORS[type(operator).__name__])
            case ast.Call():
                self.call(node)
            case ast.Attribute(ctx=ast.Load()) if node not in self.methods:
                self.expect(node, "attribute", node.attr)
            case ast.Subscript(ctx=ast.Load()):
                self.expect(node, "slice" if isinstance(node.slice, ast.Slice) else "item")
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                self.expect(None, "store", getattr(node, "attr", ""))
            case ast.Name(ctx=ast.Store()):
                self.bind(node.id, node)
            case ast.Starred(ctx=ast.Store()):
                self.allow_at(node)
            case ast.Import() | ast.ImportFrom():
                self.imports(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self.function(node)
                self.allow_literal_defaults(node.args)
                defaults = [d for d in node.args.defaults + node.args.kw_defaults if d and not _is_literal(d)]
                body = node.body if isinstance(node.body, list) else [node.body]
                return [*getattr(node, "decorator_list", ()), *defaults, *body]
            case ast.ClassDef() | ast.ExceptHandler() if node.name:
                self.bind(node.name)
            case ast.match_case():
                self.pattern(node.pattern)
            case ast.Global():
                self.optional.update(((), "bind", name) for name in node.names)
        kind = type(node).__name__
        if kind in ("JoinedStr", "TemplateStr"):
            return self.interpolated(node)
        if kind == "TypeAlias":
            return [node.name]
        if isinstance(node, COMPREHENSIONS):
            self.allow_at(node)
            self.optional.add(((), "store", ""))
            for clause in node.generators:
                for name in ast.walk(clause.target):
                    name.is_private = True
        children = [value for name, value in ast.iter_fields(node) if name not in UNEVALUATED]
        children = [item for value in children for item in (value if isinstance(value, list) else [value])]
        return [child for child in children if isinstance(child, ast.AST)]

    def allow_literal_defaults(self, arguments):
        for default in arguments.defaults + arguments.kw_defaults:
            if default and _is_literal(default):
                self.allow_inside(default)

    def bind(self, name, node=None):
        (self.optional if getattr(node, "is_private", False) else self.events).add(((), "bind", name))

    def constant(self, node, value):
        if isinstance(value, str):
            fits = not any("\ud800" <= character <= "\udfff" for character in value)
        else:
            fits = isinstance(value, float | bytes) or (isinstance(value, int) and abs(value) < 2**63)
        if fits and value != "":
            self.expect(node, "constant", repr(value))

    def binary(self, node):
        span = self.span(node)
        if (
            isinstance(node.left, ast.Await)
            and isinstance(node.op, ast.Pow)
            and span[:2] == self.span(node.left)[:2]
        ):
            span = (*self.span(node.left.value)[:2], *span[2:])  # `await x` is x, and so is its place.
        self.events.add((span, "binary", OPERATORS[type(node.op).__name__]))

    def call(self, node):
        written = [(a, "*" if isinstance(a, ast.Starred) else "") for a in node.args]
        written += [(keyword, keyword.arg or "**") for keyword in node.keywords]
        labels = tuple(label for _, label in sorted(written, key=lambda pair: self.span(pair[0])))
        self.methods.add(node.func)
        self.expect(node, "call", getattr(node.func, "attr", ""), labels)

    def imports(self, node):
        for alias in node.names:
            if isinstance(node, ast.Import):
                self.expect(
                    None, "import", alias.name if alias.asname else alias.name.partition(".")[0], None
                )
            elif alias.name == "*":
                continue
            else:
                self.expect(None, "import", "." * node.level + (node.module or ""), alias.name)
            self.bind(alias.asname or alias.name.partition(".")[0])

    def function(self, node):
        given = node.args
        plain = [(a, "positional") for a in given.posonlyargs] + [(a, "either") for a in given.args]
        first_default = len(plain) - len(given.defaults)
        signature = [(a.arg, kind, position >= first_default) for position, (a, kind) in enumerate(plain)]
        signature += [(given.vararg.arg, "*", False)] if given.vararg else []
        signature += [
            (a.arg, "keyword", bool(d)) for a, d in zip(given.kwonlyargs, given.kw_defaults, strict=True)
        ]
        signature += [(given.kwarg.arg, "**", False)] if given.kwarg else []
        is_async, decorators = isinstance(node, ast.AsyncFunctionDef), getattr(node, "decorator_list", ())
        self.expect(None, "signature", tuple(signature), is_async, len(decorators))
        if not isinstance(node, ast.Lambda):
            self.bind(node.name)

    def pattern(self, pattern):
        self.allow_inside(pattern)
        for node in ast.walk(pattern):
            if name := getattr(node, "name", None) or getattr(node, "rest", None):
                self.bind(name)

    def interpolated(self, node):
        """Before 3.12 `ast` has no true positions in an f-string, so its fields are compared in part."""
        self.allow_inside(node)
        fields = [value for value in node.values if not isinstance(value, ast.Constant)]
        if not any(isinstance(value.value, ast.Constant | ast.JoinedStr) for value in fields):
            for value in node.values:
                if isinstance(value, ast.Constant):
                    self.constant(node, value.value)
            if fields:
                self.expect(node, "concat")
        inner = Expected.__new__(Expected)
        vars(inner).update(vars(self), events=set(), loose=[], span=lambda node: (0, 0, 0, 0))
        pending = [part for value in fields for part in (value.value, value.format_spec) if part]
        while pending:
            pending += inner.visit(pending.pop())
        self.events |= {event for event in inner.events if not event[0]}
        return []


def _number(node):
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return None if (inner := _number(node.operand)) is None else -inner
    value = node.value if isinstance(node, ast.Constant) else None
    return value if isinstance(value, float) or (isinstance(value, int) and value < 2**63) else None


def _is_literal(node):
    return isinstance(node, ast.Constant) or _number(node) is not None


def _scope_disagreements(table, module):
    """Compares what each `def` takes from enclosing functions, by name."""
    expected = set()
    pending = [table]
    while pending:
        scope = pending.pop()
        pending += scope.get_children()
        owner = scope.get_name().strip("<>")  # Python 3.15 writes `<lambda>`.
        if scope.get_type() == "function" and owner not in (
            "genexpr",
            "listcomp",
            "setcomp",
            "dictcomp",
        ):
            expected |= {(owner, name) for name in scope.get_frees()}
    found = {
        (key.rpartition(".")[2].partition("#")[0].strip("<>"), name.partition("#")[0])
        for key, function in module.functions.items()
        if function.kind in ("function", "lambda")
        for _, name in function.free
        if "(" not in name
    }
    return [f"shared variable {pair}" for pair in sorted(found ^ expected) if "__" not in pair[1]]
