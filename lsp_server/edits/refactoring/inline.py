"""inline_function: each call becomes the function's body, and the function goes if nothing else names it."""

import ast
from collections.abc import Iterator

from lsp_server.edits.refactoring import checks
from lsp_server.edits.refactoring.calls import Callers, callers_of
from lsp_server.edits.refactoring.change import Caveat, Change, Refusal, replaced
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.frames import refuse_calls_that_count_frames
from lsp_server.edits.refactoring.inliner import BY_HAND, Inliner
from lsp_server.edits.refactoring.lifetimes import owners_of_resources
from lsp_server.edits.refactoring.mentions import is_patch
from lsp_server.edits.refactoring.reflection import listings_of
from lsp_server.edits.refactoring.revision import Revision
from lsp_server.edits.refactoring.scopes import Function
from lsp_server.edits.refactoring.source import class_around, dotted, is_dunder, last_name
from lsp_server.edits.refactoring.unfolding import Folded, unfolded

_MOST_UNFOLDINGS = 60
_OF_A_MOCK = ("assert_", "call_", "called", "return_value", "side_effect")


def inline_function(codebase: Codebase, symbol: Symbol, target: str) -> Change:
    unfolded_files: dict[str, str] = {}
    current = codebase
    for _ in range(_MOST_UNFOLDINGS):
        try:
            return _after_unfolding(codebase, unfolded_files, _inline(current, symbol))
        except Folded as folded:
            if not (text := unfolded(folded.source, folded.call)):
                raise
            unfolded_files[folded.source.path] = text
            current = current.with_text(folded.source.path, text)
            found = current.find(target)
            assert isinstance(found, Symbol)
            symbol = found
    raise Refusal(f"Too many calls of `{symbol.name}` stand in conditions or comprehensions.", BY_HAND)


def _after_unfolding(codebase: Codebase, unfolded_files: dict[str, str], change: Change) -> Change:
    """The same change, in terms of the files as they are."""
    for path, text in unfolded_files.items():
        revision = Revision(
            path, codebase.source(path).text, replaced(text, change.replacements.get(path, ()))
        )
        change.replacements[path] = set(revision.line_replacements())
    if unfolded_files:
        change.assumptions.append("Asking twice whether a value is true has no side effect.")
    return change


def _inline(codebase: Codebase, symbol: Symbol) -> Change:
    change = Change()
    _refuse_unsuitable(symbol)
    refuse_calls_that_count_frames(codebase, symbol.source, symbol.functions[0].body, least_level=2)
    callers = callers_of(codebase, symbol, change, joins_namesakes=False)
    _refuse_relative_imports(symbol, callers)
    _refuse_other_targets(symbol, callers)
    inliner = Inliner(codebase, symbol, change)
    # The innermost call comes first, so that an argument holds its own inlined calls.
    for call in sorted(callers.calls, key=lambda one: (one.source.path, one.source.end(one.node))):
        inliner.inline(call)
    doubts = [
        *change.breaking,
        *(source.caveat(node, f"`{symbol.name}` is used as a value here") for source, node in callers.values),
        *(mention.caveat(f"a string spells `{symbol.name}`") for mention in callers.mentions),
    ]
    # While the definition stays, the uses that were not inlined keep working.
    change.breaking.clear()
    change.unknowns += [doubt._replace(text=f"{doubt.text}, so the definition stays") for doubt in doubts]
    inliner.finish(callers, keeps_definition=bool(change.unknowns))
    change.breaking += listings_of(codebase, inliner.files_with_new_globals)
    change.breaking += _freed_later(codebase, symbol)
    change.assumptions.append(
        "Nothing replaces the function, or depends on the stack's depth or on when a variable is freed."
    )
    if any(isinstance(node, Function) for node in checks.walk(symbol.functions[0].body)):
        change.assumptions.append("Nothing depends on the names of the functions that it defines.")
    if symbol.scope.is_class:
        change.assumptions.append("No code counts on the error from calling the method on None.")
    change.assumptions.append("Reading an attribute or an item in an argument has no side effect.")
    return change


def _freed_later(codebase: Codebase, symbol: Symbol) -> Iterator[Caveat]:
    source, body = symbol.source, list(checks.own_nodes(symbol.functions[0].body))
    closed = {dotted(node.value) for node in body if isinstance(node, ast.Attribute) and node.attr == "close"}
    returned = {dotted(node.value) for node in body if isinstance(node, ast.Return) and node.value}
    for node in owners_of_resources(codebase, source, body):
        if node.id not in closed | returned:
            yield source.caveat(node, f"`{node.id}` would be freed later, and cleans up only then")


def _refuse_unsuitable(symbol: Symbol) -> None:
    source, (function, *others) = symbol.source, checks.functions_of(symbol)
    body = list(checks.own_nodes(function.body))
    faults = {
        "is defined more than once": others,
        "is called by Python itself": is_dunder(symbol.name),
        "is decorated": [one for one in function.decorator_list if last_name(one) != "staticmethod"],
        "is asynchronous": isinstance(function, ast.AsyncFunctionDef),
        "is a generator": any(isinstance(node, ast.Yield | ast.YieldFrom) for node in body),
        "takes `*` or `**` parameters": function.args.vararg or function.args.kwarg,
        "has type parameters": getattr(function, "type_params", None),
        "defines a class": any(isinstance(node, ast.ClassDef) for node in body),
    }
    for fault, is_present in faults.items():
        if is_present:
            raise source.refusal(function, f"`{symbol.name}` {fault}", BY_HAND)
    checks.refuse_moving(source, function.body)


def _refuse_relative_imports(symbol: Symbol, callers: Callers) -> None:
    folders = {
        source.path.rpartition("/")[0] for source in (symbol.source, *(one.source for one in callers.calls))
    }
    for node in ast.walk(symbol.functions[0]):
        if isinstance(node, ast.ImportFrom) and node.level and len(folders) > 1:
            reason = "this import would mean something else in a caller's package"
            raise symbol.source.refusal(node, reason, "Make it absolute first.")


def _refuse_other_targets(symbol: Symbol, callers: Callers) -> None:
    name, function = symbol.name, symbol.functions[0]
    for source, other in callers.definitions:
        if other is not function:
            raise source.refusal(other, f"a call could reach this `{name}` instead", BY_HAND)
    for use in (use for use in callers.values if not use.is_read):
        raise use.source.refusal(use.node, f"`{name}` may be something else here", BY_HAND)
    for source, node in callers.values:
        if getattr(source.index.parent[node], "attr", "").startswith(_OF_A_MOCK):
            raise source.refusal(node, f"`{name}` is a mock here", BY_HAND)
    for rival in callers.uses.rivals:
        raise Refusal(f"{rival}.", BY_HAND)
    for mention in callers.mentions:
        if is_patch(mention.source, mention.node, name):
            raise mention.source.refusal(
                mention.node, f"`{name}` may be replaced through this string", BY_HAND
            )
    for node in checks.tied_to_class(function.body):
        home = class_around(symbol.source, node)
        if checks.is_bare_super(node) or any(class_around(*call[:2]) is not home for call in callers.calls):
            raise checks.tie_refusal(symbol.source, node)
    for source, call, _ in callers.calls:
        if function in source.ancestors(call):
            raise source.refusal(call, f"`{name}` calls itself", BY_HAND)
    if not callers.calls:
        raise symbol.source.refusal(
            function,
            f"no call is known to reach `{name}`",
            "Annotate the objects that it is called on, if any.",
        )
