"""What is certain across functions: variables of modules, parameters, and the results of calls."""

from lsp_server.analysis import ir
from lsp_server.analysis.flow.sinks import users_behaviour
from lsp_server.analysis.ir import Op
from lsp_server.analysis.memo import remembered
from lsp_server.analysis.program import classes, imports, names
from lsp_server.analysis.program.program import (
    Program,
    function,
    functions_of,
    has_errors,
    listed,
    scope,
    signature,
)
from lsp_server.analysis.program.references import references
from lsp_server.analysis.program.symbols import Class, Func, Lib, Namespace, Unit, Variable
from lsp_server.analysis.program.wording import text_of
from lsp_server.analysis.proofs import tampering
from lsp_server.analysis.proofs.domain import (
    CHOSEN,
    NUMBER,
    TRUSTED,
    Box,
    Clean,
    Contents,
    Exact,
    Known,
    Symbol,
    Unsafe,
    any_of,
    exact,
    infirm,
)
from lsp_server.analysis.proofs.run import ESCAPED, Run
from lsp_server.analysis.rules.library import UNRESOLVED, Behaviour

_MAX_NESTING = 6
_MAX_RUNS = 400
_CUSTOM_CLASS = ("metaclass", "__class__", "__new__", "__getattribute__", "__init_subclass__")


