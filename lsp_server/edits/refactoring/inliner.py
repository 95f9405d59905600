"""Putting a function's body in the place of each of its calls."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from pathlib import PurePosixPath

from lsp_server.edits.refactoring import checks, layout
from lsp_server.edits.refactoring.body import Body
from lsp_server.edits.refactoring.borrowing import Borrowing
from lsp_server.edits.refactoring.calls import Callers, is_spread, positional_names
from lsp_server.edits.refactoring.change import Change, Replacement, replaced
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.constructions import Call
from lsp_server.edits.refactoring.hoisting import assignment, earlier_operands
from lsp_server.edits.refactoring.lists import import_list
from lsp_server.edits.refactoring.scopes import Function, defaults_of, parameters_of
from lsp_server.edits.refactoring.source import Source, first_line, last_name
from lsp_server.edits.refactoring.substitution import can_be_quoted, fitted, is_constant, is_fixed, obstacle
from lsp_server.edits.refactoring.unfolding import Folded

BY_HAND = "Inline it by hand."


class Inliner:
    def __init__(self, codebase: Codebase, symbol: Symbol, change: Change) -> None:
        self._change, self._home, self._function = change, symbol.source, symbol.functions[0]
        self._borrowing = Borrowing(codebase, symbol)
        self._body = Body(self._home, self._function)
        self._defaults = defaults_of(self._function.args)
        self._preludes: dict[tuple[Source, int], str] = {}
        """The statements that go before the line at an offset."""
        self._introduced: dict[ast.AST, set[str]] = {}
        self._module_names = {PurePosixPath(path).stem for path in codebase.paths}
        """A global of a package would hide its module of that name."""
        self.files_with_new_globals: set[str] = set()
        self._kept: set[ast.expr] = set()
        """The operands that a prelude has put in variables."""

    def inline(self, call: Call) -> None:
        body, arguments = self._body, self._arguments(call)
        borrowed = [
            node for node in arguments.values() if isinstance(node, ast.Name) and self._is_default(node)
        ]
        free = {node: self._borrowing.spelling(call, node) for node in (*body.free, *borrowed)}
        spelled = [spelling.partition(".")[0] for node, spelling in free.items() if spelling != node.id]
        names = {node.id for node in checks.walk(arguments.values()) if isinstance(node, ast.Name)}
        if call.source.index.scope[call.node].is_class and body.inner_names:
            raise call.source.refusal(call.node, "the body could not see the class's variables", BY_HAND)
        if captured := body.inner_names & set(spelled):
            reason = f"a name clash: the body has a `{min(captured)}` of its own"
            raise call.source.refusal(call.node, reason, "Rename one of them first.")
        unsteady = sorted(name for name in body.captured if not self._can_stand(call, name, arguments))
        if unsteady and any(
            isinstance(one, ast.For | ast.AsyncFor | ast.While) for one in self._around(call)
        ):
            reason = f"a closure keeps `{unsteady[0]}`, which the next turn of this loop would change"
            raise call.source.refusal(call.node, reason, BY_HAND)
        clashing = body.inner_names & names
        hindrance = f"the body has a `{min(clashing)}` of its own" if clashing else None
        hindrance = f"a closure keeps `{unsteady[0]}`" if unsteady else hindrance
        if hindrance := hindrance or self._why_no_expression(call, arguments):
            self._as_statements(call, arguments, free, hindrance)
        else:
            self._as_expression(call, arguments, free)

    def _arguments(self, call: Call) -> dict[str, ast.expr]:
        """In the order of their evaluation."""
        source, node, implicit = call
        receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
        if is_spread(node):
            raise source.refusal(node, "`*` or `**` hides which argument is which", "Spell them out first.")
        is_super = implicit and last_name(receiver[0]) == "super"
        if is_super or (not implicit and any(map(checks.has_effects, receiver))):
            raise source.refusal(node, "the object that it is called on cannot be passed", BY_HAND)
        positional = [*receiver[:implicit], *node.args]
        arguments = dict(zip(positional_names(self._function), positional, strict=False))
        arguments |= {keyword.arg or "": keyword.value for keyword in node.keywords}
        given = len(arguments)
        for name, default in self._defaults.items():
            if name not in arguments and not (is_constant(default) or self._borrowing.is_unchanged(default)):
                reason = f"the default of `{name}` is evaluated once, and would be at each call"
                raise source.refusal(node, reason, "Pass it here first.")
            arguments.setdefault(name, default)
        signature, keywords = self._function.args, {keyword.arg for keyword in node.keywords}
        if (
            given != len(positional) + len(node.keywords)
            or arguments.keys() != {parameter.arg for parameter in parameters_of(signature)}
            or any(parameter.arg in keywords for parameter in signature.posonlyargs)
        ):
            raise source.refusal(node, "this call does not match the parameters", "Correct it first.")
        return arguments

    @staticmethod
    def _around(call: Call) -> Iterator[ast.AST]:
        return takewhile(lambda one: not isinstance(one, Function), call.source.ancestors(call.node))

    def _is_default(self, node: ast.expr) -> bool:
        return node in self._defaults.values()

    def _is_fixed(self, call: Call, argument: ast.expr) -> bool:
        return self._is_default(argument) or argument in self._kept or is_fixed(call.source, argument)

    def _can_stand(self, call: Call, name: str, arguments: dict[str, ast.expr]) -> bool:
        """Whether an argument can be written wherever the statements read its parameter."""
        body, node = self._body, arguments.get(name)
        return (
            node is not None
            and self._is_fixed(call, node)
            and getattr(node, "id", "") not in body.inner_names
            and not body.assigns(name)
            and body.can_hold(name, node)
            and (name not in body.captured or self._lasts(call, node))
        )

    def _lasts(self, call: Call, argument: ast.expr) -> bool:
        """Whether it keeps its value for as long as a closure may."""
        if self._is_default(argument) or not isinstance(argument, ast.Name):
            return self._is_default(argument) or is_constant(argument)
        first, *others = call.source.owner(argument, argument.id).bindings.get(argument.id) or [argument]
        holder = call.source.statement_of(first)
        is_defined = (
            isinstance(holder, ast.Assign | Function | ast.ClassDef) and holder in call.source.tree.body
        )
        return not others and (isinstance(first, ast.arg) or is_defined)

    def _why_no_expression(self, call: Call, arguments: dict[str, ast.expr]) -> str | None:
        body = self._body
        if not body.expression or any(map(body.assigns, body.locals)):
            return "the body is not one expression"
        if not all(body.can_hold(name, node) for name, node in arguments.items()):
            return "a literal argument cannot be written where its parameter is"
        moving = {name: node for name, node in arguments.items() if not self._is_fixed(call, node)}
        read = set(ast.walk(body.expression))
        uses = {
            name: [one for one in body.locals[name] if isinstance(one, ast.Name) and one in read]
            for name in moving
        }
        for name, node in moving.items():
            if len(uses[name]) > 1 and checks.has_effects(node) and not body.statements:
                reason = f"the argument for `{name}` may have side effects, and would be evaluated twice"
                raise call.source.refusal(node, reason, "Assign it to a variable first.")
        is_unsettled = not all(is_fixed(self._home, node) for node in body.free)
        if is_unsettled and any(map(checks.has_effects, moving.values())):
            return "an argument could change a global that the body reads"
        return obstacle(body.expression, uses, moving, self._home)

    def _as_expression(self, call: Call, arguments: dict[str, ast.expr], free: dict[ast.Name, str]) -> None:
        body, source = self._body, call.source
        assert body.expression
        values = {name: self._code(source, node, free) for name, node in arguments.items()}
        text = body.code(body.expression, self._respellings(values, {}, free))
        if not can_be_quoted(text, source, call.node):
            self._as_statements(call, arguments, free, "quotes cannot go into this f-string")
            return
        is_alone = isinstance(source.index.parent[call.node], ast.Expr)
        # A string on its own could become a docstring.
        is_literal = is_alone and isinstance(ast.parse(f"({text}\n)", mode="eval").body, ast.Constant)
        code = "pass" if is_literal else fitted(text, source, call.node)
        self._put(source, Replacement(*source.span(call.node), code))
        statement = source.statement_of(call.node)
        comments = body.comments(layout.indent_of(source, statement))
        if layout.starts_line(source, statement) and comments not in self._prelude(source, statement):
            self._add_prelude(source, statement, comments)

    def _as_statements(
        self, call: Call, arguments: dict[str, ast.expr], free: dict[ast.Name, str], reason: str
    ) -> None:
        source, body = call.source, self._body
        statement, scope = source.statement_of(call.node), source.index.scope[call.node]
        earlier = earlier_operands(source, call.node)
        if earlier is None or not layout.has_own_lines(source, statement, statement):
            raise Folded(source, call.node, reason)
        if isinstance(statement, ast.Assert):
            self._change.assumptions.append("Assertions are not turned off with `-O`.")
        if scope.is_class or (
            not scope.parent and any(isinstance(one, ast.AnnAssign) for one in checks.own_nodes(body.block))
        ):
            raise source.refusal(call.node, f"{reason}, and its statements cannot be put here", BY_HAND)
        checks.refuse_variables_by_name(source, scope.node)
        indent, text = layout.indent_of(source, statement), ""
        for node in (one for one in earlier if one not in self._kept):
            name = self._fresh_name(call, "value", free)
            text += assignment(indent, name, self._code(source, node, free))
            self._put(source, Replacement(*source.span(node), fitted(name, source, node)))
            self._kept.add(node)
        values = {
            name: self._code(source, node, free)
            for name, node in arguments.items()
            if self._can_stand(call, name, arguments)
        }
        names = {name: self._fresh_name(call, name, free) for name in body.locals if name not in values}
        for name, node in arguments.items():
            if name not in values:
                text += assignment(indent, names[name], self._code(source, node, free))
        statements, value = self._statements(call, indent, self._respellings(values, names, free), free)
        if value is not None and not can_be_quoted(value, source, call.node):
            code, value = value, self._fresh_name(call, "result", free)
            statements += assignment(indent, value, code)
        self._add_prelude(source, statement, text + statements)
        if value is not None:
            self._put(source, Replacement(*source.span(call.node), fitted(value, source, call.node)))
            return
        start, end = source.line_start(statement.lineno), source.line_start(layout.last_line(statement) + 1)
        comment = source.text[source.end(statement) : end].strip()
        self._put(source, Replacement(start, end, f"{indent}{comment}\n" if comment else ""))

    def _statements(
        self, call: Call, indent: str, edits: list[Replacement], free: dict[ast.Name, str]
    ) -> tuple[str, str | None]:
        """The body, and the code that gives the call's value. None where the call's statement is to go."""
        body, parent = self._body, call.source.index.parent[call.node]
        is_alone = isinstance(parent, ast.Expr)
        if not body.returns_early:
            text, result = body.leading_statements(indent, edits), body.result
            if (
                is_alone
                and body.statements
                and (result is None or isinstance(result, ast.Name | ast.Constant))
            ):
                return text, None
            return text, body.code(result, edits) if result else "None"
        if isinstance(parent, ast.Return):
            return body.whole(indent, edits), None
        name = None if is_alone else self._fresh_name(call, "result", free)
        return body.assigning(name, indent, edits, partial(self._fresh_name, call, free=free)), name

    def _respellings(
        self, values: dict[str, str], names: dict[str, str], free: dict[ast.Name, str]
    ) -> list[Replacement]:
        return self._body.respellings(values, names, {node: free[node] for node in self._body.free})

    def _fresh_name(self, call: Call, name: str, free: dict[ast.Name, str]) -> str:
        source, scope = call.source, call.source.index.scope[call.node]
        # Calls in other statements may share variables, unless a closure goes on reading them.
        holder = scope.node if self._body.captured else source.statement_of(call.node)
        introduced = self._introduced.setdefault(holder, set())
        taken = (
            {spelling.partition(".")[0] for spelling in free.values()} | self._body.inner_names | introduced
        )
        if not scope.parent:
            taken |= self._module_names
            self.files_with_new_globals.add(source.path)
        introduced.add(fresh := checks.fresh_name(source, scope, name, taken))
        return fresh

    def _code(self, source: Source, argument: ast.expr, free: dict[ast.Name, str]) -> str:
        if self._is_default(argument):
            return free[argument] if isinstance(argument, ast.Name) else self._home.code(argument)
        start, end = source.span(argument)
        made = self._change.replacements.get(source.path, ())
        return replaced(
            source.text, [one for one in made if start <= one.start and one.end <= end], start, end
        )

    def _prelude(self, source: Source, statement: ast.stmt) -> str:
        return self._preludes.get((source, source.line_start(first_line(statement))), "")

    def _add_prelude(self, source: Source, statement: ast.stmt, text: str) -> None:
        self._preludes[source, source.line_start(first_line(statement))] = (
            self._prelude(source, statement) + text
        )

    def _put(self, source: Source, new: Replacement) -> None:
        made = self._change.replacements.setdefault(source.path, set())
        made -= {one for one in made if new.start <= one.start < one.end <= new.end}
        made.add(new)

    def finish(self, callers: Callers, *, keeps_definition: bool) -> None:
        change, home, function = self._change, self._home, self._function
        needed = self._borrowing.imports
        for (source, statement), lines in needed.items():
            indent = layout.indent_of(source, statement)
            text = "".join(f"{indent}{line}\n" for line in sorted(lines.values()))
            place = source, source.line_start(first_line(statement))
            self._preludes[place] = text + self._preludes.get(place, "")
        for (source, offset), prelude in self._preludes.items():
            change.insert(source.path, offset, prelude)
        if keeps_definition:
            return
        change.replace(home.path, *layout.removal(home, function, layout.line_above_comments(home, function)))
        for source, alias in callers.uses.imports:
            holder = source.index.parent[alias]
            assert isinstance(holder, ast.ImportFrom)
            if len(holder.names) > 1:
                listed = import_list(source, holder)
                change.replace(source.path, *listed.without(listed.position(alias)))
            elif (source, holder) in needed:
                end = source.line_start(layout.last_line(holder) + 1)
                change.replace(source.path, source.line_start(holder.lineno), end, "")
            else:
                change.replace(source.path, *layout.removal(source, holder, holder.lineno))
                change.assumptions.append(f"{source.path} does not rely on what importing {home.path} does.")
