"""Lowers expressions, conditions and assignment targets."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from lsp_server.engine.ir import Op, type_mark
from lsp_server.engine.ir.builder import Builder, Draft
from lsp_server.engine.languages.python import syntax


class ExpressionLowering(Builder, ABC):
    """Leaves it to a subclass to say where variables live."""

    def __init__(self, unbound: Op, stored_attributes: set[str]) -> None:
        super().__init__(unbound)
        self.has_called = False
        """Whether something was called since the last MAY_RAISE."""
        self.has_bound = False
        """Whether a variable was assigned since then."""
        self._stored_attributes = stored_attributes

    @abstractmethod
    def load(self, node: syntax.Name) -> int: ...

    @abstractmethod
    def bind(self, name: str, value: int, at: syntax.Node) -> None: ...

    @abstractmethod
    def may_raise(self, at: syntax.Node) -> None:
        """Lets the handler, if there is one, see the variables as they are now."""

    @abstractmethod
    def define(self, node: syntax.Definition) -> int: ...

    def value(self, node: syntax.Node) -> int:
        if type(node) is syntax.Name:
            return self.load(node)
        return _LOWERERS[type(node)](self, node)

    def value_or_none(self, node: syntax.Node | None, at: syntax.Node) -> int:
        return self.emit(Op.CONSTANT, at) if node is None else self.value(node)

    def test(self, node: syntax.Node, if_true: Draft, if_false: Draft, name: str = "") -> None:
        """Ends the current block by branching on the truth of `node`."""
        while isinstance(node, syntax.Unary) and node.operator == "not":
            node, if_true, if_false = node.operand, if_false, if_true
        if isinstance(node, syntax.Logical):
            for operand in node.operands[:-1]:
                following = Draft()
                if node.operator == "and":
                    self.test(operand, following, if_false, name)
                else:
                    self.test(operand, if_true, following, name)
                self.start(following)
            self.test(node.operands[-1], if_true, if_false, name)
        elif isinstance(node, syntax.Conditional):
            for condition, value in node.arms:
                chosen, following = Draft(), Draft()
                self.test(condition, chosen, following, name)
                self.start(chosen)
                self.test(value, if_true, if_false, name)
                self.start(following)
            self.test(node.otherwise, if_true, if_false, name)
        elif isinstance(node, syntax.Comparison):
            self.end(Op.BRANCH, node, (self._compare(node, if_false, name),), if_true, if_false, name=name)
        else:
            self.end(Op.BRANCH, node, (self.value(node),), if_true, if_false, name=name)

    def require(self, condition: int, at: syntax.Node, otherwise: Draft, name: str = "") -> None:
        """Carries on where the condition holds."""
        following = Draft()
        self.end(Op.BRANCH, at, (condition,), following, otherwise, name=name)
        self.start(following)

    def next_element(self, iterable: int, at: syntax.Node, exhausted: Draft) -> int:
        self.require(self.emit(Op.HAS_NEXT, at, (iterable,)), at, exhausted)
        return self.emit(Op.ELEMENT, at, (iterable,))

    def assign(self, target: syntax.Node, value: int, at: syntax.Node) -> None:
        if isinstance(target, syntax.Name):
            self.bind(target.name, value, at)
            self.has_bound = True
        elif isinstance(target, syntax.Display):
            for element, part in zip(target.elements, self.unpack(value, target.elements), strict=True):
                self.assign(element.value if isinstance(element, syntax.Starred) else element, part, at)
        elif isinstance(target, syntax.Chain):
            if self.has_bound:
                self.may_raise(target)
            self.store(target, self.owner_and_key(target), value, at)

    def unpack(self, value: int, targets: list[syntax.Node]) -> list[int]:
        values = []
        shift = 0
        for position, target in enumerate(targets):
            if isinstance(target, syntax.Starred):
                shift = len(targets)
                whole = self.emit(Op.BUILD, target, (value,), "list", labels=("*",))
                bounds = position, position + 1 - shift or None, None
                constants = [self.emit(Op.CONSTANT, target, value=bound) for bound in bounds]
                values.append(self.emit(Op.SLICE, target, (whole, *constants)))
            else:
                values.append(self.emit(Op.UNPACK, target, (value,), value=position - shift))
        return values

    def owner_and_key(self, target: syntax.Chain) -> tuple[int, ...]:
        """The operands of a store or a deletion: the object, and the key unless it is an attribute."""
        owner = self._follow(target.first, target.links[:-1])
        last = target.links[-1]
        if isinstance(last, syntax.Subscript):
            return owner, self.value(last.key)
        if isinstance(last, syntax.Attribute) and not (len(target.links) == 1 and _is_self(target.first)):
            self._stored_attributes.add(last.name)
        return (owner,)

    def store(self, target: syntax.Chain, operands: tuple[int, ...], value: int, at: syntax.Node) -> None:
        last = target.links[-1]
        if isinstance(last, syntax.Attribute):
            self.emit(Op.STORE_ATTRIBUTE, at, (*operands, value), last.name)
        elif isinstance(last, syntax.Subscript):
            self.emit(Op.STORE_ITEM, at, (*operands, value))

    def _constant(self, node: syntax.Value) -> int:
        return self.emit(Op.CONSTANT, node, (), type_mark(node.value), node.value)

    def _opaque(self, node: syntax.Opaque) -> int:
        return self.emit(Op.UNKNOWN, node, (), node.name)

    def _operation(self, node: syntax.Operation) -> int:
        return self.emit(
            node.op, node, tuple(map(self.value, node.operands)), node.name, node.value, node.labels
        )

    def _chain(self, node: syntax.Chain) -> int:
        if type(node.first) is syntax.Name and node.first.name in ("setattr", "delattr"):
            self._note_attribute_named_in(node.links[0])
        return self._follow(node.first, node.links)

    def _note_attribute_named_in(self, call: syntax.Node) -> None:
        match call:
            case syntax.Call(arguments=[owner, syntax.Value(value=str(name)), *_]) if not _is_self(owner):
                self._stored_attributes.add(name)

    def _follow(self, first: syntax.Node, links: list[Any]) -> int:
        value = self.load(first) if type(first) is syntax.Name else self.value(first)
        method = ""
        for position, link in enumerate(links, 1):
            kind = type(link)
            if kind is syntax.Attribute:
                if position < len(links) and type(links[position]) is syntax.Call:
                    method = link.name
                else:
                    value = self.emit(Op.ATTRIBUTE, link, (value,), link.name)
            elif kind is syntax.Call:
                args = [value]
                for one in link.arguments:
                    args.append(
                        self.load(one) if type(one) is syntax.Name else _LOWERERS[type(one)](self, one)
                    )
                value = self.emit(Op.METHOD if method else Op.CALL, link, (*args,), method, None, link.labels)
                method, self.has_called = "", True
            elif kind is syntax.Binary:
                value = self.emit(Op.BINARY, link, (value, self.value(link.right)), link.operator)
            elif type(link.key) is syntax.Slice:
                bounds = [self.value_or_none(bound, link.key) for bound in link.key.bounds]
                value = self.emit(Op.SLICE, link, (value, *bounds))
            else:
                value = self.emit(Op.ITEM, link, (value, self.value(link.key)))
        return value

    def _slice(self, node: syntax.Slice) -> int:
        return self.emit(
            Op.UNKNOWN, node, tuple(self.value(bound) for bound in node.bounds if bound), "slice"
        )

    def _starred(self, node: syntax.Starred) -> int:
        return self.emit(Op.UNKNOWN, node, (self.value(node.value),))

    def _unary(self, node: syntax.Unary) -> int:
        return self.emit(Op.UNARY, node, (self.value(node.operand),), node.operator)

    def _choice(self, node: syntax.Node) -> int:
        result, done = self.temporary(), Draft()
        self._choose(node, result, done, done)
        self.start(done)
        return self.read(result, node)

    def _choose(self, node: syntax.Node, result: str, if_true: Draft, if_false: Draft) -> None:
        """Like `test`, but leaves the deciding value in the variable `result`."""
        if isinstance(node, syntax.Logical):
            for operand in node.operands[:-1]:
                following = Draft()
                if node.operator == "and":
                    self._choose(operand, result, following, if_false)
                else:
                    self._choose(operand, result, if_true, following)
                self.start(following)
            self._choose(node.operands[-1], result, if_true, if_false)
        elif isinstance(node, syntax.Conditional):
            for condition, arm in node.arms:
                chosen, following = Draft(), Draft()
                self.test(condition, chosen, following)
                self.start(chosen)
                self._choose(arm, result, if_true, if_false)
                self.start(following)
            self._choose(node.otherwise, result, if_true, if_false)
        else:
            value = self.value(node)
            self.write(result, value)
            if if_true is if_false:
                self.end(Op.JUMP, node, (), if_true)
            else:
                self.end(Op.BRANCH, node, (value,), if_true, if_false)

    def _comparison(self, node: syntax.Comparison) -> int:
        done = Draft()
        if len(node.operators) == 1:
            return self._compare(node, done)
        result = self.temporary()
        self._compare(node, done, result=result)
        self.jump(done, node)
        self.start(done)
        return self.read(result, node)

    def _compare(self, node: syntax.Comparison, if_false: Draft, name: str = "", result: str = "") -> int:
        """The last comparison of the chain, reached if all the others hold."""
        left = self.value(node.operands[0])
        outcome = None
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            if outcome is not None:
                self.require(outcome, node, if_false, name)
            right = self.value(operand)
            outcome = self.emit(Op.COMPARE, node, (left, right), operator)
            if result:
                self.write(result, outcome)
            left = right
        return left if outcome is None else outcome

    def _display(self, node: syntax.Display) -> int:
        elements = node.elements
        if syntax.Starred not in map(type, elements):
            return self.emit(Op.BUILD, node, tuple(map(self.value, elements)), node.kind)
        args = tuple(self.value(e.value if isinstance(e, syntax.Starred) else e) for e in elements)
        labels = tuple(e.stars if isinstance(e, syntax.Starred) else "" for e in elements)
        return self.emit(Op.BUILD, node, args, node.kind, labels=labels)

    def _interpolated(self, node: syntax.Interpolated) -> int:
        return self.emit(Op.CONCAT, node, tuple(map(self.value, node.parts)))

    def _formatted(self, node: syntax.Formatted) -> int:
        value = self.value(node.value)
        specification = self.value(node.specification or syntax.Value(node.start, node.end, ""))
        return self.emit(Op.FORMAT, node, (value, specification), node.conversion)

    def _walrus(self, node: syntax.Walrus) -> int:
        value = self.value(node.value)
        self.bind(node.target.name, value, node)
        self.may_raise(node)
        return value

    def _yield(self, node: syntax.Yield) -> int:
        value = self.value_or_none(node.value, node)
        self.has_called = True
        if not node.delegates:
            return self.emit(Op.YIELD, node, (value,))
        header, done = self.start_loop(node), Draft()
        self.emit(Op.YIELD, node, (self.next_element(value, node, done),))
        self.jump(header, node)
        self.start(done)
        return self.emit(Op.UNKNOWN, node, (value,))

    def _comprehension(self, node: syntax.Comprehension) -> int:
        result = self.emit(Op.BUILD, node, (), node.kind, "lazy" if node.is_lazy else None)
        done = header = Draft()
        for clause in node.clauses:
            iterable = self.value(clause.iterable)
            exhausted, header = header, self.start_loop(clause)
            self.assign(clause.target, self.next_element(iterable, clause.iterable, exhausted), clause.target)
            for condition in clause.conditions:
                kept = Draft()
                self.test(condition, kept, header)
                self.start(kept)
        first = node.results[0]
        if len(node.results) == 2:
            self.emit(Op.STORE_ITEM, node, (result, *map(self.value, node.results)))
        elif isinstance(first, syntax.Starred):
            method = "extend" if node.kind == "list" else "update"
            self.emit(Op.METHOD, node, (result, self.value(first.value)), method, labels=("",))
        else:
            method = "append" if node.kind == "list" else "add"
            self.emit(Op.METHOD, node, (result, self.value(first)), method, labels=("",))
        self.jump(header, node)
        self.start(done)
        return result

    def _lambda(self, node: syntax.Definition) -> int:
        return self.define(node)


def _is_self(node: syntax.Node) -> bool:
    return isinstance(node, syntax.Name) and node.name == "self"


_LOWERERS: dict[type, Callable[[ExpressionLowering, Any], int]] = {
    syntax.Value: ExpressionLowering._constant,
    syntax.Opaque: ExpressionLowering._opaque,
    syntax.Operation: ExpressionLowering._operation,
    syntax.Chain: ExpressionLowering._chain,
    syntax.Slice: ExpressionLowering._slice,
    syntax.Starred: ExpressionLowering._starred,
    syntax.Unary: ExpressionLowering._unary,
    syntax.Logical: ExpressionLowering._choice,
    syntax.Conditional: ExpressionLowering._choice,
    syntax.Comparison: ExpressionLowering._comparison,
    syntax.Display: ExpressionLowering._display,
    syntax.Interpolated: ExpressionLowering._interpolated,
    syntax.Formatted: ExpressionLowering._formatted,
    syntax.Walrus: ExpressionLowering._walrus,
    syntax.Yield: ExpressionLowering._yield,
    syntax.Comprehension: ExpressionLowering._comprehension,
    syntax.Definition: ExpressionLowering._lambda,
}
