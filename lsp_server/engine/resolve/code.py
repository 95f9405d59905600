"""One function, with its values and calls that can mean only one thing, worked out when asked."""

from functools import cached_property
from typing import NamedTuple

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.call_rows import Model
from lsp_server.engine.models.library import Behaviour
from lsp_server.engine.models.loading import spelled_out
from lsp_server.engine.resolve import classes, names
from lsp_server.engine.resolve.annotations import alternatives, head_name
from lsp_server.engine.resolve.imports import module_names
from lsp_server.engine.resolve.program import Program, function, imports_of, listed, name_bindings, signature
from lsp_server.engine.resolve.symbols import Atom, Class, Func, Instance, Lib, Unit, Variable, const

CALLS = (Op.CALL, Op.METHOD)
_LONGEST_CHAIN = 8
_TRANSPARENT_DECORATORS = frozenset(
    ("staticmethod", "classmethod", "cache", "lru_cache", "final", "override")
)
_MAPPINGS = frozenset(("dict", "Dict", "Mapping", "MutableMapping"))


class Callee(NamedTuple):
    """A function of the workspace that a call certainly runs."""

    unit: Unit
    head: ir.Function
    takes_receiver: bool


class Code:
    def __init__(self, program: Program, unit: Unit, body: ir.Function) -> None:
        self.program = program
        self.unit = unit
        self.body = body
        self.instructions = body.instructions
        self._meanings: dict[int, Atom | None] = {}

    @cached_property
    def used(self) -> set[int]:
        return {arg for instruction in self.instructions for arg in instruction.args}

    @cached_property
    def block_of(self) -> dict[int, int]:
        return {index: number for number, b in enumerate(self.body.blocks) for index in (*b.phis, *b.body)}

    @cached_property
    def compared_with_none(self) -> set[int]:
        return {
            one.args[0]
            for one in self.instructions
            if one.op is Op.COMPARE and self.is_comparison_with_none(one)
        }

    def is_comparison_with_none(self, instruction: ir.Instruction) -> bool:
        if instruction.op is not Op.COMPARE or instruction.name not in ("is", "is not", "==", "!="):
            return False
        return self.is_literal_none(instruction.args[1])

    def is_literal_none(self, index: int) -> bool:
        return self.instructions[index].op is Op.CONSTANT and self.instructions[index].value is None

    def through_phis(self, values: set[int]) -> set[int]:
        """These, and all that they may stand for."""
        found, pending = set(values), list(values)
        while pending:
            instruction = self.instructions[pending.pop()]
            if instruction.op is Op.PHI:
                pending += [arg for arg in instruction.args if arg not in found]
                found.update(instruction.args)
        return found

    def variable_name(self, index: int) -> str:
        """The variable that holds this value, if any does."""
        pending, seen = [index], {index}
        for value in pending:
            if value < len(self.body.parameters):
                return self.body.parameters[value].name
            if value in self._first_names:
                return self._first_names[value]
            if self.instructions[value].op is Op.PHI:
                pending += [arg for arg in self.instructions[value].args if arg not in seen]
                seen.update(self.instructions[value].args)
        return ""

    @cached_property
    def _first_names(self) -> dict[int, str]:
        return {one.args[0]: one.name for one in reversed(self.instructions) if one.op is Op.BIND}

    def meaning(self, index: int) -> Atom | None:
        """What a value is, where it can be only one thing."""
        chain: list[int] = []
        while index not in self._meanings and self.instructions[index].op in (Op.ATTRIBUTE, *CALLS):
            if len(chain) == _LONGEST_CHAIN:
                return None
            chain.append(index)
            index = self.instructions[index].args[0]
        if index not in self._meanings:
            self._meanings[index] = self._start_of_chain(index)
        atom = self._meanings[index]
        for link in reversed(chain):
            instruction = self.instructions[link]
            if atom is not None and instruction.op is not Op.CALL:
                atom = self._member(atom, instruction.name)
            if atom is not None:
                atom = self._read(atom) if instruction.op is Op.ATTRIBUTE else self._result(atom)
            self._meanings[link] = atom
        return atom

    def called(self, index: int) -> Atom | None:
        instruction = self.instructions[index]
        first = self.meaning(instruction.args[0])
        if first is None or instruction.op is Op.CALL:
            return first
        return self._member(first, instruction.name)

    def library_name(self, index: int) -> str:
        called = self.called(index)
        return called.name if isinstance(called, Lib) else ""

    def model(self, name: str) -> Model | None:
        behaviour = self.program.library.behaviour(name) if name else None
        return behaviour.call if behaviour and not behaviour.guessed else None

    def callee(self, index: int) -> Callee | None:
        called = self.called(index)
        head = signature(self.program, called.unit) if isinstance(called, Func) else None
        if not isinstance(called, Func) or head is None or head.is_generator:
            return None
        if head.decorators and not _TRANSPARENT_DECORATORS.issuperset(classes.decorator_names(head)):
            return None
        instruction = self.instructions[index]
        owner = self.meaning(instruction.args[0]) if instruction.op is Op.METHOD else None
        if not isinstance(owner, Instance | Class):
            return Callee(called.unit, head, False)
        if _is_replaced(self.program, owner.unit, instruction.name):
            return None
        kind = classes.method_kind(head)
        return Callee(called.unit, head, kind == "class" or (kind == "plain" and isinstance(owner, Instance)))

    def arguments(self, index: int, callee: Callee) -> dict[int, int] | None:
        """The value passed for each parameter, by position. None where something is spread."""
        instruction = self.instructions[index]
        parameters = callee.head.parameters
        positional = [
            n for n, parameter in enumerate(parameters) if parameter.kind in ("positional", "either")
        ]
        labelled = list(zip(instruction.labels, instruction.args[1:], strict=True))
        if any(label in ("*", "**") for label, _ in labelled):
            return None
        values = [
            *instruction.args[: callee.takes_receiver],
            *(value for label, value in labelled if not label),
        ]
        keywords = dict(labelled)
        by_name = {
            n: keywords[parameter.name]
            for n, parameter in enumerate(parameters)
            if parameter.name in keywords
        }
        return by_name | dict(zip(positional, values, strict=False))

    def _start_of_chain(self, index: int) -> Atom | None:
        instruction, program, unit = self.instructions[index], self.program, self.unit
        match instruction.op:
            case Op.GLOBAL:
                return self._named(names.global_name(program, unit.path, instruction.name))
            case Op.IMPORT:
                return self._named(names.imported(program, unit.path, instruction.name, instruction.value))
            case Op.CONSTANT:
                return const(instruction.value)
            case Op.FUNCTION:
                return Func(Unit(unit.path, instruction.name))
            case Op.CLASS:
                return Class(Unit(unit.path, instruction.name))
            case Op.BUILD:
                return Lib(instruction.name, instance=True)
            case Op.PARAMETER:
                return self._parameter(index)
        return None

    def _parameter(self, position: int) -> Atom | None:
        parameter = self.body.parameters[position]
        is_first = position == 0 and parameter.kind != "*"
        if is_first and (receiver := classes.receiver(self.program, self.unit, self.body)):
            return receiver
        for entry in self.program.library.request_parameters.get(parameter.name, ()):
            if not imports_of(self.program, self.unit.path).isdisjoint(spelled_out(entry.imports)):
                return Lib(entry.request, instance=True)
        if parameter.kind == "**":
            return Lib("dict", instance=True)
        return self._annotated(parameter.annotation) if parameter.annotation else None

    def _annotated(self, annotation: ir.Expression) -> Atom | None:
        types = alternatives(annotation)
        if len(types) != 1 or not (name := head_name(types[0])):
            return None
        if name.rpartition(".")[2] in _MAPPINGS:
            return Lib("dict", instance=True)
        named = self._only(names.dotted_name(self.program, names.enclosing(self.unit, self.body), name))
        return self._result(named) if named else None

    def _named(self, meaning: tuple[Atom, ...]) -> Atom | None:
        atom = self._only(meaning)
        return self._read(atom) if isinstance(atom, Lib) else atom

    def _only(self, meaning: tuple[Atom, ...]) -> Atom | None:
        if len(meaning) != 1:
            return None
        if isinstance(atom := meaning[0], Variable):
            return None if atom.owner.name or not self.unit.name else _module_variable(self.program, atom)
        return atom

    def _member(self, owner: Atom, name: str) -> Atom | None:
        meaning = classes.attribute(self.program, owner, name)
        if meaning or not isinstance(owner, Instance | Class):
            return self._only(meaning)
        library = self.program.library
        inherited = (library.member(base, name) for base in classes.library_bases(self.program, owner.unit))
        return next(
            (Lib(one) for one in inherited if (rows := library.behaviour(one)) and not rows.guessed), None
        )

    def _read(self, atom: Atom) -> Atom | None:
        if not isinstance(atom, Lib):
            return None if isinstance(atom, Func) else atom  # It may be a property.
        behaviour = self.program.library.behaviour(atom.name)
        model = behaviour.attribute if behaviour and not behaviour.guessed else None
        return Lib(model.type, instance=True) if model and model.type else atom

    def _result(self, called: Atom) -> Atom | None:
        if isinstance(called, Class):
            return Instance(called.unit)
        if not isinstance(called, Lib) or called.instance:
            return None
        owner, _, last = called.name.rpartition(".")
        if (model := self.model(called.name)) and model.type:
            return Lib(owner if model.type == "self" else model.type, instance=True)
        return Lib(called.name, instance=True) if last[:1].isupper() or called.name == "dict" else None


