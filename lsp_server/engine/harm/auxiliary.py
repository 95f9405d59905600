"""Tests, examples, documentation, scripts and demo data are not the application."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from lsp_server.contracts.grades import Severity
from lsp_server.engine.checks.secrets import is_issued_key
from lsp_server.engine.facts import Finding
from lsp_server.engine.ir.memo import remembered
from lsp_server.engine.resolve.code import CALLS, code_of
from lsp_server.engine.resolve.program import Program, functions_of, path_kind
from lsp_server.engine.resolve.routes.handlers import handlers_of
from lsp_server.engine.resolve.symbols import Unit
from lsp_server.workspace.roles import Role, is_scaffolding, role_of_folder, role_of_name
from lsp_server.workspace.snapshot import kind_of


class AuxiliaryCode:
    """For one state of the program. A path suggests a role, and any sign of the application overrules it."""

    def __init__(self, program: Program, importers: Callable[[str], list[str]]) -> None:
        self._program, self._importers = program, importers
        self._roles: dict[str, Role | None] = {}

    def graded(self, finding: Finding) -> Finding:
        if finding.severity.rank <= Severity.LOW.rank or is_issued_key(finding):
            return finding
        path = finding.span.file_path
        role = self._role(path) if kind_of(path) == "python" else self._role_of_page(finding)
        # A script that switches debug mode on is how the application is started.
        if role is None or (role is Role.SCRIPT and finding.type == "debug_enabled"):
            return finding
        message = f"{finding.message} (in {role.value}, not in the application)"
        return replace(finding, severity=Severity.LOW, message=message)

    def _role_of_page(self, finding: Finding) -> Role | None:
        """The code that renders a page says more than its folder, which may be `templates/docs`."""
        path = finding.span.file_path
        files = sorted({step.span.file_path for steps in finding.paths for step in steps})
        roles = [self._role(one) for one in files if kind_of(one) == "python"]
        if roles and not all(roles):
            return None
        role = role_of_folder(path.partition("templates/")[0], self._is_package)
        return role if role is Role.TEST or self._has_application else None

    def _role(self, path: str) -> Role | None:
        if path not in self._roles:
            role = self._suggested(path)
            self._roles[path] = None if role is None or self._is_imported_by_application(path) else role
        return self._roles[path]

    def _is_imported_by_application(self, path: str) -> bool:
        pending, seen = [path], {path}
        for imported in pending:
            importers = [one for one in self._importers(imported) if one not in seen]
            if any(self._suggested(one) is None for one in importers):
                return True
            pending += importers
            seen.update(importers)
        return False

    def _suggested(self, path: str) -> Role | None:
        program = self._program
        by_folder = role_of_folder(path, self._is_package)
        role = by_folder or role_of_name(path, self._is_package)
        if role is None or by_folder is Role.TEST:
            return role
        if by_folder in (None, Role.SCRIPT) and _is_server(program, path):
            return None
        if role is Role.TEST:
            return role
        # Definitions that nothing imports or runs are loaded by name, as plug-ins are.
        if by_folder is Role.SCRIPT and not (_runs_by_itself(program, path) or self._importers(path)):
            return None
        return role if self._has_application else None

    @cached_property
    def _has_application(self) -> bool:
        """Where a workspace holds nothing but scripts or examples, they are its product."""
        return any(
            not (
                is_scaffolding(path)
                or role_of_folder(path, self._is_package)
                or role_of_name(path, self._is_package)
            )
            for path in self._program.python_files
        )

    def _is_package(self, folder: str) -> bool:
        return path_kind(self._program, folder) == "package"


@remembered(persistent=True)
def _is_server(program: Program, path: str) -> bool:
    """Whether it handles requests, and has no tests for which it might do so."""
    units = [Unit(path, key) for key in functions_of(program, path)]
    others = [unit for unit in units if not handlers_of(program, unit)]
    return len(others) < len(units) and not any(unit.short_name.startswith("test") for unit in others)


@remembered(persistent=True)
def _runs_by_itself(program: Program, path: str) -> bool:
    """Whether its top level makes a call for its effect, or has a part for when it is run."""
    code = code_of(program, Unit(path, ""))
    return code is not None and any(
        (one.op in CALLS and index not in code.used) or one.value == "__main__"
        for index, one in enumerate(code.instructions)
    )
