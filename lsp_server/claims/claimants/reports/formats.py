"""Telling the formats of reports apart."""

from lsp_server.claims.claimants.reports.bandit import read_bandit
from lsp_server.claims.claimants.reports.envelope import read_envelope
from lsp_server.claims.claimants.reports.report import ToolReport
from lsp_server.claims.claimants.reports.sarif import read_sarif
from lsp_server.contracts.errors import ClaimantError
from lsp_server.signing.strict_json import parse_json


def read_report(data: bytes, name: str) -> ToolReport:
    document = parse_json(data, name)
    keys = document.keys() if isinstance(document, dict) else set()
    if "claims" in keys:
        return read_envelope(document, name)
    if {"results", "errors", "generated_at"} <= keys:
        return read_bandit(document, name)
    if "runs" in keys or ("version" in keys and "results" not in keys):
        return read_sarif(document, name)
    raise ClaimantError(
        f"{name} is JSON, but neither SARIF nor an envelope of ours.", "Have the tool write SARIF 2.1.0."
    )
