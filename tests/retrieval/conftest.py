import pytest

from tests.retrieval.store import store

__all__ = ["store"]


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setattr("lsp_server.retrieval.model.find_spec", lambda _: None)