class Prover:
    """For one claim. Its proofs are remembered, so it may read the program only through queries."""

    def __init__(self, program: Program, claim_type: str) -> None:
        self.program = program
        self.template, self.bit = program.library.kinds[claim_type]
        self._runs: dict[tuple[Unit, tuple[Known, ...] | None], Run] = {}
        self._open: list[Unit] = []

    def run(self, unit: Unit, parameters: list[Known] | None = None) -> Run | Unsafe:
        """Without `parameters`, for every way in which it can be called."""
        body, key = function(self.program, unit), (unit, None if parameters is None else tuple(parameters))
        if body is None or has_errors(self.program, unit.path):
            return Unsafe(f"{unit.path} did not parse in full")
        if key not in self._runs:
            if unit in self._open or len(self._open) >= _MAX_NESTING or len(self._runs) >= _MAX_RUNS:
                return Unsafe(f"the calls around {unit.short_name or unit.path} go round, or too far")
            self._open.append(unit)
            try:
                shared = None if unit.name else _module_run(self.program, self.template.id, unit)
                self._runs[key] = shared or Run(self, unit, body, parameters or self._parameters(unit, body))
            finally:
                self._open.pop()
        run = self._runs[key]
        return Unsafe(f"{unit.short_name or unit.path} has {run.obstacle}") if run.obstacle else run

    def meaning(self, meaning: names.Meaning, path: str | None, name: str) -> Known:
        """`path` is the file whose global the name is."""
        if len(meaning) != 1:
            return Unsafe(f"`{name}` could not be resolved")
        atom = meaning[0]
        if isinstance(atom, Lib | Namespace):
            own = scope(self.program, Unit(path, "")) if path else None
            is_hidden = own and (name in own.rebound or (own.star_imports and name not in own.bindings))
            reason = tampering.of_library(self.program, name) or (
                tampering.of_library(self.program, atom.name) if isinstance(atom, Lib) else ""
            )
            return Unsafe(reason or f"`{name}` may be replaced") if reason or is_hidden else Symbol(atom)
        if not isinstance(atom, Func | Class | Variable):
            return Unsafe(f"`{name}` could not be resolved")
        home, own_name = (
            (atom.owner, atom.name) if isinstance(atom, Variable) else (atom.unit, atom.unit.short_name)
        )
        files = {Unit(home.path, ""): own_name} | ({Unit(path, ""): name} if path else {})
        if any(self._may_be_imported(owner, one, atom) for owner, one in files.items()):
            return Unsafe(f"`{name}` may come from an import that could not be resolved")
        reason = tampering.of_name(self.program, home.path, own_name) or (
            tampering.of_name(self.program, path, name) if path else ""
        )
        if reason:
            return Unsafe(reason)
        return self._variable(atom) if isinstance(atom, Variable) else Symbol(atom)

    def attribute(self, owner: Symbol, name: str) -> Known:
        if isinstance(owner.atom, Lib):
            dotted = self.program.library.member(owner.atom.name, name)
            behaviour = self.program.library.behaviour(dotted)
            if behaviour and behaviour.attribute_sources:
                return Unsafe(f"{dotted} is input")
        elif not isinstance(owner.atom, Namespace):
            return Unsafe(f"`{name}` belongs to an object")
        body = imports.body_of(self.program, owner.atom) if isinstance(owner.atom, Namespace) else None
        found = names.attribute(self.program, owner.atom, name)
        return self.meaning(
            found, body.path if body and found and not isinstance(found[0], Namespace) else None, name
        )

    def result_of(self, unit: Unit, seen: list[Known], labels: tuple[str, ...], given: list[Known]) -> Known:
        body = function(self.program, unit)
        if body is None or body.decorators or body.is_generator or body.is_async or body.free:
            return Unsafe(f"what {unit.short_name}() gives is not followed")
        passed = [
            *seen[: len(seen) - len(given)],
            *[ESCAPED if isinstance(one, Box) else one for one in given],
        ]
        run = self.run(unit, _bound(body, passed, labels))
        if isinstance(run, Unsafe):
            return run
        returned = [
            run.seen[n][0] for n, one in enumerate(body.instructions) if one.op is Op.RETURN and n in run.seen
        ]
        # The callee may keep a container that it returns.
        values = [ESCAPED if isinstance(one, Contents) and one.kind != "tuple" else one for one in returned]
        return infirm(any_of([*values]) or Unsafe(f"{unit.short_name}() never returns"))

    def module_obstacle(self, path: str) -> str:
        return (
            "a star import, which may replace its variables"
            if scope(self.program, Unit(path, "")).star_imports
            else ""
        )

    def stays_as_assigned(self, owner: Unit, name: str, value: Known) -> bool:
        if isinstance(value, Box):
            return not owner.name and tampering.is_only_read(self.program, owner.path, name)
        return (
            isinstance(value, Unsafe | Symbol)
            or bool(owner.name)
            or not tampering.of_name(self.program, owner.path, name)
        )

    def is_only_given_to_sinks(self, owner: Unit, name: str) -> bool:
        """Whether a module's variable is, wherever it is read, the whole first argument of a sink."""
        if (
            owner.name
            or tampering.is_used_unseen(self.program, owner.path, name)
            or tampering.of_name(self.program, owner.path, name)
        ):
            return False
        for key, body in functions_of(self.program, owner.path).items():
            code = body.instructions
            reads = {n for n, one in enumerate(code) if (one.op, one.name) == (Op.GLOBAL, name)}
            meanings = references(self.program, Unit(owner.path, key), body) if reads else {}
            for index, one in enumerate(code):
                if not reads.isdisjoint(one.args):
                    rows = self.program.library.behaviour(f"{UNRESOLVED}.{one.name}")
                    is_sink = rows and any(bit == self.bit for _, bit in rows.sinks)
                    is_own = index in meanings or listed(self.program, "method", one.name)
                    if one.op is not Op.METHOD or one.args[0] in reads or is_own or not is_sink:
                        return False
        return True

    def is_plain_class(self, unit: Unit) -> bool:
        for ancestor in classes.lineage(self.program, unit):
            head = signature(self.program, ancestor.unit) if isinstance(ancestor, Class) else None
            if head is None or head.decorators or not isinstance(ancestor, Class):
                return False
            if _customises_classes(self.program, ancestor.unit.path):
                return False
        return True

    def method(self, owner: Unit, name: str) -> Unit | None:
        member = classes.member(self.program, owner, name, None)
        if member is None or len(member.meaning) != 1 or not isinstance(found := member.meaning[0], Func):
            return None
        files = {owner.path, found.unit.path}
        return (
            None if any(tampering.of_name(self.program, path, name) for path in sorted(files)) else found.unit
        )

    def sanitized_by(self, unit: Unit) -> Known | None:
        return self._vouched(
            users_behaviour(self.program, unit, "") if self.program.library.has_users_rows else None
        )

    def sanitized_as(self, name: str) -> Known | None:
        return self._vouched(self.program.library.behaviour(name, users_only=True))

    def free_text(self, characters: frozenset[str]) -> Known:
        """Input of harmless characters. Like a number, it can still name a host or a program."""
        return Clean(frozenset({NUMBER}), characters | {NUMBER, CHOSEN})

    def can_spell_harm(self, choices: Known) -> bool:
        """Choosing again and again among single characters spells any text that they allow."""
        if not isinstance(choices, Contents):
            values: list[Known | None] = [choices]
        elif choices.items is None:
            values = [choices.any_value, choices.any_key]
        else:
            values = [
                *[value for _, value in choices.items],
                *[exact(key) for key, _ in choices.items if isinstance(key, str)],
            ]
        harmful = frozenset(self.template.dangerous + "(")
        for value in values:
            if isinstance(value, Exact) and value.value in harmful:
                return True
            if (
                isinstance(value, Clean)
                and not harmful.isdisjoint(value.characters)
                and any(len(pattern.strip(TRUSTED)) <= 1 for pattern in value.patterns)
            ):
                return True
        return False

    def _may_be_imported(self, module: Unit, name: str, atom: Func | Class | Variable) -> bool:
        """An import that leads nowhere adds no meaning, so another binding would seem the only one."""
        bindings = scope(self.program, module).bindings.get(name, ())
        is_followed = isinstance(atom, Variable) and atom.owner == module
        return len(bindings) > 1 and not is_followed and any(one.kind == "import" for one in bindings)

    def _vouched(self, behaviour: Behaviour | None) -> Known | None:
        """The user's own sanitizer is taken at their word, unless it fits some places only."""
        fits = behaviour and any(mask & self.bit and not row.encoding for row, mask in behaviour.sanitizers)
        return Clean(frozenset({TRUSTED})) if fits else None

    def _variable(self, variable: Variable) -> Known:
        owner, name = variable.owner, variable.name
        run = self.run(owner) if not owner.name else Unsafe(f"`{name}` belongs to a class or a function")
        if isinstance(run, Unsafe):
            return run
        code = run.body.instructions
        values = [
            run.seen[n][0]
            for n, one in enumerate(code)
            if one.op is Op.BIND and one.name == name and n in run.seen
        ]
        is_mutable = any(isinstance(one, Contents) and one.kind != "tuple" for one in values)
        if is_mutable and not tampering.is_only_read(self.program, owner.path, name):
            return Unsafe(f"something may change `{name}`")
        return infirm(any_of([*values]) or Unsafe(f"`{name}` is never assigned"))

    def _parameters(self, unit: Unit, body: ir.Function) -> list[Known]:
        unknown: list[Known] = [Unsafe(f"anyone can pass `{one.name}`") for one in body.parameters]
        parent = signature(self.program, names.enclosing(unit, body))
        name = unit.short_name
        is_private = (name.startswith("_") and not name.endswith("__")) or (
            parent and parent.kind == "function"
        )
        if not (unknown and is_private and parent) or body.kind != "function" or body.decorators:
            return unknown
        is_method = parent.kind == "class"
        if is_method and not self.is_plain_class(names.enclosing(unit, body)):
            return unknown
        calls = tampering.direct_calls(self.program, unit, is_method)
        passed: list[list[Known]] = []
        for caller, index in calls or ():
            run = self.run(caller)
            if isinstance(run, Unsafe) or index not in run.seen:
                return unknown
            call = run.body.instructions[index]
            given = [
                ESCAPED if isinstance(one, Contents) and one.kind != "tuple" else one
                for one in run.seen[index][1:]
            ]
            if is_method and (
                call.args[0] != 0 or not run.body.parameters or run.body.parameters[0].name != "self"
            ):
                return unknown
            passed.append(_bound(body, unknown[:is_method] + given, ("",) * is_method + call.labels))
        return [infirm(any_of([*values]) or one) for one, *values in zip(unknown, *passed, strict=True)]


