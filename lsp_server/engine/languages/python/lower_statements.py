"""Lowers statements: control flow, exceptions and assignments."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from lsp_server.engine.ir import Op
from lsp_server.engine.ir.builder import Draft
from lsp_server.engine.languages.python import syntax
from lsp_server.engine.languages.python.lower_expressions import ExpressionLowering
from lsp_server.engine.languages.python.lower_patterns import lower_pattern

# A `finally` inside a `finally` multiplies the copies.
_MOST_FINALLY_COPIES = 2000


class _Loop(NamedTuple):
    header: Draft
    done: Draft


class _Finally(NamedTuple):
    body: list[syntax.Node]
    outer_handler: Draft | None


class StatementLowering(ExpressionLowering):
    def __init__(self, unbound: Op, stored_attributes: set[str]) -> None:
        super().__init__(unbound, stored_attributes)
        self._handler: Draft | None = None
        self._enclosing: list[_Loop | _Finally] = []
        self._finally_copies = 0
        self._open_managers = 0

    @abstractmethod
    def unbind(self, node: syntax.Name) -> None: ...

    def suite(self, statements: list[syntax.Node]) -> None:
        for statement in statements:
            # Jumping out of a `with` calls `__exit__`.
            exits = self._open_managers and isinstance(
                statement, syntax.Break | syntax.Continue | syntax.Return
            )
            if self._handler and (self.has_called or exits or _can_raise(statement)):
                self.may_raise(statement)
            lower = _LOWERERS.get(type(statement))
            if lower is None:
                self.value(statement)
            elif self._handler and statement is statements[-1] and isinstance(statement, syntax.Assign):
                self._assign(statement, is_last=True)
            else:
                lower(self, statement)
        if statements:
            self._settle(statements[-1])

    def may_raise(self, at: syntax.Node) -> None:
        self.has_called = self.has_bound = False
        if self._handler:
            following = Draft()
            self.end(Op.MAY_RAISE, at, (), following, self._handler)
            self.start(following)

    def _settle(self, at: syntax.Node) -> None:
        """Lets the handler see what a call did before it raised."""
        if self.has_called:
            self.may_raise(at)

    def _throw(self, at: syntax.Node, args: tuple[int, ...] = (), name: str = "") -> None:
        self.end(Op.RAISE, at, args, *([self._handler] if self._handler else []), name=name)
        self.has_called = False
        self.start(Draft())

    def _assign(self, node: syntax.Assign, is_last: bool = False) -> None:
        if node.value is None:
            return
        target = node.targets[0]
        if len(node.targets) == 1 and (pairs := _pairs(target, node.value)):
            values = [self.value(value) for _, value in pairs]
            for (element, _), value in zip(pairs, values, strict=True):
                self.assign(element, value, node)
            return
        value = self.value(node.value)
        if is_last and isinstance(target, syntax.Name):
            self._settle(node)  # If the call raises, the variable keeps its old value.
        for target in node.targets:
            self.assign(target, value, node)

    def _update(self, node: syntax.Update) -> None:
        target = node.target
        if not isinstance(target, syntax.Chain):
            operands = self.value(target), self.value(node.value)
            self.assign(target, self.emit(Op.BINARY, node, operands, node.operator), node)
            return
        place, last = self.owner_and_key(target), target.links[-1]
        if isinstance(last, syntax.Attribute):
            old = self.emit(Op.ATTRIBUTE, target, place, last.name)
        else:
            old = self.emit(Op.ITEM if len(place) == 2 else Op.UNKNOWN, target, place)
        self.store(
            target, place, self.emit(Op.BINARY, node, (old, self.value(node.value)), node.operator), node
        )

    def _delete(self, node: syntax.Delete) -> None:
        pending = node.targets[::-1]
        while pending:
            target = pending.pop()
            if isinstance(target, syntax.Name):
                self.unbind(target)
            elif isinstance(target, syntax.Display):
                pending += reversed(target.elements)
            elif isinstance(target, syntax.Chain):
                last = target.links[-1]
                if isinstance(last, syntax.Attribute):
                    self.emit(Op.DELETE, node, self.owner_and_key(target), last.name)
                elif isinstance(last, syntax.Subscript):
                    self.emit(Op.DELETE, node, self.owner_and_key(target))

    def _import(self, node: syntax.Import) -> None:
        for name, module, member in node.bindings:
            self.bind(name.name, self.emit(Op.IMPORT, name, (), module, member), name)

    def _definition(self, node: syntax.Definition) -> None:
        value = self.define(node)
        if node.scope.kind != "lambda":
            self.bind(node.name.name, value, node.name)

    def _broken(self, node: syntax.Broken) -> None:
        for name in node.names:
            self.bind(name.name, self.emit(Op.UNKNOWN, name, (), "broken"), name)

    def _return(self, node: syntax.Return) -> None:
        value = self.value_or_none(node.value, node)
        self._settle(node)
        if self._run_finally_blocks(0):
            self.end(Op.RETURN, node, (value,))
        self.start(Draft())

    def _leave_round(self, node: syntax.Break | syntax.Continue) -> None:
        for depth in reversed(range(len(self._enclosing))):
            loop = self._enclosing[depth]
            if isinstance(loop, _Loop):
                if self._run_finally_blocks(depth):
                    target = loop.done if isinstance(node, syntax.Break) else loop.header
                    self.end(Op.JUMP, node, (), target, name=type(node).__name__.lower())
                self.start(Draft())
                return

    def _run_finally_blocks(self, depth: int) -> bool:
        """Lowers the `finally` bodies on the way out to `depth`. False if one of them never finishes."""
        enclosing, handler = self._enclosing, self._handler
        finishes = True
        for position in reversed(range(depth, len(enclosing))):
            frame = enclosing[position]
            if finishes and isinstance(frame, _Finally):
                self._enclosing, self._handler = enclosing[:position], frame.outer_handler
                self._copy_finally(frame.body)
                finishes = not self.is_void
        self._enclosing, self._handler = enclosing, handler
        return finishes

    def _copy_finally(self, body: list[syntax.Node]) -> None:
        self._finally_copies += 1
        if self._finally_copies > _MOST_FINALLY_COPIES:
            raise RecursionError
        self.suite(body)

    def _raise(self, node: syntax.Raise) -> None:
        self._throw(node, tuple(map(self.value, node.operands))[:1])

    def _assert(self, node: syntax.Assert) -> None:
        holds, fails = Draft(), Draft()
        self.test(node.test, holds, fails, "assert")
        self.start(fails)
        if node.message:
            self.value(node.message)
        self._throw(node, name="assert")
        self.start(holds)

    def _if(self, node: syntax.If) -> None:
        done = Draft()
        for test, body in node.arms:
            chosen = Draft()
            following = done if body is node.arms[-1][1] and not node.otherwise else Draft()
            self.test(test, chosen, following)
            self.start(chosen)
            self.suite(body)
            self.jump(done, test)
            self.start(following)
        if node.otherwise:
            self.suite(node.otherwise)
            self.jump(done, node.arms[-1][0])
            self.start(done)

    def _while(self, node: syntax.While) -> None:
        header, body, exhausted = self.start_loop(node.test), Draft(), Draft()
        self.may_raise(node.test)
        self.test(node.test, body, exhausted)
        self.start(body)
        self._loop(node, node.test, header, exhausted)

    def _for(self, node: syntax.For) -> None:
        iterable = self.value(node.iterable)
        header, exhausted = self.start_loop(node.iterable), Draft()
        self.may_raise(node.iterable)
        self.assign(node.target, self.next_element(iterable, node.iterable, exhausted), node.target)
        self._loop(node, node.iterable, header, exhausted)

    def _loop(
        self, node: syntax.While | syntax.For, at: syntax.Node, header: Draft, exhausted: Draft
    ) -> None:
        done = Draft() if node.otherwise else exhausted
        self._enclosing.append(_Loop(header, done))
        self.suite(node.body)
        self._enclosing.pop()
        self.jump(header, at)
        self.start(exhausted)
        if node.otherwise:
            self.suite(node.otherwise)
            self.jump(done, at)
            self.start(done)

    def _try(self, node: syntax.Try) -> None:
        at = syntax.Node(node.start, node.start + len("try"))
        self._settle(at)
        if not node.final:
            self._try_except(node, at)
            return
        outer, failed, done = self._handler, Draft(), Draft()
        self._handler = failed
        self._enclosing.append(_Finally(node.final, outer))
        self._try_except(node, at)
        self._enclosing.pop()
        self._handler = outer
        if not self.is_void:
            self._copy_finally(node.final)
            self.jump(done, at)
        if failed.predecessors:
            self.start(failed)
            self._copy_finally(node.final)
            if not self.is_void:
                self._throw(at, name="again")
        self.start(done)

    def _try_except(self, node: syntax.Try, at: syntax.Node) -> None:
        if not node.handlers:
            self.suite(node.body)
            return
        outer, failed, done = self._handler, Draft(), Draft()
        self._handler, caught = failed, self.caught
        for handler in node.handlers:
            self.caught += ("",) if handler.classes is None else tuple(map(_last_name, handler.classes))
        self.suite(node.body)
        self._handler, self.caught = outer, caught
        if node.otherwise and not self.is_void:
            self.jump(following := Draft(), at)
            self.start(following)
        self.suite(node.otherwise)
        self.jump(done, at)
        self.start(failed)
        for handler in node.handlers:
            following = Draft()
            classes = tuple(map(self.value, handler.classes or ()))
            if handler.classes is not None:
                self.require(self.emit(Op.UNKNOWN, handler, (), "catches"), handler, following)
            if handler.target:
                self.assign(handler.target, self.emit(Op.CAUGHT, handler, classes), handler.target)
            self.suite(handler.body)
            if node.splits_groups and not self.is_void:  # The rest of the group goes on to the next handler.
                self.end(
                    Op.BRANCH, handler, (self.emit(Op.UNKNOWN, handler, (), "catches"),), done, following
                )
            else:
                self.jump(done, handler)
            self.start(following)
        if not self.is_void:
            self._throw(at, name="again")
        self.start(done)

    def _with(self, node: syntax.With) -> None:
        entered: list[tuple[syntax.Node, int, Draft, Draft | None]] = []
        caught = self.caught
        for expression, target in node.items:
            if entered:
                self.may_raise(expression)
            manager = self.value(expression)
            value = self.emit(Op.ENTER, expression, (manager,))
            self._settle(expression)
            if target:
                self.assign(target, value, target)
            failed = Draft()
            entered.append((expression, manager, failed, self._handler))
            self._handler = failed
            self.caught += _expected_by(expression)
        self._open_managers += 1
        self.suite(node.body)
        self._open_managers -= 1
        self.caught = caught
        for expression, manager, failed, outer in reversed(entered):
            self._handler = outer
            if failed.predecessors:
                done, passed_on = Draft(), Draft()
                self.jump(done, expression)
                self.start(failed)
                self.end(
                    Op.BRANCH, expression, (self.emit(Op.SWALLOWS, expression, (manager,)),), done, passed_on
                )
                self.start(passed_on)
                self._throw(expression, name="again")
                self.start(done)
        self.has_called = not self.is_void  # Leaving calls `__exit__`.

    def _match(self, node: syntax.Match) -> None:
        subject, done = self.value(node.subject), Draft()
        for case in node.cases:
            following = Draft()
            lower_pattern(self, case.pattern, subject, following)
            if case.guard:
                self.may_raise(case.guard)
                chosen = Draft()
                self.test(case.guard, chosen, following)
                self.start(chosen)
            self.suite(case.body)
            self.jump(done, case.pattern)
            self.start(following)
        self.jump(done, node.subject)
        self.start(done)


def _can_raise(statement: syntax.Node) -> bool:
    """Whether it needs a MAY_RAISE before it. A loop has one in its header, and `try` has its own."""
    if isinstance(statement, syntax.Assign):
        is_plain = all(isinstance(target, syntax.Name) for target in statement.targets)
        return not (is_plain and isinstance(statement.value, syntax.Value | None))
    if isinstance(statement, syntax.Return):
        return not isinstance(statement.value, syntax.Value | None)
    return not isinstance(statement, syntax.Break | syntax.Continue | syntax.Try | syntax.While)


def _last_name(node: syntax.Node) -> str:
    last = node.links[-1] if isinstance(node, syntax.Chain) else node
    return last.name if isinstance(last, syntax.Name | syntax.Attribute) else "?"


def _expected_by(manager: syntax.Node) -> tuple[str, ...]:
    """The exceptions that it is given, as in `suppress(KeyError)` and `raises(TypeError)`."""
    call = manager.links[-1] if isinstance(manager, syntax.Chain) else None
    names = map(_last_name, call.arguments) if isinstance(call, syntax.Call) else ()
    return tuple(name for name in names if name.endswith(("Error", "Exception")))


def _pairs(target: syntax.Node, value: syntax.Node) -> list[tuple[syntax.Node, syntax.Node]]:
    """What goes where in `a, b = c, d`, which needs no tuple."""
    if not (isinstance(target, syntax.Display) and isinstance(value, syntax.Display)):
        return []
    if value.kind not in ("tuple", "list") or len(target.elements) != len(value.elements):
        return []
    if syntax.Starred in map(type, target.elements + value.elements):
        return []
    return list(zip(target.elements, value.elements, strict=True))


_LOWERERS: dict[type, Callable[[StatementLowering, Any], None]] = {
    syntax.Assign: StatementLowering._assign,
    syntax.Update: StatementLowering._update,
    syntax.Delete: StatementLowering._delete,
    syntax.Import: StatementLowering._import,
    syntax.Definition: StatementLowering._definition,
    syntax.Broken: StatementLowering._broken,
    syntax.Return: StatementLowering._return,
    syntax.Break: StatementLowering._leave_round,
    syntax.Continue: StatementLowering._leave_round,
    syntax.Raise: StatementLowering._raise,
    syntax.Assert: StatementLowering._assert,
    syntax.If: StatementLowering._if,
    syntax.While: StatementLowering._while,
    syntax.For: StatementLowering._for,
    syntax.Try: StatementLowering._try,
    syntax.With: StatementLowering._with,
    syntax.Match: StatementLowering._match,
}
