"""The evaluator that routes are listed with. It keeps where each router and wrapper came from.

It also takes a setting to have its default, which is right for a path, and which taint must not assume.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from typing import Self, cast

from msgspec.structs import replace

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.routers import router_rows, short
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.assignments import ADDS_ONE, assignments, last_values, reaching
from lsp_server.engine.resolve.routes.declared import execution, settings
from lsp_server.engine.resolve.routes.declared.atoms import (
    Built,
    ClassView,
    Member,
    Returned,
    Traced,
    Wrapped,
    unmarked,
)
from lsp_server.engine.resolve.routes.declared.kinds import row_of
from lsp_server.engine.resolve.routes.declared.primitives import folded, is_exact, of_built_in
from lsp_server.engine.resolve.routes.evaluation import Evaluator, assigned_values, loops_behind
from lsp_server.engine.resolve.routes.values import (
    UNBOUND,
    UNKNOWN,
    Arguments,
    Closure,
    Environment,
    Made,
    Object,
    Opaque,
    Place,
    Super,
    Table,
    Values,
    elements,
    inexact,
    items_of,
    opaque,
    union,
)
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Lib, Namespace, Unit, Variable

URL_TABLE = "urlpatterns"

_MOST_STEPS = 100_000
_STEPS_IN_A_ROUND = 10
_TEXT_OPERATIONS = (Op.CONCAT, Op.FORMAT, Op.BINARY, Op.SLICE, Op.COMPARE, Op.UNARY)
_VIEW_MAKERS = ("as_view", "as_asgi")
_VIEW_FIELDS = ("callback", "_callback", "resolve")
_LISTS_OF_ROUTES = ("urls", "routes")


class Budget:
    """Nested loops, helpers and tables multiply the steps that one function takes to read."""

    def __init__(self) -> None:
        self._left = _MOST_STEPS

    def spend(self, steps: int = 1) -> bool:
        self._left -= steps
        return self._left >= 0


class Tracer(Evaluator):
    def __init__(
        self, program: Program, unit: Unit, environment: Environment = (), caller: Evaluator | None = None
    ) -> None:
        super().__init__(program, unit, environment, caller)
        self.budget: Budget = caller.budget if isinstance(caller, Tracer) else Budget()
        self._rounds: tuple[Place, ...] = ()

    def within(self, unit: Unit, environment: Environment = ()) -> "Tracer":
        """For another body, however deep this one is."""
        if (unit, environment) == (self.unit, self.environment):
            return self
        key = (unit, environment, 0)
        if key not in self._callees:
            self._callees[key] = other = Tracer(self.program, unit, environment)
            other._callees, other.budget = self._callees, self.budget
        return cast("Tracer", self._callees[key])

    def entered(self, callee: Atom, arguments: Arguments, place: Place | None) -> "Tracer | None":
        """As `enter`, and the `self` of an `__init__` knows where it is made."""
        if isinstance(callee, Class):
            made = Built(callee.unit, (), arguments, place, self._rounds)
            callee = self.member((made,), "__init__")[0]
        return cast("Tracer | None", self.enter(callee, arguments))

    def variable(self, name: str) -> Values:
        """Text, a URL table and a view that is wrapped later are what a module or a class leaves there."""
        values = super().variable(name)
        is_replaced = all(isinstance(one, Const) for one in values) or any(
            isinstance(one, Wrapped) for one in values
        )
        if self.body.kind not in ("module", "class") or not (is_replaced or name == URL_TABLE):
            return values
        return union(map(self.value, last_values(self.program, self.unit, name))) or values

    def rounds(self, operands: Sequence[int]) -> Iterator[Self]:
        """Nested loops give a round for each combination."""
        return self._nested_rounds(sorted(loops_behind(self.code, operands)))

    def _nested_rounds(self, loops: list[int]) -> Iterator[Self]:
        loops = [loop for loop in loops if not self._loop or loop > self._loop[0]]
        if not loops:
            yield self
            return
        each = list(elements(self.value(self.code[loops[0]].args[0])))
        for number, element in enumerate(
            each if self.budget.spend(len(each) * _STEPS_IN_A_ROUND) else [UNKNOWN]
        ):
            one = copy(self)
            one._values, one._loop = {loops[0]: element}, (loops[0], self)
            one._rounds = (*self._rounds, (self.unit, -1 - number))
            yield from one._nested_rounds(loops)

    def _computed(self, index: int) -> Values:
        one = self.code[index]
        if one.op is Op.PHI:
            return self._merged(index)
        if one.op is Op.LOAD_CELL and self.code[one.args[0]].op is Op.NEW_CELL:
            return self._own_cell(index) or super()._computed(index)
        if one.op not in _TEXT_OPERATIONS:
            return super()._computed(index)
        operands = [self.value(arg) for arg in one.args]
        if one.name != "%" and any(isinstance(atom, Table) for values in operands for atom in values):
            return super()._computed(index)
        return folded(one, operands)

    def _own_cell(self, index: int) -> Values:
        """Here the order of the statements is known, as it is not in an inner function."""
        cell = self.code[index].args[0]
        if len(assignments(self.program, self.unit).variables.get(self.code[cell].name, ())) < 2:
            return ()
        stores = reaching(
            self.body,
            [(self._block_of[index], index)],
            lambda one: one.op is Op.STORE_CELL and one.args[0] == cell,
        )
        return union(self.value(one.args[1]) for one in stores)

    def _merged(self, index: int) -> Values:
        """Of alternatives that are text, those that a known condition rules out are left out."""
        number, phi = self._block_of[index], self.code[index]
        every = union(map(self.value, phi.args))
        if not all(isinstance(one, Const | Opaque) for one in every):
            return every
        if len(every) > 1 and max(self.body.blocks[number].predecessors) >= number:
            return opaque(every)  # What a loop starts from is not what it leaves.
        edges = zip(self.body.blocks[number].predecessors, phi.args, strict=True)
        return union(self.value(arg) for before, arg in edges if self._may_pass(before, number)) or every

    def _may_pass(self, before: int, after: int) -> bool:
        blocks = self.body.blocks
        while before < after:
            block = blocks[before]
            if (last := self.code[block.body[-1]]).op is Op.BRANCH:
                wanted = block.successors[0] == after
                if all(
                    isinstance(one, Const) and bool(one.value) != wanted for one in self.value(last.args[0])
                ):
                    return False
            if len(block.predecessors) != 1:
                break
            before, after = block.predecessors[0], before
        return True

    @cached_property
    def _block_of(self) -> dict[int, int]:
        blocks = enumerate(self.body.blocks)
        return {index: number for number, block in blocks for index in (*block.phis, *block.body)}

    def _parameter(self, position: int) -> Values:
        values = super()._parameter(position)
        # An annotation names a class, and only a caller knows the instance.
        return union([values, UNBOUND]) if position and self.unit not in dict(self.environment) else values

    def _held(self, variable: Variable) -> Values:
        owner = variable.owner
        if variable.name == URL_TABLE and not owner.name and owner.path != self.unit.path:
            # The module stands for its table, which is then mounted, and not listed a second time.
            return (inexact([(Namespace(owner.path.removesuffix(".py").removesuffix("/__init__")),)]),)
        return traced_values(self.program, variable)

    def _table(self, build: ir.Instruction) -> Table:
        table = super()._table(build)
        spread = [self.value(arg) for label, arg in zip(build.labels, build.args, strict=False) if label]
        if build.labels and not table.is_mapping and all(map(is_exact, spread)):
            parts = zip(build.labels, map(self.value, build.args), strict=True)
            return Table(tuple(item for label, one in parts for item in (elements(one) if label else [one])))
        return table

    def _with_additions(self, index: int, values: Values) -> Values:
        table = next((one for one in values if isinstance(one, Table)), None)
        additions = assignments(self.program, self.unit).additions.get(index, ()) if table else ()
        if table is None or not additions or table.is_mapping:
            return super()._with_additions(index, values)
        if any(self.code[at].op is Op.STORE_ITEM for at in additions):
            # Its items are replaced, so those that it began with may be gone.
            before = set(items_of(values))
            return (
                inexact(one for one in items_of(super()._with_additions(index, values)) if one not in before),
            )
        if values == (Table(()),) and len(additions) == 1 and self._adds_in_every_round(additions[0]):
            added = self.code[additions[0]].args[1]
            self._values[index] = values
            return (Table(tuple(one.value(added) for one in self.rounds([added]))),)
        return super()._with_additions(index, values)

    def _adds_in_every_round(self, at: int) -> bool:
        loops = list(loops_behind(self.code, self.code[at].args[1:]))
        if (
            self.code[at].name != "append"
            or len(loops) != 1
            or self._block_of[loops[0]] != self._block_of[at]
        ):
            return False
        return is_exact(self.value(self.code[loops[0]].args[0]))

    def _member(self, owner: Atom, name: str) -> Values:
        if owner == Lib(settings.DJANGO_SETTINGS):
            return self._named(settings.django_setting(self.program, name))
        if isinstance(owner, Const) and name == "value":
            return (owner,)  # Of an enumeration's member.
        found = super()._member(owner, name)
        holder = owner.receiver if isinstance(owner, Super) else owner
        if isinstance(holder, Object | Class):
            found = union(settings.default_of_field(self.program, one) for one in found)
        if (type(holder) is Lib and not holder.instance) or not isinstance(holder, Object | Class | Lib):
            return found
        found = tuple(
            Member(one.name, one.instance, holder, name) if type(one) is Lib else one for one in found
        )
        # As a table, it survives being added to another.
        is_list = name in _LISTS_OF_ROUTES and row_of(self.program, holder) is not None
        return (inexact([found]),) if is_list else found

    def _fields(self, owner: Object, name: str) -> Iterator[Values]:
        yield from super()._fields(owner, name)
        for method in self._assigners(owner, name):
            for container, additions in assignments(self.program, method.unit).additions.items():
                if (method.code[container].op, method.code[container].name) == (Op.ATTRIBUTE, name):
                    for one in (method.code[at] for at in additions if method.code[at].op is Op.METHOD):
                        for added in (each.value(one.args[-1]) for each in method.rounds(one.args[1:])):
                            yield (inexact([added] if one.name in ADDS_ONE else items_of(added)),)

    def _assigners(self, owner: Object, name: str) -> Iterator[Evaluator]:
        if isinstance(owner, Built) and not owner.environment and name != "__init__":
            # It is the `self` of its own `__init__`.
            inner = self.enter(Class(owner.unit), owner.arguments)
            owner = Object(owner.unit, inner.environment if inner else ())
        return super()._assigners(owner, name)

    def _decorated(self, index: int) -> Values:
        """Its decorators are listed as layers."""
        return self.value(self.code[index].args[1])

    def _result(self, index: int) -> Values:
        call = self.code[index]
        if call.op is Op.CALL:
            return super()._result(index)
        receiver = self.value(call.args[0])
        if call.name in _VIEW_MAKERS:
            arguments, place = self.arguments(index), (self.unit, index)
            return tuple(
                one if isinstance(one, Opaque) else ClassView(one, arguments, place) for one in receiver
            )
        if any(isinstance(one, Const) and isinstance(one.value, str) for one in receiver):
            return folded(call, [self.value(arg) for arg in call.args])
        if call.name == "tag" and all(settings.default_of_field(self.program, x) != (x,) for x in receiver):
            return receiver
        if all(isinstance(one, Lib | Opaque) for one in receiver):
            callee = next(iter(self.called(index)), None)
            if default := settings.default_of_call(callee, call.name, self.arguments(index)):
                return default
        return super()._result(index)

    def _of_library(self, callee: Lib, receiver: Values, arguments: Arguments, place: Place | None) -> Values:
        if special := settings.default_of_call(callee, "", arguments) or of_built_in(self, callee, arguments):
            return special
        found = tuple(
            Traced(one.name, True, one.callee, arguments, place, callee, self._rounds)
            if type(one) is Made
            else one
            for one in super()._of_library(callee, receiver, arguments, place)
        )
        if (row := router_rows().constructors.get(short(callee.name))) and row.is_list:
            return (inexact([found]),)
        return _marked(callee, arguments, found, place)

    def _constructed(self, callee: Class, arguments: Arguments, place: Place | None) -> Values:
        inner = self.entered(callee, arguments, place)
        made = Built(callee.unit, inner.environment if inner else (), arguments, place, self._rounds)
        return _marked(callee, arguments, (made,), place)

    def _of_function(self, callee: Atom, arguments: Arguments, place: Place | None) -> Values:
        inner = self.enter(callee, arguments)
        is_data = any(isinstance(one, Const | Table) for one in arguments.all()) and not _view_in(arguments)
        found = execution.returned(inner) if inner and is_data else None
        if found is None:
            found = _without_special_cases(self._returned(callee, arguments), arguments)
        if inner and place and _replaces_views(inner, found):
            return (inexact([(Wrapped(UNKNOWN[0], found, (), place),)]),)
        if inner and place and makes_anew(inner):
            found = _stamped(found, inner.unit, self.call_at(place))
        return _marked(callee, arguments, found, place)

    def call_at(self, place: Place) -> tuple[Place, ...]:
        """What a call there adds to the origin of what it makes."""
        return (*self._rounds, place)


@remembered(on_cycle=UNKNOWN)
def traced_values(program: Program, variable: Variable) -> Values:
    return assigned_values(program, variable, Tracer)


def makes_anew(callee: Evaluator) -> bool:
    """Whether each call makes its own objects. A decorator or a global may keep one for all."""
    is_cached = any("cache" in name for name in classes.decorator_names(callee.body))
    return not is_cached and all(one.op is not Op.STORE_GLOBAL for one in callee.code)


def _replaces_views(callee: Evaluator, result: Values) -> bool:
    """Of the entries of a Django table, with something that may guard them."""
    fields = assignments(callee.program, callee.unit).fields
    return not fields.keys().isdisjoint(_VIEW_FIELDS) and any(
        isinstance(one, Table | Traced) for one in result
    )


def _without_special_cases(result: Values, arguments: Arguments) -> Values:
    """A function that works on unknown text may return a literal for some of it, which is no default."""
    given = (*arguments.positional, *(values for _, values in arguments.keywords))
    is_unknown = any(all(isinstance(one, Opaque | Lib) for one in values) for values in given)
    if is_unknown and any(isinstance(one, Opaque) for one in result):
        return union(UNKNOWN if isinstance(one, Const) else (one,) for one in result)
    return result


def _stamped(values: Values, maker: Unit, call: tuple[Place, ...], depth: int = 2) -> Values:
    found = []
    for one in values:
        if isinstance(one, Traced | Built) and one.place and (one.place, *one.calls)[-1][0] == maker:
            one = replace(one, calls=(*one.calls, *call))
        elif type(one) is Closure and (one.unit.path, one.unit.name.rpartition(".")[0]) == maker:
            one = Returned(one.unit, one.environment, one.receiver)
        elif isinstance(one, Table) and depth:
            one = replace(one, items=tuple(_stamped(item, maker, call, depth - 1) for item in one.items))
        found.append(one)
    return tuple(found)


def _view_in(arguments: Arguments) -> Values:
    first = arguments.positional[0] if arguments.positional else ()
    is_view = any(isinstance(one, Closure | ClassView | Wrapped) or type(one) is Lib for one in first)
    return first if is_view else ()


def _marked(callee: Atom, arguments: Arguments, result: Values, place: Place | None) -> Values:
    view = _view_in(arguments)
    if not view or place is None or all(isinstance(one, Table | Const) for one in result):
        return result
    result = unmarked(result)
    return (*result, Wrapped(callee, view, result, place))
