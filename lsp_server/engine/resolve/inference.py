"""The types of values, as far as constructors, annotations and assignments tell. It follows no argument."""

import builtins
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import alternatives, head_name
from lsp_server.engine.resolve.assignments import attribute_stores, cell_of, class_around, values_of
from lsp_server.engine.resolve.fixtures import fixture_for, is_fixture
from lsp_server.engine.resolve.names import Meaning
from lsp_server.engine.resolve.program import Program, function, listed, signature
from lsp_server.engine.resolve.references import references
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Lib, Namespace, Unit, Variable

STEPS = 8
"""How many values deep a question is followed. It also ends recursion."""
_MOST_ALTERNATIVES = 32
_SEQUENCES = ("list", "sequence", "deque")
_STANDS_IN = re.compile("Mock|Proxy|Lazy")
_KEEP_THE_RESULT = frozenset((
    "abstractmethod", "cache", "cached_property", "classmethod", "final", "fixture", "lru_cache", "override",
    "property", "staticmethod",
))  # fmt: skip
_OPEN_TYPES = ("typing.", "typing_extensions.", "collections.abc.", "object", "type")
"""These say what a value can do, and not which class it has."""


_ANYTHING = Atom()


class Type(NamedTuple):
    atom: Atom = _ANYTHING
    """A module, a function, a class, or something of a library's."""
    is_instance: bool = False
    """Whether the value is an instance of `atom` or of a subclass, and not `atom` itself."""
    items: "Types" = ()
    """What indexing gives, where an annotation says so."""
    elements: "Types" = ()
    """What a loop gives, where an annotation says so."""

    @property
    def is_known(self) -> bool:
        return self.atom is not _ANYTHING

    @staticmethod
    def of_constant(value: object) -> "Type":
        """None counts as a bare `object`: neither has an attribute that the workspace defines."""
        return Type(Lib("object" if value is None else type(value).__name__), True)


Types = tuple[Type, ...]
"""All that a value may be. It is never empty: a `Type()` stands for all that is not known."""

UNKNOWN: Types = (Type(),)
_NONE = Type.of_constant(None)
_Method = TypeVar("_Method", bound=Callable[..., Any])


def is_complete(types: Types) -> bool:
    return all(one.is_known for one in types)


def is_third_party(atom: Atom) -> bool:
    top = atom.name.partition(".")[0] if isinstance(atom, Lib) else "builtins"
    return top not in sys.stdlib_module_names and not hasattr(builtins, top)


def union(parts: Iterable[Types]) -> Types:
    found = tuple(dict.fromkeys([one for part in parts for one in part]))
    return found if 0 < len(found) <= _MOST_ALTERNATIVES else UNKNOWN


def _cached(method: _Method) -> _Method:
    """For one `Inference`. A module-wide cache would outlive the program's state."""

    @wraps(method)
    def ask(self: "Inference", *arguments: Any) -> Any:
        if (key := (method, *arguments)) not in self.answers:
            self.answers[key] = method(self, *arguments)
        return self.answers[key]

    return cast("_Method", ask)


