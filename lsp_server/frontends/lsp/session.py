"""What every part of a running server shares."""

from pathlib import Path

from lsp_server.frontends.lsp.board import Board
from lsp_server.frontends.lsp.client import Client
from lsp_server.frontends.lsp.documents import Document
from lsp_server.frontends.lsp.lane import Pulse
from lsp_server.frontends.lsp.prompts import OpenChoice


class Session:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.documents: dict[Path, Document] = {}
        """By real path."""
        self.board = Board(client, self.documents)
        self.pulse = Pulse()
        """Beats whenever background work has posted something or come to rest."""
        self.open_choice: OpenChoice | None = None
        """Until the next command."""
