"""Chooses the context for which a callee is summarised.

Types decide what a call means, so those of the arguments are always part of it. Anything else is added
only where the callee's summary says that it needs it.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cache

from lsp_server.engine import ir
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve import classes
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Atom, Class, Const, Func, Instance, Lib, Namespace, Unit
from lsp_server.engine.taint.domain.frame import Frame
from lsp_server.engine.taint.domain.heap import CELL, DICT, SEQUENCES, SUPER, HeapObject
from lsp_server.engine.taint.domain.results import Context, Need
from lsp_server.engine.taint.domain.slots import ANY_KEY, KEYS, SAME_KEY, WILDCARDS, Parameter, inside
from lsp_server.engine.taint.domain.status import ALIAS, Mark, Status
from lsp_server.engine.taint.domain.taint import alias_of, is_input
from lsp_server.engine.taint.domain.values import ANYTHING, NOTHING, NULL, UNKNOWN, Ref, Text, Value, widened
from lsp_server.engine.taint.library import libraries
from lsp_server.engine.taint.python import access_paths, binding, objects

MAX_OBJECTS = 24
MAX_BOUND_FIELDS = 64
MAX_NESTING = 4
MAX_ALTERNATIVES = 6

_UNASKED = 1 << 16
"""A `Need` for the types that are bound before any summary asks for them."""
_STRUCTURE = 1 << 17
"""A `Need` for the keys of `*args` and `**kwargs`, without the literals in them."""
_OF_TYPE = Need.TYPE | _UNASKED


class Specialiser:
    def __init__(
        self,
        frame: Frame,
        needs: Mapping[Parameter, int],
        marks: Mapping[Parameter, int],
        *,
        binds_functions: bool,
        cleared: int,
    ) -> None:
        """`marks` are those of the data in some slots. No slot's data has any of `cleared`."""
        self._frame = frame
        self._needs, self._marks, self._cleared = needs, marks, cleared
        self._binds_functions = binds_functions
        self._binds_types = True
        self._owner: Unit | None = None
        """The class of the method, as long as that can stand for the receiver's own."""
        self._objects: list[HeapObject] = []
        self._below: dict[Parameter, dict[Hashable, None]] = defaultdict(dict)
        for slot in (*needs, *marks):
            for length, key in enumerate(slot.path):
                self._below[slot.at(slot.path[:length])][key] = None

    def context(
        self, head: ir.Function, inputs: Sequence[Value], owner: Unit | None, *, binds_types: bool
    ) -> Context:
        """Without `binds_types`, of instances only requests, the receiver and those in cells are bound."""
        values = []
        self._owner = None if self._needs.get(_parameter(0), 0) & Need.SUBCLASS else owner
        for position, value in enumerate(inputs):
            is_spread = position < len(head.parameters) and head.parameters[position].kind in ("*", "**")
            need = _UNASKED | _STRUCTURE if is_spread else _UNASKED
            self._binds_types = binds_types or not position or position >= len(head.parameters)
            values.append(self._value(value, _parameter(position), need))
        return Context(tuple(values), tuple(self._objects))

    def _value(self, value: Value, slot: Parameter, need: int) -> Value:
        if self._needs:
            need |= self._needs.get(slot, 0)
        is_scalar = need & (Need.LITERAL | Need.TEXT) and self._is_bindable_scalar(value, need)
        atoms = list(value.atoms) if is_scalar else []
        if (
            len(value.atoms) > MAX_ALTERNATIVES
            and sum(type(a) is Ref for a in value.atoms) > MAX_ALTERNATIVES
        ):
            is_scalar, atoms = True, [ANYTHING]
        for atom in () if is_scalar else value.atoms or UNKNOWN.atoms:
            if (bound := self._atom(atom, value, slot, need)) not in atoms:
                atoms.append(bound)
        if (atoms == [NULL] and not is_scalar) or (NULL in atoms and ANYTHING in atoms):
            atoms = [atom for atom in atoms if atom != NULL] or [ANYTHING]
        if ANYTHING in atoms and len(atoms) == 1 and slot in self._below:
            atoms = [self._partial(ANYTHING, value, slot, is_open=True)]
        marks = self._marks.get(slot, 0) if self._marks else 0
        if not any(self._may_hold_data(atom, value) for atom in atoms) and not marks:
            return Value(tuple(atoms))
        return _in_slot(tuple(atoms), slot, marks, self._cleared)

    def _is_bindable_scalar(self, value: Value, need: int) -> bool:
        frame = self._frame
        if not all(type(a) is Const or (type(a) is Text and need & Need.TEXT) for a in value.atoms):
            return False
        # Recursion could work out ever new values from those that it was given.
        return bool(value.atoms) and not (frame.has_literals and not frame.computed.isdisjoint(value.atoms))

    def _may_hold_data(self, atom: Atom, value: Value) -> bool:
        if type(atom) is Lib:
            is_request = atom.name in self._frame.library.carriers and not self._frame.pointees(value)
            return (atom.instance and not is_request) or bool(value.taints and not is_request)
        return atom is ANYTHING or type(atom) is Text

    def _atom(self, atom: Atom, value: Value, slot: Parameter, need: int) -> Atom:
        kind = type(atom)
        if kind is Ref:
            return self._object(atom, value, slot, need)  # type: ignore[arg-type]
        if not need & (_OF_TYPE | Need.SHAPE):
            return ANYTHING
        if kind is Instance:
            return self._instance(Class(atom.unit), Value((atom,), value.taints), slot, False)  # type: ignore[attr-defined]
        if kind is Lib:
            return atom if self._is_telling(atom, need) else ANYTHING  # type: ignore[arg-type]
        if kind is Func:
            return atom if self._binds_functions or need & Need.TYPE else ANYTHING
        is_wanted = self._binds_types or need & ~(_UNASKED | _STRUCTURE)
        return atom if kind is Class or (is_wanted and (kind is Namespace or atom == NULL)) else ANYTHING

    def _is_telling(self, lib: Lib, need: int) -> bool:
        """Whether rows can say anything about it."""
        package, dot, _ = lib.name.partition(".")
        if need & Need.TYPE:
            return not dot or package in self._frame.library.with_rows
        library = self._frame.library
        return lib.name in library.carriers or library.behaviour(f"{lib.name}.[]") is not None

    def _object(self, ref: Ref, value: Value, slot: Parameter, need: int) -> Atom:
        obj = self._frame.deref(ref)
        kind = obj.kind
        has_room = len(self._objects) < MAX_OBJECTS and (len(slot.path) < MAX_NESTING or obj.is_code)
        if type(kind) is Class:
            if not need & _OF_TYPE:
                return ANYTHING
            return (
                self._instance(kind, Value((ref,)), slot, not obj.is_open)
                if has_room
                else Instance(kind.unit)
            )
        if obj.is_code or kind == SUPER:
            is_wanted = need & Need.TYPE or kind == CELL or (need & _UNASKED and self._binds_functions)
            # Without its cell, a closure would not see what was captured.
            if is_wanted and (has_room or kind == CELL):
                return self._whole(obj, slot, _UNASKED, is_only=True)
            return kind if is_wanted and type(kind) is Func else ANYTHING
        if need & (Need.SHAPE | _STRUCTURE) and has_room:
            inner = Need.LITERAL | Need.TEXT | Need.TYPE if need & Need.SHAPE else _UNASKED
            if len(obj.fields) <= MAX_BOUND_FIELDS:
                return self._whole(obj, slot, inner, is_only=len(value.atoms) == 1)
            return self._add(
                HeapObject(kind, {}, Value(widened(obj.contents().atoms)[:1]), is_open=True, slot=slot)
            )
        if slot in self._below and has_room:
            return self._partial(
                kind if kind == DICT or kind in SEQUENCES else ANYTHING, Value((ref,)), slot, is_open=True
            )
        return self._atom(kind, value, slot, need)

    def _instance(self, kind: Class, value: Value, slot: Parameter, is_exact: bool) -> Atom:
        if not (
            self._binds_types
            or self._needs.get(slot, 0) & Need.TYPE
            or libraries.is_carrier(self._frame.program, kind)
        ):
            return ANYTHING
        if self._owner and slot == _parameter(0) and _stands_for(self._frame.program, self._owner, kind.unit):
            kind, is_exact = Class(self._owner), False
        is_open = not is_exact and bool(classes.descendants(self._frame.program, kind.unit))
        return self._partial(kind, value, slot, is_open=is_open)

    def _partial(self, kind: Atom, value: Value, slot: Parameter, *, is_open: bool) -> Atom:
        """An object of which only the parts that are needed are known. The rest stay in their slots."""
        fields: dict[Hashable, Value] = {}
        rest = NOTHING
        for key in self._below.get(slot, ()):
            if key in WILDCARDS and type(kind) is Class:
                continue
            inner = inside(slot, key)
            bound = self._value(access_paths.at_path(self._frame, value, key), inner, 0)
            if bound != _in_slot(UNKNOWN.atoms, inner, 0, self._cleared):
                if key not in WILDCARDS:
                    fields[key] = bound
                elif key != KEYS:
                    rest = bound
        if not (fields or rest.atoms or type(kind) is Class):
            return ANYTHING
        return self._add(
            HeapObject(kind, fields, rest, is_open=is_open, slot=slot, assigned=frozenset(fields))
        )

    def _whole(self, obj: HeapObject, slot: Parameter, need: int, *, is_only: bool) -> Atom:
        number = len(self._objects)
        self._objects.append(obj)
        fields = {
            key: self._value(objects.read(self._frame, obj, key), inside(slot, key), need)
            for key in (obj.fields if obj.kind in SEQUENCES else sorted(obj.fields, key=repr))
        }
        is_open = obj.is_open or obj.has_slots
        rest = keys = NOTHING
        if obj.rest.atoms or obj.rest.taints:
            rest = self._value(obj.rest, inside(slot, SAME_KEY if obj.kind == DICT else ANY_KEY), need)
        if obj.keys.atoms:
            keys = self._value(obj.keys, inside(slot, KEYS), 0)
        many = obj.many or not is_only
        self._objects[number] = HeapObject(obj.kind, fields, rest, keys, obj.length, is_open, many, slot)
        return Ref(number)

    def _add(self, obj: HeapObject) -> Atom:
        self._objects.append(obj)
        return Ref(len(self._objects) - 1)