class _NeedsAnotherRun(Exception):
    pass


class _Alone(Prover):
    def run(self, unit: Unit, parameters: list[Known] | None = None) -> Run | Unsafe:
        raise _NeedsAnotherRun


@remembered()
def _module_run(program: Program, claim_type: str, unit: Unit) -> Run | None:
    """Every proof in a file needs it. None if it needs other runs, whose limits depend on who asks."""
    body = function(program, unit)
    try:
        return Run(_Alone(program, claim_type), unit, body, []) if body else None
    except _NeedsAnotherRun:
        return None


@remembered()
def _customises_classes(program: Program, path: str) -> bool:
    text = text_of(program, path)
    return any(word in text for word in _CUSTOM_CLASS)


def _bound(body: ir.Function, given: list[Known], labels: tuple[str, ...]) -> list[Known]:
    if {"*", "**"} & set(labels):
        return [Unsafe("arguments are spread")] * len(body.parameters)
    positional = [value for value, label in zip(given, labels, strict=True) if not label]
    keywords = {label: value for value, label in zip(given, labels, strict=True) if label}
    values: list[Known] = []
    for position, one in enumerate(body.parameters):
        if one.kind in ("positional", "either") and position < len(positional):
            values.append(positional[position])
        elif one.kind in ("either", "keyword") and one.name in keywords:
            values.append(keywords[one.name])
        elif one.default and one.default.kind == "literal":
            values.append(exact(one.default.value))
        else:
            values.append(Unsafe(f"`{one.name}` is not a constant"))
    return [infirm(value) for value in values]
