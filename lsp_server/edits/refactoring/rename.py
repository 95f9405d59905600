"""rename_symbol."""

import ast
import re

from lsp_server.edits.refactoring import checks
from lsp_server.edits.refactoring.change import Change, Refusal
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.members import Family
from lsp_server.edits.refactoring.mentions import Mention, is_example_code
from lsp_server.edits.refactoring.reflection import (
    found_by_convention,
    handlers_named_after,
    listings_of,
    mangled_after,
)
from lsp_server.edits.refactoring.scopes import Function
from lsp_server.edits.refactoring.signatures import rename_parameter
from lsp_server.edits.refactoring.source import Source, dotted, is_dunder, last_name
from lsp_server.edits.refactoring.standard import is_plain, standard_class
from lsp_server.edits.refactoring.survey import survey
from lsp_server.edits.refactoring.uses import Carriers, Use, Uses, is_global
from lsp_server.engine.api import Namespace

_CHECKS = ("assert", "raises", "warns", "match")


def rename(codebase: Codebase, symbol: Symbol, new: str) -> Change:
    old = symbol.name
    if is_dunder(old) or old == new:
        reason = "it has that name already" if old == new else f"Python itself looks for `{old}`"
        raise symbol.source.refusal(symbol.bindings[0], reason, "Leave it as it is.")
    if isinstance(symbol.bindings[0], ast.arg):
        return rename_parameter(codebase, symbol, new)
    change, symbols = Change(), [symbol]
    for one in symbols:
        wrappers = _rename(codebase, one, new, change, is_wrapper=one is not symbol)
        symbols += [wrapper for wrapper in wrappers if wrapper not in symbols]
    for wrapper in symbols[1:]:
        caveat = f"this module offers it under the same name, so its `{old}` is renamed too"
        change.unknowns.append(wrapper.source.caveat(wrapper.bindings[0], caveat))
    return change


def _rename(
    codebase: Codebase, symbol: Symbol, new: str, change: Change, *, is_wrapper: bool
) -> list[Symbol]:
    """Gives the variables that offer the symbol under its own name, as `find = cached(db.find)` does."""
    old = symbol.name
    found = survey(codebase, symbol, change, by_any_name=False)
    if found.family:
        _check_member(codebase, found.family, new)
    elif symbol.scope.parent:
        checks.refuse_variables_by_name(symbol.source, symbol.scope.node)
    else:
        _check_modules(codebase, symbol, found.uses, new)
    _check_scopes(found.uses, old, new)
    for use in found.uses.code:
        _respell(change, use, old, new, is_ours=use in found.uses.imports)
    for source, alias in found.uses.imports:
        change.replace(source.path, source.start(alias), source.start(alias) + len(old), new)
    for mention in found.mentions:
        _follow(codebase, change, symbol, found.uses, mention, new)
    if any(old.startswith(prefix) and not new.startswith(prefix) for prefix in ("test", "Test")):
        caveat = symbol.source.caveat(symbol.bindings[0], f"a test runner may find `{old}` by name")
        is_called = any(use.is_read for use in found.uses.code)
        (change.unknowns if is_called else change.breaking).append(caveat)
    offered = (
        Symbol(use.source, use.source.index.module, old) for use in found.uses.code if _wraps(use, old)
    )
    wrappers = [one for one in offered if not found.family and one not in found.uses.symbols]
    if symbol.functions and _has_global_namesake(codebase, symbol, found.uses.symbols):
        # Two modules that are gone through by name, and share this one, may be meant to agree.
        change.breaking += listings_of(codebase, found.uses.homes)
    change.breaking += () if is_wrapper else found_by_convention(symbol, found.uses)
    _note_readers_of_the_name(codebase, symbol, change)
    return wrappers


def _has_global_namesake(codebase: Codebase, symbol: Symbol, ours: list[Symbol]) -> bool:
    sources = () if symbol.scope.parent else codebase.mentioning(symbol.name, Change())
    others = (Symbol(source, source.index.module, symbol.name) for source in sources)
    return any(one.functions and one not in ours for one in others)


def _respell(change: Change, use: Use, old: str, new: str, *, is_ours: bool) -> None:
    source, node = use
    if isinstance(node, ast.arg) or (isinstance(node, ast.alias) and "." in node.name and not node.asname):
        raise source.refusal(node, f"`{old}` is also bound here, to something else", "Rename that first.")
    if isinstance(node, ast.alias) and not node.asname and not is_ours:
        change.insert(source.path, source.end(node), f" as {new}")
    else:
        start = source.name_start(node, old)
        change.replace(source.path, start, start + len(old), new)


