"""A method or a class variable: the classes that share it, and the places that use it."""

import ast
from collections.abc import Iterator, Sequence

from lsp_server.edits.refactoring.change import Caveat, Change
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.loading import libraries_behind
from lsp_server.edits.refactoring.receivers import types_of
from lsp_server.edits.refactoring.scopes import Function, NameScope, defaults_of
from lsp_server.edits.refactoring.source import Source, class_around, dotted, last_name, stores
from lsp_server.edits.refactoring.standard import (
    is_distinctive,
    is_plain,
    is_standard_attribute,
    is_standard_hook,
    standard_class,
)
from lsp_server.edits.refactoring.uses import Use, Uses
from lsp_server.engine.api import Class, Lib, Type, Unit, is_third_party

# Libraries call these on any object that they are handed, or look them up by their prefix.
_PROTOCOL_NAMES = ("read", "readline", "readinto", "write", "flush", "seek", "tell", "fileno", "keys")
_ONLY_FOR_TESTS = {"pytest", "_pytest", "typing_extensions", "_typeshed"}
_DISPATCHED = ("visit_", "do_", "help_", "complete_", "test", "http_", "https_", "_missing_")


class Family:
    """The classes among which one attribute is inherited or overridden."""

    def __init__(self, codebase: Codebase, symbol: Symbol) -> None:
        self._codebase, self.name = codebase, symbol.name
        self.units: list[Unit] = []
        """Those that have the attribute."""
        self.relatives: dict[Unit, None] = {}
        """They and all their ancestors."""
        self.join(codebase.unit(symbol.source, symbol.scope))

    def join(self, newcomer: Unit) -> None:
        codebase = self._codebase
        self.units += [newcomer] * (newcomer not in self.units)
        for unit in self.units:
            ancestors = codebase.resolver.ancestors(unit)
            self.relatives.update(dict.fromkeys(ancestors))
            joining = [*codebase.resolver.subclasses(unit), *filter(self._names_it, ancestors)]
            self.units += [one for one in dict.fromkeys(joining) if one not in self.units]

    def _names_it(self, unit: Unit) -> bool:
        """A base that only calls `self.hook()` binds all its subclasses' hooks together."""
        if self.name not in self._codebase.snapshot.files[unit.path].text:
            return False
        source, scope = self._codebase.source(unit.path), self._codebase.scope(unit)
        return self.defines(unit, self.name) or any(
            dotted(node.value) in ("self", "cls") and class_around(source, node) is scope
            for node in source.index.attributes.get(self.name, ())
        )

    def defines(self, unit: Unit, name: str) -> bool:
        if name not in self._codebase.snapshot.files[unit.path].text:
            return False
        scope = self._codebase.scope(unit)
        source = self._codebase.source(unit.path)
        return scope is not None and (name in scope.bindings or bool(stores(source, scope, name)))

    @property
    def symbols(self) -> list[Symbol]:
        codebase = self._codebase
        scopes = [(unit, codebase.scope(unit)) for unit in self.units if self.defines(unit, self.name)]
        found = [Symbol(codebase.source(unit.path), scope, self.name) for unit, scope in scopes if scope]
        return [symbol for symbol in found if symbol.bindings]

    @property
    def library_bases(self) -> list[str]:
        bases = (self._codebase.resolver.library_bases(unit) for unit in self.units)
        return sorted({base for some in bases for base in some})

    def holds(self, source: Source, receiver: ast.expr) -> bool | None:
        """Whether an expression is one of these classes or an instance. None where that is not known."""
        kinds = [kind for kind in types_of(self._codebase, source, receiver) if kind.atom != Lib("object")]
        if not kinds:
            return None
        units = [kind.atom.unit if isinstance(kind.atom, Class) else None for kind in kinds]
        if all(unit in self.units for unit in units):
            return True
        return False if all(map(self._is_stranger, kinds)) else None

    def _is_stranger(self, kind: Type) -> bool:
        """Whether it is sure to have an attribute of that name from somewhere else."""
        atom, resolver = kind.atom, self._codebase.resolver
        if isinstance(atom, Class):
            has_own = any(self.defines(one, self.name) for one in resolver.ancestors(atom.unit)) or any(
                map(self._may_define, resolver.library_bases(atom.unit))
            )
            return has_own and atom.unit not in self.relatives
        if not isinstance(atom, Lib):
            return True
        if known := standard_class(atom.name):
            # One of ours may be given where the annotation says only `Exception`.
            bases = filter(None, map(standard_class, self.library_bases))
            return not any(issubclass(base, known) for base in bases)
        # A library's variable, such as the current application, can hold one of ours.
        is_variable = is_third_party(atom) and not kind.is_instance and "." in atom.name
        packages = {base.partition(".")[0] for base in self.library_bases}
        return not is_variable and not ("." in atom.name and atom.name.partition(".")[0] in packages)

    def _may_define(self, base: str) -> bool:
        known = standard_class(base)
        return known is None or hasattr(known, self.name)

    def outside_callers(self, uses: Uses) -> Iterator[tuple[str, bool]]:
        """Why code outside the workspace may call it, and whether that is likely."""
        name = self.name
        if name in _PROTOCOL_NAMES or is_standard_hook(name):
            yield f"libraries call `{name}` on the objects that they are given", True
        for base in self.library_bases:
            known = tuple if base == "typing.NamedTuple" else standard_class(base)
            if base.endswith(".Protocol"):
                continue
            if known is None:
                is_likely = not _is_private_helper(name, uses)
                yield f"the library class {base.lstrip('?.')} may define or call `{name}`", is_likely
            elif hasattr(known, name) or (name.startswith(_DISPATCHED) and not is_plain(base)):
                yield f"the library class {base} defines or calls `{name}`", True


