"""What is certain across functions: variables of modules, parameters, and the results of calls."""

import builtins

from lsp_server.engine import ir
from lsp_server.engine.ir import Op
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.models.loading import shipped_templates
from lsp_server.engine.refute.proofs import uses
from lsp_server.engine.refute.proofs.attributes import assignments_of
from lsp_server.engine.refute.proofs.development import is_development_file
from lsp_server.engine.refute.proofs.domain import (
    ESCAPED,
    Box,
    Known,
    OwnPath,
    Symbol,
    Text,
    Unknown,
    any_of,
    exact,
    infirm,
    is_mutable,
)
from lsp_server.engine.refute.proofs.naming import is_guessed
from lsp_server.engine.refute.proofs.run import FunctionRun
from lsp_server.engine.refute.proofs.steps import is_spread
from lsp_server.engine.resolve import classes, imports, names
from lsp_server.engine.resolve.bindings import Binding
from lsp_server.engine.resolve.code import users_behaviour
from lsp_server.engine.resolve.program import (
    Program,
    function,
    has_errors,
    scope,
    signature,
)
from lsp_server.engine.resolve.symbols import Class, Func, Lib, Namespace, Unit
from lsp_server.engine.resolve.text_index import text_of

_MAX_NESTING = 6
_MAX_RUNS = 400
_MAX_IMPORTS = 16
_CUSTOM_CLASS = (
    "metaclass",
    "setattr",
    "vars(",
    "__class__",
    "__dict__",
    "__new__",
    "__getattr",
    "__init_sub",
)
_SANITIZED = Text(frozenset({"sanitized"}))
"""For a user's own claim type, the result of their sanitizer is as safe as a literal."""