def _wraps(use: Use, name: str) -> bool:
    statement = use.source.statement_of(use.node)
    is_global_assignment = isinstance(statement, ast.Assign) and not use.source.index.scope[statement].parent
    return is_global_assignment and name in map(dotted, getattr(statement, "targets", ()))


def _check_scopes(uses: Uses, old: str, new: str) -> None:
    for symbol in uses.symbols:
        if symbol.scope.is_class:
            nodes = symbol.source.index.variables.get(new, ())
            taken = next((one for one in nodes if symbol.source.index.scope[one] is symbol.scope), None)
        else:
            taken = checks.clash(symbol.source, symbol.scope, new)
        if taken:
            raise checks.clash_refusal(symbol.source, taken, new)
    for source, node in uses.code:
        if not isinstance(node, ast.Attribute):
            owner = source.index.scope[node].owner(new)
            if owner not in source.owner(node, old).outward():
                raise checks.clash_refusal(source, owner.bindings[new][0], new)


def _check_modules(codebase: Codebase, symbol: Symbol, uses: Uses, new: str) -> None:
    carriers = Carriers(codebase, symbol)
    # A private name that becomes public starts to travel through star imports.
    future = Carriers(codebase, Symbol(symbol.source, symbol.scope, new))
    for source in codebase.mentioning(new, Change()):
        if (source.path in carriers or future.stars(source.path)) and (
            taken := checks.clash(source, source.index.module, new)
        ):
            raise checks.clash_refusal(source, taken, new)
    for path in dict.fromkeys(one.source.path for one in uses.symbols if one.scope.parent is None):
        package = Namespace(path.removesuffix("__init__.py").rstrip("/"))
        if is_global(codebase, codebase.source(path), new) or codebase.resolver.has_submodule(package, new):
            raise Refusal(f"A name clash: {path} has a `{new}` already.", "Choose another name.")
        if codebase.resolver.has_submodule(package, symbol.name):
            reason = f"In {path}, `{symbol.name}` is the name of a module too."
            raise Refusal(reason, "Rename the module first.")
        for origin in carriers.stars(path) if new.startswith("_") else ():
            if "__all__" not in codebase.source(origin).index.module.bindings:
                raise Refusal(
                    f"The star import in {path} would not bring `{new}`.", "Import it by name first."
                )


def _check_member(codebase: Codebase, family: Family, new: str) -> None:
    owners = [unit.name for unit in family.relatives if family.defines(unit, new)]
    owners += [base for base in family.library_bases if hasattr(standard_class(base), new)]
    if owners:
        raise Refusal(f"A name clash: {owners[0]} has a `{new}` already.", "Choose another name.")
    for source in codebase.mentioning(new, Change()):
        for attribute in source.index.attributes.get(new, ()):
            if family.holds(source, attribute.value):
                raise checks.clash_refusal(source, attribute, new)
    for symbol in family.symbols:
        is_field = not all(isinstance(node, Function | ast.ClassDef) for node in symbol.bindings)
        is_managed = getattr(symbol.scope.node, "decorator_list", None) or getattr(
            symbol.scope.node, "keywords", None
        )
        if is_field and (is_managed or not all(map(is_plain, family.library_bases))):
            reason = f"the class's decorator or base makes `{family.name}` a field, whose name is data"
            raise symbol.source.refusal(symbol.bindings[0], reason, "Rename it by hand, with what is stored.")
        if family.name.startswith("__") and len(family.symbols) > 1:
            reason = f"each class has a private `{family.name}` of its own"
            raise symbol.source.refusal(symbol.bindings[0], reason, "Rename them by hand.")


def _follow(
    codebase: Codebase, change: Change, symbol: Symbol, uses: Uses, mention: Mention, new: str
) -> None:
    old, source = symbol.name, mention.source
    if mention.kind == "blind_lookup" and not (symbol.scope.is_class and uses.is_unique):
        caveat = mention.caveat(f"`{old}` is looked up on an object that is not known, and is left alone")
        change.unknowns.append(caveat)
        change.breaking += [caveat] * (symbol.scope.is_class or uses.is_unique)
        return
    if mention.kind == "text":
        caveat = mention.caveat(f"a string spells `{old}`, and is left alone; it may be used to look it up")
        change.unknowns.append(caveat)
        if _depends_on_the_name(symbol, mention):
            change.breaking.append(mention.caveat(f"this string seems to depend on the name `{old}`"))
        return
    if mention.kind == "example":
        verdict = _is_in_example(codebase, symbol, uses, mention)
        if verdict is None:
            change.breaking.append(mention.caveat(f"a doctest spells `{old}`, and is left alone"))
        if not verdict:
            return
    if mention.kind in ("lookup", "blind_lookup"):
        change.unknowns.append(mention.caveat(f"`{old}` is looked up by a string, which is renamed too"))
    change.replace(source.path, mention.offset, mention.offset + len(old), new)