def _is_private_helper(name: str, uses: Uses) -> bool:
    """A library's private hook is for the library to call, and its override often calls `super()`."""
    receivers = [last_name(getattr(use.node, "value", use.node)) for use in uses.code if use.call]
    functions = [function for symbol in uses.symbols for function in symbol.functions]
    is_override = any(last_name(one) == "override" for each in functions for one in each.decorator_list)
    is_only_ours = len(functions) == 1 and set(receivers) <= {"self", "cls"}
    return name.startswith("_") and bool(receivers) and is_only_ours and not is_override


def join_namesakes(codebase: Codebase, family: Family) -> list[Caveat]:
    """Where one call may reach the methods of unrelated classes, they can only change together."""
    name, sources = family.name, list(codebase.mentioning(family.name, Change()))
    doubtful = [
        Use(source, node)
        for source in sources
        for node in source.index.attributes.get(name, ())
        if family.holds(source, node.value) is None and _may_reach(Use(source, node), family.symbols)
    ]
    if not doubtful or not _is_ours_alone(codebase, name, sources, doubtful):
        return []
    joined = []
    for source in sources:
        for scope in (one for one in source.index.inner.values() if one.is_class and name in one.bindings):
            unit, other = codebase.unit(source, scope), Symbol(source, scope, name)
            if (
                unit not in family.units
                and other.functions
                and any(_may_reach(use, [other]) for use in doubtful)
            ):
                family.join(unit)
                caveat = f"a call may reach this `{name}` as well, so it is changed too"
                joined.append(source.caveat(other.bindings[0], caveat))
    return joined


def _may_reach(use: Use, methods: Sequence[Symbol]) -> bool:
    """False for a call whose arguments none of the methods could take."""
    bindings = [node for symbol in methods for node in symbol.bindings]
    call = use.call
    return not (call and bindings) or any(
        not isinstance(node, Function) or _accepts(node, call) for node in bindings
    )


def _accepts(method: Function, call: ast.Call) -> bool:
    signature, keywords = method.args, {keyword.arg for keyword in call.keywords}
    if method.decorator_list or None in keywords or any(isinstance(one, ast.Starred) for one in call.args):
        return True
    positional = [one.arg for one in (*signature.posonlyargs, *signature.args)]
    names = {*positional, *(one.arg for one in signature.kwonlyargs)}
    required = names - defaults_of(signature).keys() - keywords
    # An object that is not known may be the class, with `self` written out; so one more is allowed.
    is_too_many = not signature.vararg and len(call.args) > len(positional)
    is_too_few = bool(required - set(positional[: len(call.args) + 1]))
    return not (is_too_many or is_too_few or (not signature.kwarg and keywords - names))


def _is_ours_alone(codebase: Codebase, name: str, sources: Sequence[Source], doubtful: Sequence[Use]) -> bool:
    """Whether no library's object is likely to have an attribute of that name in these files."""
    # The attributes of the standard library's instances cannot be listed, as their methods can.
    if "_" in name or is_standard_attribute(name) or not all(use.call for use in doubtful):
        return is_distinctive(name)
    return not libraries_behind(codebase, [source.path for source in sources]) - _ONLY_FOR_TESTS


