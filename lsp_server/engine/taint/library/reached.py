"""The part of a call's data that a sink is about."""

from typing import NamedTuple

from lsp_server.engine.taint.domain.taint import Taints


class Reached(NamedTuple):
    taints: Taints
    minor: str = ""
    """Why it does little harm there."""
    doubt: str = ""
    is_run: bool = False
    """It is a wrapper's program or script, and so a command injection."""
