"""What the servers that agents call have in common."""

import logging
from collections.abc import Mapping
from typing import Any

from lsp_server.contracts.base import Result
from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter
from lsp_server.operations.operation import Operation
from lsp_server.session import Session

_log = logging.getLogger("claimant")


class LoggingReporter(Reporter):
    def say(self, message: str) -> None:
        _log.warning("%s", message)


def run_unattended(
    session: Session, operation: Operation, arguments: Mapping[str, Any], reporter: Reporter
) -> Result:
    """Run with the settings as they are now. Every failure is a `ClaimantError`."""
    try:
        session.workspace.reload_settings()
        return operation.run(session, arguments, reporter)
    except ClaimantError:
        raise
    except Exception as error:
        _log.exception("%s failed", operation.name)
        raise ClaimantError(
            f"{operation.name} failed with {type(error).__name__}, which is a fault in Claimant.",
            "The server's standard error has the details; please report them.",
            code=ErrorCode.INTERNAL,
        ) from error
