"""Reads a file's statements into `syntax`, and gathers its scopes and imports on the way."""

from collections.abc import Callable

from tree_sitter import Node

from lsp_server.engine.ir import Origin
from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.parsing import field, parse, parts
from lsp_server.engine.languages.python.read_expressions import ExpressionReader, by_node_type
from lsp_server.engine.languages.python.read_patterns import read_case_pattern
from lsp_server.engine.languages.python.reuse import Earlier, digest_of
from lsp_server.engine.languages.python.scopes import LexicalScope


class Reader(ExpressionReader):
    def __init__(self, text: str, earlier: Earlier | None = None) -> None:
        """The text's line ends must be `\\n`."""
        super().__init__(text)
        self.star_imports: list[str] = []
        self.imported: list[str] = []
        self.rebound: list[str] = []
        self.errors: list[tuple[int, str]] = []
        """The offset and description of each part that was left out."""
        self._earlier = earlier
        self._classes: str | None = ""
        """The names of the classes that are being read. None inside a function."""
        root, self._damage, self._rewritten = parse(text)
        self.body = self._block(root)

    def _block(self, node: Node | None) -> list[syntax.Node]:
        statements = []
        for child in node.named_children if node else ():
            read = _READERS.get(child.type)
            if read is None:
                continue
            scope, classes = self.scope, self._classes
            try:
                statement = read(self, child)
            except (RecursionError, SyntaxError, LookupError, ValueError) as error:
                # The grammar accepts more than Python does, such as `a = b += c`.
                self.scope, self._classes, self.renamed = scope, classes, {}
                if scope.kind == "function":
                    raise
                statement = self._unreadable(child, error)
            if statement is not None:
                statements.append(statement)
        return statements

    def _unreadable(self, node: Node, error: Exception) -> syntax.Node:
        reason = "is nested too deeply" if isinstance(error, RecursionError) else "has a syntax error"
        definition = node.child_by_field_name("definition") or node
        name = definition.child_by_field_name("name") if definition.type.endswith("definition") else None
        if definition.type == "expression_statement":
            name = definition.children[0].child_by_field_name("left")
        names = [self.bound_name(name)] if name and name.type == "identifier" else []
        self.errors.append((node.start_byte, f"{f'`{names[0].name}`' if names else 'a statement'} {reason}"))
        return syntax.Broken(node.start_byte, node.end_byte, names)

    def _broken(self, start: int) -> syntax.Node:
        damage = self._damage[start]
        names = [syntax.Name(first, last, self.text[first:last]) for first, last in damage.names]
        for name in names:
            self.scope.bind(name.name)
        what = f"`{names[0].name}`" if damage.what in ("a function", "a class") else damage.what
        self.errors.append((damage.error, f"{what} has a syntax error"))
        return syntax.Broken(start, damage.end, names)

    def _expression_statement(self, node: Node) -> syntax.Node | None:
        start = node.start_byte
        if start in self._damage:
            return self._broken(start)
        children = node.children
        if len(children) > 1:
            return self.sequence(parts(node), node)
        node = children[0]
        if (kind := node.type) == "assignment":
            return self._assignment(node)
        if kind == "augmented_assignment":
            target, value = self.target(field(node, "left")), self._assigned(field(node, "right"))
            return syntax.Update(start, node.end_byte, target, field(node, "operator").type, value)
        if kind == "string" and self.text[start] in "'\"":
            return None
        return self.expression(node)

    def _assignment(self, node: Node) -> syntax.Node:
        children = node.children
        if len(children) == 3 and children[1].type == "=" and not children[2].type.endswith("assignment"):
            targets = [self.target(children[0])]
            return syntax.Assign(node.start_byte, node.end_byte, targets, self.expression(children[2]))
        annotation = self.annotation(node.child_by_field_name("type"))
        assign = syntax.Assign(node.start_byte, node.end_byte, [], None, annotation)
        right: Node | None = node
        while right is not None and right.type == "assignment":
            assign.targets.append(self.target(field(right, "left")))
            right = right.child_by_field_name("right")
        assign.value = None if right is None else self._assigned(right)
        return assign

    def _assigned(self, node: Node) -> syntax.Node:
        if node.type.endswith("assignment"):
            raise SyntaxError("an assignment has no value")
        return self.expression(node)

    def _type_alias(self, node: Node) -> syntax.Node:
        name = field(node, "left")
        while name.child_count:
            name = name.children[0]
        span = node.start_byte, node.end_byte
        target, meaning = self.bound_name(name), self.annotation(field(node, "right"))
        return syntax.Assign(*span, [target], syntax.Opaque(*span, name="type"), meaning)

    def _print(self, node: Node) -> syntax.Node:
        arguments = [self.expression(child) for child in node.children_by_field_name("argument")]
        first = parts(node)[0]
        if first.type == "chevron":
            return self.builtin_call("print", node, [*arguments, self.expression(parts(first)[0])], "file")
        return self.builtin_call("print", node, arguments)

    def _exec(self, node: Node) -> syntax.Node:
        return self.builtin_call("exec", node, [self.expression(child) for child in parts(node)])

    def _return(self, node: Node) -> syntax.Node:
        return syntax.Return(node.start_byte, node.end_byte, self.optional(next(iter(parts(node)), None)))

    def _raise(self, node: Node) -> syntax.Node:
        operands = parts(node)
        if operands and operands[0].type == "expression_list":  # Python 2's `raise Error, "message"`.
            kind, *rest = map(self.expression, parts(operands[0]))
            call = syntax.Call(kind.start, node.end_byte, rest[:1], ("",) * len(rest[:1]))
            error = syntax.Chain(kind.start, node.end_byte, kind, [call])
            return syntax.Raise(node.start_byte, node.end_byte, [error, *rest[1:]])
        return syntax.Raise(node.start_byte, node.end_byte, [self.expression(child) for child in operands])

    def _assert(self, node: Node) -> syntax.Node:
        test, *rest = map(self.expression, parts(node))
        return syntax.Assert(node.start_byte, node.end_byte, test, rest[0] if rest else None)

    def _delete(self, node: Node) -> syntax.Node:
        return syntax.Delete(node.start_byte, node.end_byte, [self.target(child) for child in parts(node)])

    def _break(self, node: Node) -> syntax.Node:
        return syntax.Break(node.start_byte, node.end_byte)

    def _continue(self, node: Node) -> syntax.Node:
        return syntax.Continue(node.start_byte, node.end_byte)

    def _declaration(self, node: Node) -> None:
        if self.scope.kind != "module":
            declared = self.scope.globals if node.type == "global_statement" else self.scope.nonlocals
            declared.update(map(self.word, parts(node)))

    def _module_name(self, node: Node) -> str:
        return "".join(self.word(node).replace("\\", "").split())

    def _import(self, node: Node) -> syntax.Node:
        statement = syntax.Import(node.start_byte, node.end_byte, [])
        for child in parts(node):
            alias = child.child_by_field_name("alias")
            module = self._module_name(field(child, "name") if alias else child)
            self.imported.append(module)
            name = self.bound_name(alias or child.children[0])
            statement.bindings.append((name, module if alias else name.name, None))
        return statement

    def _import_from(self, node: Node) -> syntax.Node:
        statement = syntax.Import(node.start_byte, node.end_byte, [])
        source = node.child_by_field_name("module_name")
        module = self._module_name(source) if source else "__future__"
        self.imported.append(module)
        for child in node.children_by_field_name("name"):
            alias = child.child_by_field_name("alias")
            member = self.word(field(child, "name") if alias else child)
            statement.bindings.append((self.bound_name(alias or child), module, member))
        if not statement.bindings:
            self.star_imports.append(module)
        return statement

    def _otherwise(self, node: Node) -> list[syntax.Node]:
        clause = node.child_by_field_name("alternative")
        return self._block(field(clause, "body")) if clause else []

    def _if(self, node: Node) -> syntax.Node:
        statement = syntax.If(node.start_byte, node.end_byte, [], [])
        for clause in [node, *node.children_by_field_name("alternative")]:
            if clause.type == "else_clause":
                statement.otherwise = self._block(field(clause, "body"))
            else:
                test = self.expression(field(clause, "condition"))
                statement.arms.append((test, self._block(field(clause, "consequence"))))
        return statement

    def _while(self, node: Node) -> syntax.Node:
        test, body = self.expression(field(node, "condition")), self._block(field(node, "body"))
        return syntax.While(node.start_byte, node.end_byte, test, body, self._otherwise(node))

    def _for(self, node: Node) -> syntax.Node:
        target, iterable = self.target(field(node, "left")), self.expression(field(node, "right"))
        body = self._block(field(node, "body"))
        return syntax.For(node.start_byte, node.end_byte, target, iterable, body, self._otherwise(node))

    def _try(self, node: Node) -> syntax.Node:
        body, *clauses = parts(node)
        statement = syntax.Try(node.start_byte, node.end_byte, self._block(body), [], [], [], False)
        for clause in clauses:
            if clause.type == "except_clause":
                statement.handlers.append(self._handler(clause))
                statement.splits_groups = clause.children[1].type == "*"
            elif clause.type == "else_clause":
                statement.otherwise = self._block(parts(clause)[-1])
            else:
                statement.final = self._block(parts(clause)[-1])
        return statement

    def _handler(self, node: Node) -> syntax.Handler:
        *values, body = parts(node)
        target = None
        # Python 2 binds `error` in `except A, error:`, where 3.14 catches both. Classes have capitals.
        if len(values) == 2 and (
            node.child_by_field_name("alias")
            or (values[1].type == "identifier" and self.word(values[1]).islower())
        ):
            target = self.target(values.pop())
        classes: list[syntax.Node] = []
        for value in values:
            caught, alias = self.aliased(value)
            classes += caught.elements if isinstance(caught, syntax.Display) else [caught]
            target = target or alias
        end = next(child.end_byte for child in node.children if child.type == ":")
        return syntax.Handler(node.start_byte, end, classes if values else None, target, self._block(body))

    def _with(self, node: Node) -> syntax.Node:
        values = [field(item, "value") for item in parts(parts(node)[0])]
        if len(values) == 1 and values[0].type == "tuple":
            values = parts(values[0]) or values
        items = [self.aliased(value) for value in values]
        return syntax.With(node.start_byte, node.end_byte, items, self._block(field(node, "body")))

    def _match(self, node: Node) -> syntax.Node:
        subject = self.sequence(node.children_by_field_name("subject"), node)
        statement = syntax.Match(node.start_byte, node.end_byte, subject, [])
        for clause in parts(field(node, "body")):
            pattern = read_case_pattern(self, clause)
            guard = clause.child_by_field_name("guard")
            test = self.expression(parts(guard)[0]) if guard else None
            body = self._block(field(clause, "consequence"))
            statement.cases.append(syntax.Case(clause.start_byte, clause.end_byte, pattern, test, body))
        return statement

    def _decorated(self, node: Node) -> syntax.Node:
        *decorators, inner = parts(node)
        expressions = [self.expression(parts(decorator)[0]) for decorator in decorators]
        definition = self._definition(inner, node.start_byte)
        definition.decorators = expressions
        return definition

    def _definition(self, node: Node, decorated_at: int | None = None) -> syntax.Definition:
        start = node.start_byte
        scope = LexicalScope("class" if node.type == "class_definition" else "function")
        definition = syntax.Definition(start, node.end_byte, self.bound_name(field(node, "name")), scope, [])
        if scope.kind == "function":
            definition.parameters = self.parameters(field(node, "parameters"))
            definition.returns = self.annotation(node.child_by_field_name("return_type"))
            definition.is_async = self.text[start] == "a"
        elif bases := node.child_by_field_name("superclasses"):
            definition.bases = self.arguments(bases, start)
        if self._earlier and self._classes is not None and scope.kind == "function":
            self._reusable_body(node, definition, start if decorated_at is None else decorated_at)
        else:
            self._body(node, definition)
        return definition

    def _body(self, node: Node, definition: syntax.Definition) -> None:
        outer, comprehensions, classes = self.scope, self.comprehensions, self._classes
        scope = self.scope = definition.scope
        self.comprehensions = 0
        is_outside_functions = classes is not None and scope.kind == "class"
        self._classes = f"{classes}.{definition.name.name}" if is_outside_functions else None
        for parameter in definition.parameters:
            scope.bind(parameter.name)
        definition.body = self.unpacked_parameters(node) + self._block(field(node, "body"))
        self.scope, self.comprehensions, self._classes = outer, comprehensions, classes
        outer.wanted_inside |= scope.wanted()
        if scope.globals:
            self.rebound += sorted(scope.globals & scope.bound.keys())

    def _reusable_body(self, node: Node, definition: syntax.Definition, start: int) -> None:
        assert self._earlier and self._classes is not None
        lines = slice(self.text.rfind("\n", 0, start) + 1, definition.end)
        digest = digest_of(self._classes, self.text[lines], self._rewritten[lines])
        if origin := self._earlier.origin(digest):
            definition.origin, definition.is_unchanged = origin, True
            self.imported += origin.imported
            self.rebound += origin.rebound
            return
        imported, rebound = len(self.imported), len(self.rebound)
        oddities = len(self.errors) + len(self.star_imports)
        self._body(node, definition)
        if oddities == len(self.errors) + len(self.star_imports):
            definition.origin = Origin(
                digest, 0, tuple(self.imported[imported:]), tuple(self.rebound[rebound:])
            )


_READERS: dict[str, Callable[[Reader, Node], syntax.Node | None]] = by_node_type(
    {
        "expression_statement": Reader._expression_statement,
        "type_alias_statement": Reader._type_alias,
        "print_statement": Reader._print,
        "exec_statement": Reader._exec,
        "return_statement": Reader._return,
        "raise_statement": Reader._raise,
        "assert_statement": Reader._assert,
        "delete_statement": Reader._delete,
        "break_statement": Reader._break,
        "continue_statement": Reader._continue,
        "global_statement nonlocal_statement": Reader._declaration,
        "import_statement": Reader._import,
        "import_from_statement future_import_statement": Reader._import_from,
        "if_statement": Reader._if,
        "while_statement": Reader._while,
        "for_statement": Reader._for,
        "try_statement": Reader._try,
        "with_statement": Reader._with,
        "match_statement": Reader._match,
        "decorated_definition": Reader._decorated,
        "function_definition class_definition": Reader._definition,
    }
)