def find_member_uses(codebase: Codebase, family: Family, change: Change) -> Uses:
    name, uses = family.name, Uses(symbols=family.symbols)
    change.assumptions.append("Annotations are true.")
    for symbol in uses.symbols:
        nodes = symbol.source.index.variables[name]
        uses.code += [
            Use(symbol.source, one) for one in nodes if symbol.source.owner(one, name) is symbol.scope
        ]
    doubtful, namesakes, has_namesake = [], [], False
    own_scopes = {symbol.scope for symbol in uses.symbols}
    sources = list(codebase.mentioning(name, change))
    for source in sources:
        _note_rivals(codebase, family, source, uses, change)
        scopes = [scope for scope in source.index.inner.values() if scope.is_class or not scope.parent]
        namesakes += [
            Symbol(source, one, name) for one in scopes if name in one.bindings and one not in own_scopes
        ]
        for attribute in source.index.attributes.get(name, ()):
            if (verdict := family.holds(source, attribute.value)) is None:
                doubtful.append(Use(source, attribute))
            elif verdict:
                uses.code.append(Use(source, attribute))
            else:
                has_namesake |= not _is_workspace_method(codebase, source, attribute)
    for use in [use for use in doubtful if not _may_reach(use, uses.symbols)]:
        doubtful.remove(use)
        change.unknowns.append(
            use.source.caveat(use.node, f"this `{name}` takes other arguments, and is left alone")
        )
    has_namesake |= any(
        not one.scope.is_class or not doubtful or any(_may_reach(use, [one]) for use in doubtful)
        for one in namesakes
    )
    if not doubtful:
        uses.rivals += _stand_ins(codebase, uses, namesakes, sources)
    change.breaking += uses.rivals
    uses.rivals += [
        use.source.caveat(use.node, f"this may replace `{name}`") for use in doubtful if not use.is_read
    ]
    uses.is_unique = not has_namesake and _is_ours_alone(codebase, name, sources, doubtful)
    if doubtful and uses.is_unique:
        uses.code += doubtful
        uses.guessed += doubtful
        change.assumptions.append(f"No library's object has an attribute `{name}` that the workspace uses.")
    if not doubtful and not any(use.is_read for use in uses.code):
        idle = f"nothing in the workspace uses `{name}`, so a library may be what calls it"
        change.unknowns += [one.source.caveat(one.bindings[0], idle) for one in uses.symbols[:1]]
    for source, node in doubtful:
        unknown = f"the class of {dotted(getattr(node, 'value', node)) or 'the object'} is not known"
        if uses.guessed:
            change.unknowns.append(source.caveat(node, f"{unknown}; its `{name}` is taken to be this one"))
        else:
            change.breaking.append(source.caveat(node, f"{unknown}, so its `{name}` is left alone"))
    return uses


def _stand_ins(
    codebase: Codebase, uses: Uses, namesakes: Sequence[Symbol], sources: Sequence[Source]
) -> Iterator[Caveat]:
    """A method that nothing calls as its own class's is there to pass for another's, as a test's fake is."""
    reads = [use for use in uses.code if use.call]
    for other in (one for one in namesakes if reads and one.scope.is_class and one.functions):
        unit = codebase.unit(other.source, other.scope)
        subclasses = {Class(one) for one in (unit, *codebase.resolver.subclasses(unit))}
        is_used = any(
            kind.atom in subclasses
            for source in sources
            for node in source.index.attributes.get(other.name, ())
            for kind in types_of(codebase, source, node.value)
        )
        is_plain_class = not getattr(other.scope.node, "bases", None)
        if is_plain_class and not is_used and any(_may_reach(use, [other]) for use in reads):
            caveat = f"nothing calls this `{other.name}` as its own, so its class may stand in for the other"
            yield other.source.caveat(other.bindings[0], caveat)


def _is_workspace_method(codebase: Codebase, source: Source, attribute: ast.Attribute) -> bool:
    atoms = [kind.atom for kind in types_of(codebase, source, attribute.value) if kind.atom != Lib("object")]
    found = [isinstance(one, Class) and codebase.resolver.definer(one.unit, attribute.attr) for one in atoms]
    return all(found)


def _note_rivals(codebase: Codebase, family: Family, source: Source, uses: Uses, change: Change) -> None:
    name = family.name
    for scope in (one for one in source.index.inner.values() if one.is_class and name in one.bindings):
        unit = codebase.unit(source, scope)
        if _is_protocol(scope):
            reason = f"`{name}` is part of a protocol, which classes meet without saying so"
            change.breaking += [source.caveat(node, reason) for node in scope.bindings[name]]
        if unit not in family.units and any(one[0] == "?" for one in codebase.resolver.library_bases(unit)):
            reason = f"this class's base is not known, so its `{name}` could be an override"
            uses.rivals.append(source.caveat(scope.node, reason))
    for node in source.index.keywords.get(name, ()):
        if isinstance(node, ast.MatchClass) and family.holds(source, node.cls) is not False:
            change.breaking.append(source.caveat(node, f"this pattern reads `{name}`, and is left alone"))
        elif isinstance(node, ast.Call) and _makes_a_stand_in(node):
            uses.rivals.append(source.caveat(node, f"this makes a stand-in for `{name}`"))


def _makes_a_stand_in(call: ast.Call) -> bool:
    return last_name(call).endswith(("Mock", "SimpleNamespace", "multiple", "configure_mock"))


def _is_protocol(scope: NameScope) -> bool:
    return any("Protocol" in ast.unparse(base) for base in getattr(scope.node, "bases", ()))
