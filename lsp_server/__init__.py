"""Claimant. The only public module is `lsp_server.api`."""

VERSION = "0.1.0"
