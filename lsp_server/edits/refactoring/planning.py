"""One operation, worked out on one snapshot."""

import warnings
from dataclasses import dataclass

from lsp_server.contracts import specs
from lsp_server.contracts.errors import ErrorCode
from lsp_server.edits.refactoring import signatures
from lsp_server.edits.refactoring.change import Caveat, Change, Refusal, replaced
from lsp_server.edits.refactoring.checks import check_identifier
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.extract import extract_function
from lsp_server.edits.refactoring.inline import inline_function
from lsp_server.edits.refactoring.removal import remove_parameter
from lsp_server.edits.refactoring.rename import rename
from lsp_server.edits.refactoring.source import Source
from lsp_server.edits.refactoring.typing_names import expression


@dataclass(frozen=True)
class Plan:
    texts: dict[str, str]
    """The new text of each file that changes."""
    change: Change
    place: Caveat
    """Where the target is defined, and its full name."""
    affected: list[str]
    """The dotted name of each function, class or module in which text changes."""


def check_params(operation: specs.EditOperation) -> None:
    """What is wrong whatever the code is."""
    for key, value in operation.params.model_dump().items():
        if key in ("name", "new_name") and not isinstance(operation, specs.RemoveParameter):
            check_identifier(value)
        elif key in ("default", "annotation", "return_type") and value is not None:
            expression(value)


def plan(codebase: Codebase, operation: specs.EditOperation) -> Plan:
    check_params(operation)
    target = codebase.find(operation.target)
    try:
        change = _change(codebase, target, operation)
    except RecursionError:
        raise Refusal(
            "The code is nested too deeply.", "Make the edit by hand.", code=ErrorCode.LIMIT
        ) from None
    texts, affected = {}, []
    for path, replacements in sorted(change.replacements.items()):
        source, module = codebase.source(path), codebase.resolver.module_name(path)
        if (text := replaced(source.text, replacements)) != source.text:
            # One name for another is parsed as it was, and compiling is a quarter of a wide rename's work.
            if not all(
                one.text.isidentifier() and source.text[one.start : one.end].isidentifier()
                for one in replacements
            ):
                _check_compiles(source, text)
            texts[path] = text
            affected += [f"{module}.{source.symbol_at(one.start)}".strip(".") for one in sorted(replacements)]
    if isinstance(target, Source):
        place = Caveat(target.path, 1, operation.target)
    else:
        place = target.source.caveat(target.bindings[0], operation.target)
    return Plan(texts, change, place, list(dict.fromkeys([operation.target, *affected])))


def _change(codebase: Codebase, target: Symbol | Source, operation: specs.EditOperation) -> Change:
    if isinstance(operation, specs.ExtractFunction):
        return extract_function(codebase, target, operation.params)
    if isinstance(target, Source) and isinstance(operation, specs.RenameSymbol):
        raise Refusal(
            f"{operation.target} is a module, and no edit moves a file.",
            f"Move {target.path} with your editor or `git mv`, and correct its imports; pins follow it.",
        )
    if isinstance(target, Source):
        raise Refusal(f"{operation.target} is a module.", "Name a function, a class or a variable in it.")
    match operation:
        case specs.RenameSymbol():
            return rename(codebase, target, operation.params.new_name)
        case specs.AddParameter():
            return signatures.add_parameter(codebase, target, operation.params)
        case specs.RemoveParameter():
            return remove_parameter(codebase, target, operation.params.name)
        case specs.ChangeReturnType():
            return signatures.change_return_type(codebase, target, operation.params.return_type)
        case specs.InlineFunction():
            return inline_function(codebase, target, operation.target)


def _check_compiles(source: Source, text: str) -> None:
    """Compiling runs nothing, and finds what parsing does not, such as a `nonlocal` without its variable."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, source.path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Refusal(
            f"{source.path} would not compile afterwards: {error}.", "Make this edit by hand."
        ) from error