def known_marks(frame: Frame, value: Value, need: int) -> int:
    """Of the marks that a callee needs to know, those that the data in this value has."""
    taints = frame.deep_taints(value)
    frame.need_marks(taints, need & (Need.UNTRUSTED | Need.COMPARED | Need.RESOLVED_PATH))
    marks = 0
    if need & (Need.UNTRUSTED | Need.COMPARED) and any(map(is_input, taints)):
        marks |= Mark.UNTRUSTED
    if need & Need.RESOLVED_PATH and taints and all(t.status.marks & Mark.RESOLVED_PATH for t in taints):
        marks |= Mark.RESOLVED_PATH
    return marks


@cache
def _parameter(position: int) -> Parameter:
    return Parameter(position)


def _in_slot(atoms: tuple[Atom, ...], slot: Parameter, marks: int, cleared: int) -> Value:
    if atoms == UNKNOWN.atoms and not (slot.path or marks or cleared):
        return binding.unknown_parameter(slot.position)
    status = Status(marks=Mark.ALIAS | marks, cleared=cleared) if marks or cleared else ALIAS
    return Value(atoms, (alias_of(slot, (), status),))


@remembered(on_cycle=False)
def _stands_for(program: Program, owner: Unit, unit: Unit) -> bool:
    """Whether one is a subclass that gets nothing else from libraries."""
    return unit in classes.descendants(program, owner) and classes.library_bases(
        program, unit
    ) == classes.library_bases(program, owner)
