"""What only a test or a build script may do: run the workspace's own code, and the tools that build it."""

import posixpath
import re

from lsp_server.engine.refute.proofs.domain import Known, OwnPath, Sequence, Symbol, options_of
from lsp_server.engine.refute.proofs.naming import is_guessed
from lsp_server.engine.refute.proofs.paths import is_path
from lsp_server.engine.refute.proofs.rows import allow_lists
from lsp_server.engine.resolve.imports import body_of, resolve_module
from lsp_server.engine.resolve.program import Program, functions_of, has_errors
from lsp_server.engine.resolve.symbols import Lib, Namespace


def runs_own_code(program: Program, path: str, arguments: Sequence, folder: Known | None) -> bool:
    """Whether this interpreter runs a module or a script of the workspace, with fixed arguments."""
    if not _are_fixed(arguments) or arguments.items[0] != Symbol(Lib("sys.executable")):
        return False
    first, second = [*map(_literal, arguments.items[1:3]), "", ""][:2]
    if first == "-m":
        module = resolve_module(program, path, second) if re.fullmatch(r"\w+(\.\w+)*", second) else None
        return (
            isinstance(module, Namespace)
            and bool(body_of(program, module))
            and not is_guessed(program, path, second)
        )
    if first and isinstance(folder, OwnPath):
        return is_own_source(program, posixpath.normpath(posixpath.join(folder.path, first)))
    script = arguments.items[1] if len(arguments.items) > 1 else None
    return isinstance(script, OwnPath) and is_own_source(program, script.normalised)


def runs_a_tool(arguments: Sequence, folder: Known | None) -> bool:
    if not _are_fixed(arguments):
        return False
    name, *words = map(_literal, arguments.items)
    tool = allow_lists().development.tools.get(name)
    if tool is None or (tool.reads_folder and not isinstance(folder, OwnPath)):
        return False
    return all(words) and bool(re.fullmatch(tool.arguments, "".join(f" {word}" for word in words)))


def is_own_source(program: Program, path: str) -> bool:
    return path.endswith(".py") and bool(functions_of(program, path)) and not has_errors(program, path)


def _are_fixed(arguments: Sequence) -> bool:
    rest = arguments.items[1:]
    return (
        bool(arguments.items) and not arguments.rest and all(options_of(one) or is_path(one) for one in rest)
    )


def _literal(value: Known) -> str:
    """Empty unless it is one string, and one word."""
    options = [option.value for option in options_of(value)]
    return options[0] if len(options) == 1 and isinstance(options[0], str) and " " not in options[0] else ""
