"""The arguments of `subprocess` that say how and where a command is run."""

from lsp_server.engine.refute.proofs.contexts import command, development
from lsp_server.engine.refute.proofs.development import is_development_file
from lsp_server.engine.refute.proofs.domain import Arguments, Exact, Known, OwnPath, Sequence, Symbol, exact
from lsp_server.engine.refute.proofs.paths import is_path
from lsp_server.engine.refute.proofs.rows import SafeSink
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.symbols import Lib


def covered_arguments(program: Program, path: str, row: SafeSink, given: Arguments) -> set[int | str]:
    """Those that are harmless in this call, in that file, though they are not in every call."""
    if not row.starts_a_process:
        return set()
    folder, key = given.get("cwd"), 0 if 0 in given else "args"
    covered: set[int | str] = {"env"} if given.get("env") == Symbol(Lib("os.environ")) else set()
    if not is_development_file(program, path):
        return covered | ({"cwd"} if folder and _holds(folder, path) else set())
    if folder and (is_path(folder) or _holds(folder, path)):
        covered.add("cwd")
    if isinstance(words := given.get(key), Sequence) and is_run_as_written(words, given):
        if development.runs_own_code(program, path, words, folder):
            covered |= {key, "stdin"}
        elif development.runs_a_tool(words, folder):
            covered.add(key)
    return covered


def is_run_as_written(arguments: Sequence, given: Arguments) -> bool:
    shell = given.get("shell", exact(False))
    return (isinstance(shell, Exact) and shell.value is False) or command.means_the_same_to_a_shell(arguments)


def _holds(folder: Known, path: str) -> bool:
    """Whether it is the current folder, or one that this source file is in. Another may hold uploads."""
    if isinstance(folder, OwnPath):
        return is_path(folder) and (folder.normalised == "." or path.startswith(f"{folder.normalised}/"))
    return isinstance(folder, Exact) and folder.value == "."
