from tests.service.retrieval.store import store

__all__ = ["store"]
