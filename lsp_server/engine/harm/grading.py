"""What the analyser asks of this package."""

from collections.abc import Iterable
from dataclasses import replace

from lsp_server.contracts.grades import Severity
from lsp_server.engine.checks.ciphers import only_decrypts
from lsp_server.engine.facts import Finding
from lsp_server.engine.harm.auxiliary import AuxiliaryCode
from lsp_server.engine.harm.importers import Importers
from lsp_server.engine.harm.security_uses import SecurityUses
from lsp_server.engine.patterns import Pattern
from lsp_server.engine.resolve.name_index import NameIndex
from lsp_server.engine.resolve.program import Program


class Grader:
    """It outlives a run, so that an edit costs its index only the files that changed."""

    def __init__(self, program: Program, names: NameIndex) -> None:
        self._program = program
        self._importers = Importers(program)
        self._uses = SecurityUses(program, names, self._importers)

    def start_run(self) -> None:
        self._importers.index.is_current = False

    def by_use(self, pattern: Pattern, finding: Finding) -> Finding:
        body = self._program.peek(pattern.unit) if finding.type == "weak_cipher" else None
        if body and only_decrypts(body.instructions):
            message = f"{finding.message}, but this function only decrypts"
            return replace(finding, severity=Severity.LOW, message=message)
        return self._uses.graded(pattern, finding)

    def by_place(self, findings: Iterable[Finding]) -> list[Finding]:
        return list(map(AuxiliaryCode(self._program, self._importers).graded, findings))
