"""The names under which a row may describe a framework that is part of the workspace."""

from lsp_server.engine.resolve.imports import module_names
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Unit


def described_names(program: Program, unit: Unit, member: str = "") -> list[str]:
    """The dotted names of a definition, or of a member of it, that have rows of their own."""
    inner = [part.partition("#")[0] for part in (*unit.name.split("."), member) if part]
    spellings = (".".join([module, *inner]) for module in module_names(program, unit.path))
    return [name for name in spellings if (rows := program.library.behaviour(name)) and not rows.guessed]
