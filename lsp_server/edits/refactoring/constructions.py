"""The calls that reach an `__init__`: through its class, the classes that inherit it, and `super()`."""

import ast
import contextlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from lsp_server.edits.refactoring.change import Change
from lsp_server.edits.refactoring.checks import opaque_decorators
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.mentions import Mention, find_mentions
from lsp_server.edits.refactoring.receivers import types_of
from lsp_server.edits.refactoring.scopes import Function, parameters_of
from lsp_server.edits.refactoring.source import Source, Unparsed, class_around, dotted, last_name
from lsp_server.edits.refactoring.standard import is_plain
from lsp_server.edits.refactoring.uses import Carriers, Use, find_uses_by_any_name
from lsp_server.engine.api import Class, Unit

_THROUGH_AN_OBJECT = re.compile(
    r"type\((?!self\))[^\n]*\)\(|\.__(?:class__(?<!self.__class__)|init__(?<!super\(\).__init__))\(|__subclasses__"
)


class Call(NamedTuple):
    source: Source
    node: ast.Call
    implicit: int = 0
    """1 where `self` or `cls` is passed without being written among the arguments."""


class Constructions:
    def __init__(self, codebase: Codebase, symbol: Symbol, change: Change) -> None:
        self._codebase, self._change = codebase, change
        self._unit = unit = codebase.unit(symbol.source, symbol.scope)
        self.calls: dict[Call, None] = {}
        self.values: list[Use] = []
        self.mentions: list[Mention] = []
        subclasses = [unit, *codebase.resolver.subclasses(unit)]
        self._relatives = dict.fromkeys(
            one for each in subclasses for one in codebase.resolver.ancestors(each)
        )
        for subclass in subclasses:
            self._through_its_name(subclass)
        for relative in self._relatives:
            self._from_within(relative)
        for path in codebase.paths:
            if _THROUGH_AN_OBJECT.search(codebase.snapshot.files[path].text):
                with contextlib.suppress(Unparsed):
                    self._through_objects(codebase.source(path))

    def _reaches(self, start: Unit, after: Unit | None = None) -> bool:
        return self._codebase.resolver.definer(start, "__init__", after) == self._unit

    def _through_its_name(self, subclass: Unit) -> None:
        codebase, change = self._codebase, self._change
        source, scope = codebase.source(subclass.path), codebase.scope(subclass)
        if not (scope and scope.parent):
            return
        is_ours = self._reaches(subclass)
        if is_ours and (
            _has_a_metaclass(codebase, subclass)
            or opaque_decorators(scope.node)
            or codebase.resolver.definer(subclass, "__new__")
            or not all(map(_only_stores, codebase.resolver.library_bases(subclass)))
        ):
            change.breaking.append(
                source.caveat(scope.node, "other code has a say in constructing this class")
            )
        symbol = Symbol(source, scope.parent.owner(subclass.short_name), subclass.short_name)
        if scope.parent.is_class:
            caveat = source.caveat(scope.node, "the uses of an inner class are not known")
            change.breaking += [caveat] * is_ours
        elif is_ours:
            uses = find_uses_by_any_name(codebase, symbol, change)
            self.mentions += find_mentions(codebase, symbol, uses, Carriers(codebase, symbol).holds)
            for use in (use for use in uses.code if use.is_read):
                self._note(use)

    def _note(self, use: Use) -> None:
        """A use of a class whose `__init__` this is."""
        parent = use.source.index.parent[use.node]
        if use.call:
            self.calls[Call(use.source, use.call, 1)] = None
        elif isinstance(parent, ast.Attribute) and parent.attr == "__init__":
            self._note_method(Use(use.source, parent), 0)
        elif not _only_names_the_class(use):
            self.values.append(use)

    def _note_method(self, use: Use, implicit: int) -> None:
        if use.call:
            self.calls[Call(use.source, use.call, implicit)] = None
        else:
            self.values.append(use)

    def _from_within(self, relative: Unit) -> None:
        """`cls`, `type(self)` and `super()` mean another class for each subclass."""
        codebase = self._codebase
        source, scope = codebase.source(relative.path), codebase.scope(relative)
        actual = [relative, *codebase.resolver.subclasses(relative)]
        for node in ast.walk(scope.node) if scope else ():
            use, is_init = Use(source, node), isinstance(node, ast.Attribute) and node.attr == "__init__"
            receiver = getattr(node, "value", node)
            is_super = is_init and last_name(receiver) == "super"
            if not (is_super or (is_init and dotted(receiver) == "self") or _is_own_class(codebase, use)):
                continue
            if class_around(source, node) is scope:
                self._note_for_any(actual, use, relative if is_super else None)

    def _note_for_any(self, actual: Sequence[Unit], use: Use, after: Unit | None = None) -> None:
        """`use` is one of the `actual` classes, or the `__init__` of an instance of one."""
        verdicts = {self._reaches(one, after) for one in actual}
        if True not in verdicts:
            return
        if False in verdicts and (use.call or not _only_names_the_class(use)):
            reason = "for some subclasses this reaches another `__init__`, so it is left alone"
            self._change.breaking.append(use.source.caveat(use.node, reason))
        elif getattr(use.node, "attr", "") == "__init__":
            self._note_method(use, 1)
        else:
            self._note(use)

    def _through_objects(self, source: Source) -> None:
        """Such as `type(other)(...)`, `other.__init__(...)` and `Base.__subclasses__()`."""
        codebase = self._codebase
        for node in (call.func for call in ast.walk(source.tree) if isinstance(call, ast.Call)):
            holder = _object_behind(node)
            if holder is None or dotted(holder) == "self" or last_name(holder) == "super":
                continue
            kinds, is_listing = types_of(codebase, source, holder), last_name(node) == "__subclasses__"
            ours = [
                kind.atom.unit
                for kind in kinds
                if isinstance(kind.atom, Class)
                and kind.atom.unit in self._relatives
                and kind.is_instance != is_listing
            ]
            if not kinds:
                self._change.unknowns.append(source.caveat(node, "this could construct the class"))
            elif ours and (is_listing or len(ours) < len(kinds)):
                self._change.breaking.append(source.caveat(node, "this may give the class, or another"))
            elif ours:
                actual = [one for unit in ours for one in (unit, *codebase.resolver.subclasses(unit))]
                self._note_for_any(actual, Use(source, node))


