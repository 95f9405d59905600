"""inline_function: each call becomes the function's body, and the function goes if nothing else names it."""

import ast
from itertools import count

from lsp_server.edits import checks, layout
from lsp_server.edits.borrowing import Borrowing
from lsp_server.edits.calls import Call, Callers, callers_of, is_spread, positional_names
from lsp_server.edits.change import Change, Replacement, replaced
from lsp_server.edits.codebase import Codebase, Symbol
from lsp_server.edits.lists import import_list
from lsp_server.edits.receivers import class_around
from lsp_server.edits.scopes import Function, bound_name, defaults_of, parameters_of
from lsp_server.edits.source import Source, is_docstring, is_dunder, last_name
from lsp_server.edits.substitution import comes_first, fitted, is_constant, is_fixed, obstacle

_BY_HAND = "Inline it by hand."


def inline_function(codebase: Codebase, symbol: Symbol) -> Change:
    change = Change()
    _refuse_unsuitable(symbol)
    callers = callers_of(codebase, symbol, change)
    _refuse_other_targets(symbol, callers)
    inliner = Inliner(codebase, symbol, change)
    # The innermost call comes first, so that an argument holds its own inlined calls.
    for call in sorted(callers.calls, key=lambda one: (one.source.path, one.source.end(one.node))):
        inliner.inline(call)
    doubts = [
        *change.breaking,
        *(source.remark(node, f"`{symbol.name}` is used as a value here") for source, node in callers.values),
        *(mention.remark(f"a string spells `{symbol.name}`") for mention in callers.mentions),
    ]
    # While the definition stays, the uses that were not inlined keep working.
    change.breaking.clear()
    change.unknowns += [doubt._replace(text=f"{doubt.text}, so the definition stays") for doubt in doubts]
    inliner.finish(callers, keeps_definition=bool(change.unknowns))
    change.assumptions.append(
        "Nothing replaces the function at run time, or depends on the depth of the stack."
    )
    change.assumptions.append("Reading an attribute or an item in an argument has no side effect.")
    return change


def _refuse_unsuitable(symbol: Symbol) -> None:
    source, (function, *others) = symbol.source, checks.functions_of(symbol)
    body = list(checks.walk(function.body))
    returns = [node for node in body if isinstance(node, ast.Return) and node is not function.body[-1]]
    faults = {
        "is defined more than once": others,
        "is called by Python itself": is_dunder(symbol.name),
        "is decorated": [one for one in function.decorator_list if last_name(one) != "staticmethod"],
        "is asynchronous": isinstance(function, ast.AsyncFunctionDef),
        "is a generator": any(isinstance(node, ast.Yield | ast.YieldFrom) for node in body),
        "takes `*` or `**` parameters": function.args.vararg or function.args.kwarg,
        "has type parameters": getattr(function, "type_params", None),
        "defines functions or classes": any(isinstance(node, Function | ast.ClassDef) for node in body),
        "imports in its body": any(isinstance(node, ast.alias) for node in body),
        "has a `return` before its end": returns,
    }
    for fault, is_present in faults.items():
        if is_present:
            raise source.refusal(function, f"`{symbol.name}` {fault}", _BY_HAND)
    checks.refuse_moving(source, function.body)


def _refuse_other_targets(symbol: Symbol, callers: Callers) -> None:
    name, function = symbol.name, symbol.functions[0]
    for source, other in callers.definitions:
        if other is not function:
            raise source.refusal(other, f"a call could reach this `{name}` instead", _BY_HAND)
    for use in (use for use in callers.values if not use.is_read):
        raise use.source.refusal(use.node, f"`{name}` may be something else here", _BY_HAND)
    for mention in callers.mentions:
        if mention.kind == "lookup":
            raise mention.source.refusal(
                mention.node, f"`{name}` may be replaced through this string", _BY_HAND
            )
    for node in checks.tied_to_class(function.body):
        home = class_around(symbol.source, node)
        if checks.is_bare_super(node) or any(class_around(*call[:2]) is not home for call in callers.calls):
            raise checks.tie_refusal(symbol.source, node)
    for source, call, _ in callers.calls:
        if function in source.ancestors(call):
            raise source.refusal(call, f"`{name}` calls itself", _BY_HAND)
    if not callers.calls:
        raise symbol.source.refusal(
            function,
            f"no call is known to reach `{name}`",
            "Annotate the objects that it is called on, if any.",
        )


