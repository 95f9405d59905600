"""Works out a value backwards from its use, ignoring the order of statements.

Applications build their route tables with loops, helpers and wrappers, so this follows containers,
text and short chains of calls. It lists what a value may be, and proves nothing.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property, reduce
from itertools import product
from math import prod

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.library import UNRESOLVED
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.code import Code
from lsp_server.engine.resolve.program import Program, function, functions_of, listed, scope, signature
from lsp_server.engine.resolve.routes.arguments import completed, given_to, labelled, wrapped
from lsp_server.engine.resolve.routes.assignments import ADDS_ONE, assignments
from lsp_server.engine.resolve.routes.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    Closure,
    Environment,
    Made,
    Object,
    Place,
    Super,
    Table,
    Values,
    at_key,
    at_position,
    callables,
    elements,
    inexact,
    items_of,
    opaque,
    pair,
    strings,
    union,
)
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Instance, Lib, Unit, Variable, const

_DEEPEST_CALL = 5
_DEEPEST_OPERAND = 200
_MOST_TEXTS = 16
_LONGEST_TEXT = 2000
_COPIES = ("list", "tuple", "set", "sorted", "reversed", "itertools.chain")
_NO_BODY = ir.Function("", "module", None, [], [], [])


class Evaluator:
    """For one function, under what is known of its arguments and of those of the functions around it."""

    def __init__(
        self, program: Program, unit: Unit, environment: Environment = (), caller: "Evaluator | None" = None
    ) -> None:
        self.program, self.unit, self.environment = program, unit, environment
        self._depth: int = caller._depth + 1 if caller else 0
        self._callees: dict[tuple[Unit, Environment, int], Evaluator] = caller._callees if caller else {}
        self._values: dict[int, Values] = {}
        self._nesting = 0
        self._loop: tuple[int, Evaluator] | None = None
        """In one round of a loop: its element, and the evaluator of all that comes before."""

    @cached_property
    def body(self) -> ir.Function:
        """Read only when it is needed, so that an edit of it disturbs no reader of a mere name."""
        return function(self.program, self.unit) or _NO_BODY

    @cached_property
    def code(self) -> list[ir.Instruction]:
        return self.body.instructions

    def value(self, index: int) -> Values:
        if self._loop and index < self._loop[0]:
            return self._loop[1].value(index)
        if index not in self._values:
            if self._nesting == _DEEPEST_OPERAND:
                return UNKNOWN
            self._values[index] = UNKNOWN  # What a loop makes of it.
            self._nesting += 1
            self._values[index] = self._with_additions(index, self._computed(index))
            self._nesting -= 1
        return self._values[index]

    def variable(self, name: str) -> Values:
        return union(map(self.value, assignments(self.program, self.unit).variables.get(name, ())))

    def rounds(self, operands: Sequence[int]) -> Iterator["Evaluator"]:
        """One for each element of the loop that these depend on, so that a row's columns stay together."""
        loop = None if self._loop else next(loops_behind(self.code, operands), None)
        if loop is None:
            yield self
            return
        for element in dict.fromkeys(elements(self.value(self.code[loop].args[0]))):
            one = copy(self)
            one._values, one._loop = {loop: element}, (loop, self)
            yield one

    def arguments(self, index: int) -> Arguments:
        call = self.code[index]
        if call.op is Op.DECORATE:
            return Arguments([self.value(call.args[1])])
        return labelled(call.labels, map(self.value, call.args[1:]))

    def argument(self, index: int, wanted: Sequence[int | str]) -> Values:
        """One of a call's. The others are left alone, unless it may be among those that are spread."""
        call = self.code[index]
        if not wanted or call.op not in (Op.CALL, Op.METHOD):
            return ()
        for position, (label, value) in enumerate(zip(call.labels, call.args[1:], strict=True)):
            if (label or position) in wanted and (label or "*" not in call.labels[:position]):
                return self.value(value)
        return self.arguments(index).pick(wanted) if {"*", "**"}.intersection(call.labels) else ()

    def called(self, index: int) -> Values:
        call = self.code[index]
        first = self.value(call.args[0])
        return self.member(first, call.name) if call.op is Op.METHOD else first

    def member(self, owners: Values, name: str) -> Values:
        return union(self._member(owner, name) or UNKNOWN for owner in owners)

    def library_members(self, owner: Atom, name: str) -> list[str]:
        """The libraries' names for a member, also where a class of the workspace overrides it."""
        owner = owner.receiver if isinstance(owner, Super) else owner
        if isinstance(owner, Object | Class):
            bases = classes.library_bases(self.program, owner.unit)
        else:
            bases = [owner.name] if isinstance(owner, Lib) else []
        return [self.program.library.member(base, name) for base in bases]

    def enter(self, callee: Atom, arguments: Arguments) -> "Evaluator | None":
        """The body that a call runs. For a class, that of its `__init__`."""
        if isinstance(callee, Class):
            callee = self.member((Object(callee.unit),), "__init__")[0]
        head = signature(self.program, callee.unit) if isinstance(callee, Closure) else None
        if head is None or not isinstance(callee, Closure):
            return None
        if callee.receiver:
            arguments = arguments._replace(positional=[callee.receiver, *arguments.positional])
        given = tuple(
            given_to(arguments, head, position) or self._default(callee, head, parameter)
            for position, parameter in enumerate(head.parameters)
        )
        outer = tuple(one for one in callee.environment if one[0] != callee.unit)
        return self._inner(callee.unit, (*outer, (callee.unit, given)))

    def expression(self, expression: ir.Expression | None) -> Values:
        """One in the head of a definition that this body holds. What it makes has no place."""
        if expression is None or expression.kind in ("subscript", "other"):
            return UNKNOWN
        if expression.kind == "literal":
            return (const(expression.value),)
        if expression.kind == "name":
            first, *rest = expression.name.split(".")
            values = self._named(names.visible_name(self.program, self.unit, first))
            return reduce(self.member, rest, values)
        parts = tuple(map(self.expression, expression.parts))
        if expression.kind == "sequence":
            return (Table(parts),)
        return self.result(parts[0], (), labelled(expression.labels, parts[1:]), None) or UNKNOWN

    def result(self, callees: Values, receiver: Values, arguments: Arguments, place: Place | None) -> Values:
        """What a call gives."""
        found: list[Values] = []
        for callee in callees:
            if isinstance(callee, Made) and callee.callee == "functools.partial":
                found.append(self.result(callee.arguments.pick([0]), (), completed(callee, arguments), place))
            elif isinstance(callee, Lib):
                found.append(self._of_library(callee, receiver, arguments, place))
            elif isinstance(callee, Class):
                found.append(self._constructed(callee, arguments, place))
            else:
                found.append(self._of_function(callee, arguments, place))
        return union(found)

    def _default(self, callee: Closure, head: ir.Function, parameter: ir.Parameter) -> Values:
        if parameter.default is None or parameter.default.kind == "literal":
            return self.expression(parameter.default)
        if parameter.default_cell >= 0:
            owner, name = head.free[parameter.default_cell]
            outer = self._inner(Unit(callee.unit.path, owner), callee.environment)
            return (outer and outer.variable(name)) or UNKNOWN
        outer = self._inner(names.enclosing(callee.unit, head), callee.environment)
        return outer.expression(parameter.default) if outer else UNKNOWN

    def _named(self, meaning: names.Meaning) -> Values:
        found: list[Values] = []
        for atom in meaning:
            rows = self.program.library.behaviour(atom.name) if isinstance(atom, Lib) else None
            if isinstance(atom, Variable):
                found.append(self._held(atom))
            elif rows and rows.attribute:
                found.append((Lib(rows.attribute.type, instance=True),) if rows.attribute.type else UNKNOWN)
            else:
                found.append((Closure(atom.unit) if isinstance(atom, Func) else atom,))
        return union(found) or UNKNOWN

    def _held(self, variable: Variable) -> Values:
        return variable_values(self.program, variable)

    def _inner(self, unit: Unit, environment: Environment) -> "Evaluator | None":
        if self._depth == _DEEPEST_CALL:
            return None
        key = (unit, environment, self._depth)
        if key not in self._callees:
            self._callees[key] = type(self)(self.program, unit, environment, self)
        return self._callees[key]

    def _computed(self, index: int) -> Values:
        program, path, one = self.program, self.unit.path, self.code[index]
        match one.op:
            case Op.CONSTANT:
                return (const(one.value),)
            case Op.UNDEFINED:
                return ()
            case Op.PARAMETER:
                return self._parameter(index)
            case Op.PHI | Op.ENTER:
                return union(map(self.value, one.args))
            case Op.GLOBAL:
                return self._named(names.global_name(program, path, one.name))
            case Op.IMPORT:
                return self._named(names.imported(program, path, one.name, one.value))
            case Op.LOAD_CELL:
                return self._cell(self.code[one.args[0]])
            case Op.FUNCTION:
                return (Closure(Unit(path, one.name), self.environment),)
            case Op.CLASS:
                return (Class(Unit(path, one.name)),)
            case Op.ATTRIBUTE:
                return self.member(self.value(one.args[0]), one.name)
            case Op.DECORATE:
                return self._decorated(index)
            case Op.CALL | Op.METHOD:
                return self._result(index)
            case Op.BUILD:
                return (self._table(one),)
            case Op.ITEM:
                return at_key(self.value(one.args[0]), self.value(one.args[1]))
            case Op.ELEMENT:
                return union(elements(self.value(one.args[0])))
            case Op.UNPACK:
                return at_position(self.value(one.args[0]), one.position)
            case Op.SLICE:
                return (inexact(items_of(self.value(one.args[0]))),)
            case Op.CONCAT:
                return _concatenated([self.value(part) for part in one.args])
            case Op.BINARY if one.name in ("+", "+="):
                return _concatenated([self.value(part) for part in one.args])
        return UNKNOWN

    def _parameter(self, position: int) -> Values:
        if given := dict(self.environment).get(self.unit):
            return given[position]
        declared = Code(self.program, self.unit, self.body).meaning(position)
        if isinstance(declared, Instance | Class):
            # It may be of a subclass, with other values in its members.
            return (Object(declared.unit) if isinstance(declared, Instance) else declared, *UNKNOWN)
        return (declared, *UNBOUND) if declared else UNBOUND

    def _cell(self, cell: ir.Instruction) -> Values:
        if cell.op is Op.NEW_CELL:
            return self.variable(cell.name) or UNKNOWN
        owner, name = self.body.free[cell.position]
        outer = self._inner(Unit(self.unit.path, owner), self.environment)
        return (outer and outer.variable(name)) or UNKNOWN

    def _table(self, build: ir.Instruction) -> Table:
        is_mapping = build.name == "dict"
        items: list[Values] = []
        parts = zip(build.labels or [""] * len(build.args), map(self.value, build.args), strict=True)
        for label, values in parts:
            if label:
                items += items_of(values) if is_mapping else elements(values)
            else:
                items.append(pair(values, next(parts)[1]) if is_mapping else values)
        return inexact(items, is_mapping=is_mapping) if build.labels else Table(tuple(items), is_mapping)

    def _with_additions(self, index: int, values: Values) -> Values:
        tables = tuple(one for one in values if isinstance(one, Table))
        additions = assignments(self.program, self.unit).additions.get(index) if tables else None
        if not additions:
            return values
        self._values[index] = values
        is_mapping, items = tables[0].is_mapping, [*items_of(values)]
        for at in additions:
            addition = self.code[at]
            for one in self.rounds(addition.args[1:]):
                added = one.value(addition.args[-1])
                if addition.op is Op.STORE_ITEM and is_mapping:
                    items.append(pair(one.value(addition.args[1]), added))
                else:
                    items += [added] if addition.name in ("", *ADDS_ONE) else items_of(added)
        return (inexact(items, is_mapping=is_mapping),)

    def _member(self, owner: Atom, name: str) -> Values:
        program, after = self.program, None
        if isinstance(owner, Super):
            after, owner = owner.after, owner.receiver
        if not isinstance(owner, Object | Class):
            meaning = names.attribute(program, owner, name)
            return self._named(meaning) if meaning else opaque((owner,))
        found = [*self._fields(owner, name)] if isinstance(owner, Object) and not after else []
        if member := classes.member(program, owner.unit, name, after):
            found += [self._bound(atom, owner) for atom in self._named(member.meaning)]
        return union(found) or self._named(tuple(map(Lib, self.library_members(owner, name))))

    def _fields(self, owner: Object, name: str) -> Iterator[Values]:
        for method in self._assigners(owner, name):
            yield from map(method.value, assignments(self.program, method.unit).fields[name])

    def _assigners(self, owner: Object, name: str) -> Iterator["Evaluator"]:
        for ancestor in classes.ancestors(self.program, owner.unit):
            for key in scope(self.program, ancestor).assigners.get(name, ()):
                if method := self._inner(Unit(ancestor.path, key), owner.environment):
                    yield method

    def _bound(self, atom: Atom, owner: Object | Class) -> Values:
        head = signature(self.program, atom.unit) if isinstance(atom, Closure) else None
        kind = classes.method_kind(head) if head else "static"
        if not isinstance(atom, Closure) or kind == "static" or (kind == "plain" and type(owner) is Class):
            return (atom,)
        method = Closure(atom.unit, atom.environment, (Class(owner.unit) if kind == "class" else owner,))
        return self._returned(method, Arguments()) if kind == "property" else (method,)

    def _decorated(self, index: int) -> Values:
        """The definition, and the wrappers that the workspace's decorators put around it."""
        decorators, definition = map(self.value, self.code[index].args)
        # In what `wraps(view)` gives, the view is only held, and is no decorator.
        own = () if any(isinstance(one, Lib) for one in decorators) else callables(decorators)
        made = [self._returned(one, Arguments([definition])) for one in own if isinstance(one, Closure)]
        return union([definition, *map(callables, made)])

    def _result(self, index: int) -> Values:
        call, arguments = self.code[index], self.arguments(index)
        receiver = self.value(call.args[0]) if call.op is Op.METHOD else ()
        if receiver and any(isinstance(one, Table) for one in receiver):
            return _of_table(receiver, call.name, arguments)
        if receiver and all(isinstance(one, Const) for one in receiver):
            return _formatted(receiver, arguments) if call.name == "format" else UNKNOWN
        guess = self.program.library.behaviour(f"{UNRESOLVED}.{call.name}") if receiver else None
        same = callables(receiver) if guess and guess.call and guess.call.type == "self" else ()
        return union([same, self.result(self.called(index), receiver, arguments, (self.unit, index))])

    def _constructed(self, callee: Class, arguments: Arguments, place: Place | None) -> Values:
        initialiser = self.enter(callee, arguments)
        return (Object(callee.unit, initialiser.environment if initialiser else ()),)

    def _of_function(self, callee: Atom, arguments: Arguments, place: Place | None) -> Values:
        returned = self._returned(callee, arguments)
        is_data = all(isinstance(one, Table | Const | Object) for one in returned)
        return returned if is_data else union([returned, wrapped(arguments)])

    def _returned(self, callee: Atom, arguments: Arguments) -> Values:
        inner = self.enter(callee, arguments)
        if inner is None or inner.body.is_generator:
            return opaque((callee,))
        return union(map(inner.value, assignments(self.program, inner.unit).returned)) or UNKNOWN

    def _of_library(self, callee: Lib, receiver: Values, arguments: Arguments, place: Place | None) -> Values:
        name = callee.name
        if name == "super" and (own := classes.class_of_method(self.program, self.unit, self.body)):
            first = self.value(0) if self.body.parameters else UNKNOWN
            return tuple(Super(one, own) if isinstance(one, Object | Class) else one for one in first)
        if name in _COPIES:
            return (inexact(elements(union(arguments.positional))),)
        if name == "dict" and not arguments.positional:
            return (Table(tuple(pair((const(key),), values) for key, values in arguments.keywords), True),)
        rows = self.program.library.behaviour(name)
        model = rows.call if rows else None
        if model and model.type:
            return receiver if model.type == "self" else (Made(model.type, True, name, arguments, place),)
        is_class = not callee.instance and name.rpartition(".")[2][:1].isupper()
        made = (Made(name if is_class else f"{name}()", True, name, arguments, place),)
        return made if rows and rows.registers else made + wrapped(arguments)


