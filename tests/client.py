"""Runs operations as one front end would, without its protocol."""

from dataclasses import dataclass

from lsp_server.contracts.callers import FrontEnd
from lsp_server.contracts.progress import SILENT, Reporter
from lsp_server.operations.table import operation_named
from lsp_server.session import Session
from lsp_server.workspace.workspace import Workspace


@dataclass(frozen=True)
class Client:
    session: Session
    reporter: Reporter = SILENT

    @classmethod
    def at(cls, root, caller=FrontEnd.CLI):
        return cls(Session(Workspace(root), caller))

    @property
    def workspace(self):
        return self.session.workspace

    def through(self, caller):
        return Client(Session(self.workspace, caller), self.reporter)

    def reporting_to(self, reporter):
        return Client(self.session, reporter)

    def run(self, operation, arguments):
        return operation_named(operation).run(self.session, arguments, self.reporter)
