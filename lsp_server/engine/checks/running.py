"""Runs the checks that the options ask for, file by file."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lsp_server.contracts.errors import Cancelled
from lsp_server.contracts.grades import Mode
from lsp_server.engine import ir
from lsp_server.engine.checks.registry import CHECKS, Check
from lsp_server.engine.checks.reporting import Reporting, Review
from lsp_server.engine.facts import Finding, Gap
from lsp_server.engine.ir.memo import Answers, remembered
from lsp_server.engine.languages.texts import Texts
from lsp_server.engine.models.catalogue import wanted_types
from lsp_server.engine.resolve.program import OutOfTime, Program, function, functions_of
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.workspace.roles import is_production

_TEXT = (str, bytes)
_LONGEST_WORD = 48


class CheckResults(NamedTuple):
    findings: list[Finding]
    gaps: set[Gap]


class Checks:
    def __init__(self, program: Program, texts: Texts) -> None:
        self._program, self._texts = program, texts
        self._wanted = wanted_types(program.options)
        self._answers = {
            name: Answers(program, _in_file, name)
            for name, check in CHECKS.items()
            if self._runs(name, check)
        }

    def run(self, review: Review | None = None) -> CheckResults:
        reporting, results = Reporting(self._program, self._texts, review), CheckResults([], set())
        python = self._program.python_files
        production = python if self._program.options.only else tuple(filter(is_production, python))
        for name in self._answers:
            check = CHECKS[name]
            found = list(self._found(name, python if check.covers_tests else production, results.gaps))
            results.findings.extend(one for one in check.report(reporting, found) if one.type in self._wanted)
        return results

    def _runs(self, name: str, check: Check) -> bool:
        options = self._program.options
        if check.has_own_type and name not in self._wanted:
            return False
        if options.mode is Mode.QUICK:
            return check.modes != "thorough" or bool(options.only)
        return check.modes != "quick"

    def _found(self, name: str, paths: tuple[str, ...], gaps: set[Gap]) -> Iterator[Any]:
        in_file = self._answers[name]
        for path in paths:
            try:
                yield from in_file(path)
            except OutOfTime:
                gaps.add(
                    Gap("deadline", "", 0, "the time limit came before every function's paths were seen")
                )
                return
            except Cancelled:
                raise
            except Exception as error:
                if self._program.strict:
                    raise
                gaps.add(Gap("internal", path, 0, f"the check for {name} failed: {error!r}"))


@remembered(persistent=True)
def _in_file(program: Program, path: str, name: str) -> list[Any]:
    check = CHECKS[name]
    if check.modes == "thorough":
        program.checkpoint()
    keys = _concerned(program, path).get(name, ()) if check.concerns else functions_of(program, path)
    return [found for key in keys for found in check.analyse(program, Unit(path, key))]


@remembered()
def _concerned(program: Program, path: str) -> dict[str, list[str]]:
    """For each check that has a quick test, the functions that pass it. Most edits do not change them."""
    found: dict[str, list[str]] = {}
    for key in functions_of(program, path):
        for name in _concerning(program, Unit(path, key)):
            found.setdefault(name, []).append(key)
    return found


@remembered()
def _concerning(program: Program, unit: Unit) -> tuple[str, ...]:
    body = function(program, unit)
    assert body is not None
    words = _words_in(body)
    return tuple(
        name for name, check in CHECKS.items() if check.concerns and check.concerns(program, unit, words)
    )


def _words_in(body: ir.Function) -> set[str]:
    """Its names, keywords and short literals, and the names of its parameters."""
    words = {one.name for one in body.instructions}
    for one in body.instructions:
        if isinstance(value := one.value, _TEXT) and len(value) <= _LONGEST_WORD:
            words.add(value if isinstance(value, str) else value.decode("latin-1"))
        elif one.labels:
            words.update(one.labels)
    words.update(parameter.name for parameter in body.parameters)
    return words