def _object_behind(callee: ast.expr) -> ast.expr | None:
    if isinstance(callee, ast.Attribute) and callee.attr in ("__class__", "__init__", "__subclasses__"):
        return callee.value
    if isinstance(callee, ast.Call) and dotted(callee.func) == "type" and len(callee.args) == 1:
        return callee.args[0]
    return None


def _has_a_metaclass(codebase: Codebase, unit: Unit) -> bool:
    """Or any other keyword of a class statement. `ABCMeta` leaves a constructor's arguments alone."""
    line = map(codebase.scope, codebase.resolver.ancestors(unit))
    keywords = (keyword for scope in line if scope for keyword in getattr(scope.node, "keywords", ()))
    return any(last_name(keyword.value) != "ABCMeta" for keyword in keywords)


def _only_stores(base: str) -> bool:
    """`tuple` and the exceptions keep their constructor's arguments, with no help from `__init__`."""
    return base.partition(".")[0] in ("abc", "typing") and is_plain(base)


def _is_own_class(codebase: Codebase, use: Use) -> bool:
    source, node = use
    if isinstance(node, ast.Name):
        owner = source.owner(node, node.id)
        first = parameters_of(owner.node.args)[:1] if isinstance(owner.node, Function) else []
        is_receiver = owner.parent is class_around(source, node) and [one.arg for one in first] == [node.id]
        return use.is_read and (
            node.id == "__class__"
            or (
                is_receiver
                and "staticmethod" not in map(last_name, getattr(owner.node, "decorator_list", ()))
                and any(not kind.is_instance for kind in types_of(codebase, source, node))
            )
        )
    is_type = isinstance(node, ast.Call) and dotted(node.func) == "type" and len(node.args) == 1
    return dotted(node) == "self.__class__" or (is_type and ast.unparse(node) == "type(self)")


def _only_names_the_class(use: Use) -> bool:
    source, node = use
    if isinstance(source.index.parent[node], ast.Attribute | ast.ClassDef | ast.Compare | ast.MatchClass):
        return True
    for outer in source.ancestors(node):
        if isinstance(outer, ast.Call):
            return last_name(outer) in ("isinstance", "issubclass", "super", "__new__", "raises")
        if any(node is getattr(outer, role, None) for role in ("annotation", "returns", "type")):
            return True
        node = outer
    return False
