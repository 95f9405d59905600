"""What every part of a running server shares."""

from pathlib import Path

from lsp_server.frontends.lsp.background import Activity
from lsp_server.frontends.lsp.client import Client
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.prompts import OpenChoice
from lsp_server.frontends.lsp.publisher import DiagnosticPublisher


class ServerState:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.documents: dict[Path, Document] = {}
        """By real path."""
        self.publisher = DiagnosticPublisher(client, self.documents)
        self.activity = Activity()
        """Notified whenever background work has published something or become idle."""
        self.open_choice: OpenChoice | None = None
        """Until the next command."""
