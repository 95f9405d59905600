"""A cold run gives the checks that follow no taint a process of their own.

That process replies with the records of its memo. The first restores them, as if an earlier run had stored
them, and so finds each check's answer known.
"""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import msgspec

from lsp_server.engine import ir
from lsp_server.engine.access.surface import AttackSurface
from lsp_server.engine.checks.running import Checks
from lsp_server.engine.facts import Options
from lsp_server.engine.ir.recording import record
from lsp_server.engine.ir.records import Records
from lsp_server.engine.languages import worker
from lsp_server.engine.languages.lowering import usable_cores
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.models.catalogue import library_for
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.resolve.routes.mentions import names_in
from lsp_server.engine.stack import with_deep_stack
from lsp_server.workspace.processes import Process, start_worker
from lsp_server.workspace.snapshot import Snapshot, SourceFile

_FEWEST_CHARACTERS = 500_000

_Request = tuple[Options, dict[str, ir.Module], dict[str, SourceFile]]
_Reply = tuple[dict[str, bytes], bytes]
"""The records' rows, and what was read from the texts."""


def is_worthwhile(program: Program, snapshot: Snapshot) -> bool:
    characters = sum(len(snapshot.files[path].text) for path in program.python_files)
    return not program.memo.records.graph and characters >= _FEWEST_CHARACTERS and usable_cores() > 1


@contextmanager
def running_checks(
    program: Program, texts: Texts, snapshot: Snapshot, encoded: Mapping[str, bytes]
) -> Iterator[Callable[[], None]]:
    """Gives a function that waits for the answers and takes them over, unless that process has failed."""

    def ask() -> _Reply | None:
        with suppress(OSError, UnicodeError, msgspec.DecodeError), start_worker(__name__) as process:
            processes.append(process)
            assert process.stdin and process.stdout
            files = {path: snapshot.files[path] for path in modules}
            worker.send(process.stdin, (program.options, modules, files))
            return msgspec.msgpack.decode(worker.receive(process.stdout), type=_Reply)
        return None

    def take_over() -> None:
        if found := reply.result():
            program.adopt(Records(found[0]))
            texts.adopt(found[1])

    modules = {
        path: msgspec.Raw(encoded[path]) if path in encoded else program.modules[path]
        for path in program.modules
    }
    processes: list[Process] = []
    with ThreadPoolExecutor(1) as pool:
        try:
            reply = pool.submit(ask)
            yield take_over
        finally:
            for process in processes:
                process.kill()


def _serve() -> None:
    options, modules, files = msgspec.msgpack.decode(worker.receive(sys.stdin.buffer), type=_Request)
    program, texts = Program(library_for(options), options), Texts()
    program.update(modules)
    texts.use(files)
    Checks(program, texts).run()
    AttackSurface(program, texts, NameIndex(program, names_in)).update({})
    worker.send(sys.stdout.buffer, (record(program.memo), texts.encoded()))


if __name__ == "__main__":
    gc.disable()
    with_deep_stack(_serve)
    gc.freeze()
