"""The calls that reach an `__init__`: through its class, the classes that inherit it, and `super()`."""

import ast
from typing import NamedTuple

from lsp_server.analysis.program import classes
from lsp_server.analysis.program.symbols import Class, Unit
from lsp_server.edits.change import Change
from lsp_server.edits.checks import opaque_decorators
from lsp_server.edits.codebase import Codebase, Symbol
from lsp_server.edits.mentions import Mention, find_mentions
from lsp_server.edits.receivers import class_around, kinds_of
from lsp_server.edits.source import Source, dotted, last_name
from lsp_server.edits.standard import is_plain
from lsp_server.edits.uses import Carriers, Use, find_uses_by_any_name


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
        heirs = [unit, *codebase.descendants(unit)]
        lines = (classes.lineage(codebase.program, heir) for heir in heirs)
        for heir in heirs:
            self._through_its_name(heir)
        for relative in dict.fromkeys(
            atom.unit for line in lines for atom in line if isinstance(atom, Class)
        ):
            self._from_within(relative)

    def _reaches(self, start: Unit, after: Unit | None = None) -> bool:
        member = classes.member(self._codebase.program, start, "__init__", after)
        return member is not None and member.owner == self._unit

    def _through_its_name(self, heir: Unit) -> None:
        codebase, change = self._codebase, self._change
        source, scope = codebase.source(heir.path), codebase.scope(heir)
        if not (scope and scope.parent):
            return
        is_ours = self._reaches(heir)
        if is_ours and (
            getattr(scope.node, "keywords", None)
            or opaque_decorators(scope.node)
            or classes.member(codebase.program, heir, "__new__", None)
            or not all(map(_only_stores, classes.library_bases(codebase.program, heir)))
        ):
            change.breaking.append(
                source.remark(scope.node, "other code has a say in constructing this class")
            )
        symbol = Symbol(source, scope.parent.owner(heir.short_name), heir.short_name)
        if scope.parent.is_class:
            remark = source.remark(scope.node, "the uses of an inner class are not known")
            change.breaking += [remark] * is_ours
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
        actual = [relative, *codebase.descendants(relative)]
        for node in ast.walk(scope.node) if scope else ():
            use, is_init = Use(source, node), isinstance(node, ast.Attribute) and node.attr == "__init__"
            receiver = getattr(node, "value", node)
            is_super = is_init and last_name(receiver) == "super"
            if not (is_super or (is_init and dotted(receiver) == "self") or _is_own_class(codebase, use)):
                continue
            verdicts = {self._reaches(one, relative if is_super else None) for one in actual}
            if class_around(source, node) is not scope or True not in verdicts:
                continue
            if False in verdicts and (use.call or not _only_names_the_class(use)):
                reason = "for some subclasses this reaches another `__init__`, so it is left alone"
                self._change.breaking.append(source.remark(node, reason))
            elif is_init:
                self._note_method(use, 1)
            else:
                self._note(use)


def _only_stores(base: str) -> bool:
    """`tuple` and the exceptions keep their constructor's arguments, with no help from `__init__`."""
    return base.partition(".")[0] in ("abc", "typing") and is_plain(base)


def _is_own_class(codebase: Codebase, use: Use) -> bool:
    source, node = use
    if isinstance(node, ast.Name):
        is_parameter = any(
            isinstance(one, ast.arg) for one in source.owner(node, node.id).bindings.get(node.id, ())
        )
        return (
            use.is_read
            and is_parameter
            and any(not kind.is_instance for kind in kinds_of(codebase, source, node))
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
