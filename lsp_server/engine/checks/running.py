"""Runs every check that follows no taint. A single run gives them a process of their own."""

import gc
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from lsp_server.contracts.grades import Basis, Mode
from lsp_server.engine import ir
from lsp_server.engine.checks import patterns
from lsp_server.engine.checks.findings import FunctionChecks
from lsp_server.engine.checks.observations import Observation
from lsp_server.engine.facts import Finding, Gap, Options
from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.languages import worker
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.models.catalogue import library_for, wanted_types
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.stack import with_deep_stack
from lsp_server.engine.taint.findings import FindingBuilder
from lsp_server.workspace.processes import Process, start_worker
from lsp_server.workspace.roles import is_production
from lsp_server.workspace.snapshot import Snapshot, SourceFile

if TYPE_CHECKING:
    from concurrent.futures import Future


class CheckResults(NamedTuple):
    findings: list[Finding]
    gaps: set[Gap]


def _is_a_tests_expectation(finding: Finding, observations: list[Observation]) -> bool:
    """A test that uses what a function gives it means to fail if that is None."""
    is_from_elsewhere = all(
        observation.path[0].unit != observation.path[-1].unit for observation in observations
    )
    is_counted_on = is_from_elsewhere or finding.basis is Basis.INFERRED
    return is_counted_on and not is_production(finding.span.file_path)


class Checks:
    def __init__(self, program: Program, texts: Texts) -> None:
        self._program = program
        self._builder, self._functions = FindingBuilder(program, texts), FunctionChecks(program, texts)
        self._settings = Answers(program, patterns.settings)

    def run(self, review_null: Callable[[Finding, list[Observation]], Finding] | None = None) -> CheckResults:
        program, builder, functions = self._program, self._builder, self._functions
        options, python = program.options, program.python_files
        wanted, functions.gaps = wanted_types(options), set()
        bits = sum(program.library.kinds[name].bit for name in wanted)
        production = python if options.only else tuple(filter(is_production, python))
        findings = builder.of_patterns([hit for path in production for hit in self._settings(path)], bits)
        if options.mode is Mode.QUICK:
            hits = [hit for path in production for hit in patterns.built_strings(program, path)]
            findings += builder.of_patterns(hits, bits, Basis.HEURISTIC)
            wanted = wanted if options.only else frozenset()
        for finding, observations in functions.null_dereferences(python) if "null_deref" in wanted else ():
            if options.only or not _is_a_tests_expectation(finding, observations):
                findings.append(review_null(finding, observations) if review_null else finding)
        findings += functions.dead_code(production) if "dead_code" in wanted else ()
        findings += functions.constants(production) if "constant_propagation" in wanted else ()
        return CheckResults(findings, functions.gaps)


@contextmanager
def in_another_process(
    program: Program, snapshot: Snapshot, encoded: Mapping[str, bytes]
) -> Iterator["Future[CheckResults | None]"]:
    """The result is None if that process fails."""

    def ask() -> CheckResults | None:
        with suppress(OSError, UnicodeError, msgspec.DecodeError), start_worker(__name__) as process:
            processes.append(process)
            assert process.stdin and process.stdout
            texts = {path: snapshot.files[path].text for path in program.modules}
            modules = program.modules | {path: msgspec.Raw(content) for path, content in encoded.items()}
            worker.send(process.stdin, (program.options, modules, texts))
            return msgspec.msgpack.decode(worker.receive(process.stdout), type=CheckResults)
        return None

    processes: list[Process] = []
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
    worker.send(sys.stdout.buffer, with_deep_stack(Checks(program, texts).run))
    gc.freeze()


if __name__ == "__main__":
    _serve()