class Inference:
    """Holds for one state of the program. It reads only through queries, so a query may use it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.answers: dict[tuple[Any, ...], Any] = {}

    def subclasses(self, unit: Unit) -> Iterable[Unit]:
        return classes.descendants(self.program, unit)

    def declarations(self, owner: Unit, name: str) -> list[tuple[Unit, ir.Expression]]:
        """The annotations of a variable, or of a class's attribute, each with the body that it is in."""
        head = signature(self.program, owner)
        fields = head.fields if head else ()
        return [(owner, one.annotation) for one in fields if one.name == name and one.annotation]

    @_cached
    def named(self, unit: Unit) -> dict[int, Meaning]:
        body = function(self.program, unit)
        return references(self.program, unit, body) if body else {}

    @_cached
    def value(self, unit: Unit, index: int, steps: int) -> Types:
        body = function(self.program, unit)
        if body is None or not steps:
            return UNKNOWN
        one, steps = body.instructions[index], steps - 1
        match one.op:
            case Op.PARAMETER:
                return self.parameter(unit, index, steps)
            case Op.GLOBAL | Op.IMPORT | Op.FUNCTION | Op.CLASS:
                return self.of_meaning(self.named(unit).get(index, ()), steps)
            case Op.ATTRIBUTE:
                return self.attribute(self.value(unit, one.args[0], steps), one.name, steps)
            case Op.CALL | Op.METHOD:
                return self._call(unit, body, index, steps)
            case Op.CONSTANT:
                return (Type.of_constant(one.value),)
            case Op.CONCAT:
                return (Type.of_constant(""),)
            case Op.BUILD if one.value != "lazy":
                return (Type(Lib(one.name), True),)
            case Op.PHI:
                return union(self.value(unit, source, steps) for source in _sources(body, index))
            case Op.LOAD_CELL:
                return self.variable(*cell_of(unit, body, one), steps)
            case Op.DECORATE:
                return self.value(unit, one.args[1], steps)
            case Op.ITEM:
                return self.item(self.value(unit, one.args[0], steps))
            case Op.ELEMENT:
                return union(whole.elements or UNKNOWN for whole in self.value(unit, one.args[0], steps))
            case Op.CAUGHT:
                return self.instances(union(self.value(unit, caught, steps) for caught in one.args))
            case Op.ENTER:
                return union(map(self._entered, self.value(unit, one.args[0], steps)))
        return UNKNOWN

    def of_meaning(self, meaning: Meaning, steps: int = STEPS) -> Types:
        return union(self._of_atom(atom, steps) for atom in meaning)

    def _of_atom(self, atom: Atom, steps: int) -> Types:
        if isinstance(atom, Variable):
            return self.variable(atom.owner, atom.name, steps)
        return (Type.of_constant(atom.value) if isinstance(atom, Const) else Type(atom),)

    @_cached
    def variable(self, owner: Unit, name: str, steps: int = STEPS) -> Types:
        """Whatever it holds at any time."""
        if declared := self.declarations(owner, name):
            return union(self.annotated(*one) for one in declared)
        values = values_of(self.program, owner, name)
        for path in () if owner.name else listed(self.program, "stored", name):
            module = Namespace(owner.path.removesuffix(".py").removesuffix("/__init__"))
            for store in attribute_stores(self.program, path).get(name, ()):
                if module in self.named(store.unit).get(store.receiver, ()):
                    values.append((store.unit, store.value))
        return union(self.value(unit, value, steps) for unit, value in values)

    def parameter(self, unit: Unit, position: int, steps: int = STEPS) -> Types:
        head = signature(self.program, unit)
        if head is None or (parameter := head.parameters[position]).kind in ("*", "**"):
            return UNKNOWN
        if position == 0 and (receiver := classes.receiver(self.program, unit, head)):
            is_class = isinstance(receiver, Class) or unit.short_name in ("__new__", "__init_subclass__")
            return (Type(Class(receiver.unit), not is_class),)
        around = names.enclosing(unit, head)
        declared = self.annotated(around, parameter.annotation) if parameter.annotation else UNKNOWN
        fixture = None if is_complete(declared) else fixture_for(self.program, unit, head, parameter.name)
        return self._returned(fixture, steps) if fixture else declared

    def annotated(self, within: Unit, annotation: ir.Expression) -> Types:
        return union(self._alternative(within, one) for one in alternatives(annotation))

    def instances(self, of_classes: Types) -> Types:
        return union(
            (Type(one.atom, True),) if _is_class(one.atom) and not one.is_instance else UNKNOWN
            for one in of_classes
        )

    def attribute(self, owners: Types, name: str, steps: int = STEPS) -> Types:
        if name == "__class__":
            return tuple([Type(owner.atom) for owner in owners])
        return union(self._attribute(owner, name, steps) for owner in owners if owner != _NONE)

    def method(self, owners: Types, name: str, steps: int = STEPS) -> Types:
        """As `attribute`, but where a class defines a method, without what may override or replace it."""
        found = []
        for owner in (one for one in owners if one != _NONE):
            is_class = isinstance(owner.atom, Class)
            meaning = classes.attribute(self.program, owner.atom, name) if is_class else ()
            is_method = meaning and all(self._is_method(atom) for atom in meaning)
            found.append(self.of_meaning(meaning) if is_method else self.attribute((owner,), name, steps))
        return union(found)

    def item(self, containers: Types) -> Types:
        return union(one.items or UNKNOWN for one in containers if one != _NONE)

    def result(self, callees: Types, steps: int = STEPS) -> Types:
        return union(UNKNOWN if one.is_instance else self._result(one.atom, steps) for one in callees)

    def _alternative(self, within: Unit, annotation: ir.Expression) -> Types:
        if annotation.kind not in ("name", "subscript"):
            return UNKNOWN
        name = head_name(annotation)
        last = name.rpartition(".")[2]
        if last == "Self" and (own := class_around(self.program, within)):
            return (Type(Class(own), True),)
        given = self.annotated(within, annotation.parts[-1]) if annotation.kind == "subscript" else ()
        if given and last in ("type", "Type"):
            return tuple([Type(one.atom) for one in given])
        items = given if last.lower() in (*_SEQUENCES, "dict", "mapping") else ()
        elements = given if last.lower() in (*_SEQUENCES, "set", "iterable") else ()
        meaning = names.dotted_name(self.program, within, name)
        named = self.instances(tuple(map(Type, meaning)))
        return tuple([Type(one.atom, one.is_instance, items, elements) for one in named])

    def _attribute(self, owner: Type, name: str, steps: int) -> Types:
        if isinstance(owner.atom, Class):
            return self._field(owner.atom.unit, name, steps)
        meaning = () if owner.is_instance else names.attribute(self.program, owner.atom, name)
        return self.of_meaning(meaning, steps)

    @_cached
    def _field(self, unit: Unit, name: str, steps: int) -> Types:
        program = self.program
        line = classes.ancestors(program, unit)
        if declared := [one for ancestor in line for one in self.declarations(ancestor, name)]:
            return union(self.annotated(*one) for one in declared)
        found = [types for ancestor in line for types in self._members(ancestor, name, steps)]
        if not found:
            return UNKNOWN
        for subclass in self.subclasses(unit):
            found += [self.annotated(*one) for one in self.declarations(subclass, name)] or self._members(
                subclass, name, steps
            )
        # It may be assigned from outside, on an object of any type. There can be many such stores.
        types, paths = union(found), listed(program, "stored", name)
        for store in (one for path in paths for one in attribute_stores(program, path).get(name, ())):
            if not is_complete(types):
                break
            if store.owner is None:
                types = union((types, self.value(store.unit, store.value, steps)))
        return types

    def _members(self, unit: Unit, name: str, steps: int) -> Iterator[Types]:
        """What a class's body binds to an attribute, and what its methods assign to it."""
        if names.defined(self.program, unit, name):
            for _, value in values_of(self.program, unit, name):
                yield from (self._read(one, steps) for one in self.value(unit, value, steps))
        for store in attribute_stores(self.program, unit.path).get(name, ()):
            if store.owner == unit:
                yield self.value(store.unit, store.value, steps)

    def _read(self, member: Type, steps: int) -> Types:
        """What reading a class's variable gives, which for a descriptor is some other object."""
        atom = member.atom
        if isinstance(atom, Func) and (head := signature(self.program, atom.unit)):
            if (kind := classes.method_kind(head)) in ("property", "setter"):
                return self._returned(atom.unit, steps) if kind == "property" else ()
            return (member,) if _KEEP_THE_RESULT.issuperset(classes.decorator_names(head)) else UNKNOWN
        is_own = member.is_instance and isinstance(atom, Class)
        is_descriptor = is_third_party(atom) or (is_own and classes.attribute(self.program, atom, "__get__"))
        return UNKNOWN if is_descriptor else (member,)

    def _is_method(self, atom: Atom) -> bool:
        head = signature(self.program, atom.unit) if isinstance(atom, Func) else None
        return head is not None and classes.method_kind(head) not in ("property", "setter")

    def _call(self, unit: Unit, body: ir.Function, index: int, steps: int) -> Types:
        call = body.instructions[index]
        first, *given = call.args
        callees = self.value(unit, first, steps)
        if call.op is Op.METHOD:
            # Only its name tells what a method of `super()` is.
            meaning = self.named(unit).get(index, ())
            is_method = meaning and all(map(self._is_method, meaning))
            callees = self.of_meaning(meaning) if is_method else self.method(callees, call.name, steps)
        name = callees[0].atom.name if len(callees) == 1 and isinstance(callees[0].atom, Lib) else ""
        if name == "super" and (own := class_around(self.program, unit)):
            return (Type(Class(own), True),)
        if name == "type" and len(given) == 1:
            return self.attribute(self.value(unit, given[0], steps), "__class__")
        if name in ("typing.cast", "typing_extensions.cast") and given:
            return self.instances(self.value(unit, given[0], steps))
        return self.result(callees, steps)

    def _result(self, callee: Atom, steps: int) -> Types:
        if isinstance(callee, Func):
            return self._returned(callee.unit, steps)
        if isinstance(callee, Lib):
            last = callee.name.rpartition(".")[2]
            is_type = last[:1].isupper() or isinstance(vars(builtins).get(callee.name), type)
            is_known = (is_type and not _STANDS_IN.search(callee.name)) or callee.name == "open"
            return (Type(callee, True),) if is_known else UNKNOWN
        if not isinstance(callee, Class):
            return UNKNOWN
        return (Type(callee, True), *(() if self._makes_itself(callee.unit) else UNKNOWN))

    @_cached
    def _returned(self, unit: Unit, steps: int) -> Types:
        head = signature(self.program, unit)
        if head is None or (head.is_generator and not is_fixture(head)):
            return UNKNOWN
        if head.returns and not head.is_generator:
            found = self.annotated(names.enclosing(unit, head), head.returns)
        elif _KEEP_THE_RESULT.issuperset(classes.decorator_names(head)):
            given = self._given_back(unit, Op.YIELD if head.is_generator else Op.RETURN)
            found = union(self.value(unit, value, steps) for value in given)
        else:
            return UNKNOWN
        # The IR does not show whether a coroutine is awaited.
        return union((found, UNKNOWN)) if head.is_async else found

    def _given_back(self, unit: Unit, op: Op) -> list[int]:
        """What the function's own `return` or `yield` statements are given."""
        body = function(self.program, unit)
        return [one.args[0] for one in (body.instructions if body else ()) if one.op is op and not one.name]

    def _entered(self, manager: Type) -> Types:
        if not isinstance(manager.atom, Class):
            return (manager,) if manager.atom == Lib("open") else UNKNOWN
        methods = self._definitions(manager.atom.unit, "__enter__", "__aenter__")
        gives_itself = {value for unit in methods for value in self._given_back(unit, Op.RETURN)} == {0}
        return (manager, *(() if gives_itself else UNKNOWN))

    @_cached
    def _makes_itself(self, unit: Unit) -> bool:
        """Whether calling the class is sure to give one of its own, which `__new__` need not."""
        for method in self._definitions(unit, "__new__"):
            body = function(self.program, method)
            assert body is not None
            for returned in self._given_back(method, Op.RETURN):
                for made in (body.instructions[source] for source in _sources(body, returned)):
                    if made.op in (Op.CALL, Op.METHOD) and made.name != "__new__":
                        return False
        return True

    def _definitions(self, unit: Unit, *methods: str) -> list[Unit]:
        line = classes.ancestors(self.program, unit)
        found = (atom for one in line for name in methods for atom in names.defined(self.program, one, name))
        return [atom.unit for atom in found if isinstance(atom, Func)]


def _is_class(atom: Atom) -> bool:
    if isinstance(atom, Lib):
        return not atom.name.startswith(_OPEN_TYPES)
    return isinstance(atom, Class)


def _sources(body: ir.Function, index: int) -> list[int]:
    """The values behind a phi. None at all where they are too many to follow."""
    found = {index: None}
    pending = [index]
    for value in pending:
        if (one := body.instructions[value]).op is Op.PHI:
            if len(found) + len(one.args) > 2 * _MOST_ALTERNATIVES:
                return []
            pending += [arg for arg in one.args if arg not in found]
            found.update(dict.fromkeys(one.args))
    return [value for value in found if body.instructions[value].op not in (Op.PHI, Op.UNDEFINED)]