def code_of(program: Program, unit: Unit) -> Code | None:
    body = function(program, unit)
    return Code(program, unit, body) if body else None


@remembered()
def _module_variable(program: Program, variable: Variable) -> Atom | None:
    """What it holds, if one statement assigns it and nothing else does."""
    return _variables_of(program, variable.owner).get(variable.name) if _is_fixed(program, variable) else None


def _is_fixed(program: Program, variable: Variable) -> bool:
    own = name_bindings(program, variable.owner, variable.name)
    return not (own.is_rebound or listed(program, "stored", variable.name))


@remembered(on_cycle={})
def _variables_of(program: Program, module: Unit) -> dict[str, Atom | None]:
    found: dict[str, Atom | None] = {}
    if code := code_of(program, module):
        for instruction in code.instructions:
            if instruction.op is Op.BIND:
                found[instruction.name] = (
                    None if instruction.name in found else code.meaning(instruction.args[0])
                )
    return found


@remembered()
def _is_replaced(program: Program, owner: Unit, name: str) -> bool:
    """Whether a subclass, or an assignment, may put something else in the place of this method."""
    if listed(program, "stored", name) or classes.overrides(program, owner, name):
        return True
    family = (owner, *classes.descendants(program, owner))
    return any(name_bindings(program, unit, name).assigners for unit in family)


@remembered()
def users_behaviour(program: Program, unit: Unit, member: str) -> Behaviour | None:
    """What the user's templates say about something that the workspace defines."""
    inner = [part.partition("#")[0] for part in (*unit.name.split("."), member) if part]
    for module in module_names(program, unit.path):
        if behaviour := program.library.behaviour(".".join([module, *inner]), users_only=True):
            return behaviour
    return None
