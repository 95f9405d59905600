"""Reading Bandit's own JSON, which every installation can write. Its SARIF needs an extra."""

from typing import Any

import msgspec

from lsp_server.claims.claimants.reports.report import (
    Region,
    ToolFinding,
    ToolReport,
    check_count,
    clipped,
    shaped,
)
from lsp_server.contracts.grades import Severity

_SEVERITIES = {"HIGH": Severity.HIGH, "MEDIUM": Severity.MEDIUM, "LOW": Severity.LOW}


class _Cwe(msgspec.Struct):
    id: int = 0


class _Result(msgspec.Struct):
    filename: str
    test_id: str
    issue_text: str
    issue_severity: str
    line_number: int
    line_range: list[int] = []
    col_offset: int = -1
    end_col_offset: int = -1
    issue_cwe: _Cwe | None = None


class _Error(msgspec.Struct):
    filename: str
    reason: str


class _Output(msgspec.Struct):
    results: list[_Result]
    errors: list[_Error]


def read_bandit(document: Any, name: str) -> ToolReport:
    output = shaped(document, _Output, name, "output of Bandit")
    check_count(len(output.results), name)
    unread = [(error.filename.replace("\\", "/"), error.reason) for error in output.errors]
    return ToolReport([_entry(result) for result in output.results], unread=unread, tools=["bandit"])


def _entry(result: _Result) -> ToolFinding:
    lines = [max(line, 1) for line in result.line_range or [result.line_number]]
    start_col, end_col = (
        column if column >= 0 else None for column in (result.col_offset, result.end_col_offset)
    )
    return ToolFinding(
        claimant=f"bandit:{result.test_id}",
        message=clipped(result.issue_text),
        region=Region(result.filename.replace("\\", "/"), min(lines), start_col, max(lines), end_col),
        columns="utf-8",
        severity=_SEVERITIES.get(result.issue_severity),
        cwes=(result.issue_cwe.id,) if result.issue_cwe and result.issue_cwe.id > 0 else (),
    )