def _is_in_example(codebase: Codebase, symbol: Symbol, uses: Uses, mention: Mention) -> bool | None:
    """Whether a word in a doctest is the symbol. None where that is not known."""
    source, name = mention.source, symbol.name
    before = source.text[source.line_start(source.line_at(mention.offset)) : mention.offset]
    is_visible = Symbol(source, source.index.module, name) in uses.symbols
    if symbol.scope.is_class:
        is_call = source.text.startswith("(", mention.offset + len(name)) and uses.is_unique
        is_ours = is_call or before.endswith(f" {getattr(symbol.scope.node, 'name', '')}.")
        if not before.endswith("."):
            return False
        return True if is_ours and is_example_code(mention) else None
    if not is_example_code(mention):
        return None if is_visible and isinstance(symbol.bindings[0], ast.ClassDef) else False
    if before.endswith("."):
        modules = {codebase.resolver.module_name(one.source.path).rpartition(".")[2] for one in uses.symbols}
        holder = re.findall(r"(\w*)\.$", before)[0]
        return True if holder in modules else None if holder and f" as {holder}" in source.text else False
    if imported := re.search(rf">>> from (\S+) import .*\b{name}\b", str(mention.node.value)):
        home = codebase.imported_file(source.path, imported[1])
        is_visible = any(one.source.path == home and not one.scope.parent for one in uses.symbols)
    if not is_visible and (imported or name in source.index.module.bindings):
        return False
    is_quoted = before.count('"') % 2 or before.count("'") % 2
    is_bound = re.search(rf"\b{name}\s*=(?!=)|\b(?:def|class|as|for) {name}\b", str(mention.node.value))
    return True if is_visible and not (is_quoted or is_bound) else None


def _depends_on_the_name(symbol: Symbol, mention: Mention) -> bool:
    source, node, name = mention.source, mention.node, symbol.name
    is_exact = node.value == name or str(node.value).endswith((f".{name}", f":{name}"))
    if is_exact and any(map(checks.opaque_decorators, symbol.bindings)):
        return True
    statement = source.statement_of(node)
    if (
        is_exact
        and symbol.scope.is_class
        and re.search("__slots__|__match_args__", source.line(statement.lineno))
    ):
        return True
    if isinstance(symbol.bindings[0], ast.ClassDef):
        is_shown = re.search(rf"<(?:\w+\.)*{name}\b|\b{name}[(:]", str(node.value)) and "test" in source.path
        return is_exact or bool(is_shown) or _is_checked(source, node)
    heading = source.text[source.start(statement) : source.end(node) + 40]
    return _is_checked(source, node) and bool(re.search(rf"__(?:qual)?name__|repr\(|{name}\(\)", heading))


def _is_checked(source: Source, node: ast.AST) -> bool:
    return any(
        isinstance(outer, ast.Assert | ast.Compare)
        or (isinstance(outer, ast.Call) and last_name(outer).startswith(_CHECKS))
        for outer in source.ancestors(node)
    )


def _note_readers_of_the_name(codebase: Codebase, symbol: Symbol, change: Change) -> None:
    source, name = symbol.source, symbol.name
    for node in symbol.bindings:
        for decorator in checks.opaque_decorators(node):
            caveat = source.caveat(decorator, f"`@{last_name(decorator)}` may register `{name}` by its name")
            is_known = last_name(decorator) in ("fixture", "command", "group", "task", "shared_task")
            (change.breaking if is_known else change.unknowns).append(caveat)
        if isinstance(node, ast.ClassDef):
            change.breaking += [*handlers_named_after(codebase, name), *mangled_after(codebase, name)]
            bases = codebase.resolver.library_bases(codebase.unit(source, source.index.inner[node]))
            if any(
                base.endswith((".Model", ".Document", ".SQLModel")) and "pydantic" not in base
                for base in bases
            ):
                change.breaking.append(source.caveat(node, f"a database's table may be named after `{name}`"))
            change.assumptions.append(
                f"Nothing stored, such as a pickle or a table, is named after `{name}`."
            )
    if name.startswith("__") and symbol.scope.is_class:
        mangled = f"_{getattr(symbol.scope.node, 'name', '').lstrip('_')}{name}"
        for other in codebase.mentioning(mangled, change):
            for node in other.index.attributes.get(mangled, ()):
                change.breaking.append(other.caveat(node, f"`{mangled}` is left alone"))