class Prover:
    """For one claim. Its proofs are remembered, so it may read the program only through queries."""

    def __init__(self, program: Program, claim_type: str, home: str) -> None:
        """`home` is the file of the claim."""
        self.program, self._home = program, home
        self.template, self.bit = program.library.kinds[claim_type]
        self._runs: dict[tuple[Unit, tuple[Known, ...] | None], FunctionRun] = {}
        self._open: list[Unit] = []
        self._imports = 0

    def run(self, unit: Unit, parameters: list[Known] | None = None) -> FunctionRun | Unknown:
        """Without `parameters`, for every way in which it can be called."""
        body, key = function(self.program, unit), (unit, None if parameters is None else tuple(parameters))
        if body is None or has_errors(self.program, unit.path):
            return Unknown(f"{unit.path} did not parse in full")
        if not unit.name and scope(self.program, unit).star_imports:
            return Unknown(f"a star import could replace the variables of {unit.path}")
        if key not in self._runs:
            if unit in self._open or len(self._open) >= _MAX_NESTING or len(self._runs) >= _MAX_RUNS:
                return Unknown(f"the calls around {unit.short_name or unit.path} go round, or too far")
            self._open.append(unit)
            try:
                is_shared = not (unit.name or self._is_from_a_test(unit.path))
                shared = _module_run(self.program, self.template.id, unit) if is_shared else None
                self._runs[key] = shared or FunctionRun(
                    self, unit, body, parameters or self._parameters(unit, body)
                )
            finally:
                self._open.pop()
        run = self._runs[key]
        return Unknown(f"{unit.short_name or unit.path} has {run.obstacle}") if run.obstacle else run

    def global_value(self, path: str, name: str) -> Known:
        """Each module that an import leads through must leave the name alone."""
        own = scope(self.program, Unit(path, ""))
        bindings = own.bindings.get(name, ())
        if name in own.rebound or own.star_imports:
            return Unknown(uses.rebinding(self.program, path, name))
        if hasattr(builtins, name) and not name.startswith("_"):
            is_own = bool(bindings)
            return Unknown(f"`{name}` may not be the built-in") if is_own else self._library("", name)
        value = self._bound(path, bindings[0]) if len(bindings) == 1 else None
        if isinstance(value, Symbol) and isinstance(value.atom, Lib):
            reason = uses.patching(self.program, name, self._home)
            return Unknown(reason) if reason else value
        if reason := self._rebinding(path, name):
            return Unknown(reason)
        if name == "__file__" and not bindings:
            return OwnPath(path, "string")
        return value or self._variable(path, name)

    def imported(self, path: str, module: str, member: ir.Constant) -> Known:
        source = imports.resolve_module(self.program, path, module)
        if source is None or self._imports >= _MAX_IMPORTS or is_guessed(self.program, path, module):
            return Unknown(f"the import of `{module}` could not be resolved")
        self._imports += 1
        try:
            return self.attribute(Symbol(source), member) if isinstance(member, str) else Symbol(source)
        finally:
            self._imports -= 1

    def attribute(self, owner: Symbol, name: str) -> Known:
        if isinstance(owner.atom, Lib):
            return self._library(owner.atom.name, name)
        if not isinstance(owner.atom, Namespace):
            return Unknown(f"`{name}` belongs to an object")
        body, inner = (
            imports.body_of(self.program, owner.atom),
            imports.submodule(self.program, owner.atom, name),
        )
        if inner and owner.atom.base and not inner.base.startswith(f"{owner.atom.base}/"):
            return Unknown(f"`{name}` may be another member's portion of the package")
        if body and (inner is None or name in scope(self.program, body).bindings):
            # Importing a submodule replaces the package's variable of that name.
            return Unknown(f"`{name}` is also a module") if inner else self.global_value(body.path, name)
        return Symbol(inner) if inner else Unknown(f"`{name}` could not be resolved")

    def own_attribute(self, method: Unit, name: str) -> Known | None:
        """Of a method's first parameter. Outside tests and build scripts, other code has the object."""
        head = signature(self.program, method)
        if head is None or not is_development_file(self.program, method.path):
            return None
        receiver = classes.receiver(self.program, method, head)
        stores = receiver and assignments_of(self.program, receiver.unit, name)
        value = any_of(self._stored(*store) for store in stores or ())
        return value and infirm(_unshared(value))

    def result_of(self, unit: Unit, given: list[Known], labels: tuple[str, ...]) -> Known:
        body = function(self.program, unit)
        if body is None or body.decorators or body.is_generator or body.is_async or body.free:
            return Unknown(f"what {unit.short_name}() gives is not followed")
        run = self.run(unit, _passed(body, given, labels))
        if isinstance(run, Unknown):
            return run
        returns = [n for n, one in enumerate(body.instructions) if one.op is Op.RETURN and n in run.seen]
        value = any_of(_unshared(run.seen[index][0]) for index in returns)
        return infirm(value or Unknown(f"{unit.short_name}() never returns"))

    def stays_as_assigned(self, owner: Unit, name: str, value: Known) -> bool:
        if isinstance(value, Box):
            return not owner.name and uses.is_only_read(self.program, owner.path, name)
        is_library = isinstance(value, Symbol) and isinstance(value.atom, Lib)
        if is_library or isinstance(value, Unknown):
            return True
        return not owner.name and not uses.rebinding(self.program, owner.path, name)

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
        # A class renames what starts with two underscores.
        if (
            member is None
            or name.startswith("__")
            or len(member.meaning) != 1
            or not isinstance(found := member.meaning[0], Func)
        ):
            return None
        # An override may be defined under a condition.
        if (
            sum(name in scope(self.program, one).bindings for one in classes.ancestors(self.program, owner))
            > 1
        ):
            return None
        files = sorted({owner.path, found.unit.path})
        return None if any(self._rebinding(path, name) for path in files) else found.unit

    def sanitized_by(self, callee: Func | Lib) -> Known | None:
        library = self.program.library
        # A row does not say in which places the result is safe, and the sinks of our own types have many.
        if not library.has_users_rows or any(self.template.id == one.id for one in shipped_templates()):
            return None
        if isinstance(callee, Lib):
            behaviour = library.behaviour(callee.name, users_only=True)
        else:
            behaviour = users_behaviour(self.program, callee.unit, "")
        # One that states a guarantee fits some places only.
        rows = [row for row, mask in behaviour.sanitizers if mask & self.bit] if behaviour else []
        fits = any(not (row.has_guarantee or row.partial or row.unless or row.trusts) for row in rows)
        return _SANITIZED if fits else None

    def _library(self, owner: str, name: str) -> Known:
        dotted = self.program.library.member(owner, name)
        reasons = (uses.patching(self.program, one, self._home) for one in (name, dotted))
        reason = next(filter(None, reasons), "")
        return Unknown(reason) if reason else Symbol(Lib(dotted))

    def _rebinding(self, path: str, name: str) -> str:
        reason = uses.rebinding(self.program, path, name)
        return reason or (
            uses.change_by(self.program, self._home, name) if self._is_from_a_test(path) else ""
        )

    def _is_from_a_test(self, path: str) -> bool:
        """Whether the claim is in a test or a build script, which facts about this other file leave out."""
        return path != self._home and is_development_file(self.program, self._home)

    def _stored(self, unit: Unit, index: int) -> Known | None:
        """None if the assignment is never run."""
        body = function(self.program, unit)
        assert body is not None
        # The function may be the one that is being run.
        if (source := body.instructions[body.instructions[index].args[-1]]).op is Op.CONSTANT:
            return exact(source.value)
        run = self.run(unit)
        return run if isinstance(run, Unknown) else run.seen[index][-1] if index in run.seen else None

    def _bound(self, path: str, binding: Binding) -> Known | None:
        """None where only running the module's body gives the value."""
        if binding.attributes:
            return None
        if binding.kind == "import":
            return self.imported(path, binding.name, binding.value)
        if binding.kind in ("function", "class"):
            return Symbol((Func if binding.kind == "function" else Class)(Unit(path, binding.name)))
        return exact(binding.value, is_firm=False) if binding.kind == "constant" else None

    def _variable(self, path: str, name: str) -> Known:
        run = self.run(Unit(path, ""))
        if isinstance(run, Unknown):
            return run
        assignments = [
            n for n, one in enumerate(run.body.instructions) if (one.op, one.name) == (Op.BIND, name)
        ]
        values = [run.seen[index][0] for index in assignments if index in run.seen]
        if any(map(is_mutable, values)) and (
            self._is_from_a_test(path) or not uses.is_only_read(self.program, path, name)
        ):
            return Unknown(f"something may change `{name}`")
        return infirm(any_of(values) or Unknown(f"`{name}` could not be resolved"))

    def _parameters(self, unit: Unit, body: ir.Function) -> list[Known]:
        """Known only for a private function that is no method: whoever has an object can call its methods."""
        unknown: list[Known] = [Unknown(f"anyone can pass `{one.name}`") for one in body.parameters]
        parent = signature(self.program, names.enclosing(unit, body))
        name = unit.short_name
        is_private = parent and (
            parent.kind == "function" or (parent.kind == "module" and name[:1] == "_" and name[-2:] != "__")
        )
        if self._is_from_a_test(unit.path):
            return unknown
        if not (unknown and is_private) or body.kind != "function" or body.decorators:
            return unknown
        passed: list[list[Known]] = []
        for caller, index in uses.direct_calls(self.program, unit) or ():
            run = self.run(caller)
            if isinstance(run, Unknown) or index not in run.seen:
                return unknown
            passed.append(_passed(body, run.seen[index][1:], run.body.instructions[index].labels))
        return [any_of(values) or one for one, *values in zip(unknown, *passed, strict=True)]


class _NeedsAnotherRun(Exception):
    pass


class _Alone(Prover):
    def run(self, unit: Unit, parameters: list[Known] | None = None) -> FunctionRun | Unknown:
        raise _NeedsAnotherRun


@remembered()
def _module_run(program: Program, claim_type: str, unit: Unit) -> FunctionRun | None:
    """Every proof in a file needs it. None if it needs other runs, whose limits depend on who asks."""
    body = function(program, unit)
    try:
        return FunctionRun(_Alone(program, claim_type, unit.path), unit, body, []) if body else None
    except _NeedsAnotherRun:
        return None


@remembered()
def _customises_classes(program: Program, path: str) -> bool:
    text = text_of(program, path)
    return any(word in text for word in _CUSTOM_CLASS)


def _unshared(value: Known) -> Known:
    """The other side of a call may keep a container and change it."""
    return ESCAPED if is_mutable(value) else value


def _passed(body: ir.Function, given: list[Known], labels: tuple[str, ...]) -> list[Known]:
    if is_spread(labels):
        return [Unknown("arguments are spread")] * len(body.parameters)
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
            values.append(Unknown(f"`{one.name}` is not a constant"))
    return [infirm(_unshared(value)) for value in values]