class Inliner:
    def __init__(self, codebase: Codebase, symbol: Symbol, change: Change) -> None:
        self._codebase, self._change, self._home = codebase, change, symbol.source
        self._function = function = symbol.functions[0]
        self._borrowing = Borrowing(codebase, symbol)
        home, self._scope = symbol.source, symbol.source.index.inner[function]
        self._body = function.body[is_docstring(function.body[0]) :]
        last = self._body[-1] if self._body else None
        self._result = last.value if isinstance(last, ast.Return) else None
        self._statements = self._body[:-1] if isinstance(last, ast.Return) else self._body
        self._parameters = [parameter.arg for parameter in parameters_of(function.args)]
        self._locals: dict[str, list[ast.AST]] = {name: [] for name in self._scope.bindings}
        self._free: list[ast.Name] = []
        self._inner_names: set[str] = set()
        self._preludes: dict[tuple[Source, int], str] = {}
        """The statements that go before the line at an offset."""
        self._introduced: dict[ast.stmt, set[str]] = {}
        for node in checks.walk(self._body):
            if name := node.id if isinstance(node, ast.Name) else bound_name(node):
                if (owner := home.owner(node, name)) is self._scope:
                    self._locals[name].append(node)
                elif self._scope in owner.outward():
                    self._inner_names.add(name)
                elif isinstance(node, ast.Name):
                    self._free.append(node)

    def inline(self, call: Call) -> None:
        arguments = self._arguments(call)
        free = {node: self._borrowing.spelling(call, node) for node in self._free}
        spelled = [spelling.partition(".")[0] for node, spelling in free.items() if spelling != node.id]
        names = {node.id for node in checks.walk(arguments.values()) if isinstance(node, ast.Name)}
        if captured := self._inner_names & {*names, *spelled}:
            reason = f"a name clash: the body has a `{min(captured)}` of its own"
            raise call.source.refusal(call.node, reason, "Rename one of them first.")
        if call.source.index.scope[call.node].is_class and self._inner_names:
            raise call.source.refusal(call.node, "the body could not see the class's variables", _BY_HAND)
        for name, nodes in self._locals.items():
            is_kept = any(checks.is_deferred(self._home, node, self._scope) for node in nodes)
            if is_kept and not (name in arguments and is_constant(arguments[name])):
                reason = f"a lambda or generator keeps `{name}`, which would change under it"
                raise self._home.refusal(nodes[0], reason, _BY_HAND)
        if hindrance := self._why_no_expression(call, arguments):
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
            raise source.refusal(node, "the object that it is called on cannot be passed", _BY_HAND)
        positional = [*receiver[:implicit], *node.args]
        arguments = dict(zip(positional_names(self._function), positional, strict=False))
        arguments |= {keyword.arg or "": keyword.value for keyword in node.keywords}
        given = len(arguments)
        for name, default in defaults_of(self._function.args).items():
            if name not in arguments and not is_constant(default):
                reason = f"the default of `{name}` is evaluated once, and would be at each call"
                raise source.refusal(node, reason, "Pass it here first.")
            arguments.setdefault(name, default)
        if given != len(positional) + len(node.keywords) or arguments.keys() != set(self._parameters):
            raise source.refusal(node, "this call does not match the parameters", "Correct it first.")
        return arguments

    def _why_no_expression(self, call: Call, arguments: dict[str, ast.expr]) -> str | None:
        assigns = any(bound_name(node) for nodes in self._locals.values() for node in nodes)
        if self._statements or not self._result or assigns:
            return "the body is not one expression"
        if not all(self._can_be_quoted(name, node) for name, node in arguments.items()):
            return "an argument with quotes cannot go into the body's f-string"
        moving = {name: node for name, node in arguments.items() if not is_fixed(call.source, node)}
        uses = {name: [one for one in self._locals[name] if isinstance(one, ast.Name)] for name in moving}
        for name, node in moving.items():
            if len(uses[name]) > 1 and checks.has_effects(node):
                reason = f"the argument for `{name}` may have side effects, and would be evaluated twice"
                raise call.source.refusal(node, reason, "Assign it to a variable first.")
        is_unsettled = not all(is_fixed(self._home, node) for node in self._free)
        if is_unsettled and any(map(checks.has_effects, moving.values())):
            return "an argument could change a global that the body reads"
        return obstacle(self._result, uses, moving, self._home)

    def _can_be_quoted(self, name: str, argument: ast.expr) -> bool:
        holders = (outer for node in self._locals[name] for outer in self._home.ancestors(node))
        is_in_string = any(isinstance(outer, ast.FormattedValue) for outer in holders)
        return not (is_in_string and set(ast.unparse(argument)) & set("\"'"))

    def _as_expression(self, call: Call, arguments: dict[str, ast.expr], free: dict[ast.Name, str]) -> None:
        assert self._result
        values = {name: self._code(call.source, node) for name, node in arguments.items()}
        text = fitted(self._rewritten(self._result, self._edits(values, {}, free)), call.source, call.node)
        self._put(call.source, Replacement(*call.source.span(call.node), text))

    def _as_statements(
        self, call: Call, arguments: dict[str, ast.expr], free: dict[ast.Name, str], reason: str
    ) -> None:
        source, home = call.source, self._home
        statement, scope = source.statement_of(call.node), source.index.scope[call.node]
        if not comes_first(source, call.node) or not layout.has_own_lines(source, statement, statement):
            reason += ", and the call is not the first thing that its line does"
            raise source.refusal(call.node, reason, "Assign its result to a variable first.")
        if isinstance(statement, ast.Assert):
            self._change.assumptions.append("Assertions are not turned off with `-O`.")
        if scope.is_class:
            raise source.refusal(call.node, f"{reason}, and statements cannot be put here", _BY_HAND)
        checks.refuse_variables_by_name(source, scope.node)
        values = {
            name: self._code(source, node)
            for name, node in arguments.items()
            if is_fixed(source, node)
            and not any(map(bound_name, self._locals[name]))
            and self._can_be_quoted(name, node)
        }
        names = self._fresh_names(call, [name for name in self._locals if name not in values])
        indent, edits = layout.indent_of(source, statement), self._edits(values, names, free)
        text = ""
        for name, node in arguments.items():
            if name not in values:
                code = self._code(source, node)
                is_bare = "\n" in code or isinstance(node, ast.NamedExpr | ast.Yield)
                text += f"{indent}{names[name]} = {f'({code})' if is_bare else code}\n"
        if self._statements:
            if not layout.has_own_lines(home, self._statements[0], self._statements[-1]):
                raise home.refusal(self._statements[-1], "statements share this line", "Split it first.")
            stop = (
                self._body[-1].lineno
                if self._body != self._statements
                else layout.last_line(self._body[-1]) + 1
            )
            lines = range(layout.line_above_comments(home, self._statements[0]), stop)
            inside = [one for one in edits if one.start < home.line_start(stop)]
            text += layout.reindented(home, self._statements, lines, indent, inside)
        self._finish_statement(call, statement, text, edits)

    def _finish_statement(self, call: Call, statement: ast.stmt, text: str, edits: list[Replacement]) -> None:
        source, result = call.source, self._result
        start, end = source.line_start(statement.lineno), source.line_start(layout.last_line(statement) + 1)
        value = fitted(self._rewritten(result, edits), source, call.node) if result else "None"
        is_alone = isinstance(statement, ast.Expr) and statement.value is call.node
        self._preludes[source, start] = self._preludes.get((source, start), "") + text
        if is_alone and text and (result is None or isinstance(result, ast.Name | ast.Constant)):
            comment = source.text[source.end(statement) : end].strip()
            indent = layout.indent_of(source, statement)
            self._put(source, Replacement(start, end, f"{indent}{comment}\n" if comment else ""))
        else:
            self._put(source, Replacement(*source.span(call.node), value))

    def _fresh_names(self, call: Call, names: list[str]) -> dict[str, str]:
        source = call.source
        scope = source.index.scope[call.node]
        introduced = self._introduced.setdefault(source.statement_of(call.node), set())
        taken = {node.id for node in self._free} | self._inner_names | introduced
        fresh: dict[str, str] = {}
        for name in names:
            # At the top of a module, a public name would leak through star imports.
            base = name if scope.parent else f"_{name.lstrip('_')}"
            options = (base if number == 1 else f"{base}_{number}" for number in count(1))
            fresh[name] = next(
                option
                for option in options
                if option not in taken
                and option not in fresh.values()
                and not checks.clash(source, scope, option)
            )
        introduced.update(fresh.values())
        return fresh

    def _edits(
        self, values: dict[str, str], names: dict[str, str], free: dict[ast.Name, str]
    ) -> list[Replacement]:
        home = self._home
        edits = [Replacement(*home.span(node), text) for node, text in free.items() if text != node.id]
        for name, nodes in self._locals.items():
            for node in nodes:
                if name in values and isinstance(node, ast.Name):
                    text = values[name] if node is self._result else fitted(values[name], home, node)
                    edits += [Replacement(*home.span(node), text)] if text != name else []
                elif names[name] != name:
                    start = home.name_start(node, name)
                    edits.append(Replacement(start, start + len(name), names[name]))
        return edits

    def _rewritten(self, node: ast.expr, edits: list[Replacement]) -> str:
        start, end = self._home.span(node)
        return replaced(self._home.text, [one for one in edits if start <= one.start < end], start, end)

    def _code(self, source: Source, argument: ast.expr) -> str:
        if argument not in source.index.parent or self._function in source.ancestors(argument):
            return self._home.code(argument)
        start, end = source.span(argument)
        made = self._change.replacements.get(source.path, ())
        return replaced(
            source.text, [one for one in made if start <= one.start and one.end <= end], start, end
        )

    def _put(self, source: Source, new: Replacement) -> None:
        made = self._change.replacements.setdefault(source.path, set())
        made -= {one for one in made if new.start <= one.start < one.end <= new.end}
        made.add(new)

    def finish(self, callers: Callers, *, keeps_definition: bool) -> None:
        change, home, function = self._change, self._home, self._function
        needed = self._borrowing.imports
        for (source, offset), prelude in self._preludes.items():
            change.insert(source.path, offset, prelude)
        for (source, statement), lines in needed.items():
            text = "".join(
                f"{layout.indent_of(source, statement)}{line}\n" for line in sorted(lines.values())
            )
            change.insert(source.path, source.line_start(statement.lineno), text)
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
