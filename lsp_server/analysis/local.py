"""The analyses that look at every file and follow no input. A single run gives them their own process."""

import gc
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from lsp_server.analysis import ir, worker
from lsp_server.analysis.catalogue import library_for, wanted_types
from lsp_server.analysis.facts import Finding, Gap, Options
from lsp_server.analysis.findings import Writer
from lsp_server.analysis.memo import Answers
from lsp_server.analysis.program.program import Program
from lsp_server.analysis.reach.findings import Reach
from lsp_server.analysis.reach.remarks import Remark
from lsp_server.analysis.search import shapes
from lsp_server.analysis.stack import with_deep_stack
from lsp_server.analysis.texts import Texts
from lsp_server.contracts.grades import Basis, Mode
from lsp_server.workspace.snapshot import Snapshot, SourceFile

if TYPE_CHECKING:
    from concurrent.futures import Future

    from lsp_server.analysis.audit.auditor import Auditor

_NOT_PRODUCTION = re.compile(
    r"(^|/)(tests?|testing|migrations|alembic)/|(^|/)(test_[^/]*|tests|[^/]*_tests?|conftest)\.py$"
)


class Local(NamedTuple):
    findings: list[Finding]
    gaps: set[Gap]


@lru_cache(maxsize=1 << 16)
def is_production(path: str) -> bool:
    return not _NOT_PRODUCTION.search(path)


def _is_a_tests_expectation(finding: Finding, remarks: list[Remark]) -> bool:
    """A test that uses what a function gives it means to fail if that is None."""
    is_from_elsewhere = all(remark.path[0].unit != remark.path[-1].unit for remark in remarks)
    is_counted_on = is_from_elsewhere or finding.basis is Basis.INFERRED
    return is_counted_on and not is_production(finding.span.file_path)


class LocalAnalyses:
    def __init__(self, program: Program, texts: Texts) -> None:
        self._program = program
        self._writer, self._reach = Writer(program, texts), Reach(program, texts)
        self._settings = Answers(program, shapes.settings)

    def run(self, auditor: "Auditor | None" = None) -> Local:
        program, writer, reach = self._program, self._writer, self._reach
        options, python = program.options, program.python_files
        wanted, reach.gaps = wanted_types(options), set()
        bits = sum(program.library.kinds[name].bit for name in wanted)
        production = python if options.only else tuple(filter(is_production, python))
        findings = writer.of_patterns([hit for path in production for hit in self._settings(path)], bits)
        if options.mode is Mode.QUICK:
            hits = [hit for path in production for hit in shapes.built_strings(program, path)]
            findings += writer.of_patterns(hits, bits, Basis.HEURISTIC)
            wanted = wanted if options.only else frozenset()
        for finding, remarks in reach.null_dereferences(python) if "null_deref" in wanted else ():
            if options.only or not _is_a_tests_expectation(finding, remarks):
                findings.append(auditor.review_null(finding, remarks) if auditor else finding)
        findings += reach.dead_code(production) if "dead_code" in wanted else ()
        findings += reach.constants(production) if "constant_propagation" in wanted else ()
        return Local(findings, reach.gaps)


@contextmanager
def in_another_process(
    program: Program, snapshot: Snapshot, encoded: Mapping[str, bytes]
) -> Iterator["Future[Local | None]"]:
    """The result is None if that process fails."""

    def ask() -> Local | None:
        with suppress(OSError, UnicodeError, msgspec.DecodeError), worker.started(__name__) as process:
            processes.append(process)
            assert process.stdin and process.stdout
            texts = {path: snapshot.files[path].text for path in program.modules}
            modules = program.modules | {path: msgspec.Raw(content) for path, content in encoded.items()}
            worker.send(process.stdin, (program.options, modules, texts))
            return msgspec.msgpack.decode(worker.receive(process.stdout), type=Local)
        return None

    processes: list[subprocess.Popen[bytes]] = []
    with ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(ask)
        finally:
            for process in processes:
                process.kill()


def _serve() -> None:
    gc.disable()
    request = tuple[Options, dict[str, ir.Module], dict[str, str]]
    options, modules, files = msgspec.msgpack.decode(worker.receive(sys.stdin.buffer), type=request)
    program, texts = Program(library_for(options), options), Texts()
    program.update(modules)
    texts.use({path: SourceFile(text, "") for path, text in files.items()})
    worker.send(sys.stdout.buffer, with_deep_stack(LocalAnalyses(program, texts).run))
    gc.freeze()


if __name__ == "__main__":
    _serve()
