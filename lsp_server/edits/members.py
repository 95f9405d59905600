"""A method or a class variable: the classes that share it, and the places that use it."""

import ast

from lsp_server.analysis.program import classes
from lsp_server.analysis.program.symbols import Class, Lib, Unit
from lsp_server.edits.change import Change
from lsp_server.edits.codebase import Codebase, Symbol
from lsp_server.edits.receivers import Kind, class_around, is_third_party, kinds_of, stores
from lsp_server.edits.scopes import Scope
from lsp_server.edits.source import Source, dotted
from lsp_server.edits.standard import is_distinctive, is_plain, is_standard_hook, standard_class
from lsp_server.edits.uses import Use, Uses

# Libraries call these on any object that they are handed, or look them up by their prefix.
_PROTOCOL_NAMES = ("read", "readline", "readinto", "write", "flush", "seek", "tell", "fileno", "keys")
_DISPATCHED = ("visit_", "do_", "help_", "complete_", "test", "http_", "https_", "_missing_")


class Family:
    """The classes among which one attribute is inherited or overridden."""

    def __init__(self, codebase: Codebase, symbol: Symbol) -> None:
        self._codebase, self.name = codebase, symbol.name
        self.units = [codebase.unit(symbol.source, symbol.scope)]
        """Those that have the attribute."""
        self.relatives: dict[Unit, None] = {}
        """They and all their ancestors."""
        program = codebase.program
        for unit in self.units:
            ancestors = [atom.unit for atom in classes.lineage(program, unit) if isinstance(atom, Class)]
            self.relatives.update(dict.fromkeys(ancestors))
            joining = [*codebase.descendants(unit), *filter(self._names_it, ancestors)]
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
        bases = (classes.library_bases(self._codebase.program, unit) for unit in self.units)
        return sorted({base for some in bases for base in some})

    def holds(self, source: Source, receiver: ast.expr) -> bool | None:
        """Whether an expression is one of these classes or an instance. None where that is not known."""
        kinds = [kind for kind in kinds_of(self._codebase, source, receiver) if kind.atom != Lib("object")]
        if not kinds:
            return False if isinstance(receiver, ast.Constant | ast.JoinedStr) else None
        units = [kind.atom.unit if isinstance(kind.atom, Class) else None for kind in kinds]
        if all(unit in self.units for unit in units):
            return True
        return False if all(map(self._is_stranger, kinds)) else None

    def _is_stranger(self, kind: Kind) -> bool:
        """Whether it is sure to have an attribute of that name from somewhere else."""
        atom, program = kind.atom, self._codebase.program
        if isinstance(atom, Class):
            line = classes.lineage(program, atom.unit)
            has_own = any(isinstance(one, Lib) or self.defines(one.unit, self.name) for one in line)
            return has_own and atom.unit not in self.relatives
        if not isinstance(atom, Lib):
            return True
        # A library's variable, such as the current application, can hold one of ours.
        is_variable = is_third_party(atom) and not kind.is_instance and "." in atom.name
        return not is_variable and atom.name not in self.library_bases

    def outside_callers(self) -> list[str]:
        """Why code outside the workspace may call it."""
        name = self.name
        reasons = [f"libraries call `{name}` on the objects that they are given"] * (
            name in _PROTOCOL_NAMES or is_standard_hook(name)
        )
        for base in self.library_bases:
            known = standard_class(base)
            if base.endswith(".Protocol"):
                continue
            if known is None:
                reasons.append(f"the library class {base.lstrip('?.')} may define or call `{name}`")
            elif hasattr(known, name) or (name.startswith(_DISPATCHED) and not is_plain(base)):
                reasons.append(f"the library class {base} defines or calls `{name}`")
        return reasons


def find_member_uses(codebase: Codebase, family: Family, change: Change) -> Uses:
    name, uses = family.name, Uses(symbols=family.symbols)
    change.assumptions.append("Annotations are true.")
    for symbol in uses.symbols:
        nodes = symbol.source.index.variables[name]
        uses.code += [
            Use(symbol.source, one) for one in nodes if symbol.source.owner(one, name) is symbol.scope
        ]
    doubtful, has_namesake = [], False
    own_scopes = {symbol.scope for symbol in uses.symbols}
    for source in codebase.mentioning(name, change):
        scopes = [scope for scope in source.index.inner.values() if scope.is_class or not scope.parent]
        for scope in filter(_is_protocol, scopes):
            reason = f"`{name}` is part of a protocol, which classes meet without saying so"
            change.breaking += [source.remark(node, reason) for node in scope.bindings.get(name, ())]
        has_namesake |= any(name in scope.bindings and scope not in own_scopes for scope in scopes)
        for scope in (
            one for one in scopes if one.is_class and name in one.bindings and one not in own_scopes
        ):
            if any(
                base[0] == "?"
                for base in classes.library_bases(codebase.program, codebase.unit(source, scope))
            ):
                reason = f"this class's base is not known, so its `{name}` could be an override"
                change.breaking.append(source.remark(scope.node, reason))
        for attribute in source.index.attributes.get(name, ()):
            if (verdict := family.holds(source, attribute.value)) is None:
                doubtful.append(Use(source, attribute))
            elif verdict:
                uses.code.append(Use(source, attribute))
            else:
                has_namesake = True
    if doubtful and not has_namesake and is_distinctive(name):
        uses.code += doubtful
        uses.guessed += doubtful
        change.assumptions.append(f"No library's object has an attribute `{name}` that the workspace uses.")
    if not doubtful and not any(use.is_read for use in uses.code):
        idle = f"nothing in the workspace uses `{name}`, so a library may be what calls it"
        change.unknowns += [one.source.remark(one.bindings[0], idle) for one in uses.symbols[:1]]
    for source, node in doubtful:
        unknown = f"the class of {dotted(getattr(node, 'value', node)) or 'the object'} is not known"
        if uses.guessed:
            change.unknowns.append(source.remark(node, f"{unknown}; its `{name}` is taken to be this one"))
        else:
            change.breaking.append(source.remark(node, f"{unknown}, so its `{name}` is left alone"))
    return uses


def _is_protocol(scope: Scope) -> bool:
    return any("Protocol" in ast.unparse(base) for base in getattr(scope.node, "bases", ()))