def written(program: Program, within: Unit, expression: ir.Expression | None) -> Values:
    """A name, a literal, a call or a sequence in the head of a definition."""
    return Evaluator(program, within).expression(expression)


@remembered(on_cycle=UNKNOWN)
def variable_values(program: Program, variable: Variable) -> Values:
    return assigned_values(program, variable, Evaluator)


def assigned_values(program: Program, variable: Variable, kind: type[Evaluator]) -> Values:
    owner, name = variable.owner, variable.name
    units = [owner]
    if name in scope(program, owner).rebound:
        units += [
            Unit(owner.path, key)
            for key, body in functions_of(program, owner.path).items()
            if any(one.op is Op.STORE_GLOBAL and one.name == name for one in body.instructions)
        ]
    found = union(kind(program, unit).variable(name) for unit in units)
    return union([found, UNKNOWN]) if not found or listed(program, "stored", name) else found


def loops_behind(code: list[ir.Instruction], operands: Sequence[int]) -> Iterator[int]:
    """The elements that these are made from, the nearest first."""
    pending, seen = list(operands), set()
    for index in pending:
        if index not in seen:
            seen.add(index)
            pending += code[index].args
            if code[index].op is Op.ELEMENT:
                yield index


def _of_table(tables: Values, method: str, arguments: Arguments) -> Values:
    match method:
        case "copy":
            return tables
        case "get" | "pop":
            return union([at_key(tables, arguments.pick([0])), arguments.pick([1])])
        case "items":
            return (inexact(items_of(tables)),)
        case "values":
            return (inexact(at_position(item, 1) for item in items_of(tables)),)
    return UNKNOWN


def _concatenated(parts: list[Values]) -> Values:
    if any(isinstance(one, Table) for part in parts for one in part):
        return (inexact(item for part in parts for item in items_of(part)),)
    texts = [strings(part) for part in parts]
    if prod(map(len, texts)) > _MOST_TEXTS:
        return UNKNOWN
    joined = (None if None in chosen else "".join(filter(None, chosen)) for chosen in product(*texts))
    return union(UNKNOWN if text is None or len(text) > _LONGEST_TEXT else (const(text),) for text in joined)


def _formatted(template: Values, arguments: Arguments) -> Values:
    """Only `{}` is filled in."""
    (text, *others) = strings(template)
    pieces = (text or "").split("{}")
    if others or len(pieces) != len(arguments.positional) + 1 or any("{" in piece for piece in pieces):
        return UNKNOWN
    parts: list[Values] = [(const(pieces[0]),)]
    for given, piece in zip(arguments.positional, pieces[1:], strict=True):
        parts += [given, (const(piece),)]
    return _concatenated(parts)
