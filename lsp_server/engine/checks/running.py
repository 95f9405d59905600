"""Runs every check that follows no taint."""

from collections.abc import Callable
from typing import NamedTuple

from lsp_server.contracts.grades import Basis, Mode
from lsp_server.engine.checks import patterns
from lsp_server.engine.checks.findings import FunctionChecks
from lsp_server.engine.checks.observations import Observation
from lsp_server.engine.facts import Finding, Gap
from lsp_server.engine.ir.memo import Answers
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.models.catalogue import wanted_types
from lsp_server.engine.resolve.program import Program
from lsp_server.engine.taint.findings import FindingBuilder
from lsp_server.workspace.roles import is_production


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
