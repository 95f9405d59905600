"""rename_symbol."""

import ast
import re

from lsp_server.analysis.program import imports
from lsp_server.analysis.program.symbols import Namespace
from lsp_server.edits import checks
from lsp_server.edits.change import Change, Refusal
from lsp_server.edits.codebase import Codebase, Symbol
from lsp_server.edits.members import Family
from lsp_server.edits.mentions import Mention, handlers_named_after, is_example_code
from lsp_server.edits.scopes import Function
from lsp_server.edits.signatures import rename_parameter
from lsp_server.edits.source import Source, is_dunder, last_name
from lsp_server.edits.standard import is_plain, standard_class
from lsp_server.edits.survey import survey
from lsp_server.edits.uses import Carriers, Use, Uses, is_global

_CHECKS = ("assert", "raises", "warns", "match")


def rename(codebase: Codebase, symbol: Symbol, new: str) -> Change:
    old, change = symbol.name, Change()
    if is_dunder(old) or old == new:
        reason = "it has that name already" if old == new else f"Python itself looks for `{old}`"
        raise symbol.source.refusal(symbol.bindings[0], reason, "Leave it as it is.")
    if isinstance(symbol.bindings[0], ast.arg):
        return rename_parameter(codebase, symbol, new)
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
        _note_wrapper(change, use, found.uses, old)
    for source, alias in found.uses.imports:
        change.replace(source.path, source.start(alias), source.start(alias) + len(old), new)
    for mention in found.mentions:
        _follow(change, symbol, found.uses, mention, new)
    if any(
        old.startswith(prefix) and not new.startswith(prefix) for prefix in ("test", "Test")
    ) or old.startswith("pytest_"):
        change.unknowns.append(
            symbol.source.remark(symbol.bindings[0], f"a test runner may find `{old}` by name")
        )
    _note_readers_of_the_name(codebase, symbol, change)
    return change


def _respell(change: Change, use: Use, old: str, new: str, *, is_ours: bool) -> None:
    source, node = use
    if isinstance(node, ast.arg) or (isinstance(node, ast.alias) and "." in node.name and not node.asname):
        raise source.refusal(node, f"`{old}` is also bound here, to something else", "Rename that first.")
    if isinstance(node, ast.alias) and not node.asname and not is_ours:
        change.insert(source.path, source.end(node), f" as {new}")
    else:
        start = source.name_start(node, old)
        change.replace(source.path, start, start + len(old), new)


def _note_wrapper(change: Change, use: Use, uses: Uses, old: str) -> None:
    """`find = cached(db.find)` offers the symbol under the same name, and would no longer."""
    source, statement = use.source, use.source.statement_of(use.node)
    is_ours = Symbol(source, source.index.module, old) in uses.symbols
    if isinstance(statement, ast.Assign) and source.index.scope[statement].parent is None and not is_ours:
        reason = f"this module offers it as `{old}`, which is left alone"
        change.breaking += [source.remark(one, reason) for one in statement.targets if last_name(one) == old]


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
    for source in codebase.mentioning(new, Change()):
        if source.path in carriers and (taken := checks.clash(source, source.index.module, new)):
            raise checks.clash_refusal(source, taken, new)
    for path in dict.fromkeys(one.source.path for one in uses.symbols if one.scope.parent is None):
        package = Namespace(path.removesuffix("__init__.py").rstrip("/"))
        if is_global(codebase, codebase.source(path), new) or imports.submodule(
            codebase.program, package, new
        ):
            raise Refusal(f"A name clash: {path} has a `{new}` already.", "Choose another name.")
        if imports.submodule(codebase.program, package, symbol.name):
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


def _follow(change: Change, symbol: Symbol, uses: Uses, mention: Mention, new: str) -> None:
    old, source = symbol.name, mention.source
    if mention.kind == "text":
        remark = mention.remark(f"a string spells `{old}`, and is left alone; it may be used to look it up")
        change.unknowns.append(remark)
        if _depends_on_the_name(symbol, mention):
            change.breaking.append(mention.remark(f"this string seems to depend on the name `{old}`"))
        return
    if mention.kind == "example":
        verdict = _is_in_example(symbol, uses, mention)
        if verdict is None:
            change.breaking.append(mention.remark(f"a doctest spells `{old}`, and is left alone"))
        if not verdict:
            return
    if mention.kind == "lookup":
        change.unknowns.append(mention.remark(f"`{old}` is looked up by a string, which is renamed too"))
    change.replace(source.path, mention.offset, mention.offset + len(old), new)


def _is_in_example(symbol: Symbol, uses: Uses, mention: Mention) -> bool | None:
    """Whether a word in a doctest is the symbol. None where that is not known."""
    source, name = mention.source, symbol.name
    before = source.text[source.line_start(source.line_at(mention.offset)) : mention.offset]
    is_visible = Symbol(source, source.index.module, name) in uses.symbols
    if symbol.scope.is_class:
        return None if before.endswith(".") else False
    if not is_example_code(mention):
        return None if is_visible and isinstance(symbol.bindings[0], ast.ClassDef) else False
    is_quoted = before.count('"') % 2 or before.count("'") % 2
    is_bound = re.search(rf"\b{name}\s*=(?!=)|\b(?:def|class|as|for) {name}\b", str(mention.node.value))
    return True if is_visible and not (before.endswith(".") or is_quoted or is_bound) else None


def _depends_on_the_name(symbol: Symbol, mention: Mention) -> bool:
    source, node, name = mention.source, mention.node, symbol.name
    is_exact = node.value == name or str(node.value).endswith((f".{name}", f":{name}"))
    if is_exact and any(map(checks.opaque_decorators, symbol.bindings)):
        return True
    statement = source.statement_of(node)
    if is_exact and symbol.scope.is_class and "__slots__" in source.line(statement.lineno):
        return True
    if isinstance(symbol.bindings[0], ast.ClassDef):
        return is_exact or _is_checked(source, node)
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
            remark = source.remark(decorator, f"`@{last_name(decorator)}` may register `{name}` by its name")
            is_known = last_name(decorator) in ("fixture", "command", "group", "task", "shared_task")
            (change.breaking if is_known else change.unknowns).append(remark)
        if isinstance(node, ast.ClassDef):
            change.breaking += handlers_named_after(codebase, name)
            change.assumptions.append(
                f"Nothing stored, such as a pickle or a table, is named after `{name}`."
            )
    if name.startswith("__") and symbol.scope.is_class:
        mangled = f"_{getattr(symbol.scope.node, 'name', '').lstrip('_')}{name}"
        for other in codebase.mentioning(mangled, change):
            for node in other.index.attributes.get(mangled, ()):
                change.breaking.append(other.remark(node, f"`{mangled}` is left alone"))
